//! GitLab, through `glab api`, which takes its text as JSON on stdin where `glab mr` would take it as arguments.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tool::Tool;
use super::{
    Check, CheckState, Comment, DiffLine, DiffSide, Error, Forge, Link, NewPullRequest, Outgoing, Project, PullRequest,
    PullState, Result,
};

pub struct GitLab {
    pub tool: Tool,
    pub project: Project,
    pub source: Project,
}

impl GitLab {
    fn endpoint(&self, number: u64) -> String {
        format!("{}/merge_requests/{number}", root(&self.project))
    }

    fn id_of(&self, project: &Project) -> Result<u64> {
        Ok(self.tool.get::<Identified>(&root(project))?.id)
    }

    fn checks_of(&self, pipeline: &Pipeline) -> Result<Vec<Check>> {
        let project = pipeline.project_id.map_or_else(|| root(&self.project), |id| format!("projects/{id}"));
        let jobs: Vec<Job> = self.tool.pages(&format!("{project}/pipelines/{}/jobs", pipeline.id))?;
        let mut checks: Vec<_> = jobs.into_iter().map(Check::from).collect();
        // A pipeline can fail with no failed job: on bad YAML, or in a pipeline that it started.
        let state = check_state(&pipeline.status);
        if checks.iter().all(|check| check.state < state) {
            checks.push(Check { name: "pipeline".to_owned(), state, url: pipeline.web_url.clone() });
        }
        Ok(checks)
    }

    /// GitLab wants both of a file's names, and both numbers of a line that did not change.
    fn position(&self, number: u64, place: &DiffLine) -> Result<Value> {
        let outside = || Error::OutsideDiff { path: place.path.clone(), line: place.line };
        let refs = self.tool.get::<Request>(&self.endpoint(number))?.diff_refs.ok_or_else(outside)?;
        let files: Vec<FileDiff> = self.tool.pages(&format!("{}/diffs", self.endpoint(number)))?;
        let file = files.iter().find(|file| file.new_path == place.path);
        let file = file.or_else(|| files.iter().find(|file| file.old_path == place.path)).ok_or_else(outside)?;
        let is_wanted =
            |(old, new): &LinePair| Some(place.line) == if place.side == DiffSide::Old { *old } else { *new };
        let (old_line, new_line) = line_pairs(&file.diff).find(is_wanted).ok_or_else(outside)?;
        let mut position = json!({
            "position_type": "text",
            "base_sha": refs.base_sha,
            "start_sha": refs.start_sha,
            "head_sha": refs.head_sha,
            "old_path": file.old_path,
            "new_path": file.new_path,
        });
        for (key, line) in [("old_line", old_line), ("new_line", new_line)] {
            if let Some(line) = line {
                position[key] = line.into();
            }
        }
        Ok(position)
    }
}

impl Forge for GitLab {
    fn find(&self, branch: &str) -> Result<Option<PullRequest>> {
        let list = format!("{}/merge_requests?source_branch={}", root(&self.project), encoded(branch));
        let found: Vec<Request> = self.tool.pages(&list)?;
        let fork = (self.source != self.project).then(|| self.id_of(&self.source)).transpose()?;
        // Other people's forks have branches of the same name.
        let ours = found.into_iter().filter(|request| request.source_project_id == fork.or(request.target_project_id));
        Ok(ours.max_by_key(|request| (request.state == PullState::Open, request.iid)).map(Into::into))
    }

    fn get(&self, number: u64) -> Result<PullRequest> {
        self.tool.get::<Request>(&self.endpoint(number)).map(Into::into)
    }

    fn create(&self, proposal: &NewPullRequest) -> Result<Link> {
        let mut request = json!({
            "source_branch": proposal.head,
            "target_branch": proposal.base,
            "title": format!("{}{}", if proposal.draft { "Draft: " } else { "" }, proposal.title.as_str()),
            "description": without_quick_actions(proposal.body.as_str()),
        });
        if self.source != self.project {
            request["target_project_id"] = self.id_of(&self.project)?.into();
        }
        let made: Request = self.tool.post(&format!("{}/merge_requests", root(&self.source)), &request)?;
        Ok(Link { number: made.iid, url: made.web_url })
    }

