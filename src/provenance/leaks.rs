//! Finding our own secrets among the files of a commit that is about to be made.

use bstr::{BString, ByteSlice};

use super::{Result, Sealer, keys};
use crate::authority::keys::{Keyring, Purpose, SECRET_PREFIX};
use crate::authority::supervisor::{Credential, TOKEN_PREFIX};
use crate::sys::unconfined;

/// A larger file is not searched.
const MAX_SIZE: u64 = 16 << 20;
const SECRET_DIGITS: usize = 64;
const SSH_HEADER: &str = "BEGIN OPENSSH PRIVATE KEY";

impl Sealer<'_> {
    /// The added or changed paths in the index that hold a key, or the supervisor's token.
    pub fn staged_secrets(&self) -> Result<Vec<BString>> {
        let history = self.repo.objects().reader();
        let head = self.repo.head()?.map(|head| history.commit(head)).transpose()?;
        let from_environment = keys::from_environment(self.env.outside())?;
        let mut suspects = Vec::new();
        history.compare(head.map_or(history.empty_tree(), |head| head.tree), self.repo.staged_tree()?, |staged| {
            let file = staged.new.filter(|new| new.is_file() && staged.old.is_none_or(|old| old.id != new.id));
            // What a partial clone lacks came from the remote, and is not worth a fetch.
            let file = file.filter(|file| history.has(file.id));
            let Some(bytes) = file.map(|file| history.blob(file.id, MAX_SIZE)).transpose()?.flatten() else {
                return Ok(());
            };
            let mut marks =
                from_environment.iter().map(|key| key.reveal()).chain([SECRET_PREFIX, TOKEN_PREFIX, SSH_HEADER]);
            if marks.any(|mark| bytes.contains_str(mark)) {
                suspects.extend(file.map(|file| (staged.path.to_owned(), file.id)));
            }
            Ok(())
        })?;
        if suspects.is_empty() {
            return Ok(Vec::new());
        }

        let (secrets, credential) = (self.secrets()?, Credential::read(self.store)?);
        let mut paths = Vec::new();
        for (path, id) in suspects {
            let bytes = history.blob(id, MAX_SIZE)?.unwrap_or_default();
            let token = |at: usize| bytes.get(at..at + TOKEN_PREFIX.len() + SECRET_DIGITS)?.to_str().ok();
            let mut tokens = bytes.find_iter(TOKEN_PREFIX).filter_map(token);
            if secrets.iter().any(|secret| bytes.contains_str(secret))
                || credential.as_ref().is_some_and(|stored| tokens.any(|token| stored.is_for(token)))
            {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    fn secrets(&self) -> Result<Vec<String>> {
        let mut keys = keys::hmac_keys(self.store, self.env)?;
        keys.extend(Keyring::read(self.store, Purpose::Grant)?.iter().flat_map(Keyring::keys).cloned());
        let mut secrets: Vec<_> = keys.iter().map(|key| key.reveal().to_owned()).collect();
        // The first line of base64 is the same in every key. Each full line after it is this key's alone.
        let file = self.signing_key_path().and_then(|path| unconfined(|| std::fs::read_to_string(path)).ok());
        let lines = file.iter().filter(|text| text.contains(SSH_HEADER)).flat_map(|text| text.lines().skip(2));
        secrets.extend(lines.filter(|line| line.len() >= SECRET_DIGITS).map(str::to_owned));
        Ok(secrets)
    }
}
