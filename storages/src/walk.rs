//! The one join loop: it walks a mask by word, and takes an item from a cursor for each index.

use std::ops::Range;

use hibitset::BitSetLike;

use crate::Index;
use crate::mask::{MAX_INDICES, WORD_BITS, Words, lowest_stretch, pop_lowest};

/// The data side of a join.
///
/// A *span* is a number of items whose rows lie side by side in memory. The loop over a span is
/// counted, so the compiler can vectorise it.
pub trait Cursor {
    /// What one index gives.
    type Item;

    /// Set if an item in a span needs only its row and not its index, and the term's mask cannot
    /// change during the join. A span may then pass over holes, and go on into later words.
    const BY_ROW: bool = false;

    /// # Safety
    /// `index` is in the mask that came with the cursor, and no item for it is alive.
    unsafe fn get(&mut self, index: usize) -> Self::Item;

    /// Does once what `get` would do for each index of `word`.
    ///
    /// # Safety
    /// Some index of `word` is in the mask.
    #[inline(always)]
    unsafe fn begin_word(&mut self, _word: usize) {}

    /// # Safety
    /// As for `get`, and the last `begin_word` was for this index's word.
    #[inline(always)]
    unsafe fn get_in_word(&mut self, index: usize) -> Self::Item {
        // SAFETY: the caller's contract includes that of `get`.
        unsafe { self.get(index) }
    }

    /// Starts a span, or adds to it, and says whether that worked. A failure to add leaves the span
    /// as it was.
    ///
    /// # Safety
    /// The indices are in the mask, and the last `begin_word` was for their word. Unless `BY_ROW` is
    /// set, they are the whole word, and start the span.
    #[inline(always)]
    unsafe fn span(&mut self, _span: Span) -> bool {
        true
    }

    /// The `nth` item of the span. `index` is its index, unless `BY_ROW` is set.
    ///
    /// # Safety
    /// The span has that item, and it is not alive.
    #[inline(always)]
    unsafe fn get_in_span(&mut self, index: usize, _nth: usize) -> Self::Item {
        // SAFETY: a cursor that does not override this is not `BY_ROW`, so the index holds.
        unsafe { self.get_in_word(index) }
    }
}

/// Some indices of one word, for a span.
#[derive(Clone, Copy)]
pub struct Span {
    pub(crate) word: usize,
    /// Not 0.
    pub(crate) bits: usize,
    /// How many items the span has already.
    pub(crate) behind: usize,
}

impl Span {
    /// The indices, as bits of their word.
    #[inline(always)]
    pub fn bits(self) -> usize {
        self.bits
    }

    #[inline(always)]
    pub(crate) fn first(self) -> usize {
        self.word * WORD_BITS + self.bits.trailing_zeros() as usize
    }

    /// Whether the indices are neighbours.
    #[inline(always)]
    pub(crate) fn is_stretch(self) -> bool {
        lowest_stretch(self.bits) == self.bits
    }
}

/// A word with fewer members goes faster bit by bit.
pub(crate) const SHORTEST_SPAN: u32 = 8;
/// A word is cut at its holes only if that leaves pieces of this mean length. The processor cannot
/// predict where a piece ends.
const SHORTEST_PIECE: u32 = 16;
/// A worn word with this many members goes through a counted loop.
const SHORTEST_COUNTED: u32 = WORD_BITS as u32 * 2 / 3;
/// A span stops growing here, so that a fold that wants to stop can.
const LONGEST_SPAN: usize = 4096;

/// Puts the lowest of `bits` into a span that has `behind` items, and returns those that went in.
///
/// # Safety
/// `bits` is not 0 and in the cursor's mask, `word` has begun, and `behind` is 0 unless `BY_ROW`.
#[inline(always)]
unsafe fn span_of<C: Cursor>(cursor: &mut C, word: usize, bits: usize, behind: usize) -> usize {
    let mut take = |bits| {
        // SAFETY: the contract passes through, and only a `BY_ROW` cursor gets part of a word.
        if unsafe { cursor.span(Span { word, bits, behind }) } { bits } else { 0 }
    };
    if bits == !0 {
        return take(!0);
    }
    let count = bits.count_ones();
    // A loop that needs each index seldom vectorises, and then gains nothing from a short span.
    if !C::BY_ROW || count < SHORTEST_SPAN {
        return 0;
    }
    if take(bits) != 0 {
        return bits;
    }
    let stretches = (bits & !(bits << 1)).count_ones();
    let pays = stretches == 1 || stretches * SHORTEST_PIECE <= count;
    if pays { take(lowest_stretch(bits)) } else { 0 }
}

/// A position in a mask. It passes each index at most once.
#[derive(Clone)]
pub struct Walk<M> {
    words: Words<M>,
    /// The current word, and its bits that are still to come.
    word: usize,
    bits: usize,
    /// The bit that `next_index` gave last.
    bit: usize,
    /// If the current word's members are its lowest bits, `bits` is 0 and `bit` counts up to this.
    /// Otherwise it is 0.
    limit: usize,
    /// The first index that is not part of the walk.
    end: usize,
}

impl<M: BitSetLike> Walk<M> {
    /// Walks all of `mask`.
    #[inline]
    pub fn new(mask: M) -> Self {
        Self { words: Words::primed(mask), word: 0, bits: 0, bit: 0, limit: 0, end: MAX_INDICES }
    }

    /// Walks the part of `mask` that lies in `range`.
    pub fn within(mask: M, range: Range<usize>) -> Self {
        assert!(range.start < range.end && range.end <= MAX_INDICES);
        let word = range.start / WORD_BITS;
        let base = word * WORD_BITS;
        let bits = below(range.end - base, mask.layer0(word)) & (!0 << (range.start - base));
        Self { words: Words::after(mask, word), word, bits, bit: 0, limit: 0, end: range.end }
    }

