//! The form of a record, which is what one row is like at one tick.
//!
//! ```text
//! record = number(row or gap << 1 | has shape) [shape] [details, if whole] value or patch...
//! shape  = kind, number((type << 2 | form) + 1)..., 0      left out if the record before had the same
//! ```
//!
//! Values and [patches](super::patch) have no lengths, since they end by themselves.

/// Only the types that differ from the baseline.
pub(crate) const DELTA: u8 = 0;
/// Every type that the row has. The details are its incarnation, the flags below, and what they announce.
pub(crate) const WHOLE: u8 = 1;
/// The row is deleted, or out of the client's interest.
pub(crate) const GONE: u8 = 2;

pub(crate) const IS_OWNED: u8 = 1;
/// A [`Mark`]'s key, and its part with a bit for `is_owned`.
pub(crate) const HAS_MARK: u8 = 2;
/// An epoch, a count, and the types that the client may write.
pub(crate) const HAS_GRANT: u8 = 4;
/// The entity has the component `Predicted`.
pub(crate) const IS_PREDICTED: u8 = 8;

/// Whether a row has a type. A value follows unless it is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    #[default]
    Absent = 1,
    Enabled = 2,
    Disabled = 3,
}

/// What a record has of a type. `None` is a patch of a value that is enabled.
pub(crate) type Form = Option<Presence>;

#[inline]
pub(crate) fn code_of(number: usize, form: Form) -> u64 {
    ((number as u64) << 2 | form.map_or(0, |it| it as u64)) + 1
}

/// Undoes [`code_of`], for a code that is not 0.
pub(crate) fn from_code(code: u64) -> (u64, Form) {
    let forms = [None, Some(Presence::Absent), Some(Presence::Enabled), Some(Presence::Disabled)];
    ((code - 1) >> 2, forms[((code - 1) & 3) as usize])
}

/// By which both sides know an entity that each has spawned itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mark {
    /// The `SpawnKey` of the root of its tree.
    pub key: u32,
    /// Whether that root is the client's own. Otherwise it is nobody's.
    pub is_owned: bool,
    /// Stands for the way down from the root, which has 0.
    pub part: u32,
}

/// The [`Mark::part`] of a child.
pub(crate) fn part_of_child(parent: u32, position: usize) -> u32 {
    // Up to 15 children and 8 levels, the positions are simply the digits.
    let position = (position as u32).wrapping_add(1);
    let digit = if position < 16 { position } else { position.wrapping_mul(0x9e37_79b1) };
    (parent.rotate_left(4) ^ digit).max(1)
}
