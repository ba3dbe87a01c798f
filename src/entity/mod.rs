//! Entities: which of them are alive, and which indices they get.

mod join;
mod kinds;
mod lane;
mod liveness;
#[cfg(feature = "save")]
mod loading;
mod placement;
mod resource;
mod rewind;

pub use self::resource::{CreateIterAtomic, Entities, EntitiesRes};
pub(crate) use self::{
    kinds::{BundleType, Kind},
    lane::{Lane, LaneUse},
    liveness::Owners,
    placement::Layout,
    resource::{EntitiesRef, fetch_entities},
    rewind::{EntitiesImage, EntitiesImager, Upheaval},
};

#[cold]
#[track_caller]
fn out_of_indices() -> ! {
    panic!(
        "cannot create another entity: no index is free below the limit of {}. Delete some \
         entities and call `maintain`, or use several worlds",
        turnstile_storages::internal::MAX_INDICES
    )
}
