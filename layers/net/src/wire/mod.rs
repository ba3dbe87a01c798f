//! The bytes of numbers and values.

mod fingerprint;
pub(crate) mod patch;
pub(crate) mod record;

use std::any::type_name;

use rustc_hash::FxHashMap;
use turnstile_ecs::{
    Entity, Portable,
    save::{ValueError, codec},
};

pub(crate) use self::fingerprint::fingerprint;
use crate::{reason::Reason, rows::Row};

/// The first byte of each part of a packet.
pub(crate) mod section {
    pub const ACKS: u8 = 0;
    pub const STREAM: u8 = 1;
    pub const MESSAGE: u8 = 2;
    pub const FAREWELL: u8 = 3;
    pub const INPUTS: u8 = 4;
    pub const CLOCK: u8 = 5;
    /// Records fill the rest of the packet. These give each row as its gap from the one before.
    pub const ASCENDING_RECORDS: u8 = 6;
    pub const RANKED_RECORDS: u8 = 7;
}

/// The first byte of a message.
pub(crate) mod message {
    pub const TYPES: u8 = 0;
    pub const RECORD: u8 = 1;
    pub const EVENT: u8 = 2;
    pub const REQUEST: u8 = 3;
    pub const REPLY: u8 = 4;
    pub const WRITE: u8 = 5;
    /// The server's types, for a client that lacks some. It answers with its own.
    pub const OFFER: u8 = 6;
}

pub(crate) type MapHandle<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// How a handle travels: as a row, and which of that row's occupants it is. That count is the
/// server's own, since a generation comes again after a restore.
pub(crate) fn handle(row: Row, incarnation: u32) -> Entity {
    Entity::from_bits(u64::from(incarnation) << 32 | u64::from(row)).unwrap_or(HIDDEN)
}

pub(crate) fn incarnation_of(handle: Entity) -> u32 {
    (handle.to_bits() >> 32) as u32
}

/// Travels in place of a handle that the other side may not know. Its row is never used, and no
/// world gives out its generation, which is negative.
pub(crate) const HIDDEN: Entity = Entity::from_bits(u64::MAX << 32 | 1).unwrap();

/// Gives each hidden entity of one message a handle of its own, in the row of [`HIDDEN`]. An event cannot be sent
/// again later, so it must get past a type that refuses a dead handle, or two that are the same.
#[derive(Default)]
pub(crate) struct StandIns(FxHashMap<Entity, Entity>);

impl StandIns {
    pub fn of(&mut self, hidden: Entity) -> Entity {
        let next = handle(HIDDEN.id(), self.0.len() as u32 + 1);
        *self.0.entry(hidden).or_insert(next)
    }

    pub fn is_one(handle: Entity) -> bool {
        handle.id() == HIDDEN.id()
    }
}

/// Ticks travel as 32 bits, which wrap. This is the tick that ends in those and is nearest to `near`.
pub(crate) fn widen(tick: u32, near: u64) -> u64 {
    near.saturating_add_signed(tick.wrapping_sub(near as u32).cast_signed().into())
}

/// Full ticks start here, so that none is near 0.
pub(crate) const EPOCH: u64 = 1 << 33;

#[inline]
pub(crate) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

pub(crate) fn put_tick(out: &mut Vec<u8>, tick: u64) {
    out.extend_from_slice(&(tick as u32).to_le_bytes());
}

/// Once it has succeeded, any peer can read the value.
#[inline]
pub(crate) fn put_value<T: Portable>(out: &mut Vec<u8>, value: &T) -> Result<(), ValueError> {
    codec::encode(value, out)
}

/// What travels need not be `Clone`.
pub(crate) fn copy<T: Portable>(value: &T) -> Option<T> {
    let mut bytes = Vec::new();
    put_value(&mut bytes, value).ok()?;
    Reader(&bytes).value().ok()
}

pub(crate) fn put_handle(out: &mut Vec<u8>, handle: Entity) {
    put_value(out, &handle).expect("a handle is two numbers");
}

/// Whether two encodings are of one value, as they can be if it has a hash map. `decodes_equal` is asked
/// only if their bytes could be the same in another order.
#[inline]
pub(crate) fn is_same(one: &[u8], other: &[u8], decodes_equal: impl FnOnce() -> bool) -> bool {
    let sum = |bytes: &[u8]| bytes.iter().map(|&it| u32::from(it)).fold(0, u32::wrapping_add);
    one.len() == other.len() && (one == other || sum(one) == sum(other) && decodes_equal())
}

/// What is left to read of a peer's bytes.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Reason> {
        self.0.split_off(..count).ok_or_else(|| Reason::malformed("it ends too soon"))
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Reason> {
        Ok(self.take(1)?[0])
    }

    /// It has at most 56 bits, so a sum of a few cannot overflow.
    #[inline]
    pub fn number(&mut self) -> Result<u64, Reason> {
        let mut number = 0;
        for position in 0..8 {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << (7 * position);
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Reason::malformed("a number has over 56 bits"))
    }

    #[inline]
    pub fn at_most(&mut self, limit: usize) -> Result<usize, Reason> {
        let number = usize::try_from(self.number()?).ok().filter(|&number| number <= limit);
        number.ok_or_else(|| Reason::malformed("a length or a count is over its limit"))
    }

    pub fn bytes(&mut self, limit: usize) -> Result<&'a [u8], Reason> {
        let count = self.at_most(limit)?;
        self.take(count)
    }

    pub fn tick(&mut self) -> Result<u32, Reason> {
        Ok(u32::from_le_bytes([self.byte()?, self.byte()?, self.byte()?, self.byte()?]))
    }

    #[inline]
    pub fn value<T: Portable>(&mut self) -> Result<T, Reason> {
        codec::decode(&mut self.0).map_err(|error| invalid(type_name::<T>(), &error))
    }

    /// [`value`](Self::value), with its handles mapped.
    #[inline]
    pub fn mapped<T: Portable>(&mut self, map: MapHandle<'_>) -> Result<T, Reason> {
        let mut value: T = self.value()?;
        if T::MAY_HOLD_HANDLES {
            value.map_portable(map);
        }
        Ok(value)
    }
}

#[cold]
fn invalid(name: &str, error: &ValueError) -> Reason {
    // The error may quote the peer.
    let error = error.to_string().replace(char::is_control, " ");
    Reason::Malformed(format!("a `{name}` is invalid: {error}"))
}
