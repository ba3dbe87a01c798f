//! Tickets for threads that outlive a frame.

mod error;
mod exclusive;
mod handle;
mod place;
mod ticket;

pub(crate) use self::place::Place;
pub use self::{
    error::TicketError,
    exclusive::{ExclusiveTicket, ExclusiveTurn},
    handle::{FrameTurn, SharedWorld},
    ticket::{Ticket, Turn},
};
