//! A pull request's checks on GitHub. `gh pr view` leaves out the event that tells two runs of one job apart, and
//! `gh pr checks` has no JSON in gh 2.23, so this asks GraphQL.

use serde::Deserialize;
use serde_json::{Value, json};

use super::tool::Tool;
use super::{Check, CheckState, Project, Result};

const PAGE: &str = "statusCheckRollup: commits(last: 1) { nodes { commit { statusCheckRollup {
    contexts(first: 100, after: $endCursor) {
        nodes {
            __typename
            ... on StatusContext { context state targetUrl }
            ... on CheckRun {
                name status conclusion startedAt detailsUrl
                checkSuite { workflowRun { event workflow { name } } }
            }
        }
        pageInfo { hasNextPage endCursor }
    }
} } } }";

pub fn of(tool: &Tool, project: &Project, number: u64) -> Result<Vec<Check>> {
    let (mut checks, mut runs) = (Vec::new(), Vec::new());
    for item in items(tool, project, number)? {
        match item {
            Item::CheckRun(run) => runs.push(run),
            Item::StatusContext { context, state, target_url } => checks.push(check(context, &state, target_url)),
        }
    }
    // A job that was run again is listed again, and its last run is the one that counts.
    runs.sort_by(|a, b| (a.job(), b.recency()).cmp(&(b.job(), a.recency())));
    runs.dedup_by(|older, kept| older.job() == kept.job() && older.recency() < kept.recency());
    checks.extend(runs.into_iter().map(|run| {
        let outcome = run.conclusion.as_deref().filter(|_| !run.is_running()).unwrap_or_default();
        check(run.name, outcome, run.details_url)
    }));
    Ok(checks)
}

fn items(tool: &Tool, project: &Project, number: u64) -> Result<Vec<Item>> {
    let ask = |query: &str, variables: Value, place: &str| {
        let mut answer: Value = tool.post("graphql", &json!({"query": query, "variables": variables}))?;
        let pull = answer.pointer_mut(place).map(Value::take).filter(|pull| pull["statusCheckRollup"].is_object());
        pull.ok_or_else(|| tool.unexpected("it has no commit"))
    };
    let first = format!(
        "query($owner: String!, $repo: String!, $pr_number: Int!, $endCursor: String) {{
            repository(owner: $owner, name: $repo) {{ pullRequest(number: $pr_number) {{ id {PAGE} }} }}
        }}"
    );
    let next = format!("query($id: ID!, $endCursor: String) {{ node(id: $id) {{ ... on PullRequest {{ {PAGE} }} }} }}");
    let (owner, name) = project.path.split_once('/').unwrap_or_default();
    let mut pull =
        ask(&first, json!({"owner": owner, "repo": name, "pr_number": number}), "/data/repository/pullRequest")?;
    let (id, mut items, mut cursors) = (pull["id"].clone(), Vec::new(), Vec::new());
    // A commit with no checks has no rollup.
    while let Some(page) = pull.pointer("/statusCheckRollup/nodes/0/commit/statusCheckRollup/contexts") {
        let Page { nodes, page_info } = Page::deserialize(page).map_err(|error| tool.unexpected(error))?;
        items.extend(nodes);
        if !page_info.has_next_page {
            break;
        } else if cursors.contains(&page_info.end_cursor) {
            return Err(tool.unexpected("its pages go round in a circle"));
        }
        pull = ask(&next, json!({"id": id, "endCursor": page_info.end_cursor}), "/data/node")?;
        cursors.push(page_info.end_cursor);
    }
    Ok(items)
}

fn check(name: String, outcome: &str, url: Option<String>) -> Check {
    let state = match outcome {
        "SUCCESS" => CheckState::Passed,
        "NEUTRAL" | "SKIPPED" => CheckState::Skipped,
        "" | "PENDING" | "EXPECTED" | "STALE" => CheckState::Pending,
        _ => CheckState::Failed,
    };
    Check { name, state, url: url.filter(|url| !url.is_empty()) }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    nodes: Vec<Item>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "__typename", rename_all_fields = "camelCase")]
enum Item {
    CheckRun(Run),
    /// GitHub lists only the newest of each name.
    StatusContext {
        context: String,
        state: String,
        target_url: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    name: String,
    status: String,
    conclusion: Option<String>,
    started_at: Option<String>,
    details_url: Option<String>,
    #[serde(default)]
    check_suite: Value,
}

impl Run {
    /// What a run shares with its reruns, and with no other.
    fn job(&self) -> [Option<&str>; 3] {
        let workflow_run = &self.check_suite["workflowRun"];
        [workflow_run["workflow"]["name"].as_str(), Some(&self.name), workflow_run["event"].as_str()]
    }

    fn is_running(&self) -> bool {
        self.status != "COMPLETED"
    }

    /// A queued run has no start time yet.
    fn recency(&self) -> (bool, &Option<String>) {
        (self.is_running() && self.started_at.is_none(), &self.started_at)
    }
}
