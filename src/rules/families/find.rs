//! `find` and `fd`.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};

use super::wrappers::run_for;
use crate::rules::FileKind;
use crate::rules::options::Syntax;
use crate::rules::paths::{Depth, FindTest, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::{Text, listed, owned, unknown};
use crate::shell::{Limit, MAX_DEPTH, Pattern};

pub static PROGRAMS: &[Program] = &[code("find bfs", find), code("fd fdfind", fd)];

const TAKES_VALUE: &str = "-amin -anewer -atime -cmin -cnewer -ctime -fstype -gid -group -ilname -inum -iregex -links \
    -lname -mmin -mtime -perm -regex -regextype -samefile -size -uid -used -user -xtype -context -files0-from";

enum FindAction<'a> {
    Print,
    Delete,
    Run(&'a [BString]),
    Write(&'a BString),
    /// Prints something other than paths.
    Report,
}

struct Expression<'a> {
    rest: &'a [BString],
    actions: Vec<FindAction<'a>>,
    depths: (usize, usize),
    /// It names a dialect for its regular expressions.
    has_dialect: bool,
    /// A folder comes after what it holds, which is too late to prune it.
    is_depth_first: bool,
    is_too_deep: bool,
}

impl<'a> Expression<'a> {
    fn eat(&mut self, spellings: &str) -> bool {
        self.rest.first().is_some_and(|next| listed(spellings, next)) && self.rest.split_off_first().is_some()
    }

    fn any(&mut self, level: usize) -> FindTest {
        let mut choices = Vec::new();
        loop {
            let mut tests = Vec::new();
            // A stray `)` is an error to find, and must not hide what follows it from us.
            while self.rest.first().is_some_and(|next| !listed("-o -or ,", next) && (next != ")" || level == 0)) {
                tests.push(self.one(level));
            }
            if self.rest.first().is_some_and(|next| next == ",") {
                tests.push(FindTest::Maybe);
            }
            choices.push(FindTest::All(tests));
            if !self.eat("-o -or ,") {
                return FindTest::Any(choices);
            }
        }
    }

    fn one(&mut self, level: usize) -> FindTest {
        let Some(word) = self.rest.split_off_first().map(|word| word.text().trim()) else { return FindTest::Maybe };
        if level > MAX_DEPTH {
            self.is_too_deep = true;
            return FindTest::Maybe;
        }
        let always = FindTest::All(Vec::new());
        let action = match word {
            "!" | "-not" => return FindTest::Not(self.one(level + 1).into()),
            "(" => {
                let inner = self.any(level + 1);
                self.eat(")");
                return inner;
            }
            "-a" | "-and" | "-true" | "-depth" | "-d" | "-xdev" | "-mount" | "-noleaf" => return always,
            "-regex" | "-iregex" if !self.has_dialect => {
                let Some(regex) = self.rest.split_off_first() else { return FindTest::Maybe };
                return FindTest::regex(&[br"^\(", regex.as_bytes(), br"\)$"].concat(), false, word == "-iregex");
            }
            "-prune" => return if self.is_depth_first { always } else { FindTest::Prune },
            "-empty" => return FindTest::Empty,
            "-print" | "-print0" => FindAction::Print,
            "-ls" => FindAction::Report,
            "-delete" => FindAction::Delete,
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let ends = |at: &usize| {
                    self.rest[*at] == ";" || (self.rest[*at] == "+" && *at > 0 && self.rest[at - 1].contains_str("{}"))
                };
                let (command, rest) = self.rest.split_at((0..self.rest.len()).find(ends).unwrap_or(self.rest.len()));
                self.rest = rest.get(1..).unwrap_or_default();
                FindAction::Run(command)
            }
            _ if listed("-name -iname -path -ipath -wholename -type -maxdepth -mindepth -printf", word)
                || word.starts_with("-fp")
                || word == "-fls" =>
            {
                let Some(value) = self.rest.split_off_first() else { return FindTest::Maybe };
                match word {
                    "-printf" => FindAction::Report,
                    "-fprint" | "-fprint0" | "-fprintf" | "-fls" => FindAction::Write(value),
                    "-maxdepth" | "-mindepth" => {
                        let depth = if word == "-maxdepth" { &mut self.depths.1 } else { &mut self.depths.0 };
                        *depth = value.text().parse().unwrap_or(*depth);
                        return always;
                    }
                    "-type" => return kind_test(value),
                    _ => {
                        return pattern_test(
                            value,
                            word.starts_with("-i"),
                            !word.ends_with("name") || word == "-wholename",
                        );
                    }
                }
            }
            _ => {
                if listed(TAKES_VALUE, word) || word.starts_with("-newer") {
                    self.rest.split_off_first();
                }
                return FindTest::Maybe;
            }
        };
        self.actions.push(action);
        FindTest::Action(self.actions.len() - 1)
    }
}

