//! The bytes of numbers and values.

mod fingerprint;
mod guard;
pub(crate) mod record;

use std::{any::type_name, cell::Cell};

use serde::Deserialize;
use turnstile_ecs::{Entity, Portable, save::AsSerde};

pub(crate) use self::fingerprint::fingerprint;
use self::guard::Guarded;
use crate::{
    limits::{FREE_PARTS, PARTS_PER_BYTE},
    reason::Reason,
    rows::Row,
};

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

/// Travels in place of a handle that the other side may not know. Its row is never used.
pub(crate) const HIDDEN: Entity = Entity::from_bits(1 << 32 | 1).unwrap();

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

struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

#[inline]
pub(crate) fn put_value<T: Portable>(out: &mut Vec<u8>, value: &T) {
    if let Err(error) = postcard::serialize_with_flavor(&AsSerde(value), Append(out)) {
        let name = type_name::<T>();
        panic!("postcard cannot encode `{name}`: {error}. Send another type in its place");
    }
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
        let parts = Cell::new(FREE_PARTS + PARTS_PER_BYTE * self.0.len());
        let mut postcard = postcard::Deserializer::from_bytes(self.0);
        let value = AsSerde::<T>::deserialize(Guarded::new(&mut postcard, &parts));
        match (value, postcard.finalize()) {
            // Parts that were paid for by the bytes behind it would fail wherever it is passed on.
            (Ok(AsSerde(value)), Ok(rest)) if parts.get() >= PARTS_PER_BYTE * rest.len() => {
                self.0 = rest;
                Ok(value)
            }
            _ => Err(invalid(type_name::<T>())),
        }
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
fn invalid(name: &str) -> Reason {
    Reason::Malformed(format!("a `{name}` is invalid, nests too deeply or has too many parts"))
}
