//! What makes git and shells call lanekeeper, and living beside other tools that do the same.

mod chaining;
mod doctor;
mod hook_managers;
mod init;
mod inside_hooks;
mod missing_binary;
mod session_hooks;
mod shells;

use std::path::Path;

use crate::sandbox::{self, Output, Sandbox};

const COMMIT: &str = "echo more >> README.md && git commit -qam More";

impl Sandbox {
    /// As an agent that `run` did not start, with no shims: only the installed hooks see it. One for each checkout.
    fn unshimmed_agent(&self) -> Self {
        self.with_var("CODEX_THREAD_ID", &self.cwd)
    }

    /// A hook that notes its `label` in the temp folder.
    fn marker_hook(&self, path: impl AsRef<Path>, label: &str) -> &Self {
        self.script(path, &format!("echo {label} >> ~/../tmp/ran"))
    }

    /// The labels of the hooks that have run since the last call.
    fn ran(&self) -> String {
        self.sh("cd $TMPDIR; touch ran; cat ran; rm ran").text().replace('\n', " ")
    }

    fn is_sealed(&self) -> bool {
        self.lk(&["verify", "HEAD~..HEAD", "--json"]).json()["commits"][0]["status"] == "verified"
    }

    /// The name, mode and content of everything that `init` may touch.
    fn footprint(&self) -> String {
        let files = "find . -path ./.git/objects -prune -o -name index -prune -o";
        self.sh(&format!(
            "{files} -exec ls -dl {{}} + | awk '{{print $1, $NF}}' | sort; {files} -type f -exec cksum {{}} + | sort"
        ))
        .ok()
        .text()
    }

    /// One check of `doctor`'s.
    fn examined(&self, name: &str) -> serde_json::Value {
        let report = self.lk(&["doctor", "--json"]).json();
        let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
        check.unwrap_or_else(|| panic!("no {name} in {report}")).clone()
    }

    /// With a link to an outside program on `PATH`, from the test tools or the machine. Says so if there is none.
    pub fn with_program(self, name: &str) -> Option<Self> {
        let tool = std::env::var_os("LANEKEEPER_TEST_TOOLS").map(|tools| Path::new(&tools).join("bin").join(name));
        let on_path = || Output::of(self.command("/bin/sh").args(["-c", "command -v \"$0\"", name])).code == Some(0);
        match tool.and_then(|tool| tool.canonicalize().ok()) {
            Some(tool) => std::os::unix::fs::symlink(tool, self.root.join("bin").join(name)).unwrap(),
            None if on_path() => {}
            None => {
                sandbox::skip(&format!("{name} is not installed; .ci/tools installs the hook managers"));
                return None;
            }
        }
        Some(self)
    }
}
