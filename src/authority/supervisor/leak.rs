//! Recognising the supervisor's token where it should not be.

use super::Credential;
use crate::authority::keys::Key;

pub const TOKEN_PREFIX: &str = "lktoken_";

impl Credential {
    pub fn is_for(&self, token: &str) -> bool {
        Key::from_secret(token).verifies(self.incarnation.as_bytes(), &self.hash)
    }
}
