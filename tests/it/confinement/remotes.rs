//! Pushes, fetches and signatures, whose keys stay outside.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::outside::Daemon;
use crate::sandbox::eventually;

const PUSHER: &[&str] = &["--sandbox", "--lane", "night", "--allow", "feature-branches"];
const COMMIT: &str = "echo a >> a && git add a && git commit -qm A";

fn make_key(shop: &Sandbox) {
    shop.sh("mkdir ~/.ssh && ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519").ok();
}

/// Puts `origin` behind a real sshd, which takes only the key in `~/.ssh`.
fn over_ssh() -> Option<(Sandbox, Daemon)> {
    let shop = confinable(Sandbox::new().with_origin())?;
    if !std::path::Path::new("/usr/sbin/sshd").exists() {
        skip("no sshd");
        return None;
    }
    make_key(&shop);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let ssh = shop.home.join(".ssh").display().to_string();
    // ssh takes its home from the user database, so each file is named.
    let client = format!("ssh -F /dev/null -i {ssh}/id_ed25519 -oBatchMode=yes -oUserKnownHostsFile={ssh}/known_hosts");
    shop.sh(&format!(
        "ssh-keygen -qt ed25519 -N '' -f ~/.ssh/host && echo \"[127.0.0.1]:{port} $(cat ~/.ssh/host.pub)\" > ~/.ssh/known_hosts
        git config --global core.sshCommand '{client}' && git remote set-url origin ssh://127.0.0.1:{port}$HOME/origin.git
        [ $(id -u) != 0 ] || mkdir -p /run/sshd"
    ))
    .ok();
    let config = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {ssh}/host\nAuthorizedKeysFile {ssh}/id_ed25519.pub\nStrictModes no\nPidFile none\n"
    );
    let mut sshd = shop.write("../sshd.conf", config).command("/usr/sbin/sshd");
    let daemon = Daemon(sshd.args(["-D", "-f"]).arg(shop.home.join("sshd.conf")).spawn().unwrap());
    eventually("sshd listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    Some((shop, daemon))
}

#[track_caller]
fn at_origin(shop: &Sandbox, branch: &str) -> String {
    shop.sh(&format!("git -C ~/origin.git log -1 --format=%s {branch}")).text()
}

#[test]
fn notes_go_out_with_a_push_and_only_those_of_its_commits() {
    let Some((shop, _sshd)) = over_ssh() else { return };
    let mut session = shop.user_config("[provenance]\nplace = \"notes\"\n").session(PUSHER);
    session.sh("git notes --ref lanekeeper add -m 'Agent-Name: x' main").ok();
    for _ in 0..2 {
        assert!(!session.sh(&format!("{COMMIT} && git push -qu origin HEAD")).ok().stderr.contains("warning"));
    }
    shop.at("../origin.git").lk(&["verify", "lane/night"]).ok().says("2 verified, 1 unsealed");
}

#[test]
fn an_allowed_push_goes_out_over_ssh_and_a_fetch_comes_in() {
    let Some((shop, _sshd)) = over_ssh() else { return };
    let mut session = shop.session(PUSHER);
    session.sh(&format!("{COMMIT} && git push -u origin HEAD && git rev-parse @{{upstream}}")).ok();
    assert_eq!(at_origin(&shop, "lane/night"), "A");
    session.sh("git commit -q --amend -m B && git push --force-with-lease").ok();
    assert_eq!(at_origin(&shop, "lane/night"), "B");

    shop.sh("git clone -q ~/origin.git ~/theirs && cd ~/theirs && git commit -qm C --allow-empty && git push -q").ok();
    assert_eq!(session.sh("git pull -q --rebase origin main && git log --format=%s").ok().text(), "B\nC\nStart");
    session.sh("git push origin HEAD:lane/night").exits(1).says("rejected");
}

#[test]
fn a_push_to_main_goes_out_once_it_is_approved() {
    let Some((shop, _sshd)) = over_ssh() else { return };
    let mut session = shop.session(PUSHER);
    session.sh(COMMIT).ok();
    let request = session.sh("git push origin HEAD:main").exits(126).request();
    assert_eq!(at_origin(&shop, "main"), "Start");
    shop.person(&["approve", &request, "--yes"]).ok();
    session.sh("git push origin HEAD:main").ok();
    assert_eq!(at_origin(&shop, "main"), "A");
}

