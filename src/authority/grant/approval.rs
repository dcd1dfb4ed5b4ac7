//! What the kinds of grant have in common.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::RequestId;

pub trait Approval: Serialize + DeserializeOwned {
    /// Signed with each, so that none can pass for another kind.
    const KIND: &str;

    fn id(&self) -> &RequestId;
    fn is_live(&self) -> bool;
}
