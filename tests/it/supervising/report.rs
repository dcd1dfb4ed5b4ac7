//! `report`, and the other listings that a person reads in the morning.

use serde_json::json;

use crate::sandbox::Sandbox;

fn after_a_night() -> Sandbox {
    let shop = Sandbox::new().with_origin();
    shop.write(".lanekeeper.toml", "contract.verify = ['test ! -e broken']").person(&["trust", "--yes"]).ok();
    let commit = |file: &str| format!("touch {file} && git add . && git commit -qm 'Add {file}'");
    shop.agent(&["--lane", "good", "--agent", "ann"], &format!("{} && {}", commit("a"), commit("b"))).ok();
    let fails = format!(
        "{}; git push origin HEAD:main; git push origin HEAD:main; lanekeeper lane check; exit 3",
        commit("broken")
    );
    shop.agent(&["--lane", "bad", "--agent", "bob", "--task", "T-\x1b[2J"], &fails).exits(3);
    assert_eq!(shop.agent(&["--lane", "cut", "--agent", "cy"], "echo half > draft; kill -9 $PPID").code, None);
    shop
}

#[test]
fn it_tells_how_each_agent_ended_and_what_needs_a_person() {
    let shop = after_a_night();
    let report = shop.lk(&["report", "--json"]).ok().json();
    let fields = ["lane", "agent", "exit", "commits", "stops", "checks", "uncommitted"];
    let rows: Vec<_> = report.as_array().unwrap().iter().map(|row| fields.map(|name| &row[name])).collect();
    let expected = json!([
        ["good", "ann", 0, 2, 0, null, []],
        ["bad", "bob", 3, 1, 1, "failed", []],
        ["cut", "cy", null, 0, 0, null, ["draft"]],
    ]);
    assert_eq!(json!(rows), expected);

    let text = shop.lk(&["report"]);
    text.ok().says("bob in lane bad: exited 3").says("git push origin HEAD:main (lapsed)").says("its checks failed");
    assert!(!text.says("lane integrate good").says("lane diff cut").stdout.contains('\x1b'));
    assert_eq!(shop.lk(&["report", "--since", "0s", "--json"]).ok().text(), "[]");
    shop.lk(&["report", "--since", "lately"]).exits(2);
}

#[test]
fn commits_still_count_once_their_lane_has_landed_and_gone() {
    let shop = after_a_night();
    shop.lk(&["lane", "integrate", "good", "--remove"]).ok();
    let row = shop.lk(&["report", "--json"]).ok().json()[0].clone();
    assert_eq!(json!([row["commits"], row["integration"], row["needs"]]), json!([2, "integrated", []]));
}

#[test]
fn the_table_of_sessions_has_only_agents_and_uninstall_names_the_lanes_that_stay() {
    let shop = after_a_night();
    assert_eq!(shop.lk(&["session", "list"]).ok().stdout.lines().count(), 1 + 3);
    assert_eq!(shop.lk(&["session", "list", "--json"]).ok().json().as_array().unwrap().len(), 4);
    shop.lk(&["uninstall"]).ok().says("Lane good stays").says("shop.lanes/cut, with uncommitted work");
}
