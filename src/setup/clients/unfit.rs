//! What keeps our hook out of a file of settings.

#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("it is not JSON ({0})")]
    Syntax(#[from] jsonc_parser::errors::ParseError),
    #[error("{0} is not a JSON object")]
    NotAnObject(&'static str),
    #[error("its `hooks.{0}` is not a list")]
    NotAList(&'static str),
    #[error("it has `hooks` twice")]
    Repeated,
    #[error("it is not TOML (line {line}: {why})")]
    NotToml { line: usize, why: String },
    #[error("its `hooks` is not a list of tables")]
    NotTables,
    #[error("it is somebody else's script")]
    Foreign,
}
