//! Real builds under `run`, which must never be stopped, and what the shims see inside scripts.

use crate::sandbox::{Sandbox, skip};

/// Runs a script in `safe` mode. A build may ignore a command that fails, so its output is searched too.
fn finishes(sandbox: &Sandbox, needs: &str, script: &str) {
    if sandbox.sh(needs).code != Some(0) {
        return skip(&format!("needs `{needs}`"));
    }
    let output = sandbox.agent(&["--mode", "safe"], script);
    assert!(!output.ok().stderr.contains("lanekeeper approve"), "{output}");
    assert_eq!(sandbox.lk(&["requests", "--json"]).json(), serde_json::json!([]));
}

#[test]
fn an_autoconf_build_and_its_clean_up() {
    let sandbox = Sandbox::new();
    let configure = "AC_INIT([a],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_HEADERS([config.h])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    sandbox
        .write("configure.ac", configure)
        .write("Makefile.am", "bin_PROGRAMS = a\n")
        .write("a.c", "int main(void) { return 0; }\n");
    finishes(
        &sandbox,
        "cc --version && make --version && autoreconf --version && automake --version",
        "autoreconf -i && ./configure && make && make clean && make distclean",
    );
}

#[test]
fn npm_install_and_test() {
    let sandbox = Sandbox::new();
    let package = r#"{"scripts": {"test": "mkdir -p dist && echo 1 > dist/a.js && node dist/a.js && rm -rf dist"}}"#;
    sandbox.write("package.json", package);
    finishes(&sandbox, "npm --version", "npm install --offline --no-audit && npm test");
}

#[test]
fn a_scratch_repository_in_temp() {
    let script = "set -e; d=$(mktemp -d); git init -q --bare $d/origin.git; git clone -q $d/origin.git $d/a; cd $d/a
        echo a > a; git add a; git commit -qm a --no-verify; git push -q origin main; git commit -q --amend -m b
        git push -qf origin main; git branch b; git branch -qD b; git reset -q --hard; git clean -fdx; cd /; rm -rf $d";
    finishes(&Sandbox::new(), "true", script);
}

#[test]
fn only_folders_that_the_session_made_are_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("drafts/idea.md", "idea\n");
    finishes(&sandbox, "true", "sleep 0.05; mkdir made && echo x > made/x && rm -rf made");
    sandbox.agent(&[], "rm -rf drafts").exits(126);
    assert!(sandbox.path("drafts/idea.md").exists());
}

#[test]
fn the_shim_sees_the_real_path_inside_a_script() {
    let sandbox = Sandbox::new();
    sandbox.stub("rm", "touch \"$HOME/ran\"").write("t.sh", "trap 'rm -rf \"$(printenv HOME | rev | rev)\"' EXIT\n");
    sandbox.agent(&[], "sh t.sh").says("lanekeeper approve");
    assert!(!sandbox.home.join("ran").exists());
}
