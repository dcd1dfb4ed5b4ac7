//! What a Compose project's files ask of this machine.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::confinement::{is_in_workspace, is_shared, is_volume};
use crate::rules::options::Options;
use crate::rules::paths::Last;
use crate::rules::reader::{Made, ProgramCall};
use crate::rules::text::{Text, bytes_of, listed};
use crate::sys::yaml::{Setting, settings};

const USUAL_NAMES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
/// The keys that give a privilege, or bring in files that are not read here.
const PRIVILEGES: &str = "privileged cap_add devices device_cgroup_rules security_opt volumes_from use_api_socket \
    driver_opts cgroup_parent runtime provider entitlements ssh include";
const NAMESPACES: &str = "network_mode network pid ipc uts userns_mode cgroup";
/// The keys below which names are the application's own.
const FREE_FORM: &str = "environment labels args annotations command entrypoint healthcheck depends_on deploy";

/// Whether the project's services get no privilege, and mount only volumes and the workspace.
pub fn is_confined(call: &mut ProgramCall, globals: &Options) -> bool {
    let Some(files) = files(call, globals) else { return false };
    let given = globals.value("--project-directory").map(|folder| folder.as_path());
    let Some(folder) = given.or(files.first().and_then(|first| first.parent())) else { return true };
    let has_settings = files.iter().map(|file| {
        let content = call.reader.content_of(file);
        let text = call.reader.text_of(&content);
        settings(text.to_str().ok().filter(|_| text.is_known())?)
    });
    let Some(all) = has_settings.collect::<Option<Vec<_>>>() else { return false };
    all.iter().flatten().all(|setting| keeps_inside(setting, call, folder))
}

/// The files that Compose would read. `None` if that is unknown.
fn files(call: &ProgramCall, globals: &Options) -> Option<Vec<PathBuf>> {
    let reader = &*call.reader;
    let exists =
        |path: &PathBuf| matches!(reader.made.get(path), Some(Made::File(_))) || reader.world.entry(path).is_some();
    let start = reader.resolve(globals.value("--project-directory").unwrap_or(".".into()), Last::Follow)?;
    let mut named: Vec<BString> = globals.values("-f --file").into_iter().map(BString::from).collect();
    if named.is_empty() {
        let dotenv =
            reader.world.read(&start.join(globals.value("--env-file").unwrap_or(".env".into()).as_path()), 1 << 20);
        let in_dotenv = || Some(dotenv.as_ref()?.lines().find_map(|line| line.strip_prefix(b"COMPOSE_FILE="))?.into());
        let list: Option<BString> = reader.exported("COMPOSE_FILE").or_else(in_dotenv);
        named.extend(list.iter().flat_map(|list| list.split_str(":")).map(BString::from));
    }
    if !named.is_empty() {
        return named.iter().map(|name| reader.resolve(name, Last::Follow).filter(exists)).collect();
    }
    let in_folder = |folder: &Path| {
        let names = USUAL_NAMES.iter().flat_map(|name| [(*name).to_owned(), name.replace(".y", ".override.y")]);
        Some(names.map(|name| folder.join(name)).filter(exists).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    bytes_of(&start).is_known().then(|| start.ancestors().find_map(in_folder).unwrap_or_default())
}

fn keeps_inside(setting: &Setting, call: &ProgramCall, folder: &Path) -> bool {
    // Below `services`, `volumes` and their kin, the first key is a name.
    let has_name = setting.keys.first().is_some_and(|top| listed("services volumes networks secrets configs", top));
    let keys: Vec<_> = setting.keys.iter().skip(if has_name { 2 } else { 0 }).map(String::as_str).collect();
    let value = setting.value.as_deref().map(|value| with_pwd(value, call));
    let is_inside = |path: &str| {
        !path.contains('$') && !path.starts_with('~') && is_in_workspace(call, bytes_of(&folder.join(path)))
    };
    let is_mountable = |source: &str| (is_volume(source.as_bytes()) && !source.contains('$')) || is_inside(source);
    match (&keys[..], value.as_deref()) {
        _ if keys.iter().any(|key| listed(FREE_FORM, key)) => true,
        ([.., "privileged"], Some("false")) => true,
        _ if keys.iter().any(|key| listed(PRIVILEGES, key)) => false,
        ([.., "extends", "file"], _) => false,
        ([.., key], value) if listed(NAMESPACES, key) => {
            value.is_some_and(|it| !is_shared(it.as_bytes()) && !it.contains('$'))
        }
        ([.., "volumes"], value) => {
            value.is_some_and(|it| it.split_once(':').map_or(!it.contains('$'), |(source, _)| is_mountable(source)))
        }
        ([.., "source"], value) => value.is_some_and(is_mountable),
        // What an alias here stands for is checked where it is written.
        ([.., "build"], None) => true,
        ([.., "build" | "context" | "file"], value) => value.is_some_and(|it| it.contains("://") || is_inside(it)),
        _ => true,
    }
}

fn with_pwd(value: &str, call: &ProgramCall) -> String {
    let cwd = call.scope().known_cwd();
    let pwd = cwd.as_deref().and_then(Path::to_str).unwrap_or("$PWD");
    value.replace("${PWD}", pwd).replace("$PWD/", &format!("{pwd}/")).replace("$PWD:", &format!("{pwd}:"))
}
