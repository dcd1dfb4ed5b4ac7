//! A second reading of `docs/seal-format.md`, step by step and slowly, that shares no code with the product.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::sandbox::Sandbox;

fn git(sandbox: &Sandbox, arguments: &[&str]) -> Vec<u8> {
    let output = sandbox.command("git").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

fn show(sandbox: &Sandbox, commit: &str, format: &str) -> String {
    String::from_utf8(git(sandbox, &["log", "-1", &format!("--format=format:{format}"), commit])).unwrap()
}

fn add(list: &mut Vec<u8>, fields: &[&[u8]]) {
    for field in fields {
        list.extend((field.len() as u64).to_be_bytes());
        list.extend(*field);
    }
}

/// What a commit's seal states, and the bytes that it should have signed.
pub struct Sealed {
    pub change: String,
    pub signature: Vec<u8>,
    pub payload: Vec<u8>,
}

impl Sealed {
    pub fn read(sandbox: &Sandbox, commit: &str) -> Self {
        let trailers = show(sandbox, commit, "%(trailers:only,unfold)");
        let trailers = trailers.lines().filter_map(|line| line.split_once(": "));
        let (seal, claims): (Vec<_>, Vec<_>) = trailers.partition(|(key, _)| *key == "Agent-Seal");
        let seal: HashMap<_, _> = seal[0].1.split(' ').filter_map(|word| word.split_once('=')).collect();
        let (name, email) = (show(sandbox, commit, "%an"), show(sandbox, commit, "%ae"));
        let mut payload = Vec::new();
        let start = ["lanekeeper seal v1", seal["key"], seal["time"], seal["change"], &name, &email];
        add(&mut payload, &start.map(str::as_bytes));
        claims.iter().for_each(|(key, value)| add(&mut payload, &[key.as_bytes(), value.as_bytes()]));
        Self { change: seal["change"].to_owned(), signature: BASE64_STANDARD.decode(seal["sig"]).unwrap(), payload }
    }
}

pub fn change_identity(sandbox: &Sandbox, commit: &str) -> String {
    let mut list = Vec::new();
    add(&mut list, &[b"lanekeeper change v1"]);
    // git lists nothing for a merge.
    let listing = git(sandbox, &["diff-tree", "-r", "-z", "--root", "--no-renames", "--no-commit-id", commit]);
    let listing: Vec<_> = listing.split(|byte| *byte == 0).collect();
    for [header, path] in listing.as_chunks().0 {
        let words = header[1..].split(|byte| *byte == b' ');
        let words = words.map(|word| if word.iter().all(|byte| *byte == b'0') { &[] } else { word });
        let [old_mode, new_mode, old_id, new_id, _] = words.collect::<Vec<_>>()[..] else { panic!() };
        let text = |mode: &[u8], id| {
            let bytes =
                mode.starts_with(b"100").then(|| git(sandbox, &["cat-file", "blob", str::from_utf8(id).unwrap()]));
            bytes.filter(|bytes| bytes.len() <= 8_388_608 && !bytes.contains(&0))
        };
        add(&mut list, &[b"path", path]);
        if old_mode != new_mode {
            add(&mut list, &[b"mode", old_mode, new_mode]);
        }
        match (text(old_mode, old_id), text(new_mode, new_id)) {
            _ if old_id == new_id => {}
            (Some(old), Some(new)) => add_edits(&mut list, &old, &new),
            _ => add(&mut list, &[b"object", old_id, new_id]),
        }
    }
    if listing.len() < 2 {
        add(&mut list, &[b"tree", show(sandbox, commit, "%T").as_bytes()]);
        show(sandbox, commit, "%P").split_whitespace().for_each(|id| add(&mut list, &[b"parent", id.as_bytes()]));
    }
    hex::encode(Sha256::digest(list))
}

fn add_edits(list: &mut Vec<u8>, old_text: &[u8], new_text: &[u8]) {
    let [old, new] = [old_text, new_text].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (a, b) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);

    let (mut x, mut y) = (0, 0);
    for (next_x, next_y) in pairs(a, b).into_iter().chain([(a.len(), b.len())]) {
        if (x, y) != (next_x, next_y) {
            let (start, end) = (head + x, head + next_x);
            let (from, to) = (start.saturating_sub(3), old.len().min(end + 3));
            let (piece, offset) = (old[from..to].concat(), old[..from].concat().len());
            let ordinal = (0..offset).filter(|at| old_text[*at..].starts_with(&piece)).count().to_string();
            let [lead, removed, added, trail] =
                [&old[from..start], &old[start..end], &b[y..next_y], &old[end..to]].map(<[_]>::concat);
            add(list, &[b"edit", &lead, &removed, &added, &trail, ordinal.as_bytes()]);
        }
        (x, y) = (next_x + 1, next_y + 1);
    }
}

fn pairs(a: &[&[u8]], b: &[&[u8]]) -> Vec<(usize, usize)> {
    let mut v = HashMap::from([(1_isize, (0_usize, Vec::new()))]);
    for d in 0..=2048 {
        for k in (-d..=d).step_by(2) {
            let down = k == -d || (k != d && v[&(k - 1)].0 < v[&(k + 1)].0);
            let (mut x, mut pairs) = v[&if down { k + 1 } else { k - 1 }].clone();
            x += usize::from(!down);
            let mut y = x.checked_add_signed(-k).unwrap();
            while x < a.len() && y < b.len() && a[x] == b[y] {
                pairs.push((x, y));
                (x, y) = (x + 1, y + 1);
            }
            if (x, y) == (a.len(), b.len()) {
                return pairs;
            }
            v.insert(k, (x, pairs));
        }
    }
    Vec::new()
}
