//! `init --detect`, and the daily round that it begins.

use super::environment::python_shop;
use super::*;
use crate::outside::{provide, provide_node};

/// From a fresh project to a checked, pushed and removed lane, as the README has it.
fn daily_round(shop: &Sandbox, proposed: &str, breaks: &str) {
    let mut terminal = shop.write(".env", "A=1").terminal("lanekeeper init --detect");
    let shown = terminal.expect("[y/N]");
    assert!([proposed, "/.env", "feature-branches"].iter().all(|it| shown.contains(it)), "{shown}");
    terminal.press("y\n");
    terminal.expect("lanekeeper is set up");
    assert_eq!(terminal.code(), Some(0));

    shop.agent(&["--lane", "good"], "test -e .env && echo a > a && git add -A && git commit -qm A").ok();
    shop.lk(&["lane", "integrate", "good", "--push", "--remove"]).ok().says("passed");
    assert_eq!(git(shop, "-C ~/origin.git log -1 --name-only --format=%s"), "A\n\na");
    assert!(!shop.path("../shop.lanes/good").exists());

    shop.agent(&["--lane", "bad"], &format!("{breaks} && git commit -qam B")).ok();
    shop.lk(&["lane", "integrate", "bad", "--push", "--remove"]).exits(1);
    assert_eq!(git(shop, "log -1 --format=%s"), "A");
}

#[test]
fn a_uv_project_needs_three_commands_and_no_editing() {
    let Some(shop) = python_shop(".venv") else { return };
    daily_round(&shop.with_origin(), "uv sync --locked", "echo 'PRICE = 2' > src/shop/__init__.py");
}

#[test]
fn so_does_a_pnpm_project() {
    let shop = Sandbox::new();
    if !(provide(&shop, "pnpm") && provide_node(&shop)) {
        return;
    }
    shop.write("../.npmrc", "offline=true\nupdate-notifier=false")
        .write("package/package.json", r#"{"name": "two", "version": "1.0.0"}"#)
        .write("package/index.js", "module.exports = 2")
        .write("package.json", r#"{"dependencies": {"two": "file:two.tgz"}, "scripts": {"test": "node test.js"}}"#)
        .write("test.js", "process.exit(require('two') - 2)")
        .write(".gitignore", "node_modules/\n.env\n");
    shop.sh("tar czf two.tgz package && rm -r package && pnpm install && git add -A && git commit -qm Package").ok();
    daily_round(&shop.with_origin(), "pnpm install --frozen-lockfile", "echo 'process.exit(1)' > test.js");
}

#[test]
fn nothing_is_trusted_unseen_and_no_setting_is_overwritten() {
    let shop = Sandbox::new();
    commit(&shop, "Makefile", "test:\n\ttrue\n");
    let detected = shop.lk(&["init", "--detect", "--json"]).ok().says("lanekeeper trust").json()["detected"].clone();
    assert_eq!((&detected["verify"][0], &detected["trusted"]), (&"make test".into(), &false.into()));
    let written = shop.read(".lanekeeper.toml");
    assert_eq!(shop.person(&["init", "--detect", "--yes", "--json"]).ok().json()["detected"]["trusted"], true);
    assert_eq!(shop.read(".lanekeeper.toml"), written);

    shop.write(".lanekeeper.toml", "mode = 'allow-all'\n");
    let again = shop.person(&["init", "--detect", "--yes", "--json"]).ok().says("has settings already").json();
    assert_eq!(
        (shop.read(".lanekeeper.toml"), &again["detected"]["trusted"]),
        ("mode = 'allow-all'\n".into(), &false.into())
    );
}

#[test]
fn a_file_that_only_ends_with_the_proposal_is_not_trusted() {
    let shop = Sandbox::new().with_origin();
    shop.lk(&["init", "--detect"]).ok();
    shop.write(".lanekeeper.toml", format!("max_tier = 3\n{}", shop.read(".lanekeeper.toml")));
    shop.person(&["init", "--detect", "--yes"]).ok().says("has settings already");
    assert_eq!(shop.lk(&["status", "--json"]).json()["config"]["trusted"], false);
}
