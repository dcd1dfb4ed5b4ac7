//! Input that is huge, deep or malformed gets a verdict, in bounded memory.

use serde_json::Value;

use super::{rules_of, shop, verdict, verdicts};
use crate::sandbox::{Output, Sandbox};

/// Judges lines in a process with 1 GB of address space, where the system enforces that.
fn confined(sandbox: &Sandbox, lines: &[String]) -> Vec<Value> {
    let mut command = sandbox.command("/bin/sh");
    command.args(["-c", "ulimit -v 1000000 2>/dev/null; exec lanekeeper check --batch"]);
    let output = Output::with_input(&mut command, lines.join("\n") + "\n");
    assert_eq!((output.code, output.stdout.lines().count()), (Some(0), lines.len()), "{}", output.stderr);
    output.stdout.lines().map(|answer| serde_json::from_str(answer).unwrap()).collect()
}

fn nested(open: &str, inner: &str, close: &str, levels: usize) -> String {
    open.repeat(levels) + inner + &close.repeat(levels)
}

const NESTINGS: [(&str, &str); 7] = [
    ("echo $(", ")"),
    ("( ", " )"),
    ("{ ", "; }"),
    ("if true; then ", "; fi"),
    ("for i in 1; do ", "; done"),
    ("cat <(", ")"),
    ("env ", ""),
];

#[test]
fn a_megabyte_and_64_levels_are_read_in_full() {
    let mut lines: Vec<_> = NESTINGS.iter().map(|(open, close)| nested(open, "git reset --hard", close, 64)).collect();
    lines.push(format!("echo '{}'; git reset --hard", "x".repeat(1 << 20)));
    lines.push(format!("echo {}; git reset --hard", "word ".repeat((1 << 20) / 5)));
    lines.push("echo abcdefgh; ".repeat((1 << 20) / 15) + "git reset --hard");
    lines.push("ls | ".repeat(20_000) + "git reset --hard");
    lines.push(format!("{{ {} git reset --hard; }}", "true && ".repeat(20_000)));
    for (line, verdict) in lines.iter().zip(confined(&Sandbox::new(), &lines)) {
        assert!(verdict["parsed"] == true && rules_of(&verdict).contains(&"git.reset-hard"), "{}", &line[..40]);
    }
}

#[test]
fn past_a_limit_the_verdict_is_tier_3_with_the_reason() {
    let mut lines: Vec<_> = NESTINGS.iter().map(|(open, close)| nested(open, "ls", close, 10_000)).collect();
    lines.extend([
        format!("echo {}", "x".repeat(20 << 20)),
        nested("echo ${a:-", "x", "}", 10_000),
        nested("echo $((", "1", "))", 10_000),
        format!("echo {}", nested("{a,", "b", "}", 10_000)),
        format!("find . {}", nested("\\( ", "-true", " \\)", 10_000)),
        format!("if a; then b; {} fi", "elif a; then b; ".repeat(10_000)),
        "eval ".repeat(10_000) + "ls",
        "$(".repeat(5000),
        format!("echo {}", "{a,b}".repeat(40)),
        "echo {1..99999999999}".into(),
        format!("a=xx; {} echo $a", "a=$a$a; ".repeat(60)),
        nested("for i in 1 2 3 4 5 6 7 8 9; do ", ":", "; done", 30),
        (0..40).map(|level| format!("f{level}() {{ f{0}; f{0}; }}; ", level + 1)).collect::<String>()
            + "f40() { :; }; f0",
        String::from_iter((0..90).map(|level| {
            format!("f{level}() {}; ", nested("{ : && : | ", &format!("f{}", level + 1), "; } >/dev/null", 40))
        })) + "f0",
        "psql -f large.sql".into(),
    ]);
    let sandbox = Sandbox::new();
    sandbox.write("large.sql", "SELECT 1;\n".repeat(220_000) + "DROP TABLE users;");
    for (line, verdict) in lines.iter().zip(confined(&sandbox, &lines)) {
        assert!(
            verdict["tier"] == 3 && rules_of(&verdict).contains(&"line.limit"),
            "{}: {:?}",
            &line[..16],
            rules_of(&verdict)
        );
    }
}

