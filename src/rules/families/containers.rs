//! Docker, Podman and Compose.

use bstr::{BString, ByteSlice};

use super::general::READ;
use super::languages::PUBLISH;
use super::secrets::STORE;
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::Tier;
use crate::rules::define::rules;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Last, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, table};
use crate::rules::text::{HOLE, listed};

rules! {
    CONTAINER = system("container.change", Machine, "Builds, starts, stops or removes containers and images.")
        .examples(&["docker run --rm alpine true", "docker compose down", "podman build ."]);
    ERASE_DATA = destroys("container.erase-data", Machine, "Deletes volumes, machines or all stopped containers, with the data in them.")
        .safer("Stop the containers and keep their volumes.", "docker compose down")
        .examples(&["docker compose down -v", "docker volume prune -f", "docker system prune -a", "minikube delete"]);
    ESCAPE = dangerous("container.escape", Machine, "Gives a container the run of this machine.")
        .does(HighRiskTool)
        .safer("Mount only the folder that it needs.", "docker run --rm -v \"$PWD\":/work alpine ls /work")
        .examples(&["docker run --privileged alpine", "docker run -v /:/host alpine"]);
}

pub static PROGRAMS: &[Program] = &[
    code("docker podman nerdctl", docker),
    code("docker-compose podman-compose", |call| compose(call, call.args)),
    table("minikube kind k3d colima limactl vagrant multipass virsh", Syntax::PLAIN, &CONTAINER).rows(&[
        ("status|list*|get|version|ip|logs|info|global-status, * list", &READ),
        ("delete|destroy|purge|undefine|vol-delete, cluster delete", &ERASE_DATA),
    ]),
];

static DOCKER: Table = Table::new(Syntax::exact("-f= --filter= --format="), &CONTAINER).rows(&[
    ("$, ps|images|logs|inspect|info|version|top|stats|port|diff|history|events|search", &READ),
    (
        "container|image|volume|network|system|context|buildx|builder|manifest|service|stack|node|machine ls|list|ps|inspect|logs|df|info|show|history|top|version|du",
        &READ,
    ),
    ("push, image|manifest push, build|buildx --push", &PUBLISH),
    ("login|logout", &STORE),
    ("volume rm|remove|prune, system prune|reset, container prune, machine rm|reset, stack rm|down", &ERASE_DATA),
    ("rm -v|--volumes, container rm -v|--volumes", &ERASE_DATA),
]);

static COMPOSE: Table = Table::new(Syntax::exact("-t= --timeout= --rmi="), &CONTAINER).dry_run("--dry-run").rows(&[
    ("$, ps|ls|logs|config|images|top|port|version|events|stats", &READ),
    ("push", &PUBLISH),
    ("down|rm -v|--volumes, up -V|--renew-anon-volumes", &ERASE_DATA),
]);

const RUN_OPTIONS: &str = "-v= --volume= --mount= -e= --env= --env-file= -p= --publish= -w= --workdir= -u= --user= --name= \
    --network= --net= --entrypoint= --platform= -l= --label= -m= --memory= --cpus= --gpus= -h= --hostname= --add-host= \
    --cap-add= --cap-drop= --device= --restart= --pid= --ipc= --pull= --security-opt= --shm-size= --tmpfs= --ulimit= \
    --volumes-from= --link= --log-driver= --dns= --expose= --group-add= --userns= --index= --health-cmd=";

fn docker(call: &mut ProgramCall) {
    let syntax = Syntax::exact("-H= --host= -c= --context= --config= -l= --log-level= --url= --connection=");
    let globals = call.options(syntax.leading());
    let skip = usize::from(globals.word(0) == "container");
    let args = globals.after(skip);
    match globals.word(skip) {
        _ if args.first().is_some_and(|first| first == "--help") => {}
        "compose" => compose(call, args),
        "run" | "exec" | "create" => start(call, args),
        verb => {
            let options = if verb == "rm" { Syntax::PLAIN } else { DOCKER.syntax }.parse(globals.tail(0));
            DOCKER.judge_options(call, &options);
            // As in `docker rm -f $(docker ps -aq)`, which takes everybody's.
            if verb == "rm" && options.has("-f --force") && options.operands.iter().any(|name| **name == [HOLE]) {
                call.doubt("the containers to remove");
            }
            let target =
                options.operands.last().filter(|target| verb == "cp" && !target.contains(&b':') && **target != "-");
            target.into_iter().for_each(|target| _ = call.write(target, WriteKind::Replace));
        }
    }
    let host = globals
        .value("-H --host -c --context --url --connection")
        .map(BString::from)
        .or_else(|| call.reader.exported("DOCKER_HOST"));
    if host.is_some_and(|host| !host.is_empty() && !host.starts_with(b"unix:") && host != "default") {
        for mut effect in call.take_effects() {
            effect.reach = if effect.tier > Tier::Dev { Shared } else { effect.reach };
            call.add(effect);
        }
    }
}

fn compose(call: &mut ProgramCall, args: &[BString]) {
    let syntax =
        "-f= --file= -p= --project-name= --profile= --env-file= --project-directory= --ansi= --progress= --parallel=";
    let globals = Syntax::exact(syntax).leading().parse(args);
    match globals.word(0) {
        _ if globals.has("--dry-run") => {}
        "run" | "exec" => start(call, globals.after(0)),
        _ => COMPOSE.judge_options(call, &COMPOSE.syntax.parse(globals.tail(0))),
    }
}

/// `run` and `exec`: options, an image or container, then a command.
fn start(call: &mut ProgramCall, args: &[BString]) {
    let options = Syntax::exact(RUN_OPTIONS).leading().parse(args);
    call.hit(if escapes(call, &options) { &ESCAPE } else { &CONTAINER });
    let entrypoint = options.value("--entrypoint").map(BString::from);
    call.run_with(&[entrypoint.as_slice(), options.after(0)].concat(), |scope| scope.enter_remote());
}

fn escapes(call: &ProgramCall, options: &Options) -> bool {
    let (volumes, mounts) = (options.values("-v --volume"), options.values("--mount"));
    let bound =
        volumes.iter().filter(|volume| !volume.ends_with(b":ro")).filter_map(|volume| volume.split_str(":").next());
    let fields = mounts.iter().filter(|mount| !mount.contains_str("readonly")).flat_map(|mount| mount.split_str(","));
    let sources = fields.filter_map(|field| field.split_once_str("=")).filter(|(key, _)| listed("source src", key));
    let is_foundation = |source: &[u8]| {
        let path =
            call.reader.resolve(source, Last::Follow).filter(|path| source.starts_with(b"/") && !path.ends_with("tmp"));
        path.is_some_and(|path| call.is_foundation(&path))
    };
    options.is_on("--privileged") || bound.chain(sources.map(|(_, source)| source)).any(is_foundation)
}
