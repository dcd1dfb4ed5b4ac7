//! Redirections: each is judged as a step of its own, and what it writes is remembered for later commands.

use std::path::PathBuf;

use bstr::BString;

use super::{Made, Reader, Stream};
use crate::rules::families::general::{REMOTE_SHELL, SEND};
use crate::rules::paths::WriteKind;
use crate::rules::text::Text;
use crate::shell::{Redirect, RedirectKind};

/// Where a command's output goes.
enum Sink {
    Replace(PathBuf),
    Append(PathBuf),
    Socket(BString),
    Nowhere,
}

impl Reader<'_> {
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        input: &Stream,
        run: impl FnOnce(&mut Self, &Stream) -> Stream,
    ) -> Stream {
        let (mut new_input, mut sink) = (None, None);
        for Redirect { descriptor, kind } in redirects {
            self.taint = Default::default();
            match kind {
                RedirectKind::Heredoc(body) => {
                    let text = body.get().map(|body| self.expand_whole(body)).unwrap_or_default();
                    new_input = Some(Stream { taint: self.taint, ..Stream::of(text) });
                }
                RedirectKind::HereString(word) => {
                    let text = [&self.expand_whole(word)[..], b"\n"].concat();
                    new_input = Some(Stream { taint: self.taint, ..Stream::of(text) });
                }
                RedirectKind::Read(word) => {
                    for file in self.expand_all(std::slice::from_ref(word)) {
                        new_input =
                            Some(self.without_program(format!("< {}", file.shown()), |call| call.content(&file)));
                    }
                }
                RedirectKind::Replace(word) | RedirectKind::Append(word) | RedirectKind::Duplicate(word) => {
                    for target in self.expand_all(std::slice::from_ref(word)) {
                        let found = self.open_for_writing(kind, target);
                        sink = if *descriptor == 1 { found.or(sink) } else { sink };
                    }
                }
            }
        }
        let replaced = if let Some(Sink::Replace(path)) = &sink { Some(path.clone()) } else { None };
        let outer = std::mem::replace(&mut self.replacing, replaced);
        let output = run(self, new_input.as_ref().unwrap_or(input));
        self.replacing = outer;
        match sink {
            None => return output,
            Some(Sink::Replace(path)) => drop(self.made.insert(path, Made::File(output))),
            Some(Sink::Append(path)) => {
                let mut content = self.content_of(&path);
                content.append(output);
                self.spend(content.text.len());
                self.made.insert(path, Made::File(content));
            }
            Some(Sink::Socket(name)) if output.taint.secret => self.remark(&SEND, &name, name.shown()),
            Some(_) => {}
        }
        Stream::default()
    }

    fn open_for_writing(&mut self, kind: &RedirectKind, target: BString) -> Option<Sink> {
        let is_descriptor = target.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-');
        if target == "/dev/null" || (matches!(kind, RedirectKind::Duplicate(_)) && is_descriptor) {
            return (target != "1").then_some(Sink::Nowhere);
        }
        let appends = matches!(kind, RedirectKind::Append(_));
        let (sign, change) = if appends { (">>", WriteKind::Edit) } else { (">", WriteKind::Replace) };
        let path = self.without_program(format!("{sign} {}", target.shown()), |call| call.write(&target, change));
        let is_socket = target.starts_with(b"/dev/tcp/") || target.starts_with(b"/dev/udp/");
        match path {
            _ if target == "/dev/stdout" => None,
            // `bash -i >& /dev/tcp/…`
            _ if is_socket && matches!(kind, RedirectKind::Duplicate(_)) => {
                self.remark(&REMOTE_SHELL, &target, target.shown());
                Some(Sink::Nowhere)
            }
            _ if is_socket => Some(Sink::Socket(target)),
            Some(path) if appends => Some(Sink::Append(path)),
            Some(path) => Some(Sink::Replace(path)),
            None => Some(Sink::Nowhere),
        }
    }
}
