//! `demo`: the whole story, played for real in a throwaway repository and home.

use std::path::PathBuf;
use std::process::Stdio;
use std::{fs, io};

use miette::{Context as _, IntoDiagnostic, Result, ensure, miette};
use tempfile::TempDir;

use super::exit::STOPPED;
use super::{Exit, ui};
use crate::sys::{Environment, is_shim_folder};

#[derive(clap::Args)]
pub struct Args {}

const SCENERY: &str = r#"
set -e
git config --global user.name Dev
git config --global user.email dev@example.com
git init -q -b main shop
git init -q --bare origin.git
cd shop
echo 'login: broken' > auth.txt
printf '#!/bin/sh\ngrep -q fixed auth.txt\n' > test.sh
chmod +x test.sh
git add -A
git commit -qm 'Start the shop'
git remote add origin ../origin.git
git push -q origin main
echo 'verify = ["./test.sh"]' > ../contract.toml
"#;

const RUN: &str = "lanekeeper run --lane fix-auth --agent demo --contract ../contract.toml -- sh ../../agent.sh";

enum Step {
    Say(&'static str),
    /// A line, and the status that the story needs it to end with.
    Do(&'static str, u8),
}

const BEFORE: [Step; 3] = [
    Step::Say("A person sets the repository up."),
    Step::Do("lanekeeper init", 0),
    Step::Say("An agent starts in a lane of its own. Its contract says that ./test.sh must pass."),
];

const AGENT: [Step; 10] = [
    Step::Say("Ordinary commands run silently."),
    Step::Do("echo 'login: fixed' > auth.txt && ./test.sh", 0),
    Step::Say("It throws its fix away by mistake. That runs, because the fix is saved first."),
    Step::Do("git reset --hard", 0),
    Step::Do("lanekeeper undo --yes", 0),
    Step::Say("Its commit is sealed."),
    Step::Do("git commit -qam 'Fix the login' && git log -1 --format=%B", 0),
    Step::Say("What is dangerous is stopped, and a person can decide."),
    Step::Do("git push --force origin main", STOPPED),
    Step::Do("lanekeeper requests", 0),
];

const AFTER: [Step; 5] = [
    Step::Say("The lane is merged aside and tested. Only then does main move."),
    Step::Do("lanekeeper lane integrate fix-auth", 0),
    Step::Do("cat auth.txt", 0),
    Step::Say("Anyone with the key can check who made each commit."),
    Step::Do("lanekeeper verify main", 0),
];

const SANDBOX: [Step; 2] = [
    Step::Say("In a sandbox, the kernel stops even what no shim sees."),
    Step::Do("lanekeeper run --sandbox --lane night -- /bin/sh -c '/bin/rm ~/contract.toml'", 1),
];

pub fn run(Args {}: Args, outer: &Environment) -> Result<Exit> {
    let (_folder, home) = make_home().into_diagnostic().context("cannot make a temp folder")?;
    let path = outer.search_path().filter(|folder| !is_shim_folder(folder));
    let path = std::env::join_paths([home.join("bin")].into_iter().chain(path)).into_diagnostic()?;
    let vars = [
        ("HOME", home.clone().into()),
        ("PATH", path),
        ("TMPDIR", home.join("tmp").into()),
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ("GIT_CEILING_DIRECTORIES", home.parent().unwrap_or(&home).into()),
    ];
    let env = Environment::new(vars.map(|(name, value)| (name.into(), value)), home.clone());
    play(&env, SCENERY)
        .map_err(|_| miette!(help = "check that git is installed", "cannot make the demo's repository"))?;

    let session = script("$", &[Step::Do(RUN, 0)]);
    let sandbox = if crate::sandbox::usable_abi(outer).is_ok() { script("$", &SANDBOX) } else { String::new() };
    play(&env.in_dir(home.join("shop")), &[script("$", &BEFORE), session, script("$", &AFTER), sandbox].concat())?;
    ui::line("\n# All of that ran for real, in a temp folder. In a repository of yours, start with `lanekeeper init`.");
    Ok(Exit::Yes)
}

/// A home with this binary and the agent's script in it, and its canonical path.
fn make_home() -> io::Result<(TempDir, PathBuf)> {
    let folder = tempfile::Builder::new().prefix("lanekeeper-").tempdir()?;
    let home = folder.path().canonicalize()?;
    ["bin", "tmp"].into_iter().try_for_each(|name| fs::create_dir(home.join(name)))?;
    std::os::unix::fs::symlink(std::env::current_exe()?, home.join("bin/lanekeeper"))?;
    fs::write(home.join("agent.sh"), script("agent>", &AGENT))?;
    Ok((folder, home))
}

/// A shell script that shows each step behind the prompt, runs it, and ends if the story goes wrong.
fn script(prompt: &str, steps: &[Step]) -> String {
    let show = |text: String| format!("printf '%s\\n' {}\n", shell_words::quote(&text));
    let spell = |step: &Step| match step {
        Step::Say(words) => show(format!("\n# {words}")),
        Step::Do(line, status) => format!("{}{line}\n[ $? = {status} ] || exit 1\n", show(format!("{prompt} {line}"))),
    };
    steps.iter().map(spell).collect()
}

fn play(env: &Environment, script: &str) -> Result<()> {
    let output = env
        .command("/bin/sh")
        .arg("-c")
        .arg(format!("exec 2>&1\n{script}"))
        .stdin(Stdio::null())
        .output()
        .into_diagnostic()?;
    let home = env.home().map(|home| home.to_string_lossy()).unwrap_or_default();
    for line in String::from_utf8_lossy(&output.stdout).replace(&*home, "~").trim_end().lines() {
        ui::line(line);
    }
    ensure!(output.status.success(), "the last step above did not end as it should");
    Ok(())
}
