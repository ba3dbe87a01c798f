//! Why a connection ends.

use std::fmt;

/// Why a connection has ended. The other side is told, if the link lets it be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The two sides do not declare the same types. It names the difference.
    TypesDiffer(String),
    /// A packet broke the protocol. It says how.
    Malformed(String),
    /// A packet or a message was too long.
    Oversized,
    /// Packets or messages came too fast.
    Flooding,
    /// More reliable messages were sent than the link could deliver.
    Backlog,
    /// Nothing came for too long.
    TimedOut,
    /// One side ended it, with these words.
    Closed(String),
}

impl Reason {
    #[cold]
    pub(crate) fn malformed(how: &str) -> Self {
        Self::Malformed(how.into())
    }

    pub(crate) fn to_wire(&self) -> (u8, &str) {
        match self {
            Self::TypesDiffer(text) => (0, text),
            Self::Malformed(text) => (1, text),
            Self::Oversized => (2, ""),
            Self::Flooding => (3, ""),
            Self::Backlog => (4, ""),
            Self::TimedOut => (5, ""),
            Self::Closed(text) => (6, text),
        }
    }

    pub(crate) fn from_wire(code: u8, text: &[u8]) -> Self {
        // It may end up in a log or on a terminal.
        let text = String::from_utf8_lossy(text).replace(char::is_control, " ");
        match code {
            0 => Self::TypesDiffer(text),
            1 => Self::Malformed(text),
            2 => Self::Oversized,
            3 => Self::Flooding,
            4 => Self::Backlog,
            5 => Self::TimedOut,
            _ => Self::Closed(text),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TypesDiffer(how) => write!(
                f,
                "the replicated types differ: {how}. Register and declare the same ones in both worlds"
            ),
            Self::Malformed(how) => write!(f, "a packet was malformed: {how}"),
            Self::Oversized => f.write_str("a packet or a message was over its limit of bytes"),
            Self::Flooding => {
                f.write_str("the client sent too much. Have it call `send` once for each tick")
            }
            Self::Backlog => f.write_str(
                "over 1 MiB of messages waited to be delivered. Send fewer, or raise the budget",
            ),
            Self::TimedOut => f.write_str("the other side was silent for too long"),
            Self::Closed(words) => write!(f, "the connection was closed: {words}"),
        }
    }
}

impl std::error::Error for Reason {}
