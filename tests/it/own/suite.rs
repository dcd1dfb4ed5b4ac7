//! A shell test suite gives the same results under `run` as without it.

use crate::sandbox::Sandbox;

#[test]
fn a_suite_with_its_own_home_is_left_alone() {
    for place in ["$TMPDIR", "$PWD"] {
        let sandbox = Sandbox::new().with_origin();
        sandbox.write("suite.sh", include_str!("suite.sh")).lk(&["init"]).ok();
        let line = format!("sh suite.sh {place} 2>&1");
        let alone = sandbox.sh(&line).ok().text();
        let failed: Vec<_> = alone.lines().filter(|line| line.starts_with("1 ") || line.starts_with("128 ")).collect();
        assert_eq!(failed, ["1 commit c", "1 git push"], "{alone}");
        assert!(alone.contains("Checked: yes") && alone.ends_with("0 rm -rf"), "{alone}");

        assert_eq!(sandbox.agent(&["--mode", "safe"], &line).ok().text(), alone);
        assert_eq!(sandbox.lk(&["requests", "--json"]).json(), serde_json::json!([]));
        // `check` reads the whole script ahead, as an agent's hook does.
        sandbox.lk(&["check", "--mode", "safe", "--", &line]).ok();
    }
}
