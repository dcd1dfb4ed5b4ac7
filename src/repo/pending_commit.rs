//! What a hook can learn of the commit that git is about to make.

use std::os::unix::ffi::OsStrExt;

use bstr::BString;

use super::commit::Author;
use super::error::Result;
use super::id::ObjectId;
use super::repository::{Backend, Repo};

impl Repo {
    /// The tree of the index that git is committing, which `commit -a` and `commit PATH` keep in another file.
    pub fn staged_tree(&self) -> Result<ObjectId> {
        let named = self.env.get("GIT_INDEX_FILE").map(|file| self.env.cwd().join(file));
        let path = named.unwrap_or_else(|| self.location.git_dir.join("index"));
        let options = gix::index::decode::Options { thread_limit: Some(1), ..Default::default() };
        // git has usually just written the tree, and noted its id in the index.
        if let Ok(index) = gix::index::File::at(&path, self.gix.object_hash(), true, options)
            && let Some(root) = index.tree().filter(|root| root.num_entries.is_some())
        {
            return Ok(ObjectId(root.id));
        }
        let id = self.git()?.env("GIT_INDEX_FILE", &path).arg("write-tree").run()?;
        ObjectId::from_hex(&id)
    }

    /// Who git would name as the author of a new commit.
    pub fn author(&self) -> Result<Author> {
        if let (Some(name), Some(email)) = (self.env.raw("GIT_AUTHOR_NAME"), self.env.raw("GIT_AUTHOR_EMAIL")) {
            return Ok(Author { name: name.as_bytes().into(), email: email.as_bytes().into() });
        }
        Ok(Author::parse(&self.git()?.args(["var", "GIT_AUTHOR_IDENT"]).run()?))
    }

    /// A config value, as the git that runs this hook sees it: gix does not know of `git -c`.
    pub fn callers_config(&self, key: &str) -> Option<BString> {
        let given = shell_words::split(self.env.text("GIT_CONFIG_PARAMETERS").unwrap_or_default()).unwrap_or_default();
        let found =
            given.iter().filter_map(|pair| pair.split_once('=')).rfind(|(name, _)| name.eq_ignore_ascii_case(key));
        found.map(|(_, value)| value.into()).or_else(|| self.config(key))
    }

    pub fn callers_flag(&self, key: &str) -> Option<bool> {
        gix::config::Boolean::try_from(self.callers_config(key)?).ok().map(Into::into)
    }

    /// A file in which git keeps the state of a merge, pick or rebase. `None` if there is none.
    pub fn state_file(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.location.git_dir.join(name)).ok()
    }

    /// The commit that is being cherry-picked.
    pub fn picked(&self) -> Result<Option<ObjectId>> {
        match self.backend {
            Backend::Git => self.resolve("CHERRY_PICK_HEAD".into()),
            _ => Ok(self.state_file("CHERRY_PICK_HEAD").and_then(|id| ObjectId::from_hex(&id).ok())),
        }
    }
}
