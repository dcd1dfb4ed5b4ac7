//! Programs that talk to other hosts.

use bstr::{BStr, BString, ByteSlice};

use super::databases::{DB_DESTROY, DB_WRITE, run_if_destructive};
use super::general::{CONNECT, QUERY, READ, READ_KEY, REMOTE_SHELL, RUN, SEND};
use super::{shells, web_api};
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::paths::table::REMOVE_AWAY;
use crate::rules::paths::{Depth, Secrecy, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, always, code, table};
use crate::rules::text::{Text, joined, listed};
use crate::shell::is_name;

rules! {
    LOCAL_REQUEST = dev("network.local", "Sends data to a server on this machine.")
        .examples(&["curl -X POST localhost:3000/api -d '{}'"]);
    LOG_IN = system("network.log-in", Shared, "Runs commands on another host.")
        .does(Network).does(HighRiskTool)
        .examples(&["ssh db1 uptime"]);
    DELETE_REQUEST = destroys("network.delete", Shared, "Asks another host to delete something.")
        .does(Network)
        .examples(&["curl -X DELETE https://api.example.com/v1/volumes/7", "gh api -X DELETE repos/acme/shop"]);
    EXPOSE = system("network.expose", Shared, "Opens this machine to others, or probes theirs.")
        .does(Network).does(HighRiskTool)
        .examples(&["ngrok http 3000", "nmap example.com"]);
}

pub static PROGRAMS: &[Program] = &[
    code("curl", curl),
    code("wget", wget),
    code("http https xh xhs curlie", httpie),
    code("grpcurl", grpc),
    code("mosquitto_pub", |call| {
        let host = call.options(Syntax::exact("-h= --host=")).value("-h --host");
        send(call, &[host.unwrap_or("localhost".into())], call.taint.secret || call.input.taint.secret);
    }),
    code("ssh autossh mosh", ssh),
    code("scp rsync", transfer),
    code("nc ncat netcat socat telnet", socket),
    code("sftp ftp lftp mail mailx sendmail mutt ssh-copy-id", |call| {
        let mut attached = call.options(Syntax::exact("-a= -A=")).values("-a -A");
        let puts = call.input.text.lines().filter_map(|line| line.trim().strip_prefix(b"put ")?.fields().next());
        attached.extend(puts.map(BStr::new));
        let is_secret = call.input.taint.secret || any_secret(call, &attached);
        send(call, &[], is_secret);
    }),
    code(
        "dig nslookup host ping ping6 whois",
        |call| if call.taint.secret { call.hit(&SEND) } else { call.hit(&QUERY) },
    ),
    code("aria2c axel", |call| {
        let options = call.options(Syntax::exact("-o= --out= --output= -d= --dir= -x= -s= -n="));
        request(call, &options.operands, None, &[], &[]);
        call.in_folder(options.value("-d --dir"), |call| match options.value("-o --out --output") {
            Some(file) => save(call, file),
            None => save_by_name(call, &options.operands, WriteKind::Touch),
        });
    }),
    code("croc wormhole ffsend pastebinit wgetpaste tftp smbclient swaks msmtp", |call| {
        let is_secret = call.input.taint.secret || any_secret(call, &call.options(Syntax::PLAIN).operands);
        send(call, &[], is_secret);
    }),
    always("gs-netcat pwncat msfvenom msfconsole", &REMOTE_SHELL),
    always("tmate ttyd gotty upterm sshx chisel frpc bore zrok sshd dropbear telnetd x11vnc", &EXPOSE),
    table("code", Syntax::PLAIN, &RUN).rows(&[("tunnel|serve-web", &EXPOSE)]),
    code("pssh parallel-ssh pdsh clush salt", |call| {
        call.hit(&LOG_IN);
        if let Some(text) = call.args.last() {
            call.shell_with(text, |scope| scope.enter_remote());
        }
    }),
    always("hydra sqlmap nikto hping arpspoof ettercap bettercap zmap", &EXPOSE),
    always("traceroute tracepath mtr ssh-keyscan lynx w3m", &QUERY),
    always("ngrok localtunnel nmap masscan tcpdump tshark", &EXPOSE),
];

