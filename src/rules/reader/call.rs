//! One run of one program, as its rules see it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};

use super::state::COMMAND;
use super::{Made, Reader, Scope, Site, Stream, Taint};
use crate::rules::families::general::{RUN, UNRESOLVED};
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::Last;
use crate::rules::text::{HOLE, Text, bytes_of, spelled, unknown};
use crate::rules::{Actions, Discard, Effect, Origin, Reach, Rule, Step, Tier};
use crate::shell::{Limit, MAX_LENGTH};

/// An effect's detail stops naming targets at about this length.
const DETAIL_LENGTH: usize = 200;

pub struct ProgramCall<'a, 'w> {
    pub reader: &'a mut Reader<'w>,
    /// As it was written, with any folder.
    pub program: &'a BStr,
    /// Without its folder.
    pub name: &'a str,
    pub args: &'a [BString],
    pub input: &'a Stream,
    /// What it prints, if its rules know.
    pub output: Option<Stream>,
    /// What has flowed into its arguments, and what it has read.
    pub taint: Taint,
    effects: Vec<Effect>,
}

impl<'w> Reader<'w> {
    /// Adds a step in which a program runs.
    pub fn with_program(&mut self, argv: &[BString], input: &Stream, judge: fn(&mut ProgramCall)) -> Stream {
        let Some((program, args)) = argv.split_first() else { return Stream::default() };
        if !self.spend(COMMAND + argv.iter().map(|word| word.len() + 16).sum::<usize>()) {
            return Stream::unknown();
        }
        let known = |word: &BString| word.is_known().then(|| OsString::from_vec(word.to_vec()));
        let step = self.begin(argv.iter().map(known).collect(), spelled(argv));
        let taint = self.taint;
        let mut call = ProgramCall::new(self, program.as_bstr(), args, input, taint);
        judge(&mut call);
        let mut output = call.output.take().unwrap_or_else(|| Stream { taint: input.taint, ..Stream::unknown() });
        output.taint.add(call.taint);
        call.end(step);
        output
    }

    /// Adds a step in which no program runs, such as a redirection.
    pub fn without_program<T>(&mut self, text: String, judge: impl FnOnce(&mut ProgramCall<'_, 'w>) -> T) -> T {
        let step = self.begin(Vec::new(), text);
        let input = Stream::default();
        let mut call = ProgramCall::new(self, "".into(), &[], &input, Taint::default());
        let result = judge(&mut call);
        call.end(step);
        result
    }

    fn begin(&mut self, argv: Vec<Option<OsString>>, text: String) -> usize {
        let variables = (!argv.is_empty()).then(|| self.scope.exports());
        self.steps.push(Step { argv, text, cwd: self.scope.known_cwd(), variables, effects: Vec::new() });
        self.steps.len() - 1
    }

    /// What a file would hold by now. It is not opened.
    pub fn content_of(&self, path: &Path) -> Stream {
        match self.made.get(path) {
            Some(Made::File(content)) => content.clone(),
            _ if self.world.entry(path).is_none() && !self.disk_is_stale => Stream::default(),
            _ => Stream { files: vec![path.to_owned()], ..Stream::unknown() },
        }
    }

    /// A stream's text, with the files behind it read. What cannot be read is a hole.
    pub fn text_of(&mut self, stream: &Stream) -> BString {
        if stream.files.is_empty() {
            return stream.text.clone();
        }
        let mut text = BString::default();
        for file in &stream.files {
            let content = self.world.read(file, MAX_LENGTH + 1).unwrap_or_else(|| vec![HOLE]);
            text.extend_from_slice(&content);
            text.push(b'\n');
            if !self.spend(content.len()) {
                break;
            }
        }
        text.extend(stream.text.iter().filter(|byte| **byte != HOLE));
        text
    }
}

impl<'a, 'w> ProgramCall<'a, 'w> {
    fn new(
        reader: &'a mut Reader<'w>,
        program: &'a BStr,
        args: &'a [BString],
        input: &'a Stream,
        taint: Taint,
    ) -> Self {
        let name = program.base_name().text();
        Self { reader, program, name, args, input, output: None, taint, effects: Vec::new() }
    }