    /// Whether the mask holds `index`, wherever the walk is.
    #[inline]
    pub fn contains(&self, index: Index) -> bool {
        (index as usize) < MAX_INDICES && self.words.mask.contains(index)
    }

    /// Takes the word after the current one, with its bits.
    #[inline(always)]
    fn next_word(&mut self) -> Option<(usize, usize)> {
        let (word, bits) = self.words.next()?;
        if word < self.end / WORD_BITS {
            return Some((word, bits));
        }
        let bits = below(self.end.saturating_sub(word * WORD_BITS), bits);
        (bits != 0).then_some((word, bits))
    }

    /// Takes one index, and tells `begin_word` of each new word. Only for a walk of a whole mask.
    #[inline(always)]
    pub fn next_index(&mut self, begin_word: impl FnOnce(usize)) -> Option<usize> {
        // Counting takes one cycle, where taking the lowest bit takes two.
        self.bit += 1;
        if self.bit >= self.limit {
            if self.bits == 0 {
                rarely();
                self.limit = 0;
                (self.word, self.bits) = self.words.next()?;
                begin_word(self.word);
                if self.bits & self.bits.wrapping_add(1) == 0 {
                    (self.limit, self.bits) = (self.bits.trailing_ones() as usize, 1);
                }
            }
            self.bit = pop_lowest(&mut self.bits);
        }
        // SAFETY: it is below a count of a word's bits, or is the position of one.
        unsafe { std::hint::assert_unchecked(self.bit < WORD_BITS) };
        Some(self.word * WORD_BITS + self.bit)
    }

    /// Folds the rest of the walk. It may end early, between words, once `stop` holds.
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
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the processor has the features, and the caller vouches for the cursor.
            return unsafe { self.fold_avx2(cursor, init, stop, step) };
        }
        // SAFETY: the caller vouches for the cursor.
        unsafe { self.fold_portable(cursor, init, stop, step) }
    }

    /// The same loop, compiled for wider vectors. FMA stays off, as it would change results.
    #[cfg(all(target_arch = "x86_64", not(turnstile_portable)))]
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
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
        let (mut word, mut bits) = (walk.word, walk.bits);
        if walk.limit != 0 {
            bits = below(walk.limit, !1 << walk.bit);
        }
        // SAFETY: `bits` always comes from the mask, and holds indices that have not been passed, of
        // the word that began last. A span's items are the indices that were taken out of it.
        unsafe {
            macro_rules! go_to_next_word {
                () => {{
                    match walk.next_word() {
                        Some(next) if !stop(&folded) => (word, bits) = next,
                        _ => return folded,
                    }
                    cursor.begin_word(word);
                }};
            }
            macro_rules! take_lowest {
                () => {
                    let index = word * WORD_BITS + pop_lowest(&mut bits);
                    folded = step(folded, cursor.get_in_word(index));
                };
            }
            if bits != 0 {
                cursor.begin_word(word);
            }
            loop {
                if bits == 0 {
                    go_to_next_word!();
                }
                // Scattered words stay in a loop of their own, which keeps its state in registers.
                let taken = loop {
                    match span_of(&mut cursor, word, bits, 0) {
                        0 => {
                            // A counted loop is unrolled, which pays only if it is long.
                            if C::BY_ROW && bits.count_ones() >= SHORTEST_COUNTED {
                                for _ in 0..bits.count_ones() {
                                    std::hint::assert_unchecked(bits != 0);
                                    take_lowest!();
                                }
                            }
                            while bits != 0 {
                                take_lowest!();
                            }
                            go_to_next_word!();
                        }
                        taken => break taken,
                    }
                };
                if taken == !0 {
                    // A constant length unrolls the loop, and the next word is looked at meanwhile.
                    for nth in 0..WORD_BITS {
                        folded = step(folded, cursor.get_in_span(word * WORD_BITS + nth, nth));
                    }
                    bits = 0;
                    continue;
                }
                let first = word * WORD_BITS + taken.trailing_zeros() as usize;
                let mut length = taken.count_ones() as usize;
                bits ^= taken;
                while C::BY_ROW && bits == 0 && length < LONGEST_SPAN {
                    let Some(next) = walk.next_word() else { break };
                    (word, bits) = next;
                    cursor.begin_word(word);
                    let taken = span_of(&mut cursor, word, bits, length);
                    length += taken.count_ones() as usize;
                    bits ^= taken;
                }
                for nth in 0..length {
                    folded = step(folded, cursor.get_in_span(first + nth, nth));
                }
            }
        }
    }
}

/// Gives the registers to the other branch.
#[cold]
#[inline(always)]
pub(crate) fn rarely() {}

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
                assert_eq!(walk.next_index(|_| ()), Some(index));
            }
            assert_eq!(walk.next_index(|_| ()), None);
            assert_eq!(rest(walk), []);
        }
    }

    #[test]
    fn a_word_that_is_counted_ends_with_its_members() {
        for count in 1..=WORD_BITS {
            let after = [WORD_BITS + 1, 2 * WORD_BITS];
            let indices = Vec::from_iter((0..count).chain(after));
            let mask: BitSet = indices.iter().map(|&index| index as Index).collect();
            let mut walk = Walk::new(&mask);
            for (taken, &index) in indices.iter().enumerate() {
                assert_eq!(rest(walk.clone()), indices[taken..]);
                assert_eq!(walk.next_index(|_| ()), Some(index));
            }
            assert_eq!([(); 2].map(|()| walk.next_index(|_| ())), [None; 2]);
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
