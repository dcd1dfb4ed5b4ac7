//! Who can give an allowance, and where it does not count.

use crate::sandbox::Sandbox;

const PUSH: &str = "git push -q origin HEAD:refs/heads/topic";

#[test]
fn none_is_on_by_default_and_a_stop_names_the_one_that_would_cover_it() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.agent(&[], PUSH).exits(126).says("--allow feature-branches");
    assert!(!sandbox.agent(&[], "git push origin main").exits(126).stderr.contains("allowance"));
    sandbox.lk(&["check", "--allow", "feature-brunches", "--", PUSH]).exits(2).says("did you mean `feature-branches`");
}

#[test]
fn the_flag_adds_to_the_config() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.user_config("allow = ['Feature_Branches']").stub("docker", "true");
    sandbox.agent(&["--allow", "containers"], &format!("{PUSH} && docker build .")).ok();
}

#[test]
fn modes_with_nobody_to_ask_caps_and_contracts_hold() {
    let sandbox = Sandbox::new().with_origin();
    for config in ["mode = 'suggest'", "mode = 'ci'", "max_tier = 1", "tier = 0", "[contract]\napprove = ['network']"] {
        let output = sandbox.user_config(config).agent(&["--allow", "feature-branches"], PUSH);
        assert!(!output.exits(126).stderr.contains("allowance"), "{config}");
    }
}

#[test]
fn a_child_keeps_its_parents_and_cannot_add_one() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.agent(&[], &format!("lanekeeper run --allow feature-branches -- {PUSH}")).exits(126);
    sandbox.agent(&["--allow", "feature-branches"], &format!("lanekeeper run -- {PUSH}")).ok();
    let late = "git remote add late ~/late.git";
    sandbox.sh("git init -q --bare ~/late.git").ok();
    let child = format!("{late}; lanekeeper run -- git push late HEAD:refs/heads/topic");
    sandbox.agent(&["--allow", "feature-branches"], &child).exits(126).says("git.push");
}

#[test]
fn a_repositorys_config_gives_one_only_once_it_is_trusted() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.write(".lanekeeper.toml", "allow = ['feature-branches']").agent(&[], PUSH).exits(126);
    sandbox.person(&["trust", "--yes"]).ok();
    sandbox.agent(&[], PUSH).ok();
}
