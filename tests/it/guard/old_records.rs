//! Old sessions, requests and grants are cleared away, unless something still names them.

use crate::sandbox::Sandbox;

fn session(shop: &Sandbox, flags: &[&str], script: &str) -> String {
    shop.agent(flags, &format!("({script}) >&2; echo $LANEKEEPER_SESSION")).ok().text()
}

fn age_by(shop: &Sandbox, days: u32) {
    shop.at(shop.state()).sh(&format!("touch -d '{days} days ago' sessions/*.json requests/*.json")).ok();
    shop.agent(&[], ":").ok();
}

#[test]
fn only_what_nothing_names_is_deleted() {
    for config in ["", "provenance.place = 'notes'"] {
        let shop = Sandbox::new().with_origin();
        shop.user_config(config);
        let ask = |branch: &str| shop.agent(&[], &format!("git push -f origin HEAD:{branch}")).request();
        let (lapsed, once, always) = (ask("main"), ask("one"), ask("two"));
        shop.person(&["approve", &once, "--yes"]).ok();
        shop.person(&["revoke", &once]).ok();
        shop.person(&["approve", &always, "--always", "--yes"]).ok();
        let idle = session(&shop, &[], ":");
        let in_lane = session(&shop, &["--lane", "kept"], ":");
        let shelved = [
            session(&shop, &[], "git commit -q --allow-empty -m Sealed"),
            session(&shop, &[], "lanekeeper session checkpoint"),
            session(&shop, &["--lane", "gone", "--retention", "always-remove"], ":"),
        ];
        let mut running = shop.session(&[]);
        let live = running.sh("echo $LANEKEEPER_SESSION").text();

        age_by(&shop, 31);
        shop.lk(&["session", "show", &idle]).ok();
        age_by(&shop, 400);
        shop.lk(&["session", "show", &idle]).exits(2);
        let listed = shop.lk(&["session", "list", "--json"]).ok().stdout.clone();
        assert!(listed.contains(&in_lane) && listed.contains(&live), "{listed}");
        for id in &shelved {
            assert!(!listed.contains(id), "{listed}");
            shop.lk(&["session", "show", id]).ok();
        }
        shop.lk(&["session", "fork", &shelved[1]]).ok();

        let requests = shop.lk(&["requests", "--all", "--json"]).ok().stdout.clone();
        assert!(requests.contains(&always) && !requests.contains(&once) && !requests.contains(&lapsed), "{requests}");
        assert_eq!(shop.at(shop.state()).sh("ls grants | grep -vc standing").text(), "1");
        shop.person(&["revoke", &always]).ok();
        running.sh("git status").ok();
    }
}
