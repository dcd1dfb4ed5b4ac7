//! Language tools and their package managers: for the project, for the machine, and for the world.

use super::databases::{MIGRATE, RESET};
use super::general::{QUERY, READ, RUN};
use super::secrets::STORE;
use super::unknown;
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::paths::{Depth, Last, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, table};
use crate::rules::text::{Text, listed};

rules! {
    FETCH = dev("package.fetch", "Installs the dependencies that the project already names.")
        .does(Network)
        .examples(&["npm ci", "pip install -r requirements.txt", "bundle install"]);
    DEPEND = dev("package.depend", "Adds, removes or updates a dependency of the project.")
        .does(Network).does(DependencyChange)
        .examples(&["npm install left-pad", "cargo add serde", "uv add httpx", "go get example.com/x"]);
    GLOBAL = system("package.global", Machine, "Installs, removes or configures a tool for the whole account.")
        .does(Network).does(OutsideWorkspaceWrite)
        .examples(&["npm install -g typescript", "cargo install ripgrep", "pip install --user black"]);
    PUBLISH = system("package.publish", Shared, "Publishes to a registry, or changes what is published.")
        .does(Network).does(Deployment)
        .examples(&["npm publish", "cargo publish", "twine upload dist/app.tgz"]);
    UNPUBLISH = destroys("package.unpublish", Shared, "Withdraws a published package, on which others may depend.")
        .does(Network).does(Deployment)
        .safer("Mark it as deprecated.", "npm deprecate PACKAGE@VERSION MESSAGE")
        .examples(&["npm unpublish shop@1.0.0", "cargo yank --version 1.0.0", "gem yank shop -v 1.0.0"]);
}

pub static PROGRAMS: &[Program] = &[
    code("cargo", cargo),
    // Listed so that `--version` and `--help` only read.
    code("rustc gcc g++ cc c++ clang clang++ javac zig tsc mypy ninja meson bazel", build),
    code("java", |call| match call.options(Syntax::words("-cp= -classpath=").leading()).tail(0) {
        [jar, rest @ ..] if jar.base_name() == "jenkins-cli.jar" => call.run(&[&["jenkins-cli".into()], rest].concat()),
        _ => build(call),
    }),
    // OpenStack's object store has a client of this name too.
    table("swift", Syntax::PLAIN, &RUN).rows(&[("package-registry publish", &PUBLISH), ("delete", &super::clouds::CLOUD_DELETE)]),
    code("go", go),
    table("gem", Syntax::PLAIN, &RUN).rows(&[
        ("list|info|which|env|environment|contents|outdated|search", &READ),
        ("install|uninstall|update|cleanup|pristine", &GLOBAL),
        ("push|owner", &PUBLISH),
        ("yank", &UNPUBLISH),
    ]),
    table("composer", Syntax::PLAIN, &RUN).rows(&[
        ("show|outdated|why|licenses", &READ),
        ("install", &FETCH),
        ("require|remove|update", &DEPEND),
        ("global|self-update", &GLOBAL),
    ]),
    table("mvn mvnw gradle gradlew sbt", Syntax::words("-x= -pl= -f= -p="), &RUN).dry_run("--dry-run").rows(&[
        ("** deploy|*:deploy|publish|*:publish|publishSigned|publishPlugins|release:prepare|release:perform|jib|*:jib", &PUBLISH),
        ("** publish*Repository|*ToSonatype|*ToMavenCentral|*ReleaseRepository|*StagingRepository|artifactoryPublish", &PUBLISH),
        ("** flyway:migrate|flywayMigrate|liquibase:update", &MIGRATE),
        ("** flyway:clean|flywayClean|liquibase:dropAll", &RESET),
    ]),
    table("dotnet", Syntax::PLAIN, &RUN).rows(&[
        ("restore", &FETCH),
        ("add|remove ** package", &DEPEND),
        ("tool -g|--global, workload install", &GLOBAL),
        ("nuget push", &PUBLISH),
        ("nuget delete", &UNPUBLISH),
        ("ef database update", &MIGRATE),
        ("ef database drop, ef database update 0", &RESET),
    ]),
    table("mix", Syntax::PLAIN, &RUN).rows(&[
        ("deps.get", &FETCH),
        ("deps.update", &DEPEND),
        ("hex.publish", &PUBLISH),
        ("hex.retire, hex.publish --revert", &UNPUBLISH),
        ("ecto.migrate|ecto.rollback|ecto.create|ecto.setup", &MIGRATE),
        ("ecto.drop|ecto.reset, ecto.rollback --all, do ** ecto.drop*", &RESET),
    ]),
    table("dart flutter pod", Syntax::PLAIN, &RUN).dry_run("--dry-run").rows(&[
        ("pub add|remove|upgrade", &DEPEND),
        ("pub global", &GLOBAL),
        ("pub publish, trunk push", &PUBLISH),
        ("trunk delete", &UNPUBLISH),
    ]),
    code("cmake", cmake),
    table("pre-commit lefthook", Syntax::PLAIN, &RUN).rows(&[("uninstall", &super::git::table::GIT_SKIP_HOOKS)]),
];

