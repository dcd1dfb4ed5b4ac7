//! Makes a long sealed history quickly, from `docs/seal-format.md` alone. The benchmarks include this file by path.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, PrivateKey};

/// The value of `LANEKEEPER_SEAL_KEY` under which the history verifies.
pub const KEY: &str = "a-key-for-generated-history";

const SIGNERS_FILE: &str = ".lanekeeper/allowed_signers";

#[derive(Clone, Copy)]
pub struct Shape {
    pub commits: usize,
    pub files: usize,
    pub lines: usize,
    /// With Ed25519 rather than HMAC. The first commit lists the key.
    pub is_signed: bool,
}

impl Shape {
    pub fn usual(commits: usize) -> Self {
        Self { commits, files: 200, lines: 100, is_signed: false }
    }
}

fn fields(fields: &[&str]) -> Vec<u8> {
    fields.iter().flat_map(|field| [&(field.len() as u64).to_be_bytes(), field.as_bytes()].concat()).collect()
}

fn digest(parts: &[&str]) -> String {
    hex::encode(Sha256::digest(fields(parts)))
}

/// Writes an unsealed commit of all the files to `main`, then sealed ones that each change a line.
///
/// `git` is a command for git, with no arguments yet, in a repository that has no commits.
pub fn sealed_history(mut git: Command, shape: Shape) {
    let mut import = git.args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = BufWriter::new(import.stdin.take().unwrap());
    let mut commit = |time: usize, message: &str, files: &[(String, Vec<String>)]| {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        write!(stream, "commit refs/heads/main\ncommitter Dev <dev@example.com> {time} +0000\n{}", data(message))
            .unwrap();
        for (path, lines) in files {
            write!(stream, "M 100644 inline {path}\n{}", data(&lines.concat())).unwrap();
        }
    };

    let lines =
        |file| (0..shape.lines).map(|line| format!("let value_{file}_{line:03} = compute({line});\n")).collect();
    let mut files: Vec<(String, Vec<String>)> =
        (0..shape.files).map(|file| (format!("src/part{}/file{file}.rs", file % 10), lines(file))).collect();
    let start = 1_700_000_000;
    let signer = PrivateKey::from(Ed25519Keypair::from_seed(&[7; 32]));
    let allowed = (SIGNERS_FILE.to_owned(), vec![format!("dev {}\n", signer.public_key().to_openssh().unwrap())]);
    commit(start, "Start\n", &[&files[..], shape.is_signed.then_some(allowed).as_slice()].concat());

    let key = match shape.is_signed {
        true => format!("ed25519:{}", hex::encode(&signer.fingerprint(HashAlg::Sha256).as_bytes()[..8])),
        false => format!("hmac:{}", &digest(&["lanekeeper key id", KEY])[..16]),
    };
    let sign = |payload: &[u8]| match shape.is_signed {
        true => signer.sign("lanekeeper-seal", HashAlg::Sha512, payload).unwrap().signature_bytes().to_vec(),
        false => Hmac::<Sha256>::new_from_slice(KEY.as_bytes())
            .unwrap()
            .chain_update(payload)
            .finalize()
            .into_bytes()
            .to_vec(),
    };
    for number in 1..=shape.commits {
        let (file, at) = (number * 37 % shape.files, number * 7 / 3 % shape.lines);
        let (path, lines) = &mut files[file];
        let old = std::mem::replace(&mut lines[at], format!("let value_{file}_{at:03} = changed({number});\n"));
        // No two lines are alike, so the change is one edit, whose ordinal is 0.
        let (lead, trail) = (lines[at.saturating_sub(3)..at].concat(), lines[at + 1..shape.lines.min(at + 4)].concat());
        let change = digest(&["lanekeeper change v1", "path", path, "edit", &lead, &old, &lines[at], &trail, "0"]);

        let (time, task) = ((start + number).to_string(), format!("T-{}", number / 10));
        let sealed = ["lanekeeper seal v1", &key, &time, &change, "Dev", "dev@example.com"];
        let claims = ["Agent-Name", "generator", "Agent-Model", "none", "Agent-Task", &task];
        let signature = BASE64_STANDARD.encode(sign(&[fields(&sealed), fields(&claims)].concat()));
        let trailers: String = claims.chunks(2).map(|claim| format!("{}: {}\n", claim[0], claim[1])).collect();
        let seal = format!("Agent-Seal: v1 key={key} time={time} change={change} sig={signature}");
        commit(start + number, &format!("Change {number}\n\n{trailers}{seal}\n"), &files[file..=file]);
    }
    drop(stream.into_inner().unwrap());
    assert!(import.wait().unwrap().success());
}
