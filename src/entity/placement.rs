//! Decides which index a new entity gets.
//!
//! Entities of a *kind* have the same components and share words, which are then full in those
//! components' masks and empty in the others. The *loose* entities of `create_entity` have words of
//! their own, and their indices are reused as specs reuses them.
//!
//! A word here is 64 indices on every target, so handles do not depend on the width of a mask's word.
//! Each has one owner, and is listed where that owner looks for room:
//!
//! ```text
//! owner     taken     listed in
//! Nobody    0         `unclaimed`
//! Loose     all       its vacant indices are in `loose_freed` or `loose_tail`
//! Kind      any       the home's `current`; or else its `open`, unless the word is full,
//!                     and also `sparse`, if little of it is taken
//! Gap       any       `gaps`, unless an old save has left entities in it
//! ```
//!
//! An index is *taken* while it is alive, retired, or in a lane's stock. Every 16th word is a *gap*,
//! which the simulation passes over whether or not the [view](super::view) has a use for it.

use std::ops::Range;

use hibitset::BitSet;
use turnstile_storages::{
    Index,
    internal::{MAX_INDICES, Words, indices},
};

use self::shares::Round;
pub(crate) use self::{layout::Layout, shares::Share};
use super::{
    Kind,
    kinds::Kinds,
    out_of_indices,
    view::{ViewWords, is_gap},
};

mod layout;
mod shares;

/// The indices in a word.
pub(super) const WORD: usize = 64;
pub(super) const MAX_WORDS: usize = MAX_INDICES / WORD;
/// A kind claims at most this many neighbouring words at once, so its rows fill whole memory pages.
const LONGEST_EXTENT: usize = 64;
/// A word with no more entities than this passes to whichever kind needs room.
const SPARSE: u32 = 16;
/// The words below this stay with their kinds. A small world saves nothing by mixing them.
const FIRST_TO_PASS_ON: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    Nobody,
    Loose,
    Kind(Kind),
    Gap,
}

struct Word {
    owner: Owner,
    taken: u64,
    /// The count of `taken`, which would be slow to work out at each deletion. It is not kept up while
    /// the word is being filled or is full.
    count: u32,
}

impl Word {
    fn new(owner: Owner, taken: u64) -> Self {
        Self { owner, taken, count: taken.count_ones() }
    }
}

#[derive(Default)]
struct Home {
    /// The word that is being filled.
    current: Option<usize>,
    /// The other words that have a vacancy.
    open: BitSet,
    words: usize,
    /// Whether `open` may have empty words, which are what is left of an extent.
    has_extent: bool,
    is_listed_as_idle: bool,
}

#[derive(Default)]
pub(super) struct Placement {
    pub(super) kinds: Kinds,
    /// No part of the simulation, so a restore or a load leaves it alone.
    pub(super) view: ViewWords,
    words: Vec<Word>,
    unclaimed: BitSet,
    unclaimed_words: usize,
    sparse: BitSet,
    gaps: BitSet,
    homes: Vec<Home>,
    /// The kinds that have emptied or lost a word. They keep their empty words until another needs
    /// one, so that spawning and deleting one entity claims nothing.
    idle: Vec<Kind>,
    loose_freed: Vec<Index>,
    /// What has never been used of the latest loose word.
    loose_tail: Range<Index>,
    round: Option<Box<Round>>,
}

pub(super) fn lowest(set: &BitSet) -> Option<usize> {
    let (block, bits) = Words::new(set).next()?;
    Some(block * usize::BITS as usize + bits.trailing_zeros() as usize)
}

/// Takes the lowest of `bits`, which are those of `word`.
#[inline(always)]
pub(super) fn pop_index(word: usize, bits: &mut u64) -> Index {
    let index = (word * WORD) as Index + bits.trailing_zeros();
    *bits &= *bits - 1;
    index
}

fn indices_of(word: usize) -> Range<Index> {
    (word * WORD) as Index..((word + 1) * WORD) as Index
}

