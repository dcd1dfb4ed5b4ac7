//! An agent cannot commit the secrets that seals and approvals rest on.

use super::*;

#[test]
fn a_staged_secret_stops_the_commit_and_a_lookalike_does_not() {
    let sandbox = repository();
    let key = sandbox.person(&["key", "export"]).ok().text();
    sandbox.person(&["key", "rotate"]).ok();
    let printed = sandbox.person(&["supervisor", "init"]).ok().text();
    let token = &printed[printed.find("lktoken_").unwrap()..][..72];

    for (secret, commit) in [(&*key, "git add -A; git commit -m One"), (token, "git commit -m One a.txt")] {
        sandbox.write("a.txt", format!("\0SECRET={secret};\n"));
        agent_named(&sandbox, "ada", commit).exits(1).says("a.txt").says("git restore --staged");
    }
    sandbox.write("a.txt", format!("lkkey_{0}\nlktoken_{0}\nlktoken_", "0".repeat(64)));
    agent(&sandbox, "git commit -qam One");
    assert_eq!(statuses(&sandbox, "HEAD"), ["verified", "unsealed"]);
}
