//! Single values as bytes, for a packet or a store of your own. Saves hold their values in the same way.
//!
//! A plain value takes postcard's bytes. One that postcard would not give back, as with `untagged`,
//! `tag`, `flatten` or `skip_serializing_if`, goes with its names. Nothing here carries a version or a
//! checksum, so the reader must have the writer's type.
//!
//! ```
//! # use turnstile_ecs::{prelude::*, save::codec};
//! #[derive(Portable, Debug, PartialEq)]
//! #[serde(tag = "order")]
//! enum Order {
//!     Follow { leader: Entity },
//! }
//!
//! let (order, mut bytes) = (Order::Follow { leader: World::new().spawn(()) }, Vec::new());
//! codec::encode(&order, &mut bytes)?;
//! codec::encode(&7_u8, &mut bytes)?;
//!
//! let mut rest = &bytes[..];
//! assert_eq!(codec::decode::<Order>(&mut rest)?, order);
//! assert_eq!(rest, [7]);
//! # Ok::<(), turnstile_ecs::save::ValueError>(())
//! ```

mod budget;
pub(crate) mod edit;
mod guard;
pub(crate) mod hidden;
mod interpreter;
mod layout;
pub(crate) mod named;
mod narrowing;
pub(crate) mod plain;
mod strays;

pub(crate) use self::{
    budget::Budget,
    guard::{Guard, LEAST_ITEM_SIZE},
    interpreter::Interpreter,
    layout::{Layout, Row, Tracer},
    plain::append_packed,
    strays::Notes,
};
use super::portable::{self, AsSerde, Portable, Source, ValueError};

/// How much memory [`decode`] lets any value ask for. An item of a list counts as 16 bytes or more.
pub const FREE_MEMORY: u64 = 1 << 20;

/// How much more it may ask for with each of its bytes.
pub const MEMORY_PER_BYTE: u64 = 1024;

/// Begins the named form, and is doubled where it begins the plain one. Few numbers begin with it.
const ESCAPE: u8 = 0xf5;

/// Appends a value. A plain one is as long as in postcard, or one byte longer if that begins with `0xf5`.
///
/// # Errors
/// If [`decode`] would refuse the value or give another, which is found by trying. `out` is then as it was.
#[inline]
pub fn encode<T: Portable>(value: &T, out: &mut Vec<u8>) -> Result<(), ValueError> {
    let (start, budget) = (out.len(), Budget::unlimited());
    let is_plain = plain::write(value, out, &Guard::packed(&budget)).is_some();
    if !is_plain || budget.demand() > allowance_for(out.len() - start) {
        out.truncate(start);
        return write_named(value, out).inspect_err(|_| out.truncate(start));
    }
    if out.get(start) == Some(&ESCAPE) {
        out.insert(start, ESCAPE);
    }
    Ok(())
}

#[cold]
fn write_named<T: Portable>(value: &T, out: &mut Vec<u8>) -> Result<(), ValueError> {
    let (start, budget) = (out.len(), Budget::unlimited());
    out.push(ESCAPE);
    named::write(value, out, &budget)?;
    if budget.demand() > allowance_for(out.len() - start) {
        return Err(too_large());
    }
    if takes_no_bytes::<T>() {
        out.truncate(start);
    }
    Ok(())
}

/// Takes one value off the front of `bytes`, which may be hostile.
///
/// # Errors
/// If they are no `T`, nest more than 256 deep, or ask for more than [`FREE_MEMORY`] and
/// [`MEMORY_PER_BYTE`] allow. `bytes` is then as it was.
#[inline]
pub fn decode<T: Portable>(bytes: &mut &[u8]) -> Result<T, ValueError> {
    let (budget, mut rest) = (Budget::new(allowance_for(bytes.len())), *bytes);
    let value = read(&mut rest, &budget)?;
    // What only the bytes behind it have paid for could not be passed on.
    if budget.demand() > allowance_for(bytes.len() - rest.len()) {
        return Err(too_large());
    }
    *bytes = rest;
    Ok(value)
}

/// As [`decode`], but the value's memory is taken from `allowance`, so that many values share one limit.
#[inline]
pub fn decode_within<T: Portable>(bytes: &mut &[u8], allowance: &mut u64) -> Result<T, ValueError> {
    let (budget, mut rest) = (Budget::new(*allowance), *bytes);
    let value = read(&mut rest, &budget)?;
    (*bytes, *allowance) = (rest, allowance.saturating_sub(budget.spent().unsigned_abs()));
    Ok(value)
}

#[inline]
fn read<T: Portable>(bytes: &mut &[u8], budget: &Budget) -> Result<T, ValueError> {
    if bytes.first() == Some(&ESCAPE) && !takes_no_bytes::<T>() {
        *bytes = &bytes[1..];
        if bytes.first() != Some(&ESCAPE) {
            return read_named(bytes, budget);
        }
    }
    Guard::packed(budget).take(bytes).map_err(ValueError::new)
}

#[cold]
fn read_named<T: Portable>(bytes: &mut &[u8], budget: &Budget) -> Result<T, ValueError> {
    let (make, notes) = (|| Guard::packed(budget).take(bytes), Notes::default());
    let guard = Guard::packed(budget).taking(&notes);
    named::lend(make, Source::Type, budget, |from| guard.read_whole(from))
}

/// If so, an escape that comes next is the next value's.
#[cold]
fn takes_no_bytes<T: Portable>() -> bool {
    Guard::packed(&Budget::new(0)).take::<T>(&mut &[][..]).is_ok()
}

#[inline]
fn allowance_for(len: usize) -> u64 {
    FREE_MEMORY.saturating_add(MEMORY_PER_BYTE.saturating_mul(len as u64))
}

#[cold]
fn too_large() -> ValueError {
    ValueError::new("it takes far more memory than its length accounts for. Split it up")
}

/// A hash of all that a value writes, which is the same on every platform. It does not resist forgery.
///
/// The order of a map or a hash set does not count, and all NaNs are alike.
///
/// # Errors
/// If the value refuses to be serialized.
#[inline(always)]
pub fn digest<T: Portable>(value: &T) -> Result<u64, ValueError> {
    portable::digest(&AsSerde(value))
}

/// Whether two values have one [`digest`].
#[inline]
pub fn same<T: Portable>(one: &T, other: &T) -> bool {
    matches!((digest(one), digest(other)), (Ok(one), Ok(other)) if one == other)
}
