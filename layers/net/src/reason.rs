//! Why a connection ends.

use std::fmt;

/// Why a connection has ended. The other side is told, if the link lets it be.
///
/// It costs the other clients nothing. Your own `Deserialize`, validators and hooks run on what a peer has
/// sent, so they must not panic.
///
/// # Limits
///
/// | What | Limit | Beyond it |
/// |---|---|---|
/// | A packet | 1,168 bytes, and under 1,200 with UDP's encryption | The connection ends: `Oversized` |
/// | A client's budget for a tick | 256 bytes to 1 MiB. A `Client` sends 4 kB at most | It is clamped |
/// | An entity's record, or an unreliable event | 1,100 bytes, or about half of the budget | It goes in pieces by the reliable stream, and is still seen whole |
/// | The same, or any other message | 256 KiB | The value or the message is not sent: a `SendError` |
/// | Reliable messages that wait for one peer | 1 MiB | `Backlog` |
/// | Packets from a client | 16 in a tick, and 4,096 in a burst, as after a stall. One that has come before counts as 8 | `Flooding` |
/// | Lists of acknowledgements | One in a packet | `Malformed` |
/// | Messages from a client | 256 reliable and 256 unreliable in a tick | Unreliable ones are dropped. The others wait, up to 784 KiB: `Flooding` |
/// | The reliable stream | 64 KiB ahead of its first gap | `Malformed` |
/// | A value | What `turnstile_ecs::save::codec` reads: 256 levels, and 1 MiB of memory and 1 KiB more for each byte | A `SendError` for the sender, and `Malformed` if it comes all the same |
/// | Types | 1,024, with names of 200 bytes | A panic when they are declared, or `Malformed` |
/// | Inputs | 256 bytes each, 32 in a packet, 96 ticks ahead | A `SendError`, or `Malformed`. Those too far ahead are dropped |
/// | Silence, or a handshake | 600 ticks by default. Over UDP, also 10 seconds | `TimedOut` |
/// | Packets that are not acknowledged | 4,096, for 256 ticks. A client that acknowledges none soon gets only keep-alives | They count as lost |
/// | The server's indices, on a client | `max_index`, which by default allows any | `Malformed` |
/// | UDP | 1,024 clients, and 16,384 datagrams for each `receive` | Clients are refused, and datagrams wait |
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The two sides do not declare the same types, or speak different versions of the protocol. It names the difference.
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
                "the two sides differ: {how}. Run one version of the game on both, and declare the same types"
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
