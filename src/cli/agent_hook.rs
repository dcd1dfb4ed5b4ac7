//! An agent client's hook.

pub fn run(client: crate::authority::Client, _env: crate::sys::Environment) -> anyhow::Result<super::Exit> {
    anyhow::bail!("the hook for {} is not built yet", client.name())
}
