//! The world: spawning, deleting, declaring types, and using it from other threads.

pub(crate) mod declare;
pub(crate) mod edit;
pub(crate) mod editor;
pub(crate) mod ext;
pub(crate) mod inspect;
mod one_component;
mod ops;
mod random;
mod read_only;
pub(crate) mod registry;

pub(crate) use self::ext::maintain;
pub(crate) use self::read_only::ReadOnlyGuard;
pub use self::{
    declare::{AsEvent, AsLocal, AsRelation, AsResource, meet_attached},
    edit::{Bundle, Spawner},
    ext::WorldExt,
    inspect::{StorageReport, WorldReport},
    one_component::ComponentRef,
    ops::WorldOps,
    random::{Random, RandomRange, RandomStreams},
    registry::Source,
};
pub use shred::{Fetch, FetchMut, Resource, ResourceId, World};
#[cfg(feature = "derive")]
pub use turnstile_derive::{Bundle, Resource};
#[cfg(feature = "parallel")]
pub use turnstile_dispatcher::{
    ExclusiveTicket, ExclusiveTurn, SharedWorld, Ticket, TicketError, Turn,
};
pub use turnstile_dispatcher::{MaybeSend, MaybeSync};
