//! A remote lane's whole life, and seeing it from here.

use super::*;
use crate::sandbox::eventually;

/// The host is `box`, by whatever transport.
pub fn from_making_to_removal(shop: &Sandbox) {
    let config = "[lanes]\nsetup = ['echo $HOME >.env']\n[contract]\nverify = ['test -f cart.txt && test -f .env']\n";
    shop.write(".lanekeeper.toml", config).person(&["trust", "--yes"]).ok();
    let lane = new_lane(shop, "cart");
    assert_ne!(lane.read(".env").trim(), shop.home.to_str().unwrap());
    assert!(!shop.home.join("shop.lanes").exists());

    commit_in(shop, "cart", "cart.txt");
    assert_eq!(git(shop, "log -1 --format='%an %ae %s' lane/cart"), "Dev dev@example.com Add cart.txt");

    // The agent waits for an answer that is given here.
    let script = format!("{} && test -d ~/notes && rm -rf ~/notes && ! test -d ~/notes", asking_for("rm -rf ~/notes"));
    shop.sh("echo 'mkdir ~/notes && echo x >~/notes/x' | lanekeeper lane shell cart").ok();
    std::thread::scope(|scope| {
        let agent = scope.spawn(|| work(shop, "cart", &script));
        eventually("the request shows", || ask(shop, &["requests"])[0].is_object() || agent.is_finished());
        let request = ask(shop, &["requests"])[0].clone();
        assert_eq!([&request["lane"], &request["host"]], ["cart", "box"]);
        shop.lk(&["approve", request["id"].as_str().unwrap(), "--yes"]).exits(2).says("terminal");
        shop.person(&["approve", request["id"].as_str().unwrap(), "--yes"]).ok().says("Approved");
        agent.join().unwrap().ok();
    });

    work(shop, "cart", "echo spoilt >cart.txt; echo junk >junk.txt").ok();
    shop.lk(&["lane", "diff", "cart"]).ok().says("+spoilt").says("junk.txt");
    shop.lk(&["timeline", "--lane", "cart"]).ok().says("cart.txt, +junk.txt");
    shop.lk(&["undo", "--lane", "cart", "--to", "start", "--yes"]).ok().says("lanekeeper undo --lane cart ");
    assert_eq!((lane.read("cart.txt"), lane.path("junk.txt").exists()), ("cart\n".to_owned(), false));

    commit_here(shop, "news.txt");
    assert_eq!(ask(shop, &["lane", "sync", "cart"])["state"], "synced");
    assert_eq!(lane.read("news.txt"), "main\n");

    let landed = ask(shop, &["lane", "integrate", "cart"]);
    assert_eq!([&landed["state"], &landed["checks"][0]["outcome"]], ["integrated", "passed"]);
    assert_eq!(shop.read("cart.txt"), "cart\n");

    remove(shop, &lane, &[]).ok();
    assert!(!lane.cwd.exists());
    assert_eq!(ask(shop, &["lane", "list"]), json!([]));
    assert_eq!(git(shop, "for-each-ref refs/heads/lane refs/lanekeeper/marks refs/lanekeeper/brought"), "");
    assert_eq!(statuses(shop, "main~..main"), ["verified"]);
}

#[test]
fn through_a_command() {
    from_making_to_removal(&with_host());
}