fn is_sparse(word: usize, taken: u64) -> bool {
    word >= FIRST_TO_PASS_ON && taken != 0 && taken.count_ones() <= SPARSE
}

impl Placement {
    /// Below which index `count` more entities would end, if they all opened new words.
    pub(super) fn end_after(&self, count: usize) -> usize {
        let with_gaps = count.saturating_add(count / (super::view::GAP_EVERY - 1));
        ((self.words.len() - self.unclaimed_words) * WORD).saturating_add(with_gaps)
    }

    #[cfg(feature = "serde")]
    pub(super) fn is_full(&self) -> bool {
        self.words.len() == MAX_WORDS
            && self.unclaimed_words == 0
            && self.loose_freed.is_empty()
            && self.loose_tail.is_empty()
            && self.lowest_vacancy().or_else(|| self.unused_gap()).is_none()
    }

    #[inline]
    pub(super) fn take_loose(&mut self) -> Index {
        self.reuse_loose().unwrap_or_else(|| self.take_from_new_loose_word())
    }

    #[inline]
    fn reuse_loose(&mut self) -> Option<Index> {
        self.loose_freed.pop().or_else(|| self.loose_tail.next())
    }

    #[cold]
    fn take_from_new_loose_word(&mut self) -> Index {
        self.reclaim_idle_words();
        let word = self.lowest_unclaimed();
        // specs leaves no gaps, and neither does a world that has only its sort of entities.
        let gap = lowest(&self.gaps).filter(|&gap| {
            word.is_none_or(|word| gap < word) && !self.view.reaches_down_to(gap) && self.is_loose()
        });
        match gap.or(word) {
            Some(word) => self.open_loose(word),
            None => self.take_any(),
        }
    }

    /// Whether no kind has a word.
    fn is_loose(&self) -> bool {
        self.homes.iter().all(|home| home.words == 0)
    }

    /// Returns the word's first index, and leaves the others in the tail.
    fn open_loose(&mut self, word: usize) -> Index {
        self.assign(word, Owner::Loose, !0);
        self.loose_tail = indices_of(word);
        self.loose_tail.next().expect("a word has indices")
    }

    #[inline]
    pub(super) fn take(&mut self, kind: Kind) -> Index {
        let Some((word, mut vacant)) = self.vacancies(kind) else { return self.take_any() };
        self.occupy(word, vacant & vacant.wrapping_neg());
        pop_index(word, &mut vacant)
    }

    /// An index of the view.
    pub(super) fn take_for_view(&mut self) -> Index {
        if self.view.is_unused() && !self.words.is_empty() && self.is_loose() {
            self.view.start_far_above(self.words.len());
        }
        self.view.take()
    }

    /// With every word claimed, any vacancy will do.
    #[cold]
    pub(super) fn take_any(&mut self) -> Index {
        if let Some(index) = self.reuse_loose() {
            return index;
        }
        let Some(word) = self.lowest_vacancy() else {
            return self.open_loose(self.unused_gap().unwrap_or_else(|| out_of_indices()));
        };
        let Word { owner, taken, .. } = self.words[word];
        self.assign(word, owner, taken | taken.wrapping_add(1));
        pop_index(word, &mut !taken)
    }

    /// The lowest word of a kind that has room. The kinds' numbers play no part.
    fn lowest_vacancy(&self) -> Option<usize> {
        let room = |home: &Home| {
            [home.current.filter(|&word| self.words[word].taken != !0), lowest(&home.open)]
        };
        self.homes.iter().flat_map(room).flatten().min()
    }

    fn unused_gap(&self) -> Option<usize> {
        indices(&self.gaps).map(|gap| gap as usize).find(|&gap| !self.view.holds(gap))
    }

    /// The word that the kind is filling, and its vacant bits.
    #[inline]
    pub(super) fn vacancies(&mut self, kind: Kind) -> Option<(usize, u64)> {
        let current = self.homes.get(kind.0 as usize).and_then(|home| home.current);
        let word =
            current.filter(|&word| self.words[word].taken != !0).or_else(|| self.move_on(kind))?;
        Some((word, !self.words[word].taken))
    }

