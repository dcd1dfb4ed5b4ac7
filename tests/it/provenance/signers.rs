//! The allowed-signers file, with `ssh-keygen -Y verify` as the oracle.

use super::*;
use crate::sandbox::skip;

/// Each line, in which `KEY` is the signer's key and `OTHER` another, with a part of what lanekeeper says to it.
const CASES: &[(&str, &str)] = &[
    ("dev KEY", "1 verified"),
    ("  dev\tKEY a comment\r", "1 verified"),
    ("# dev KEY", "not among"),
    ("# a comment\rdev KEY\n", "not among"),
    ("dev OTHER", "not among"),
    ("dev OTHER KEY", "not among"),
    ("KEY", "cannot be read"),
    ("rubbish\ndev OTHER\n\ndev KEY", "1 verified"),
    ("\"dev\" KEY", "1 verified"),
    ("\"a b,dev\" KEY", "1 verified"),
    ("\"dev KEY", "cannot be read"),
    ("\"\" KEY", "match nobody"),
    ("a,d?v,b KEY", "1 verified"),
    ("*,!other KEY", "1 verified"),
    ("!dev KEY", "match nobody"),
    ("!other KEY", "match nobody"),
    ("dev,!d* KEY", "match nobody"),
    ("dev cert-authority KEY", "cert-authority"),
    ("dev CERT-AUTHORITY KEY\ndev KEY", "1 verified"),
    ("dev cert-authority=\"no\" KEY", "cannot be read"),
    ("dev no-pty KEY", "known option"),
    ("dev namespaces=\"git\" KEY", "namespace `lanekeeper-seal`"),
    ("dev namespaces=\"git\" KEY\ndev namespaces=\"lanekeeper-seal\" KEY", "1 verified"),
    ("dev Namespaces=\"git,lanekeeper-*\" KEY", "1 verified"),
    ("dev namespaces=\"git, lanekeeper-seal\" KEY", "namespace"),
    ("dev namespaces=\"LANEKEEPER-SEAL\" KEY", "namespace"),
    ("dev namespaces=\"*,!lanekeeper-seal\" KEY", "namespace"),
    ("dev namespaces=\"!git\" KEY", "namespace"),
    ("dev namespaces=\"\" KEY", "namespace"),
    ("dev namespaces=\"a\\\"b c,*\" KEY", "1 verified"),
    ("dev namespaces=lanekeeper-seal KEY", "double quotes"),
    ("dev namespaces=\"* KEY", "double quotes"),
    ("dev namespaces=\"*\",namespaces=\"*\" KEY", "twice"),
    ("dev namespaces=\"*\", KEY", "comma"),
    ("dev namespaces=\"*\"x KEY", "comma"),
    ("dev ,namespaces=\"*\",,valid-after=\"20200101\" KEY", "1 verified"),
    ("dev namespaces=\"*\" valid-after=\"20200101\" KEY", "cannot be read"),
    ("dev valid-before=\"20200101\" KEY", "after the key's `valid-before`"),
    ("dev valid-before=\"20200101\",valid-before=\"29990101\" KEY", "twice"),
    ("dev valid-before=\"29990101\",valid-before=\"20200101\" KEY", "twice"),
    ("dev valid-before=29990101 KEY", "double quotes"),
    ("dev valid-before=\"29990101UTC\" KEY", "1 verified"),
    ("dev valid-before=\"202001011200utc\" KEY", "`valid-before`"),
    ("dev valid-before=\"29990101120000z\" KEY", "1 verified"),
    ("dev valid-before=\"29990231\" KEY", "1 verified"),
    ("dev valid-before=\"29991301\" KEY", "a time is written"),
    ("dev valid-before=\"29990100\" KEY", "a time is written"),
    ("dev valid-before=\"299901012400\" KEY", "a time is written"),
    ("dev valid-before=\"2999-01-01\" KEY", "a time is written"),
    ("dev valid-before=\"2999010112\" KEY", "a time is written"),
    ("dev valid-after=\"19700101\" KEY", "a time is written"),
    ("dev valid-after=\"19600101\" KEY", "a time is written"),
    ("dev valid-after=\"29990101\" KEY", "before the key's `valid-after`"),
    ("dev valid-after=\"20200101\",valid-before=\"29990101\" KEY", "1 verified"),
    ("dev valid-after=\"SEALED\" KEY", "1 verified"),
    ("dev valid-before=\"SEALED\" KEY", "1 verified"),
    ("dev valid-after=\"SEALED\",valid-before=\"SEALED\" KEY", "is not after"),
];

/// A sealed commit, the view of someone without its key, the key and another. `None` without OpenSSH.
fn sealed() -> Option<(Sandbox, [String; 2])> {
    let sandbox = repository().with_var("TZ", "UTC");
    if sandbox.sh("ssh-keygen -qt ed25519 -N '' -f ~/other").code != Some(0) {
        skip("ssh-keygen is not installed");
        return None;
    }
    sandbox.lk(&["key", "share"]).ok();
    agent(&sandbox, "edit a.txt 5 five; git commit -qam One");
    sandbox.write("../payload", reference::Sealed::read(&sandbox, "HEAD").payload);
    person(&sandbox, "ssh-keygen -q -Y sign -n lanekeeper-seal -f ~/.ssh/lanekeeper ~/payload; rm -r ~/.config");
    let keys = [".ssh/lanekeeper", "other"].map(|name| person(&sandbox, &format!("cut -d' ' -f1,2 ~/{name}.pub")));
    Some((sandbox, keys))
}

#[test]
fn each_file_gets_the_answer_that_openssh_gives_and_the_cause() {
    let Some((sandbox, [key, other])) = sealed() else { return };
    let seconds = message(&sandbox).split_once("time=").unwrap().1[..10].parse().unwrap();
    let time = jiff::Timestamp::from_second(seconds).unwrap().strftime("%Y%m%d%H%M%S").to_string();
    let oracle = format!(
        "ssh-keygen -Y verify -f ~/signers -I dev -n lanekeeper-seal -s ~/payload.sig -Overify-time={time} < ~/payload"
    );
    for (case, says) in CASES {
        let word = |word: &str| match word.trim_end() {
            "KEY" => word.replace("KEY", &key),
            "OTHER" => word.replace("OTHER", &other),
            _ => word.replace("SEALED", &time),
        };
        sandbox.write("../signers", case.split_inclusive([' ', '\t', '\n']).map(word).collect::<String>() + "\n");
        let (ours, theirs) = (sandbox.lk(&["verify", "--signers", "../signers"]), sandbox.sh(&oracle));
        assert_eq!(ours.code == Some(0), theirs.code == Some(0), "{case}\n{ours}\n{theirs}");
        assert!(ours.to_string().contains(says), "{case}\n{ours}");
    }
}

/// OpenSSH reads none of these.
#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let Some((sandbox, [key, _])) = sealed() else { return };
    let text = format!("# Team\ndev {key}\n");
    let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.replace('\n', "\r").into_bytes(), text.replace(' ', "\u{a0}").into_bytes(), wide] {
        sandbox.write("../signers", saved).lk(&["verify", "--signers", "../signers"]).ok().says("1 verified");
    }
}
