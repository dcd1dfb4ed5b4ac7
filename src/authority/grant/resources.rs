//! The git objects that a stopped effect acts on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::repo::ObjectId;

/// Something with an object id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    /// The HEAD of the checkout at this path.
    Checkout(String),
    /// What is pushed to a remote's ref, or to any of them if there is no name.
    Push {
        remote: String,
        name: Option<String>,
    },
    Revision(String),
}

/// Each resource with its id, or with `None` if it does not exist.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Resources(BTreeMap<Resource, Option<ObjectId>>);

/// As in `{"push origin main": "none"}`. Request ids are derived from this text, in this order.
type Stored = BTreeMap<String, String>;

const NO_ID: &str = "none";

impl Resource {
    /// A `name` of `*` is any ref.
    pub fn push(remote: &str, name: &str) -> Self {
        match name.rsplit_once(' ') {
            // No ref has a space. This is split as its stored form will be, so that the two are equal.
            Some((start, name)) => Self::push(&format!("{remote} {start}"), name),
            None => Self::Push { remote: remote.to_owned(), name: (name != "*").then(|| name.to_owned()) },
        }
    }
}

impl Resources {
    pub fn insert(&mut self, resource: Resource, id: Option<ObjectId>) {
        self.0.insert(resource, id);
    }

    pub fn has_push(&self) -> bool {
        self.0.keys().any(|resource| matches!(resource, Resource::Push { .. }))
    }

    /// Whether these push to every ref that `wanted` pushes to, whatever the commits.
    pub(super) fn push_as_far_as(&self, wanted: &Self) -> bool {
        wanted.0.keys().all(|resource| match resource {
            Resource::Push { remote, .. } => {
                self.0.contains_key(resource) || self.0.contains_key(&Resource::push(remote, "*"))
            }
            Resource::Checkout(_) | Resource::Revision(_) => true,
        })
    }

    /// The same resources, with the ids that `newer` has for any of them.
    pub(super) fn with_ids_of(&self, newer: &Self) -> Self {
        Self(self.0.iter().map(|(resource, id)| (resource.clone(), *newer.0.get(resource).unwrap_or(id))).collect())
    }

    /// Whether these have the same ids for all that `wanted` pushes, or for its checkout if it pushes nothing.
    pub(super) fn cover(&self, wanted: &Self) -> bool {
        let pushes = wanted.has_push();
        let covered = wanted.0.iter().filter_map(|(resource, id)| {
            let has_same_id = self.0.get(resource) == Some(id);
            match resource {
                Resource::Push { remote, .. } => Some(has_same_id || self.0.contains_key(&Resource::push(remote, "*"))),
                Resource::Checkout(_) if !pushes => Some(has_same_id),
                Resource::Checkout(_) | Resource::Revision(_) => None,
            }
        });
        covered.reduce(|all, this| all && this).unwrap_or(false)
    }
}

impl From<Resources> for Stored {
    fn from(resources: Resources) -> Self {
        let stored = |(resource, id): (Resource, Option<ObjectId>)| {
            let name = match resource {
                Resource::Checkout(path) => format!("checkout {path}"),
                Resource::Push { remote, name } => format!("push {remote} {}", name.as_deref().unwrap_or("*")),
                Resource::Revision(revision) => format!("revision {revision}"),
            };
            (name, id.map_or_else(|| NO_ID.to_owned(), |id| id.to_string()))
        };
        resources.0.into_iter().map(stored).collect()
    }
}

impl TryFrom<Stored> for Resources {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let read = |(name, id): (&String, &String)| {
            let resource = match name.split_once(' ')? {
                ("checkout", path) => Resource::Checkout(path.to_owned()),
                ("push", place) => place.split_once(' ').map(|(remote, name)| Resource::push(remote, name))?,
                ("revision", revision) => Resource::Revision(revision.to_owned()),
                _ => return None,
            };
            Some((resource, if id == NO_ID { None } else { Some(ObjectId::from_hex(id.as_bytes()).ok()?) }))
        };
        stored.iter().map(read).collect::<Option<_>>().map(Self).ok_or("a resource or its id is malformed")
    }
}
