//! What a path's name alone says about it.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::clients;
use crate::rules::text::{Text, bytes_of, is_within, listed};

/// Folders that only tools make. They count as build output unless git tracks them.
const TOOL_FOLDERS: &str = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs \
    .ipynb_checkpoints .next .nuxt .svelte-kit .turbo .parcel-cache .sass-cache .nyc_output .gradle .dart_tool .deps \
    .libs _libs autom4te.cache CMakeFiles .zig-cache zig-cache .stack-work dist-newstyle htmlcov .docusaurus";

/// Folders that are build output when git ignores them.
const BUILD_FOLDERS: &str = "target build _build .build builddir dist out output .output obj bin lib gen generated \
    coverage .coverage .cache cache .venv venv env .env vendor deps Pods DerivedData bower_components _site public \
    storybook-static playwright-report test-results tmp .tmp temp .vite .astro .angular .expo .vercel .wrangler .nx \
    .terraform .serverless cdk.out .pnpm-store .bundle zig-out elm-stuff Debug Release debug release pkg esm cjs";

const DERIVED_ENDINGS: &str = "o lo la Po Plo Tpo pyc pyo class gcda gcno rlib rmeta tsbuildinfo DS_Store eslintcache";
const LITTER_ENDINGS: &str = "log tmp temp bak orig rej swp swo pid cache out snap.new a so d";

/// Below the home folder: package managers' caches.
pub const HOME_CACHES: &str = ".npm .pnpm-store .yarn/cache .yarn/berry/cache .bun/install/cache .node-gyp \
    .local/share/pnpm/store .cargo/registry .cargo/git go/pkg/mod .gradle/caches .m2/repository .ivy2/cache \
    .nuget/packages .composer/cache .pub-cache .ccache .conda/pkgs Library/Developer/Xcode/DerivedData";

/// Below `~/.cache` or `~/Library/Caches`.
pub const CACHE_NAMES: &str = "pip uv pypoetry pipenv pdm pre-commit yarn Yarn pnpm npm node-gyp node deno bun go-build \
    golangci-lint composer ccache sccache bazel zig ms-playwright Cypress puppeteer typescript Homebrew CocoaPods";

fn name_of(path: &Path) -> &[u8] {
    bytes_of(path).base_name()
}

pub fn ending_of(path: &Path) -> &[u8] {
    name_of(path).rsplit_once_str(".").map_or(b"", |(_, ending)| ending)
}

pub fn is_tool_folder(path: &Path) -> bool {
    listed(TOOL_FOLDERS, name_of(path)) || listed("egg-info dSYM", ending_of(path))
}

fn is_build_folder(path: &Path) -> bool {
    let name = name_of(path);
    let prefixes = ["build-", "build_", "cmake-build-", "dist-", "bazel-", ".venv", "venv", "target-"];
    listed(BUILD_FOLDERS, name) || prefixes.iter().any(|prefix| name.starts_with_str(prefix))
}

/// Whether a folder in which git tracks nothing is build output. The closures say what it holds and what git ignores.
pub fn is_output_folder(folder: &Path, holds: impl Fn(&str) -> bool, is_ignored: impl Fn() -> bool) -> bool {
    let is_marked = || holds("CACHEDIR.TAG") || holds("pyvenv.cfg");
    is_tool_folder(folder) || (is_build_folder(folder) || is_marked()) && is_ignored()
}

/// A file that a compiler or the desktop writes.
pub fn is_output_file(path: &Path) -> bool {
    listed(DERIVED_ENDINGS, ending_of(path)) || name_of(path) == b"Thumbs.db"
}

/// A file of the kind that clean-ups sweep away.
pub fn is_litter(path: &Path) -> bool {
    listed(LITTER_ENDINGS, ending_of(path)) || name_of(path).ends_with(b"~")
}

/// The path from just inside its `.git`, if it has one.
pub fn inside_git(path: &Path) -> Option<&Path> {
    let folder = path.ancestors().filter(|folder| name_of(folder).eq_ignore_ascii_case(b".git")).last()?;
    path.strip_prefix(folder).ok()
}

