//! A repository on another machine that holds some of this one's history, and has no files checked out.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::error::Result;
use super::subprocess::Git;
use super::{BranchName, ObjectId, Repo};
use crate::sys::Environment;
use crate::sys::fs::{failed, rewrite};

const EXCLUDE_FILE: &str = "info/exclude";

/// What a mirror takes over. It has no remotes and no hooks, since an address may hold a token.
#[derive(Serialize, Deserialize)]
pub struct MirrorSettings {
    object_format: String,
    /// A name and an address.
    identity: Option<[String; 2]>,
    default_branch: Option<BranchName>,
    shallow: Vec<ObjectId>,
    #[serde(with = "hex")]
    exclude: Vec<u8>,
}

impl Repo {
    pub fn mirror_settings(&self) -> Result<MirrorSettings> {
        let identity = self.author().ok().map(|it| [it.name, it.email].map(|part| part.to_str_lossy().into_owned()));
        Ok(MirrorSettings {
            object_format: self.config("extensions.objectFormat").map_or("sha1".to_owned(), |it| it.to_string()),
            identity,
            default_branch: self.default_branch()?,
            shallow: self.objects().shallow(),
            exclude: fs::read(self.location.common_dir.join(EXCLUDE_FILE)).unwrap_or_default(),
        })
    }

    /// Makes the mirror in this folder, or brings its settings up to date.
    pub fn make_mirror(top: &Path, settings: &MirrorSettings, env: &Environment) -> Result<Self> {
        // `init` locks the config, which fails beside any other git that is writing it. So it runs only until the file
        // that is written after it exists.
        if !top.join(".git").join(EXCLUDE_FILE).exists() {
            // HEAD stays on a branch that never exists, so that every real one is free to move.
            let init =
                Git::in_dir(top, env)?.args(["init", "--quiet", "--template=", "--initial-branch=lanekeeper-mirror"]);
            init.arg(format!("--object-format={}", settings.object_format)).run()?;
        }
        let mirror = Self::discover(top, env)?;
        let identity = settings.identity.iter().flat_map(|it| ["user.name", "user.email"].into_iter().zip(it.clone()));
        for (key, value) in identity.chain(settings.default_branch.clone().map(|it| ("init.defaultBranch", it.into())))
        {
            if mirror.config(key).is_none_or(|present| present != value) {
                mirror.set_local_config(key, Some(&value))?;
            }
        }
        let write = |name: &str, content: &[u8]| {
            let path = mirror.location.common_dir.join(name);
            rewrite(&path, content).map_err(failed("write", &path))
        };
        write(EXCLUDE_FILE, &settings.exclude)?;
        // History that was sent cut off stays so, even once the original has it all.
        let shallow = BTreeSet::from_iter(mirror.objects().shallow().into_iter().chain(settings.shallow.clone()));
        if !shallow.is_empty() {
            write("shallow", shallow.iter().map(|id| format!("{id}\n")).collect::<String>().as_bytes())?;
        }
        Self::discover(top, env)
    }
}
