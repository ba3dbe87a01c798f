//! The one join loop: it walks a mask by word, and takes an item from a cursor for each index.

use std::ops::Range;

use hibitset::BitSetLike;

use crate::Index;
use crate::mask::{MAX_INDICES, WORD_BITS, Words, pop_lowest};

/// The data side of a join.
///
/// A *run* is a word whose rows lie side by side in memory, so that they are found once for the
/// whole word. The loop over a full run is counted, so the compiler can vectorise it.
pub trait Cursor {
    /// What one index gives.
    type Item;

    /// # Safety
    /// `index` is in the mask that came with the cursor, and no item for it is alive.
    unsafe fn get(&mut self, index: usize) -> Self::Item;

    /// Prepares for `get_in_run`, or says that `word` is no run.
    ///
    /// # Safety
    /// Some index of `word` is in the mask.
    #[inline(always)]
    unsafe fn begin_run(&mut self, _word: usize) -> bool {
        true
    }

    /// # Safety
    /// As for `get`, and the last `begin_run` was for this index's word and returned true.
    #[inline(always)]
    unsafe fn get_in_run(&mut self, index: usize) -> Self::Item {
        // SAFETY: the caller's contract includes that of `get`.
        unsafe { self.get(index) }
    }
}

/// A position in a mask. It passes each index at most once.
#[derive(Clone)]
pub struct Walk<M> {
    words: Words<M>,
    /// The first index of the current word, and its bits that are still to come.
    base: usize,
    bits: usize,
    /// What is left of the current word if that was full. `bits` is then 0.
    full: Range<Index>,
    /// The first index that is not part of the walk.
    end: usize,
}

impl<M: BitSetLike> Walk<M> {
    /// Walks all of `mask`.
    #[inline]
    pub fn new(mask: M) -> Self {
        Self { words: Words::new(mask), base: 0, bits: 0, full: 0..0, end: MAX_INDICES }
    }

    /// Walks the part of `mask` that lies in `range`.
    pub fn within(mask: M, range: Range<usize>) -> Self {
        assert!(range.start < range.end && range.end <= MAX_INDICES);
        let word = range.start / WORD_BITS;
        let base = word * WORD_BITS;
        let bits = below(range.end - base, mask.layer0(word)) & (!0 << (range.start - base));
        Self { words: Words::after(mask, word), base, bits, full: 0..0, end: range.end }
    }

    /// Whether the mask holds `index`, wherever the walk is.
    #[inline]
    pub fn contains(&self, index: Index) -> bool {
        (index as usize) < MAX_INDICES && self.words.mask.contains(index)
    }

    /// Takes the word after the current one, as `(first index, bits)`.
    #[inline(always)]
    fn next_word(&mut self) -> Option<(usize, usize)> {
        let (word, bits) = self.words.next()?;
        let base = word * WORD_BITS;
        if base + WORD_BITS <= self.end {
            return Some((base, bits));
        }
        let bits = below(self.end.saturating_sub(base), bits);
        (bits != 0).then_some((base, bits))
    }

    /// Takes one index. Only for a walk of a whole mask.
    #[inline(always)]
    pub fn next_index(&mut self) -> Option<usize> {
        // Every index leaves through `full`, which gives the caller's loop a counted inner loop.
        if self.full.start >= self.full.end {
            if self.bits == 0 {
                let (word, bits) = self.words.next()?;
                (self.base, self.bits) = (word * WORD_BITS, bits);
            }
            let first = self.base as Index + self.bits.trailing_zeros();
            let (length, left) =
                if self.bits == !0 { (WORD_BITS, 0) } else { (1, self.bits & (self.bits - 1)) };
            (self.full, self.bits) = (first..first + length as Index, left);
        }
        self.full.start += 1;
        Some((self.full.start - 1) as usize)
    }

