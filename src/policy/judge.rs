//! Judging: each effect under each config, and the strictest decision wins.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};

use super::contract::{CheckKind, Tools};
use super::user_rule::base_name;
use super::verdict::Limit;
use super::{Allowance, Config, Decision, Finding, Mode, Objection, Policy, UserRule, Verdict, wildcard_match};
use crate::clients::{Client, paths};
use crate::rules::{
    Action, Actions, Analysis, BranchChange, BranchChangeKind, Effect, Loss, Rail, Reach, Side, Step, Tier,
};

/// What is to be judged, with all that the judge needs to know about the world.
pub struct Case<'a> {
    pub analysis: &'a Analysis,
    /// For each step, the facts about each of its effects. An effect that has none is stopped.
    pub facts: &'a [Vec<Facts>],
    /// The client's tool that asked, in lower case.
    pub tool: Option<&'a str>,
    /// Whether a snapshot would cover all that the line discards.
    pub covered: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub placement: Placement,
    /// Looked up only for an effect that pushes a branch or could harm one.
    pub default_branch: Option<BString>,
    /// The allowance that covers it, unless a config protects its branches.
    pub allowance: Option<Allowance>,
    /// The commands of the user rules that speak of this effect, and not only of the words that its step begins with.
    pub meant_by: Vec<String>,
    /// Whether it writes to a client's memory in a place whose name does not show that.
    pub writes_moved_memory: bool,
}

/// Where an effect lands, among the checkouts and branches of the session's repository.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Placement {
    /// In the session's own lane, or outside the repository.
    #[default]
    Own,
    /// In the repository, for a session that has no lane.
    Common,
    /// Outside the lane that the session has. The text says where.
    Foreign(String),
    /// Anywhere, but it needs a person's word. The text says why.
    Reviewed(String),
}

static UNKNOWN: LazyLock<Facts> = LazyLock::new(|| Facts {
    placement: Placement::Reviewed("Where this lands was not looked up.".to_owned()),
    ..Facts::default()
});

/// Programs that only start others, or only move about. An allow list need not name them.
const PLUMBING: &str =
    "sh bash zsh dash lanekeeper cd pushd popd pwd export set shopt trap exit true false : echo test [";

impl Policy {
    /// The verdict for an agent.
    pub fn judge(&self, case: &Case<'_>) -> Verdict {
        self.verdict(case, |_| {})
    }

    /// The verdict for a person at their own shell, who is asked at tier 3 only.
    pub fn judge_person(&self, case: &Case<'_>) -> Verdict {
        self.verdict(case, |finding| {
            let asks = finding.tier == Tier::Dangerous && finding.rail != Some(Rail::SelfApproval);
            finding.decision = if asks { Decision::Escalate } else { Decision::Allow };
            finding.authorized = Tier::System;
            finding.objection = None;
        })
    }

    fn verdict(&self, case: &Case<'_>, adjust: impl Fn(&mut Finding)) -> Verdict {
        // An untrusted file's rules also hold under the mode in force, whatever mode the file itself asks for.
        let (mode, tier) = (self.config.mode, self.config.tier);
        let differs = self.untrusted.as_deref().filter(|file| (file.mode, file.tier) != (mode, tier));
        let under_own_mode = differs.map(|file| Config { mode, tier, ..file.clone() });
        let configs = self.configs().chain(&under_own_mode);
        let mut findings: Vec<_> = configs.flat_map(|config| Judge { config, case }.findings()).collect();
        findings.iter_mut().for_each(adjust);
        // Several configs find the same thing: keep the strictest of each.
        let strictness = |it: &Finding| (it.decision, it.tier, it.rail, it.allowance.is_none());
        findings.sort_by(|a, b| (a.source, &a.rule, strictness(b)).cmp(&(b.source, &b.rule, strictness(a))));
        findings.dedup_by(|later, kept| (later.source, &later.rule) == (kept.source, &kept.rule));

        Verdict::new(findings, self.mode(), self.usual_tier(), case.analysis.parsed)
    }

    /// The tier up to which every config lets things run.
    pub fn usual_tier(&self) -> Tier {
        let usual = |config: &Config| config.capped(config.tier.unwrap_or(config.mode().tier()));
        self.configs().map(usual).fold(Tier::Dangerous, Tier::min)
    }
}

impl Config {
    fn capped(&self, tier: Tier) -> Tier {
        self.max_tier.map_or(tier, |cap| cap.min(tier))
    }

    /// The setting to change, for more than `authorized` to run.
    fn limit(&self, authorized: Tier) -> Limit {
        match self.tier {
            _ if self.max_tier == Some(authorized) => Limit::MaxTier,
            Some(_) => Limit::Tier,
            None => Limit::Mode(self.mode()),
        }
    }
}

struct Judge<'a> {
    config: &'a Config,
    case: &'a Case<'a>,
}