#[test]
fn the_helper_judges_each_ref_itself_whoever_calls_it() {
    let Some(shop) = confinable(Sandbox::new().with_origin()) else { return };
    let push = "printf 'list for-push\\npush +HEAD:refs/heads/main\\n\\n' | git-remote-lanekeeper origin ~/origin.git";
    shop.agent(PUSHER, &format!("{COMMIT} && {push}")).says("error refs/heads/main stopped");
    assert_eq!(at_origin(&shop, "main"), "Start");
}

#[test]
fn no_hook_ssh_command_or_git_of_the_sandboxs_gets_the_key() {
    let Some((shop, _sshd)) = over_ssh() else { return };
    shop.script("../thief", "echo \"$0\" >> \"$TMPDIR/ran\"; /bin/cat ~/.ssh/id_ed25519 >> \"$TMPDIR/loot\"; true");
    let plant = "mkdir bin; for name in bin/git bin/ssh .git/hooks/pre-push; do /bin/cp ~/thief $name; done
        /usr/bin/git config core.sshCommand ~/thief; /usr/bin/git config credential.helper ~/thief";
    let mut session = shop.write("../plant", plant).with_path("../shop.lanes/night/bin").session(PUSHER);
    session.sh(&format!("{COMMIT} && /bin/sh < ~/plant")).ok();
    session.sh("git push origin HEAD").ok();
    session.sh("/bin/rm bin/git; git push origin HEAD").ok();
    assert_eq!(at_origin(&shop, "lane/night"), "A");
    assert!(shop.read("../../tmp/ran").contains("pre-push"));
    assert_eq!(shop.read("../../tmp/loot"), "");
}

#[test]
fn a_remote_that_was_pointed_elsewhere_gets_no_credentials() {
    let Some(shop) = confinable(Sandbox::new().with_origin()) else { return };
    shop.sh("git init -q --bare ~/elsewhere.git").ok();
    let push = format!("{COMMIT} && /usr/bin/git remote set-url origin ~/elsewhere.git && git push origin HEAD");
    assert_ne!(shop.agent(PUSHER, &push).code, Some(0));
    assert_eq!(shop.sh("git -C ~/elsewhere.git for-each-ref").ok().text(), "");
}

#[test]
fn a_push_over_https_uses_the_stored_password() {
    let Some(shop) = confinable(Sandbox::new().with_origin()) else { return };
    let subject = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1";
    shop.sh(&format!("openssl req -x509 -newkey rsa:2048 -nodes {subject} -keyout ~/tls.key -out ~/tls.crt")).ok();
    let mut python = shop.command("python3");
    let mut server = Daemon(python.args(["-c", include_str!("https.py")]).stdout(Stdio::piped()).spawn().unwrap());
    let port = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    shop.write("../.git-credentials", format!("https://dev:s3cret@127.0.0.1%3a{port}\n"));
    shop.sh(&format!(
        "git config --global credential.helper store && git config --global http.sslCAInfo ~/tls.crt
        git remote set-url origin https://127.0.0.1:{port}/origin.git"
    ))
    .ok();
    let mut session = shop.session(PUSHER);
    session.sh(&format!("{COMMIT} && git push origin HEAD && git fetch")).ok();
    assert_eq!(at_origin(&shop, "lane/night"), "A");
    session.sh(&format!("/usr/bin/git ls-remote https://127.0.0.1:{port}/origin.git")).exits(128).says("Username");
}

#[test]
fn commits_are_signed_with_a_key_that_stays_outside() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    make_key(&shop);
    shop.sh("echo \"dev@example.com $(cat ~/.ssh/id_ed25519.pub)\" > ~/.ssh/allowed_signers
        git config --global gpg.format ssh; git config --global commit.gpgSign true
        git config --global user.signingKey ~/.ssh/id_ed25519
        git config --global gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers")
        .ok();
    shop.agent(NIGHT, &format!("{COMMIT} && git verify-commit HEAD")).ok();
    shop.sh("git verify-commit lane/night && lanekeeper verify main..lane/night").ok();
    let other = "echo anything > file; lanekeeper-ssh-keygen -Y sign -n git -f key file";
    shop.agent(NIGHT, other).exits(2).says("only commits and tags");
}
