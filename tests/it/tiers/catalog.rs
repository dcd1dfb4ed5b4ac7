//! Each rule's examples and safer way, and the page that lists the rules.

use std::fmt::Write;

use serde_json::Value;

use super::{rules_of, shop, verdicts};
use crate::sandbox::Sandbox;

fn rules(sandbox: &Sandbox) -> Vec<Value> {
    let rules = sandbox.lk(&["rules", "--json"]).ok().json().as_array().unwrap().clone();
    assert!(rules.len() > 80);
    rules
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap())
}

#[test]
fn each_example_meets_its_rule() {
    let sandbox = shop();
    let rules = rules(&sandbox);
    let (owners, lines): (Vec<_>, Vec<_>) =
        rules.iter().flat_map(|rule| texts(&rule["examples"]).map(move |line| (rule, line))).unzip();
    let mut wrong = Vec::new();
    for ((rule, line), verdict) in owners.iter().zip(&lines).zip(verdicts(&sandbox, &lines)) {
        if !rules_of(&verdict).contains(&rule["id"].as_str().unwrap()) || verdict["tier"] != rule["tier"] {
            wrong.push(format!("{}: `{line}` meets {:?}", rule["id"], rules_of(&verdict)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_safer_way_is_below_tier_3() {
    let sandbox = shop();
    let rules = rules(&sandbox);
    let lines: Vec<_> = rules.iter().filter_map(|rule| rule["safer"]["command"].as_str()).collect();
    assert!(lines.len() > 30);
    for (line, verdict) in lines.iter().zip(verdicts(&sandbox, &lines)) {
        assert!(verdict["tier"].as_u64().unwrap() < 3, "{line}: {verdict:#}");
    }
}

#[test]
fn ids_are_unique_and_rails_are_tier_3() {
    let rules = rules(&Sandbox::empty());
    for pair in rules.windows(2) {
        assert_ne!(pair[0]["id"], pair[1]["id"]);
    }
    for rule in rules.iter().filter(|rule| !rule["rail"].is_null() || rule["loss"] != "none") {
        assert_eq!(rule["tier"], 3, "{rule}");
    }
}

#[test]
fn rules_are_found_by_word_tier_and_id() {
    let sandbox = Sandbox::empty();
    let listed = sandbox.lk(&["rules", "--tier", "3", "Docker"]);
    assert!(!listed.ok().says("container.erase-data").stdout.contains("container.change"));
    sandbox.lk(&["rules", "git.push"]).ok().says("git push origin feature").says("2 (system)");
    sandbox.lk(&["rules", "no-such-word"]).exits(1).says("No built-in rule");
}

#[test]
fn the_rules_page_is_in_step() {
    let mut page = String::from(
        "# Built-in rules\n\nThis page is made from `lanekeeper rules --json`; `UPDATE_DOCS=1 cargo test rules_page` rewrites it.\n\
         [Tiers](tiers.md) explains the columns.\n",
    );
    let rules = rules(&Sandbox::empty());
    for (tier, name) in ["read-only", "dev", "system", "dangerous"].iter().enumerate().rev() {
        write!(
            page,
            "\n## Tier {tier}: {name}\n\n| Rule | What it does | Reach | Marks | Examples |\n|---|---|---|---|---|\n"
        )
        .unwrap();
        for rule in rules.iter().filter(|rule| rule["tier"] == tier) {
            let field = |name: &str| rule[name].as_str().unwrap();
            let safer =
                rule["safer"]["advice"].as_str().map(|advice| format!(" *Safer:* {advice}")).unwrap_or_default();
            let rail = rule["rail"].as_str().map(|rail| format!("**{rail} rail**"));
            let loss = (field("loss") != "none").then(|| format!("{} loss", field("loss")));
            let marks: Vec<_> = rail.into_iter().chain(loss).chain(texts(&rule["actions"]).map(String::from)).collect();
            let examples: Vec<_> =
                texts(&rule["examples"]).map(|line| format!("`{}`", line.replace('|', "\\|"))).collect();
            let (id, reason, reach) = (field("id"), field("reason"), field("reach"));
            writeln!(page, "| `{id}` | {reason}{safer} | {reach} | {} | {} |", marks.join(", "), examples.join("<br>"))
                .unwrap();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run `UPDATE_DOCS=1 cargo test rules_page`");
}
