//! Where the values of a section belong. These types are part of the format.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Stretches;
use crate::{entity::handle::Entity, save::portable::Portable};

#[derive(Serialize, Deserialize)]
pub(crate) enum Shape {
    /// By position among the save's entities.
    Column {
        holders: Stretches,
        disabled: Stretches,
    },
    /// The links to one target are in the order of its sources.
    Links(Vec<LinkEnds>),
    Resource,
    Log {
        marks: LogMarks,
        count: u32,
    },
    /// The `Local`s of one system are in the order of its parameters.
    Locals(Vec<LocalOwner>),
}

impl Shape {
    /// That of the role.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Column { .. } => "component",
            Self::Links(_) => "relation",
            Self::Resource => "resource",
            Self::Log { .. } => "event",
            Self::Locals(_) => "local",
        }
    }

    /// How many values there are.
    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Column { holders, .. } => holders.count(),
            Self::Links(links) => links.len(),
            Self::Resource => 1,
            Self::Log { count, .. } => *count as usize,
            Self::Locals(owners) => owners.len(),
        }
    }

    /// Whose the `nth` value is, if it is an entity's.
    pub(crate) fn owner(&self, nth: usize, entities: &[Entity]) -> Option<Entity> {
        match self {
            Self::Column { holders, .. } => entities.get(holders.numbers().nth(nth)?).copied(),
            Self::Links(links) => Some(links.get(nth)?.source.0),
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LinkEnds {
    pub(crate) source: Handle,
    pub(crate) target: Handle,
    /// Orders the targets of one source.
    #[serde(default)]
    pub(crate) rank: u32,
}

/// The numbers of an event log. Any will do, since a load makes them fit the events.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogMarks {
    pub(crate) first: u64,
    /// A new reader starts at the second.
    pub(crate) latest: (u64, u64),
    pub(crate) frame_ends: Vec<u64>,
    /// The format has this field, and nothing reads it.
    pub(crate) unused_frames: u32,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LocalOwner {
    /// `None` for an observer.
    pub(crate) schedule: Option<String>,
    pub(crate) system: String,
}

/// Lets the format's own types hold a handle, and derive serde's traits.
#[derive(Clone, Copy)]
pub(crate) struct Handle(pub(crate) Entity);

impl Serialize for Handle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_portable(serializer)
    }
}

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Entity::deserialize_portable(deserializer).map(Self)
    }
}
