//! Docker, Podman and Compose.

mod compose_file;
mod confinement;

use bstr::{BStr, BString};

use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::families::general::READ;
use crate::rules::families::languages::PUBLISH;
use crate::rules::families::secrets::STORE;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::WriteKind;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, always, code, table};
use crate::rules::text::{HOLE, listed};
use crate::rules::{Effect, OrdinaryWork, Tier};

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
    code("docker podman nerdctl finch", docker),
    code("docker-compose podman-compose", standalone_compose),
    code("minikube microk8s k3s k0s", |call| match call.args {
        [verb, dashes, rest @ ..] if verb == "kubectl" && dashes == "--" => {
            call.run(&[std::slice::from_ref(verb), rest].concat())
        }
        [verb, ..] if listed("kubectl helm crictl ctr", verb) => call.run(call.args),
        _ => MACHINES.judge(call),
    }),
    code("kind k3d colima limactl vagrant multipass virsh", |call| MACHINES.judge(call)),
    always("k3s-uninstall.sh k3s-agent-uninstall.sh rke2-uninstall.sh", &ERASE_DATA),
    table("crictl ctr buildah", Syntax::exact("-n= --namespace="), &CONTAINER).rows(&[
        ("$, ps|pods|images|containers|logs|inspect*|info|version|stats $, logs|inspect*, * ls|list", &READ),
        ("push, * push", &PUBLISH),
        ("rm|rmp -a|--all", &ERASE_DATA),
    ]),
];

static MACHINES: Table = Table::new(Syntax::PLAIN, &CONTAINER).rows(&[
    ("status|list*|get|version|ip|logs|info|global-status, * list", &READ),
    ("delete|destroy|purge|reset|undefine|vol-delete|vol-wipe|pool-delete, cluster delete", &ERASE_DATA),
]);

static DOCKER: Table = Table::new(Syntax::exact("-f= --filter= --format="), &CONTAINER).rows(&[
    ("$, ps|images|logs|inspect|info|version|top|stats|port|diff|history|events|search", &READ),
    (
        "container|image|volume|network|system|context|buildx|builder|manifest|service|stack|node|machine ls|list|ps|inspect|logs|df|info|show|history|top|version|du",
        &READ,
    ),
    ("buildx imagetools inspect, manifest inspect, scout quickview|cves", &READ),
    ("push, image|manifest push, build|buildx|builder|image --push", &PUBLISH),
    ("login|logout", &STORE),
    ("volume rm|remove|prune, system prune|reset, container prune, machine rm|reset, stack rm|down", &ERASE_DATA),
    ("service|secret|config|node rm|remove, swarm leave", &ERASE_DATA),
    ("rm -v|--volumes, container rm -v|--volumes", &ERASE_DATA),
]);

static COMPOSE: Table = Table::new(Syntax::exact("-t= --timeout= --rmi="), &CONTAINER).dry_run("--dry-run").rows(&[
    ("$, ps|ls|logs|config|images|top|port|version|events|stats|volumes", &READ),
    ("push|publish, build --push", &PUBLISH),
    ("down|rm -v|--volumes, up -V|--renew-anon-volumes", &ERASE_DATA),
]);

const RUN: Syntax = Syntax::exact(
    "-v= --volume= --mount= -e= --env= --env-file= -p= --publish= -w= --workdir= -u= --user= --name= --network= --net= \
     --entrypoint= --platform= -l= --label= -m= --memory= --cpus= --gpus= -h= --hostname= --add-host= --cap-add= \
     --cap-drop= --device= --restart= --pid= --ipc= --uts= --cgroupns= --pull= --security-opt= --shm-size= --tmpfs= \
     --ulimit= --volumes-from= --link= --log-driver= --log-opt= --dns= --expose= --group-add= --userns= --index= \
     --health-cmd= --health-interval= --health-retries= --health-timeout= --health-start-period= --network-alias= \
     --stop-signal= --stop-timeout= --cidfile= --runtime= --sysctl= --memory-swap= --pids-limit= --cpu-shares= \
     --cpuset-cpus= --ip= --pod= -a= --attach= --label-file= --device-cgroup-rule= --volume-driver= --annotation=",
)
.leading();

