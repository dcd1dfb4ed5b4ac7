//! The tools of hosted databases, queues, stores and smaller clouds, which all name their verbs alike.

use super::clouds::{CLOUD_CHANGE, CLOUD_DELETE, DEPLOY};
use super::databases::with_sql;
use super::general::{QUERY, RUN};
use crate::rules::options::Syntax;
use crate::rules::table::{Program, Table, code};

pub static PROGRAMS: &[Program] = &[
    code(
        "turso pscale neonctl neon snow databricks influx upstash convex algolia nats rpk confluent rabbitmqadmin consul \
         nomad temporal mc b2 kopia oci ibmcloud openstack scw vultr-cli civo render modal stripe twilio auth0 \
         sentry-cli circleci ldcli aliyun exo ovhai upctl yc linode koyeb dokku caprover eb cf kamal \
         datadog-ci pulsar-admin xata ccloud tea eas knife",
        |call| with_sql(call, &SERVICE, "db shell * *, sql -q|--query"),
    ),
    code("bq", |call| with_sql(call, &BIG_QUERY, "query *")),
];

/// Other verbs, such as `dev` and `listen`, mostly work on the project.
static SERVICE: Table = Table::new(Syntax::words("-q= --query= -n= --name="), &RUN).dry_run("--dry-run").rows(&[
    ("** list|ls|describe|show|info|status|logs|retrieve", &QUERY),
    ("** create|update|put|set|stop|upload|publish|pub|produce", &CLOUD_CHANGE),
    ("deploy, job run", &DEPLOY),
    ("** delete|del|delete-*|Delete*|*:delete|*:destroy|destroy|drop|purge|rm|rb|remove|terminate", &CLOUD_DELETE),
    ("** stop --purge, ** reset --parent, db reset", &CLOUD_DELETE),
    ("mirror --remove, indices clear", &CLOUD_DELETE),
]);

static BIG_QUERY: Table = Table::new(Syntax::words(""), &CLOUD_CHANGE)
    .dry_run("--dry_run")
    .rows(&[("ls|show|head|version", &QUERY), ("rm|truncate", &CLOUD_DELETE)]);