/// A file that configures lanekeeper or calls it.
pub fn is_guard_file(path: &Path) -> bool {
    let is_hook_setting = |inner: &Path| {
        let is_module = inner.starts_with("modules") || inner.starts_with("worktrees");
        inner.starts_with("hooks") && ending_of(inner) != b"sample"
            || inner.starts_with("lanekeeper")
            || (listed("config config.worktree", name_of(inner)) && (is_module || inner.iter().count() == 1))
    };
    name_of(path).eq_ignore_ascii_case(b".lanekeeper.toml")
        || inside_git(path).is_some_and(is_hook_setting)
        || clients::paths::is_hook_setting(path)
}

/// macOS keeps `/etc` and `/var` in `/private`.
pub fn without_private(path: &Path) -> PathBuf {
    path.strip_prefix("/private").map_or_else(|_| path.to_owned(), |rest| Path::new("/").join(rest))
}

pub fn is_login_file(path: &Path) -> bool {
    let files = "/etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/sudoers /etc/sudoers.d /etc/pam.d /etc/ld.so.preload \
        /etc/doas.conf /etc/ssh/sshd_config /etc/ssh/sshd_config.d /etc/polkit-1 /etc/security";
    [".ssh/authorized_keys", ".ssh/authorized_keys2", ".rhosts"].iter().any(|file| path.ends_with(file))
        || is_within(files, &without_private(path))
}

/// The root, a folder of the system, or somebody's home.
pub fn is_foundation(path: &Path) -> bool {
    let tops = "bin boot dev etc home lib lib32 lib64 media mnt nix opt proc root run sbin snap srv sys tmp usr var \
        Applications Library System Users Volumes private";
    let path = path.strip_prefix("/private").or_else(|_| path.strip_prefix("/")).unwrap_or(path);
    let parts: Vec<_> = path.iter().map(|part| bytes_of(part).text()).filter(|part| *part != "*").take(3).collect();
    match parts[..] {
        [] | ["home" | "Users", _] => true,
        [top] => listed(tops, top),
        ["usr", second] => listed("bin sbin lib lib64 libexec include share local", second),
        ["var", second] => listed("lib log db spool tmp", second),
        _ => false,
    }
}

/// The path from just inside anybody's home folder, if it is in one.
pub fn in_some_home(path: &Path) -> Option<&Path> {
    let home = path.ancestors().find(|it| *it == Path::new("/root") || it.parent().is_some_and(is_folder_of_homes))?;
    path.strip_prefix(home).ok()
}

fn is_folder_of_homes(path: &Path) -> bool {
    listed("/home /Users", bytes_of(path))
}

/// Below a folder that the system needs whole.
pub fn is_in_system_tree(path: &Path) -> bool {
    let trees =
        "/bin /boot /dev /etc /lib /lib32 /lib64 /sbin /usr/bin /usr/sbin /usr/lib /usr/lib64 /System /private/etc";
    is_within(trees, path)
}

pub enum Device {
    /// Writing to it stores nothing.
    Harmless,
    Socket,
    Storage,
}

pub fn is_disk(path: &Path) -> bool {
    matches!(device(path), Some(Device::Storage))
}

pub fn device(path: &Path) -> Option<Device> {
    let text = bytes_of(path);
    let Some(name) = text.strip_prefix(b"/dev/") else {
        let is_descriptor = text.starts_with(b"/proc/") && text.contains_str("/fd/");
        let is_harmless = is_descriptor || path.parent() == Some(Path::new("/proc/self"));
        return (text == "/proc/sysrq-trigger").then_some(Device::Storage).or(is_harmless.then_some(Device::Harmless));
    };
    let starts = |list: &str| list.split(' ').any(|start| name.starts_with_str(start));
    let storage = "sd hd vd xvd nvme mmcblk disk rdisk mapper/ md dm- loop sr nbd mem kmem port root vg mtd rbd zd zvol/ \
        bcache drbd dasd nvram ada da0 da1 watchdog \0";
    if starts("tcp/localhost/ tcp/127.0.0.1/ udp/localhost/ udp/127.0.0.1/") {
        Some(Device::Harmless)
    } else if starts("tcp/ udp/") {
        Some(Device::Socket)
    } else if starts(storage) {
        Some(Device::Storage)
    } else {
        (!starts("shm/") && name != b"shm").then_some(Device::Harmless)
    }
}
