//! Name servers, proxies, caches and mail queues that live traffic passes through.

use bstr::ByteSlice;

use super::clouds::{CLOUD_CHANGE, CLOUD_DELETE};
use super::general::{QUERY, READ, RUN};
use super::network::EXPOSE;
use super::secrets::ERASE;
use super::system::{CONFIGURE, SERVICE};
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code, table};
use crate::rules::text::listed;

pub static PROGRAMS: &[Program] = &[
    code("nsupdate knsupdate", update_names),
    table("rndc pdnsutil pdns_control knotc unbound-control", Syntax::exact("-s= -k= -c= -p="), &CLOUD_CHANGE).rows(&[
        ("$, status|stats*|zonestatus|list*|show*|check*|zone-status|zone-read, * list*|show|check*", &QUERY),
        ("delzone|delete-*|clear-zone|zone-purge, * delete|clear", &CLOUD_DELETE),
    ]),
    table("octodns-sync", Syntax::PLAIN, &QUERY).rows(&[("--doit", &CLOUD_CHANGE)]),
    table("cloudflared", Syntax::PLAIN, &EXPOSE)
        .rows(&[("version, tunnel list|info", &QUERY), ("tunnel ** delete", &CLOUD_DELETE)]),
    table("certbot", Syntax::PLAIN, &CONFIGURE).rows(&[("certificates", &READ), ("revoke|delete|unregister", &ERASE)]),
    table("haproxy", Syntax::words(""), &RUN).rows(&[("-sf|-st", &SERVICE)]),
    table("caddy", Syntax::PLAIN, &RUN).rows(&[("stop|reload|trust|untrust|upgrade", &SERVICE)]),
    table("varnishadm", Syntax::exact("-n= -T= -S="), &SERVICE).rows(&[("status|ping|*.list|*.show", &READ)]),
    table("ipvsadm", Syntax::PLAIN, &CONFIGURE).rows(&[("-L|-l|--list|-S|--save", &READ)]),
    table("postsuper postfix postqueue", Syntax::PLAIN, &SERVICE).rows(&[("status|check, -p|-j", &READ)]),
];

fn update_names(call: &mut ProgramCall) {
    let script = match call.options(Syntax::exact("-k= -y= -p= -t=")).operand(0) {
        Some(file) => call.content(file),
        None => call.input.clone(),
    };
    let deletes = call.reader.text_of(&script).fields().any(|word| listed("delete del", word));
    call.hit(if deletes { &CLOUD_DELETE } else { &CLOUD_CHANGE });
}