    fn end(mut self, step: usize) {
        if self.reader.scope.site == Site::Away {
            for effect in self.effects.iter_mut().filter(|effect| effect.tier > Tier::ReadOnly) {
                (effect.reach, effect.writes, effect.discards) = (Reach::Shared, Vec::new(), Vec::new());
                effect.precautions.clear();
                effect.branches.iter_mut().for_each(|branch| branch.repo = None);
            }
        }
        self.reader.disk_is_stale |= self.effects.iter().any(|effect| effect.tier > Tier::ReadOnly);
        self.reader.steps[step].effects = self.effects;
    }

    pub fn options(&self, syntax: Syntax) -> Options<'a> {
        syntax.parse(self.args)
    }

    pub fn scope(&self) -> &Scope {
        &self.reader.scope
    }

    /// The effect of this rule, which is added if this is its first use.
    pub fn effect(&mut self, rule: &'static Rule) -> &mut Effect {
        let index = self.effects.iter().position(|effect| std::ptr::eq(effect.rule, rule)).unwrap_or_else(|| {
            self.effects.push(Effect::new(rule));
            self.effects.len() - 1
        });
        &mut self.effects[index]
    }

    /// Applies a rule whose targets are not known. If it changes the workspace, it does so where it runs.
    pub fn hit(&mut self, rule: &'static Rule) {
        if rule.tier == Tier::ReadOnly && rule.actions == Actions::NONE {
            return;
        }
        let is_local = rule.tier > Tier::ReadOnly && rule.reach <= Reach::History;
        let cwd = self.scope().known_cwd().filter(|_| is_local);
        let effect = self.effect(rule);
        if effect.writes.is_empty() {
            effect.writes.extend(cwd);
        }
    }

    /// Applies a rule, and names what it applies to.
    pub fn note(&mut self, rule: &'static Rule, subject: &[u8]) -> &mut Effect {
        let effect = self.effect(rule);
        let subject = subject[..subject.len().min(2 * DETAIL_LENGTH)].shown();
        match &mut effect.detail {
            None => effect.detail = Some(subject).filter(|subject| !subject.is_empty()),
            Some(detail) if detail.len() < DETAIL_LENGTH => detail.extend([", ", &subject]),
            Some(detail) if detail.ends_with(" and more") => {}
            Some(detail) => detail.push_str(" and more"),
        }
        effect
    }

    /// Adds a precaution to the effect that was last added.
    pub fn precaution(&mut self, discard: Discard) {
        if let Some(effect) = self.effects.last_mut().filter(|effect| effect.precautions.last() != Some(&discard)) {
            effect.precautions.push(discard);
        }
    }

    /// Takes back the effects so far, to be judged in another light.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn add(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    /// Something that decides the tier cannot be resolved. That counts only in a typed line.
    pub fn doubt(&mut self, what: &str) {
        if self.scope().origin == Origin::Typed {
            self.note(&UNRESOLVED, what.as_bytes());
        } else {
            self.hit(&RUN);
        }
    }

    pub fn print(&mut self, text: &[u8]) {
        self.output = Some(Stream::of(text));
    }

    pub fn print_lines(&mut self, lines: &[impl AsRef<[u8]>]) {
        self.print(&lines.iter().flat_map(|line| [line.as_ref(), b"\n"]).collect::<Vec<_>>().concat());
    }

    /// Its output holds credentials, as the environment does.
    pub fn print_secret(&mut self) {
        self.output = None;
        self.taint.secret = true;
    }

    /// Reads a command that this program runs.
    pub fn run(&mut self, argv: &[BString]) {
        self.run_with(argv, |_| {});
    }

    /// As `run`, after `prepare` has changed what the command inherits.
    pub fn run_with(&mut self, argv: &[BString], prepare: impl FnOnce(&mut Scope)) {
        let input = self.input;
        self.inner(prepare, |reader| reader.run(argv, input));
    }

    /// Reads what this program may or may not run. That counts only if it is dangerous beyond doubt.
    pub fn if_dangerous(&mut self, read: impl FnOnce(&mut Self)) -> bool {
        let (start, output, origin) = (self.reader.steps.len(), self.output.take(), self.scope().origin);
        self.reader.scope.origin = Origin::Script;
        read(self);
        (self.output, self.reader.scope.origin) = (output, origin);
        let is_dangerous = has_danger(&self.reader.steps[start..]);
        if !is_dangerous {
            self.reader.steps.truncate(start);
        }
        is_dangerous
    }

    /// Whether the last command that was read is dangerous.
    pub fn has_met_danger(&self) -> bool {
        let steps = &self.reader.steps;
        has_danger(&steps[steps.len().saturating_sub(1)..])
    }

    /// The words of each command that the line has run so far, this one included.
    pub fn commands_so_far(&self) -> impl Iterator<Item = &[Option<OsString>]> {
        self.reader.steps.iter().map(|step| &step.argv[..])
    }

    /// Reads a command line that this program hands to a shell.
    pub fn shell(&mut self, text: &[u8]) {
        self.shell_with(text, |_| {});
    }

    pub fn shell_all(&mut self, texts: &[&BStr]) {
        texts.iter().for_each(|text| self.shell(text));
    }

    /// As `shell`, for text in which doubt does not count.
    pub fn shell_as_script(&mut self, text: &[u8]) {
        self.shell_with(text, |scope| scope.origin = Origin::Script);
    }

    pub fn shell_with(&mut self, text: &[u8], prepare: impl FnOnce(&mut Scope)) {
        let input = self.input;
        let prepare = |scope: &mut Scope| {
            scope.start_shell(vec!["sh".into()]);
            prepare(scope);
        };
        self.inner(prepare, |reader| reader.text(text, input));
    }

    pub fn inner(&mut self, prepare: impl FnOnce(&mut Scope), read: impl FnOnce(&mut Reader<'w>) -> Stream) {
        self.reader.taint = self.taint;
        let output = self.reader.apart(|reader| {
            prepare(&mut reader.scope);
            reader.nested(read)
        });
        self.output.get_or_insert_default().append(output);
    }

    /// Reads with another working directory, as `-C` options ask.
    pub fn in_folder<T>(&mut self, folder: Option<&BStr>, judge: impl FnOnce(&mut Self) -> T) -> T {
        let Some(folder) = folder else { return judge(self) };
        let new = self.reader.resolve(folder, Last::Follow);
        let old = std::mem::replace(&mut self.reader.scope.cwd, new);
        let result = judge(self);
        self.reader.scope.cwd = old;
        result
    }

    /// Judges the reading of a file, and gives what it would hold.
    pub fn content(&mut self, word: &[u8]) -> Stream {
        if word == b"-" || word == b"/dev/stdin" {
            return self.input.clone();
        }
        let mut content = match self.read(word) {
            Some(path) if self.reader.made.contains_key(&path) => self.reader.content_of(&path),
            path => Stream { files: path.into_iter().collect(), ..Stream::unknown() },
        };
        self.reader.recognise_pid_file(&mut content);
        content.taint.add(self.taint);
        content
    }

    /// The text of a local file that holds commands, such as a Makefile. `None` at a shim, or if there is none.
    pub fn open(&mut self, word: &[u8]) -> Option<(PathBuf, BString)> {
        let path = self.reader.resolve(word, Last::Follow).filter(|_| self.reader.opens_scripts)?;
        let text = match self.reader.made.get(&path) {
            Some(Made::File(content)) => self.reader.text_of(&content.clone()),
            _ if !bytes_of(&path).is_known() => unknown(),
            _ => {
                let start = self.reader.world.read(&path, 512).filter(|start| start.is_known())?;
                if start.len() < 512 { start.into() } else { self.reader.world.read(&path, MAX_LENGTH + 1)?.into() }
            }
        };
        if text.len() > MAX_LENGTH && text.starts_with(b"#!") && text[..64].contains_str("sh") {
            self.reader.exceed(Limit::Length);
        }
        (self.reader.spend(text.len()) && text.len() <= MAX_LENGTH).then_some((path, text))
    }
}

fn has_danger(steps: &[Step]) -> bool {
    steps.iter().flat_map(|step| &step.effects).any(|effect| effect.tier == Tier::Dangerous)
}