    /// Folds the rest of the walk. It ends early at the first word before which `stop` holds.
    ///
    /// # Safety
    /// `cursor` came with this walk's mask, and holds no live item for an index still to come.
    #[inline]
    pub unsafe fn fold<C: Cursor, A>(
        self,
        cursor: C,
        init: A,
        stop: impl Fn(&A) -> bool,
        step: impl FnMut(A, C::Item) -> A,
    ) -> A {
        #[cfg(all(target_arch = "x86_64", not(turnstile_portable)))]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            // SAFETY: the processor has the features, and the caller vouches for the cursor.
            return unsafe { self.fold_avx2(cursor, init, stop, step) };
        }
        // SAFETY: the caller vouches for the cursor.
        unsafe { self.fold_portable(cursor, init, stop, step) }
    }

    /// The same loop, compiled for wider vectors. FMA stays off, as it would change results.
    #[cfg(all(target_arch = "x86_64", not(turnstile_portable)))]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    unsafe fn fold_avx2<C: Cursor, A>(
        self,
        cursor: C,
        init: A,
        stop: impl Fn(&A) -> bool,
        step: impl FnMut(A, C::Item) -> A,
    ) -> A {
        // SAFETY: the contract is that of `fold`.
        unsafe { self.fold_portable(cursor, init, stop, step) }
    }

    #[inline(always)]
    unsafe fn fold_portable<C: Cursor, A>(
        self,
        cursor: C,
        mut folded: A,
        stop: impl Fn(&A) -> bool,
        mut step: impl FnMut(A, C::Item) -> A,
    ) -> A {
        // Locals, unlike arguments passed by pointer, stay in registers.
        let (mut walk, mut cursor) = (self, cursor);
        let (mut base, mut bits) = (walk.base, walk.bits);
        if !walk.full.is_empty() {
            bits = !0 << (walk.full.start as usize - base);
        }
        if bits == 0 {
            let Some(word) = walk.next_word() else { return folded };
            (base, bits) = word;
        }
        loop {
            // SAFETY: `bits` is not empty and comes from the mask, and the walk passes each index
            // once. `get_in_run` is used only where the run has begun.
            unsafe {
                if !cursor.begin_run(base / WORD_BITS) {
                    while bits != 0 {
                        folded = step(folded, cursor.get(base + pop_lowest(&mut bits)));
                    }
                } else if bits == !0 {
                    for bit in 0..WORD_BITS {
                        folded = step(folded, cursor.get_in_run(base + bit));
                    }
                } else {
                    while bits != 0 {
                        folded = step(folded, cursor.get_in_run(base + pop_lowest(&mut bits)));
                    }
                }
            }
            match walk.next_word() {
                Some(word) if !stop(&folded) => (base, bits) = word,
                _ => return folded,
            }
        }
    }
}

/// The lowest `count` positions of `bits`.
#[inline(always)]
fn below(count: usize, bits: usize) -> usize {
    if count < WORD_BITS { bits & !(!0 << count) } else { bits }
}

#[cfg(test)]
mod tests {
    use hibitset::BitSet;

    use super::*;

    struct Indices;

    impl Cursor for Indices {
        type Item = usize;

        unsafe fn get(&mut self, index: usize) -> usize {
            index
        }
    }

    /// The rest of a walk, which must be the same on both code paths.
    fn rest(walk: Walk<&BitSet>) -> Vec<usize> {
        let push = |mut all: Vec<usize>, index| {
            all.push(index);
            all
        };
        // SAFETY: `Indices` touches no memory.
        let (chosen, portable) = unsafe {
            (
                walk.clone().fold(Indices, Vec::new(), |_| false, push),
                walk.fold_portable(Indices, Vec::new(), |_| false, push),
            )
        };
        assert_eq!(chosen, portable);
        chosen
    }

    /// Full and patchy stretches around the edges of every layer.
    fn edgy_indices(seed: u64) -> Vec<usize> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let edges = [0, WORD_BITS.pow(2), WORD_BITS.pow(3), MAX_INDICES];
        let mut indices = Vec::new();
        for edge in edges {
            let percent = [0, 3, 50, 100, 100][rng.usize(..5)];
            let near = edge.saturating_sub(rng.usize(..200))..MAX_INDICES.min(edge + 200);
            indices.extend(near.filter(|_| rng.u32(..100) < percent));
        }
        indices
    }

    #[test]
    fn next_then_fold_passes_every_index_once() {
        for seed in 0..40 {
            let indices = edgy_indices(seed);
            let mask: BitSet = indices.iter().map(|&index| index as Index).collect();
            let mut walk = Walk::new(&mask);
            for (taken, &index) in indices.iter().enumerate() {
                if taken < 130 {
                    assert_eq!(rest(walk.clone()), indices[taken..]);
                }
                assert_eq!(walk.next_index(), Some(index));
            }
            assert_eq!(walk.next_index(), None);
            assert_eq!(rest(walk), []);
        }
    }

    #[test]
    fn a_range_limits_the_walk_at_any_bit() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let indices = edgy_indices(seed);
            let mask: BitSet = indices.iter().map(|&index| index as Index).collect();
            for _ in 0..indices.len().min(50) {
                let [a, b] = [(); 2].map(|()| indices[rng.usize(..indices.len())]);
                let range = a.min(b).saturating_sub(rng.usize(..3))..a.max(b) + 1;
                let mut expected = indices.clone();
                expected.retain(|index| range.contains(index));
                assert_eq!(rest(Walk::within(&mask, range)), expected);
            }
        }
    }
}
