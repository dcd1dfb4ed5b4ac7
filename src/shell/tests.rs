//! The syntax tree of each line, written compactly.

use super::*;

fn join<T>(items: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(separator)
}

fn word(Word(parts): &Word) -> String {
    join(parts, "", |part| match part {
        Part::Bare(text) => text.to_string(),
        Part::Quoted(text) => format!("'{text}'"),
        Part::Parameter { parameter, .. } => {
            let operand = parameter.operation.as_ref().map(|(_, operand)| format!(":{}", word(operand)));
            format!("${{{}{}}}", parameter.name, operand.unwrap_or_default())
        }
        Part::Substitution { script, .. } => format!("$({})", join(&script.commands, "; ", tree)),
        Part::Process(script) => format!("<({})", join(&script.commands, "; ", tree)),
        Part::Opaque(inner) => format!("opaque({})", word(inner)),
        Part::Array(items) => format!("array({})", join(items, " ", word)),
    })
}

fn redirects(all: &[Redirect]) -> String {
    join(all, "", |Redirect { descriptor, kind }| {
        let (sign, target) = match kind {
            RedirectKind::Read(file) => ("<", Some(file)),
            RedirectKind::Replace(file) => (">", Some(file)),
            RedirectKind::Append(file) => (">>", Some(file)),
            RedirectKind::Duplicate(target) => (">&", Some(target)),
            RedirectKind::HereString(text) => ("<<<", Some(text)),
            RedirectKind::Heredoc(body) => ("<<", body.get()),
        };
        format!(" {descriptor}{sign}{}", target.map(word).unwrap_or_default())
    })
}

fn tree(command: &Command) -> String {
    match command {
        Command::Simple(Simple { words, redirects: all, negated }) => {
            format!("{}[{}{}]", if *negated { "!" } else { "" }, join(words, " ", word), redirects(all))
        }
        Command::Pipeline(stages) => format!("pipe({})", join(stages, ", ", tree)),
        Command::Chain(links) => join(links, " ", |(connector, link)| format!("{connector:?}({})", tree(link))),
        Command::Sequence(commands) => format!("{{{}}}", join(commands, "; ", tree)),
        Command::Subshell(inner) => format!("sub({})", tree(inner)),
        Command::Background(inner) => format!("bg({})", tree(inner)),
        Command::If { condition, then, otherwise } => {
            format!("if({}, {}, {})", tree(condition), tree(then), tree(otherwise))
        }
        Command::Loop(body) => format!("loop{}", tree(body)),
        Command::For { name, words, body } => format!("for({name}, {}, {})", join(words, " ", word), tree(body)),
        Command::Case { subject, arms } => {
            let arms = join(arms, "", |(patterns, body)| format!(", {}: {}", join(patterns, "|", word), tree(body)));
            format!("case({}{arms})", word(subject))
        }
        Command::Function { name, body } => format!("fn({name}, {})", tree(body)),
        Command::Redirected(inner, all) => tree(inner) + &redirects(all),
    }
}

#[test]
fn valid_lines_have_these_trees() {
    let cases = [
        ("a | b && c || d & e; f # g", "bg(And(pipe([a], [b])) And([c]) Or([d])); [e]; [f]"),
        ("a &&\n\n b |&\n c", "And([a]) And(pipe([b], [c]))"),
        ("echo if then } done", "[echo if then } done]"),
        ("{ a; { b; } } 2>&1", "{[a]; {[b]}} 2>&1"),
        ("( ( a ) ); ((b); c)", "sub(sub([a])); sub({sub([b]); [c]})"),
        ("((i++)) >x", "[let opaque('i++') 1>x]"),
        ("if a; then b; elif c\nthen d; else e; f; fi", "if([a], [b], if([c], [d], {[e]; [f]}))"),
        ("if [[ a < b ]] then (c) fi", "if([[[ a < b ]]], sub([c]), {})"),
        ("until a; do\\\n b & done <x", "loop{[a]; bg([b])} 0<x"),
        ("for i in a do; do b; done", "for(i, a do, [b])"),
        ("for i do a; done; select j\nin\n{ b; }", "for(i, ${@}, [a]); for(j, , [b])"),
        ("for ((;;)) do a; done", "for(_, opaque(';;'), [a])"),
        ("case $x in (a|b) c;; d) ;& *) e; f\nesac", "case(${x}, a|b: [c], d: {}, *: {[e]; [f]})"),
        ("echo $(case a in a) b;;& esac) <()", "[echo $(case(a, a: [b])) <()]"),
        ("f() { a; } >x; function g\n(b)", "fn(f, {[a]} 1>x); fn(g, sub([b]))"),
        ("function f ( ) if a; then b; fi", "fn(f, if([a], [b], {}))"),
        ("coproc a b; coproc N { c; }; coproc (d)", "bg([a b]); bg({[c]}); bg(sub([d]))"),
        ("time -p a | time b; time -v c; time", "pipe([a], [time b]); [time -v c]; {}"),
        ("time -- a; time -p -- b", "[a]; [b]"),
        ("! a; ! time ! b; ! (c)", "![a]; [b]; {sub([c])}"),
        ("a=(1\n2) b", "[a=array(1 2) b]"),
        ("cat <<D\n`a`\n  $(b)\nD", "[cat 0<<$([a])'\n  '$([b])'\n']"),
        ("cat <<'A' <<-B; c\n$(a)\nA\n\tb\n\tB\nd", "[cat 0<<'$(a)\n' 0<<'b\n']; [c]; [d]"),
        ("if cat <<D; then\nfi\nD\na; fi", "if([cat 0<<'fi\n'], [a], {})"),
        ("echo ${Y:-`a`}", "[echo ${Y:$([a])}]"),
        ("rm >/dev/null -rf x", "[rm -rf x 1>/dev/null]"),
        ("r\\\nm \\", "[rm '\\']"),
        ("echo 99999999999999>x", "[echo 4294967295>x]"),
    ];
    for (line, expected) in cases {
        let script = parse(line.as_bytes());
        assert_eq!((join(&script.commands, "; ", tree).as_str(), script.error), (expected, None), "{line}");
    }
}

