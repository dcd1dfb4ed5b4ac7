//! `[sandbox]`, and who may widen it.

use super::*;

const WIDER: &str =
    "[sandbox]\nenabled = true\nwrite = ['~/data']\nread = ['~/.aws']\nhide = ['~/diary']\npass_env = ['DB_*']";
const PROBE: &str = "(echo > ~/data/new) && echo write; grep -q . ~/.aws/credentials && echo read
    grep -q . ~/diary/page && echo diary; echo \"$DB_PASSWORD$GH_TOKEN\"";

fn shop() -> Option<Sandbox> {
    let shop = confinable(Sandbox::new().with_var("DB_PASSWORD", "passed").with_var("GH_TOKEN", "leaked"))?;
    shop.write("../data/old", "x").write("../.aws/credentials", "x").write("../diary/page", "x");
    Some(shop)
}

#[test]
fn an_untrusted_file_only_tightens() {
    let Some(shop) = shop() else { return };
    let probe = || shop.write("../probe", PROBE).agent(&[], "exec /bin/sh < ~/probe").ok().text();
    shop.write(".lanekeeper.toml", WIDER);
    assert_eq!(probe(), "");
    shop.person(&["trust", "--yes"]).ok();
    assert_eq!(probe(), "write\nread\npassed");
}

#[test]
fn a_sandbox_that_would_hold_the_home_folder_is_refused() {
    let Some(shop) = shop() else { return };
    shop.at(&shop.home).agent(&["--sandbox"], "true").exits(2).says("start in a project's own folder");
    shop.user_config("[sandbox]\nwrite = ['~/.local']").agent(&["--sandbox"], "true").exits(2).says(".local/state");
}

#[test]
fn run_says_what_stays_open_in_the_main_checkout_and_what_it_has_withheld() {
    let Some(shop) = shop() else { return };
    let run = shop.agent(&["--sandbox"], "git commit -qm A --allow-empty");
    run.ok().says("can write").says("shop/.git").says("DB_PASSWORD, GH_TOKEN").says("pass_env");
    assert!(!shop.agent(NIGHT, "true").ok().stderr.contains("can write"));
}

#[test]
fn a_lane_that_was_made_sandboxed_stays_so() {
    let Some(shop) = shop() else { return };
    shop.agent(NIGHT, "true").ok();
    shop.agent(&["--lane", "night"], "test -z \"$GH_TOKEN\"").ok();
}

#[test]
fn a_line_whose_only_fault_is_doubt_runs_in_an_auto_mode() {
    let Some(shop) = shop() else { return };
    let line = "lanekeeper check -- '$(cat notes.txt)'";
    shop.agent(&["--lane", "open"], line).says("escalate: tier 3");
    shop.agent(&["--sandbox", "--lane", "night", "--mode", "safe"], line).says("escalate: tier 3");
    shop.agent(NIGHT, line).ok();
    shop.agent(NIGHT, "lanekeeper check -- '$(cat notes.txt); git push -f origin main'").says("escalate: tier 3");
}

#[test]
fn a_client_keeps_a_new_login_and_cannot_change_its_settings() {
    let Some(shop) = shop() else { return };
    shop.write("../.codex/config.toml", "model = 'old'").write("../.codex/auth.json", "old");
    let client = "cd $CODEX_HOME; echo > config.toml; echo > ~/.codex/config.toml; echo {} > ~/.codex/hooks.json
        for name in auth.json config.toml; do echo new > draft; /bin/mv draft $name; done";
    shop.stub("codex", client).sh("lanekeeper run --sandbox -- codex").ok();
    assert_eq!([shop.read("../.codex/config.toml"), shop.read("../.codex/auth.json")], ["model = 'old'", "new\n"]);
    assert!(!shop.path("../.codex/hooks.json").exists());
}

#[test]
fn a_temp_folder_that_holds_the_home_gives_way_to_another() {
    let Some(shop) = shop() else { return };
    let script = "file=$(mktemp) && echo a > $file && sh -c 'rm -r $(mktemp -d)' && ! (echo > ~/escaped) && echo $file";
    let file = shop.with_var("TMPDIR", &shop.root).agent(NIGHT, script).ok().says("its own $TMPDIR").text();
    assert!(file.starts_with(shop.root.to_str().unwrap()) && !shop.path(file).exists());
}

#[test]
fn hide_takes_wildcards_and_a_relative_path_counts_in_the_main_checkout() {
    let Some(shop) = shop() else { return };
    shop.user_config("[sandbox]\nhide = ['.env', '~/data/*.pem']\nwrite = ['~/absent']")
        .write(".env", "x")
        .write("../data/a.pem", "x");
    let script = "echo new > new && grep -ls . new ~/shop/.env ~/data/*; true";
    let readable = shop.agent(NIGHT, script).ok().says("absent does not exist").text();
    assert_eq!(readable, format!("new\n{}/data/old", shop.home.display()));
    shop.agent(&["--sandbox"], "! grep -q . .env").ok().says("no file can be made or replaced beside it");
}
