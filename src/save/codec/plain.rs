//! The plain form of a value: postcard, which has no names and no tags.

use postcard::ser_flavors::Flavor;
use serde::Serialize;

use super::{Budget, Guard, digest, named};
use crate::save::portable::{AsSerde, Portable};

/// Appends `value`. With `None`, postcard would not give it back, and `out` ends in nonsense.
#[inline(always)]
pub(super) fn write<T: Portable>(value: &T, out: &mut Vec<u8>, guard: &Guard<'_>) -> Option<()> {
    let start = out.len();
    append_packed(&AsSerde(value), out).ok()?;
    let mut from = postcard::Deserializer::from_bytes(&out[start..]);
    let back: T = guard.read(&mut from).ok()?;
    from.finalize().ok().filter(|rest| rest.is_empty())?;
    is_right(value, digest(&back).ok()?).then_some(())
}

/// Whether `found` is the digest of what `value` should come back as.
#[inline(always)]
pub(crate) fn is_right<T: Portable>(value: &T, found: u64) -> bool {
    digest(value).is_ok_and(|own| own == found) || changes_on_purpose(value, found)
}

/// A type may change as it is read. It then does so when it goes with its names too.
#[cold]
fn changes_on_purpose<T: Portable>(value: &T, found: u64) -> bool {
    let back = named::write(value, &mut Vec::new(), &Budget::unlimited());
    back.and_then(|back| digest(&back)) == Ok(found)
}

#[inline]
pub(crate) fn append_packed(value: &impl Serialize, out: &mut Vec<u8>) -> postcard::Result<()> {
    value.serialize(&mut postcard::Serializer { output: Appending(out) })
}

struct Appending<'a>(&'a mut Vec<u8>);

impl Flavor for Appending<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        let (start, len) = (self.0.len(), bytes.len());
        // Most integers are this short, and a call of `memcpy` would cost more than all the rest.
        if (1..=3).contains(&len) {
            self.0.extend_from_slice(&[bytes[0], bytes[len / 2], bytes[len - 1]]);
            self.0.truncate(start + len);
        } else {
            self.0.extend_from_slice(bytes);
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
