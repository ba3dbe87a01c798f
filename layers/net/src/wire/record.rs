//! The form of a record, which is what one row is like at one tick.
//!
//! ```text
//! record = number(row or gap << 1 | has shape) [shape] [details, if whole] value...
//! shape  = kind, number(type << 2 | presence)..., 0      left out if the record before had the same
//! ```
//!
//! Values have no lengths, since postcard's end by themselves.

/// Only the types that differ from the baseline.
pub(crate) const DELTA: u8 = 0;
/// Every type that the row has. The details are its incarnation, the flags below, and what they announce.
pub(crate) const WHOLE: u8 = 1;
/// The row is deleted, or out of the client's interest.
pub(crate) const GONE: u8 = 2;

pub(crate) const IS_OWNED: u8 = 1;
pub(crate) const HAS_KEY: u8 = 2;
/// An epoch, a count, and the types that the client may write.
pub(crate) const HAS_GRANT: u8 = 4;

/// Whether a row has a type. A value follows unless it is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    #[default]
    Absent = 1,
    Enabled = 2,
    Disabled = 3,
}

impl Presence {
    pub fn from_bits(bits: u64) -> Self {
        match bits & 3 {
            2 => Self::Enabled,
            3 => Self::Disabled,
            _ => Self::Absent,
        }
    }
}