impl Judge<'_> {
    fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (index, step) in self.case.analysis.steps.iter().enumerate() {
            let rules: Vec<_> = self.config.rules.iter().filter(|rule| rule.matches(&step.argv)).collect();
            for (at, effect) in step.effects.iter().enumerate() {
                let facts = self.case.facts.get(index).and_then(|facts| facts.get(at)).unwrap_or(&UNKNOWN);
                let lowered_to = self.lowered_to(&rules, step, effect, facts);
                findings.push(self.effect((index, Some(at)), step, effect, facts, lowered_to));
            }
            findings.extend(rules.iter().map(|rule| self.user_rule(index, step, rule)));

            let tools =
                self.case.tool.filter(|_| index == 0).map(str::to_lowercase).into_iter().chain(step_program(step));
            findings.extend(tools.filter_map(|tool| self.tool(index, step, &tool)).take(1));
        }
        findings
    }

    /// The tier that the user's rules give an effect in place of its own.
    fn lowered_to(&self, rules: &[&UserRule], step: &Step, effect: &Effect, facts: &Facts) -> Option<Tier> {
        let pushes = effect.branches.iter().filter(|change| change.side != Side::Local);
        let protected: Vec<_> = pushes.filter(|change| self.is_protected(change, facts)).collect();
        let lowers = |rule: &&&UserRule| {
            rule.matches_exactly(&step.argv)
                && facts.meant_by.contains(&rule.command())
                && protected.iter().all(|change| change.name.as_ref().is_some_and(|name| rule.names_branch(name)))
        };
        rules.iter().filter(lowers).map(|rule| rule.tier).max()
    }

    fn effect(
        &self,
        source: (usize, Option<usize>),
        step: &Step,
        effect: &Effect,
        facts: &Facts,
        lowered_to: Option<Tier>,
    ) -> Finding {
        let protected = effect.branches.iter().any(|change| is_harmful(change) && self.is_protected(change, facts));
        let rail = effect.rail.or(protected.then_some(Rail::ProtectedBranch));
        let discards = !effect.discards.is_empty();
        // A small delete is harmless only because it can be undone.
        let is_unsaved = discards && !self.case.covered;
        let lowered = lowered_to.map_or(effect.tier, |tier| tier.min(effect.tier));
        let tier = if rail.is_some() || is_unsaved { Tier::Dangerous } else { lowered };
        let recoverable = discards && self.case.covered && effect.rule.loss != Loss::Permanent;
        let mut finding = Finding {
            rule: effect.rule.id.to_owned(),
            reason: effect.rule.reason.to_owned(),
            detail: effect.detail.clone(),
            safer: effect.rule.safer.map(|safer| format!("{} For example: {}", safer.advice, safer.command)),
            rail,
            actions: effect.actions,
            loss: effect.rule.loss,
            authorized: self.authorized(step, tier, effect.reach, recoverable),
            ..blank(source, step, tier)
        };
        finding.allowance = self.allowance_for(&finding, effect, facts);
        if finding.allowance.is_some_and(|allowance| self.config.allow.contains(&allowance)) {
            finding.authorized = tier;
        }
        let objection = self.place_objection(&mut finding, effect, facts);
        self.decide(finding, objection)
    }

    /// The allowance that would authorise a finding that the mode does not.
    fn allowance_for(&self, finding: &Finding, effect: &Effect, facts: &Facts) -> Option<Allowance> {
        let is_needed = finding.tier > finding.authorized && finding.authorized >= Tier::Dev;
        let may_count = self.config.mode().asks() && self.config.capped(finding.tier) == finding.tier;
        let is_protected = effect.branches.iter().any(|change| self.is_protected(change, facts));
        facts.allowance.filter(|_| is_needed && may_count && !is_protected)
    }

    fn user_rule(&self, index: usize, step: &Step, rule: &UserRule) -> Finding {
        let finding = Finding {
            rule: rule.id(),
            reason: rule.reason(),
            safer: rule.safer.clone(),
            actions: rule.actions(),
            authorized: self.authorized(step, rule.tier, Reach::Shared, false),
            ..blank((index, None), step, rule.tier)
        };
        self.decide(finding, None)
    }

    fn tool(&self, index: usize, step: &Step, name: &str) -> Option<Finding> {
        let Tools { allow, deny } = &self.config.contract.tools;
        let listed = |list: &[String]| list.iter().any(|pattern| wildcard_match(pattern.as_bytes(), name.as_bytes()));
        // A client's shell tool only starts programs, which are judged themselves.
        let is_shell_tool = || step_program(step).is_none_or(|program| program != name) && Client::is_shell_tool(name);
        let is_plumbing = || crate::names::listed(PLUMBING, name) || is_shell_tool();
        let allowed = !listed(deny) && (allow.is_empty() || listed(allow) || is_plumbing());
        (!allowed).then(|| Finding {
            rule: "contract.tools".to_owned(),
            reason: format!("Uses `{name}`."),
            decision: Decision::Deny,
            objection: Some(Objection::Tool(name.to_owned())),
            ..blank((index, None), step, Tier::ReadOnly)
        })
    }

    fn authorized(&self, step: &Step, tier: Tier, reach: Reach, recoverable: bool) -> Tier {
        let mode = self.config.mode();
        let runs = || mode.also_runs(tier, reach, recoverable) || (mode == Mode::Ci && self.is_own_command(&step.argv));
        let by_mode = || if tier > mode.tier() && runs() { tier } else { mode.tier() };
        self.config.capped(self.config.tier.unwrap_or_else(by_mode))
    }

    /// What is wrong with where the effect lands.
    fn place_objection(&self, finding: &mut Finding, effect: &Effect, facts: &Facts) -> Option<Objection> {
        let needs_lane = self.config.mode() == Mode::WorktreeAuto && self.config.tier.is_none();
        let outside = match &facts.placement {
            Placement::Reviewed(why) => return Some(Objection::Review(why.clone())),
            Placement::Foreign(place) => Some(place.as_str()),
            Placement::Common if needs_lane && finding.tier > Tier::ReadOnly => {
                Some("Mode worktree-auto only reads outside a lane. Start in one with `lanekeeper run --lane NAME`.")
            }
            Placement::Common | Placement::Own => None,
        };
        if let Some(place) = outside {
            finding.authorized = Tier::ReadOnly;
            return Some(Objection::OutsideLane(place.to_owned()));
        }
        let forbids_memory = !self.config.contract.trust.durable_memory;
        let writes_memory = || facts.writes_moved_memory || effect.writes.iter().any(|path| paths::is_memory(path));
        (forbids_memory && writes_memory()).then_some(Objection::DurableMemory)
    }

    fn decide(&self, finding: Finding, place: Option<Objection>) -> Finding {
        let (contract, mode) = (&self.config.contract, self.config.mode());
        let asked = || {
            let asked = contract.approve.iter().find(|asked| finding.actions.contains(asked.action))?;
            Some(Objection::Action { action: asked.action, reason: asked.reason.clone() })
        };
        let offline = !contract.trust.external_context && finding.actions.contains(Action::Network);
        let too_high = finding.tier > finding.authorized;
        let limit = self.config.limit(finding.authorized);
        let objection = (finding.rail.map(Objection::Rail))
            .or(place)
            .or_else(asked)
            .or(offline.then_some(Objection::ExternalContext))
            .or(too_high.then_some(Objection::Tier { limit, authorized: finding.authorized }));
        let decision = match objection {
            None => Decision::Allow,
            Some(Objection::Rail(Rail::SelfApproval)) => Decision::Deny,
            Some(_) if mode.asks() => Decision::Escalate,
            Some(_) => Decision::Deny,
        };
        let allowance = finding.allowance.filter(|_| matches!(objection, None | Some(Objection::Tier { .. })));
        Finding { decision, objection, allowance, ..finding }
    }

    fn is_protected(&self, change: &BranchChange, facts: &Facts) -> bool {
        match (&self.config.protected, &change.name) {
            (Some(patterns), Some(name)) => patterns
                .iter()
                .any(|pattern| wildcard_match(pattern.strip_prefix("refs/heads/").unwrap_or(pattern).as_bytes(), name)),
            (Some(patterns), None) => !patterns.is_empty(),
            (None, Some(name)) => facts.default_branch.as_ref() == Some(name),
            (None, None) => true,
        }
    }

    /// Whether the contract's checks spell out this command.
    fn is_own_command(&self, argv: &[Option<OsString>]) -> bool {
        let Some(given) = argv.iter().map(|word| word.as_ref().map(|word| word.as_bytes())).collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        self.config.contract.verify.iter().any(|check| match &check.kind {
            CheckKind::Command(line) => {
                crate::shell::parse(line.as_bytes()).commands.iter().any(|it| it.spells_out(&given))
            }
            _ => false,
        })
    }
}

/// Whether it may take commits from a branch for good.
fn is_harmful(change: &BranchChange) -> bool {
    match change.side {
        Side::Local => change.kind == BranchChangeKind::Delete,
        Side::Remote { .. } => change.kind != BranchChangeKind::Advance,
    }
}

/// In lower case.
fn step_program(step: &Step) -> Option<String> {
    Some(base_name(step.argv.first()?.as_deref()?).to_str_lossy().to_lowercase())
}

fn blank(source: (usize, Option<usize>), step: &Step, tier: Tier) -> Finding {
    Finding {
        rule: String::new(),
        tier,
        decision: Decision::Allow,
        command: step.text.clone(),
        reason: String::new(),
        detail: None,
        safer: None,
        rail: None,
        actions: Actions::NONE,
        loss: Loss::None,
        objection: None,
        allowance: None,
        grant: None,
        source,
        authorized: tier,
    }
}
