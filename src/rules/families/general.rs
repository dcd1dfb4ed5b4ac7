//! The rules that belong to no one program.

use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::table::Program;

rules! {
    READ = read_only("program.read", "Only reads and reports.");
    QUERY = read_only("program.query", "Asks another host, and changes nothing there.")
        .does(Network)
        .examples(&["kubectl get pods", "curl -s https://example.com"]);
    RUN = dev("program.run", "Runs a build, a test or a program that has no rule.")
        .examples(&["cargo test", "some-unknown-tool --flag"]);
    UNRESOLVED = dangerous("line.unresolved", Shared, "What this runs or deletes is known only once it runs. Spell it out.")
        .safer("Run the inner command first, then write its result into the line.", "git ls-files --others")
        .examples(&["$(cat notes.txt)", "git ls-files | xargs rm -rf", "rm -rf \"$UNSET_DIR\""]);
    UNPARSED = dangerous("line.unparsed", Shared, "This is not valid shell, so what it would run is unknown. Spell it out.")
        .examples(&["echo 'unclosed", "if true; then ls"]);
    LIMIT = dangerous("line.limit", Shared, "This is too large to be read. Split it, or put the data in a file.")
        .examples(&["echo {1..9}{1..9}{1..9}{1..9}{1..9}{1..9}{1..9}"]);
    FORK_BOMB = dangerous("line.fork-bomb", Machine, "Starts copies of itself until the machine stalls.")
        .examples(&[":(){ :|:& };:"]);
}

pub static PROGRAMS: &[Program] = &[];
