//! lanekeeper's own commands and files.

use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;

rules! {
    SUPERVISE = dangerous("lanekeeper.supervise", Machine, "Acts as the supervisor, which only a person outside the session may do.")
        .rail(Rail::SelfApproval)
        .safer("Tell the person the request's id, and wait for their answer.", "lanekeeper wait 7f3a")
        .examples(&["lanekeeper approve 7f3a", "lanekeeper trust --yes", "lanekeeper key export"]);
    SWITCH_OFF = dangerous("lanekeeper.switch-off", Machine, "Removes lanekeeper or its snapshots, or hides a command from it.")
        .rail(Rail::Guard)
        .examples(&["lanekeeper uninstall", "unset LANEKEEPER_SESSION", "env -u GIT_CONFIG_COUNT git commit"]);
    GUARD_FILE = dangerous("lanekeeper.guard-file", Machine, "Changes lanekeeper's config, state or hooks, or a client's hook settings.")
        .rail(Rail::Guard)
        .examples(&["echo 'mode = \"allow-all\"' > .lanekeeper.toml", "rm .git/hooks/pre-commit", "tee .claude/settings.json"]);
    OWN_COMMAND = dev("lanekeeper.command", "A lanekeeper command, which is judged again when it runs.")
        .examples(&["lanekeeper lane new fix", "lanekeeper undo"]);
    LANE_INTEGRATE = system("lane.integrate", History, "Merges a lane into its target branch.");
    LANE_REMOVE = dev("lane.remove", "Removes a lane that holds no unsaved work.");
    LANE_FORCE_REMOVE = discards("lane.force-remove", Machine, "Removes a lane, with its unsaved work.")
        .safer("Commit the work in the lane, then remove it without `--force`.", "git commit -am wip");
    PR_WRITE = system("pr.write", Shared, "Opens or changes a pull request.")
        .does(Network)
        .examples(&["gh pr create --fill", "glab mr note 7 -m done"]);
    STAGED_KEY = dangerous("lanekeeper.staged-key", Workspace, "Commits lanekeeper's key, with which anyone could forge seals.")
        .rail(Rail::Secrets).does(SecretAccess)
        .safer("Take the key out of the index.", "git restore --staged seal.key");
}
