//! `demo`: the whole story, played for real in a throwaway repository and home.

use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::{Exit, shim, ui};
use crate::store::Store;
use crate::sys::Environment;

#[derive(clap::Args)]
pub struct Args {}

const SCENERY: &str = r#"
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

const RUN: &str = "lanekeeper run --lane fix-auth --agent demo --contract ../contract.toml --";

enum Step {
    Say(&'static str),
    Person(&'static str),
    /// A line, and the status that the story needs it to end with.
    Agent(&'static str, u8),
}

const STORY: [Step; 17] = [
    Step::Say("A person sets the repository up."),
    Step::Person("lanekeeper init"),
    Step::Say("An agent works in a lane of its own. Ordinary commands run silently."),
    Step::Agent("echo 'login: fixed' > auth.txt && ./test.sh", 0),
    Step::Say("It throws its fix away by mistake. That runs, because the fix is saved first."),
    Step::Agent("git reset --hard", 0),
    Step::Agent("lanekeeper undo --yes", 0),
    Step::Say("Its commit is sealed."),
    Step::Agent("git commit -qam 'Fix the login' && git log -1 --format=%B", 0),
    Step::Say("What is dangerous is stopped, and a person can decide."),
    Step::Agent("git push --force origin main", shim::STOPPED),
    Step::Person("lanekeeper requests"),
    Step::Say("The lane is merged aside and tested. Only then does main move."),
    Step::Person("lanekeeper lane integrate fix-auth"),
    Step::Person("cat auth.txt"),
    Step::Say("Anyone with the key can check who made each commit."),
    Step::Person("lanekeeper verify main"),
];

pub fn run(Args {}: Args, outer: &Environment) -> Result<Exit> {
    let folder = tempfile::Builder::new().prefix("lanekeeper-").tempdir().context("cannot make a temp folder")?;
    let home = folder.path().canonicalize()?;
    fs::create_dir(home.join("bin"))?;
    std::os::unix::fs::symlink(std::env::current_exe()?, home.join("bin/lanekeeper"))?;
    let path = outer.search_path().filter(|folder| Store::of_shims(folder).is_none());
    let path = std::env::join_paths([home.join("bin")].into_iter().chain(path))?;
    let vars = [
        ("HOME", home.clone().into()),
        ("PATH", path),
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ("GIT_PAGER", "cat".into()),
    ];
    let env = Environment::new(vars.map(|(name, value)| (name.into(), value)), home.clone());
    play(&env, SCENERY, 0).context("cannot make the demo's repository; is git installed?")?;

    let env = env.in_dir(home.join("shop"));
    for step in STORY {
        match step {
            Step::Say(words) => ui::line(format_args!("\n# {words}")),
            Step::Person(line) => {
                ui::line(format_args!("$ {line}"));
                play(&env, line, 0)?;
            }
            Step::Agent(line, status) => {
                ui::line(format_args!("agent> {line}"));
                play(&env, &format!("{RUN} sh -c {}", shell_words::quote(line)), status)?;
            }
        }
    }
    ui::line("\n# All of that ran for real, in a temp folder. In a repository of yours, start with `lanekeeper init`.");
    Ok(Exit::Yes)
}

fn play(env: &Environment, script: &str, expected: u8) -> Result<()> {
    let output = env.command("/bin/sh").arg("-ec").arg(format!("exec 2>&1\n{script}")).stdin(Stdio::null()).output()?;
    let home = env.home().map(|home| home.to_string_lossy()).unwrap_or_default();
    for line in String::from_utf8_lossy(&output.stdout).replace(&*home, "~").trim_end().lines() {
        ui::line(line);
    }
    ensure!(output.status.code() == Some(expected.into()), "the demo's last step ended with {}", output.status);
    Ok(())
}
