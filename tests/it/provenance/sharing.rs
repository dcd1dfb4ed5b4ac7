//! `key share`, and what a teammate sees.

use super::*;

#[test]
fn after_one_command_and_one_push_a_fresh_clone_verifies_and_blames() {
    for config in PLACES {
        let sandbox = repository().with_origin();
        sandbox.user_config(config).lk(&["key", "share"]).ok().says("Made the key").says("Commit that file");
        person(&sandbox, "git add .lanekeeper; git commit -qm Key");
        agent(&sandbox, "edit a.txt 5 five; git commit -qam One; git push -q");

        let other = teammate(&sandbox);
        person(&other, "git fetch -q origin 'refs/notes/*:refs/notes/*'");
        other.lk(&["verify"]).ok().says("1 verified");
        let line = other.lk(&["blame", "a.txt", "-L5,5", "--json"]).ok().json()["lines"][0].clone();
        assert_eq!([&line["status"], &line["agent"], &line["model"]], ["verified", "ada", "m1"]);
    }
}

#[test]
fn it_keeps_what_was_written_and_does_nothing_twice() {
    for config in [
        "# Mine\nmode = \"safe\" # still\n",
        "[Provenance] # here\nplace = \"notes\"\n\n[shims]\nadd = []",
        "provenance.place = \"notes\" # dotted\n",
        "provenance = { place = \"notes\" } # inline\n",
    ] {
        let sandbox = repository();
        sandbox.write("../dotfiles/config.toml", config).write(".lanekeeper/allowed_signers", "# No line end");
        person(&sandbox, "mkdir -p ~/.config/lanekeeper; ln -s ~/dotfiles/config.toml ~/.config/lanekeeper/");
        let files = || {
            ["../dotfiles/config.toml", ".lanekeeper/allowed_signers", "../.ssh/lanekeeper"].map(|it| sandbox.read(it))
        };
        let first = sandbox.lk(&["key", "share", "--json"]).ok().json();
        let (written, again) = (files(), sandbox.lk(&["key", "share", "--json"]).ok().json());
        assert_eq!((&again["made"], &again["added"], &again["key"]), (&false.into(), &false.into(), &first["key"]));
        assert_eq!(files(), written);
        assert!(config.split_whitespace().all(|word| written[0].contains(word)), "{}", written[0]);
        assert!(written[1].starts_with("# No line end\ndev@example.com "));
        assert_eq!(person(&sandbox, "ls -l ~/.ssh/lanekeeper | cut -c1-10"), "-rw-------");
        agent(&sandbox, "edit a.txt 5 five; git commit -qam One");
        assert_eq!(head(&sandbox)["key"], first["key"]);
    }
}

#[test]
fn an_agent_cannot_share_a_key_or_read_it() {
    let sandbox = repository();
    assert_ne!(agent_named(&sandbox, "ada", "lanekeeper key share").code, Some(0));
    assert!(!sandbox.path("../.ssh").exists());
    sandbox.lk(&["key", "share"]).ok();
    sandbox.lk(&["check", "cat ~/.ssh/lanekeeper"]).exits(1);
}

#[test]
fn unknown_key_says_which_step_is_missing() {
    let sandbox = repository().with_origin();
    let other = teammate(&sandbox);
    let after = |step: &str| {
        person(&sandbox, step);
        agent(&sandbox, "echo x >> a.txt; git commit -qm One a.txt; git push -q origin HEAD:refs/heads/topic");
        person(&other, "git fetch -q; git checkout -q origin/topic");
        other.lk(&["verify", "--base", "origin/main", "HEAD^!"])
    };
    assert!(!after("").exits(1).says("`lanekeeper key share`").stdout.contains("export"));
    after("lanekeeper key share").exits(1).says("not among the allowed signers").says("`lanekeeper key share`");
    after("git add .; git commit -qm Key").exits(1).says("not yet among the trusted base's");
    after("git push -q origin main").ok();
}
