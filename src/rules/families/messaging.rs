//! Message brokers' own tools.

use super::databases::{DB_DESTROY, DB_WRITE};
use super::general::QUERY;
use crate::rules::options::Syntax;
use crate::rules::table::{Program, always, table};

pub static PROGRAMS: &[Program] = &[
    table("rabbitmqctl rabbitmq-queues rabbitmq-plugins", Syntax::exact("-n= --node= -p= --vhost="), &DB_WRITE).rows(
        &[
            ("$, status|*_status|list|list_*|ping|version|environment|report", &QUERY),
            ("reset|force_reset|delete_*|purge_queue|forget_cluster_node", &DB_DESTROY),
        ],
    ),
    table(
        "kafka-topics kafka-consumer-groups kafka-acls kafka-configs kafka-reassign-partitions kafka-leader-election",
        Syntax::PLAIN,
        &DB_WRITE,
    )
    .rows(&[
        ("--list|--describe|--generate|--verify, --reset-offsets !--execute", &QUERY),
        ("--delete|--delete-offsets|--remove, --reset-offsets --execute", &DB_DESTROY),
    ]),
    table("kafka-storage", Syntax::PLAIN, &QUERY).rows(&[("format", &DB_DESTROY)]),
    table("kafka-streams-application-reset", Syntax::PLAIN, &DB_DESTROY).dry_run("--dry-run").rows(&[]),
    always("kafka-delete-records", &DB_DESTROY),
    table("kcat kafkacat", Syntax::exact("-b= -t= -X="), &QUERY).rows(&[("-P", &DB_WRITE)]),
];
