//! `gh` and `glab`.

mod api;
mod effects;
mod graphql;

use bstr::{BStr, ByteSlice};

pub use self::effects::RULES;
use self::effects::{FORGE_BYPASS, FORGE_DELETE, FORGE_WRITE, REPOSITORY_DELETE, has_quick_action, pull_request_work};
use crate::rules::families::general::{QUERY, READ, RUN, SEND};
use crate::rules::families::git::table::{GIT_FETCH, GIT_FORCE_PUSH};
use crate::rules::families::network;
use crate::rules::families::own::PR_WRITE;
use crate::rules::families::secrets::{ERASE, REVEAL, STORE};
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::WriteKind;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches};
use crate::rules::text::Text;

pub static PROGRAMS: &[Program] = &[code("gh glab", forge)];

const SYNTAX: Syntax = Syntax::exact(
    "-R= --repo= --hostname= -F= --field= -q= --jq= -b= --body= --body-file= --title= -m= --message= --description= --json= \
     --visibility= --notes= -B= --base= -H= --head= --target-project= -D= --dir= -O= --output=",
);

static COMMANDS: Table = Table::new(SYNTAX, &FORGE_WRITE).dry_run("--dry-run").rows(&[
    ("$, version|completion, config get|list, alias list", &READ),
    ("status|search|browse, * list|ls|view|status|diff|checks|watch|trace|get|verify|lint, * *-list", &QUERY),
    ("pr|mr checkout|co, repo clone, run|release download, gist clone", &GIT_FETCH),
    ("repo set-default", &RUN),
    ("pr|mr create|new|edit|update|comment|note|review|approve|ready|close|reopen|merge", &PR_WRITE),
    ("pr merge --admin", &FORGE_BYPASS),
    ("auth login|logout|refresh|switch|setup-git, secret set", &STORE),
    ("auth token, auth status -t|--show-token", &REVEAL),
    ("repo sync --force", &GIT_FORCE_PUSH),
    ("repo delete", &REPOSITORY_DELETE),
    ("secret|ssh-key|gpg-key delete|remove", &ERASE),
    (
        "issue|mr|release|gist|run|variable|project|codespace|ci|label delete|delete-asset, repo deploy-key delete",
        &FORGE_DELETE,
    ),
]);

fn forge(call: &mut ProgramCall) {
    let options = call.options(SYNTAX);
    if options.word(0) == "api" {
        return api::judge(call);
    }
    // `-F` names a file that holds the body or, for a workflow, a field that may come from one.
    let mut files = options.values("-F --field --body-file");
    files.iter_mut().for_each(|file| *file = file.split_once_str("=@").map_or(*file, |(_, file)| file.into()));
    if matches("gist create, release upload|create", &options) {
        files.extend(options.operands_from(2).iter().chain([&BStr::new("-")]));
    }
    let has_text = options.has("-b --body -t --title -m --message -d --description -n --notes");
    if network::any_secret(call, &files) || (has_text && call.taint.secret) {
        call.hit(&SEND);
    }
    if matches("repo edit", &options) && options.value("--visibility").is_some_and(|to| to == "public") {
        call.hit(&FORGE_DELETE);
    }
    COMMANDS.judge_options(call, &options);
    if options.has("--help --dry-run") {
        return;
    }
    if matches("repo view", &options) && options.operand(2).is_none() {
        print_project(call, &options);
    }
    if let Some(folder) = download_folder(&options) {
        call.write(folder, WriteKind::Touch);
    }
    if is_discussion(call, &options) {
        let url = options.operands.iter().copied().find(|word| word.starts_with(b"http") && word.contains_str("://"));
        let named =
            url.map(|url| ["/pull/", "/-/"].iter().find_map(|end| url.find(end)).map_or(url, |end| &url[..end]));
        pull_request_work(call, named.or(options.value("--target-project")).or(options.value("-R --repo")));
    }
}

/// Scripts ask for the project's name, to put it in a path of the API. With an `upstream`, gh may answer with that.
fn print_project(call: &mut ProgramCall, options: &Options) {
    let url_of =
        |remote: &str| call.reader.world.git_config(&call.scope().known_cwd()?, &format!("remote.{remote}.url")).pop();
    let is_plain = url_of("upstream").is_none() && call.reader.exported("GH_REPO").is_none();
    let Some(url) = url_of("origin").filter(|_| is_plain) else { return };
    let mut parts = url.strip_suffix(b".git").unwrap_or(&url).rsplit(|byte| b"/:".contains(byte));
    let (Some(name), Some(owner), Some(filter)) = (parts.next(), parts.next(), options.value("-q --jq")) else {
        return;
    };
    match filter.text() {
        ".nameWithOwner" => call.print_lines(&[[owner, name].join(&b'/')]),
        ".owner.login" => call.print_lines(&[owner]),
        ".name" => call.print_lines(&[name]),
        _ => {}
    }
}

fn download_folder<'a>(options: &Options<'a>) -> Option<&'a BStr> {
    match options.word(1) {
        "clone" => options.operand(3).filter(|_| options.dashes.is_none_or(|before| before > 3)),
        "download" => options.value("-D --dir -O --output").filter(|path| *path != "-"),
        _ => None,
    }
}

/// Whether it opens, edits or comments on a pull request, and does nothing to decide its fate.
fn is_discussion(call: &ProgramCall, options: &Options) -> bool {
    let verbs = "pr|mr create|new|edit|update|comment|note|ready|reopen, pr review -c|--comment";
    let decides = options.has("--approve --request-changes --auto-merge --delete-last")
        || (options.word(1) == "review" && options.has("-a -r"))
        || (options.word(1) == "note" && options.word(2) == "delete");
    matches(verbs, options) && !decides && !has_quick_action(call, call.args)
}
