//! What an entry in the table says of a client.

type Words = &'static [&'static str];

pub struct ClientSpec {
    /// Sessions and receipts store it, so it never changes.
    pub name: &'static str,
    pub aliases: Words,

    /// How the paths of its command-line programs end. All that runs below one is the agent's.
    pub programs: Words,
    /// Further names for its program, which other programs have too.
    pub vague_programs: Words,
    /// Arguments with which such a program serves an editor, whose user's commands may run below it too.
    pub server_arguments: Words,
    /// Its editor's program, if that starts hooks and commands from different processes.
    pub editor: Option<&'static str>,
    /// Variables that its agent's commands have, and people's terminals do not.
    pub markers: Words,
    /// Those of them that the programs which it starts for itself have too.
    pub own_markers: Words,
    /// Variables that name the conversation, the best first.
    pub session_variables: Words,
    /// The variable in which a command has its tool call's id.
    pub call_variable: Option<&'static str>,
    pub model: ModelSource,

    /// The name of its folder in a project or a home.
    pub folder: &'static str,
    /// Where `init` puts the hook, from the top of a checkout.
    pub project_file: &'static str,
    /// A project's other file of hooks, which is meant for git.
    pub shared_file: Option<&'static str>,
    /// Where `init --user` puts the hook, from the home folder.
    pub user_file: &'static str,
    /// A variable that moves the user's file, and the start of `user_file` that it replaces.
    pub moved_by: Option<(&'static str, &'static str)>,
    /// Variables that move other files of its, each with the start of the paths that it replaces.
    pub also_moved_by: &'static [(&'static str, &'static str)],
    /// How the paths end of other files that can switch its hooks off, in a checkout, the home folder or `/etc`.
    pub other_settings: Words,
    /// Files beside the one with our hook, whose hooks for an event it drops once that file has the event.
    pub overrules: Words,
    /// How the paths end of folders in which each file is a hook.
    pub hook_folders: Words,
    /// Files, by name, and folders that its later agents read as standing instructions.
    pub instruction_files: Words,
    pub memory_folders: Words,
    /// Its scratch folders and its credentials, from the home folder. `*` is any one name.
    pub scratch: Words,
    pub credentials: Words,
    /// The folders that hold its own git repositories, from the home folder.
    pub repositories: Words,
    /// The folder of refs in which it keeps checkpoints, in the project's own repository.
    pub checkpoint_refs: Option<&'static str>,
    /// The folders in which it makes worktrees of a project.
    pub worktrees: &'static [WorktreeFolder],

    /// What it writes in the home folder, and the folders among that which it could not make from inside a sandbox.
    pub state: Words,
    pub state_folders: Words,
    /// Whether it must make and rename files beside its settings, which a sandbox's rights cannot allow.
    pub crowds_settings: bool,
    /// The parts of its state that its later sessions would run or obey, besides its settings.
    pub extensions: Words,
    /// Patterns for the secret variables that it needs itself.
    pub own_variables: Words,
    /// A TOML file in the home folder that names more of them, as the `env_key` of each of its `model_providers`.
    pub providers_file: Option<&'static str>,
    /// How to switch off a sandbox of its own, which cannot start inside ours.
    pub own_sandbox: Option<OwnSandbox>,

    pub entry: EntryShape,
    /// Whether its files of hooks have the events at the top. Its other settings have them under `hooks`.
    pub events_at_top: bool,
    /// The key and value in our entry with which a hook that fails stops the call.
    pub fails_closed: Option<(&'static str, &'static str)>,
    /// Whether it has no such key, but runs the hook in a shell, which can turn a failure into a refusal.
    pub blocks_on_status: bool,
    /// The events that our hook is installed for.
    pub events: &'static [(&'static str, Moment)],
    /// Those that are understood if someone installs it for them.
    pub other_events: &'static [(&'static str, Moment)],
    /// In lower case.
    pub tools: &'static [(Tool, Words)],
    /// The arguments in which its shell tool takes a directory.
    pub directory_arguments: Words,
    pub dialect: Dialect,
    /// Whether each hook that sees a tool call is told the same id for it.
    pub has_call_ids: bool,
    /// Whether other clients load its settings too, and call its hook in their own dialects.
    pub lends_settings: bool,
    /// How its payloads are told apart when they reach such a hook.
    pub signs: &'static [Sign],

    pub attach: Attach,
    /// Variables that `run` sets for its start alone. A plug-in that can takes them out again.
    pub while_loading: &'static [(&'static str, &'static str)],
    pub shims: ShimRoute,
    /// The variable that names its shell. Without it, or a `$SHELL` that suits it, it looks on `PATH`.
    pub shell_variable: Option<&'static str>,
    /// Flags with which it runs no hooks. A space stands between two arguments.
    pub off_flags: Words,
    /// Variables with which it runs no hooks.
    pub off_variables: Words,
    pub off_settings: &'static [OffSetting],
    /// What is left for the person to do after `init`, and what only the project's file needs.
    pub note: Option<&'static str>,
    pub project_note: Option<&'static str>,
}

