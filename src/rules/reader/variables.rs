//! A variable's value: from the line, the shell itself or the environment.

use bstr::{BString, ByteSlice};

use super::scope::Variable;
use super::{OWN_PROCESS, Reader, Site, Taint};
use crate::rules::text::{Text, bytes_of, unknown};

impl Reader<'_> {
    /// A variable's values, or `None` if nothing that we can see sets it.
    pub(super) fn lookup(&mut self, name: &[u8]) -> Option<Vec<BString>> {
        if let Some(variable) = self.scope.variables.get(name.as_bstr()) {
            self.taint.add(variable.taint);
            return Some(variable.values.clone());
        }
        let arguments = &self.scope.arguments;
        let is_open_ended = arguments.len() > 1 && arguments.last() == Some(&unknown());
        let value = match name {
            b"@" | b"*" => return Some(arguments.get(1..).unwrap_or_default().to_vec()),
            b"#" if !is_open_ended => arguments.len().saturating_sub(1).to_string().into(),
            b"BASH_SOURCE" => arguments.first()?.clone(),
            [b'0'..=b'9', ..] => match arguments.get(name.text().parse::<usize>().ok()?) {
                Some(argument) => argument.clone(),
                None if is_open_ended => unknown(),
                None => return Some(Vec::new()),
            },
            b"PWD" => self.scope.cwd.as_ref().map_or_else(unknown, |cwd| bytes_of(cwd).into()),
            b"IFS" => " \t\n".into(),
            b"HOME" if self.scope.site == Site::Away => "~".into(),
            b"!" | b"$" => OWN_PROCESS.into(),
            b"#" | b"?" | b"-" | b"_" | b"RANDOM" | b"OLDPWD" => unknown(),
            _ => self.inherited(name)?,
        };
        Some(vec![value])
    }

    /// Its value, or an array's first.
    pub(super) fn value_of(&mut self, name: &[u8]) -> Option<BString> {
        self.lookup(name)?.into_iter().next()
    }

    fn inherited(&self, name: &[u8]) -> Option<BString> {
        let value = self.world.variable(name.as_path().as_os_str()).filter(|_| self.scope.inherits_environment);
        value.map(|value| bytes_of(value).into())
    }

    /// A variable as a program would find it in its environment.
    pub fn exported(&self, name: &str) -> Option<BString> {
        match self.scope.variables.get(name.as_bytes().as_bstr()) {
            Some(variable) => variable.values.first().filter(|_| variable.exported).cloned(),
            None => self.inherited(name.as_bytes()),
        }
    }

    pub(super) fn assign(&mut self, name: &[u8], values: Vec<BString>, taint: Taint) {
        let exported = match self.scope.variables.get(name.as_bstr()) {
            Some(variable) => variable.exported,
            None => self.inherited(name).is_some(),
        };
        self.scope.set(name, Variable { values, choices: Vec::new(), taint, exported });
    }
}
