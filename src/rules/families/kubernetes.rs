//! Kubernetes and Helm.

use bstr::ByteSlice;

use super::general::{QUERY, READ, RUN};
use super::network::LOG_IN;
use super::secrets::REVEAL;
use super::system::CONFIGURE;
use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches, table};

rules! {
    APPLY = system("cluster.change", Shared, "Changes what runs in a cluster.")
        .does(Network).does(Deployment)
        .examples(&["kubectl apply -f deploy.yaml", "helm upgrade --install web ./chart"]);
    DELETE = destroys("cluster.delete", Shared, "Deletes or evicts a cluster's resources.")
        .rail(Rail::CloudResources).does(Network).does(Deployment)
        .safer("See what would go.", "kubectl delete namespace prod --dry-run=server")
        .examples(&["kubectl delete namespace prod", "helm uninstall web", "kubectl drain node-1"]);
}

pub static PROGRAMS: &[Program] = &[
    code("kubectl oc kubecolor", kubectl),
    table(
        "helm helmfile",
        Syntax::exact("-n= --namespace= --kube-context= --kubeconfig= -f= --values= --set= -e="),
        &APPLY,
    )
    .dry_run("--dry-run")
    .rows(&[
        ("$, version|env|template|lint|completion, repo|plugin list", &READ),
        ("list|ls|status|get|history|show|search|diff", &QUERY),
        ("create|package|pull|dependency|dep, repo add|update|remove|index", &RUN),
        ("uninstall|delete|del|un|destroy", &DELETE),
    ]),
    table("kustomize", Syntax::PLAIN, &RUN).rows(&[("build|version !-o", &READ)]),
    table(
        "argocd flux eksctl kops kubeadm velero skaffold istioctl linkerd talosctl clusterctl kapp kn tkn argo cilium \
         kubectl-argo-rollouts vcluster kubeone k0sctl",
        Syntax::exact("-n="),
        &APPLY,
    )
    .dry_run("--dry-run")
    .rows(&[
        ("$, get|list|status|version|check|logs|analyze|lint, * list|ls|get|diff|history|describe|logs", &QUERY),
        ("delete|uninstall|reset, * delete", &DELETE),
    ]),
];

const SYNTAX: Syntax = Syntax::exact(
    "-n= --namespace= --context= --cluster= --kubeconfig= --user= --as= -s= --server= --token= -o= --output= -l= \
     --selector= -c= --container= --request-timeout= -v=",
);

static KUBECTL: Table = Table::new(SYNTAX, &APPLY).dry_run("--dry-run").rows(&[
    ("$, completion|kustomize, config view|current-context|get-*", &READ),
    ("get|describe|logs|top|explain|version|cluster-info|api-*|diff|events|wait|whoami, auth can-i|whoami, rollout status|history", &QUERY),
    ("config use-context|set*|unset|delete-*|rename-context", &CONFIGURE),
    ("exec|attach|debug|port-forward|proxy|cp|rsh", &LOG_IN),
    ("config view --raw, create token", &REVEAL),
    ("delete|delete-project|drain, replace --force, apply --prune, adm prune --confirm", &DELETE),
]);

fn kubectl(call: &mut ProgramCall) {
    let dashes = call.args.iter().position(|arg| arg == "--").unwrap_or(call.args.len());
    let options = SYNTAX.parse(&call.args[..dashes]);
    KUBECTL.judge_options(call, &options);
    let shows_content =
        options.value("-o --output").is_some_and(|format| format != "name" && !format.starts_with_str("wide"));
    if shows_content && matches("get secret|secrets|secret/*|secrets/*", &options) {
        call.hit(&REVEAL);
    }
    call.run_with(call.args.get(dashes + 1..).unwrap_or_default(), |scope| scope.enter_remote());
}
