//! Version managers. One more version beside the others is a fetch; choosing one for the whole account is not.

use super::general::{READ, RUN};
use super::languages::{FETCH, GLOBAL};
use super::wrappers::with_environment;
use super::{readers, unknown};
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code};
use crate::rules::text::listed;

pub static PROGRAMS: &[Program] = &[
    code("pyenv rbenv nodenv goenv nvm fnm asdf volta sdk corepack", |call| manager(call, &VERSIONS)),
    code("mise", |call| manager(call, &MISE)),
    code("rustup", |call| manager(call, &RUSTUP)),
];

static VERSIONS: Table = Table::new(Syntax::PLAIN, &RUN).rows(&[
    ("version|versions|list|ls|current|root|prefix, install -l|--list, global $", &READ),
    ("install !-l|--list", &FETCH),
    ("global *, uninstall|default, alias default *, set -u|--home, plugin remove", &GLOBAL),
]);

static MISE: Table = Table::new(Syntax::exact("-C= --cd= -E= --env="), &RUN).dry_run("-n|--dry-run").rows(&[
    ("$, ls|list|ls-remote|current|where|outdated|doctor|version, tasks|plugins|settings|config $", &READ),
    ("tasks|plugins|settings|config ls|info|deps|get", &READ),
    ("install|i|use|u", &FETCH),
    ("use|u|unuse|set|unset -g|--global, uninstall|upgrade|up|prune|self-update|implode|trust|link", &GLOBAL),
    ("plugins install|add|uninstall|remove|update, settings|config set|add|unset", &GLOBAL),
]);

static RUSTUP: Table = Table::new(Syntax::exact("--toolchain="), &GLOBAL)
    .rows(&[("$, show|check|doc, default $, * list", &READ), ("target|component add, toolchain install", &FETCH)]);

fn manager(call: &mut ProgramCall, table: &Table) {
    let options = call.options(table.syntax.leading());
    match (call.name, options.word(0), options.after(0)) {
        (_, "which", [.., name]) => readers::locate(call, name),
        ("mise", "exec" | "x", _) => with_environment(call),
        ("rustup", "run", [_toolchain, argv @ ..]) => {
            call.hit(&RUN);
            call.run(argv);
        }
        ("pyenv" | "rbenv" | "nodenv" | "goenv" | "asdf", "exec", argv) => {
            call.hit(&RUN);
            call.run(argv);
        }
        ("nvm" | "fnm" | "volta", "exec" | "run", _) => unknown::judge(call),
        ("corepack", tool, _) if listed("npm pnpm yarn", tool) => call.run(options.tail(0)),
        _ => table.judge(call),
    }
}
