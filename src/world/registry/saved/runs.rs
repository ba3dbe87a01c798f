//! The loops over a run of plain values.
//!
//! They are methods of the value's own type, because rustc then puts them in one codegen unit with its serde
//! impls. Only there are those inlined, so that a plain struct comes down to what is done with its numbers.

use super::values::{Item, RUN_BYTES, ValueFault};
use crate::save::{
    codec::{Budget, Guard, Tracer, append_packed},
    portable::{Portable, digest_in_loop},
};

pub(super) trait Runs: Portable {
    /// Appends the first of `items`, until the run is long enough, and says how many they were.
    #[inline(never)]
    fn write_run(items: &[Item<Self>], tracer: &mut Tracer, out: &mut Vec<u8>) -> Option<usize> {
        // Values that write next to nothing must fit in the cache too, once they are read back.
        let most = items.len().min((16 * RUN_BYTES).div_ceil(size_of::<Self>().max(1)));
        // The length of a local stays in a register.
        let (mut bytes, mut count) = (std::mem::take(out), 0);
        while count < most && bytes.len() < RUN_BYTES {
            tracer.add(&items[count]).ok()?;
            append_packed(&items[count], &mut bytes).ok()?;
            count += 1;
        }
        *out = bytes;
        Some(count)
    }

    /// Reads `count` more values, which are all that `bytes` holds.
    #[inline(never)]
    fn read_run(
        bytes: &[u8],
        count: usize,
        budget: &Budget,
        items: &mut Vec<Item<Self>>,
    ) -> Result<(), ValueFault> {
        let (mut from, guard) = (postcard::Deserializer::from_bytes(bytes), Guard::packed(budget));
        for _ in 0..count {
            let value = guard.read(&mut from).map_err(|it| (items.len(), guard.explain(it)))?;
            items.push(Item(value));
        }
        match from.finalize().map_or(0, <[u8]>::len) {
            0 => Ok(()),
            left => Err((usize::MAX, format!("{left} bytes are left over"))),
        }
    }

    /// Their digest, which is part of the format, and whether each could be serialized for it.
    #[inline(never)]
    fn digest_run(items: &[Item<Self>]) -> (u64, bool) {
        let (mut digest, mut is_whole) = (0_u64, true);
        for item in items {
            let own = digest_in_loop(item);
            is_whole &= own.is_some();
            digest = digest.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(1);
            digest = digest.wrapping_add(own.unwrap_or(0));
        }
        (digest, is_whole)
    }
}

impl<T: Portable> Runs for T {}