/// Whether a URL or host name is this machine.
fn is_local(address: &[u8]) -> bool {
    let rest = address.split_once_str("://").map_or(address, |(_, rest)| rest);
    let authority = &rest[..rest.find_byteset(b"/?#").unwrap_or(rest.len())];
    let host = authority.rsplit_str("@").next().unwrap_or_default();
    let name = host.split_str(":").next().unwrap_or_default();
    let is_loopback = name.text().parse().is_ok_and(|ip: std::net::Ipv4Addr| ip.is_loopback() || ip.is_unspecified());
    is_loopback
        || name == b"localhost"
        || name.ends_with(b".localhost")
        || host.starts_with(b"[::1]")
        || host.starts_with(b":")
}

fn all_local(addresses: &[&BStr]) -> bool {
    !addresses.is_empty() && addresses.iter().all(|address| is_local(address))
}

pub fn send(call: &mut ProgramCall, addresses: &[&BStr], is_secret: bool) {
    if all_local(addresses) {
        return call.hit(&LOCAL_REQUEST);
    }
    call.note(if is_secret { &SEND } else { &CONNECT }, &joined(addresses));
}

/// Reads files that are about to be sent, and says whether any is secret.
pub fn any_secret(call: &mut ProgramCall, files: &[&BStr]) -> bool {
    let before = std::mem::take(&mut call.taint.secret);
    let found = files.iter().any(|file| call.content(file).taint.secret);
    call.taint.secret = before;
    found
}

/// An HTTP request. `data` is what it sends as text, and `files` what it sends from disk.
pub fn request(call: &mut ProgramCall, urls: &[&BStr], method: Option<&BStr>, data: &[&BStr], files: &[&BStr]) {
    let has_body = !data.is_empty() || !files.is_empty();
    let method =
        method.map_or_else(|| if has_body { "POST" } else { "GET" }.into(), |method| method.text().to_uppercase());
    // A token in a header is how requests are meant to be made; one in the address or body is not.
    let is_secret =
        any_secret(call, files) || (call.taint.secret && urls.iter().chain(data).any(|text| !text.is_known()));
    let is_read = listed("GET HEAD OPTIONS", &method);
    let is_store = urls.iter().any(|url| web_api::is_store(url));
    let deletes = method == "DELETE"
        || urls.iter().any(|url| web_api::address_deletes(url, is_read))
        || (!is_read && data.iter().any(|body| web_api::body_deletes(body)));
    if is_store {
        data.iter().for_each(|body| run_if_destructive(call, body));
    }
    match () {
        () if deletes && is_store => _ = call.note(&DB_DESTROY, &joined(urls)),
        () if deletes && !all_local(urls) && !is_secret => _ = call.note(&DELETE_REQUEST, &joined(urls)),
        () if is_read && !is_secret => call.hit(if all_local(urls) { &READ } else { &QUERY }),
        () if !is_secret && urls.iter().any(|url| web_api::administers(url)) => call.hit(&DB_WRITE),
        () => send(call, urls, is_secret),
    }
    call.taint = crate::rules::reader::Taint { downloaded: true, ..Default::default() };
}

fn save(call: &mut ProgramCall, file: &[u8]) {
    if file != b"-" {
        call.fill(file, WriteKind::Replace);
    }
}

/// Saves each download under the last part of its address.
fn save_by_name(call: &mut ProgramCall, urls: &[&BStr], change: WriteKind) {
    for url in urls {
        let name = Some(url.split_str("?").next().unwrap_or_default().base_name())
            .filter(|name| !name.is_empty() && name.is_known());
        call.fill(name.unwrap_or("index.html".into()), change);
    }
}