    fn checks(&self, number: u64) -> Result<Vec<Check>> {
        let request: Request = self.tool.get(&self.endpoint(number))?;
        // A push can start a pipeline for the branch beside the merge request's own. `glab ci status` goes by that one.
        let source = request.source_project_id.map_or_else(|| root(&self.source), |id| format!("projects/{id}"));
        let latest = format!("{source}/pipelines/latest?ref={}", encoded(&request.source_branch));
        let of_branch = self.tool.get_if_any::<Pipeline>(&latest)?.filter(|it| it.is_for(&request));
        let own = request.head_pipeline.as_ref().filter(|it| it.is_for(&request));
        let mut checks = Vec::new();
        for pipeline in own.into_iter().chain(of_branch.iter().filter(|it| Some(it.id) != own.map(|own| own.id))) {
            checks.extend(self.checks_of(pipeline)?);
        }
        Ok(checks)
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let notes: Vec<Note> = self.tool.pages(&format!("{}/notes?sort=asc", self.endpoint(number)))?;
        Ok(notes.into_iter().filter(|note| !note.system).map(Into::into).collect())
    }

    fn comment(&self, pull: &PullRequest, body: &Outgoing, place: Option<&DiffLine>) -> Result<String> {
        #[derive(Deserialize)]
        struct Discussion {
            notes: (Identified,),
        }
        let (endpoint, body) = (self.endpoint(pull.number), without_quick_actions(body.as_str()));
        let note: Identified = match place {
            None => self.tool.post(&format!("{endpoint}/notes"), &json!({"body": body}))?,
            Some(place) => {
                let discussion = json!({"body": body, "position": self.position(pull.number, place)?});
                self.tool.post::<Discussion>(&format!("{endpoint}/discussions"), &discussion)?.notes.0
            }
        };
        Ok(format!("{}#note_{}", pull.url, note.id))
    }
}

fn root(project: &Project) -> String {
    format!("projects/{}", encoded(&project.path))
}

/// As one part of a URL. This also hides `:branch` and its kin, which glab would fill in.
fn encoded(text: &str) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, ENCODED).to_string()
}

/// GitLab runs a line such as `/merge` as a command. A backslash hides that and does not show, except in a block of
/// code, where a space does instead.
fn without_quick_actions(text: &str) -> String {
    let mut in_code = false;
    let inert = |line: &str| {
        in_code ^= line.starts_with("```");
        match (line.starts_with('/'), in_code) {
            (true, true) => format!(" {line}"),
            (true, false) => format!("\\{line}"),
            (false, _) => line.to_owned(),
        }
    };
    // GitLab drops carriage returns, and may trim the text, before it looks.
    text.replace('\r', "").trim_start().split_inclusive('\n').map(inert).collect()
}

/// A line's number before and after the change.
type LinePair = (Option<u32>, Option<u32>);

/// Each line that a unified diff shows.
fn line_pairs(diff: &str) -> impl Iterator<Item = LinePair> {
    let start = |range: &str| range.get(1..)?.split(',').next()?.parse::<u32>().ok();
    let advance = |next: &mut u32| Some(std::mem::replace(next, next.saturating_add(1)));
    let mut next = None;
    diff.lines().filter_map(move |line| {
        if let Some(ranges) = line.strip_prefix("@@ ") {
            let mut starts = ranges.split(' ').map_while(start);
            next = starts.next().zip(starts.next());
            return None;
        }
        let (old, new) = next.as_mut()?;
        match line.bytes().next() {
            Some(b'+') => Some((None, advance(new))),
            Some(b'-') => Some((advance(old), None)),
            Some(b'\\') => None,
            _ => Some((advance(old), advance(new))),
        }
    })
}

fn check_state(status: &str) -> CheckState {
    match status {
        "success" => CheckState::Passed,
        "failed" | "canceled" | "canceling" => CheckState::Failed,
        "skipped" => CheckState::Skipped,
        _ => CheckState::Pending,
    }
}

#[derive(Deserialize)]
struct Identified {
    id: u64,
}

