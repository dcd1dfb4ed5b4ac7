//! The same messy repositories are put to gix and to real git, which is the oracle.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::checkout::WorktreeHead;
use super::clean::Clean;
use super::location::Location;
use super::pathspec::Paths;
use super::repository::Repo;
use super::untracked::Untracked;
use crate::rules::{CleanDepth, Ignored};
use crate::sys::Environment;

const START: &str = r#"git init -qb main .; mkdir -p d/e docs; for f in a b.c 'sp ace' '#x' d/f d/e/g.c d/e/h docs/i; do echo "$f" > "$f"; done
    printf '*.o\nbuild/\n.env\n' > .gitignore; git add -A; git commit -qm one; echo two >> a; git commit -qam two"#;
const UNTRACKED: &str =
    "mkdir -p u/v u/empty mixed/deep build/sub only d/new; git init -q nest; git init -q mixed/deep/nest
    git init -q build/nest; mkdir -p fake/.git; ln -s d link; mkfifo pipe
    touch n n.c x.o .env u/v/w mixed/k mixed/k.o build/sub/z only/y.o d/new/q d/r d/r.o nest/file fake/file";
const MESSES: [&str; 11] = [
    "echo x >> a; rm b.c; chmod +x d/f; echo y >> d/e/g.c; git add d/e/g.c; echo z >> d/e/g.c; echo >> '#x'; echo >> 'sp ace'",
    "rm a; mkdir a; echo x > a/x; rm -r docs; echo x > docs; mv d/e moved; ln -s ../moved d/e; rm b.c; ln -s a b.c",
    "git rm -q --cached a; git mv b.c d/b.c; echo i > i; : > j; git add -N i j; git rm -qr docs; echo x > docs; git add docs",
    "git switch -qc side HEAD~; echo other >> a; git rm -q b.c; git commit -qam side; git merge -q main || true",
    "echo A > a; git add a; echo B > a; touch d/f; echo D/F > d/f; git update-index --split-index",
    r"printf '* text eol=crlf\nb.c -diff\n' > .gitattributes; git add -A; git commit -qm ends; rm a d/f; git checkout -q .
      touch a; printf 'x\r\n' >> d/f; printf 'n\r\n' > crlf; echo x >> b.c; printf '\0' > binary",
    "git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge 'tr A-Z a-z'; echo '*.c filter=up' > .gitattributes
      git add --renormalize .; git commit -qm up; touch b.c; echo more >> d/e/g.c; echo new > new.c",
    "mkdir many; (cd many; seq 1200 | xargs -n100 sh -c 'for n; do echo $n > $n; done' -); touch -t 200001010000 many/* d/e/*
      git add -A; git commit -qm many; echo x > many/1; echo xyz > many/999; chmod +x many/500; mv d moved; ln -s moved d",
    "git config core.fileMode false; chmod +x a b.c; echo x >> a; rm .git/index; git read-tree HEAD; git update-index --chmod=+x d/f",
    "for s in moved edited clean; do git init -q $s; (cd $s; echo s > s; git add s; git commit -qm s); git submodule -q add ./$s; done
      git commit -qm subs; git config submodule.edited.ignore all; git -C moved commit -q --allow-empty -m on; echo x >> edited/s",
    "git sparse-checkout set --sparse-index docs; git reset -q --soft $(echo | git commit-tree $(git mktree </dev/null)); echo x >> docs/i",
];

/// A folder in which a script has run, with git's settings of its own.
pub struct Scene {
    _folder: tempfile::TempDir,
    pub top: PathBuf,
    pub env: Environment,
}

impl Scene {
    /// `script` starts in a repository with two commits.
    pub fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let top = home.join("top");
        std::fs::create_dir(&top).unwrap();
        std::fs::write(home.join(".gitconfig"), "[user]\nname = A\nemail = a@example.com\n").unwrap();
        let vars = [("HOME".into(), home.into()), ("PATH".into(), std::env::var_os("PATH").unwrap())];
        let scene = Self { _folder: folder, env: Environment::new(vars, top.clone()), top };
        scene.sh(&format!("{START}\n{script}"));
        scene
    }

    pub fn sh(&self, script: &str) -> String {
        let output = self.env.command("/bin/sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", output.stderr.as_bstr());
        output.stdout.to_str_lossy().trim_end().to_owned()
    }

    fn repo(&self) -> Repo {
        Repo::discover(&self.top, &self.env).unwrap()
    }

    /// The paths in `git status`, which is kept from refreshing the index.
    fn status(&self, dir: &str, arguments: &str) -> BTreeSet<String> {
        let git = "git --no-optional-locks status --porcelain -z --no-renames";
        self.sh(&format!("cd {dir}; {git} {arguments}")).split_terminator('\0').map(|it| it[3..].to_owned()).collect()
    }
}