#[test]
fn lists_reports_and_logs_have_it_beside_the_lanes_here() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    commit_in(&shop, "far", "same.txt");
    let request = work(&shop, "far", "echo more >loose.txt; git push --force origin main; exit 3").exits(3).request();
    commit_in(&shop, "near", "same.txt");

    let far = &ask(&shop, &["lane", "list"])[0];
    let found = ["provider", "host", "status", "dirty", "ahead", "conflicts", "path"].map(|field| &far[field]);
    assert_eq!(json!(found), json!(["remote", "box", "active", true, 1, ["near"], lane.cwd]));
    assert_eq!(far["owner"]["name"], "ada");
    assert_eq!(shop.lk(&["lane", "conflicts", "--json"]).exits(1).json()[0]["files"][0], "same.txt");
    shop.lk(&["lane", "drift", "far"]).exits(1).says("loose.txt");

    let report = ask(&shop, &["report"]);
    let summary = |it: &Value| json!([it["lane"], it["exit"], it["commits"], it["stops"]]);
    let summaries = Value::from_iter(report.as_array().unwrap().iter().map(summary));
    assert_eq!(summaries, json!([["far", 0, 1, 0], ["far", 3, 0, 1], ["near", 0, 1, 0]]));
    assert!(report[1]["needs"].to_string().contains("not committed"), "{report}");

    let stops = ask(&shop, &["log", "--decision", "escalate"]);
    assert_eq!([&stops[0]["request"], &stops[0]["host"]], [&request, "box"]);
    let session = report[1]["session"].as_str().unwrap();
    shop.lk(&["log", "--session", session]).ok().says("git push --force");
    assert_eq!(ask(&shop, &["log", "--lane", "far"]).to_string().matches("lane-created").count(), 1);
    assert_eq!(ask(&shop, &["lane", "evidence", "far"])["sessions"][1], session);

    shop.person(&["approve", &request, "--always", "--yes"]).ok();
    assert!(ask(&shop, &["grants"])[0]["repository"].as_str().unwrap().starts_with("box:"));
    shop.person(&["revoke", &request]).ok();
    assert_eq!(ask(&shop, &["grants"]), json!([]));

    shop.lk(&["lane", "stash", "save", "--lane", "far"]).ok();
    assert!(!lane.path("loose.txt").exists());
}

#[test]
fn watch_shows_a_remote_request_and_answers_it() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    let mut screen = shop.with_var("TERM", "xterm").terminal("stty rows 40 cols 160; exec lanekeeper watch");
    screen.expect("far");
    let script = format!("{} && touch approved", asking_for("git push -f origin main"));
    std::thread::scope(|scope| {
        let agent = scope.spawn(|| work(&shop, "far", &script));
        screen.expect("Request");
        eventually("the key is taken", || {
            std::thread::sleep(std::time::Duration::from_millis(700));
            screen.press("y");
            lane.path("approved").exists()
        });
        agent.join().unwrap().ok();
    });
    screen.press("\t");
    screen.expect("(start)");
    screen.press("q");
    assert_eq!(screen.code(), Some(0));
}

#[test]
fn a_list_opens_one_connection_to_each_host() {
    let shop = Sandbox::new();
    for host in ["one", "two"] {
        add_host(&shop, host);
        for name in [format!("{host}-a"), format!("{host}-b")] {
            let lane = shop.at(shop.lk(&["lane", "new", &name, "--host", host]).ok().text());
            lane.sh(&format!("echo {name} >a.txt; git add -A; git commit -qm A; echo {name} >>README.md")).ok();
        }
        shop.write(shop.root.join(format!("{host}.calls")), "");
    }
    commit_here(&shop, "news.txt");
    let lanes = ask(&shop, &["lane", "list"]);
    let summary = |it: &Value| json!([it["ahead"], it["conflicts"].as_array().unwrap().len()]);
    assert_eq!(Vec::from_iter(lanes.as_array().unwrap().iter().map(summary)), vec![json!([1, 3]); 4]);
    assert_eq!(["one", "two"].map(|host| shop.read(shop.root.join(format!("{host}.calls")))), ["\n", "\n"]);
}

#[test]
fn providers_tells_which_one_computes_elsewhere() {
    let providers = ask(&with_host(), &["lane", "providers"]);
    let remote = providers.as_array().unwrap().iter().filter(|it| it["capabilities"]["remote_compute"] == true);
    assert_eq!(Value::from_iter(remote.map(|it| json!([it["name"], it["available"]]))), json!([["remote", true]]));
}