fn curl(call: &mut ProgramCall) {
    let syntax = "-X= --request= -d= --data= --data-raw= --data-binary= --data-ascii= --data-urlencode= --json= -F= --form= \
        -T= --upload-file= -o= --output= --output-dir= -H= --header= -u= --user= -A= --user-agent= -e= --referer= -b= \
        --cookie= -c= --cookie-jar= -D= --dump-header= -w= --write-out= -m= --max-time= --connect-timeout= --retry= \
        --retry-delay= -x= --proxy= -K= --config= -E= --cert= --key= --cacert= --url= -r= -C= --resolve= --proto= \
        --unix-socket= --max-redirs= --limit-rate=";
    let options = call.options(Syntax::exact(syntax));
    let urls = [options.operands.clone(), options.values("--url")].concat();
    let data = options.values("-d --data --data-binary --data-ascii --data-urlencode --json -F --form");
    let mut files = options.values("-T --upload-file");
    for text in &data {
        let value = text.split_once_str("=").map_or(text.as_bytes(), |(_, value)| value);
        let file = text.strip_prefix(b"@").or(value.strip_prefix(b"@")).or(value.strip_prefix(b"<"));
        let file = file.or(text.split_once_str("@").filter(|(name, _)| is_name(name)).map(|(_, file)| file));
        files.extend(file.and_then(|file| file.split_str(";").next()).map(BStr::new));
    }
    urls.iter().filter_map(|url| url.strip_prefix(b"file://")).for_each(|file| drop(call.read(file)));
    let in_header = options.values("-H --header").into_iter().find_map(|header| {
        let (name, value) = header.split_once_str(":")?;
        name.eq_ignore_ascii_case(b"x-http-method-override").then(|| value.trim().as_bstr())
    });
    let method = in_header.or(options.value("-X --request")).or(options.has("-G --get").then_some("GET".into()));
    let carries_login = |header: &&BStr| {
        let name = header.split_str(":").next().unwrap_or_default().to_lowercase();
        !name.is_known()
            || ["auth", "key", "token", "secret", "cookie", "sign", "id"].iter().any(|part| name.contains_str(part))
    };
    let headers = options.values("-H --header").into_iter().filter(|header| !carries_login(header));
    if call.taint.secret && headers.chain(options.values("-A --user-agent -e --referer")).any(|text| !text.is_known()) {
        send(call, &urls, true);
    }
    let is_engine = |socket: &BStr| listed("docker.sock podman.sock containerd.sock", socket.base_name());
    if options.value("--unix-socket").is_some_and(is_engine) && method.map_or(!data.is_empty(), |it| it != "GET") {
        call.hit(&super::system::SERVICE);
    }
    request(call, &urls, method, &[data, options.values("--data-raw")].concat(), &files);
    call.in_folder(options.value("--output-dir"), |call| {
        options.values("-o --output -D --dump-header -c --cookie-jar").iter().for_each(|file| save(call, file));
        if options.has("-O --remote-name --remote-name-all") {
            save_by_name(call, &urls, WriteKind::Replace);
        }
    });
}

fn wget(call: &mut ProgramCall) {
    let syntax = "-O= --output-document= -P= --directory-prefix= -o= -a= -i= -t= -T= -U= -w= -e= -A= -R= -l= --header= \
        --method= --post-data= --post-file= --body-data= --body-file= --user= --password= --timeout= --tries=";
    let options = call.options(Syntax::gnu(syntax));
    let (data, files) = (options.values("--post-data --body-data"), options.values("--post-file --body-file"));
    request(call, &options.operands, options.value("--method"), &data, &files);
    call.write_all(&options.values("-o -a"), WriteKind::Edit);
    match options.value("-O --output-document") {
        Some(file) => save(call, file),
        None if options.has("--spider") => {}
        // wget picks another name rather than replace a file.
        None => call.in_folder(options.value("-P --directory-prefix"), |call| {
            save_by_name(call, &options.operands, WriteKind::Touch)
        }),
    }
}