fn words(line: &str) -> Vec<BString> {
    shell_words::split(line).unwrap().into_iter().map(BString::from).collect()
}

fn texts(paths: Vec<PathBuf>) -> BTreeSet<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

#[test]
fn status_trees_and_line_counts() {
    for mess in MESSES.into_iter().chain([UNTRACKED]) {
        let scene = Scene::new(mess);
        let (repo, shown) = (scene.repo(), scene.status(".", "-uall --ignore-submodules=none"));
        assert!(!shown.is_empty(), "{mess}");
        assert_eq!(texts(repo.uncommitted().unwrap()), shown, "{mess}");
        let files = repo.files().unwrap();
        assert_eq!(files.staged.to_string(), scene.sh("git write-tree || git rev-parse HEAD^{tree}"), "{mess}");
        assert_eq!(
            files.working.to_string(),
            scene.sh("git add -A -- ':!nest' ':!mixed/deep/nest'; git write-tree"),
            "{mess}"
        );
        let counts = repo.line_counts(files.head, files.working).unwrap();
        let counts: Vec<_> =
            counts.iter().map(|it| format!("{}\t{}\t{}", it.added, it.deleted, it.path.display())).collect();
        let by_git = scene.sh(&format!("git diff-tree -r --numstat --ignore-submodules=none HEAD {}", files.working));
        assert_eq!(counts.join("\n"), by_git.replace("-\t", "0\t"), "{mess}");
    }
}

#[test]
fn pathspecs() {
    let scene = Scene::new(
        "mkdir '[id]'; touch '[id]/p.c' '[id]/q'; git add .; echo 'd/f marked' > .gitattributes; git ls-files -z | xargs -0 -n1 sh -c 'echo x >> \"$0\"'; git add d/e",
    );
    let repo = scene.repo();
    let changed = |dir: &str, specs: &str| -> BTreeSet<_> {
        let paths = Paths::Typed { dir: &scene.top.join(dir), pathspecs: &words(specs) };
        repo.changes(&repo.index().unwrap(), paths).unwrap().keys().map(ToString::to_string).collect()
    };
    let at_top = [
        ".",
        "d",
        "d/",
        "d/e a",
        "./d//e/../f",
        "'*.c'",
        "'d*'",
        "'d/*/?'",
        "'[ab]*'",
        "'#x'",
        "'sp ace'",
        r"'sp\ ace'",
        "':!d'",
        ". ':!d'",
        "'[id]'",
        "d ':^*.c'",
        "':(glob)*.c'",
        "':(glob)**/*.c'",
        "':(icase)D/E' a",
        "':(literal)*.c'",
        ":",
        "do",
    ];
    let below = [".", "..", "../a e", "'*.c'", ":/", ":/docs f", "':(top)a'", ". ':!e'", "':(icase)F'"];
    for (dir, specs) in at_top.map(|it| (".", it)).into_iter().chain(below.map(|it| ("d", it))) {
        assert_eq!(changed(dir, specs), scene.status(dir, &format!("-uno -- {specs}")), "{specs} in {dir}");
    }
    assert_eq!(changed("[id]", "q"), scene.status("[[]id]", "-uno -- q"));
    assert!(changed("[id]", "'*.c'").contains("[id]/p.c"));
    // These may take in more than git does, which saves more.
    for specs in ["':(attr:marked)'", "':!e'", "':(icase)F'"] {
        assert!(changed("d", specs).is_superset(&scene.status("d", &format!("-uno -- {specs}"))), "{specs}");
    }
}

#[test]
fn hidden_edits_are_at_risk_and_no_monitor_runs() {
    let scene = Scene::new(
        "git update-index --assume-unchanged a d/f; git update-index --skip-worktree b.c d/e/h; echo x >> a; echo B.C > b.c
        rm d/e/h; git config core.fsmonitor 'touch monitored; false'",
    );
    let repo = scene.repo();
    assert_eq!(Vec::from_iter(repo.changes(&repo.index().unwrap(), Paths::All).unwrap().into_keys()), ["a", "b.c"]);
    assert_eq!(repo.uncommitted().unwrap(), Vec::<PathBuf>::new());
    assert!(!scene.top.join("monitored").exists());
}

