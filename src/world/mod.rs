//! The methods that make shred's `World` an entity component system.

mod ext;
mod inspect;
mod ops;
mod read_only;

pub(crate) use self::ext::maintain;
pub(crate) use self::read_only::ReadOnlyGuard;
pub use self::{
    ext::{CreateIter, WorldExt},
    inspect::{StorageReport, WorldReport},
    ops::WorldOps,
};
