//! Cuts a mask into leaves that hold equally many indices, wherever those lie.

use hibitset::BitSetLike;
use turnstile_storages::{
    Index,
    internal::{MAX_INDICES, WORD_BITS, Words, count, ones},
};

pub(super) const MAX_LEAVES: usize = 512;
/// Few items may be costly ones, so even they get this many leaves.
const MIN_LEAVES: usize = 32;
const ITEMS_PER_LEAF: usize = 4096;

/// Returns the bounds of the leaves. They ascend strictly from 0 to the index limit.
pub(super) fn split<'a>(
    mask: &impl BitSetLike,
    bounds: &'a mut [Index; MAX_LEAVES + 1],
) -> &'a [Index] {
    let total = count(mask);
    let share = total.div_ceil((total / ITEMS_PER_LEAF).clamp(MIN_LEAVES, MAX_LEAVES)).max(1);
    // A cut inside a word would cost two leaves their spans.
    let cuts_words = share < 8 * WORD_BITS;
    let (mut leaves, mut passed, mut next_cut) = (1, 0, share);
    for (word, bits) in Words::new(mask) {
        let in_word = if bits == !0 { WORD_BITS } else { bits.count_ones() as usize };
        while next_cut < passed + in_word && leaves < MAX_LEAVES {
            let bit = if cuts_words { ones(bits).nth(next_cut - passed).unwrap_or(0) } else { 0 };
            bounds[leaves] = (word * WORD_BITS + bit) as Index;
            leaves += 1;
            next_cut += share;
        }
        passed += in_word;
    }
    bounds[leaves] = MAX_INDICES as Index;
    &bounds[..=leaves]
}

#[cfg(test)]
mod tests {
    use hibitset::BitSet;

    use super::*;

    #[test]
    fn leaves_are_even_wherever_the_bits_lie() {
        let lopsided = (0..3).chain(9_000_000..9_100_000).collect();
        let masks: [BitSet; 4] =
            [(0..5).collect(), (0..64).collect(), (0..999).map(|n| n * n).collect(), lopsided];
        for mask in masks {
            let mut bounds = [0; MAX_LEAVES + 1];
            let bounds = split(&mask, &mut bounds);
            let size = |leaf: &[Index]| {
                (&mask).iter().filter(|index| (leaf[0]..leaf[1]).contains(index)).count()
            };
            let sizes: Vec<_> = bounds.windows(2).map(size).collect();
            let (total, largest) = (count(&mask), *sizes.iter().max().unwrap());
            assert_eq!(sizes.iter().sum::<usize>(), total);
            assert!(bounds.is_sorted_by(|a, b| a < b));
            assert!(largest <= total.div_ceil(MIN_LEAVES) * 21 / 20, "{sizes:?}");
        }
    }
}
