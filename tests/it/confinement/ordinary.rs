//! Everyday work, with no stop and no configuration.

use super::*;
use crate::outside::{provide, provide_node};

/// Runs the script in a sandboxed lane, where it must pass with nothing stopped.
#[track_caller]
fn works(shop: &Sandbox, script: &str) -> String {
    let output = shop.agent(NIGHT, &format!("set -e\n{script}")).ok().text();
    assert_eq!(shop.lk(&["requests", "--json"]).ok().text(), "[]");
    output
}

fn commit_all(shop: &Sandbox) {
    shop.sh("git add -A && git commit -qm Project").ok();
}

#[test]
fn git_works_by_any_path_and_the_commits_land_sealed() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    works(
        &shop,
        "test -z \"$(git status --porcelain --ignored)\"
        echo a > a; git add .; git commit -qm A
        echo b > a; git stash -q; git stash pop -q; git commit -qam B
        git branch side HEAD~; git branch -d side; git config shop.colour red
        git revert --no-edit HEAD; git rebase -q --force-rebase main
        echo c > a; /usr/bin/git stash -q; /usr/bin/git stash pop -q; /usr/bin/git commit -qam C",
    );
    let commits = shop.lk(&["verify", "main..lane/night", "--json"]).ok().json()["commits"].clone();
    assert_eq!(Vec::from_iter(commits.as_array().unwrap().iter().map(|it| &it["status"])), ["verified"; 4]);
    shop.sh("lanekeeper lane integrate night && ! git config shop.colour").ok();
    assert_eq!(shop.read("a"), "c\n");
}

#[test]
fn a_discard_is_saved_and_an_unseen_one_is_rewound_from_inside() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let script = "echo edit > README.md; git reset -q --hard; lanekeeper undo --yes >&2; cat README.md
        sh -c 'python3 -c \"import os; os.truncate(chr(82) + '\"'EADME.md'\"', 0)\"'
        lanekeeper undo --yes README.md >&2; cat README.md";
    assert_eq!(works(&shop, script), "edit\nedit");
}

#[test]
fn configure_and_make() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    shop.write("configure.ac", "AC_INIT([shop],[1])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")
        .write("Makefile.in", "shop: shop.c\n\t@CC@ -o shop shop.c\n")
        .write("shop.c", "int main(void) { return 0; }\n");
    if shop.sh("autoconf && rm -r autom4te.cache").code != Some(0) {
        return skip("no autoconf");
    }
    commit_all(&shop);
    works(&shop, "./configure && make && ./shop");
}

#[test]
fn cargo_test() {
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    let Some(shop) = confinable(Sandbox::new().with_path(toolchain)) else { return };
    shop.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[workspace]\n");
    commit_all(shop.write("src/lib.rs", "#[test]\nfn adds() { assert_eq!(1 + 1, 2) }\n"));
    assert!(works(&shop, "cargo test --lib").contains("1 passed"));
}

#[test]
fn npm_installs_through_its_cache_and_tests() {
    let Some(shop) = confinable(Sandbox::new().with_var("npm_config_update_notifier", "false")) else { return };
    let Some(npm) = which::which("npm").ok().filter(|_| provide_node(&shop)) else { return skip("no npm") };
    std::os::unix::fs::symlink(npm, shop.root.join("bin/npm")).unwrap();
    shop.write("../package/package.json", r#"{"name": "two", "version": "1.0.0"}"#)
        .write("../package/index.js", "module.exports = 2")
        .write("package.json", r#"{"dependencies": {"two": "file:two.tgz"}, "scripts": {"test": "node test.js"}}"#)
        .write("test.js", "console.log('got', require('two'))");
    shop.sh("tar czf two.tgz -C .. package").ok();
    commit_all(&shop);
    assert!(works(&shop, "npm install --offline --no-audit && npm test").ends_with("got 2"));
    assert!(shop.path("../.npm/_cacache").exists());
}

#[test]
fn pnpm_uses_the_store_that_it_would_outside() {
    let Some(shop) = confinable(Sandbox::new().with_var("npm_config_update_notifier", "false")) else { return };
    if !(provide(&shop, "pnpm") && provide_node(&shop)) {
        return;
    }
    let moved = shop.clone().with_var("PNPM_HOME", shop.home.join("pnpm").to_str().unwrap());
    for shop in [&shop, &moved] {
        assert_eq!(works(shop, "pnpm store path"), shop.sh("pnpm store path").ok().text());
    }
    shop.write("../.npmrc", "store-dir=/srv/store");
    assert!(works(&shop, "pnpm store path").starts_with("/srv/store"));
}

#[test]
fn a_venv_with_pip_and_a_pool_of_processes() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    commit_all(
        shop.write("pool.py", "import multiprocessing as m\nprint(m.get_context('fork').Pool(2).map(abs, [-1]))"),
    );
    assert_eq!(works(&shop, "python3 -m venv .venv; .venv/bin/pip list >&2; .venv/bin/python pool.py"), "[1]");
}

#[test]
fn a_server_is_reached_by_port_and_by_socket_and_then_stopped() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let program = "import os, pty, socket, subprocess
for family, address in (socket.AF_INET, ('127.0.0.1', 0)), (socket.AF_UNIX, 'db.sock'), (socket.AF_UNIX, ''):
    server = socket.socket(family); server.bind(address); server.listen()
    socket.socket(family).connect(server.getsockname())
os.write(pty.openpty()[1], b'x')
child = subprocess.Popen(['sleep', '600']); child.terminate(); print(child.wait())";
    commit_all(shop.write("serve.py", program));
    assert_eq!(works(&shop, "python3 serve.py > /dev/stdout"), "-15");
}

#[test]
fn headless_chromium_renders_a_page() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    if which::which("chromium-headless-shell").is_err() {
        return skip("no chromium-headless-shell");
    }
    commit_all(shop.write("page.html", "<script>document.write(6 * 7)</script>"));
    // Playwright's own flags: it gives up Chromium's sandbox, and keeps the profile in temp.
    let flags = "--headless --no-sandbox --disable-dev-shm-usage --disable-breakpad --disable-background-networking \
        --no-first-run --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=\"$(mktemp -d)\"";
    let page =
        works(&shop, &format!("TMPDIR=/tmp chromium-headless-shell {flags} --dump-dom \"file://$PWD/page.html\""));
    assert!(page.contains("<body>42"), "{page}");
}

#[test]
fn exit_status_and_ctrl_c_are_the_programs_own() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    shop.agent(NIGHT, "exit 7").exits(7);
    assert_eq!(shop.agent(NIGHT, "kill -TERM $$").code, None);
    let waits = "trap \"echo interrupted; exit 9\" INT; echo ready; while :; do sleep 0.1; done";
    let mut terminal = shop.terminal(&format!("exec setsid -wc lanekeeper run --sandbox -- /bin/sh -c '{waits}'"));
    terminal.expect("ready");
    terminal.press("\x03");
    terminal.expect("interrupted");
    assert_eq!(terminal.code(), Some(9));
}

#[test]
fn git_goes_on_after_the_person_has_changed_their_own_config() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let mut session = shop.session(NIGHT);
    shop.sh("git config --global alias.st status").ok();
    session.sh("echo a > a && git add a && git commit -qm A && lanekeeper verify HEAD~..").ok().says("1 verified");
}