#[test]
fn what_bash_refuses_is_read_as_zsh() {
    let cases = [
        ("a *.txt(N) b/*.rs(.om[1,3]) *.(c|h)", "[a *.txt b/*.rs *.{c,h}]"),
        ("a b/c(:h) *.x(D)", "[a opaque()b/c opaque()*.x]"),
        ("a =(b) &| c", "bg([a <([b])]); [c]"),
        ("for i (a b) c $i && d; e", "for(i, a b, And([c ${i}]) And([d])); [e]"),
        ("for i in a b; c", "for(i, a b, [c])"),
        ("for k v (a b); do c; done", "for(k, a b, for(v, a b, [c]))"),
        ("foreach i (a b)\nc\nend", "for(i, a b, {[c]})"),
        ("repeat 3 { a; b }; repeat 2 do c; done", "for(_, 3, {[a]; [b]}); for(_, 2, [c])"),
        ("{ a } always { b }", "{[a]; [b]}"),
        (
            "() { a $1 } b; function { c }",
            "{fn((anonymous), {[a ${1}]}); [(anonymous) b]}; {fn((anonymous), {[c]}); [(anonymous)]}",
        ),
        ("if [[ a ]] { b } else { c }", "if([[[ a ]]], {[b]}, [c])"),
        ("while (( a )) { b }; f() c", "loop{[let opaque(' a ')]; {[b]}}; fn(f, [c])"),
        // bash runs the first line before it meets the second.
        ("{ a } always { b; }\nc d(N)", "{[a } always { b]}; [c d]"),
    ];
    for (line, expected) in cases {
        let script = parse(line.as_bytes());
        assert_eq!((join(&script.commands, "; ", tree).as_str(), script.error), (expected, None), "{line}");
    }
}

#[test]
fn invalid_lines_are_refused() {
    let lines = "; a, a;;, a & ; b, a &&, a | | b, a | ! b, a && fi, (), { }, (a) b, a (b), { a; } b, \
        { { a; } >x }, if a; fi, if a; then fi, if a; then b; else fi, if a; then b; done, while a; do done, \
        for i in a do b; done, for; do a; done, case a in b c) d;; esac, case a in b) c esac, case a b) esac, \
        f(), >x f() { a; }, function f, coproc, coproc fi (a), a >, in, echo $(a; fi), \
        a *(e:'b':), a *.c(+b), a *.c(P:b:), a b(c d), for i (a, { a } always";
    for line in lines.split(", ") {
        assert_eq!(parse(line.as_bytes()).error, Some(Error::Syntax), "{line}");
    }
    assert_eq!(parse(b"cat <<\"\" $(").error, Some(Error::Unclosed("a `$(`")));
    assert_eq!(parse(&[b'('; 25]).error, Some(Error::Syntax));
}

#[test]
fn the_commands_before_an_error_are_kept() {
    assert_eq!(join(&parse(b"a; b\nif c; then d").commands, "; ", tree), "[a]; [b]");
}

#[test]
fn depth_and_looking_ahead_are_bounded() {
    for piece in ["( ", "{ ", "f() { ", "coproc { ", "case a in a) ", "while ", "$(", "(( '(((' ) ); "] {
        assert_eq!(parse(piece.repeat(10_000).as_bytes()).error, Some(Limit::Depth.into()), "{piece}");
    }
}

#[test]
fn a_line_spells_out_each_command_that_it_lists() {
    let has = |line: &str| parse(line.as_bytes()).commands.iter().any(|it| it.spells_out(&[b"up", b"a b"]));
    for line in ["up 'a b'; x", "x\nup a\\ b 2>&1|y", "x&&(A=1 up \"a b\")"] {
        assert!(has(line), "{line}");
    }
    for line in ["up a b", "up 'a b' c", "echo up 'a b'", "up \"a b$c\""] {
        assert!(!has(line), "{line}");
    }
}
