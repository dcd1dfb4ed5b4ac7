//! Tools that release to a registry or a store, other than a language's main one.

use super::general::RUN;
use super::languages::{PUBLISH, UNPUBLISH};
use crate::rules::options::Syntax;
use crate::rules::table::{Program, always, table};

pub static PROGRAMS: &[Program] = &[
    table("skopeo crane oras regctl", Syntax::PLAIN, &RUN)
        .rows(&[("push|copy|cp|sync|tag", &PUBLISH), ("delete, * delete|rm", &UNPUBLISH)]),
    table(
        "nuget vsce ovsx jsr lerna changeset maturin cabal stack luarocks anaconda twine flit snapcraft \
         gleam rebar3 elm opam dub shards wasm-pack buf ansible-galaxy nx web-ext",
        Syntax::PLAIN,
        &RUN,
    )
    .dry_run("--dry-run")
    .rows(&[
        ("push|publish|upload, hex|collection|release publish", &PUBLISH),
        ("unpublish|delete, hex retire", &UNPUBLISH),
    ]),
    table("semantic-release goreleaser release-it np", Syntax::PLAIN, &RUN)
        .dry_run("--dry-run|--snapshot|--noop|--preview")
        .rows(&[("$, release|publish|major|minor|patch", &PUBLISH)]),
    table("hf huggingface-cli jf jfrog", Syntax::PLAIN, &RUN).dry_run("--dry-run").rows(&[
        ("upload*, rt u|upload", &PUBLISH),
        ("repo|repos|repo-files delete, repo-files * delete, rt del|delete", &UNPUBLISH),
    ]),
    table("conan", Syntax::PLAIN, &RUN)
        .dry_run("--dry-run")
        .rows(&[("upload", &PUBLISH), ("remove -r|--remote", &UNPUBLISH)]),
    table("devpi", Syntax::PLAIN, &RUN).rows(&[("upload|push", &PUBLISH), ("remove, index|user --delete", &UNPUBLISH)]),
    table("ko", Syntax::PLAIN, &RUN).rows(&[("build|publish|resolve|apply !-L|--local", &PUBLISH)]),
    table("mkdocs docusaurus", Syntax::PLAIN, &RUN).rows(&[("gh-deploy, deploy !--skip-build", &PUBLISH)]),
    always("gh-pages surge", &PUBLISH),
];
