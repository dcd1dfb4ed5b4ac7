//! What a call to a forge can do, whichever way it is spelled.

use bstr::{BStr, BString, ByteSlice};

use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::families::own::PR_WRITE;
use crate::rules::reader::{ProgramCall, Site};
use crate::rules::text::{Text, listed};
use crate::rules::{ForgeProject, OrdinaryWork, Rail};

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

/// GitLab runs a line such as `/merge` in a description or a note as a command.
pub fn has_quick_action(call: &ProgramCall, texts: &[BString]) -> bool {
    let decides = |line: &[u8]| {
        let command = line.fields().next().and_then(|word| word.strip_prefix(b"/"));
        command
            .is_some_and(|it| listed("merge ship approve submit_review close rebase run_pipeline", it.to_lowercase()))
    };
    call.name == "glab"
        && texts.iter().any(|text| text.replace("\\n", "\n").split(|byte| b"\n\"=".contains(byte)).any(decides))
}

/// Marks the call as work on a pull request of this project, or else of the one that the tool would choose.
pub fn pull_request_work(call: &mut ProgramCall, named: Option<&BStr>) {
    let variable = call.reader.exported(if call.name == "gh" { "GH_REPO" } else { "GITLAB_REPO" });
    let project = match named.or(variable.as_ref().map(|name| name.as_bstr())).filter(|name| !name.is_empty()) {
        Some(name) => {
            let host = call.reader.exported(if call.name == "gh" { "GH_HOST" } else { "GITLAB_HOST" });
            let host = host.filter(|host| !host.is_empty() && name.find_iter("/").count() == 1);
            let bare = host.as_ref().map(|host| host.rsplit_once_str("://").map_or(&host[..], |(_, bare)| bare));
            let name = bstr::join("/", bare.into_iter().chain([name.as_bytes()]));
            name.is_known().then(|| ForgeProject::Named(name.text().to_owned()))
        }
        None if ["GH_HOST", "GITLAB_HOST"].iter().any(|name| call.scope().assigned(name).is_some()) => None,
        None => call.scope().known_cwd().map(ForgeProject::OfFolder),
    };
    let is_here = call.scope().site == Site::Here;
    call.effect(&PR_WRITE).ordinary = project.filter(|_| is_here).map(OrdinaryWork::PullRequest);
}
