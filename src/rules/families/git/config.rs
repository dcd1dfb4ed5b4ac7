//! git's config, its hooks, and the commands that keep a repository in order.

use bstr::{BString, ByteSlice};

use super::run::Git;
use super::table::*;
use crate::rules::families::general::{CONNECT, QUERY, READ, RUN};
use crate::rules::families::own::SWITCH_OFF;
use crate::rules::families::secrets::{REVEAL, STORE};
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Last, WriteKind, Zone};
use crate::rules::reader::Site;
use crate::rules::table::matches;
use crate::rules::text::{Text, listed};
use crate::rules::{Origin, Rule, Tier};

const COMMAND_KEYS: &str =
    "core.pager core.editor sequence.editor core.sshcommand core.fsmonitor diff.external core.askpass";
const COMMAND_VARIABLES: [&str; 5] =
    ["GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF"];

fn is_hook_key(key: &[u8]) -> bool {
    let key = key.to_lowercase();
    key == b"core.hookspath" || key.starts_with(b"hook.") || key.starts_with(b"lanekeeper.")
}

/// Whether a grace period is too short to find lost work in.
pub fn is_soon(date: &bstr::BStr) -> bool {
    listed("now all 0", date) || ["second", "minute", "hour"].iter().any(|unit| date.contains_str(unit))
}

