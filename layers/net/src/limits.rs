//! Every fixed limit. [`Reason`](crate::Reason) states them.

/// The most bytes in a packet. With the UDP transport's encryption it stays under 1,200.
pub const MAX_PACKET_BYTES: usize = 1168;
/// A record or an unreliable message beyond this goes in pieces, by the reliable stream.
pub(crate) const MAX_PIECE_BYTES: usize = 1100;
pub(crate) const MAX_MESSAGE_BYTES: usize = 256 << 10;
/// A record's values keep to the limit of a message, but for the small ones, which are not counted.
pub(crate) const MAX_RECORD_BYTES: usize = MAX_MESSAGE_BYTES + (SMALL_VALUE_BYTES + 8) * MAX_TYPES;
pub(crate) const SMALL_VALUE_BYTES: usize = 128;
pub(crate) const TOO_LARGE: &str = "it takes over 256 KiB. Send it in parts";
/// Of messages that wait for one peer.
pub(crate) const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// How far the stream runs ahead of its first byte that is not acknowledged.
pub(crate) const STREAM_WINDOW: usize = 64 << 10;

pub(crate) const MIN_BUDGET: usize = 256;
pub(crate) const MAX_BUDGET: usize = 1 << 20;
pub(crate) const CLIENT_BUDGET: usize = 4 * 1024;
pub(crate) const MAX_PACKETS_IN_FLIGHT: usize = 4096;
pub(crate) const MAX_ROUND_TRIP: u64 = 256;

/// What a server takes from one client. A client sends less by itself.
pub(crate) const PACKETS_PER_TICK: u32 = 16;
/// It covers all that piles up while the server stalls for as long as a client waits by default.
pub(crate) const PACKET_BURST: u32 = 4096;
/// A packet that has come before counts as so many.
pub(crate) const COST_OF_A_REPEAT: u32 = 8;
pub(crate) const MESSAGES_PER_TICK: usize = 256;

pub(crate) const MAX_TYPES: usize = 1024;
pub(crate) const MAX_NAME_BYTES: usize = 200;
pub(crate) const MAX_REASON_BYTES: usize = 900;

pub(crate) const MAX_INPUT_BYTES: usize = 256;
pub(crate) const INPUTS_PER_PACKET: usize = 32;
/// How many ticks a client runs ahead of the newest one that it has heard of.
pub(crate) const MAX_LEAD: u64 = 96;

/// For how many ticks the server stands in for an input that is late.
pub(crate) const MAX_GUESSES: u64 = 30;

/// For how many ticks a peer repeats why it has ended a connection.
pub(crate) const FAREWELL_TICKS: u32 = 16;
