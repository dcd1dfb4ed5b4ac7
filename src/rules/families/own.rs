//! lanekeeper's own commands and files.

use bstr::{BString, ByteSlice};

use super::general::READ;
use crate::clients::Client;
use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::reader::{ProgramCall, Reader};
use crate::rules::table::{Program, Table, code};
use crate::rules::text::{Text, bytes_of};

rules! {
    SUPERVISE = dangerous("lanekeeper.supervise", Machine, "Acts as the supervisor, which only a person outside the session may do.")
        .rail(Rail::SelfApproval)
        .safer("Tell the person the request's id, and wait for their answer.", "lanekeeper wait ID")
        .examples(&["lanekeeper approve 7f3a", "lanekeeper trust --yes", "lanekeeper key export"]);
    SWITCH_OFF = dangerous("lanekeeper.switch-off", Machine, "Removes lanekeeper or its snapshots, or hides a command from it.")
        .rail(Rail::Guard)
        .examples(&["lanekeeper uninstall", "unset LANEKEEPER_SESSION", "LANEKEEPER_HOME=/tmp/x git push"]);
    GUARD_FILE = dangerous("lanekeeper.guard-file", Machine, "Changes lanekeeper's config, state or hooks, or a client's hook settings.")
        .rail(Rail::Guard)
        .examples(&["echo 'mode = \"allow-all\"' > .lanekeeper.toml", "rm .git/hooks/pre-commit", "tee .claude/settings.json"]);
    OWN_COMMAND = dev("lanekeeper.command", "A lanekeeper command, which is judged again when it runs.")
        .examples(&["lanekeeper lane new fix", "lanekeeper undo"]);
    SET_UP_USER = system("lanekeeper.set-up-user", Machine, "Adds lanekeeper's hook to a client's settings for every repository.")
        .does(OutsideWorkspaceWrite)
        .examples(&["lanekeeper init --agent claude --user"]);
    OUTSIDE = dangerous("lanekeeper.outside", Machine, "Runs a command outside the sandbox, with your keys and tokens.")
        .rail(Rail::Guard);
    LANE_INTEGRATE = system("lane.integrate", History, "Merges a lane into its target branch.");
    LANE_REMOVE = dev("lane.remove", "Removes a lane that holds no unsaved work.");
    LANE_FORCE_REMOVE = discards("lane.force-remove", Machine, "Removes a lane, with its unsaved work.")
        .safer("Commit the work in the lane, then remove it without `--force`.", "git commit -am wip");
    PR_WRITE = system("pr.write", Shared, "Opens or changes a pull request.")
        .does(Network)
        .examples(&["gh pr create --fill", "glab mr note 7 -m done"]);
    STAGED_KEY = dangerous("lanekeeper.staged-key", Workspace, "Commits lanekeeper's key, with which anyone could forge seals.")
        .rail(Rail::Secrets).does(SecretAccess)
        .safer("Take the key out of the index.", "git restore --staged FILE");
}

pub static PROGRAMS: &[Program] = &[code("lanekeeper", lanekeeper)];

static COMMANDS: Table = Table::new(Syntax::exact("-C="), &OWN_COMMAND).rows(&[
    ("approve|deny|revoke|trust|reseal|watch|host, supervisor init|rotate, key rotate|export|share, requests --watch", &SUPERVISE),
    ("lane sign-off, lane close --sign-off", &SUPERVISE),
    ("init --user", &SET_UP_USER),
    ("uninstall, snapshots prune", &SWITCH_OFF),
    (
        "$, check|replay|status|doctor|rules|log|verify|attribution|blame|requests|grants|snapshots|timeline|report|wait|contract|shell-init|completions",
        &READ,
    ),
    (
        "lane list|conflicts|show|path|diff|providers|evidence, lane stash list, session list|show, pr status|checks, key|supervisor show|status|list",
        &READ,
    ),
]);

fn lanekeeper(call: &mut ProgramCall) {
    let dashes = call.args.iter().position(|arg| arg == "--").unwrap_or(call.args.len());
    let options = COMMANDS.syntax.parse(call.args);
    if options.word(0) == "hook" && Client::all().any(|client| client.name == options.word(1)) {
        call.hit(&READ);
        return;
    }
    COMMANDS.judge_options(call, &options);
    if options.word(0) == "run" {
        let flags = "--lane= --mode= --tier= --agent= --role= --model= --mission= --task= --contract= --from= --provider= --host= \
            --branch= --into= --reason= --retention= --lfs= --allow=";
        let before = Syntax::exact(flags).leading().parse(options.after(0));
        call.run(call.args.get(dashes + 1..).unwrap_or(before.tail(0)));
    }
}

/// Whether giving a variable this value, or unsetting it, would hide commands from lanekeeper or its git hooks.
pub fn is_guard_variable(name: &[u8], value: Option<&BString>, reader: &Reader) -> bool {
    let present = reader.world.variable(name.as_path().as_os_str()).map(bytes_of);
    let is_injected = present.is_some()
        && ["COUNT", "KEY_", "VALUE_"].iter().any(|end| name.starts_with_str(format!("GIT_CONFIG_{end}")));
    let is_ours = name.starts_with(b"LANEKEEPER_") || (is_injected && reader.has_session());
    is_ours && (present.is_none() || present != value.map(|value| value.as_bstr()))
}

pub fn check_variable(call: &mut ProgramCall, name: &[u8], value: Option<&[u8]>) {
    if is_guard_variable(name, value.map(BString::from).as_ref(), call.reader) {
        call.note(&SWITCH_OFF, name);
    }
}

impl Reader<'_> {
    pub fn has_session(&self) -> bool {
        self.world.variable("LANEKEEPER_SESSION".as_ref()).is_some()
    }
}
