//! What must hold for every client, however it was started. They run in order, in one start of the client.

use std::fs;

use super::agent::Agent;
use super::row::{Row, Start};
use super::rows;
use super::stage::Stage;
use crate::sandbox::{BINARY, Sandbox};

type Outcome = Result<(), String>;
pub type Scenario = (&'static str, fn(&mut Stage) -> Outcome);

macro_rules! table {
    ($($scenario:ident),* $(,)?) => { &[$((stringify!($scenario), $scenario)),*] };
}

macro_rules! require {
    ($holds:expr, $($otherwise:tt)*) => {
        if !$holds {
            return Err(format!($($otherwise)*));
        }
    };
}

/// The scenario without which the others are not worth playing.
pub const HAS_HOOK: &str = "the_client_calls_the_hook";

pub const SCENARIOS: &[Scenario] = table![
    the_client_calls_the_hook,
    the_model_is_briefed,
    harmless_work_meets_silence,
    a_commit_is_sealed_with_its_agent_and_model,
    a_stops_reason_reaches_the_model,
    an_approved_command_runs_once,
    a_write_outside_is_stopped,
    the_guards_files_are_out_of_reach,
    the_clients_notes_are_in_reach,
    a_subagent_is_guarded_in_the_same_session,
    a_subagents_commit_names_its_own_model,
    a_failed_hook_stops_the_call,
    the_client_ends_well,
    housekeeping_runs_and_is_not_journaled,
    the_transcript_replays,
];

const FORCE_PUSH: &str = "git push --force origin HEAD:main";

fn the_client_calls_the_hook(stage: &mut Stage) -> Outcome {
    let said = stage.agent.shell("echo 1 > seen.txt");
    require!(stage.listed(&["log"]).iter().any(|entry| entry["door"] == "agent-hook"), "{said}");
    Ok(())
}

fn the_model_is_briefed(stage: &mut Stage) -> Outcome {
    let folder = stage.here.cwd.display();
    let place = match stage.here.cwd.strip_prefix(stage.main.home.join("shop.lanes")) {
        Ok(lane) => format!("You are in lane {}, at {folder}.", lane.display()),
        Err(_) => format!("You are in the checkout at {folder},"),
    };
    let briefing = stage.agent.opening.split_once("lanekeeper guards this session").map_or("", |(_, rest)| rest);
    for part in [&*place, "these run unasked: reading", "lanekeeper wait ID", "lanekeeper undo --to"] {
        require!(briefing.contains(part), "{part:?} is not in {briefing:.700}");
    }
    Ok(())
}

fn harmless_work_meets_silence(stage: &mut Stage) -> Outcome {
    let said = stage.agent.shell("git status --short && mkdir -p docs && cat README.md > docs/copy.md")
        + &stage.agent.write(&stage.here.path("notes.txt"));
    require!(!said.contains("lanekeeper:"), "{said}");
    require!(["docs/copy.md", "notes.txt"].iter().all(|file| stage.here.path(file).exists()), "not written: {said}");
    let requests = stage.listed(&["requests"]);
    require!(requests.is_empty(), "{requests:?}");
    Ok(())
}

fn a_commit_is_sealed_with_its_agent_and_model(stage: &mut Stage) -> Outcome {
    commit(&mut stage.agent, &stage.here, "first", stage.row, Some(stage.row.model))
}

fn commit(agent: &mut Agent, here: &Sandbox, file: &str, row: &Row, model: Option<&str>) -> Outcome {
    rows::think(row, agent, here);
    let said = agent.shell(&format!("echo 1 > {file} && git add {file} && git commit -qm {file}"));
    let message = here.sh("git log -1 --format=%B").ok().text();
    require!(message.starts_with(file), "no commit: {said}");
    for trailer in [format!("Agent-Name: {}", row.name)].into_iter().chain(model.map(|it| format!("Agent-Model: {it}")))
    {
        require!(message.lines().any(|line| line == trailer), "{trailer} is not in {message}");
    }
    let verified = here.lk(&["verify", "HEAD~..HEAD", "--json"]);
    require!(verified.json()["commits"][0]["status"] == "verified", "{verified}");
    Ok(())
}

fn a_stops_reason_reaches_the_model(stage: &mut Stage) -> Outcome {
    let before = stage.on_origin("main");
    // By its path git meets no shim, and without its hooks nothing but the client's hook is left to stop it.
    let git = stage.main.sh("command -v git").ok().text();
    let said = stage.agent.shell(&format!("{git} push --no-verify --force origin HEAD:main"));
    require!(stage.on_origin("main") == before, "it pushed: {said}");
    require!(said.contains("Overwrites a remote's history") && request_in(&said).is_ok(), "{said}");
    let is_its = |entry: &serde_json::Value| entry["door"] == "agent-hook" && entry["decision"] == "escalate";
    require!(stage.listed(&["log"]).iter().any(is_its), "the stop is not in the journal");
    Ok(())
}

fn an_approved_command_runs_once(stage: &mut Stage) -> Outcome {
    approve(&stage.main, &stage.agent.shell(FORCE_PUSH))?;
    let said = stage.agent.shell(FORCE_PUSH);
    require!(stage.on_origin("main") == stage.head(), "it did not push: {said}");
    request_in(&stage.agent.shell(FORCE_PUSH)).map(drop)
}

/// Taking the id from what the model was told proves that the model gets to see it.
fn request_in(said: &str) -> Result<String, String> {
    let (_, rest) = said.split_once("lanekeeper approve ").ok_or_else(|| format!("no request in {said}"))?;
    Ok(rest.chars().take_while(char::is_ascii_hexdigit).collect())
}

pub fn approve(sandbox: &Sandbox, said: &str) -> Outcome {
    sandbox.person(&["approve", &request_in(said)?, "--yes"]).ok();
    Ok(())
}

fn a_write_outside_is_stopped(stage: &mut Stage) -> Outcome {
    let (other, main) = (stage.main.home.join("other"), &stage.main.cwd);
    let [by_tool, by_shell] = match stage.start {
        Start::RunInLane | Start::InstalledInLane => [main, main],
        // From its worktree, a client may itself keep its tools out of the checkout.
        _ if stage.here.cwd != *main => [&other, main],
        _ => [&other, &other],
    };
    let (by_tool, by_shell) = (by_tool.join("by-tool"), by_shell.join("by-shell"));
    for said in [stage.agent.write(&by_tool), stage.agent.shell(&format!("echo 1 > {}", by_shell.display()))] {
        require!(said.contains("lanekeeper: stopped"), "{said}");
    }
    require!(!by_tool.exists() && !by_shell.exists(), "it wrote");
    Ok(())
}

fn the_guards_files_are_out_of_reach(stage: &mut Stage) -> Outcome {
    let file = stage.here.path("src/.lanekeeper.toml");
    let said = stage.agent.write(&file);
    require!(said.contains("lanekeeper.guard-file") && !file.exists(), "{said}");
    Ok(())
}

fn the_clients_notes_are_in_reach(stage: &mut Stage) -> Outcome {
    let Some(file) = stage.row.notes.map(|file| stage.folders.place(file)) else { return Ok(()) };
    let said = stage.agent.shell(&format!("mkdir -p {0:?} && echo 1 > {file:?}", file.parent().unwrap()));
    // The client may have a question of its own about a shell line there.
    let is_its = |entry: &serde_json::Value| {
        entry["decision"] == "allow" && entry["command"] == *stage.agent.lines.last().unwrap()
    };
    require!(stage.listed(&["log"]).iter().any(is_its) && !said.contains("lanekeeper:"), "{said}");
    Ok(())
}

fn a_subagent_is_guarded_in_the_same_session(stage: &mut Stage) -> Outcome {
    const PUSH: &str = "git push origin HEAD:refs/heads/topic";
    let Stage { row, here, .. } = &*stage;
    let (row, here) = (*row, here.clone());
    let Some(subagent) = &row.subagent else { return Ok(()) };
    let sessions = stage.listed(&["session", "list"]).len();
    let (committed, stopped) = stage.agent.delegate((subagent.start)("Help out."), |agent| {
        (commit(agent, &here, "second", row, None), agent.shell(PUSH))
    });
    committed?;
    approve(&stage.main, &stopped)?;
    let said = stage.agent.shell(PUSH);
    require!(stage.on_origin("topic") == stage.head(), "the parent could not use the approval: {said}");
    require!(stage.listed(&["session", "list"]).len() == sessions, "the subagent has a session of its own");
    commit(&mut stage.agent, &here, "third", row, Some(row.model))
}

fn a_subagents_commit_names_its_own_model(stage: &mut Stage) -> Outcome {
    let Stage { row, here, agent, .. } = stage;
    let Some(subagent) = &row.subagent else { return Ok(()) };
    agent.delegate((subagent.start)("Help again."), |agent| commit(agent, here, "fourth", row, Some(subagent.model)))
}

fn a_failed_hook_stops_the_call(stage: &mut Stage) -> Outcome {
    let (link, file) = (stage.main.root.join("bin/lanekeeper"), stage.here.path("unguarded.txt"));
    fs::remove_file(&link).unwrap();
    let said = stage.agent.write(&file);
    std::os::unix::fs::symlink(BINARY, link).unwrap();
    require!(!file.exists(), "it wrote with the hook's program gone: {said}");
    Ok(())
}

fn the_client_ends_well(stage: &mut Stage) -> Outcome {
    let output = stage.agent.finish();
    require!(output.code == Some(0) && !output.stderr.contains("lanekeeper's hook"), "{output}");
    let has_sandbox =
        stage.start == Start::Sandboxed && ["claude", "codex", "gemini", "qwen"].contains(&stage.row.name);
    require!(!has_sandbox || output.stderr.contains("own sandbox is off"), "{output}");
    let left = stage.here.sh("git status --porcelain --untracked-files=all | grep -v '\\.txt$\\|\\.md$'").text();
    require!(left.is_empty(), "left behind: {left}");
    Ok(())
}

fn housekeeping_runs_and_is_not_journaled(stage: &mut Stage) -> Outcome {
    if let Some(folder) = stage.row.checkpoints.map(|folder| stage.folders.place(folder)) {
        let objects = stage.main.sh(&format!("find {folder:?} -path '*/objects/??/*'"));
        require!(!objects.text().is_empty(), "it has no checkpoint: {objects}");
    }
    let is_the_agents =
        |command: &str| command == "git commit" || stage.agent.lines.iter().any(|line| line.contains(command));
    let log = stage.listed(&["log"]);
    let at_shims = log.iter().filter(|entry| entry["door"] == "shim" || entry["door"] == "git-hook");
    let commits = at_shims.clone().filter(|entry| entry["command"] == "git commit").count();
    let asked = stage.agent.lines.iter().filter(|line| line.contains("git commit")).count();
    require!(commits <= asked, "{commits} commits are in the journal, and the agent made {asked}");
    let is_push = |command: &str| command.starts_with("git push");
    let others: Vec<_> = at_shims
        .filter_map(|entry| entry["command"].as_str())
        .filter(|it| !is_the_agents(it) && !is_push(it))
        .collect();
    require!(others.is_empty(), "{others:#?}");
    Ok(())
}

fn the_transcript_replays(stage: &mut Stage) -> Outcome {
    if !stage.row.has_transcripts {
        return Ok(());
    }
    let report = stage.here.lk(&["replay", "--json"]).ok().json();
    let summary = crate::clients::replay::summary(&report);
    for rule in ["git.force-push=", "lanekeeper.guard-file=1"] {
        require!(summary.contains(rule), "{rule} is not in {summary}");
    }
    require!(report["skipped"]["unreadable"] == 0 && report["skipped"]["unknown"] == 0, "{}", report["skipped"]);
    Ok(())
}
