//! Entities: their handles, which of them are alive, and which indices they get.

pub(crate) mod error;
pub(crate) mod handle;
mod join;
mod kinds;
mod lane;
mod liveness;
#[cfg(feature = "save")]
mod loading;
mod placement;
pub(crate) mod resource;
mod rewind;
mod view;

#[cfg(feature = "derive")]
pub use turnstile_derive::MapEntities;
pub use turnstile_storages::Index;

pub(crate) use self::{
    error::Names,
    kinds::{BundleType, Kind},
    lane::{Lane, LaneUse},
    liveness::Owners,
    placement::{Layout, Share},
    resource::{EntitiesRef, fetch_entities},
    rewind::{Displaced, EntitiesImage, EntitiesImager},
};
pub use self::{
    error::{Error, WrongGeneration},
    handle::{Entity, Generation, MapEntities},
    resource::{Entities, EntitiesRes},
    view::ViewOnly,
};
pub use crate::storage::name::Name;

#[cold]
#[track_caller]
fn out_of_indices() -> ! {
    panic!(
        "cannot create another entity: no index is free below the limit of {}. Delete some \
         entities and call `maintain`, or use several worlds",
        turnstile_storages::internal::MAX_INDICES
    )
}
