//! Python's installer, environments and test runner.

use bstr::BString;

use super::general::{QUERY, READ, RUN};
use super::languages::{DEPEND, FETCH, GLOBAL, PUBLISH, print_cache};
use super::unknown;
use crate::rules::options::Syntax;
use crate::rules::paths::Depth;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches, table};
use crate::rules::text::Text;

pub static PROGRAMS: &[Program] = &[
    code("pip", pip),
    code("virtualenv", |call| make_environment(call, call.args)),
    code("pytest", pytest),
    table("setup.py", Syntax::PLAIN, &RUN)
        .rows(&[("** upload|register", &PUBLISH), ("install|develop --user", &GLOBAL)]),
];

static PIP: Table = Table::new(
    Syntax::exact("-r= --requirement= -e= --editable= -c= -i= --index-url= --python= -t= --target= --prefix= --root="),
    &RUN,
)
.dry_run("--dry-run")
.rows(&[
    ("$, list|show|freeze|check|inspect, config list|get, cache dir|info|list", &READ),
    ("index|search", &QUERY),
    ("install $, download", &FETCH),
    ("install|uninstall *", &DEPEND),
    ("install|uninstall --user|--break-system-packages|--system, config set|unset !--site", &GLOBAL),
]);

fn pip(call: &mut ProgramCall) {
    let options = call.options(PIP.syntax);
    PIP.judge_options(call, &options);
    if matches("cache dir", &options) {
        print_cache(call, "pip");
    } else if matches("install !--dry-run", &options) {
        options.values("-t --target --prefix --root").iter().for_each(|folder| unknown::write_if_outside(call, folder));
    }
}

fn pytest(call: &mut ProgramCall) {
    call.hit(&RUN);
    // It empties this folder first.
    if let Some(folder) = call.options(Syntax::exact("--basetemp=")).value("--basetemp").filter(|it| it.is_known()) {
        call.delete(folder, Depth::Tree);
    }
}

/// `venv` and its kin.
pub fn make_environment(call: &mut ProgramCall, args: &[BString]) {
    let options = Syntax::gnu("--prompt= -p= --python=").parse(args);
    call.hit(&RUN);
    if options.has("--clear") {
        call.delete_all(&options.operands, Depth::Tree);
    }
}
