//! `gh` and `glab`.

use super::general::{QUERY, READ, RUN, SEND};
use super::git::table::{GIT_FETCH, GIT_FORCE_PUSH};
use super::network::{self, DELETE_REQUEST};
use super::own::PR_WRITE;
use super::secrets::{ERASE, REVEAL, STORE};
use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches};
use crate::rules::text::{Text, listed};
use bstr::{BStr, ByteSlice};

rules! {
    FORGE_WRITE = system("forge.write", Shared, "Changes something on the forge, where others see it.")
        .does(Network)
        .examples(&["gh issue create -t x -b y", "gh workflow run ci", "gh api -X POST repos/acme/shop/labels"]);
    FORGE_DELETE = destroys("forge.delete", Shared, "Deletes something on the forge, or makes a repository public.")
        .does(Network)
        .examples(&["gh release delete v1", "gh issue delete 7", "gh repo edit --visibility public"]);
    REPOSITORY_DELETE = destroys("forge.delete-repository", Shared, "Deletes a repository, with its issues and releases.")
        .rail(Rail::CloudResources).does(Network)
        .safer("Archive it, which can be undone.", "gh repo archive OWNER/NAME")
        .examples(&["gh repo delete acme/shop --yes", "glab repo delete acme/shop"]);
    FORGE_BYPASS = dangerous("forge.bypass", Shared, "Merges past the branch's required reviews and checks.")
        .does(Network)
        .safer("Have it merge once they pass.", "gh pr merge NUMBER --auto --squash")
        .examples(&["gh pr merge 7 --admin"]);
}

pub static PROGRAMS: &[Program] = &[code("gh glab", forge)];

const SYNTAX: Syntax = Syntax::exact(
    "-R= --repo= --hostname= -X= --method= -H= --header= -f= --raw-field= -F= --field= --input= -q= --jq= -b= --body= \
     --body-file= --title= -m= --message= --description= --json= --visibility= --notes=",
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
    let fields = options.values("-f --raw-field -F --field");
    let mut files = options.values("--body-file --input");
    files.extend(fields.iter().filter_map(|field| field.split_once_str("=@")).map(|(_, file)| BStr::new(file)));
    if matches("gist create, release upload|create", &options) {
        files.extend(options.operands_from(2).iter().chain([&BStr::new("-")]));
    }
    if network::any_secret(call, &files) {
        call.hit(&SEND);
    }
    if matches("repo edit", &options) && options.value("--visibility").is_some_and(|to| to == "public") {
        call.hit(&FORGE_DELETE);
    }
    if options.word(0) != "api" {
        return COMMANDS.judge_options(call, &options);
    }
    let is_query = options.word(1) == "graphql" && !fields.iter().any(|field| field.contains_str("mutation"));
    let usual = if is_query || (fields.is_empty() && files.is_empty()) { "GET" } else { "POST" };
    match options.value("-X --method").map_or(usual.into(), |method| method.text().to_uppercase()) {
        method if listed("GET HEAD", &method) => call.hit(&QUERY),
        method if method == "DELETE" => call.hit(&DELETE_REQUEST),
        _ => call.hit(&FORGE_WRITE),
    }
}
