//! The methods that make shred's `World` an entity component system.

mod ext;
mod inspect;
mod ops;

pub(crate) use self::ext::maintain;
pub use self::{
    ext::{CreateIter, WorldExt},
    inspect::{StorageReport, WorldReport},
    ops::WorldOps,
};
