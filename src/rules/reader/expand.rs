//! Words become arguments: braces, tildes, parameters, substitutions, field splitting and globs.

use std::mem;

use bstr::{BString, ByteSlice};

use super::{ITEM, Made, Reader, Site, Stream};
use crate::rules::text::{HOLE, Text, joined, listed, unknown};
use crate::shell::{Fallback, Operator, Parameter, Part, Pattern, Script, Word};

/// The fields of one word, as they are built.
#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    current: Option<Field>,
    /// What unquoted expansions are split at.
    separators: BString,
}

#[derive(Default)]
struct Field {
    text: BString,
    /// The same, with its quoted parts escaped.
    pattern: BString,
    has_glob: bool,
}

impl Fields {
    fn push(&mut self, text: &[u8], quoted: bool) {
        let field = self.current.get_or_insert_default();
        field.text.extend_from_slice(text);
        if quoted && text.find_byteset(b"*?[]\\").is_some() {
            field.pattern.extend_from_slice(&Pattern::quote(text));
        } else {
            field.pattern.extend_from_slice(text);
            field.has_glob |= text.find_byteset(b"*?[").is_some();
        }
    }

    fn push_value(&mut self, value: &[u8], quoted: bool) {
        if quoted {
            return self.push(value, true);
        }
        let separators = self.separators.clone();
        for (index, piece) in value.split(|byte| separators.contains(byte)).enumerate() {
            if index > 0 {
                self.end();
            }
            if !piece.is_empty() {
                self.push(piece, false);
            }
        }
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }
}

