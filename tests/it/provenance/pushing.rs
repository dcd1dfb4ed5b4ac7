//! pre-push, and pre-receive on a bare server.

use super::*;

#[test]
fn a_push_is_refused_for_a_forged_commit_and_warned_of_a_stale_one() {
    with_each_git(|sandbox| {
        let sandbox = &sandbox.clone().with_origin();
        agent(sandbox, "edit a.txt 5 five; git commit -qam One");
        person(sandbox, "edit a.txt 6 six; git commit -qa --amend --no-edit");
        agent_named(sandbox, "ada", "git push -q origin main").ok().says("warning").says("stale");

        agent(sandbox, "edit b.txt 5 five; git commit -qam Two");
        tamper(sandbox, "s/m1/m2/");
        person(sandbox, "git tag -am tag v1");
        for refspec in ["main", "HEAD:refs/heads/new", "v1"] {
            let refused = agent_named(sandbox, "ada", &format!("git push origin {refspec}"));
            assert!(!refused.exits(1).says("forged").stderr.contains("stale"), "{refused}");
        }
        assert_eq!(person(sandbox, "git ls-remote origin 'refs/*' | cut -f1"), person(sandbox, "git rev-parse HEAD~"));
    });
}

#[test]
fn a_server_lets_in_only_what_passes() {
    with_each_git(|sandbox| {
        let sandbox = &sandbox.clone().with_origin();
        sandbox.script("../origin.git/hooks/pre-receive", "exec lanekeeper hook pre-receive");
        agent(sandbox, "edit a.txt 5 five; git commit -qam One; edit b.txt 5 five; git commit -qam Two");
        person(sandbox, "git push -q origin HEAD~:refs/heads/main HEAD~:refs/heads/spare; git push -q origin :spare");

        person(sandbox, "git tag good; edit a.txt 30 more; git commit -qa --amend --no-edit; git branch stale");
        tamper(sandbox, "s/m1/m2/");
        sandbox.sh("git push origin main").exits(1).says("forged").says("pre-receive hook declined");
        sandbox.sh("git -c transfer.unpackLimit=1 push origin stale").exits(1).says("made for another change");
        person(sandbox, "git push -q origin good:refs/heads/main");

        sandbox.user_config("[provenance]\nserver_accepts = [\"verified\", \"stale\"]\n");
        sandbox.sh("git push origin stale").ok().says("warning");
        sandbox
            .sh("git checkout -q stale; git commit -q --allow-empty -m Mine; git push origin stale")
            .exits(1)
            .says("unsealed");
    });
}
