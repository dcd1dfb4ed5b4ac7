//! PowerShell and `cmd`, as WSL and `pwsh` offer them. Their text is read as far as it looks like a shell's.

use bstr::{BString, ByteSlice};

use super::general::RUN;
use crate::rules::options::Syntax;
use crate::rules::paths::Depth;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, always, code};
use crate::rules::text::{joined, listed};

pub static PROGRAMS: &[Program] = &[
    code("pwsh powershell cmd", shell),
    code("Remove-Item remove-item del rd", remove),
    code("wsl", |call| {
        let options = call.options(Syntax::exact("-d= --distribution= -u= --user= --cd= --unregister=").leading());
        call.hit(if options.has("--unregister") { &super::containers::ERASE_DATA } else { &RUN });
        call.run(options.tail(0));
    }),
    code("iwr irm Invoke-WebRequest Invoke-RestMethod", |call| {
        call.hit(&super::general::QUERY);
        call.taint.downloaded = true;
    }),
    code("iex Invoke-Expression", |call| {
        call.hit(&RUN);
        super::shells::runs_unseen(call, call.input.taint);
    }),
    always("Format-Volume Clear-Disk diskpart", &super::disks::FORMAT),
    always("Stop-Computer Restart-Computer", &super::system::POWER),
];

fn shell(call: &mut ProgramCall) {
    call.hit(&RUN);
    if call.args.iter().any(|arg| listed("-e -ec -enc -encodedcommand", arg.to_lowercase())) {
        call.doubt("the code, which is decoded as it runs");
    } else if call.args.iter().all(|arg| arg.starts_with(b"-")) {
        super::shells::runs_unseen(call, call.input.taint);
    } else if let Some(at) = call.args.iter().position(|arg| listed("-c -command /c /k", arg.to_lowercase())) {
        // A backslash parts folders here, and escapes nothing.
        let text = joined(&call.args[at + 1..]).replace("\\", "/");
        call.shell_as_script(&text);
    }
}

fn remove(call: &mut ProgramCall) {
    let is_switch = |arg: &&BString| matches!(arg.as_bytes(), [b'-', ..] | [b'/', _]);
    let (switches, targets): (Vec<_>, Vec<_>) = call.args.iter().partition(is_switch);
    let has = |start: &str| switches.iter().any(|switch| switch.to_lowercase().starts_with_str(start));
    if has("-whatif") {
        return;
    }
    let depth = if has("-r") || has("/s") { Depth::Tree } else { Depth::Entry };
    for target in targets.iter().flat_map(|target| target.split_str(",")) {
        match target {
            // Nothing on a drive such as `C:` can be looked at from here.
            [_, b':', ..] => call.delete_away(target),
            _ => call.delete(target, depth),
        }
    }
}