#[test]
fn ignored_files_and_clean() {
    let scene = Scene::new(&format!("{UNTRACKED}; printf '.env\\nbuild/sub/\\nn\\n' > ../wanted"));
    let (repo, wanted) = (scene.repo(), scene.top.join("../wanted"));
    let ignored = scene.status(".", "--ignored=matching -uall");
    assert_eq!(texts(repo.untracked(Untracked::Ignored).unwrap()), &ignored - &scene.status(".", "-uall"));
    assert_eq!(repo.untracked(Untracked::IgnoredAndListedIn(&wanted)).unwrap(), [".env", "build/sub/z"].map(Path::new));

    let index = repo.index().unwrap();
    for (dir, specs) in
        [("", ""), ("d", ""), ("", "mixed n"), ("", "u/v/w"), ("", "build/sub"), ("d", "../u"), ("", "nest/file")]
    {
        for ignored in [Ignored::Kept, Ignored::Too] {
            let depths = [CleanDepth::Files, CleanDepth::Folders, CleanDepth::Repositories];
            for depth in depths.into_iter().skip(usize::from(!specs.is_empty())) {
                let clean =
                    Clean { dir: &scene.top.join(dir), pathspecs: &words(specs), excludes: &[], ignored, depth };
                let (ours, by_git) = (repo.cleaned(&index, &clean).unwrap(), repo.rehearse_clean(&clean).unwrap());
                assert_eq!(texts(ours), texts(by_git), "{ignored:?} {depth:?} {specs} in {dir}");
            }
        }
    }
}

#[test]
fn revisions_and_the_stash() {
    let scene = Scene::new(
        "git tag -am v v1; git switch -qc config; git switch -q main; git branch -qu config; git fetch -q . main config
        for n in 1 2; do echo $n > a; git stash -qm \"entry $n\"; done; git pack-refs --all; git branch loose",
    );
    let repo = scene.repo();
    let revisions = "HEAD @ HEAD~1 HEAD~9 v1 v1^{} config @{-1} @{-5} @{u} main@{1} stash@{1} stash@{2} FETCH_HEAD MERGE_HEAD \
        HEAD:d/f :a :/on.$ main@{now} missing loose/below index a..b ../x";
    for revision in revisions.split(' ') {
        let found = repo.resolve(revision.into()).unwrap().map(|id| id.to_string()).unwrap_or_default();
        assert_eq!(found, scene.sh(&format!("git rev-parse -q --verify '{revision}' || true")), "{revision}");
    }
    let entries = repo.stash_entries().unwrap().into_iter().map(|it| format!("{} {}", it.commit, it.message));
    assert_eq!(Vec::from_iter(entries).join("\n"), scene.sh("git stash list --format='%H %gs'"));

    scene.sh("echo junk > .git/refs/heads/config; git rev-parse HEAD | tr 0-9a-f 1-9a-f0 > .git/refs/heads/loose");
    for damaged in ["config", "refs/heads/config", "config~1", "loose~1"] {
        assert!(scene.repo().resolve(damaged.into()).is_err(), "{damaged}");
    }
}

#[test]
fn a_branch_that_is_named_like_a_described_commit_is_a_branch() {
    let scene = Scene::new("old=$(git rev-parse --short HEAD~); git branch $old-login; git branch v1-3-g$old");
    let (repo, old) = (scene.repo(), scene.sh("git rev-parse --short HEAD~"));
    let tip = |name: &str| repo.branch_tip(&super::BranchName::new(name)).unwrap();
    for name in [format!("{old}-login"), format!("v1-3-g{old}")] {
        assert_eq!([repo.resolve(name.as_str().into()).unwrap(), tip(&name)], [repo.head().unwrap(); 2], "{name}");
    }
    assert_eq!(tip(&format!("v2-3-g{old}")), None);
    assert_eq!(repo.resolve(format!("v2-3-g{old}").as_str().into()).unwrap(), repo.resolve("HEAD~".into()).unwrap());
}

#[test]
fn a_linked_worktree_finds_the_main_checkout() {
    let submodule = "git -c protocol.file.allow=always submodule -q add \"$PWD\" sub";
    for (layout, main) in [("", ""), ("git init -q --separate-git-dir ../apart.git", ""), (submodule, "sub")] {
        let scene = Scene::new(layout);
        let (main, linked) = (scene.top.join(main), scene.top.with_file_name("linked"));
        let repo = Repo::discover(&main, &scene.env).unwrap();
        let worktree = repo.add_worktree(&linked, WorktreeHead::Detached(repo.head().unwrap().unwrap())).unwrap();
        assert_eq!(Location::at(&linked).unwrap().main_checkout(), main, "{layout}");
        assert_eq!(worktree.first_checkout().unwrap().path, main, "{layout}");
    }
}
