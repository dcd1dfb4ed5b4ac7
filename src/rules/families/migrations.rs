//! The migration tools of the common web frameworks.

use super::databases::{MIGRATE, RESET, run_if_destructive};
use super::general::{QUERY, RUN};
use super::inline::{Language, inline};
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches, table};

pub static PROGRAMS: &[Program] = &[
    code("prisma", prisma),
    table("drizzle-kit", Syntax::PLAIN, &RUN).rows(&[("push*|migrate", &MIGRATE), ("push* --force, drop", &RESET)]),
    table("rails rake", Syntax::PLAIN, &RUN).rows(&[
        (
            "** db:migrate|db:migrate:up|db:migrate:down|db:migrate:redo|db:rollback|db:seed|db:create|db:prepare",
            &MIGRATE,
        ),
        ("** db:drop*|db:reset*|db:purge*|db:setup|db:truncate_all|db:migrate:reset|db:seed:replant", &RESET),
        ("** db:schema:load|db:structure:load, db:migrate VERSION=0, runner|r *.delete_all|*.destroy_all", &RESET),
        ("** release|release:rubygem_push", &super::languages::PUBLISH),
    ]),
    code("manage.py django-admin", |call| with_console(call, &DJANGO, Language::Python)),
    table("alembic flask", Syntax::exact("-c= --config= -n= -x= --app= -m= --message="), &RUN)
        .rows(&[("** upgrade|downgrade|stamp !--sql", &MIGRATE), ("** downgrade base !--sql", &RESET)]),
    code("artisan", |call| with_console(call, &ARTISAN, Language::Php)),
    table("wp drush", Syntax::PLAIN, &RUN).rows(&[
        ("db import, updatedb|updb", &MIGRATE),
        ("db reset|drop|clean, site empty, sql-drop|sql:drop|site:install|si", &RESET),
    ]),
    table("celery airflow dbt hasura aerich yoyo", Syntax::exact("-A= --app= -b="), &RUN).rows(&[
        ("db migrate|upgrade, migrate|metadata apply, upgrade|downgrade|apply|rollback", &MIGRATE),
        ("purge, db reset|clean !--dry-run, metadata clear|reset, run|build|seed --full-refresh", &RESET),
    ]),
    table("console", Syntax::PLAIN, &RUN).rows(&[
        ("doctrine:migrations:migrate|doctrine:schema:update", &MIGRATE),
        ("doctrine:database:drop|doctrine:schema:drop, doctrine:fixtures:load !--append", &RESET),
    ]),
    table("knex sequelize sequelize-cli typeorm mikro-orm", Syntax::exact("-d= --env= --knexfile="), &RUN).rows(&[
        (
            "migrate:latest|migrate:up|migrate:down|migrate:rollback|seed:run|db:migrate|db:migrate:undo|db:seed*",
            &MIGRATE,
        ),
        ("migration:run|migration:revert|migration:up|migration:down|schema:sync|db:create", &MIGRATE),
        ("migrate:rollback --all, db:drop|db:migrate:undo:all|schema:drop|schema:fresh|migration:fresh", &RESET),
    ]),
    table("flyway liquibase", Syntax::words(""), &RUN)
        .rows(&[("** migrate|update|undo|rollback*|baseline|repair", &MIGRATE), ("** clean|dropAll|drop-all", &RESET)]),
    table("diesel sqlx", Syntax::exact("--database-url= -D="), &RUN).rows(&[
        ("migration|migrate run|revert|redo, setup, database|db create|setup", &MIGRATE),
        ("database|db reset|drop, migration revert|redo -a|--all", &RESET),
    ]),
    table("goose dbmate migrate atlas", Syntax::words("-path= -database= -source= -dir= -u= -url="), &RUN).rows(&[
        ("** up|down|migrate|rollback|redo|apply|force|goto $, ** up|down *, * apply", &MIGRATE),
        ("** drop|reset|clean, down -all, ** down-to 0", &RESET),
        // MongoDB's hosting has a tool that is called `atlas` too.
        ("* delete, * * delete", &super::clouds::CLOUD_DELETE),
    ]),
];

static PRISMA: Table = Table::new(Syntax::exact("--schema= --name= --file="), &RUN).rows(&[
    ("migrate status|diff", &QUERY),
    ("migrate deploy|resolve, migrate dev !--create-only, db push|seed|execute", &MIGRATE),
    ("migrate reset, db push --accept-data-loss|--force-reset", &RESET),
]);

fn prisma(call: &mut ProgramCall) {
    let options = call.options(PRISMA.syntax);
    PRISMA.judge_options(call, &options);
    if matches("db execute", &options) {
        let script = call.content(options.value("--file").unwrap_or("-".into()));
        let text = call.reader.text_of(&script);
        run_if_destructive(call, &text);
    }
}

static DJANGO: Table = Table::new(Syntax::exact("--settings= --database= -c= --command="), &RUN)
    .rows(&[("migrate !--plan !--check, loaddata", &MIGRATE), ("flush|reset_db|reset_schema, migrate * zero", &RESET)]);

static ARTISAN: Table = Table::new(Syntax::exact("--execute="), &RUN).rows(&[
    ("migrate|migrate:rollback|db:seed !--pretend", &MIGRATE),
    ("migrate:fresh|migrate:reset|migrate:refresh|db:wipe !--pretend", &RESET),
]);

/// A framework's tool that also runs code, or SQL, against the project's database.
fn with_console(call: &mut ProgramCall, table: &Table, language: Language) {
    let options = call.options(table.syntax);
    table.judge_options(call, &options);
    let text = options.value("-c --command --execute").unwrap_or(call.input.text.as_ref());
    match options.word(0) {
        "shell" | "shell_plus" | "tinker" => inline(call, text, language),
        "dbshell" | "db" => run_if_destructive(call, text),
        _ => {}
    }
}
