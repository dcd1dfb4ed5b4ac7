//! SQL clients, and the tools that look after a database.

use bstr::{BStr, BString};

use super::general::{QUERY, RUN};
use super::sql::{self, Statement};
use super::system::SERVICE;
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::paths::{Last, WriteKind};
use crate::rules::reader::{ProgramCall, Stream};
use crate::rules::table::{Program, Table, always, code, matches, table};
use crate::shell::{Limit, MAX_LENGTH};

rules! {
    DB_WRITE = system("db.write", Shared, "Changes rows in a database, or runs statements that could not be read.")
        .does(Network)
        .examples(&["psql -c 'insert into users values (1)'", "redis-cli set a 1", "createdb shop"]);
    DB_SCHEMA = system("db.schema", Shared, "Changes a database's schema.")
        .does(Network).does(SchemaMigration)
        .examples(&["psql -c 'alter table users add age int'"]);
    DB_DESTROY = destroys("db.destroy", Shared, "Drops, empties or overwrites a database's data. No snapshot covers a database.")
        .does(Network)
        .safer("Dump it first, and name the rows with `WHERE`.", "pg_dump shop -f /tmp/shop.sql")
        .examples(&["psql -c 'DROP TABLE users'", "mysql -e 'delete from orders'", "redis-cli FLUSHALL", "mongosh --eval 'db.dropDatabase()'"]);
    MIGRATE = system("db.migrate", Shared, "Changes a database's schema or seeds it.")
        .does(SchemaMigration)
        .examples(&["npx prisma migrate deploy", "bin/rails db:migrate", "python manage.py migrate", "alembic upgrade head"]);
    RESET = destroys("db.reset", Shared, "Drops, empties or forces a database's schema. No snapshot covers a database.")
        .does(SchemaMigration)
        .safer("Write a migration, and read it before it runs.", "npx prisma migrate dev --create-only")
        .examples(&["prisma migrate reset", "drizzle-kit push --force", "rails db:drop", "php artisan migrate:fresh"]);
}

pub static PROGRAMS: &[Program] = &[
    code("psql pgcli", |call| {
        client(
            call,
            Syntax::gnu("-c= --command= -f= --file= -d= -h= -p= -U= -v= -o= -F= -P="),
            "-c --command",
            "-f --file",
        )
    }),
    code("mysql mariadb mycli", |call| {
        client(call, Syntax::gnu("-e= --execute= -u= -h= -P= -D= -S= -p?"), "-e --execute", "")
    }),
    code("sqlcmd", |call| client(call, Syntax::exact("-Q= -q= -i= -S= -U= -P= -d="), "-Q -q", "-i")),
    code("cqlsh clickhouse clickhouse-client cockroach snowsql", |call| {
        if matches("node decommission|drain", &call.options(Syntax::PLAIN)) {
            call.hit(&DB_DESTROY);
        }
        client(call, Syntax::exact("-e= --execute= -q= --query= -f= --file="), "-e --execute -q --query", "-f --file");
    }),
    code("trino presto spark-sql beeline hive impala-shell usql ysqlsh vsql sqlplus isql db2 mysqlsh", |call| {
        client(call, Syntax::exact("-e= --execute= -c= -q= -f= --file="), "-e --execute -c -q", "-f --file");
    }),
    code("sqlite duckdb litecli", embedded),
    code("pg_dump pg_dumpall mysqldump mariadb-dump mongodump mongoexport", dump),
    always("dropdb dropuser pg_dropcluster pg_resetwal memcflush memflush ldapdelete", &DB_DESTROY),
    always("createdb createuser vacuumdb reindexdb", &DB_WRITE),
    always("pg_isready", &QUERY),
    table("pg_ctl pg_ctlcluster", Syntax::PLAIN, &SERVICE).rows(&[("** status", &QUERY)]),
    table("pg_restore", Syntax::exact("-d= -h= -p= -U= -j= -f="), &DB_WRITE)
        .rows(&[("-l|--list", &QUERY), ("-c|--clean", &DB_DESTROY)]),
    table("mongorestore mongoimport", Syntax::PLAIN, &DB_WRITE).dry_run("--dryRun").rows(&[("--drop", &DB_DESTROY)]),
    table("mysqladmin mariadb-admin", Syntax::exact("-u= -h= -P= -p?"), &DB_WRITE)
        .rows(&[("ping|status|version|processlist|variables", &QUERY), ("** drop|shutdown", &DB_DESTROY)]),
    table("etcdctl", Syntax::PLAIN, &DB_WRITE)
        .rows(&[("get|version, * list|status|health", &QUERY), ("del|rm, member remove, snapshot restore, user|role delete, auth disable", &DB_DESTROY)]),
    table("nodetool neo4j-admin pgbackrest wal-g barman patronictl couchbase-cli", Syntax::PLAIN, &DB_WRITE).rows(&[
        ("$, status|info|list|version|check|ring|tablestats|backup-list|list-*|show-*|*-list", &QUERY),
        ("** delete|*-delete|expire|restore|remove|reinit|bucket-flush, decommission|removenode|assassinate|clearsnapshot", &DB_DESTROY),
    ]),
    table("sqlite-utils", Syntax::PLAIN, &RUN).rows(&[("drop-table", &DB_DESTROY)]),
];

