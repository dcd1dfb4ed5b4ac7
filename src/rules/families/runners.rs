//! Package managers that also run the project's scripts and tools.

use bstr::{BStr, BString, ByteSlice};

use super::general::{QUERY, READ, RUN};
use super::languages::{self, DEPEND, FETCH, GLOBAL, PUBLISH, UNPUBLISH};
use super::secrets::STORE;
use super::wrappers::{with_arguments, with_environment};
use crate::rules::Origin;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Depth, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches};
use crate::rules::text::{Text, bytes_of, listed};

pub static PROGRAMS: &[Program] = &[
    code("npm pnpm yarn bun", node_manager),
    code("npx pnpx bunx uvx", |call| run_tool(call, call.args)),
    code("uv poetry pipenv pdm hatch rye pixi bundle", |call| manager(call, &PROJECT)),
    code("pipx conda mamba micromamba", |call| manager(call, &ACCOUNT)),
    code("npm-run-all run-s run-p", |call| {
        call.hit(&RUN);
        call.options(Syntax::PLAIN).operands.iter().for_each(|name| _ = package_script(call, name, &[]));
    }),
    code("direnv devbox", with_environment),
    code("nix-shell", |call| {
        call.hit(&RUN);
        call.shell_all(&call.options(Syntax::exact("--run= --command=")).values("--run --command"));
    }),
];

const NODE_SYNTAX: Syntax =
    Syntax::exact("--prefix= -C= --dir= --cwd= --filter= -F= --workspace= --registry= --loglevel= --tag= --location=");

static NODE: Table =
    Table::new(NODE_SYNTAX, &RUN).dry_run("--dry-run publish|unpublish|install|i|ci|uninstall|pack").rows(&[
        ("ls|list|ll|why|explain|root|prefix|bin|fund|get, run $, config get|list|ls, pkg get, $ -v", &READ),
        ("view|info|show|search|outdated|whoami|ping, audit $, owner|dist-tag ls", &QUERY),
        ("install|i $, ci", &FETCH),
        ("install|i *, add|remove|rm|uninstall|un|update|up|upgrade|dedupe, audit fix", &DEPEND),
        ("install|i|add|remove|rm|uninstall|un|update|up|link -g|--global, global add|remove|upgrade, link $", &GLOBAL),
        ("config set|delete !--location, set * *", &GLOBAL),
        ("login|logout|adduser|token", &STORE),
        (
            "publish|deprecate, npm publish, owner|dist-tag|access|org|team add|rm|set|grant|revoke|create|destroy",
            &PUBLISH,
        ),
        ("unpublish", &UNPUBLISH),
    ]);

const RUN_OPTIONS: &str = "-p= --package= -c= --call= --with= --from= --spec= --python= --project= --directory= --group= \
    --extra= --env-file= -n= --name= -e= --environment= --prefix= --cwd= --with-requirements= --with-editable= --index= \
    --only-group= --no-group=";

static PROJECT: Table =
    Table::new(Syntax::exact("--directory= -C= --project= --python="), &RUN).dry_run("--dry-run").rows(&[
        ("$, show|list|tree|graph|info|outdated, pip list|show|freeze|tree|check, tool|python list", &READ),
        ("install|sync|lock, python install", &FETCH),
        ("add|remove|update|uninstall, pip install|uninstall|sync, install *", &DEPEND),
        ("tool install|uninstall|upgrade, python uninstall|upgrade, python install --default", &GLOBAL),
        ("self update|add, global, pip install|uninstall --system", &GLOBAL),
        ("publish", &PUBLISH),
    ]);

static ACCOUNT: Table = Table::new(Syntax::exact("-n= --name="), &GLOBAL).dry_run("--dry-run").rows(&[
    ("$, list|ls|info|search|export|doctor|compare|environment|repoquery, env list|export, config list|sources", &READ),
    ("config --show|--show-sources|--get|--describe, runpip * list|show|freeze, env config vars list", &READ),
    ("activate|deactivate|shell|shell.*|build|clean", &RUN),
]);

const CONDA_CHANGES: &str = "create|install|update|remove, env create|update|remove";

/// Runs a tool named as a package, such as `prisma@5`.
fn run_tool(call: &mut ProgramCall, args: &[BString]) {
    let options = Syntax::exact(RUN_OPTIONS).leading().parse(args);
    call.hit(&RUN);
    call.in_folder(options.value("--directory"), |call| match (options.value("-c --call"), options.tail(0)) {
        (Some(text), _) => call.shell(text),
        (None, [package, rest @ ..]) => {
            let end = package.rfind_byte(b'@').filter(|at| *at > 0).or(package.find("==")).unwrap_or(package.len());
            let interpreter = (package.ends_with(b".py") || package == "-").then(|| BString::from("python"));
            let rest = rest.strip_prefix(&["--".into()]).unwrap_or(rest);
            call.run(&[interpreter.as_slice(), &[package[..end].into()], rest].concat());
        }
        (None, []) => {}
    });
}