/// Where its model is named, if a payload does not say.
#[derive(Clone, Copy)]
pub enum ModelSource {
    Payload,
    /// In this variable of the hook's.
    Variable(&'static str),
    /// The same for the conversation. A subagent's is at this JSON pointer in a file whose path starts beside the
    /// transcript, where the first `*` is the conversation and the second the subagent.
    VariableOrFile {
        name: &'static str,
        file: &'static str,
        at: &'static str,
    },
    /// At one of these JSON pointers, in the last row of its transcript that has any. Unless the payload names the
    /// transcript, it is `file` from the home folder, where `*` is the conversation.
    Transcript {
        file: Option<&'static str>,
        at: Words,
    },
}

#[derive(Clone, Copy)]
pub enum WorktreeFolder {
    InHome(&'static str),
    InCheckout(&'static str),
    /// Beside the checkout, under its name with this ending.
    BesideCheckout(&'static str),
}

/// A setting with which it does not run our hook. Dots stand between the keys.
#[derive(Clone, Copy)]
pub enum OffSetting {
    Is(&'static str, bool),
    /// A list of the commands not to run.
    Lists(&'static str),
}

/// The shape of our hook in a client's settings.
#[derive(Clone, Copy)]
pub enum EntryShape {
    /// `{"hooks": [{"type", "command", "timeout"}]}`, with the timeout in units of which this many make a second.
    Group { per_second: u64 },
    /// `{"command", "timeout", "failClosed"}`, in a file with a `version`.
    Command,
    /// `{"type", "bash", "timeoutSec"}`, in a file with a `version`.
    Bash,
    /// `{"command", "timeout"}`.
    Flat,
    /// `[[hooks]]` with `event`, `command` and `timeout`.
    Toml,
    /// The whole file is this script.
    Plugin(&'static str),
}

#[derive(Clone, Copy)]
pub enum OwnSandbox {
    /// By these arguments, and by giving each of these flags this value.
    Arguments {
        first: Words,
        flags: Words,
        value: &'static str,
    },
    Variable(&'static str, &'static str),
}

/// What an event announces.
#[derive(Clone, Copy)]
pub enum Moment {
    BeforeTool,
    /// A call of this tool, whose arguments are the payload's own fields.
    Before(&'static str),
    /// Only a sandboxed session listens, to explain what the kernel has refused.
    AfterTool,
    SessionStart,
    WorktreeCreate,
    WorktreeRemove,
    /// The client leaves a subagent's worktree to whoever made it.
    SubagentEnd,
}

#[derive(Clone, Copy)]
pub enum Tool {
    Shell,
    /// Runs several lines, each in a shell of its own.
    Shells,
    /// Runs a line if it is given one.
    Watch,
    Read,
    Write,
    Edit,
    /// Reads, writes or edits, as its `command` says.
    Editor,
    Delete,
    Patch,
}

/// The key that an answer's decision is under.
#[derive(Clone, Copy)]
pub enum Dialect {
    HookSpecificOutput,
    Decision,
    /// As `Decision`, with `block` for `deny`.
    Block,
    Permission,
    PermissionDecision,
}

pub enum Sign {
    Event(&'static str),
    Key(&'static str),
    /// The first key, without the second.
    KeyWithout(&'static str, &'static str),
}

/// How `run` gives a client the hook.
#[derive(Clone, Copy)]
pub enum Attach {
    /// This flag names one file of settings.
    SettingsFlag(&'static str),
    /// `-c` flags define the hook, and vouch for its hash.
    TrustedConfig,
    /// This flag names a plug-in's folder.
    PluginFlag(&'static str),
    /// The variable names a further folder of config, with the hook in `file`. If it is taken, as `ProjectFile`.
    /// `beside` has the names and texts of other files for that folder.
    FolderVariable { name: &'static str, file: &'static str, beside: &'static [(&'static str, &'static str)] },
    /// The variable names a file of settings, in place of the one at `usual`.
    SettingsVariable { name: &'static str, usual: &'static str },
    /// This flag names a script, which it loads whatever else is switched off. Its other commands take no such flag.
    ScriptFlag { flag: &'static str, unless_first: Words },
    /// It reads no project's file, so the user's holds the hook while the run lasts.
    UserFile,
    /// The project's file holds the hook while the run lasts.
    ProjectFile,
    /// The same, for a client that reads the file only in the folder where it starts.
    ProjectFileAtTop,
}

/// How its commands get the shims where `run` did not start it.
#[derive(Clone, Copy)]
pub enum ShimRoute {
    None,
    /// At a session's start this variable names a script that each command will source.
    EnvFile(&'static str),
    /// It switches git's hooks off, and only the git shim brings them back. So a line that needs them is rewritten.
    RewrittenLine,
}

impl ClientSpec {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }
}

impl Moment {
    pub fn is_about_worktrees(self) -> bool {
        matches!(self, Self::WorktreeCreate | Self::WorktreeRemove | Self::SubagentEnd)
    }
}

impl OffSetting {
    pub fn key(self) -> &'static str {
        let (Self::Is(key, _) | Self::Lists(key)) = self;
        key
    }

    pub fn holds_in(self, settings: &serde_json::Value) -> bool {
        let value = self.key().split('.').fold(settings, |inner, part| &inner[part]);
        let is_ours = |item: &serde_json::Value| item.as_str().is_some_and(|it| it.contains("lanekeeper"));
        match self {
            Self::Is(_, off) => *value == off,
            Self::Lists(_) => value.as_array().is_some_and(|items| items.iter().any(is_ours)),
        }
    }
}
