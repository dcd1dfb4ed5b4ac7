//! A lane's sessions, set-up and checks use nothing of another checkout's.

use super::*;
use crate::outside::provide;

/// A package that uv has installed for editing in `venv`, with that environment active.
pub fn python_shop(venv: &str) -> Option<Sandbox> {
    let shop = Sandbox::new();
    provide(&shop, "uv").then_some(())?;
    shop.write("../.config/uv/uv.toml", "offline = true")
        .write("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n")
        .write("src/shop/__init__.py", "PRICE = 1\n")
        .write("tests/test_shop.py", "import shop, unittest\nclass T(unittest.TestCase):\n def test(self): assert shop.PRICE == 1\n")
        .write(".gitignore", "__pycache__/\n.venv/\n.env\n");
    let venv = shop.path(venv);
    shop.with_var("UV_PROJECT_ENVIRONMENT", &venv).sh("uv sync && git add -A && git commit -qm Package").ok();
    Some(shop.with_var("VIRTUAL_ENV", &venv).with_path(venv.join("bin")))
}

const TESTS: &str = "[contract]\nverify = ['python3 -m unittest discover -s tests']\n";
const BREAK: &str = "echo 'PRICE = 2' > src/shop/__init__.py && git commit -qam Break";

#[test]
fn a_check_tests_the_lanes_code_although_mains_virtualenv_is_active() {
    let Some(shop) = python_shop(".venv") else { return };
    configure(&shop, &format!("lanes.setup = ['uv sync']\n{TESTS}"));
    shop.agent(&["--lane", "a"], &format!("{BREAK} && lanekeeper lane integrate")).exits(1).says("AssertionError");
    integrate(&shop, "a", &[]).exits(1).says("AssertionError");
    shop.agent(&["--lane", "a"], "git revert --no-edit HEAD").ok();
    integrate(&shop, "a", &[]).ok();
}

#[test]
fn an_environment_kept_elsewhere_is_left_behind_too_and_the_failure_names_setup() {
    let Some(shop) = python_shop("../venvs/shop") else { return };
    configure(&shop, TESTS);
    shop.agent(&["--lane", "a"], &format!("{BREAK} && lanekeeper lane integrate")).exits(1).says("No module named");
    integrate(&shop, "a", &[]).exits(1).says("No module named").says("`lanes.setup`");
}

#[test]
fn an_install_in_a_lane_leaves_mains_environment_alone() {
    let Some(shop) = python_shop(".venv") else { return };
    const WHERE: &str = "python3 -c 'import shop; print(shop.__file__)'";
    let in_lane = shop.agent(&["--lane", "a"], &format!("uv venv -q && uv pip install -qe . && {WHERE}")).ok().text();
    assert!(in_lane.ends_with("shop.lanes/a/src/shop/__init__.py"), "{in_lane}");
    assert!(shop.sh(WHERE).ok().text().ends_with("home/shop/src/shop/__init__.py"));
}

#[test]
fn a_listed_virtualenv_is_left_out_with_the_reason() {
    let Some(shop) = python_shop(".venv") else { return };
    shop.write(".worktreeinclude", ".venv/\n.env\n").write(".env", "A=1");
    shop.lk(&["lane", "new", "a"]).ok().says("Left out .venv").says("names the checkout that it was made in");
    assert!(shop.path("../shop.lanes/a/.env").exists() && !shop.path("../shop.lanes/a/.venv").exists());
}

#[test]
fn search_paths_follow_the_lane_however_it_is_entered() {
    let shop = Sandbox::new();
    let (lane, home) = (new_lane(&shop, "a"), shop.home.display().to_string());
    let with = |world: &Sandbox| {
        let world =
            world.with_path(shop.path("node_modules/.bin")).with_var("CARGO_TARGET_DIR", format!("{home}/shared"));
        world.with_var("PYTHONPATH", format!("{home}/shop/src:/opt/lib")).with_var("SHELL", "/bin/sh")
    };
    let show = "echo $PYTHONPATH $CARGO_TARGET_DIR $(echo $PATH | tr : '\\n' | grep node_modules) $LANEKEEPER_LANE";
    let expected = format!("{home}/shop.lanes/a/src:/opt/lib {home}/shop.lanes/a/node_modules/.bin a");
    assert_eq!(with(&shop).agent(&["--lane", "a"], show).ok().text(), expected);
    assert_eq!(with(&lane).agent(&[], show).ok().text(), expected);
    let mut shell = with(&shop).command("lanekeeper");
    let typed = Output::with_input(
        shell.args(["lane", "shell", "a"]),
        format!("{show}; test -z $LANEKEEPER_SESSION && exit 3"),
    );
    assert_eq!(typed.exits(3).text(), expected);
    shop.agent(&[], "lanekeeper lane shell a").exits(2).says("for a person");
}

#[test]
fn set_up_that_is_trusted_while_an_agent_runs_serves_its_checks() {
    let shop = Sandbox::new();
    configure(&shop, "lanes.setup = ['true']\ncontract.verify = ['test -e target/tool']");
    let mut session = shop.session(&["--lane", "a"]);
    session.sh("git commit -qm A --allow-empty && lanekeeper lane integrate").exits(1);
    shop.write(".lanekeeper.toml", "lanes.setup = ['mkdir -p target/tool']\ncontract.verify = ['test -e target/tool']");
    session.sh("lanekeeper lane integrate").exits(1);
    shop.person(&["trust", "--yes"]).ok();
    session.sh("lanekeeper lane integrate").ok();
}

#[test]
fn an_unlocked_git_crypt_repository_gets_working_lanes() {
    let shop = Sandbox::new();
    shop.write(".gitattributes", "secret filter=git-crypt diff=git-crypt\n").write("secret", "plain\n");
    if shop.sh("git crypt init && git add -A && git commit -qm Secret").code != Some(0) {
        return crate::sandbox::skip("no git-crypt");
    }
    for provider in ["git-worktree", "clone"] {
        shop.lk(&["lane", "new", provider, "--provider", provider]).ok();
        shop.agent(
            &["--lane", provider],
            &format!("grep plain secret && echo {provider} >> secret && git commit -qam More"),
        )
        .ok();
        integrate(&shop, provider, &[]).ok();
        assert!(shop.read("secret").ends_with(&format!("{provider}\n")));
        remove(&shop, provider, &[]).ok();
    }
    shop.sh("test -e .git/git-crypt/keys/default && git cat-file blob HEAD:secret | grep -qa GITCRYPT").ok();
}

#[test]
fn a_post_checkout_hook_in_gits_config_runs_for_a_new_lane() {
    let shop = Sandbox::new();
    let hook = |name: &str| {
        format!("git config hook.{name}.event post-checkout; git config hook.{name}.command 'echo > {name}.txt'")
    };
    shop.sh(&format!("{}; {}; git config hook.off.enabled false", hook("on"), hook("off"))).ok();
    let lane = new_lane(&shop, "a");
    assert!(lane.read("on.txt").ends_with(" 1\n") && !lane.path("off.txt").exists());
}