fn docker(call: &mut ProgramCall) {
    let syntax = Syntax::exact("-H= --host= -c= --context= --config= -l= --log-level= --url= --connection=");
    let globals = call.options(syntax.leading());
    let first_inner = call.reader.step_count();
    let skip = usize::from(globals.word(0) == "container");
    let args = globals.after(skip);
    let is_confined = match globals.word(skip) {
        _ if args.first().is_some_and(|first| first == "--help") => false,
        "compose" => compose(call, args),
        "run" | "exec" | "create" => start(call, args),
        verb => {
            let options = if verb == "rm" { Syntax::PLAIN } else { DOCKER.syntax }.parse(globals.tail(0));
            DOCKER.judge_options(call, &options);
            // As in `docker rm -f $(docker ps -aq)`, which takes everybody's.
            if verb == "rm" && options.has("-f --force") && options.operands.iter().any(|name| **name == [HOLE]) {
                call.doubt("the containers to remove");
            }
            if verb == "cp" {
                copy(call, options.operands_from(1));
            }
            confinement::of_upkeep(call, globals.tail(0))
        }
    };
    finish(call, &globals, first_inner, is_confined);
}

fn copy(call: &mut ProgramCall, operands: &[&BStr]) {
    let is_local = |word: &BStr| !word.contains(&b':') && word != "-";
    match operands {
        [.., target] if is_local(target) => _ = call.write(target, WriteKind::Replace),
        [source, _] if is_local(source) => _ = call.read(source),
        _ => {}
    }
}

fn standalone_compose(call: &mut ProgramCall) {
    let first_inner = call.reader.step_count();
    let is_confined = compose(call, call.args);
    finish(call, &call.options(Syntax::exact("-H= --host= --context=").leading()), first_inner, is_confined);
}

/// Work on another host is felt there. On this one it is ordinary if it is confined, and so is what it runs inside.
fn finish(call: &mut ProgramCall, globals: &Options, first_inner: usize, is_confined: bool) {
    let mut effects = call.take_effects();
    if effects.iter().any(|effect| effect.tier > Tier::Dev) && !confinement::is_on_this_machine(call, globals) {
        effects.iter_mut().filter(|effect| effect.tier > Tier::Dev).for_each(|effect| effect.reach = Shared);
    } else if is_confined {
        let own = effects.iter_mut().filter(|effect| effect.rule.id == CONTAINER.id);
        let stays_inside = |effect: &&mut Effect| effect.tier == Tier::System && effect.rule.reach <= Machine;
        let inner = call.reader.effects_after(first_inner).filter(|it| stays_inside(it) && it.rule.id != CONTAINER.id);
        own.chain(inner).for_each(|effect| effect.ordinary = Some(OrdinaryWork::Container));
    }
    effects.into_iter().for_each(|effect| call.add(effect));
}

/// Judges Compose's arguments, and says whether its containers are confined.
fn compose(call: &mut ProgramCall, args: &[BString]) -> bool {
    let syntax = "-f= --file= -p= --project-name= --profile= --env-file= --project-directory= --ansi= --progress= \
        --parallel= -H= --host= --context=";
    let globals = Syntax::exact(syntax).leading().parse(args);
    let options = COMPOSE.syntax.parse(globals.tail(0));
    match globals.word(0) {
        _ if globals.is_on("--dry-run") => false,
        "exec" => start(call, globals.after(0)),
        "run" => start(call, globals.after(0)) && compose_file::is_confined(call, &globals),
        verb => {
            COMPOSE.judge_options(call, &options);
            if verb == "cp" {
                copy(call, options.operands_from(1));
            }
            let starts = listed("up create build start restart watch scale", verb) && !options.has("--ssh --builder");
            listed("down stop kill rm pause unpause pull wait attach cp", verb)
                || (starts && compose_file::is_confined(call, &globals))
        }
    }
}

/// Judges `run` and `exec`, which take options, an image or container, then a command. Says whether it is confined.
fn start(call: &mut ProgramCall, args: &[BString]) -> bool {
    let options = RUN.parse(args);
    call.hit(if confinement::escapes(call, &options) { &ESCAPE } else { &CONTAINER });
    let entrypoint = options.value("--entrypoint").map(BString::from);
    call.run_with(&[entrypoint.as_slice(), options.after(0)].concat(), |scope| scope.enter_remote());
    confinement::of_container(call, &options)
}
