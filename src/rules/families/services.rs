//! The tools of hosted databases, queues, gateways, monitors and smaller clouds, which all name their verbs alike.
//!
//! A verb may stand anywhere among the operands, since the tools put one, two or three nouns before it.

use super::clouds::{CLOUD_CHANGE, CLOUD_DELETE, DEPLOY};
use super::databases::with_sql;
use super::general::{QUERY, RUN};
use crate::rules::options::Syntax;
use crate::rules::table::{Program, Table, code};

pub static PROGRAMS: &[Program] = &[
    code(
        "pscale neonctl upstash ccloud cbt algolia confluent rabbitmqadmin pulsar-admin kafkactl kaf kcctl zkCli b2 \
         lakectl oci ibmcloud openstack scw vultr-cli civo aliyun tccli exo ovhai upctl yc linode hetzner-k3s koyeb dokku \
         caprover cf scalingo kamal govc rancher rosa calicoctl bosh juju ldcli newrelic splunk mimirtool cortextool \
         curator_cli flarectl cli53 gandi apigeecli kcadm okta tctl akeyless gitlab-ctl gitlab-rails gitlab-rake \
         jenkins-cli woodpecker-cli cloudsmith stripe twilio",
        |call| with_sql(call, &ONLY_SERVICE, SQL),
    ),
    code(
        "turso neon snow databricks influx influx3 convex xata fauna nats rpk activemq artemis consul nomad temporal mc \
         mcli kopia juicefs render modal eb eas azd nova cinder upsun clever shopify sf sfdx sanity contentful appwrite \
         deployctl terminus fastlane waypoint sceptre terraspace nixops colmena knife circleci travis drone bk octopus \
         tea gitlab gitlab-runner jenkins-jobs fastly akamai deck kong dnscontrol solr pc square braintree sendgrid \
         mailgun postmark resend auth0 sentry-cli datadog-ci dog dogshell pd grafana grafana-cli grafanactl amtool checkly \
         flipt unleash flagsmith",
        |call| with_sql(call, &SERVICE_AND_PROJECT, SQL),
    ),
    code(
        "dolt edgedb gel rq prefect mlflow wandb kaggle tilt devspace tk garden okteto spin platform cap fab meilisearch",
        |call| with_sql(call, &MOSTLY_PROJECT, SQL),
    ),
    code("bq", |call| with_sql(call, &BIG_QUERY, "query *")),
];

const SYNTAX: Syntax = Syntax::words("-q= --query= -n= --name= -m= --message= --execute=");

const SQL: &str = "db shell * *, sql -q|--query, --execute";

const READS: &str = "$, \
    ** list|ls|get|describe|show|view|info|inspect|status|logs|log|tail|retrieve|search|browse|read|count, \
    ** list-*|get-*|describe-*|*-list|*:list|*:info|*:get|*:fetch|*.info|List*|Get*|Describe*, \
    ** version|whoami|who-am-i|details|history|stats|top|diff|export|download|consume|query|preview, \
    apps|services|spaces|orgs|routes|models|deployments|config|docs $";

const LOCAL_WORK: &str = "** init|validate|lint|completion $, listen|trigger|fixtures|samples|serve|open";

const CHANGES: &str = "\
    ** create|update|put|post|set|add|edit|import|upload|publish|pub|produce|send|apply|push|submit|deliver, \
    ** stop|restart|reboot|cancel|disable|enable|suspend|pause|drain|scale|rollback|restore|promote|activate, \
    ** move|mv|rename|archive|resolve|mute*|toggle*|revoke|roll|rotate|refund|void|deactivate|unpublish|unlist, \
    ** *:create|*:update|*:set|*:unset|*:stop|remove-*|clear-*|reset-*|leave|gc|seek|detach|kill|uninstall, \
    gateway sync, sync|up $, mirror --overwrite";

const DEPLOYS: &str = "** deploy|deploy:rollback, job run";

const DELETES: &str = "\
    ** delete*|Delete*|*-delete|*:delete|*.delete|del|destroy*|*-destroy|*:destroy|*.destroy, \
    ** drop|*purge|rm|rmm|rmr|rb|remove|*:remove|terminate|Terminate*|truncate|wipe|nuke|unregister, \
    ** remove-secret|trim-prefix|clear-backlog|cleanse|empty, ** stop --purge, ** reset --parent|--force, \
    db|migrations|branches|gateway reset, down, reset $ !--hard, mirror --remove, import --replace|--replace-all, \
    indices|index|env|dict|queue clear, clean eventdata|all";

/// For tools that do nothing but work on a live service, so that a verb which is not known changes something.
static ONLY_SERVICE: Table = Table { otherwise: &CLOUD_CHANGE, ..SERVICE_AND_PROJECT };

/// For tools whose other verbs, such as `dev` and `build`, work on the project.
static SERVICE_AND_PROJECT: Table = MOSTLY_PROJECT.rows(&[
    (READS, &QUERY),
    (LOCAL_WORK, &RUN),
    (CHANGES, &CLOUD_CHANGE),
    (DEPLOYS, &DEPLOY),
    (DELETES, &CLOUD_DELETE),
]);

/// For tools in which even `add` and `sync` work on the project.
static MOSTLY_PROJECT: Table =
    Table::new(SYNTAX, &RUN).dry_run("--dry-run|--dryrun").rows(&[(DEPLOYS, &DEPLOY), (DELETES, &CLOUD_DELETE)]);

static BIG_QUERY: Table = Table::new(Syntax::words(""), &CLOUD_CHANGE)
    .dry_run("--dry_run")
    .rows(&[("ls|show|head|version", &QUERY), ("rm|truncate", &CLOUD_DELETE)]);
