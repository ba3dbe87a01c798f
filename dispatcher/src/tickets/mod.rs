//! Who may touch which data, and when.

mod access;
#[cfg(feature = "parallel")]
mod holder;
mod names;
#[cfg(feature = "parallel")]
mod queues;
mod slot;
mod type_names;
#[cfg(feature = "parallel")]
mod world_queues;

#[cfg(feature = "parallel")]
pub use self::world_queues::WorldQueues;
pub use self::{
    access::Access,
    names::learn_names,
    slot::Slot,
    type_names::{distinct_names, short_name},
};
#[cfg(feature = "parallel")]
pub(crate) use self::{
    access::Claim,
    holder::{PATIENCE, ThreadKey},
    queues::{Queues, TicketId},
};