fn httpie(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-a= --auth= -A= -o= --output= -p= --print= --session= --timeout="));
    let method =
        options.operand(0).filter(|word| listed("GET HEAD OPTIONS POST PUT PATCH DELETE", word.to_uppercase()));
    let Some((url, items)) = options.operands_from(usize::from(method.is_some())).split_first() else { return };
    let data: Vec<_> = items.iter().copied().filter(|item| item.contains(&b'=') && !item.contains_str("==")).collect();
    let mut files: Vec<_> = items.iter().filter_map(|item| Some(item.split_once_str("@")?.1.as_bstr())).collect();
    files.extend((!call.input.is_empty()).then_some(BStr::new("-")));
    request(call, &[url], method, &data, &files);
    options.values("-o --output").iter().for_each(|file| save(call, file));
}

/// A method's name is all that tells what it does.
fn grpc(call: &mut ProgramCall) {
    let options =
        call.options(Syntax::words("-d= -H= -proto= -protoset= -import-path= -cacert= -cert= -key= -max-time="));
    let [.., address, name] = options.operands[..] else { return call.hit(&QUERY) };
    let verb = name.rsplit(|byte| b"./".contains(byte)).next().unwrap_or_default().to_lowercase();
    let starts = |list: &str| list.split(' ').any(|start| verb.starts_with_str(start));
    let method = match () {
        () if listed("list describe", options.word(1)) || starts("get list describe search check watch") => "GET",
        () if starts("delete purge destroy") => "DELETE",
        () => "POST",
    };
    request(call, &[address], Some(method.into()), &options.values("-d"), &[]);
}

fn ssh(call: &mut ProgramCall) {
    let syntax =
        Syntax::exact("-B= -b= -c= -D= -E= -e= -F= -I= -i= -J= -L= -l= -M? -m= -O= -o= -p= -Q= -R= -S= -W= -w=")
            .leading();
    let options = call.options(syntax);
    let Some(host) = options.operand(0).filter(|_| !options.has("-G -V -Q")) else { return };
    // Options may follow the host too.
    let command = syntax.parse(options.after(0)).tail(0);
    run_ssh_helpers(call, &options.values("-o"));
    // A forge's `git` account has no shell: this only tests the key.
    if command.is_empty() && host.starts_with(b"git@") {
        return call.hit(&QUERY);
    }
    call.note(if call.input.taint.secret { &SEND } else { &LOG_IN }, host);
    match command {
        [] if call.input.is_empty() => {}
        [] => call.run_with(&["sh".into()], |scope| scope.enter_remote()),
        _ if shells::runs_download(call, &joined(command)) => {}
        _ => call.shell_with(&joined(command), |scope| scope.enter_remote()),
    }
    call.taint.downloaded = true;
}

fn run_ssh_helpers(call: &mut ProgramCall, settings: &[&BStr]) {
    for setting in settings {
        let Some(end) = setting.find_byteset(b"= ") else { continue };
        match &setting[..end].to_lowercase()[..] {
            b"proxycommand" | b"localcommand" | b"knownhostscommand" => call.shell(&setting[end + 1..]),
            b"remotecommand" => call.shell_with(&setting[end + 1..], |scope| scope.enter_remote()),
            _ => {}
        }
    }
}

/// The path in `host:path`.
pub fn remote_path(word: &BStr) -> Option<&[u8]> {
    word.split_once_str(":").filter(|(host, _)| !host.contains(&b'/')).map(|(_, path)| path)
}