    /// Takes vacancies of a kind's current word.
    #[inline]
    pub(super) fn occupy(&mut self, word: usize, bits: u64) {
        self.words[word].taken |= bits;
    }

    fn home(&mut self, kind: Kind) -> &mut Home {
        if self.homes.len() <= kind.0 as usize {
            self.homes.resize_with(kind.0 as usize + 1, Home::default);
        }
        &mut self.homes[kind.0 as usize]
    }

    /// Makes the kind's lowest open word its current one.
    fn move_on(&mut self, kind: Kind) -> Option<usize> {
        let word = lowest(&self.home(kind).open).or_else(|| self.claim_extent(kind))?;
        self.make_current(kind, word);
        Some(word)
    }

    fn make_current(&mut self, kind: Kind, word: usize) {
        self.sparse.remove(word as Index);
        let home = self.home(kind);
        home.open.remove(word as Index);
        home.current = Some(word);
    }

    /// An empty word comes first, then one that its kind no longer fills, and then a new one.
    fn claim_extent(&mut self, kind: Kind) -> Option<usize> {
        self.reclaim_idle_words();
        if let Some(word) = lowest(&self.sparse).filter(|_| self.unclaimed_words == 0) {
            self.list_as_idle(self.words[word].owner);
            self.assign(word, Owner::Kind(kind), self.words[word].taken);
            return Some(word);
        }
        let length = (self.home(kind).words / 8).clamp(1, LONGEST_EXTENT);
        self.home(kind).has_extent = length > 1;
        for _ in 0..length {
            let Some(word) = self.lowest_unclaimed() else { break };
            self.assign(word, Owner::Kind(kind), 0);
        }
        lowest(&self.home(kind).open)
    }

    /// Adds a word if need be.
    fn lowest_unclaimed(&mut self) -> Option<usize> {
        while self.unclaimed_words == 0 && self.words.len() < MAX_WORDS {
            self.add_word();
        }
        lowest(&self.unclaimed)
    }

    fn add_word(&mut self) {
        self.words.push(Word::new(Owner::Gap, 0));
        self.disown(self.words.len() - 1);
    }

    fn disown(&mut self, word: usize) {
        self.assign(word, if is_gap(word) { Owner::Gap } else { Owner::Nobody }, 0);
    }

    /// Changes a word, and lists it anew. A current word stays with its kind.
    fn assign(&mut self, word: usize, owner: Owner, taken: u64) {
        let place = word as Index;
        match std::mem::replace(&mut self.words[word], Word::new(owner, taken)).owner {
            Owner::Nobody => self.unclaimed_words -= usize::from(self.unclaimed.remove(place)),
            Owner::Loose => {}
            Owner::Kind(kind) => {
                self.sparse.remove(place);
                self.home(kind).open.remove(place);
                self.home(kind).words -= 1;
            }
            Owner::Gap => _ = self.gaps.remove(place),
        }
        match owner {
            Owner::Nobody => self.unclaimed_words += usize::from(!self.unclaimed.add(place)),
            Owner::Kind(kind) => {
                let home = self.home(kind);
                home.words += 1;
                if home.current != Some(word) && taken != !0 {
                    home.open.add(place);
                    self.sparse.extend(is_sparse(word, taken).then_some(place));
                }
            }
            Owner::Gap if taken == 0 => _ = self.gaps.add(place),
            Owner::Loose | Owner::Gap if is_gap(word) => self.view.stay_above(word),
            Owner::Loose | Owner::Gap => {}
        }
    }

    #[inline]
    fn list_as_idle(&mut self, owner: Owner) {
        if let Owner::Kind(kind) = owner
            && !std::mem::replace(&mut self.homes[kind.0 as usize].is_listed_as_idle, true)
        {
            self.idle.push(kind);
        }
    }

