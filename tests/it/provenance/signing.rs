//! Ed25519 seals, allowed signers, and git's own commit signing.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::sandbox::{eventually, skip};

/// Makes `~/NAME` and returns its public key. `None` where OpenSSH is not installed.
fn make_key(sandbox: &Sandbox, name: &str) -> Option<String> {
    if sandbox.sh("command -v ssh-keygen").code != Some(0) {
        skip("ssh-keygen is not installed");
        return None;
    }
    Some(person(sandbox, &format!("ssh-keygen -q -t ed25519 -N '' -f ~/{name}; cat ~/{name}.pub")))
}

fn sign_with(sandbox: &Sandbox, name: &str) {
    sandbox.user_config(&format!("[provenance]\nsigning_key = \"~/{name}\"\n"));
}

fn allow(sandbox: &Sandbox, line: &str) {
    sandbox.write(".lanekeeper/allowed_signers", format!("# Who may seal\n{line}\n"));
    person(sandbox, "git add .lanekeeper; git commit -qm Signers");
}

/// The same folder, for someone with no keys, config or state.
fn stranger(sandbox: &Sandbox) -> Sandbox {
    sandbox
        .with_var("XDG_CONFIG_HOME", sandbox.root.join("none"))
        .with_var("LANEKEEPER_HOME", sandbox.root.join("none"))
}

#[test]
fn a_clone_with_no_secret_verifies_signed_seals() {
    let sandbox = repository();
    let Some(key) = make_key(&sandbox, "seal") else { return };
    allow(&sandbox, &format!("dev@example.com {key}"));
    sign_with(&sandbox, "seal");
    agent(&sandbox, "edit a.txt 5 five; git commit -qam One; edit a.txt 6 six; git commit -qa --amend --no-edit");
    person(&sandbox, "git clone -q . ../clone; rm ~/seal");

    let clone = stranger(&sandbox.at("../clone"));
    clone.lk(&["verify"]).ok().says("1 verified");
    assert_eq!(head(&clone)["signer"], "dev@example.com");
    tamper(&clone, "s/m1/m2/");
    assert_eq!(head(&clone)["status"], "forged");
}

#[test]
fn commits_cannot_bring_their_own_key() {
    let sandbox = repository().with_origin();
    let Some(key) = make_key(&sandbox, "seal") else { return };
    sign_with(&sandbox, "seal");
    person(&sandbox, "git checkout -qb topic");
    allow(&sandbox, &format!("dev@example.com {key}"));
    agent(&sandbox, "edit a.txt 5 five; git commit -qam One");

    let ci = stranger(&sandbox);
    for range in [&["verify"][..], &["verify", "main..topic"], &["verify", "topic"]] {
        ci.lk(range).exits(1).says("unknown-key");
    }
    ci.lk(&["verify", "--base", "topic"]).ok();
    ci.lk(&["verify", "--signers", ".lanekeeper/allowed_signers"]).ok();

    sandbox.script("../origin.git/hooks/pre-receive", "exec lanekeeper hook pre-receive");
    person(&ci, "git push -q origin topic~:refs/heads/topic");
    ci.sh("git push origin topic").exits(1).says("unknown-key");
    person(&ci, "git push -q origin topic~:refs/heads/main; git push -q origin topic");
}

