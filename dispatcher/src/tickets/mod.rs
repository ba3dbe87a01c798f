//! Who may touch which data, and when.
//!
//! Every storage and resource is a *slot* with a queue. Whoever needs data draws a *ticket* for it, and
//! has a *turn* when the ticket is due.
//!
//! # The protocol
//!
//! 1. **First come, first served.** A read is due when no earlier write of its slot is out, and a write
//!    when nothing earlier is. Neither readers nor writers starve.
//! 2. **All at once.** A ticket joins the queues of all its slots in one step, under one mutex.
//! 3. **The planner draws in order.** A system starts only when its ticket is due, so no worker sleeps
//!    on one. The thread that ends a turn goes on to a system that became due. Tickets are drawn only as
//!    far as the next exclusive step, or the next system that stays on the calling thread. Where the
//!    systems are all cheap, one thread runs them in order.
//! 4. **The gate.** A shared world has one more slot in front of the others. An exclusive ticket writes
//!    it, and the rest read it. A ticket joins its other queues only once it is through.
//! 5. **A frame passes the gate once,** and frames take turns. A schedule leaves the gate before it
//!    draws the exclusive ticket for an exclusive step.
//! 6. **A pulse wakes a sleeper.** The sleeper leaves its channel with its ticket, and then looks again
//!    before it sleeps. The channel keeps one pulse, so none is lost.
//!
//! The queues only decide whose turn it is. The memory is guarded by shred's borrow cells and an
//! `RwLock` around the world, so a fault in the queues is a panic and never a data race.
//!
//! # Why it cannot deadlock
//!
//! Order the tickets by when they joined the slots' queues, with those still at the gate last, in the
//! gate's order. By rules 1 and 2, a ticket waits only for earlier ones. A frame's systems do not queue
//! at the gate, so they come before any exclusive ticket that waits for their frame. The earliest ticket
//! is therefore always due.
//!
//! A cycle would need its holder to be asleep on a later ticket, and each such wait is refused at once.
//! A thread that holds a ticket gets `HoldsTicket` if it runs a frame, or waits for a later ticket that
//! is not due. A rayon worker gets `OnWorker` if it waits or runs a shared frame, since the holder may
//! be lower on the same stack.
//!
//! Tickets are not `Send`, so the queues know what each thread holds. A frame that is started inside
//! another, on the same world, uses private queues. A conflict then panics, and cannot hang. The
//! argument covers one world, and no lock of the user's.
//!
//! # How it is checked
//!
//! `.ci/run model` runs the real queues, gate and planner under the shuttle model checker, with dropped
//! tickets, time-outs, panics, waiting exclusive tickets, and pools that are blocked or occupied. It
//! checks exclusion, order, and that no thread sleeps for ever. It samples interleavings from a fixed
//! seed, so it is a search and not a proof. `tests/shared_world.rs` stresses the same code on real
//! threads, and CI runs it under ThreadSanitizer.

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
