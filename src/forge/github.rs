//! GitHub, through `gh`. Only what gh 2.23 has is used.

use serde::Deserialize;
use serde_json::json;

use super::tool::Tool;
use super::{
    Check, Comment, DiffLine, DiffSide, Forge, Link, NewPullRequest, Outgoing, Project, PullRequest, PullState, Result,
    github_checks,
};

const FIELDS: &str =
    "number,url,title,state,isDraft,headRefName,baseRefName,headRefOid,mergeable,reviewDecision,headRepositoryOwner";

pub struct GitHub {
    pub tool: Tool,
    pub project: Project,
    pub source: Project,
}

impl GitHub {
    fn repo_flag(&self) -> String {
        format!("--repo={}", self.project)
    }

    /// Runs a command that reads its text from stdin and prints a URL.
    fn write(&self, arguments: &[&str], body: &Outgoing) -> Result<String> {
        let repo = self.repo_flag();
        let printed = self.tool.run(&[arguments, &[&repo, "--body-file", "-"]].concat(), body.as_str())?;
        let url = printed.lines().map(str::trim).rfind(|line| line.starts_with("http"));
        url.map(str::to_owned).ok_or_else(|| self.tool.unexpected("it has no URL"))
    }
}

impl Forge for GitHub {
    fn find(&self, branch: &str) -> Result<Option<PullRequest>> {
        let head = format!("--head={branch}");
        let list = ["pr", "list", &self.repo_flag(), &head, "--state=all", "--limit=300", "--json", FIELDS];
        let found: Vec<Pull> = self.tool.json(&list, "")?;
        // Other people's forks have branches of the same name.
        let is_ours = |pull: &Pull| {
            let owner = pull.head_repository_owner.as_ref().map_or("", |owner| &owner.login);
            owner.is_empty() || owner.eq_ignore_ascii_case(self.source.owner())
        };
        Ok(found
            .into_iter()
            .filter(is_ours)
            .max_by_key(|pull| (pull.state == PullState::Open, pull.number))
            .map(Into::into))
    }

    fn get(&self, number: u64) -> Result<PullRequest> {
        let view = ["pr", "view", &number.to_string(), &self.repo_flag(), "--json", FIELDS];
        self.tool.json::<Pull>(&view, "").map(Into::into)
    }

    fn create(&self, proposal: &NewPullRequest) -> Result<Link> {
        let owner = if self.source == self.project { String::new() } else { format!("{}:", self.source.owner()) };
        let flags = [
            format!("--head={owner}{}", proposal.head),
            format!("--base={}", proposal.base),
            format!("--title={}", proposal.title.as_str()),
        ];
        let words = ["pr", "create"].into_iter().chain(flags.iter().map(String::as_str));
        let url = self.write(&words.chain(proposal.draft.then_some("--draft")).collect::<Vec<_>>(), &proposal.body)?;
        let number = url.rsplit('/').next().and_then(|number| number.parse().ok());
        Ok(Link { number: number.ok_or_else(|| self.tool.unexpected(format!("{url} has no number")))?, url })
    }

    fn checks(&self, number: u64) -> Result<Vec<Check>> {
        github_checks::of(&self.tool, &self.project, number)
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let mut comments = Vec::new();
        for list in
            [format!("issues/{number}/comments"), format!("pulls/{number}/reviews"), format!("pulls/{number}/comments")]
        {
            let remarks: Vec<Remark> = self.tool.pages(&format!("repos/{}/{list}", self.project.path))?;
            comments.extend(remarks.into_iter().filter_map(Remark::comment));
        }
        comments.sort_by(|a, b| a.created.cmp(&b.created));
        Ok(comments)
    }

    fn comment(&self, pull: &PullRequest, body: &Outgoing, place: Option<&DiffLine>) -> Result<String> {
        #[derive(Deserialize)]
        struct Posted {
            html_url: String,
        }
        let Some(DiffLine { path, line, side }) = place else {
            return self.write(&["pr", "comment", &pull.number.to_string()], body);
        };
        let side = if *side == DiffSide::Old { "LEFT" } else { "RIGHT" };
        let comment =
            json!({"body": body.as_str(), "commit_id": pull.commit, "path": path, "line": line, "side": side});
        let posted: Posted =
            self.tool.post(&format!("repos/{}/pulls/{}/comments", self.project.path, pull.number), &comment)?;
        Ok(posted.html_url)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    number: u64,
    url: String,
    state: PullState,
    #[serde(default)]
    title: String,
    #[serde(default)]
    is_draft: bool,
    #[serde(default)]
    head_ref_name: String,
    #[serde(default)]
    base_ref_name: String,
    #[serde(default)]
    head_ref_oid: String,
    mergeable: Option<String>,
    review_decision: Option<String>,
    head_repository_owner: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        Self {
            number: pull.number,
            url: pull.url,
            title: pull.title,
            state: pull.state,
            draft: pull.is_draft,
            head: pull.head_ref_name,
            base: pull.base_ref_name,
            commit: pull.head_ref_oid,
            mergeable: match pull.mergeable.as_deref() {
                Some("MERGEABLE") => Some(true),
                Some("CONFLICTING") => Some(false),
                _ => None,
            },
            review: pull.review_decision.and_then(|decision| decision.parse().ok()),
        }
    }
}

/// A comment, a review, or a comment on a line.
#[derive(Deserialize)]
struct Remark {
    user: Option<User>,
    body: Option<String>,
    created_at: Option<String>,
    submitted_at: Option<String>,
    path: Option<String>,
    line: Option<u32>,
}

impl Remark {
    /// `None` for a review that says nothing, or that is not sent yet.
    fn comment(self) -> Option<Comment> {
        Some(Comment {
            author: self.user.map(|user| user.login),
            created: self.created_at.or(self.submitted_at)?,
            path: self.path,
            line: self.line,
            body: self.body.filter(|body| !body.is_empty())?,
        })
    }
}
