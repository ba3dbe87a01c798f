//! Entities: their handles, which of them are alive, and which indices they get.

mod handle;
mod join;
mod lanes;
mod liveness;
mod placement;
mod resource;

pub(crate) use self::placement::Kind;
pub use self::{
    handle::{Entity, Generation},
    resource::{CreateIterAtomic, Entities, EntitiesRes},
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