#[derive(Deserialize)]
struct Request {
    iid: u64,
    web_url: String,
    state: PullState,
    #[serde(default)]
    title: String,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    source_branch: String,
    #[serde(default)]
    target_branch: String,
    sha: Option<String>,
    source_project_id: Option<u64>,
    target_project_id: Option<u64>,
    has_conflicts: Option<bool>,
    detailed_merge_status: Option<String>,
    head_pipeline: Option<Pipeline>,
    diff_refs: Option<DiffRefs>,
}

impl From<Request> for PullRequest {
    fn from(request: Request) -> Self {
        let status = request.detailed_merge_status.unwrap_or_default();
        Self {
            number: request.iid,
            url: request.web_url,
            title: request.title,
            state: request.state,
            draft: request.draft,
            head: request.source_branch,
            base: request.target_branch,
            commit: request.sha.unwrap_or_default(),
            mergeable: match &*status {
                "mergeable" => Some(true),
                "conflict" => Some(false),
                "checking" | "unchecked" | "preparing" => None,
                _ => request.has_conflicts.map(|conflicts| !conflicts),
            },
            review: status.parse().ok(),
        }
    }
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    project_id: Option<u64>,
    status: String,
    web_url: Option<String>,
    sha: Option<String>,
    #[serde(rename = "ref", default)]
    reference: String,
}

impl Pipeline {
    /// False for one that tested another commit. A merged result or a merge train has a commit of its own.
    fn is_for(&self, request: &Request) -> bool {
        let merged = self.reference.strip_prefix("refs/merge-requests/").is_some_and(|it| !it.ends_with("/head"));
        merged || self.sha.as_ref().zip(request.sha.as_ref()).is_none_or(|(tested, head)| tested == head)
    }
}

#[derive(Deserialize)]
struct Job {
    name: String,
    status: String,
    #[serde(default)]
    allow_failure: bool,
    web_url: Option<String>,
}

impl From<Job> for Check {
    fn from(job: Job) -> Self {
        let is_excused = job.allow_failure && matches!(&*job.status, "failed" | "canceled" | "manual");
        Self {
            state: if is_excused { CheckState::Skipped } else { check_state(&job.status) },
            name: job.name,
            url: job.web_url,
        }
    }
}

#[derive(Deserialize)]
struct DiffRefs {
    base_sha: String,
    start_sha: String,
    head_sha: String,
}

#[derive(Deserialize)]
struct FileDiff {
    old_path: String,
    new_path: String,
    diff: String,
}

#[derive(Deserialize)]
struct Note {
    body: String,
    created_at: String,
    #[serde(default)]
    system: bool,
    author: Option<Author>,
    position: Option<Position>,
}

#[derive(Deserialize)]
struct Author {
    username: String,
}

#[derive(Default, Deserialize)]
struct Position {
    new_path: Option<String>,
    new_line: Option<u32>,
    old_line: Option<u32>,
}

impl From<Note> for Comment {
    fn from(note: Note) -> Self {
        let position = note.position.unwrap_or_default();
        Self {
            author: note.author.map(|author| author.username),
            created: note.created_at,
            path: position.new_path,
            line: position.new_line.or(position.old_line),
            body: note.body,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_of_a_text_starts_a_quick_action() {
        let text = " /merge\nsee /usr/bin\n\r/approve\n```\n/close\n```\n/label ~x";
        assert_eq!(without_quick_actions(text), "\\/merge\nsee /usr/bin\n\\/approve\n```\n /close\n```\n\\/label ~x");
    }

    #[test]
    fn a_diff_numbers_each_line_on_the_sides_that_have_it() {
        let diff =
            "--- a\n+++ b\n@@ -1,2 +1,2 @@ fn a\n same\n-old\n\\ No newline\n+new\n@@ -9 +10,2 @@\n+added\n same\n";
        let expected = [(Some(1), Some(1)), (Some(2), None), (None, Some(2)), (None, Some(10)), (Some(9), Some(11))];
        assert_eq!(line_pairs(diff).collect::<Vec<_>>(), expected);
    }
}