fn kind_test(letter: &[u8]) -> FindTest {
    match letter {
        b"f" | b"file" => FindTest::Kind(FileKind::File),
        b"d" | b"directory" => FindTest::Kind(FileKind::Folder),
        b"l" | b"symlink" => FindTest::Kind(FileKind::Link),
        _ => FindTest::Maybe,
    }
}

fn pattern_test(text: &[u8], ignores_case: bool, is_path: bool) -> FindTest {
    if !text.is_known() || text.len() > 256 || text == b"*" {
        return FindTest::Maybe;
    }
    let pattern = Pattern::new(&if ignores_case { text.to_lowercase() } else { text.to_vec() });
    if is_path { FindTest::Path { pattern, ignores_case } } else { FindTest::Name { pattern, ignores_case } }
}

fn find(call: &mut ProgramCall) {
    let flags = call.args.iter().take_while(|arg| listed("-H -L -P -E -X -s -x -d -O1 -O2 -O3 --", arg)).count();
    let args = &call.args[flags..];
    let (roots, rest) =
        args.split_at(args.iter().take_while(|arg| !arg.starts_with(b"-") && !listed("( !", arg)).count());
    let has_dialect = call.args.iter().any(|arg| listed("-E -regextype", arg));
    let is_depth_first = call.args.iter().any(|arg| listed("-depth -d -delete", arg));
    let mut expression = Expression {
        rest,
        actions: Vec::new(),
        depths: (0, usize::MAX),
        has_dialect,
        is_depth_first,
        is_too_deep: false,
    };
    let mut test = expression.any(0);
    if expression.is_too_deep {
        return call.reader.exceed(Limit::Depth);
    }
    if expression.actions.is_empty() {
        expression.actions.push(FindAction::Print);
        test = FindTest::All(vec![test, FindTest::Action(0)]);
    }
    let follows = call.args[..flags].iter().any(|flag| flag == "-H" || flag == "-L");
    let spelled = |root: &BString| if follows { [root, &b"/"[..]].concat().into() } else { root.clone() };
    let roots: Vec<BString> = roots.iter().map(spelled).collect();
    act(call, &roots, &Rc::new(test), &expression.actions, expression.depths);
}

fn act(
    call: &mut ProgramCall,
    roots: &[BString],
    test: &Rc<FindTest>,
    actions: &[FindAction],
    (least, most): (usize, usize),
) {
    let here = [".".into()];
    let roots = if roots.is_empty() { &here } else { roots };
    let mut printed = Vec::new();
    for (number, action) in actions.iter().enumerate() {
        for root in roots {
            if !call.reader.spend(crate::rules::reader::ITEM) {
                return;
            }
            let found = call.search(root, test, number, least..=most);
            match action {
                FindAction::Print => printed.push(found),
                FindAction::Report => printed.push(unknown()),
                FindAction::Delete => call.delete(&found, Depth::Entry),
                FindAction::Run(command) => run_for(call, command, b"{}", &found),
                FindAction::Write(file) => drop(call.write(file, WriteKind::Replace)),
            }
        }
    }
    let output = call.output.get_or_insert_default();
    printed.iter().for_each(|line| output.text.extend_from_slice(&[line, &b"\n"[..]].concat()));
}

fn fd(call: &mut ProgramCall) {
    let split = call.args.iter().position(|arg| listed("-x -X --exec --exec-batch", arg)).unwrap_or(call.args.len());
    let syntax = "-e= --extension= -t= --type= -d= --max-depth= -E= --exclude= -S= --size= --changed-within= --changed-before= -j=";
    let options = Syntax::exact(syntax).parse(&call.args[..split]);
    let ending = |ending: &&BStr| pattern_test(&[b"*.", ending.trim_start_with(|c| c == '.')].concat(), true, false);
    let mut tests = vec![FindTest::Maybe];
    let mut one_of = |choices: Vec<FindTest>| tests.extend((!choices.is_empty()).then_some(FindTest::Any(choices)));
    one_of(options.values("-e --extension").iter().map(ending).collect());
    one_of(options.values("-t --type").iter().map(|letter| kind_test(letter)).collect());
    let is_word = |text: &&BStr| {
        !options.has("-p --full-path") && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
    };
    match options.operand(0) {
        Some(glob) if options.has("-g --glob") && !glob.contains(&b'{') => tests.push(pattern_test(glob, true, false)),
        text => tests.extend(
            text.filter(is_word).map(|word| pattern_test(&[b"*", word.as_bytes(), b"*"].concat(), true, false)),
        ),
    }
    tests.push(FindTest::Action(0));
    let mut command: Vec<BString> = call.args.iter().skip(split + 1).take_while(|word| *word != ";").cloned().collect();
    if !command.is_empty() && !command.iter().any(|word| word.contains(&b'{')) {
        command.push("{}".into());
    }
    let roots = owned(options.operands_from(1));
    let action = if command.is_empty() { FindAction::Print } else { FindAction::Run(&command) };
    act(call, &roots, &Rc::new(FindTest::All(tests)), &[action], (1, usize::MAX));
}
