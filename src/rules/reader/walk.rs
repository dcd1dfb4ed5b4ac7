//! Control flow and functions.
//!
//! Every branch of a typed line is read. Afterwards, whatever the branches disagree on is unknown.

use std::mem;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::forks::forks_without_end;
use super::order::Order;
use super::scope::Variable;
use super::state::COMMAND;
use super::{Reader, Stream};
use crate::rules::Origin;
use crate::rules::families::general::FORK_BOMB;
use crate::rules::families::own;
use crate::rules::text::{HOLE, Text, listed, unknown, without_version};
use crate::shell::{Assignment, Command, Connector, Limit, Part, Pattern, RedirectKind, Simple, Word};

/// A longer loop is read once, with what its items have in common.
const MAX_ROUNDS: usize = 1000;
/// Each function may nest as deep as a line does, so this is what bounds the stack.
const MAX_OPEN_COMMANDS: usize = 8 * crate::shell::MAX_DEPTH;

impl Reader<'_> {
    pub(super) fn sequence(&mut self, commands: &[Command], input: &Stream) -> Stream {
        let mut output = Stream::default();
        for command in commands {
            output.append(self.command(command, input));
            if let Some(folder) = self.scope.stranded_in.take().filter(|_| !self.scope.stops_on_error) {
                self.scope.cwd = folder;
            }
        }
        self.scope.status = None;
        output
    }

    fn command(&mut self, command: &Command, input: &Stream) -> Stream {
        if self.open_commands > MAX_OPEN_COMMANDS {
            self.exceed(Limit::Depth);
            return Stream::unknown();
        } else if !self.spend(COMMAND + input.text.len() / 16) {
            return Stream::unknown();
        }
        self.open_commands += 1;
        let output = self.by_kind(command, input);
        self.open_commands -= 1;
        output
    }

    fn by_kind(&mut self, command: &Command, input: &Stream) -> Stream {
        if forks_without_end(command) {
            self.remark(&FORK_BOMB, b"", "a loop that starts jobs and never waits".into());
        }
        match command {
            Command::Simple(simple) => match self.program_choices(simple) {
                Some((name, variable)) => self.with_each_choice(simple, name, variable, input),
                None => self.simple(simple, input),
            },
            Command::Sequence(commands) => self.sequence(commands, input),
            Command::Chain(links) => self.chain(links, input),
            Command::Pipeline(stages) => self.in_order(Order::Together, |reader| reader.pipeline(stages, input)),
            Command::Subshell(inner) => self.nested(|reader| reader.apart(|reader| reader.command(inner, input))),
            Command::Background(inner) => {
                self.in_order(Order::Background, |reader| reader.pipeline(std::slice::from_ref(inner), input))
            }
            Command::If { condition, then, otherwise } => {
                self.nested(|reader| reader.conditional(condition, then, otherwise, input))
            }
            Command::Loop(body) => {
                self.in_order(Order::Repeated, |reader| reader.nested(|reader| reader.repeat(body, input)))
            }
            Command::For { name, words, body } => self
                .in_order(Order::Repeated, |reader| reader.nested(|reader| reader.for_each(name, words, body, input))),
            Command::Case { subject, arms } => self.nested(|reader| reader.case(subject, arms, input)),
            Command::Function { name, body } => {
                Rc::make_mut(&mut self.scope.functions).insert(name.clone(), body.clone());
                Stream::default()
            }
            Command::Redirected(inner, redirects) => {
                self.redirected(redirects, input, |reader, input| reader.command(inner, input))
            }
        }
    }

    fn pipeline(&mut self, stages: &[Command], input: &Stream) -> Stream {
        let mut flow = input.clone();
        for (index, stage) in stages.iter().enumerate() {
            flow = self.apart(|reader| {
                reader.scope.is_concurrent = true;
                reader.scope.is_captured |= index + 1 < stages.len();
                reader.command(stage, &flow)
            });
        }
        self.scope.status = None;
        flow
    }

    /// The last command's status, where it may rule a branch out: in a script, whose options guard its dangers.
    fn settled(&self) -> Option<bool> {
        self.scope.status.filter(|_| self.scope.origin == Origin::Script)
    }

    /// Commands are taken to succeed, as their author expects, unless they are tests.
    fn chain(&mut self, links: &[(Connector, Command)], input: &Stream) -> Stream {
        let mut output = Stream::default();
        let mut if_test_failed = None;
        for (index, (connector, link)) in links.iter().enumerate() {
            if index > 0 && self.settled() == Some(*connector == Connector::Or) {
                continue;
            }
            let before = if index == 0 { Some(true) } else { self.scope.status };
            if *connector == Connector::And {
                output.append(self.command(link, input));
                self.scope.status = self.scope.status.filter(|succeeded| !succeeded || before == Some(true));
                if if_test_failed.is_none() && is_test(link) && self.settled().is_none() && index + 1 < links.len() {
                    if_test_failed = Some(self.snapshot());
                }
                continue;
            }
            let mut if_succeeded = self.snapshot();
            if let Some(scope) = if_test_failed.take() {
                self.scope = scope;
            }
            if let Some(folder) = self.scope.stranded_in.take() {
                self.scope.cwd = folder;
            }
            let fallback = self.command(link, input);
            if !fallback.is_empty() && !name_one_program(&output, &fallback) {
                output.append(Stream { text: unknown(), ..fallback });
            }
            if self.scope.has_left {
                if_succeeded.stranded_in = None;
            } else if if_succeeded.stranded_in.is_some() || before == Some(false) {
                self.scope.status = self.scope.status.filter(|_| before == Some(false));
                continue;
            }
            self.scope.merge(if_succeeded);
        }
        if let Some(scope) = if_test_failed {
            self.scope.merge(scope);
            output.text = if output.is_empty() { output.text } else { unknown() };
        }
        output
    }

    fn conditional(&mut self, condition: &Command, then: &Command, otherwise: &Command, input: &Stream) -> Stream {
        self.command(condition, input);
        let stranded_in = self.scope.stranded_in.take();
        match (self.settled(), stranded_in) {
            (Some(true), _) => self.command(then, input),
            (Some(false), _) => self.command(otherwise, input),
            (None, Some(folder)) => {
                self.apart(|reader| reader.command(then, input));
                self.scope.cwd = folder;
                self.command(otherwise, input)
            }
            (None, None) => self.either(&[then, otherwise], input),
        }
    }

    fn either(&mut self, branches: &[&Command], input: &Stream) -> Stream {
        let start = self.snapshot();
        let mut output = Stream::default();
        for (index, branch) in branches.iter().enumerate() {
            self.spend(start.size() * 4);
            let earlier = mem::replace(&mut self.scope, start.clone());
            output.append(self.command(branch, input));
            if index > 0 {
                self.scope.merge(earlier);
            }
        }
        if branches.len() > 1 && !output.is_empty() {
            output.text = unknown();
        }
        output
    }

    fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, Command)], input: &Stream) -> Stream {
        let subject = self.expand_whole(subject);
        let nothing = Command::Sequence(Vec::new());
        let (mut branches, mut is_covered) = (Vec::new(), false);
        for (patterns, body) in arms {
            let patterns: Vec<_> = patterns.iter().map(|pattern| self.expand_pattern(pattern)).collect();
            let is_open =
                self.scope.origin == Origin::Typed || !subject.is_known() || patterns.iter().any(|it| !it.is_known());
            let matches =
                |pattern: &BString| pattern == "*" || (subject.is_known() && Pattern::new(pattern).matches(&subject));
            let is_taken = patterns.iter().any(matches);
            if is_open || (is_taken && !is_covered) {
                branches.push(body);
            }
            is_covered |= is_taken;
        }
        branches.extend((!is_covered).then_some(&nothing));
        self.either(&branches, input)
    }

    fn repeat(&mut self, body: &Command, input: &Stream) -> Stream {
        let start = self.snapshot();
        let mut output = Stream::default();
        let lines: Vec<_> = input.text.lines_with_terminator().take(MAX_ROUNDS + 1).collect();
        if (2..=MAX_ROUNDS).contains(&lines.len()) {
            for line in lines {
                output.append(self.command(body, &Stream { text: line.into(), ..input.clone() }));
            }
        } else {
            // A loop that shifts its arguments goes round once for each.
            let mut left = usize::MAX;
            while self.scope.arguments.len() < left && (left == usize::MAX || self.scope.arguments.len() > 1) {
                left = self.scope.arguments.len();
                output.append(self.command(body, input));
            }
        }
        self.scope.has_left = start.has_left;
        let differs = |(name, old): (&BString, &Variable)| self.scope.variables.get(name) != Some(old);
        let has_moved_on = self.scope.cwd != start.cwd
            || start.variables.iter().filter(|(_, old)| old.values != [unknown()]).any(differs);
        self.scope.merge_after_loop(start);
        if has_moved_on {
            self.apart(|reader| reader.command(body, input));
        }
        output
    }

    fn for_each(&mut self, name: &[u8], words: &[Word], body: &Command, input: &Stream) -> Stream {
        let mut items = self.expand_all(words);
        let taint = self.taint;
        if items.len() > MAX_ROUNDS {
            let shared = |item: &BString| item.iter().zip(items[0].iter()).take_while(|(a, b)| a == b).count();
            let length = items.iter().map(shared).min().unwrap_or(0);
            items = vec![[&items[0][..length], &[HOLE]].concat().into()];
        }
        // A glob that matches nothing now may match once earlier commands have run, so no list counts as empty.
        if items.is_empty() {
            items.push(unknown());
        }
        let had_left = self.scope.has_left;
        let mut output = Stream::default();
        for item in items {
            self.assign(name, vec![item], taint);
            output.append(self.command(body, input));
            self.scope.has_left = had_left;
        }
        output
    }

    /// The variable that names the program, if branches have left it one of a few.
    fn program_choices<'s>(&self, simple: &'s Simple) -> Option<(&'s BString, Variable)> {
        let word = simple.words.iter().find(|word| word.assignment().is_none())?;
        let parameter = word.0.iter().find_map(|part| match part {
            Part::Parameter { parameter, .. } => Some(parameter),
            _ => None,
        })?;
        let variable = self.scope.variables.get(&parameter.name).filter(|variable| !variable.choices.is_empty())?;
        Some((&parameter.name, variable.clone()))
    }

    fn with_each_choice(&mut self, simple: &Simple, name: &[u8], variable: Variable, input: &Stream) -> Stream {
        let start = self.snapshot();
        let mut output = Stream::unknown();
        for (index, choice) in variable.choices.iter().enumerate() {
            let earlier = mem::replace(&mut self.scope, start.clone());
            self.assign(name, vec![choice.clone()], variable.taint);
            output.taint.add(self.simple(simple, input).taint);
            if index > 0 {
                self.scope.merge(earlier);
            }
        }
        output
    }

    fn simple(&mut self, simple: &Simple, input: &Stream) -> Stream {
        let assignments: Vec<_> = simple.words.iter().map_while(Word::assignment).collect();
        let words = &simple.words[assignments.len()..];
        let outer_taint = mem::take(&mut self.taint);
        let argv = self.expand_command(words);
        let taint = self.taint;
        let mut hidden = Vec::new();
        for assignment in &assignments {
            let name = &assignment.name;
            let old = self.scope.variables.get(name).cloned();
            self.apply(assignment);
            if !argv.is_empty() {
                Rc::make_mut(&mut self.scope.variables).entry(name.clone()).or_default().exported = true;
                hidden.push((name, old));
            }
        }
        self.scope.status = None;
        let reads_file = matches!(&simple.redirects[..], [only] if matches!(only.kind, RedirectKind::Read(_)));
        let output = self.redirected(&simple.redirects, input, |reader, input| {
            reader.taint = taint;
            match argv.first().and_then(|name| reader.scope.functions.get(name)).cloned() {
                Some(body) => reader.nested(|reader| reader.function(&body, &argv, input)),
                // `$(< file)` is the file's content.
                None if simple.words.is_empty() && reads_file => input.clone(),
                None => reader.run(&argv, input),
            }
        });
        for (name, old) in hidden.into_iter().rev() {
            self.scope.restore(name, old);
        }
        self.scope.status = self.scope.status.map(|succeeded| succeeded != simple.negated);
        self.taint = outer_taint;
        output
    }

    pub(super) fn apply(&mut self, assignment: &Assignment) {
        let name = &assignment.name;
        self.taint = Default::default();
        let (mut values, is_array) = self.expand_value(&assignment.value);
        if assignment.appends {
            let mut old = self.lookup(name).unwrap_or_default();
            match old.first_mut().filter(|_| !is_array) {
                Some(first) => first.extend_from_slice(&values.concat()),
                None => old.append(&mut values),
            }
            self.spend(old.iter().map(|value| value.len() + 1).sum());
            values = old;
        }
        if own::is_guard_variable(name, values.first(), self) {
            self.remark(&own::SWITCH_OFF, &[name, &b"="[..], &values.concat()].concat(), name.shown());
        }
        self.assign(name, values, self.taint);
    }

    fn function(&mut self, body: &Command, argv: &[BString], input: &Stream) -> Stream {
        let name = &argv[0];
        // The second round is read too, since its arguments may differ.
        if self.open_functions.iter().filter(|open| *open == name).count() > 1 {
            if self.scope.is_concurrent && argv.len() == 1 {
                self.remark(&FORK_BOMB, name, name.shown());
            }
            return Stream::unknown();
        }
        let arguments = self.scope.arguments.iter().take(1).chain(&argv[1..]).cloned().collect();
        let outer_arguments = mem::replace(&mut self.scope.arguments, Rc::new(arguments));
        let (outer_hidden, had_left) = (mem::take(&mut self.scope.hidden), self.scope.has_left);
        self.open_functions.push(name.clone());
        let output = self.command(body, input);
        self.open_functions.pop();
        for (name, old) in mem::replace(&mut self.scope.hidden, outer_hidden).iter().rev() {
            self.scope.restore(name, old.clone());
        }
        self.scope.arguments = outer_arguments;
        self.scope.has_left = had_left || (self.scope.has_left && listed("die fail fatal abort error usage", name));
        output
    }
}

/// Whether a command is there to ask a question, so that either answer is expected.
fn is_test(command: &Command) -> bool {
    let Command::Simple(simple) = command else { return matches!(command, Command::Pipeline(_)) };
    let name = simple.words.first().and_then(Word::as_bare).unwrap_or_default();
    simple.negated || listed("[ [[ test false grep rg command which type hash let cmp diff pgrep", name)
}

/// As in `command -v python3 || command -v python`, where either answer meets the same rules.
fn name_one_program(located: &Stream, fallback: &Stream) -> bool {
    let [first, second] = [located, fallback].map(|stream| stream.text.trim_end());
    let [name, other] = [first, second].map(|path| without_version(path.base_name().text()));
    first.starts_with(&[HOLE, b'/']) && second.find_byteset(b" \t\n").is_none() && !name.is_empty() && name == other
}