/// What a client is given to run: its own arguments and files, or else its input. No later shim will see these.
pub fn programs(call: &mut ProgramCall, texts: &[&BStr], files: &[&BStr]) -> Vec<BString> {
    let mut streams: Vec<Stream> = files.iter().map(|file| call.content(file)).collect();
    if texts.is_empty() && files.is_empty() {
        streams.push(call.input.clone());
    }
    let read: Vec<_> = streams.iter().map(|stream| call.reader.text_of(stream)).collect();
    if read.iter().any(|text| text.len() > MAX_LENGTH) {
        call.reader.exceed(Limit::Length);
    }
    texts.iter().map(|text| (*text).into()).chain(read).collect()
}

fn client(call: &mut ProgramCall, syntax: Syntax, texts: &str, files: &str) {
    let options = call.options(syntax);
    call.hit(&QUERY);
    // To some clients these mean something else, and come with a program to run.
    if options.has("-l --list -V") && !options.has(texts) && !options.has(files) && call.name != "sqlcmd" {
        return;
    }
    let programs = programs(call, &options.values(texts), &options.values(files));
    if programs.iter().all(|text| text.is_empty()) {
        call.hit(&RUN);
    }
    programs.iter().for_each(|text| run_sql(call, text));
}

/// Judges SQL that a server will run.
fn run_sql(call: &mut ProgramCall, text: &[u8]) {
    for statement in sql::statements(text) {
        match statement {
            Statement::Read => {}
            Statement::Write => call.hit(&DB_WRITE),
            Statement::Schema => call.hit(&DB_SCHEMA),
            Statement::Destroy(what) => _ = call.note(&DB_DESTROY, what.as_bytes()),
            Statement::Shell(text) => call.shell(&text),
        }
    }
}

/// Judges SQL in a program's code, where only what destroys is worth a stop.
pub fn run_if_destructive(call: &mut ProgramCall, text: &[u8]) {
    for statement in sql::statements(text) {
        if let Statement::Destroy(what) = statement {
            call.note(&DB_DESTROY, what.as_bytes());
        }
    }
}

/// A database in a file is judged by where the file is, until something is dropped.
fn embedded(call: &mut ProgramCall) {
    let options = call.options(Syntax::words("-cmd= -c= -init= -separator= -newline= -nullvalue="));
    let file = options.operand(0).filter(|file| !file.is_empty() && *file != ":memory:");
    let is_kept = file
        .is_some_and(|file| call.reader.resolve(file, Last::Follow).is_none_or(|path| call.reader.is_lasting(&path)));
    call.read_all(file.as_slice());
    let texts = [options.operands_from(1), &options.values("-cmd -c")].concat();
    for statement in programs(call, &texts, &options.values("-init")).iter().flat_map(|text| sql::statements(text)) {
        match statement {
            Statement::Read => {}
            Statement::Shell(text) => call.shell(&text),
            _ if options.has("-readonly") => {}
            Statement::Destroy(what) if is_kept => _ = call.note(&DB_DESTROY, what.as_bytes()),
            _ => call.write_all(file.as_slice(), WriteKind::Edit),
        }
    }
}

fn dump(call: &mut ProgramCall) {
    let syntax = if call.name.starts_with("pg_") { "-f= --file=" } else { "-o= --out= --result-file= -p?" };
    let options = call.options(Syntax::exact(syntax));
    call.hit(&QUERY);
    call.write_all(&options.values("-f --file -o --out --result-file"), WriteKind::Replace);
}

/// `queries` matches the commands that run SQL, from an option or else from their last operand.
pub fn with_sql(call: &mut ProgramCall, table: &Table, queries: &str) {
    let options = call.options(table.syntax);
    table.judge_options(call, &options);
    if matches(queries, &options) && !table.is_dry_run(&options) {
        let text = options.value("--command -q --query --execute").or(options.operands.last().copied());
        text.into_iter().for_each(|text| run_sql(call, text));
    }
}
