//! Reading and writing hibitset masks a word at a time.

use hibitset::{BitSet, BitSetLike};

use crate::Index;

/// The indices in one word of a mask.
pub const WORD_BITS: usize = usize::BITS as usize;
/// The words in hibitset's lowest layer.
pub const MAX_WORDS: usize = WORD_BITS * WORD_BITS * WORD_BITS;
/// The indices that a mask can hold.
pub const MAX_INDICES: usize = MAX_WORDS * WORD_BITS;

/// Clears the lowest set bit of `bits`, and returns its position.
#[inline(always)]
pub(crate) fn pop_lowest(bits: &mut usize) -> usize {
    let position = bits.trailing_zeros() as usize;
    *bits &= bits.wrapping_sub(1);
    position
}

/// All the bits from the lowest of `bits` to the highest. `bits` is not 0.
#[inline(always)]
pub(crate) fn hull(bits: usize) -> usize {
    (!0 << bits.trailing_zeros()) & (!0 >> bits.leading_zeros())
}

/// The lowest stretch of neighbouring set bits.
#[inline(always)]
pub fn lowest_stretch(bits: usize) -> usize {
    bits & !bits.wrapping_add(bits & bits.wrapping_neg())
}

/// The positions of the set bits, ascending.
#[inline]
pub fn ones(mut bits: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (bits != 0).then(|| pop_lowest(&mut bits)))
}

/// The non-empty words of a mask, ascending, as `(word, bits)`.
///
/// A word comes at most once, whatever the mask answers. Each layer is read only when the walk
/// gets there, as in hibitset's iterator, so both see the same of a mask that grows meanwhile.
#[derive(Clone)]
pub struct Words<M> {
    pub(crate) mask: M,
    /// The bits of layers 3, 2 and 1 that are still to be followed.
    layer3: usize,
    layer2: usize,
    layer1: usize,
    /// What bit 0 of `layer2` and of `layer1` stands for in the layer below.
    first_block: usize,
    first_word: usize,
}

impl<M: BitSetLike> Words<M> {
    /// All the words of `mask`.
    #[inline]
    pub fn new(mask: M) -> Self {
        Self { layer3: mask.layer3(), layer2: 0, layer1: 0, first_block: 0, first_word: 0, mask }
    }

    /// The same, having read the upper layers over the first block already. Those loads then overlap,
    /// where a walk down the layers waits for each in turn, and most joins begin there.
    #[inline(always)]
    pub(crate) fn primed(mask: M) -> Self {
        let (layer3, layer2, layer1) = (mask.layer3() & !1, mask.layer2(0) & !1, mask.layer1(0));
        Self { layer3, layer2, layer1, first_block: 0, first_word: 0, mask }
    }

    /// The words after `word`.
    pub(crate) fn after(mask: M, word: usize) -> Self {
        let above = |position: usize| !1 << (position % WORD_BITS);
        let block = word / WORD_BITS;
        let region = block / WORD_BITS;
        Self {
            layer3: mask.layer3() & above(region),
            layer2: mask.layer2(region) & above(block),
            layer1: mask.layer1(block) & above(word),
            first_block: region * WORD_BITS,
            first_word: block * WORD_BITS,
            mask,
        }
    }
}

impl<M: BitSetLike> Iterator for Words<M> {
    type Item = (usize, usize);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, usize)> {
        loop {
            if self.layer1 != 0 {
                let word = self.first_word + pop_lowest(&mut self.layer1);
                let bits = self.mask.layer0(word);
                if bits != 0 {
                    return Some((word, bits));
                }
            } else if self.layer2 != 0 {
                let block = self.first_block + pop_lowest(&mut self.layer2);
                self.layer1 = self.mask.layer1(block);
                self.first_word = block * WORD_BITS;
            } else if self.layer3 != 0 {
                let region = pop_lowest(&mut self.layer3);
                self.layer2 = self.mask.layer2(region);
                self.first_block = region * WORD_BITS;
            } else {
                return None;
            }
        }
    }
}

/// The indices of a mask, ascending.
pub fn indices(mask: impl BitSetLike) -> impl Iterator<Item = Index> {
    let (mut words, mut word, mut bits) = (Words::new(mask), 0, 0);
    std::iter::from_fn(move || {
        if bits == 0 {
            (word, bits) = words.next()?;
        }
        Some((word * WORD_BITS + pop_lowest(&mut bits)) as Index)
    })
}

/// How many indices a mask holds.
pub fn count(mask: impl BitSetLike) -> usize {
    Words::new(mask).map(|(_, bits)| bits.count_ones() as usize).sum()
}

/// Sets `bits` in one word of a mask.
#[inline]
pub fn add_word(mask: &mut BitSet, word: usize, bits: usize) {
    // `|=` walks all four layers, which pays only for more than a few bits.
    const FEW: u32 = 6;
    if bits.count_ones() > FEW {
        *mask |= &OneWord { word, bits };
    } else {
        for bit in ones(bits) {
            mask.add((word * WORD_BITS + bit) as Index);
        }
    }
}

/// A mask of one non-empty word. Only its own branch of each layer is ever asked for.
struct OneWord {
    word: usize,
    bits: usize,
}

impl BitSetLike for OneWord {
    fn layer3(&self) -> usize {
        1 << (self.word / WORD_BITS / WORD_BITS)
    }

    fn layer2(&self, _: usize) -> usize {
        1 << (self.word / WORD_BITS % WORD_BITS)
    }

    fn layer1(&self, _: usize) -> usize {
        1 << (self.word % WORD_BITS)
    }

    fn layer0(&self, _: usize) -> usize {
        self.bits
    }

    fn contains(&self, index: Index) -> bool {
        let index = index as usize;
        index / WORD_BITS == self.word && self.bits >> (index % WORD_BITS) & 1 == 1
    }
}