fn transfer(call: &mut ProgramCall) {
    let options = call.options(match call.name {
        "scp" => Syntax::exact("-c= -F= -i= -J= -l= -o= -P= -S="),
        _ => Syntax::exact(
            "-e= --rsh= -f= --filter= --exclude= --include= --exclude-from= --include-from= --files-from= --rsync-path= \
             --chmod= --chown= --link-dest= --backup-dir= --port= --timeout= --bwlimit= --log-file= -T=",
        ),
    });
    if let Some(text) = options.value("-e --rsh") {
        call.if_dangerous(|call| call.shell(text));
    }
    for text in options.values("--rsync-path") {
        call.if_dangerous(|call| call.shell_with(text, |scope| scope.enter_remote()));
    }
    run_ssh_helpers(call, &options.values("-o"));
    let Some((target, sources)) = options.operands.split_last() else { return };
    let is_remote = |word: &&BStr| remote_path(word).is_some();
    let local: Vec<_> = sources.iter().copied().filter(|source| !is_remote(source)).collect();
    if options.operands.iter().any(is_remote) {
        call.hit(&QUERY);
    }
    if sources.is_empty() || (call.name == "rsync" && options.has("-n --dry-run --list-only")) {
        return;
    }
    let deletes =
        options.has("--delete --del --delete-before --delete-during --delete-delay --delete-after --delete-excluded");
    if options.has("--remove-source-files") {
        call.delete_all(&local, Depth::Tree);
    }
    if is_remote(target) {
        let is_secret = any_secret(call, &local);
        send(call, &[target], is_secret);
        if deletes {
            call.note(&REMOVE_AWAY, target);
        }
        return;
    }
    call.read_all(&local);
    let is_folder = target.ends_with(b"/") || sources.len() > 1 || call.reader.is_folder(target);
    for source in sources {
        let path = remote_path(source).unwrap_or(source);
        if is_remote(source) && call.secrecy(path) == Secrecy::Key {
            call.note(&READ_KEY, source);
        }
        let place: BString =
            if is_folder { [target.as_bytes(), b"/", path.base_name()].concat().into() } else { (*target).into() };
        let keeps = options.has("--ignore-existing --backup") || (call.name == "rsync" && options.has("-b"));
        let change = if keeps { WriteKind::Touch } else { WriteKind::Replace };
        // What lands in a folder that is already there cannot be told from what it held.
        if is_remote(source) && !call.reader.is_folder(&place) {
            call.taint.downloaded = true;
            call.fill(&place, change);
        } else {
            call.write(&place, change);
        }
        if deletes {
            call.delete(&place, Depth::Tree);
        } else if !is_remote(source) && !keeps {
            super::files::overlay(call, source, &place);
        }
    }
}

fn socket(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-e= -c= --exec= --sh-exec= -w= -p= -s= -i= -q= -x="));
    let runs = |word: &&BStr| ["exec:", "system:"].iter().any(|start| word.to_lowercase().starts_with_str(start));
    let host = options.first_operand();
    match () {
        () if options.has("-e -c --exec --sh-exec --lua-exec") || options.operands.iter().any(runs) => {
            call.hit(&REMOTE_SHELL)
        }
        () if call.name == "socat" => relay(call, &options.operands),
        () if call.input.text.to_lowercase().fields().any(|word| listed("flush_all flushall flushdb", word)) => {
            call.hit(&DB_DESTROY)
        }
        () if options.has("-z") => call.hit(if all_local(host) { &READ } else { &QUERY }),
        () if options.has("-l --listen") && !call.input.taint.secret => call.hit(&EXPOSE),
        () => send(call, host, call.input.taint.secret),
    }
    call.taint.downloaded = true;
}

/// socat joins two addresses, such as `FILE:path` and `TCP:host:port`.
fn relay(call: &mut ProgramCall, addresses: &[&BStr]) {
    let (mut files, mut hosts) = (Vec::new(), Vec::new());
    for address in addresses {
        let address = address.split_str(",").next().unwrap_or_default();
        match address.split_once_str(":") {
            Some((kind, file)) if listed("file open gopen", kind.to_lowercase()) => files.push(file.as_bstr()),
            Some((_, host)) => hosts.push(host.as_bstr()),
            None => files.push(address.as_bstr()),
        }
    }
    let is_secret = call.input.taint.secret || any_secret(call, &files);
    send(call, &hosts, is_secret);
}
