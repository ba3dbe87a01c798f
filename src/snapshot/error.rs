//! Why a snapshot was not taken, or not restored.

use std::{error::Error, fmt};

use crate::{entity::handle::Entity, world::registry::LostLink};

/// Why a snapshot was not taken, or not restored. No entity, component or resource was rewound.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum SnapshotError {
    /// These take part in frames, and are neither rewound nor outside the simulation. Each reads like
    /// ``component `Hp` ``.
    Uncovered(Vec<String>),
    /// The snapshot does not hold these, though they are to be restored.
    NotHeld(Vec<String>),
    /// The schedules are not those that the snapshot was taken with.
    OtherSchedules,
    /// A panic has cut a frame short, and some of its commands have yet to apply.
    UnfinishedFrame,
    /// The call came from an observer's command.
    InsideObserver,
    /// A partial restore would lose these links.
    LostLinks(Vec<LostLink>),
    /// A selected entity cannot come back, since one that is not selected has its index.
    #[non_exhaustive]
    IndexTaken {
        /// The one that was deleted.
        entity: Entity,
        /// The one that has its index now.
        by: Entity,
    },
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uncovered(types) => write!(
                f,
                "a restore would not be exact, since snapshots do not cover: {}. Declare each as \
                 `rewound`, or as `outside_simulation` if no later frame depends on it: in \
                 `#[turnstile(..)]`, or with `world.declare`, `declare_resource`, `declare_event` or \
                 `declare_local`",
                types.join(", ")
            ),
            Self::NotHeld(types) => write!(
                f,
                "the snapshot does not hold: {}. Declare each as `rewound`, and set up the schedules \
                 that insert it, before taking a snapshot",
                types.join(", ")
            ),
            Self::OtherSchedules => f.write_str(
                "the snapshot was taken with other schedules. Pass the same ones, or ones that were \
                 built alike",
            ),
            Self::UnfinishedFrame => f.write_str(
                "a panic has cut the latest frame short, and its commands cannot be copied. Run \
                 another frame first, or restore an earlier snapshot",
            ),
            Self::InsideObserver => f.write_str(
                "an observer is running, so the world is between two states. Have it leave a note in a \
                 resource, and act on that after the frame",
            ),
            Self::LostLinks(links) => {
                write!(f, "the restore would lose {} of the links", links.len())?;
                links.iter().take(1).try_for_each(|link| write!(f, ", such as {link}"))?;
                f.write_str(
                    ", since a target would be dead or a cycle closed. Select the other ends too, or \
                     let the links go with `skip_lost_links`",
                )
            }
            Self::IndexTaken { entity, by } => write!(
                f,
                "{entity:?} cannot come back, since {by:?} has its index. Select that one too, or make \
                 entities that may have to come back dormant instead of deleting them"
            ),
        }
    }
}

impl Error for SnapshotError {}
