//! The clients of Redis, MongoDB and Neo4j.

use bstr::ByteSlice;

use super::databases::{DB_DESTROY, DB_WRITE, programs};
use super::general::QUERY;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::{Text, joined, listed};

pub static PROGRAMS: &[Program] =
    &[code("cypher-shell", cypher), code("redis-cli valkey-cli keydb-cli", redis), code("mongo mongosh", mongo)];

fn redis(call: &mut ProgramCall) {
    const READS: &str = "get mget keys scan info ping ttl pttl type exists dbsize strlen hget hgetall hkeys hlen hmget hscan \
        lrange llen lindex smembers scard sismember zrange zcard zscore xrange xlen xinfo monitor slowlog memory select time";
    let options = call.options(Syntax::words("-h= -p= -a= -n= -u= -s= -r= -i= --user= --pass= --pattern=").leading());
    call.hit(&QUERY);
    let typed = joined(&options.operands);
    let texts =
        if typed.is_empty() && !options.has("--scan --bigkeys --stat") { vec![] } else { vec![typed.as_bstr()] };
    for line in programs(call, &texts, &[]).iter().flat_map(|text| text.lines()).map(|line| line.to_lowercase()) {
        let mut words = line.fields();
        match (words.next().unwrap_or(b"get"), words.next().unwrap_or_default()) {
            (b"config" | b"client" | b"acl", b"get" | b"list" | b"whoami") => {}
            (b"cluster", b"info" | b"nodes" | b"slots" | b"shards") => {}
            (b"cluster" | b"script" | b"function", b"reset" | b"flush" | b"flushslots" | b"forget") => {
                call.hit(&DB_DESTROY)
            }
            // With these, a save replaces any file on the server.
            (b"config", b"set") if words.next().is_some_and(|key| listed("dir dbfilename", key)) => {
                call.hit(&DB_DESTROY)
            }
            (command, _) if listed(READS, command) => {}
            (command, _) if listed("flushall flushdb shutdown swapdb replicaof slaveof debug", command) => {
                _ = call.note(&DB_DESTROY, command)
            }
            (b"eval", _) if line.contains_str("flush") => call.hit(&DB_DESTROY),
            // Keys from a search, as in `keys '*' | xargs redis-cli del`.
            (b"del" | b"unlink", key) if !key.is_known() => call.hit(&DB_DESTROY),
            _ => call.hit(&DB_WRITE),
        }
    }
}

fn mongo(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("--eval= -f= --file= -u= -p= --host= --port="));
    let mut files = options.values("-f --file");
    files.extend(options.operands.iter().filter(|operand| operand.ends_with(b".js")));
    call.hit(&QUERY);
    for text in programs(call, &options.values("--eval"), &files) {
        let code: Vec<u8> = super::inline::without_strings(&text);
        let has = |calls: &str| calls.split(' ').any(|name| code.contains_str(name));
        if has(
            "dropDatabase .drop( .dropAll .dropUser .dropIndexes .deleteMany({}) .deleteMany() .remove({}) .updateMany({},",
        ) {
            call.hit(&DB_DESTROY);
        } else if has(
            ".insert .update .delete .remove .replace .create .drop .rename .bulk .findOneAnd .findAnd Command( $out $merge \0",
        ) {
            call.hit(&DB_WRITE);
        }
    }
}

fn cypher(call: &mut ProgramCall) {
    let options = call
        .options(Syntax::exact("-a= --address= -u= --username= -p= --password= -d= --database= -f= --file= --format="));
    call.hit(&QUERY);
    for text in programs(call, &options.operands, &options.values("-f --file")) {
        let text = text.to_lowercase();
        let has = |list| text.fields().any(|word| listed(list, word));
        if has("drop") || (has("delete") && !has("where") && !text.contains(&b'{')) {
            call.hit(&DB_DESTROY);
        } else if has("create merge set remove delete") {
            call.hit(&DB_WRITE);
        }
    }
}
