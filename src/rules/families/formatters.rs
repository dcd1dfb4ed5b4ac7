//! Formatters and fixers, which rewrite the files that they are given.

use super::general::RUN;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::Text;

pub static PROGRAMS: &[Program] = &[
    code("black isort rustfmt stylua", |call| format(call, !has(call, "--check --check-only --diff"))),
    code("clang-format autopep8 yapf autoflake", |call| format(call, has(call, "-i --in-place"))),
    code("prettier biome shfmt goimports gofumpt", |call| format(call, has(call, "-w --write"))),
    code("eslint stylelint", |call| format(call, has(call, "--fix"))),
    code("rubocop", |call| format(call, has(call, "-a -A -x --autocorrect --autocorrect-all"))),
    code("ruff", |call| {
        let formats = call.args.first().is_some_and(|verb| verb == "format");
        format(call, (formats || has(call, "--fix --fix-only")) && !has(call, "--check --diff"));
    }),
    code("gofmt", |call| {
        if call.options(Syntax::words("")).is_on("-w") {
            format(call, true);
        }
    }),
];

fn has(call: &ProgramCall, spellings: &str) -> bool {
    call.options(Syntax::PLAIN).has(spellings)
}

fn format(call: &mut ProgramCall, rewrites: bool) {
    call.hit(&RUN);
    if rewrites {
        let files = call.options(Syntax::PLAIN).operands;
        files.iter().filter(|file| file.is_known()).for_each(|file| call.may_replace(file));
    }
}
