//! Terraform and its kin, and the hosting services' own tools.

use bstr::ByteSlice;

use super::clouds::{CLOUD_CHANGE, CLOUD_DELETE, DEPLOY};
use super::databases::{RESET, with_sql};
use super::general::{QUERY, READ, RUN};
use super::languages::FETCH;
use super::network::LOG_IN;
use super::secrets::REVEAL;
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, table};

rules! {
    FORGET = destroys("infra.forget", Shared, "Rewrites or unlocks the record of what is deployed.")
        .does(Network).does(Deployment)
        .safer("Keep a copy of the state first.", "terraform state pull")
        .examples(&["terraform state rm aws_db_instance.main", "terraform force-unlock 1234"]);
}

pub static PROGRAMS: &[Program] = &[
    code("terraform tofu terragrunt tflocal", terraform),
    table("packer", Syntax::words(""), &RUN).rows(&[("build", &CLOUD_CHANGE)]),
    table("pulumi", Syntax::exact("-s= --stack= -C= --cwd="), &DEPLOY).rows(&[
        ("$, version|whoami|about|preview|logs, stack $, stack ls|output|history|export, config $, config get", &QUERY),
        ("new|install, stack select, config set", &RUN),
        ("destroy|down|dn !--preview-only, stack rm", &CLOUD_DELETE),
        ("state delete|unprotect, stack import", &FORGET),
        ("--show-secrets", &REVEAL),
    ]),
    table("cdk cdktf sam serverless sls sst copilot amplify", Syntax::PLAIN, &RUN).rows(&[
        ("deploy|bootstrap|push|publish|sync|rollback, * deploy", &DEPLOY),
        ("destroy|delete|remove, * delete", &CLOUD_DELETE),
    ]),
    table("ansible-playbook ansible-pull", Syntax::PLAIN, &DEPLOY)
        .rows(&[("-C|--check|--syntax-check|--list-tasks|--list-hosts", &QUERY)]),
    code("ansible", ansible),
    table("salt-call puppet chef-client", Syntax::PLAIN, &LOG_IN)
        .dry_run("--noop|--why-run")
        .rows(&[("test.ping|parser|lint", &QUERY)]),
    table("salt-key", Syntax::PLAIN, &CLOUD_CHANGE)
        .rows(&[("-L|-l|--list|--list-all", &QUERY), ("-d|-D|--delete|--delete-all", &CLOUD_DELETE)]),
    table("vercel", Syntax::PLAIN, &DEPLOY).rows(&[
        ("ls|list|logs|inspect|whoami, * ls|list", &QUERY),
        ("dev|build|link|pull, env pull", &RUN),
        ("rm|remove, * rm|remove", &CLOUD_DELETE),
    ]),
    table("netlify firebase heroku", Syntax::exact("-a= --app= --project="), &CLOUD_CHANGE).rows(&[
        ("$, status|logs|ps|apps|releases|*:list|*:info|*:get", &QUERY),
        ("dev|build|serve|init|link|use|local|emulators:*", &RUN),
        ("deploy", &DEPLOY),
        ("destroy|*:destroy|*:delete|*:remove|*:reset|*:restore|*:unset|hosting:disable", &CLOUD_DELETE),
        ("auth:token|*:secrets:access", &REVEAL),
    ]),
    code("fly flyctl wrangler railway doctl hcloud linode-cli", |call| with_sql(call, &HOSTING, "d1 execute !--local")),
    table("supabase", Syntax::PLAIN, &CLOUD_CHANGE).rows(&[
        ("status, * list", &QUERY),
        ("init|gen, db diff|lint|dump, migration|functions new", &RUN),
        ("db reset, stop --no-backup", &RESET),
        ("* delete, storage rm, secrets unset", &CLOUD_DELETE),
    ]),
];

static HOSTING: Table = Table::new(Syntax::exact("-a= --app= --command="), &CLOUD_CHANGE).dry_run("--dry-run").rows(&[
    ("$, status|logs|tail|whoami|version, ** list|ls|get|describe|show|info", &QUERY),
    ("dev|init|types|link, pages dev, ** --local", &RUN),
    ("deploy|publish|up", &DEPLOY),
    ("auth token", &REVEAL),
    ("** destroy|destroy-*|delete|rm|down|rebuild|restore !--local, secrets unset", &CLOUD_DELETE),
]);

static TERRAFORM: Table =
    Table::new(Syntax::words("-var= -var-file= -target= -out="), &DEPLOY).dry_run("-dry-run").rows(&[
        ("$, version|validate|graph|providers|console, fmt -check, workspace list|show", &READ),
        ("show|output, plan !-out, state list|show|pull", &QUERY),
        ("fmt !-check, plan -out, workspace select|new", &RUN),
        ("init|get", &FETCH),
        ("destroy|destroy-all, apply -destroy", &CLOUD_DELETE),
        ("state rm|push|mv|replace-provider, init -force-copy, force-unlock, workspace delete", &FORGET),
    ]);

fn terraform(call: &mut ProgramCall) {
    let is_prefix = |arg: &&bstr::BString| {
        call.name == "terragrunt" && ["run-all", "run", "--all", "--"].iter().any(|word| *arg == word)
    };
    let options = TERRAFORM.syntax.parse(&call.args[call.args.iter().take_while(is_prefix).count()..]);
    TERRAFORM.judge_options(call, &options);
}

fn ansible(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-m= --module-name= -a= --args= -i= -u= -e= -l="));
    let module = options.value("-m --module-name").and_then(|name| name.rsplit_str(".").next()).unwrap_or(b"command");
    call.hit(if options.has("--list-hosts") || module == b"ping" { &QUERY } else { &LOG_IN });
    match options.value("-a --args") {
        Some(text) if matches!(module, b"command" | b"shell" | b"raw") => {
            call.shell_with(text, |scope| scope.enter_remote())
        }
        Some(text) if text.contains_str("state=absent") => call.hit(&crate::rules::paths::table::REMOVE_AWAY),
        _ => {}
    }
}
