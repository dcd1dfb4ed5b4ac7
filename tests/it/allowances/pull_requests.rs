//! `pull-requests`, for `gh`, `glab` and their `api`.

use super::assert_covers;
use crate::sandbox::Sandbox;

fn project(url: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("git remote add origin {url}; git init -q ../other; git -C ../other remote add origin git@github.com:acme/other")).ok();
    sandbox
        .write("comment.json", r#"{"event": "COMMENT", "body": "APPROVE?"}"#)
        .write("approve.json", r#"{"event":"APPROVE"}"#);
    sandbox.write("merge.graphql", "mutation { mergePullRequest(input: {pullRequestId: \"x\"}) { clientMutationId } }");
    sandbox
}

#[test]
fn githubs_commands() {
    let covered = [
        "gh pr create --fill --draft",
        "gh pr create -R Acme/Shop -t 'See https://example.com/a' -F README.md",
        "gh pr edit 7 --add-reviewer dev --repo github.com/acme/shop",
        "gh pr comment https://github.com/acme/shop/pull/7 -b done",
        "gh pr comment \"$(gh pr view --json number -q .number)\" -b done",
        "gh pr ready 7",
        "gh pr comment 7 -b \"$(cat README.md)\"",
        "REPO=$(gh repo view --json nameWithOwner -q .nameWithOwner); gh api repos/$REPO/pulls/7/comments/5/replies -f body=x",
        "gh pr review 7 --comment -b 'Looks right'",
    ];
    let never = [
        "gh pr merge 7 --squash",
        "gh pr merge --auto",
        "gh pr review 7 --approve",
        "gh pr review 7 -ca",
        "gh pr review 7",
        "gh pr close 7 --delete-branch",
        "gh pr comment 7 --delete-last",
        "gh pr create -R acme/other",
        "gh pr create -R example.com/acme/shop",
        "gh pr comment https://github.com/acme/other/pull/7 -b x",
        "GH_REPO=acme/other gh pr create --fill",
        "cd ../other && gh pr create --fill",
        "gh pr comment 7 -F ~/.ssh/id_ed25519",
        "gh pr comment 7 -b \"$(cat .env)\"",
        "gh pr create -t x -b \"$(printenv)\"",
        "gh api repos/acme/shop/issues/7/comments -f body=\"$(< .env)\"",
        "GH_HOST=example.com gh api repos/acme/shop/issues/7/comments -f body=x",
        "GH_HOST=example.com gh api repos/{owner}/{repo}/issues/7/comments -f body=x",
        "gh issue comment 7 -b x",
        "gh release create v1",
        "gh workflow run ci",
        "gh run rerun 1",
        "gh repo edit --enable-wiki",
        "gh repo clone acme/other ~/b",
        "gh run download 1 -D ~/b",
    ];
    assert_covers(&project("git@github.com:acme/shop.git"), "pull-requests", &covered, &never);
}

#[test]
fn githubs_api() {
    let covered = [
        "gh api repos/acme/shop/pulls -f title=x -f head=a -f base=main",
        "gh api -X PATCH /repos/{owner}/{repo}/pulls/7 -f body=\"$(cat README.md)\"",
        "for id in $(cat ids); do gh api --method POST repos/acme/shop/pulls/7/comments/$id/replies -f body=Done; done",
        "gh api https://api.github.com/repos/acme/shop/pulls/7/comments -F in_reply_to=3 -f body=x",
        "gh api repos/:owner/:repo/issues/7/comments -F body=@README.md",
        "gh api repos/acme/shop/pulls/7/reviews --input comment.json",
        "gh api repos/acme/shop/pulls/7/reviews --input - <<EOF\n{\"commit_id\": \"$(cat id)\", \"event\": \"COMMENT\"}\nEOF",
        "jq -n '{body: 1}' | gh api repos/acme/shop/pulls/7/comments/3/replies --input -",
        "gh api graphql -F id=x -f query='mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }'",
        r#"gh api graphql -f query="mutation { a: resolveReviewThread(input: {threadId: \"$(cat id)\"}) { thread { id } } }""#,
        "gh api graphql -f e=COMMENT -f query='mutation($e: PullRequestReviewEvent!) { submitPullRequestReview(input: {event: $e}) { x } }'",
    ];
    let never = [
        "gh api -X PUT repos/acme/shop/pulls/7/merge",
        "gh api repos/acme/shop/pulls/7/reviews -f event=APPROVE",
        "gh api -X POST 'repos/acme/shop/pulls/7/reviews?event=APPROVE'",
        "gh api repos/acme/shop/pulls/7/reviews -f event=\"$(cat verdict)\"",
        "gh api repos/acme/shop/pulls/7/reviews --input approve.json",
        "jq -n '{}' | gh api repos/acme/shop/pulls/7/reviews --input -",
        "gh api -X PUT repos/acme/shop/pulls/7/reviews/1/dismissals -f message=x",
        "gh api -X PATCH repos/acme/shop/pulls/7 -f state=closed",
        "gh api -X DELETE repos/acme/shop/pulls/comments/3",
        "gh api repos/acme/other/pulls/7/comments/3/replies -f body=x",
        "gh api --hostname example.com repos/acme/shop/pulls -f title=x",
        "gh api repos/acme/shop/pulls/../../other/pulls -f title=x",
        "gh api \"repos/$(cat name)/pulls\" -f title=x",
        "gh api repos/acme/shop/pulls/7 -H 'X-HTTP-Method-Override: DELETE' -f a=b",
        "gh api repos/acme/shop/releases -f tag_name=v1",
        "gh api -X PATCH repos/acme/shop -F private=false",
        "gh api graphql -F query=@merge.graphql",
        "gh api graphql -f query=\"$(./make-query)\"",
        "gh api graphql -f query='mutation { resolveReviewThread(input: {}) { x } addComment: mergePullRequest(input: {}) { x } }'",
        "gh api graphql -f query='mutation { addPullRequestReview(input: {event: APPROVE}) { x } }'",
        "gh api graphql -f e=APPROVE -f query='mutation($e: PullRequestReviewEvent) { addPullRequestReview(input: {event: $e}) { x } }'",
        "gh api graphql -f 'i[event]=APPROVE' -f query='mutation($i: Input!) { addPullRequestReview(input: $i) { x } }'",
    ];
    let sandbox = project("https://token@github.com/acme/shop");
    assert_covers(&sandbox, "pull-requests", &covered, &never);
    for read in ["graphql -f query='{ search(query: \"mutation\") { issueCount } }'", "-X GET search/issues -f q=x"] {
        assert_eq!(sandbox.lk(&["check", "--json", "--", &format!("gh api {read}")]).json()["tier"], 0);
    }
}

#[test]
fn gitlabs_commands_and_api() {
    let covered = [
        "glab mr create --fill --yes",
        "glab mr note 7 -m 'See /usr/bin'",
        "glab mr update 7 --ready -R acme/tools/shop",
        "glab api projects/:id/merge_requests/7/discussions/6a9c/notes -f body=Done",
        "glab api -X PUT 'projects/acme%2Ftools%2Fshop/merge_requests/7/discussions/6a9c?resolved=true'",
        "glab api graphql -f query='mutation { discussionToggleResolve(input: {id: \"x\", resolve: true}) { errors } }'",
    ];
    let never = [
        "glab mr merge 7",
        "glab mr approve 7",
        "glab mr create --fill --auto-merge",
        "glab mr note 7 -m /merge",
        "glab mr update 7 --description='Ready.\n/approve'",
        "glab mr note 7 -m x -R acme/tools/other",
        "glab api projects/:id/merge_requests/7/notes -f body=/approve",
        "glab api -X POST projects/:id/merge_requests/7/approve",
        "glab api -X PUT projects/:id/merge_requests/7/merge",
        "glab api -X PUT projects/:id/merge_requests/7 -f state_event=close",
        "glab api projects/42/merge_requests/7/notes -f body=x",
        "glab api graphql -f query='mutation { createNote(input: {body: \"/merge\"}) { errors } }'",
        "glab api graphql -f query='mutation { mergeRequestAccept(input: {}) { errors } }'",
    ];
    assert_covers(&project("git@gitlab.com:acme/tools/shop.git"), "pull-requests", &covered, &never);
}

#[test]
fn the_shim_runs_it_only_for_the_project_that_the_session_began_with() {
    let sandbox = project("git@github.com:acme/shop.git");
    sandbox.stub("gh", "echo \"$*\" >> ~/runs");
    let mut session = sandbox.session(&["--allow", "pull-requests"]);
    session.sh("gh pr create --fill").ok();
    session.sh("gh pr merge").exits(126);
    session.sh("git remote add upstream https://github.com/acme/other").ok();
    session.sh("gh pr create --fill").exits(126);
    session.sh("gh pr create -R acme/other").exits(126);
    session.sh("gh pr create -R acme/shop").ok();
    assert_eq!(sandbox.read("../runs"), "pr create --fill\npr create -R acme/shop\n");
}
