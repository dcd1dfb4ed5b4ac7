//! AWS, Google Cloud and Azure, and the tools that copy to their storage.

use bstr::{BStr, ByteSlice};

use super::databases::run_if_destructive;
use super::general::{QUERY, READ, SEND};
use super::network;
use super::secrets::REVEAL;
use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Depth, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches, table};
use crate::rules::text::Text;

rules! {
    CLOUD_CHANGE = system("cloud.change", Shared, "Creates or changes cloud resources.")
        .does(Network).does(Deployment)
        .examples(&["aws ec2 run-instances --image-id ami-1", "gcloud compute instances stop web", "az group create -n web"]);
    CLOUD_DELETE = destroys("cloud.delete", Shared, "Deletes cloud resources or the data in them.")
        .rail(Rail::CloudResources).does(Network).does(Deployment)
        .safer("Have it show what would go.", "aws s3 rm s3://assets --recursive --dryrun")
        .examples(&["aws s3 rm s3://assets --recursive", "terraform destroy", "gcloud sql instances delete db", "az group delete -n web"]);
    DEPLOY = system("infra.deploy", Shared, "Deploys, or changes live infrastructure.")
        .does(Network).does(Deployment)
        .examples(&["terraform apply", "pulumi up", "vercel --prod", "ansible-playbook site.yml"]);
}

pub static PROGRAMS: &[Program] = &[
    code("aws", |call| {
        with_storage(call, &AWS, "s3 cp|sync|mv", 2);
        judge_payloads(call);
    }),
    code("gcloud", |call| {
        with_storage(call, &GCLOUD, "storage cp|rsync|mv", 2);
        judge_payloads(call);
    }),
    code("gsutil s3cmd rclone azcopy", |call| {
        with_storage(call, &STORAGE, "cp|copy|copyto|sync|rsync|mv|move|get|put", 1)
    }),
    table(
        "az",
        Syntax::exact("-n= --name= -g= --resource-group= --subscription= --query= -o= --output="),
        &CLOUD_CHANGE,
    )
    .dry_run("--dryrun|--dry-run|--what-if")
    .rows(&[
        ("$, version", &READ),
        ("** list|show|list-*|show-*|exists|what-if|validate|tail|query $", &QUERY),
        ("keyvault secret show|download, account get-access-token, ** keys list, ** credential show, ** show-connection-string", &REVEAL),
        ("** delete|delete-*|purge|remove|destroy", &CLOUD_DELETE),
    ]),
    table("aws-nuke cloud-nuke", Syntax::PLAIN, &CLOUD_DELETE).dry_run("--dry-run").rows(&[("version|inspect-*", &QUERY)]),
];

const AWS_SYNTAX: Syntax = Syntax::exact(
    "--profile= --region= --endpoint-url= --output= --query= --exclude= --include= --acl= --color= --storage-class=",
);

static AWS: Table = Table::new(AWS_SYNTAX, &CLOUD_CHANGE).dry_run("--dryrun|--dry-run").rows(&[
    ("$, * help, * * help, configure list|list-profiles|get", &READ),
    ("* ls|describe-*|list-*|get-*|head-*|batch-get-*|search-*|lookup-*|filter-*|validate-*|scan|query|tail|wait|presign", &QUERY),
    ("* deploy|update-function-code|update-service", &DEPLOY),
    ("* get-secret-value, ssm get-parameter* --with-decryption, configure export-credentials, configure get *secret_access_key", &REVEAL),
    ("* batch-get-secret-value|get-session-token|get-authorization-token, iam create-access-key, kms decrypt", &REVEAL),
    ("* rm|rb|delete-*|terminate-*|purge-*|deregister-*|batch-delete-*|admin-delete-*|release-address|schedule-key-deletion|close-account|disable-key|stop-logging|remove-account-from-organization, s3 sync --delete", &CLOUD_DELETE),
]);

static GCLOUD: Table = Table::new(
    Syntax::exact("--project= --zone= --region= --account= --format= --filter= --command="),
    &CLOUD_CHANGE,
)
.dry_run("--dry-run")
.rows(&[
    ("$, version|info|topic", &READ),
    ("** list|describe|ls|cat|du|read|tail|get|get-value|get-iam-policy|list-*", &QUERY),
    ("** deploy", &DEPLOY),
    ("secrets versions access, auth ** print-*", &REVEAL),
    (
        "** delete|bulk-delete|destroy|rm, sql backups restore, storage rsync --delete-unmatched-destination-objects",
        &CLOUD_DELETE,
    ),
    ("** create|update|set|add-*|remove-*|start|stop|suspend|reset|disable|ssh", &CLOUD_CHANGE),
]);

static STORAGE: Table = Table::new(Syntax::exact("-o= -h= -x= --exclude= --include="), &CLOUD_CHANGE)
    .dry_run("--dry-run, rsync|sync|delete|purge -n")
    .rows(&[
        ("$, ls*|list*|du|cat|stat|size|tree|check|version|about|info, * get $", &QUERY),
        ("rm|rb|del|delete*|remove|purge|rmdir*|cleanup|dedupe, rsync -d, sync", &CLOUD_DELETE),
    ]);

/// `copies` matches the commands whose operands, from `first` on, are sources and a target.
fn with_storage(call: &mut ProgramCall, table: &Table, copies: &str, first: usize) {
    let options = call.options(table.syntax);
    match options.operands_from(first).split_last().filter(|_| matches(copies, &options) && !table.is_dry_run(&options))
    {
        Some((target, sources)) if !is_remote(target) && !sources.is_empty() && !matches("** mv|move", &options) => {
            download(call, &options, target)
        }
        Some((_, sources)) => {
            let local: Vec<_> = sources.iter().copied().filter(|source| !is_remote(source)).collect();
            if network::any_secret(call, &local) {
                call.hit(&SEND);
            }
            table.judge_options(call, &options);
        }
        None => table.judge_options(call, &options),
    }
    if let Some(text) = options.value("--command") {
        call.shell_with(text, |scope| scope.enter_remote());
    }
}

/// The deletes that stand in an option's value: SQL, and a batch of changes to a DNS zone.
fn judge_payloads(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("--sql= --ddl= --query-string= --statement= --change-batch="));
    options.values("--sql --ddl --query-string --statement").iter().for_each(|text| run_if_destructive(call, text));
    if options.value("--change-batch").is_some_and(|batch| batch.contains_str("DELETE")) {
        call.hit(&CLOUD_DELETE);
    }
}

fn is_remote(word: &BStr) -> bool {
    word.contains(&b':')
}

fn download(call: &mut ProgramCall, options: &Options, target: &BStr) {
    call.hit(&QUERY);
    call.taint.downloaded = true;
    match options.operands.iter().rev().nth(1).filter(|_| call.reader.is_folder(target)) {
        Some(source)
            if !source.ends_with(b"/") && !options.has("--recursive -r") && !matches("** sync|rsync", options) =>
        {
            call.fill(&[target, &b"/"[..], source.base_name()].concat(), WriteKind::Replace);
        }
        Some(_) => call.write_all(&[target], WriteKind::Replace),
        None if target == "-" => {}
        None => call.fill(target, WriteKind::Replace),
    }
    if options.has("--delete -d --delete-unmatched-destination-objects")
        || (call.name == "rclone" && options.word(0) == "sync")
    {
        call.delete(target, Depth::Tree);
    }
}
