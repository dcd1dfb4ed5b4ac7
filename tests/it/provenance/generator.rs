//! Makes a long sealed history quickly, from `docs/seal-format.md` alone. The benchmarks include this file by path.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

/// The value of `LANEKEEPER_SEAL_KEY` under which the history verifies.
pub const KEY: &str = "a-key-for-generated-history";

const FILES: usize = 200;
const LINES: usize = 100;

fn fields(fields: &[&str]) -> Vec<u8> {
    fields.iter().flat_map(|field| [&(field.len() as u64).to_be_bytes(), field.as_bytes()].concat()).collect()
}

fn digest(parts: &[&str]) -> String {
    hex::encode(Sha256::digest(fields(parts)))
}

/// Writes an unsealed commit of 200 files to `main`, then `count` sealed ones that each change a line.
///
/// `git` is a command for git, with no arguments yet, in a repository that has no commits.
pub fn sealed_history(mut git: Command, count: usize) {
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

    let lines = |file| (0..LINES).map(|line| format!("let value_{file}_{line:03} = compute({line});\n")).collect();
    let mut files: Vec<(String, Vec<String>)> =
        (0..FILES).map(|file| (format!("src/part{}/file{file}.rs", file % 10), lines(file))).collect();
    let start = 1_700_000_000;
    commit(start, "Start\n", &files);

    let key = format!("hmac:{}", &digest(&["lanekeeper key id", KEY])[..16]);
    for number in 1..=count {
        let (file, at) = (number * 37 % FILES, number * 7 / 3 % LINES);
        let (path, lines) = &mut files[file];
        let old = std::mem::replace(&mut lines[at], format!("let value_{file}_{at:03} = changed({number});\n"));
        // No two lines are alike, so the change is one edit, whose ordinal is 0.
        let (lead, trail) = (lines[at.saturating_sub(3)..at].concat(), lines[at + 1..LINES.min(at + 4)].concat());
        let change = digest(&["lanekeeper change v1", "path", path, "edit", &lead, &old, &lines[at], &trail, "0"]);

        let (time, task) = ((start + number).to_string(), format!("T-{}", number / 10));
        let sealed = ["lanekeeper seal v1", &key, &time, &change, "Dev", "dev@example.com"];
        let claims = ["Agent-Name", "generator", "Agent-Model", "none", "Agent-Task", &task];
        let mac = Hmac::<Sha256>::new_from_slice(KEY.as_bytes()).unwrap().chain_update(fields(&sealed));
        let signature = BASE64_STANDARD.encode(mac.chain_update(fields(&claims)).finalize().into_bytes());
        let trailers: String = claims.chunks(2).map(|claim| format!("{}: {}\n", claim[0], claim[1])).collect();
        let seal = format!("Agent-Seal: v1 key={key} time={time} change={change} sig={signature}");
        commit(start + number, &format!("Change {number}\n\n{trailers}{seal}\n"), &files[file..=file]);
    }
    drop(stream.into_inner().unwrap());
    assert!(import.wait().unwrap().success());
}