#[test]
fn a_signers_options_limit_its_key() {
    let sandbox = repository();
    let Some(key) = make_key(&sandbox, "seal") else { return };
    sign_with(&sandbox, "seal");
    agent(&sandbox, "edit a.txt 5 five; git commit -qam One");
    for (options, code, text) in [
        (r#"namespaces="git,lanekeeper-*",valid-after="20200101",valid-before="99990101Z""#, 0, "1 verified"),
        (r#"namespaces="git""#, 1, "unknown-key"),
        (r#"namespaces="*,!lanekeeper-seal""#, 1, "unknown-key"),
        (r#"valid-before="202001011200""#, 1, "unknown-key"),
        ("cert-authority", 1, "unknown-key"),
        ("valid-after=soon", 1, "line 1 of the allowed signers"),
    ] {
        sandbox.write("../signers", format!("\"A Dev\" {options} {key}\r\n"));
        stranger(&sandbox).lk(&["verify", "--signers", "../signers"]).exits(code).says(text);
    }
}

#[test]
fn openssh_makes_the_same_signature() {
    let sandbox = repository();
    let Some(_) = make_key(&sandbox, "seal") else { return };
    sign_with(&sandbox, "seal");
    agent(&sandbox, "edit a.txt 5 five; git commit -qam One");
    let sealed = reference::Sealed::read(&sandbox, "HEAD");
    sandbox.write("../payload", sealed.payload);
    let armoured = person(&sandbox, "ssh-keygen -q -Y sign -n lanekeeper-seal -f ~/seal <../payload");
    let envelope = BASE64_STANDARD.decode(armoured.lines().filter(|line| !line.starts_with('-')).collect::<String>());
    assert!(sealed.signature.len() == 64 && envelope.unwrap().ends_with(&sealed.signature));
}

#[test]
fn a_key_with_a_passphrase_seals_through_ssh_agent() {
    let sandbox = repository();
    let Some(_) = make_key(&sandbox, "seal") else { return };
    // A socket's path must be short.
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("agent");
    let mut command = sandbox.command("ssh-agent");
    let Ok(mut ssh_agent) = command.args(["-D", "-a"]).arg(&socket).stdout(std::process::Stdio::null()).spawn() else {
        return skip("ssh-agent is not installed");
    };
    eventually("ssh-agent listens", || socket.exists());
    let with_agent = sandbox.with_var("SSH_AUTH_SOCK", &socket);
    let locked = with_agent.sh("ssh-add -q ~/seal && ssh-keygen -qp -N 'long secret' -f ~/seal");
    sign_with(&sandbox, "seal.pub");
    let committed = agent_named(&with_agent, "ada", "edit a.txt 5 five; git commit -qam One");
    ssh_agent.kill().and_then(|()| ssh_agent.wait()).unwrap();
    locked.ok();
    committed.ok();
    assert_sealed_by(&sandbox, "ada");

    agent_named(&sandbox, "ada", "edit a.txt 6 six; git commit -qam Two").exits(1).says("ssh-agent does not hold it");
    sign_with(&sandbox, "seal");
    agent_named(&sandbox, "ada", "git commit -qam Two").exits(1).says("has a passphrase");
}

#[test]
fn a_key_that_cannot_seal_stops_the_commit() {
    let sandbox = repository();
    sign_with(&sandbox, "seal");
    agent_named(&sandbox, "ada", "edit a.txt 5 five; git commit -qam One").exits(1).says("correct `signing_key`");
    sandbox.write("../seal", "not a key");
    agent_named(&sandbox, "ada", "git commit -qam One").exits(1).says("no OpenSSH Ed25519 key");
    assert_eq!(statuses(&sandbox, "HEAD"), ["unsealed"]);
}

#[test]
fn gits_own_signature_covers_the_trailers() {
    with_each_git(|sandbox| {
        let Some(key) = make_key(sandbox, "git") else { return };
        sandbox.write("../signers", format!("dev@example.com {key}\n")).write("../template", "Title\n");
        sandbox.stub("add-body", r#"printf '\nBody\n' >>"$1""#);
        let settings =
            ["gpg.format ssh", "user.signingKey ~/git", "commit.gpgSign true", "gpg.ssh.allowedSignersFile ~/signers"];
        person(sandbox, &settings.map(|setting| format!("git config {setting}\n")).concat());

        agent(
            sandbox,
            "edit a.txt 5 x; git commit -qam One; edit a.txt 20 x; GIT_EDITOR=add-body git commit -qat ../template",
        );
        agent(sandbox, "edit a.txt 30 x; git commit -qam Three");
        person(sandbox, "edit a.txt 31 x; git commit -qa --amend --no-edit");
        sandbox.person(&["reseal"]).ok();
        assert_eq!(statuses(sandbox, "HEAD~3.."), ["verified"; 3]);
        assert_eq!(person(sandbox, "git log -3 --format=%G?"), "G\nG\nG");
    });
}
