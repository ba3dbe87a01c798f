//! Why a wait ended without a turn.

use std::{error::Error, fmt};

/// A wait that was refused or ran out of time. The ticket has given up its place.
///
/// Each `detail` names the data and its holder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TicketError {
    /// The thread holds an earlier ticket, so the wait might never end.
    #[non_exhaustive]
    HoldsTicket {
        /// What the thread holds, and what stands in its way.
        detail: String,
    },
    /// The thread is a rayon worker, which must not sleep: the holder may be lower on its own stack.
    #[non_exhaustive]
    OnWorker {
        /// What stands in its way.
        detail: String,
    },
    /// The ticket was not due in time.
    #[non_exhaustive]
    TimedOut {
        /// What still stood in its way.
        detail: String,
    },
}

impl fmt::Display for TicketError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HoldsTicket { detail } => write!(
                f,
                "waiting could deadlock: {detail}. Drop the earlier ticket first, or draw one \
                 ticket for all the data"
            ),
            Self::OnWorker { detail } => write!(
                f,
                "a rayon worker must not wait: {detail}. Use `try_wait`, or a thread outside the pool"
            ),
            Self::TimedOut { detail } => write!(
                f,
                "the ticket was not due in time: {detail}. Wait longer, or keep that turn shorter"
            ),
        }
    }
}

impl Error for TicketError {}