static CARGO: Table = Table::new(Syntax::exact("-C= -Z= --config= --color= -p= --manifest-path= --target-dir="), &RUN)
    .rows(&[
        ("$, tree|metadata|version|pkgid|locate-project, install --list, fmt --check", &READ),
        ("search|info, owner --list", &QUERY),
        ("fetch|vendor", &FETCH),
        ("add|remove|rm|update|upgrade", &DEPEND),
        ("install|uninstall|binstall !--list !--root", &GLOBAL),
        ("login|logout", &STORE),
        ("publish !--dry-run|-n, owner !--list, yank --undo", &PUBLISH),
        ("release -x|--execute, workspaces|ws publish !--dry-run", &PUBLISH),
        ("yank !--undo", &UNPUBLISH),
        ("uninstall ** lanekeeper", &super::own::SWITCH_OFF),
    ]);

static CMAKE: Table = Table::new(Syntax::PLAIN, &RUN).rows(&[("--install !--prefix", &GLOBAL)]);

fn build(call: &mut ProgramCall) {
    call.hit(&RUN);
    unknown::judge_paths(call);
}

fn cmake(call: &mut ProgramCall) {
    CMAKE.judge(call);
    match call.args {
        [mode, verb, rest @ ..] if mode == "-E" && listed("rm remove remove_directory", verb) => {
            let recursive = (verb == "remove_directory").then(|| "-r".into());
            call.run(&[&["rm".into()], recursive.as_slice(), rest].concat());
        }
        [mode, argv @ ..] if mode == "-E" && argv.first().is_some_and(|verb| verb == "env") => call.run(argv),
        _ => {}
    }
}

fn cargo(call: &mut ProgramCall) {
    let args = &call.args[usize::from(call.args.first().is_some_and(|first| first.starts_with(b"+")))..];
    let options = CARGO.syntax.parse(args);
    CARGO.judge_options(call, &options);
    match options.word(0) {
        "clean" if !options.has("-n --dry-run") => call.delete_all(&options.values("--target-dir"), Depth::Tree),
        "sqlx" => call.run(options.tail(0)),
        "watch" => call.shell_all(&Syntax::exact("-s= --shell=").parse(args).values("-s --shell")),
        _ => {}
    }
}

static GO: Table = Table::new(Syntax::words("-C="), &RUN).rows(&[
    ("version|doc|list, env !-w !-u, mod graph|why", &READ),
    ("get, mod tidy|edit", &DEPEND),
    ("mod download|vendor", &FETCH),
    ("install, env -w|-u", &GLOBAL),
]);

fn go(call: &mut ProgramCall) {
    let options = call.options(GO.syntax);
    match (options.word(0), call.scope().assigned("GOBIN").cloned()) {
        ("install", Some(folder)) if call.reader.resolve(&folder, Last::Follow).is_some() => {
            call.hit(&FETCH);
            call.write(&folder, WriteKind::Touch);
        }
        ("env", _) if options.operands_from(1) == ["GOCACHE"] => print_cache(call, "go-build"),
        _ => GO.judge_options(call, &options),
    }
    if listed("build test run", options.word(0)) {
        unknown::run_option_values(call, "-exec -toolexec");
        unknown::judge_paths(call);
    }
}

/// Prints a tool's usual cache folder, which is judged as any other that it may have been given.
pub fn print_cache(call: &mut ProgramCall, name: &str) {
    if let Some(home) = call.reader.exported("HOME") {
        call.print_lines(&[[&home[..], b"/.cache/", name.as_bytes()].concat()]);
    }
}