impl Reader<'_> {
    /// A command's words. The assignments of `export` and its kin take effect here, since they are not split.
    pub(super) fn expand_command(&mut self, words: &[Word]) -> Vec<BString> {
        let name = words.first().and_then(Word::as_bare).unwrap_or_default();
        if name == b"[[" {
            return words.iter().map(|word| self.expand_whole(word)).collect();
        }
        if !listed("export local declare typeset readonly", name) {
            return self.expand_all(words);
        }
        let mut argv = Vec::new();
        for word in words {
            let Some(assignment) = word.assignment() else {
                argv.extend(self.expand_all(std::slice::from_ref(word)));
                continue;
            };
            if name == b"local" {
                let old = self.scope.variables.get(&assignment.name).cloned();
                std::rc::Rc::make_mut(&mut self.scope.hidden).push((assignment.name.clone(), old));
            }
            self.apply(&assignment);
            argv.push(assignment.name);
        }
        argv
    }

    pub(super) fn expand_all(&mut self, words: &[Word]) -> Vec<BString> {
        let mut argv = Vec::new();
        for word in words {
            match word.expand_braces() {
                Ok(None) => self.expand_into(word, &mut argv),
                Ok(Some(words)) => words.iter().for_each(|word| self.expand_into(word, &mut argv)),
                Err(limit) => self.exceed(limit),
            }
            if !self.spend(0) {
                break;
            }
        }
        argv
    }

    fn expand_into(&mut self, word: &Word, argv: &mut Vec<BString>) {
        let mut fields = Fields::default();
        if word.0.iter().any(|part| !matches!(part, Part::Bare(_) | Part::Quoted(_))) {
            fields.separators =
                self.value_of(b"IFS").filter(|known| known.is_known()).unwrap_or_else(|| " \t\n".into());
        }
        self.parts(word, &mut fields, false);
        fields.end();
        for field in fields.done {
            if !self.spend(ITEM + field.text.len()) {
                return;
            }
            match field.has_glob.then(|| self.glob(&field.pattern)) {
                Some(Some(found)) if !found.is_empty() => argv.extend(found),
                Some(None) => argv.push(field.text.replace("*", [HOLE]).replace("?", [HOLE]).into()),
                _ => argv.push(field.text),
            }
        }
    }

    fn unsplit(&mut self, word: &Word) -> Vec<Field> {
        let mut fields = Fields::default();
        self.parts(word, &mut fields, false);
        fields.end();
        fields.done
    }

    /// A word's value where it is neither split nor globbed.
    pub(super) fn expand_whole(&mut self, word: &Word) -> BString {
        joined(&self.unsplit(word).into_iter().map(|field| field.text).collect::<Vec<_>>())
    }

    pub(super) fn expand_pattern(&mut self, word: &Word) -> BString {
        joined(&self.unsplit(word).into_iter().map(|field| field.pattern).collect::<Vec<_>>())
    }

    /// An assignment's values, and whether they are an array.
    pub(super) fn expand_value(&mut self, word: &Word) -> (Vec<BString>, bool) {
        match &word.0[..] {
            [Part::Array(items)] => (self.expand_all(items), true),
            _ => (vec![self.expand_whole(word)], false),
        }
    }

    /// `splits` is for the operand of an unquoted `${name:-…}`, whose own text is split too.
    fn parts(&mut self, word: &Word, fields: &mut Fields, splits: bool) {
        for (index, part) in word.0.iter().enumerate() {
            match part {
                Part::Bare(text) => {
                    let rest = if index == 0 { self.tilde(text, word.0.len() == 1, fields) } else { text };
                    if splits { fields.push_value(rest, false) } else { fields.push(rest, false) }
                }
                Part::Quoted(text) => fields.push(text, true),
                Part::Parameter { parameter, quoted } => self.parameter(parameter, *quoted, fields),
                Part::Substitution { script, quoted } => {
                    let output = self.captured(script);
                    self.spend(output.text.len());
                    fields.push_value(output.text.trim_end_with(|c| c == '\n'), *quoted);
                }
                Part::Process(script) => {
                    let output = self.captured(script);
                    let name = format!("/dev/fd/{}", self.made.len() + 63);
                    fields.push(name.as_bytes(), true);
                    self.made.insert(name.into(), Made::File(output));
                }
                Part::Opaque(inner) => {
                    self.opaque(inner);
                    fields.push(&[HOLE], true);
                }
                Part::Array(items) => {
                    self.expand_all(items);
                    fields.push(&[HOLE], true);
                }
            }
        }
    }

    fn opaque(&mut self, word: &Word) {
        self.nested(|reader| Stream::of(reader.expand_whole(word)));
    }

    fn captured(&mut self, script: &Script) -> Stream {
        let output = self.apart(|reader| {
            reader.scope.is_captured = true;
            reader.script(script, b"", &Stream::unknown())
        });
        self.taint.add(output.taint);
        output
    }

    /// Expands a leading tilde, also after `name=`, and returns the text that is left.
    fn tilde<'t>(&mut self, text: &'t [u8], is_whole_word: bool, fields: &mut Fields) -> &'t [u8] {
        let start = text.find("=~").filter(|at| crate::shell::is_name(&text[..*at])).map_or(0, |at| at + 1);
        let Some(after) = text[start..].strip_prefix(b"~") else { return text };
        let Some(end) = after.find_byte(b'/').or(is_whole_word.then_some(after.len())) else { return text };
        let user = &after[..end];
        let home = self.value_of(b"HOME");
        let folder = match user {
            b"" => home.unwrap_or_else(unknown),
            b"+" => self.value_of(b"PWD").unwrap_or_else(unknown),
            b"-" => self.value_of(b"OLDPWD").unwrap_or_else(unknown),
            b"root" => "/root".into(),
            _ => home.filter(|home| home.base_name() == user).unwrap_or_else(|| [b"/home/", user].concat().into()),
        };
        fields.push(&[&text[..start], &folder[..]].concat(), true);
        &after[end..]
    }

    fn parameter(&mut self, parameter: &Parameter, quoted: bool, fields: &mut Fields) {
        let name = &parameter.name;
        let found = self.lookup(name);
        let is_unseen = found.is_none();
        let mut values = found.unwrap_or_default();
        let index = parameter.index.as_ref().map(|index| self.expand_whole(index));
        let selector = index.as_ref().unwrap_or(name);
        match selector.as_bytes() {
            b"@" => {}
            b"*" if quoted => values = vec![joined(&values)],
            b"*" => {}
            _ if index.is_none() || values == [unknown()] => values.truncate(1),
            _ => {
                values = selector
                    .text()
                    .parse()
                    .map_or(vec![unknown()], |at: usize| values.get(at).cloned().into_iter().collect())
            }
        }
        match &parameter.operation {
            Some((Operator::Fallback { kind, colon }, operand)) => {
                let is_set = if *colon { values.iter().any(|value| !value.is_empty()) } else { !values.is_empty() };
                let is_unsure = values == [unknown()];
                if is_unsure || *kind == Fallback::Fail || is_set == (*kind != Fallback::Alternative) {
                    self.opaque(operand);
                } else if *kind == Fallback::Assign {
                    values = vec![self.expand_whole(operand)];
                    self.assign(name, values.clone(), self.taint);
                } else {
                    fields.push_value(b"", quoted);
                    return self.parts(operand, fields, !quoted);
                }
                if *kind == Fallback::Fail && !is_set {
                    values = vec![unknown()];
                }
            }
            // The agent's own shell may have variables that we were not given. `TMPDIR` would have been exported.
            _ if is_unseen && (name != "TMPDIR" || self.scope.site == Site::Away) => {
                parameter.operation.iter().for_each(|(_, operand)| self.opaque(operand));
                values = vec![unknown()];
            }
            Some((operator, operand)) => {
                let pattern = self.expand_pattern(operand);
                for value in &mut values {
                    *value = trimmed(&mem::take(value), *operator, &pattern).map_or_else(unknown, BString::from);
                    self.spend(value.len() * pattern.len());
                }
            }
            None => {}
        }
        if !self.spend(values.iter().map(|value| value.len() + 4).sum()) {
            return;
        }
        if values.is_empty() && selector != "@" {
            fields.push_value(b"", quoted);
        }
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                fields.end();
            }
            fields.push_value(value, quoted);
        }
    }
}

/// The result of `${value#pattern}` and its kin, where it can be worked out.
fn trimmed(value: &[u8], operator: Operator, pattern: &[u8]) -> Option<Vec<u8>> {
    if !value.is_known() || !pattern.is_known() || value.len() > 512 || pattern.len() > 64 {
        return None;
    }
    let pattern = Pattern::new(pattern);
    let pick = |last: bool, fits: &dyn Fn(&usize) -> bool| {
        let mut cuts = 0..=value.len();
        if last { cuts.rfind(fits) } else { cuts.find(fits) }
    };
    Some(match operator {
        Operator::TrimStart { longest } => {
            value[pick(longest, &|cut| pattern.matches(&value[..*cut])).unwrap_or(0)..].to_vec()
        }
        Operator::TrimEnd { longest } => {
            value[..pick(!longest, &|cut| pattern.matches(&value[*cut..])).unwrap_or(value.len())].to_vec()
        }
        _ => return None,
    })
}
