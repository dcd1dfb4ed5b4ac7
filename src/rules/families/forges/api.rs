//! `gh api` and `glab api`: what a request does, by its method and path or by its GraphQL.

use bstr::{BStr, BString, ByteSlice};

use super::effects::{FORGE_WRITE, REPOSITORY_DELETE, has_quick_action, pull_request_work};
use super::graphql;
use crate::rules::families::general::{QUERY, SEND};
use crate::rules::families::network::{self, DELETE_REQUEST};
use crate::rules::options::{Options, Syntax};
use crate::rules::reader::ProgramCall;
use crate::rules::text::{HOLE, Text, listed, unknown};

const SYNTAX: Syntax = Syntax::exact(
    "-X= --method= -H= --header= -f= --raw-field= -F= --field= --form= --input= -q= --jq= -t= --template= -p= \
     --preview= --cache= --hostname= --output= -R= --repo=",
);

/// The requests that open, edit and discuss pull requests, below a project's path. `#` is an id.
///
/// GitHub takes a comment on a pull request at the address for issues, so the two cannot be told apart.
const DISCUSSION: &[(&str, &str)] = &[
    ("POST", "pulls pulls/#/comments pulls/#/comments/#/replies pulls/comments/#/replies pulls/comments/#/reactions"),
    ("POST", "pulls/#/reviews pulls/#/reviews/#/events pulls/#/requested_reviewers"),
    ("POST", "issues/#/comments issues/comments/#/reactions"),
    ("PATCH POST", "pulls/# pulls/comments/# issues/comments/#"),
    ("PUT", "pulls/#/reviews/#"),
    ("POST", "merge_requests merge_requests/#/notes merge_requests/#/discussions merge_requests/#/discussions/#/notes"),
    ("POST", "merge_requests/#/draft_notes merge_requests/#/award_emoji merge_requests/#/notes/#/award_emoji"),
    ("PUT", "merge_requests/# merge_requests/#/notes/# merge_requests/#/discussions/#"),
    ("PUT", "merge_requests/#/discussions/#/notes/# merge_requests/#/draft_notes/#"),
];

/// The same in GraphQL, for GitHub and then for GitLab.
const DISCUSSION_MUTATIONS: &str = "createPullRequest updatePullRequest reopenPullRequest markPullRequestReadyForReview \
    convertPullRequestToDraft requestReviews addComment updateIssueComment addReaction addPullRequestReview \
    submitPullRequestReview updatePullRequestReview addPullRequestReviewComment updatePullRequestReviewComment \
    addPullRequestReviewThread addPullRequestReviewThreadReply resolveReviewThread unresolveReviewThread \
    mergeRequestCreate mergeRequestUpdate mergeRequestSetDraft mergeRequestSetReviewers createNote createDiffNote \
    createDiscussion updateNote discussionToggleResolve";

/// The fields by which a request gives a verdict, each with the values that give none.
const VERDICTS: [(&str, &str); 3] = [("event", "comment"), ("state", "open"), ("state_event", "reopen")];

pub fn judge(call: &mut ProgramCall) {
    let options = call.options(SYNTAX);
    if options.has("--help") {
        return;
    }
    let typed = options.values("-F --field --form");
    let mut files = options.values("--input");
    files.extend(typed.iter().filter_map(|field| field.split_once_str("=@")).map(|(_, file)| BStr::new(file)));
    if network::any_secret(call, &files) || (call.taint.secret && options.has("-f --raw-field -F --field --form")) {
        call.hit(&SEND);
    }
    let request = Request::read(call, &options);
    let overrides = options.values("-H --header").iter().any(|it| it.to_lowercase().starts_with(b"x-http-method"));
    match (&*request.method, request.path.text()) {
        _ if overrides => call.hit(&FORGE_WRITE),
        ("DELETE", _) if request.in_project().is_some_and(|(_, below)| below.is_empty()) => {
            [&DELETE_REQUEST, &REPOSITORY_DELETE].into_iter().for_each(|rule| call.hit(rule))
        }
        ("DELETE", _) => call.hit(&DELETE_REQUEST),
        (_, "graphql") => request.judge_graphql(call),
        ("GET" | "HEAD", _) | ("POST", "markdown") => call.hit(&QUERY),
        _ => request.judge_write(call),
    }
}

struct Request {
    method: String,
    /// Where the command names one.
    host: Option<BString>,
    /// Below the API's root, with no query.
    path: BString,
    /// From the query, the options and the JSON body. `None` if they cannot be read.
    fields: Option<Vec<(BString, BString)>>,
}

