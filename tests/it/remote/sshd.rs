//! A real sshd on loopback, and a second user who has no lanekeeper.

use std::net::{TcpListener, TcpStream};
use std::path::Path;

use super::*;
use crate::outside::Daemon;
use crate::sandbox::{eventually, skip};

#[test]
fn a_second_user_runs_the_lane_and_gets_no_key_or_agent() {
    let shop = Sandbox::new();
    let wrapper = shop.sh("ls /usr/lib/*/libnss_wrapper.so").text();
    if wrapper.is_empty() || !Path::new("/usr/sbin/sshd").exists() {
        return skip("no sshd, or no nss_wrapper");
    }
    // The user is known to this sshd alone. Only root can give them an id of their own, and they must reach their home.
    let home = tempfile::tempdir_in("/var/tmp").unwrap();
    let (there, here) = (home.path().display(), shop.home.display());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let script = format!(
        "mkdir .ssh && for key in .ssh/id host-key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
        cp .ssh/id.pub {there}/authorized
        ids=$(id -u):$(id -g); [ $ids != 0:0 ] || {{ ids=61234:61234; mkdir -p /run/sshd; }}
        echo 'echo Welcome; echo to the box >&2' >{there}/.bashrc
        {{ echo \"worker:*:$ids::{there}:/bin/bash\"; cat /etc/passwd; }} >passwd
        chown -R $ids {there}"
    );
    shop.at("..").sh(&script).ok();
    let config = format!(
        "Port {port}\nListenAddress 127.0.0.1\nHostKey {here}/host-key\nAuthorizedKeysFile {there}/authorized\n\
         StrictModes no\nUsePAM no\nPidFile none\nAllowAgentForwarding yes\n"
    );
    let mut sshd = shop.write("../sshd.conf", config).command("/usr/sbin/sshd");
    sshd.env("LD_PRELOAD", wrapper).env("NSS_WRAPPER_PASSWD", shop.home.join("passwd"));
    sshd.env("NSS_WRAPPER_GROUP", "/etc/group");
    let _sshd = Daemon(sshd.args(["-D", "-f"]).arg(shop.home.join("sshd.conf")).spawn().unwrap());
    eventually("sshd listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    let config = format!(
        "Host box\nHostName 127.0.0.1\nPort {port}\nUser worker\nIdentityFile {here}/.ssh/id\nForwardAgent yes\n\
         RequestTTY force\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\n"
    );
    // ssh finds its config by the user's id, whatever HOME says.
    shop.write("../.ssh/config", config).stub("ssh", &format!("exec /usr/bin/ssh -F {here}/.ssh/config \"$@\""));
    let (socket, mut agent) = (home.path().join("agent"), shop.command("ssh-agent"));
    let _agent = Daemon(agent.args(["-D", "-a"]).arg(&socket).stdout(std::process::Stdio::null()).spawn().unwrap());
    eventually("the agent listens", || socket.exists());
    let shop = shop.with_var("SSH_AUTH_SOCK", &socket).with_var("GH_TOKEN", "ghp_local");
    shop.user_config("[hosts.box]\ntimeout = '20s'\n").agent(&[], "git commit -q --allow-empty -m Sealed").ok();
    let secret = shop.person(&["key", "export"]).ok().text();

    super::story::from_making_to_removal(&shop);

    let seen = shop.agent(&["--lane", "probe", "--host", "box"], "echo $USER; env; cat /proc/$PPID/environ");
    assert!(seen.ok().stdout.starts_with("worker\n"), "{seen}");
    assert!(!seen.stdout.contains("SSH_AUTH_SOCK") && !seen.stdout.contains("ghp_local"), "{seen}");
    shop.sh(&format!("grep -rqF -e {secret} -e ghp_local -D skip {there}")).exits(1);
    assert!(home.path().join(".local/share/lanekeeper/bin/lanekeeper").is_file());
}
