//! The tools of hosted databases, queues, gateways, monitors and smaller clouds, which all name their verbs alike.

use super::clouds::{CLOUD_CHANGE, CLOUD_DELETE, DEPLOY};
use super::databases::with_sql;
use super::general::{QUERY, RUN};
use crate::rules::options::Syntax;
use crate::rules::table::{Program, Rows, Table, code};

pub static PROGRAMS: &[Program] = &[
    // All that these do is done to a live service, so a verb that is not known changes something.
    code(
        "pscale neonctl upstash ccloud cbt algolia confluent rabbitmqadmin pulsar-admin kafkactl kaf kcctl b2 mcli \
         lakectl oci ibmcloud openstack scw vultr-cli civo aliyun tccli exo ovhai upctl yc linode koyeb dokku \
         caprover cf scalingo govc rancher rosa calicoctl bosh juju ldcli newrelic mimirtool cortextool flarectl cli53 \
         apigeecli kcadm okta tctl gitlab-ctl jenkins-cli woodpecker-cli kamal cloudsmith akeyless curator_cli \
         zkCli gandi hetzner-k3s",
        |call| with_sql(call, &LIVE, SQL),
    ),
    // These also work on the project, or have names that a project's own program may have.
    code(
        "turso neon snow databricks influx influx3 convex xata fauna edgedb gel surreal dolt nats rpk rq activemq artemis \
         consul nomad temporal mc kopia juicefs render modal eb eas azd nova cinder platform upsun clever shopify sf sfdx \
         sanity contentful appwrite deployctl terminus fastlane waypoint sceptre terraspace nixops colmena cap fab \
         knife tilt devspace tk garden okteto circleci travis drone bk buildkite-agent spin octopus octo gitlab \
         gitlab-runner jenkins-jobs tea fastly akamai bunny deck kong dnscontrol solr meilisearch typesense pc pinecone \
         stripe square braintree paddle twilio sendgrid mailgun postmark resend auth0 sentry-cli datadog-ci dog dogshell \
         pd splunk grafana-cli grafanactl amtool checkly flipt unleash flagsmith wandb mlflow prefect kaggle",
        |call| with_sql(call, &MIXED, SQL),
    ),
    code("bq", |call| with_sql(call, &BIG_QUERY, "query *")),
];

const SYNTAX: Syntax = Syntax::words("-q= --query= -n= --name= -m= --message= --execute=");

/// The commands that run SQL.
const SQL: &str = "db shell * *, sql -q|--query, --execute";

pub(super) static LIVE: Table = Table::new(SYNTAX, &CLOUD_CHANGE).dry_run("--dry-run|--dryrun").rows(VERBS);
pub(super) static MIXED: Table = Table { otherwise: &RUN, ..LIVE };

/// A verb may stand anywhere among the operands, since the tools put one, two or three nouns before it.
const VERBS: Rows = &[
    ("$, ** list|ls|get|describe|show|view|info|inspect|status|logs|log|tail|retrieve|search|browse|read|count", &QUERY),
    ("** list-*|get-*|describe-*|*-list|*:list|*:info|*:get|*.info|List*|Get*|Describe*", &QUERY),
    ("** version|whoami|who-am-i|details|history|stats|top|diff|export|download|consume|query|preview", &QUERY),
    ("apps|services|spaces|orgs|routes|models|deployments|config|docs $", &QUERY),
    ("** init|validate|lint|completion $", &RUN),
    ("** create|update|put|post|set|add|edit|import|upload|publish|pub|produce|send|apply|push|submit|deliver", &CLOUD_CHANGE),
    ("** stop|restart|reboot|cancel|disable|enable|suspend|pause|drain|scale|rollback|restore|promote|activate", &CLOUD_CHANGE),
    ("** move|mv|rename|archive|resolve|mute*|toggle*|revoke|roll|rotate|refund|void|deactivate|unpublish", &CLOUD_CHANGE),
    ("** *:create|*:update|*:set|*:unset|*:stop|remove-*|clear-*|reset-*|leave|gc, gateway sync, sync $", &CLOUD_CHANGE),
    ("** deploy, job run, up $", &DEPLOY),
    ("** delete*|Delete*|*-delete|*:delete|*.delete|del|destroy*|*-destroy|*:destroy|*.destroy", &CLOUD_DELETE),
    ("** drop|*purge|rm|rmm|rmr|rb|remove|*:remove|terminate|Terminate*|truncate|wipe|nuke|unregister", &CLOUD_DELETE),
    ("** stop --purge, ** reset --parent|--force, db|migrations|branches|gateway reset, down, reset $", &CLOUD_DELETE),
    ("mirror --remove, import --replace|--replace-all, indices|index|env clear, clean eventdata|all", &CLOUD_DELETE),
    ("** remove-secret|trim-prefix|clear-backlog|cleanse|empty", &CLOUD_DELETE),
];

static BIG_QUERY: Table = Table::new(Syntax::words(""), &CLOUD_CHANGE)
    .dry_run("--dry_run")
    .rows(&[("ls|show|head|version", &QUERY), ("rm|truncate", &CLOUD_DELETE)]);