fn manager(call: &mut ProgramCall, table: &Table) {
    let options = call.options(table.syntax.leading());
    let skip = usize::from(options.word(0) == "tool");
    match options.word(skip) {
        "venv" if call.name == "uv" => super::python::make_environment(call, options.after(0)),
        "cache" if call.name == "uv" && options.word(1) == "dir" => languages::print_cache(call, "uv"),
        "python" if call.name == "uv" && options.word(1) == "find" => super::readers::locate(call, b"python"),
        "env" if call.name == "poetry" && options.word(1) == "info" => {
            let is_program = call.options(Syntax::PLAIN).has("-e --executable");
            languages::print_cache(
                call,
                if is_program { "pypoetry/virtualenvs/env/bin/python" } else { "pypoetry/virtualenvs/env" },
            );
        }
        "" if call.name == "pipenv" && options.has("--py") => super::readers::locate(call, b"python"),
        "run" | "exec" => call.in_folder(options.value("--directory -C"), |call| run_tool(call, options.after(skip))),
        _ => match call.options(Syntax::exact("-p= --prefix=")).value("-p --prefix") {
            // A conda environment in a folder of its own is judged by where that is.
            Some(folder)
                if listed("conda mamba micromamba", call.name)
                    && matches(CONDA_CHANGES, &call.options(table.syntax)) =>
            {
                call.hit(&DEPEND);
                call.write(folder, WriteKind::Touch);
                if matches("env remove, remove --all", &call.options(table.syntax)) {
                    call.delete(folder, Depth::Tree);
                }
            }
            _ => table.judge(call),
        },
    }
}

fn node_manager(call: &mut ProgramCall) {
    let options = call.options(NODE_SYNTAX.leading());
    let folder = call.options(NODE_SYNTAX).value("--prefix -C --dir --cwd");
    call.in_folder(folder, |call| match options.word(0) {
        "exec" | "dlx" | "x" => run_tool(call, options.after(0)),
        _ if call.name == "bun" && (options.has("-e --eval") || call.args.last().is_some_and(|last| last == "-")) => super::inline::interpret(call),
        "run" | "run-script" if !options.after(0).is_empty() => run_script(call, &NODE_SYNTAX.leading().parse(options.after(0))),
        "test" | "t" | "start" | "stop" | "restart" => run_script(call, &options),
        "workspace" if call.name == "yarn" => call.run(&[&["yarn".into()], options.tail(2)].concat()),
        verb => {
            let verbs = "install i ci add remove rm uninstall update up upgrade publish unpublish link list ls why info view \
                outdated audit config global login logout npm init create pack cache patch set version help";
            if call.name != "npm" && !verb.is_empty() && !listed(verbs, verb) {
                return run_script(call, &options);
            }
            NODE.judge(call);
            if folder.is_some() && listed("install i ci add remove uninstall", verb) {
                super::unknown::write_if_outside(call, b".");
            }
            if listed("install i ci", verb) && options.after(0).is_empty() {
                for name in ["install", "prepare"] {
                    package_script(call, name.into(), &[]);
                }
            }
        }
    });
}

fn run_script(call: &mut ProgramCall, options: &Options) {
    call.hit(&RUN);
    let Some(name) = options.operand(0) else { return };
    let rest = options.after(0);
    let is_script = package_script(
        call,
        if name == "t" { "test".into() } else { name },
        rest.strip_prefix(&["--".into()]).unwrap_or(rest),
    );
    // The others fall back to a tool of that name.
    if !is_script && call.name != "npm" && call.reader.has_rules(name) {
        call.run(options.tail(0));
    }
}

/// Reads a script of the nearest `package.json`, with those before and after it. Says whether there is one.
fn package_script(call: &mut ProgramCall, name: &BStr, args: &[BString]) -> bool {
    let Some(cwd) = call.scope().known_cwd() else { return false };
    let Some((path, text)) = cwd.ancestors().find_map(|folder| call.open(bytes_of(&folder.join("package.json"))))
    else {
        return false;
    };
    let package: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
    let script = |prefix: &str| package["scripts"][format!("{prefix}{}", name.text())].as_str();
    let key = path.join(name.as_path());
    if !call.reader.open_scripts.contains(&key) {
        call.reader.open_scripts.push(key);
        for (prefix, args) in [("pre", &[][..]), ("", args), ("post", &[])] {
            let Some(text) = script(prefix) else { continue };
            call.shell_with(&with_arguments(text.as_bytes(), args), |scope| {
                (scope.cwd, scope.origin) = (path.parent().map(Into::into), Origin::Script);
            });
        }
        call.reader.open_scripts.pop();
    }
    script("").is_some()
}
