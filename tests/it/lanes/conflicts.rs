//! `lane conflicts`, and its marks in `lane list`.

use serde_json::json;

use super::*;

fn conflicts(shop: &Sandbox) -> Value {
    let found = shop.lk(&["lane", "conflicts", "--json"]).json();
    found.as_array().unwrap().iter().map(|it| json!([it["lanes"], it["files"]])).collect()
}

#[test]
fn only_changes_that_would_not_merge_are_named_committed_or_not() {
    let shop = Sandbox::new();
    commit(&shop, "lines", "1\n2\n3\n4\n5\n");
    let [a, b, c, d, e] = ["a", "b", "c", "d", "e"].map(|name| new_lane(&shop, name));
    commit(&a, "lines", "a\n2\n3\n4\n5\n");
    commit(&c, "lines", "1\n2\n3\n4\nc\n");
    shop.lk(&["lane", "conflicts"]).ok();

    b.write("lines", "b\n2\n3\n4\n5\n");
    d.write("README.md", "d").write("docs", "a file");
    commit(&e, "docs/index.md", "in a folder");
    commit(&shop, "README.md", "main");
    let before = shop.sh("find .. -name index -o -name lines | sort | xargs stat -c '%n %y'").text();
    let found = conflicts(&shop);
    assert_eq!(
        json!([found[0], found[1], found[2][0], found[3]]),
        json!([[["d", "main"], ["README.md"]], [["a", "b"], ["lines"]], ["d", "e"], null])
    );
    assert_eq!(shop.sh("find .. -name index -o -name lines | sort | xargs stat -c '%n %y'").text(), before);
    shop.lk(&["lane", "conflicts"]).exits(1).says("README.md");

    let listed = shop.lk(&["lane", "list", "--json"]).ok().json();
    let marks = Vec::from_iter(listed.as_array().unwrap().iter().map(|it| &it["conflicts"]));
    assert_eq!(json!(marks), json!([["b"], ["a"], [], ["main", "e"], ["d"]]));
}

#[test]
fn a_clash_with_the_target_is_not_blamed_on_a_newer_lane_nor_kept_after_a_squash() {
    let shop = Sandbox::new();
    let (old, landed) = (new_lane(&shop, "old"), new_lane(&shop, "landed"));
    commit(&old, "README.md", "old");
    commit(&landed, "README.md", "landed");
    integrate(&shop, "landed", &["--strategy", "squash"]).ok();
    commit(&shop, "README.md", "later");
    commit(&new_lane(&shop, "new"), "other", "");
    assert_eq!(conflicts(&shop), json!([[["old", "main"], ["README.md"]]]));
}
