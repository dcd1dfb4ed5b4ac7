//! How much of this machine a container is given.

use bstr::{BStr, BString, ByteSlice};
use sha2::{Digest, Sha256};

use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Last, Zone};
use crate::rules::reader::{ProgramCall, Site};
use crate::rules::table::matches;
use crate::rules::text::{HOLE, Text, listed};

const PRIVILEGES: &str = "--cap-add --device --device-cgroup-rule --security-opt --volumes-from --use-api-socket \
    --volume-driver --runtime --rootfs --cidfile --cgroup-parent";
const NAMESPACES: &str = "--network --net --pid --ipc --uts --userns --cgroupns";

/// A folder or volume that a container is to see.
struct Mount<'a> {
    source: &'a [u8],
    is_read_only: bool,
}

fn mounts<'a>(options: &Options<'a>) -> Vec<Mount<'a>> {
    let short = options.values("-v --volume").into_iter().filter_map(|volume| {
        // A lone path is one inside the container.
        let source = volume.split_once_str(":").map(|(source, _)| source).or((!volume.is_known()).then_some(volume))?;
        Some(Mount { source, is_read_only: volume.ends_with(b":ro") })
    });
    let long = options.values("--mount").into_iter().flat_map(|mount| {
        let sources = fields(mount).filter(|(key, _)| listed("source src device", key) || !key.is_known());
        sources.map(|(_, source)| Mount { source, is_read_only: mount.contains_str("readonly") })
    });
    short.chain(long).collect()
}

/// The keys and values of an option such as `type=bind,src=.`. A word with no key is both.
fn fields(list: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let plain = list.split_str(",").map(|field| field.strip_prefix(b"volume-opt=").unwrap_or(field));
    plain.map(|field| field.split_once_str("=").unwrap_or((field, field)))
}

/// Whether the container could change the system, or the whole home folder.
pub fn escapes(call: &ProgramCall, options: &Options) -> bool {
    let is_foundation = |mount: &Mount| {
        let path = call.reader.resolve(mount.source, Last::Follow).filter(|path| !path.ends_with("tmp"));
        mount.source.starts_with(b"/") && !mount.is_read_only && path.is_some_and(|path| call.is_foundation(&path))
    };
    options.is_on("--privileged") || mounts(options).iter().any(is_foundation)
}

/// Whether `run` or `exec` gives no privilege, and mounts only volumes and the workspace.
pub fn of_container(call: &ProgramCall, options: &Options) -> bool {
    // An unknown word may be any options, and what seems the image may be the value of an option that is not listed.
    let is_image = options.operand(0).is_some_and(|image| image.first() != Some(&HOLE));
    let may_be_options = options.after(0).first().is_some_and(|word| word.starts_with(b"-"));
    let later = may_be_options.then(|| options.syntax.parse(options.after(0)));
    let is_plain = |options: &Options| {
        !options.is_on("--privileged")
            && !options.has(PRIVILEGES)
            && !options.values(NAMESPACES).iter().any(|value| is_shared(value))
            && mounts(options).iter().all(|mount| is_volume(mount.source) || is_in_workspace(call, mount.source))
    };
    is_image && is_plain(options) && later.iter().all(is_plain)
}

/// Whether one of docker's other commands only builds, fetches, starts, stops or clears what can be made again.
pub fn of_upkeep(call: &ProgramCall, args: &[BString]) -> bool {
    let syntax = "-f= --file= -t= --tag= -o= --output= --opt= --secret= --build-context= --build-arg= --target= \
        --platform= --cache-to= --cache-from= --network= --label= --progress= --iidfile= --metadata-file= --add-host= \
        --filter= --builder= --allow= --ssh= -i= --input= -d= --driver= -v= --volume=";
    let options = Syntax::exact(syntax).parse(args);
    let stays_inside = |list: &&BStr| {
        fields(list).all(|(key, value)| match key {
            b"type" => !listed("registry s3 azblob gha", value),
            b"push" => value == b"false",
            _ if listed("src source dest", key) || key == value => value == b"-" || is_in_workspace(call, value),
            _ => true,
        })
    };
    let outputs_stay =
        || options.values("-o --output --secret --cache-to --iidfile --metadata-file").iter().all(stays_inside);
    if matches("build, buildx|image|builder build", &options) {
        let contexts = options.values("--build-context");
        let named = contexts.iter().flat_map(|context| fields(context)).map(|(_, folder)| folder);
        let mut folders = named.chain(options.operands.last().map(|folder| folder.as_bytes()));
        return !options.has("--allow --ssh --builder --cap-add --device --security-opt")
            && !options.values("--network").iter().any(|network| is_shared(network))
            && outputs_stay()
            && folders.all(|folder| folder == b"-" || folder.contains_str("://") || is_in_workspace(call, folder))
            && mounts(&options).iter().all(|mount| is_in_workspace(call, mount.source));
    }
    let verb = options.word(usize::from(options.word(0) == "container"));
    listed("start stop restart kill pause unpause wait attach rename rm cp commit", verb)
        || matches("pull|tag|rmi|load, image pull|tag|rm|remove|prune|load, builder|buildx prune", &options)
        || matches("network create|connect|disconnect|rm|remove, volume create !-o|--opt !-d|--driver", &options)
        || (matches("save, image save", &options) && outputs_stay())
}

/// Whether a namespace is this machine's, or may be.
pub fn is_shared(namespace: &[u8]) -> bool {
    namespace == b"host" || namespace.starts_with(b"container:") || !namespace.is_known()
}

pub fn is_volume(source: &[u8]) -> bool {
    source.first().is_some_and(u8::is_ascii_alphanumeric) && !source.contains(&b'/') && source.is_known()
}

pub fn is_in_workspace(call: &ProgramCall, word: &[u8]) -> bool {
    let path = call.reader.resolve(word, Last::Follow).filter(|_| word.is_known() && !word.starts_with(b"~"));
    path.is_some_and(|path| call.reader.zone(&path) == Zone::Workspace)
}

/// Whether the engine that the call reaches listens on a socket of this machine.
pub fn is_on_this_machine(call: &ProgramCall, globals: &Options) -> bool {
    let given = |options: &str, variables: &[&str]| {
        let exported = variables.iter().find_map(|name| call.reader.exported(name));
        globals.value(options).map(BString::from).or(exported).filter(|value| !value.is_empty())
    };
    let config_folder = given("--config", &["DOCKER_CONFIG"]).map(|folder| folder.as_path().to_owned());
    let config_folder = config_folder.or_else(|| Some(call.reader.world.landmarks().home.as_ref()?.join(".docker")));
    let setting = |file: &str, pointer: &str| {
        let text = call.reader.world.read(&config_folder.as_ref()?.join(file), 1 << 20)?;
        serde_json::from_slice::<serde_json::Value>(&text).ok()?.pointer(pointer)?.as_str().map(BString::from)
    };
    let is_local = |host: BString| host.starts_with(b"unix:");
    let host = given("-H --host --url", &["DOCKER_HOST", "CONTAINER_HOST"]);
    let context = given("-c --context --connection", &["DOCKER_CONTEXT", "CONTAINER_CONNECTION"]);
    let context = context.or_else(|| setting("config.json", "/currentContext").filter(|_| host.is_none()));
    let host_of = |name| {
        setting(&format!("contexts/meta/{}/meta.json", hex::encode(Sha256::digest(name))), "/Endpoints/docker/Host")
    };
    call.scope().site == Site::Here
        && !globals.has("-r --remote")
        && host.is_none_or(is_local)
        && context.is_none_or(|name| name.is_empty() || name == "default" || host_of(name).is_some_and(is_local))
}
