//! Real bash is the oracle: whatever it runs, we found, or else marked as doubt.
//!
//! The generated lines run only `probe`, a stub that logs its arguments.

use fastrand::Rng;

use super::{rules_of, verdicts};
use crate::sandbox::{Output, Sandbox, skip};

const WORDS: &[&str] = &[
    "a",
    "'b c'",
    "\"d e\"",
    "f\\ g",
    "''",
    "$v",
    "\"$v\"",
    "${v}x",
    "\"${e:-h i}\"",
    "${e:-j k}",
    "${v:+l}",
    "$e",
    "\"$e\"",
    "${p%/*}",
    "${p##*/}",
    "{m,n}o",
    "{1..3}",
    "q{,.r}",
    "'{s,t}'",
    "*.txt",
    "'*.txt'",
    "?.txt",
    "[a-b].*",
    "*.none",
    "d*/",
    "~",
    "~/u",
    "'~'",
    "$'\\x41 B'",
    "\"${list[@]}\"",
    "${list[1]}",
    "\"${list[*]}\"",
    "\"$@\"",
    "$1",
    "w\\\nx",
    "y#z",
    "$(echo a b)",
    "\"$(echo a b)\"",
    "`echo c`",
    "$(printf '%s-' a b)",
    "\"a'b\"",
    "\"\\$v\"",
    "$(basename $p)",
    "$PWD",
    "2>/dev/null",
    "</dev/null",
    "done",
    "a=b",
    "{}",
    "$",
];

/// `@` is a command, and `#` is a command as one quoted word.
const SHAPES: &[&str] = &[
    "@; @",
    "@\n@",
    "@ && @",
    "{ @; } || { @; }",
    "{ @; } | { @; }",
    "( @ )",
    "{ @; }",
    "{ @; } & wait",
    "! { @; }",
    "if @; then @; else @; fi",
    "if false; then @; elif @; then @; fi",
    "for v in 1 '2 3'; do @; done",
    "while @; do @; break; done",
    "case $v in x) @;; *) @;; esac",
    "case a in (a|b) @ ;& c) @ ;; esac",
    "f() { @; }; f 'p q' r",
    "v=new; @",
    "e=set; @",
    "(v=inner); @",
    "list+=(z); @",
    "set -- s t; shift; @",
    "cd dir; @; cd ..",
    "(cd dir && @)",
    "cd nowhere 2>/dev/null; @",
    "false && v=never; @",
    "true || v=never; @",
    ": $( @ )",
    ": \"${e:-$( @ )}\"",
    "x=$( @ )",
    "cat <( @ )",
    "[[ -n $( @ ) ]]",
    ": $(( 1 + 0$( @ ) ))",
    "{ cat <<D\n  $( @ )\nD\n}",
    "{ cat <<'D'; @\n$(probe never)\nD\n}",
    "eval #",
    "bash -c #",
    "bash -c # zero one",
    "echo # | bash",
    "bash <<< #",
    "( trap # EXIT )",
    "v=passed env bash -c #",
    "echo x | { read v; @; }",
];

fn command(random: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        let start = *random
            .choice(&["probe", "probe", "'probe'", "pr\\obe", "A=1 probe", "command probe", "env probe"])
            .unwrap();
        return (0..random.usize(1..4)).fold(start.to_owned(), |line, _| line + " " + random.choice(WORDS).unwrap());
    }
    let shape = *random.choice(SHAPES).unwrap();
    let fill = |sign| match sign {
        '@' | '#' => {
            let levels = random.usize(..depth);
            let inner = command(random, levels);
            if sign == '#' { shell_words::quote(&inner).into_owned() } else { inner }
        }
        other => other.to_string(),
    };
    shape.chars().map(fill).collect()
}

/// Whether a command that we found is one that bash ran. `…` in ours stands for any text, in any number of words.
fn covers(found: &[String], ran: &[&str]) -> bool {
    if !found.iter().any(|word| word.contains('…')) {
        return found == ran;
    }
    let (found, ran) = (found.concat(), ran.concat());
    found.split('…').try_fold(&*ran, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

#[test]
fn every_command_that_bash_runs_is_found() {
    let sandbox = Sandbox::empty();
    if sandbox.sh("bash -c 'case a in a) ;& esac'").code != Some(0) {
        return skip("needs bash 4 or later");
    }
    sandbox.write("a.txt", "").write("b c.txt", "").write("dir/c.txt", "");
    sandbox.stub("probe", "printf '%s\\n' \"$(printf '%s\\037' probe \"$@\")\" >> \"$HOME/log\"");
    let mut random = Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let start = "set -- one 'two three'; v='x y'; e=; p=a/b/c; list=(i 'j k'); ";
    let lines: Vec<_> = (0..300).map(|_| start.to_owned() + &command(&mut random, 3)).collect();
    let (mut exact, mut runs, mut wrong) = (0, 0, Vec::new());
    for (line, verdict) in lines.iter().zip(verdicts(&sandbox, &lines)) {
        sandbox.write(sandbox.home.join("log"), "");
        let bash = Output::of(sandbox.command("bash").args(["-c", line]));
        if rules_of(&verdict).iter().any(|rule| rule.starts_with("line.")) {
            if !bash.stderr.contains("syntax error") {
                wrong.push(format!("needless doubt {:?} in: {line}", rules_of(&verdict)));
            }
            continue;
        }
        let findings = verdict["findings"].as_array().unwrap().iter();
        let found: Vec<_> =
            findings.filter_map(|finding| shell_words::split(finding["command"].as_str()?).ok()).collect();
        for run in sandbox.read(sandbox.home.join("log")).lines() {
            let ran: Vec<_> = run.split_terminator('\x1f').collect();
            runs += 1;
            exact += usize::from(found.iter().any(|found| *found == ran));
            if !found.iter().any(|found| covers(found, &ran)) {
                wrong.push(format!("bash ran {ran:?}, we found {found:?} in: {line}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(runs > 400 && exact * 10 > runs * 8, "{exact} of {runs} commands were found word for word");
}

#[test]
fn any_quoting_of_a_word_reads_back_as_that_word() {
    let mut random = Rng::with_seed(2);
    let signs: Vec<char> = "ab '\"\\$`*?[]{},~#;&|<>()!=é".chars().collect();
    let (words, lines): (Vec<String>, Vec<String>) = (0..2000)
        .map(|_| {
            let word: String = (0..random.usize(1..8)).map(|_| *random.choice(&signs).unwrap()).collect();
            let spell = |sign: char| match random.u8(..4) {
                0 if sign != '\'' => format!("'{sign}'"),
                1 if !"\"\\$`".contains(sign) => format!("\"{sign}\""),
                2 => format!("$'\\u{:04x}'", u32::from(sign)),
                _ => format!("\\{sign}"),
            };
            let line = format!("probe {}", word.chars().map(spell).collect::<String>());
            (word, line)
        })
        .unzip();
    for ((word, line), verdict) in words.iter().zip(&lines).zip(verdicts(&Sandbox::empty(), &lines)) {
        let found = shell_words::split(verdict["findings"][0]["command"].as_str().unwrap()).unwrap();
        assert_eq!(found, ["probe", word], "{line}");
    }
}
