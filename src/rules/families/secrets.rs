//! Keys and credentials.

use super::general::{QUERY, READ, READ_KEY, RUN};
use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::paths::WriteKind;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, matches, table};

rules! {
    REVEAL = dangerous("secret.reveal", Shared, "Prints a stored secret.")
        .rail(Rail::Secrets).does(SecretAccess)
        .safer("Check that you are logged in, without printing the token.", "gh auth status")
        .examples(&["gh auth token", "vault kv get secret/db", "security find-generic-password -w -s x"]);
    STORE = system("secret.store", Shared, "Changes stored keys, secrets or logins.")
        .does(SecretAccess)
        .examples(&["vault kv put secret/db a=b", "ssh-add -D", "gh auth login"]);
    ERASE = destroys("secret.erase", Shared, "Deletes stored keys or secrets.")
        .does(SecretAccess)
        .examples(&["vault kv destroy secret/db", "gpg --delete-secret-keys dev"]);
}

pub static PROGRAMS: &[Program] = &[
    code("ssh-keygen", ssh_keygen),
    code("openssl", openssl),
    table("ssh-add", Syntax::PLAIN, &STORE).rows(&[("-l|-L", &READ)]),
    code("gpg", |call| {
        GPG.judge(call);
        super::unknown::judge_paths(call);
        call.taint.decoded |= call.options(Syntax::PLAIN).has("-d --decrypt");
    }),
    table("sops", Syntax::PLAIN, &RUN)
        .rows(&[("-d|--decrypt !-i|--in-place|--output, decrypt !-i|--in-place|--output", &REVEAL)]),
    table("ansible-vault", Syntax::PLAIN, &RUN).rows(&[("view", &REVEAL)]),
    table("vault bao", Syntax::words(""), &STORE).rows(&[
        ("status|list|version, * list, token lookup", &QUERY),
        ("read, kv get, print token", &REVEAL),
        ("delete, * delete|destroy|disable|revoke, kv metadata delete, operator seal", &ERASE),
    ]),
    table("pass gopass", Syntax::PLAIN, &REVEAL).rows(&[
        ("$, ls|list|find", &READ),
        ("insert|add|edit|generate|init|mv|cp|git", &STORE),
        ("rm|remove|delete", &ERASE),
    ]),
    code("op bw", |call| run_or(call, &PASSWORDS)),
    code("doppler infisical chamber aws-vault", |call| run_or(call, &SECRET_STORE)),
    table("security", Syntax::PLAIN, &STORE).rows(&[
        ("find-*|list-*|show-*|verify-*", &READ),
        ("find-* -w|-g, dump-keychain|export", &REVEAL),
        ("delete-*", &ERASE),
    ]),
    table("lpass keyring keepassxc-cli", Syntax::PLAIN, &STORE).rows(&[
        ("$, ls|status", &READ),
        ("show|get|export", &REVEAL),
        ("rm|del", &ERASE),
    ]),
    table("bws berglas conjur", Syntax::PLAIN, &STORE).rows(&[
        ("$, list|whoami, project list", &QUERY),
        ("access, secret get|list, variable get", &REVEAL),
        ("delete, * delete", &ERASE),
    ]),
    table("keytool", Syntax::words(""), &RUN).rows(&[("-delete", &ERASE)]),
    table("ykman", Syntax::PLAIN, &STORE).rows(&[("** list|info", &READ), ("** reset|delete", &ERASE)]),
    table("secret-tool", Syntax::PLAIN, &STORE).rows(&[("lookup|search", &REVEAL), ("clear", &ERASE)]),
];

static PASSWORDS: Table = Table::new(Syntax::PLAIN, &STORE).rows(&[
    ("whoami|status, * list", &QUERY),
    ("read|get|export, item|document get", &REVEAL),
    ("delete, * delete|rm", &ERASE),
]);

static SECRET_STORE: Table = Table::new(Syntax::PLAIN, &RUN).rows(&[
    ("login|logout|write|import|add|rotate, secrets set|upload, ** rollback|update|rename", &STORE),
    ("secrets get|download, secrets $ !--only-names, export|read|env", &REVEAL),
    ("** delete|remove|revoke", &ERASE),
]);

/// A store's tool can also hand its secrets to a command, which shows them to nobody.
fn run_or(call: &mut ProgramCall, table: &Table) {
    if matches("run|exec", &call.options(table.syntax.leading())) {
        call.shell_all(&call.options(Syntax::exact("--command=")).values("--command"));
        super::wrappers::with_environment(call);
    } else {
        table.judge(call);
    }
}

static GPG: Table = Table::new(Syntax::gnu("--export"), &RUN).rows(&[
    ("--export-secret-keys|--export-secret-subkeys", &READ_KEY),
    ("--delete-secret-keys|--delete-secret-and-public-keys", &ERASE),
    ("--import|--gen-key|--full-generate-key|--quick-generate-key|--delete-keys|--send-keys|--recv-keys", &STORE),
    ("-k|-K|--list-keys|--list-secret-keys|--verify|--fingerprint", &READ),
]);

fn ssh_keygen(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-f= -t= -b= -C= -N= -P= -F= -R= -E= -Y= -n= -I= -s="));
    match options.value("-f") {
        _ if options.has("-l -y -F -L -e -B") => {}
        _ if options.has("-Y") => call.hit(&RUN),
        Some(file) if !options.has("-R -p -c") => drop(call.write(file, WriteKind::Replace)),
        _ => call.hit(&STORE),
    }
}

fn openssl(call: &mut ProgramCall) {
    let options = call.options(Syntax::words("-in= -out= -keyout="));
    if !options.has("-pubout -noout") {
        call.read_all(&options.values("-in"));
    }
    call.taint.decoded |= options.has("-d -decrypt");
    options
        .values("-out -keyout")
        .iter()
        .filter(|file| **file != "-")
        .for_each(|file| call.fill(file, WriteKind::Replace));
    if options.word(0) == "s_client" {
        super::network::send(call, options.operands_from(1), call.input.taint.secret);
        call.taint.downloaded = true;
    }
}