    fn reclaim_idle_words(&mut self) {
        while let Some(kind) = self.idle.pop() {
            let home = &mut self.homes[kind.0 as usize];
            home.is_listed_as_idle = false;
            let is_empty = |word: &usize| self.words[*word].taken == 0;
            let mut empty = Vec::from_iter(home.current.take_if(|word| is_empty(word)));
            if std::mem::take(&mut home.has_extent) {
                empty.extend(indices(&home.open).map(|word| word as usize).filter(is_empty));
            }
            empty.into_iter().for_each(|word| self.disown(word));
        }
    }

    #[inline]
    pub(super) fn release(&mut self, index: Index) {
        let (word, bit) = (index as usize / WORD, 1 << (index as usize % WORD));
        let Word { owner, taken, count } = &mut self.words[word];
        if *owner == Owner::Loose {
            self.loose_freed.push(index);
        } else if *taken == !0 || *taken == bit || *count == SPARSE + 1 {
            self.release_bits(word, bit);
        } else {
            (*taken, *count) = (*taken & !bit, count.wrapping_sub(1));
        }
    }

    /// Frees taken indices of a word that is not loose, and lists it anew.
    #[inline(never)]
    pub(super) fn release_bits(&mut self, word: usize, bits: u64) {
        let (owner, taken) = (self.words[word].owner, self.words[word].taken & !bits);
        self.words[word] = Word::new(owner, taken);
        let home = match owner {
            Owner::Kind(kind) => &mut self.homes[kind.0 as usize],
            _ if taken == 0 => return self.disown(word),
            _ => return,
        };
        if taken == 0 {
            if home.current != Some(word) {
                self.disown(word);
            }
            self.list_as_idle(owner);
        } else if home.current != Some(word) {
            home.open.add(word as Index);
            if is_sparse(word, taken) {
                self.sparse.add(word as Index);
            }
        }
    }

    /// Panics unless the table at the top holds, and exactly the indices of `held` are in use.
    #[cfg(test)]
    pub(super) fn check(&self, held: &BitSet) {
        let lent = self.round.iter().flat_map(|round| round.vacant_loose());
        let loose: Vec<_> =
            self.loose_freed.iter().copied().chain(self.loose_tail.clone()).chain(lent).collect();
        let vacant: BitSet = loose.iter().collect();
        assert_eq!(indices(&vacant).count(), loose.len());
        for (position, word) in self.words.iter().enumerate() {
            let (place, vacant) = (position as Index, super::liveness::word_of(&vacant, position));
            assert_eq!(word.taken & !vacant, super::liveness::word_of(held, position));
            assert!(word.owner == Owner::Loose || vacant == 0);
            assert_eq!(self.unclaimed.contains(place), word.owner == Owner::Nobody);
            assert_eq!(self.gaps.contains(place), word.owner == Owner::Gap && word.taken == 0);
            assert!(word.owner == Owner::Loose || is_gap(position) == (word.owner == Owner::Gap));
            let mut is_open = false;
            for (home, kind) in self.homes.iter().zip((0..).map(Kind)) {
                let (is_own, is_current) =
                    (word.owner == Owner::Kind(kind), home.current == Some(position));
                assert!(is_own || !is_current);
                assert_eq!(home.open.contains(place), is_own && !is_current && word.taken != !0);
                assert!(!home.open.contains(place) || word.taken != 0 || home.has_extent);
                is_open |= home.open.contains(place);
            }
            assert_eq!(self.sparse.contains(place), is_open && is_sparse(position, word.taken));
        }
        let owned_by = |owner| self.words.iter().filter(|word| word.owner == owner).count();
        assert_eq!(self.unclaimed_words, owned_by(Owner::Nobody));
        let mut homes = self.homes.iter().zip((0..).map(Kind));
        assert!(homes.all(|(home, kind)| home.words == owned_by(Owner::Kind(kind))));
    }
}