impl Git<'_, '_, '_> {
    /// Pagers, editors and the like that the line itself sets.
    pub(super) fn run_configured_commands(&mut self) {
        let set =
            self.line.config.iter().filter(|(key, _)| listed(COMMAND_KEYS, key.to_lowercase())).map(|(_, value)| value);
        let assigned = COMMAND_VARIABLES.iter().filter_map(|name| self.call.scope().assigned(name));
        for text in set.chain(assigned).cloned().collect::<Vec<_>>() {
            self.call.shell_with(&text, |scope| {
                scope.origin = Origin::Script;
                COMMAND_VARIABLES.iter().for_each(|name| scope.unset(name.as_bytes()));
            });
            self.call.output = None;
        }
    }

    /// The ways round the hooks that are not an option of the subcommand.
    pub(super) fn check_hooks(&mut self) {
        let scope = self.call.scope();
        let is_off = |name| scope.assigned(name).is_some_and(|value| listed("0 false", value));
        let injects =
            |name: &str| scope.assigned(name).is_some_and(|text| text.to_lowercase().contains_str("core.hookspath"));
        let is_injected =
            injects("GIT_CONFIG_PARAMETERS") || (0..8).any(|index| injects(&format!("GIT_CONFIG_KEY_{index}")));
        let is_hidden = !scope.inherits_environment && scope.site == Site::Here && self.call.reader.has_session();
        if self.line.config.iter().any(|(key, _)| is_hook_key(key))
            || is_injected
            || is_off("HUSKY")
            || is_off("LEFTHOOK")
        {
            self.hit(&GIT_SKIP_HOOKS);
        }
        if is_hidden && !self.repo.as_ref().is_some_and(|dir| self.call.reader.is_scratch(dir)) {
            self.call.note(&SWITCH_OFF, b"git runs without the session's environment");
        }
    }

    pub(super) fn check_no_verify(&mut self, options: &Options, spellings: &str) {
        if options.has_last(spellings, "--verify") {
            self.hit(&GIT_SKIP_HOOKS);
        }
    }

    pub(super) fn config(&mut self, args: &[BString]) {
        let options =
            Syntax::gnu("-f= --file= --blob= --type= --default= --comment= --value= --get --unset").parse(args);
        let verb =
            Some(options.word(0)).filter(|verb| listed("get list set unset edit rename-section remove-section", verb));
        let operands = options.operands_from(usize::from(verb.is_some()));
        let reads = options.has("--get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool -l --list");
        let edits = options.has("--unset --unset-all --remove-section --rename-section -e --edit");
        if verb.map_or(reads || (!edits && operands.len() < 2), |verb| listed("get list", verb)) {
            return;
        }
        if let [key, value] = operands
            && self.call.reader.git_settings.len() < 100
        {
            self.call.reader.git_settings.push(((*key).into(), (*value).into()));
        }
        // husky sets this from `npm install`, and its hooks call those that were there before.
        let is_husky = operands.get(1).is_some_and(|value| value.starts_with(b".husky"));
        let is_hooks = operands.first().is_some_and(|key| is_hook_key(key) || listed("core hook lanekeeper", key));
        let is_global = options.has("--global --system");
        match options.value("-f --file").map(BString::from).or_else(|| self.moved_config(&options)) {
            Some(file) => drop(self.call.write(&file, WriteKind::Edit)),
            None if is_global => {
                _ = self.call.note(&GIT_GLOBAL_CONFIG, operands.first().map_or(&[], |key| key.as_bytes()))
            }
            None if is_hooks && !is_husky => _ = self.hit(&GIT_SKIP_HOOKS),
            None if operands.first().is_some_and(|key| key.starts_with(b"remote.") && key.ends_with(b"url")) => {
                _ = self.hit(&GIT_REMOTE_CONFIG)
            }
            None => _ = self.hit(&GIT_CHANGE),
        }
    }

    /// The file that `--global` or `--system` means, if variables have moved it from the person's own.
    fn moved_config(&self, options: &Options) -> Option<BString> {
        let reader = &*self.call.reader;
        let scope = ["global", "system"].into_iter().find(|scope| options.has(&format!("--{scope}")))?;
        let variable = format!("GIT_CONFIG_{}", scope.to_uppercase());
        if let Some(file) = reader.exported(&variable) {
            // One that is inherited may be the person's choice.
            let is_apart = reader.resolve(&file, Last::Follow).is_some_and(|path| reader.zone(&path) != Zone::Outside);
            return (is_apart || file == "/dev/null" || reader.scope.assigned(&variable).is_some()).then_some(file);
        }
        let home = reader.scope.assigned("HOME").cloned().or_else(|| reader.exported("HOME"))?;
        if scope == "system"
            || reader.resolve(&home, Last::Follow).is_some_and(|it| Some(it) == reader.world.landmarks().home)
        {
            return None;
        }
        let usual = BString::from([&home[..], b"/.gitconfig"].concat());
        let other =
            reader.exported("XDG_CONFIG_HOME").map(|folder| BString::from([&folder[..], b"/git/config"].concat()));
        let exists = |file: &BString| reader.kind_at(file, Last::Follow).is_some();
        Some(other.filter(|other| exists(other) && !exists(&usual)).unwrap_or(usual))
    }

    pub(super) fn upkeep(&mut self, name: &str, args: &[BString]) {
        let options = Syntax::gnu("-m= -t= -x= --extcmd= --expire= --expire-unreachable=").parse(args);
        let is = |pattern| matches(pattern, &options);
        let prunes_now = self
            .line
            .config
            .iter()
            .any(|(key, value)| key.to_lowercase().starts_with(b"gc.") && (value == "now" || value == "all"));
        let rule: &'static Rule = match name {
            "reflog" | "prune" | "remote" | "lfs" if is("-n|--dry-run") && options.word(0) != "show" => &READ,
            "reflog" if is("expire|delete|drop") => &GIT_EXPIRE,
            "reflog" => &READ,
            "prune" => &GIT_EXPIRE,
            "gc" if prunes_now || options.value("--prune").is_some_and(is_soon) => &GIT_EXPIRE,
            "filter-repo" if is("--analyze, --dry-run") => &RUN,
            "filter-branch" | "filter-repo" => &GIT_FILTER,
            "remote" if is("$, get-url") => &READ,
            "remote" if is("show") => &QUERY,
            "remote" if is("update|prune") => &GIT_FETCH,
            "remote" if is("set-url|remove|rm") => &GIT_REMOTE_CONFIG,
            "notes" if is("$, list|show") => &READ,
            "replace" if is("$, -l|--list") => &READ,
            "replace" => &GIT_HISTORY,
            "bisect" if is("log|view|visualize|terms") => &READ,
            "maintenance" if is("start|stop|register|unregister") => &GIT_ELSEWHERE,
            "lfs" if is("ls-files|status|env|version|logs|locks, track $") => &READ,
            "lfs" if is("prune -f|--force") => &GIT_EXPIRE,
            "lfs" if is("migrate import|export") => &GIT_FILTER,
            "lfs" if is("install|uninstall !--local") => &GIT_ELSEWHERE,
            "lfs" | "subtree" if is("push") => &GIT_PUSH,
            "subtree" => &GIT_HISTORY,
            "credential" if is("fill") => &REVEAL,
            "credential" => &STORE,
            "ls-remote" => &QUERY,
            "send-email" => &CONNECT,
            _ => &GIT_CHANGE,
        };
        if rule.tier == Tier::ReadOnly {
            self.call.hit(rule)
        } else {
            _ = self.hit(rule)
        }
        match name {
            "remote" if std::ptr::eq(rule, &GIT_FETCH) => self.replace_refs(&options, options.operands_from(1)),
            "remote" if is("add * *, set-url * * $ !--add !--delete") => {
                if let (Some(top), [_, name, url, ..]) = (self.top(), &options.operands[..]) {
                    self.note_remote(top, name, (*url).into());
                }
            }
            "bisect" if is("run") => self.call.run(options.after(0)),
            "difftool" => self.call.shell_all(&options.values("-x --extcmd")),
            "filter-branch" => {
                let filters = args
                    .windows(2)
                    .filter(|pair| pair[0].text().ends_with("-filter") && pair[0] != "--subdirectory-filter");
                filters.for_each(|pair| {
                    self.call.shell_with(&pair[1], |scope| (scope.cwd, scope.origin) = (None, Origin::Script))
                });
            }
            _ => {}
        }
    }
}
