//! What an approval of a stopped line must be bound to: each stopped effect, with the object ids that it acts on.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::Result;
use crate::authority::events::abridged;
use crate::authority::grant::{Invocation, Precision, Resource, Resources, StoppedEffect};
use crate::policy::{Finding, Objection, Verdict};
use crate::repo::{BranchName, Repo};
use crate::rules::{Analysis, Discard, Effect, GitDiscard, Side, Step};
use crate::shell::is_shell;
use crate::store;
use crate::sys::Environment;

/// One for each finding that stops the line, in their order.
pub fn effects(
    verdict: &Verdict,
    analysis: &Analysis,
    workspace: &Path,
    env: &Environment,
) -> Result<Vec<StoppedEffect>> {
    let steps = &analysis.steps;
    let need = |finding: &Finding| {
        let (index, effect) = finding.source;
        let step = &steps[index];
        let effect = effect.map(|effect| &step.effects[effect]);
        let precision = if step.argv.iter().any(Option::is_none) || (step.argv.is_empty() && step.cwd.is_none()) {
            Precision::LateArguments
        } else if steps[..index].iter().any(|earlier| !earlier.effects.is_empty()) {
            Precision::LateIds
        } else {
            Precision::Exact
        };
        let is_late = precision == Precision::LateArguments;
        let reasons = [Some(finding.reason.clone()), finding.objection.as_ref().map(ToString::to_string)];
        let invocation = invocation(step, effect);
        let operation = invocation.operation(&finding.rule);
        Ok(StoppedEffect {
            rule: finding.rule.clone(),
            tier: finding.tier,
            rail: finding.rail,
            for_tier_only: matches!(finding.objection, Some(Objection::Tier { .. })),
            command: abridged(&step.text),
            reason: abridged(&reasons.into_iter().flatten().collect::<Vec<_>>().join(" ")),
            line: is_late.then(|| store::digest([&operation, &line(steps)])),
            anywhere: (!is_late).then(|| anywhere(&invocation, step, effect, workspace)),
            variables: step.variables.as_ref().map(store::digest),
            allowance: finding.allowance,
            operation,
            invocation,
            program: program(step).map(|name| name.to_string_lossy().into_owned()),
            precision,
            resources: effect.map(|effect| resources(step, effect, env)).transpose()?.unwrap_or_default(),
        })
    };
    verdict.stopped().map(need).collect()
}

/// The programs that a line runs. A shell's own argument is left out, since a client may change it at each call.
fn line(steps: &[Step]) -> String {
    let programs = steps.iter().filter(|step| program(step).is_some_and(|name| !is_shell(name)));
    store::digest(programs.map(|step| &step.text))
}

/// A step's words, with its paths as they are from the workspace. Where a push starts makes no difference to it.
fn anywhere(invocation: &Invocation, step: &Step, effect: Option<&Effect>, workspace: &Path) -> String {
    let pushes = step.effects.iter().flat_map(|effect| &effect.git).any(|git| git.subcommand == "push");
    let cwd = step.cwd.iter().filter(|_| !pushes);
    let paths = cwd.chain(effect.iter().flat_map(|effect| &effect.writes));
    let paths = paths.map(|path| path.strip_prefix(workspace).unwrap_or(path).as_os_str().as_bytes());
    store::digest([invocation.words.as_bytes()].into_iter().chain(paths))
}

fn program(step: &Step) -> Option<&OsStr> {
    Path::new(step.argv.first()?.as_ref()?).file_name()
}

/// The same for a step whether it is read from a line or met by a shim.
fn invocation(step: &Step, effect: Option<&Effect>) -> Invocation {
    let spelled_out = !step.argv.is_empty() && step.argv.iter().all(Option::is_some);
    let words = match spelled_out {
        true => store::digest(
            program(step).into_iter().chain(step.argv[1..].iter().flatten().map(|word| &**word)).map(OsStr::as_bytes),
        ),
        false => store::digest(["text", &step.text]),
    };
    let paths = step.cwd.iter().chain(effect.iter().flat_map(|effect| &effect.writes));
    Invocation { words, paths: store::digest(paths.map(|path| path.as_os_str().as_bytes())) }
}

fn resources(step: &Step, effect: &Effect, env: &Environment) -> Result<Resources> {
    let mut ids = Resources::default();
    let is_git = program(step).is_some_and(|name| name == "git");
    let changed = effect.branches.iter().find_map(|change| change.repo.as_deref());
    let dir = changed.or(effect.writes.first().map(|path| &**path).or(step.cwd.as_deref()).filter(|_| is_git));
    let Some(repo) = dir.and_then(|dir| Repo::discover(dir, env).ok()) else { return Ok(ids) };
    let id_of = |revision: &BString| repo.resolve(revision.as_bstr());

    let mut revisions: Vec<BString> = Vec::new();
    for change in &effect.branches {
        let name = change.name.as_ref().map_or("*".into(), |name| name.as_bstr());
        match &change.side {
            Side::Local => revisions.push(BranchName::new(name).full().bytes().into()),
            Side::Remote { remote, source } => {
                let remote = store::redact(&remote.to_str_lossy());
                let id = source.as_ref().map(id_of).transpose()?.flatten();
                ids.insert(Resource::push(&remote, name.to_str_lossy().trim_start_matches("refs/tags/")), id);
                revisions.push(crate::repo::RefName::tracking(remote.as_bytes(), name).bytes().into());
            }
        }
    }
    if !ids.has_push() {
        ids.insert(Resource::Checkout(repo.location().top().to_string_lossy().into()), id_of(&"HEAD".into())?);
    }
    for discard in &effect.discards {
        match discard {
            Discard::Git { what: GitDiscard::Edits { source, .. }, .. } => revisions.extend(source.clone()),
            Discard::Git { what: GitDiscard::Ref { name, to }, .. } => {
                revisions.extend(to.iter().chain([name]).cloned())
            }
            Discard::Git { what: GitDiscard::StashEntry(entry), .. } => revisions.push(entry.clone()),
            Discard::Git { what: GitDiscard::AllStashes, .. } => revisions.push("refs/stash".into()),
            _ => {}
        }
    }
    for revision in revisions {
        ids.insert(Resource::Revision(revision.to_str_lossy().into()), id_of(&revision)?);
    }
    Ok(ids)
}
