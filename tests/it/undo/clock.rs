//! The order of snapshots does not depend on the clock.

use super::*;

/// Dates every record far ahead, which is how it looks once the clock has been set back.
fn set_clock_back(sandbox: &Sandbox) {
    for record in fs::read_dir(sandbox.state().join("snapshots/records")).unwrap().map(Result::unwrap) {
        let name = record.file_name().into_string().unwrap();
        fs::rename(record.path(), record.path().with_file_name(format!("001{}", &name[3..]))).unwrap();
    }
}

#[test]
fn a_bare_undo_takes_the_later_discard() {
    let cases = [("true", "git checkout -- README.md"), ("lanekeeper snapshots prune", "rm README.md")];
    for (between, discard) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("README.md", "first").agent(LOCAL_AUTO, "git checkout -- README.md").ok();
        set_clock_back(&sandbox);
        sandbox.sh(between).ok();
        sandbox.write("README.md", "second").agent(LOCAL_AUTO, discard).ok();
        undo(&sandbox).ok();
        assert_eq!(sandbox.read("README.md"), "second", "{between}");
        undo(&sandbox).ok();
        assert_ne!(fs::read(sandbox.path("README.md")).unwrap_or_default(), b"first", "{between}");
    }
}