impl Request {
    fn read(call: &mut ProgramCall, options: &Options) -> Self {
        let endpoint = options.operand(1).unwrap_or_default();
        let (address, query) = endpoint.split_once_str("?").unwrap_or((endpoint, b""));
        let (host, path) = match address.split_once_str("://").and_then(|(_, rest)| rest.split_once_str("/")) {
            Some((host, path)) => (Some(host.strip_prefix(b"api.").unwrap_or(host).into()), path),
            None => (options.value("--hostname").map(BString::from), address),
        };
        let path = path.trim_with(|it| it == '/');
        let path =
            ["api/v3/", "api/v4/", "api/"].iter().find_map(|root| path.strip_prefix(root.as_bytes())).unwrap_or(path);

        let mut content = |file: &[u8]| {
            let stream = call.content(file);
            call.reader.text_of(&stream)
        };
        let pair = |field: &[u8]| {
            field.split_once_str("=").map_or((unknown(), unknown()), |(key, value)| (key.into(), value.into()))
        };
        let raw = options.values("-f --raw-field");
        let raw = raw.iter().map(|field| field.as_bytes()).chain(query.split_str("&").filter(|it| !it.is_empty()));
        let mut fields: Vec<(BString, BString)> = raw.map(pair).collect();
        for (key, value) in options.values("-F --field --form").iter().map(|field| pair(field)) {
            fields.push((key, value.strip_prefix(b"@").map_or_else(|| value.clone(), &mut content)));
        }
        let body = options.value("--input").map_or(Some(Vec::new()), |file| json_fields(&content(file)));
        let usual = if options.has("-f --raw-field -F --field --form --input") { "POST" } else { "GET" };
        Self {
            method: options.value("-X --method").map_or(usual.into(), |method| method.text().to_uppercase()),
            host,
            path: path.into(),
            fields: body.map(|body| [fields, body].concat()),
        }
    }

    /// The project's name, unless the tool fills it in, and the path below it.
    fn in_project(&self) -> Option<(Option<BString>, Vec<&[u8]>)> {
        let parts: Vec<_> = self.path.split_str("/").collect();
        let (name, below) = match parts[..] {
            [b"repos", owner, name, ref below @ ..] => ([owner, name].join(&b'/'), below),
            [b"projects", b":namespace" | b":group", b":repo", ref below @ ..] => (b":id".to_vec(), below),
            [b"projects", id, ref below @ ..] => (id.replace("%2F", "/").replace("%2f", "/"), below),
            _ => return None,
        };
        let is_filled_in = listed("{owner}/{repo} :owner/:repo :id :fullpath :namespace/:repo :group/:repo", &name);
        let host = self.host.iter().flat_map(|host| [host.as_bytes(), b"/"]);
        Some(((!is_filled_in).then(|| bstr::concat(host.chain([&name[..]])).into()), below.to_vec()))
    }

    fn judge_write(&self, call: &mut ProgramCall) {
        let Some((project, below)) = self.in_project() else { return call.hit(&FORGE_WRITE) };
        let is_id = |part: &[u8]| !part.is_empty() && part.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == HOLE);
        let shape = bstr::join("/", below.iter().map(|part| if is_id(part) { b"#" } else { *part }));
        let is_listed =
            DISCUSSION.iter().any(|(methods, paths)| listed(methods, &self.method) && listed(paths, &shape));
        // Only a review's body can approve, so elsewhere one that cannot be read is no obstacle.
        let is_harmless = match &self.fields {
            Some(fields) => !decides(call, fields),
            None => !below.contains(&&b"reviews"[..]),
        };
        if is_listed && is_harmless && !self.path.contains(&b'#') {
            pull_request_work(call, project.as_ref().map(|name| name.as_bstr()));
        } else {
            call.hit(&FORGE_WRITE);
        }
    }

    /// A mutation names its target by an opaque id, which is taken to be in this project.
    fn judge_graphql(&self, call: &mut ProgramCall) {
        let fields = self.fields.as_deref().unwrap_or_default();
        let query = fields.iter().rfind(|(key, _)| key == "query").map(|(_, query)| graphql::mutations(query));
        match query.flatten() {
            Some(found) if found.names.is_empty() => call.hit(&QUERY),
            Some(found) if found.names.iter().all(|name| listed(DISCUSSION_MUTATIONS, name)) => {
                let value_of = |word: &BString| {
                    let given = word.strip_prefix(b"$").and_then(|name| fields.iter().rfind(|(key, _)| key == name));
                    given.map_or(word, |(_, value)| value).clone()
                };
                let arguments = found.arguments.iter().map(|(key, value)| (key.clone(), value_of(value)));
                let all: Vec<_> = arguments.chain(fields.iter().cloned()).collect();
                if decides(call, &all) { call.hit(&FORGE_WRITE) } else { pull_request_work(call, None) }
            }
            _ => call.hit(&FORGE_WRITE),
        }
    }
}

/// Whether the fields may approve, reject, close or merge.
fn decides(call: &ProgramCall, fields: &[(BString, BString)]) -> bool {
    let gives_verdict = |(key, value): &(BString, BString)| {
        // gh spells a nested field as `input[event]`.
        let key = key.trim_end_with(|it| it == ']').rsplit_str("[").next().unwrap_or_default();
        !key.is_known()
            || VERDICTS
                .iter()
                .any(|(name, harmless)| key == name.as_bytes() && !listed(harmless, value.trim().to_lowercase()))
    };
    fields.iter().any(|field| gives_verdict(field) || has_quick_action(call, std::slice::from_ref(&field.1)))
}

/// Each text in a JSON object, at any depth, with its key. Unknown parts may stand inside strings.
fn json_fields(text: &[u8]) -> Option<Vec<(BString, BString)>> {
    let mut open = vec![(String::new(), serde_json::from_slice(&text.replace([HOLE], r"\u0000")).ok()?)];
    let mut fields = Vec::new();
    while let Some((key, value)) = open.pop() {
        match value {
            serde_json::Value::Object(members) => open.extend(members),
            serde_json::Value::Array(items) => open.extend(items.into_iter().map(|item| (key.clone(), item))),
            serde_json::Value::String(text) => fields.push((key.into(), text.into())),
            _ => {}
        }
    }
    Some(fields)
}