#[test]
fn scripts_that_loop_or_block_are_not_followed_for_ever() {
    let sandbox = Sandbox::new();
    sandbox.write("self.sh", ". ./self.sh\n").write("again.sh", "[ -n \"$1\" ] || exec sh again.sh x\n");
    sandbox
        .write("Makefile", "A = $(A)$(A)\nall: all\n\t$(MAKE) all\n")
        .write("package.json", r#"{"scripts": {"a": "npm run a"}}"#);
    sandbox.sh("mkfifo pipe && ln -s loop loop").ok();
    assert!(rules_of(&verdict(&sandbox, "sh self.sh")).contains(&"line.limit"));
    assert!(rules_of(&verdict(&sandbox, "sh pipe")).contains(&"line.unresolved"));
    for line in ["sh again.sh", "make", "npm run a", "rm -rf loop/x", "make -f pipe", "cat pipe | sort > out"] {
        assert_eq!(verdict(&sandbox, line)["tier"], 1, "{line}");
    }
}

#[test]
fn mangled_lines_never_crash() {
    let cases = [
        include_str!("cases/shell.txt"),
        include_str!("cases/files.txt"),
        include_str!("cases/git.txt"),
        include_str!("cases/tools.txt"),
    ];
    let samples: Vec<Vec<char>> = cases
        .iter()
        .flat_map(|file| file.lines())
        .filter_map(|row| Some(row.split_once(' ')?.1.chars().collect()))
        .collect();
    let signs: Vec<char> = "'\"`\\$(){}[]<>|&;*~#=-/:%, é\0".chars().collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mangle = |_| {
        let mut line = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..=line.len());
            match random.u8(..4) {
                0 => line.truncate(at),
                1 => _ = line.drain(at..random.usize(at..=line.len())),
                2 => line.insert(at, *random.choice(&signs).unwrap()),
                _ => _ = line.splice(at..at, random.choice(&samples).unwrap().iter().copied()),
            }
        }
        String::from_iter(line)
    };
    let lines: Vec<_> = (0..6000).map(mangle).collect();
    let verdicts = verdicts(&shop(), &lines);
    assert!(verdicts.iter().all(|verdict| verdict["parsed"] == true || verdict["tier"] == 3));
    assert!(verdicts.iter().filter(|verdict| verdict["parsed"] == true).count() > 3000);
}

#[test]
fn a_glob_padded_with_slashes_still_finds_its_matches() {
    let sandbox = shop();
    (0..500).for_each(|number| _ = sandbox.write(format!("many/{number}/inner/file"), ""));
    let padding = "/".repeat(30_000);
    let lines = [format!("rm -rf many{padding}*{padding}*"), format!("ls many/*/{}*", "./".repeat(30_000))];
    let verdicts = confined(&sandbox, &lines);
    assert_eq!(rules_of(&verdicts[0]), ["file.remove-tree"]);
    assert!(rules_of(&verdicts[1]).contains(&"line.limit"));
}

#[test]
fn a_line_of_countless_small_pieces_is_stopped_in_little_memory() {
    for piece in ["a;", "a|", "a ", "$a", "'a'b", "`a`", ">a"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("/bin/sh");
        command.args(["-c", "ulimit -v 200000 2>/dev/null; exec lanekeeper check --batch"]);
        Output::with_input(&mut command, piece.repeat(2_000_000 / piece.len()) + "a\n").ok().says("line.limit");
    }
}

#[test]
fn a_payload_of_countless_small_values_gets_an_answer() {
    let sandbox = Sandbox::new();
    let rows = format!(r#"{{"rows":[{}0]}}"#, r#"{"a":1},"#.repeat(1_500_000));
    let text = serde_json::json!({"file_path": "rows.json", "content": rows}).to_string();
    let cases =
        [("mcp__db__insert", &rows, 2), ("mcp__db__insert", &Value::from(&*rows).to_string(), 2), ("Write", &text, 0)];
    for (tool, input, code) in cases {
        let payload = format!(r#"{{"hook_event_name":"PreToolUse","tool_name":"{tool}","tool_input":{input}}}"#);
        let mut command = sandbox.command("/bin/sh");
        command.args(["-c", "ulimit -v 400000 2>/dev/null; exec lanekeeper hook claude"]);
        Output::with_input(&mut command, payload).exits(code).says(if code == 0 { "" } else { "values" });
    }
}

#[test]
fn a_commit_is_sealed_where_a_pack_is_too_large_to_map() {
    let sandbox = Sandbox::new();
    let script = "git config core.compression 0; git config core.bigFileThreshold 1m
        head -c 300000000 /dev/zero >large; git add large; ulimit -v 250000 2>/dev/null
        lanekeeper run -- git commit -qm Large && lanekeeper verify --require-seal 'HEAD^!'";
    sandbox.sh(script).ok();
}
