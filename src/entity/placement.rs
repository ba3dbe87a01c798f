//! Decides which index a new entity gets.
//!
//! Each word of the masks belongs to one *kind*: a bundle type, or the *loose* entities of
//! `create_entity`. Entities of a kind have the same components, so their words are full in those
//! components' masks and empty in the others. Loose indices are reused as specs reuses them.

use std::{
    any::TypeId,
    cmp::Reverse,
    collections::BinaryHeap,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use hibitset::BitSet;
use rustc_hash::FxHashMap;
use turnstile_storages::{
    Index,
    internal::{MAX_WORDS, WORD_BITS, Words},
};

use super::out_of_indices;

/// A bundle type's number in one world.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Kind(u32);

impl Kind {
    pub(super) const LOOSE: Self = Self(u32::MAX);
    const NONE: Self = Self(u32::MAX - 1);
}

/// A kind claims at most this many neighbouring words at once, so its rows fill whole memory pages.
const LONGEST_EXTENT: usize = 64;

struct Word {
    kind: Kind,
    /// The indices that cannot be given out. A loose word has no vacancies here.
    taken: usize,
    /// The classes of storage that may hold a component at one of these indices.
    classes: AtomicUsize,
}

#[derive(Default)]
struct Home {
    /// The word that is being filled.
    current: Option<usize>,
    /// The other words that have a vacancy.
    open: BitSet,
    words: usize,
    /// The classes of the bundle's storages, once they are known.
    classes: Option<usize>,
}

#[derive(Default)]
pub(super) struct Placement {
    words: Vec<Word>,
    empty: BinaryHeap<Reverse<usize>>,
    /// `classes` for the words past the end of `words`.
    classes_beyond: AtomicUsize,
    homes: Vec<Home>,
    kinds: FxHashMap<TypeId, Kind>,
    pub(super) loose_freed: Vec<Index>,
    /// What has never been used of the latest loose word.
    pub(super) loose_tail: Range<Index>,
}

impl Placement {
    #[inline]
    pub(super) fn kind(&mut self, bundle: TypeId) -> Kind {
        self.kinds.get(&bundle).copied().unwrap_or_else(|| self.new_kind(bundle))
    }

    #[cold]
    fn new_kind(&mut self, bundle: TypeId) -> Kind {
        let kind = Kind(self.homes.len() as u32);
        self.homes.push(Home::default());
        self.kinds.insert(bundle, kind);
        kind
    }

    #[inline]
    pub(super) fn classes_of_kind(&mut self, kind: Kind) -> &mut Option<usize> {
        &mut self.homes[kind.0 as usize].classes
    }

    #[inline]
    pub(super) fn classes(&self, word: usize) -> &AtomicUsize {
        self.words.get(word).map_or(&self.classes_beyond, |word| &word.classes)
    }

    /// How many words belong to some kind.
    pub(super) fn words_in_use(&self) -> usize {
        self.words.len() - self.empty.len()
    }

    #[inline]
    pub(super) fn take_loose(&mut self) -> Index {
        self.loose_freed
            .pop()
            .or_else(|| self.loose_tail.next())
            .unwrap_or_else(|| self.take_from_new_loose_word())
    }

    #[cold]
    fn take_from_new_loose_word(&mut self) -> Index {
        let Some(word) = self.claim_word(Kind::LOOSE) else { return self.take_any() };
        self.loose_tail = (word * WORD_BITS + 1) as Index..((word + 1) * WORD_BITS) as Index;
        (word * WORD_BITS) as Index
    }

    #[inline]
    pub(super) fn take(&mut self, kind: Kind) -> Index {
        let Some((word, vacant)) = self.vacancies(kind) else { return self.take_any() };
        self.occupy(word, vacant & vacant.wrapping_neg());
        (word * WORD_BITS) as Index + vacant.trailing_zeros()
    }

    /// With every word claimed, any vacancy will do.
    #[cold]
    fn take_any(&mut self) -> Index {
        if let Some(index) = self.loose_freed.pop().or_else(|| self.loose_tail.next()) {
            return index;
        }
        let mut kinds = (0..self.homes.len() as u32).map(Kind);
        match kinds.find(|&kind| self.vacancies(kind).is_some()) {
            Some(kind) => self.take(kind),
            None => out_of_indices(),
        }
    }

    /// The word that the kind is filling, and its vacant bits.
    #[inline]
    pub(super) fn vacancies(&mut self, kind: Kind) -> Option<(usize, usize)> {
        let current = self.homes[kind.0 as usize].current;
        let word =
            current.filter(|&word| self.words[word].taken != !0).or_else(|| self.move_on(kind))?;
        Some((word, !self.words[word].taken))
    }

    #[inline]
    pub(super) fn occupy(&mut self, word: usize, bits: usize) {
        self.words[word].taken |= bits;
    }

    /// Makes the kind's lowest open word its current one.
    fn move_on(&mut self, kind: Kind) -> Option<usize> {
        let lowest = |home: &Home| {
            Words::new(&home.open)
                .next()
                .map(|(block, bits)| block * WORD_BITS + bits.trailing_zeros() as usize)
        };
        let home = kind.0 as usize;
        let word = lowest(&self.homes[home]).or_else(|| {
            for _ in 0..(self.homes[home].words / 8).clamp(1, LONGEST_EXTENT) {
                let Some(word) = self.claim_word(kind) else { break };
                self.words[word].taken = 0;
                self.homes[home].open.add(word as Index);
            }
            lowest(&self.homes[home])
        })?;
        self.homes[home].open.remove(word as Index);
        self.homes[home].current = Some(word);
        Some(word)
    }

    fn claim_word(&mut self, kind: Kind) -> Option<usize> {
        let word = self.empty.pop().map(|word| word.0).or_else(|| self.unclaimed_word(0))?;
        self.assign(word, kind);
        Some(word)
    }

    #[inline]
    pub(super) fn release(&mut self, index: Index) {
        let position = index as usize / WORD_BITS;
        let word = &mut self.words[position];
        let Some(home) = self.homes.get_mut(word.kind.0 as usize) else {
            return self.loose_freed.push(index);
        };
        let was_full = word.taken == !0;
        word.taken &= !(1 << (index as usize % WORD_BITS));
        if home.current == Some(position) {
            return;
        }
        if was_full {
            home.open.add(position as Index);
        } else if word.taken == 0 {
            home.open.remove(position as Index);
            home.words -= 1;
            (word.kind, *word.classes.get_mut()) = (Kind::NONE, 0);
            self.empty.push(Reverse(position));
        }
    }

    /// The `nth` of all words that no kind has. The numbering holds until the next `&mut` call.
    #[inline]
    pub(super) fn unclaimed_word(&self, nth: usize) -> Option<usize> {
        let word = match self.empty.as_slice().get(nth) {
            Some(word) => word.0,
            None => self.words.len() + (nth - self.empty.len()),
        };
        (word < MAX_WORDS).then_some(word)
    }

    /// Gives unclaimed words, with every index taken, to the kinds that drew them.
    pub(super) fn assign_drawn(&mut self, drawn: &[(usize, Kind)]) {
        if drawn.is_empty() {
            return;
        }
        drawn.iter().for_each(|&(word, kind)| self.assign(word, kind));
        self.empty.retain(|word| self.words[word.0].kind == Kind::NONE);
        *self.classes_beyond.get_mut() = 0;
    }

    fn assign(&mut self, word: usize, kind: Kind) {
        while self.words.len() <= word {
            if self.words.len() < word {
                self.empty.push(Reverse(self.words.len()));
            }
            let classes = self.classes_beyond.load(Relaxed).into();
            self.words.push(Word { kind: Kind::NONE, taken: 0, classes });
        }
        (self.words[word].kind, self.words[word].taken) = (kind, !0);
        if let Some(home) = self.homes.get_mut(kind.0 as usize) {
            home.words += 1;
        }
    }
}
