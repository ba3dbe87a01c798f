//! Decides which index a new entity gets.
//!
//! Entities of a *kind* have the same components and share words, which are then full in those
//! components' masks and empty in the others. The *loose* entities of `create_entity` have words of
//! their own, and their indices are reused as specs reuses them.
//!
//! Each word has one owner, and is listed where that owner looks for room:
//!
//! ```text
//! owner     taken           listed in
//! Nobody    0               `unclaimed`
//! Loose     all             its vacant indices are in `loose_freed` or `loose_tail`
//! Spare     all, at first   a lane, until its stage ends
//! Kind      any             the home's `current`; or else its `open`, unless the word is full
//! ```
//!
//! An index is *taken* while it is alive, retired, or in a lane's stock.

use std::ops::Range;

use hibitset::{BitSet, BitSetLike};
use turnstile_storages::{
    Index,
    internal::{MAX_WORDS, WORD_BITS, Words, indices, ones},
};

pub(crate) use self::layout::Layout;
use super::{Kind, kinds::Kinds, out_of_indices};

mod layout;

/// A kind claims at most this many neighbouring words at once, so its rows fill whole memory pages.
const LONGEST_EXTENT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    Nobody,
    Loose,
    Spare,
    Kind(Kind),
}

struct Word {
    owner: Owner,
    taken: usize,
}

#[derive(Default)]
struct Home {
    /// The word that is being filled.
    current: Option<usize>,
    /// The other words that have a vacancy.
    open: BitSet,
    words: usize,
    is_listed_as_idle: bool,
}

#[derive(Default)]
pub(super) struct Placement {
    pub(super) kinds: Kinds,
    words: Vec<Word>,
    unclaimed: BitSet,
    words_in_use: usize,
    homes: Vec<Home>,
    /// The kinds whose current word has been emptied. They keep their empty words until another
    /// needs one, so that spawning and deleting one entity claims nothing.
    idle: Vec<Kind>,
    loose_freed: Vec<Index>,
    /// What has never been used of the latest loose word.
    loose_tail: Range<Index>,
}

fn lowest(set: &BitSet) -> Option<usize> {
    Words::new(set).next().map(|(block, bits)| block * WORD_BITS + bits.trailing_zeros() as usize)
}

impl Placement {
    /// How many words have an owner.
    pub(super) fn words_in_use(&self) -> usize {
        self.words_in_use
    }

    #[cfg(feature = "serde")]
    pub(super) fn is_full(&self) -> bool {
        self.words_in_use == MAX_WORDS
            && self.loose_freed.is_empty()
            && self.loose_tail.is_empty()
            && self.lowest_vacancy().is_none()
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
        let Some(word) = self.claim(Owner::Loose, !0) else { return self.take_any() };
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
        self.reuse_loose()
            .unwrap_or_else(|| self.take(self.lowest_vacancy().unwrap_or_else(|| out_of_indices())))
    }

    /// The kind that has the lowest word with room. The kinds' numbers play no part.
    fn lowest_vacancy(&self) -> Option<Kind> {
        let room = |home: &Home| {
            home.current.filter(|&word| self.words[word].taken != !0).or(lowest(&home.open))
        };
        let homes = self.homes.iter().zip(0..);
        homes.filter_map(|(home, kind)| Some((room(home)?, kind))).min().map(|(_, kind)| Kind(kind))
    }

    /// The word that the kind is filling, and its vacant bits.
    #[inline]
    pub(super) fn vacancies(&mut self, kind: Kind) -> Option<(usize, usize)> {
        let current = self.homes.get(kind.0 as usize).and_then(|home| home.current);
        let word =
            current.filter(|&word| self.words[word].taken != !0).or_else(|| self.move_on(kind))?;
        Some((word, !self.words[word].taken))
    }

    /// Takes vacancies of a kind's current word.
    #[inline]
    pub(super) fn occupy(&mut self, word: usize, bits: usize) {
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
        let home = self.home(kind);
        home.open.remove(word as Index);
        home.current = Some(word);
        Some(word)
    }

    fn claim_extent(&mut self, kind: Kind) -> Option<usize> {
        self.reclaim_idle_words();
        for _ in 0..(self.home(kind).words / 8).clamp(1, LONGEST_EXTENT) {
            let Some(word) = self.claim(Owner::Kind(kind), 0) else { break };
            let home = self.home(kind);
            home.open.add(word as Index);
            home.words += 1;
        }
        lowest(&self.home(kind).open)
    }

    /// Gives the lowest unclaimed word to `owner`.
    fn claim(&mut self, owner: Owner, taken: usize) -> Option<usize> {
        self.claim_word(lowest(&self.unclaimed), owner, taken)
    }

    /// Gives that unclaimed word to `owner`, or else a new one.
    fn claim_word(&mut self, word: Option<usize>, owner: Owner, taken: usize) -> Option<usize> {
        let word = word.or(Some(self.words.len()).filter(|&n| n < MAX_WORDS))?;
        if self.unclaimed.remove(word as Index) {
            self.words[word] = Word { owner, taken };
        } else {
            self.words.push(Word { owner, taken });
        }
        self.words_in_use += 1;
        Some(word)
    }

    fn disown(&mut self, word: usize) {
        if let Owner::Kind(kind) = self.words[word].owner {
            let home = self.home(kind);
            home.open.remove(word as Index);
            home.words -= 1;
        }
        self.words[word] = Word { owner: Owner::Nobody, taken: 0 };
        self.unclaimed.add(word as Index);
        self.words_in_use -= 1;
    }

    fn reclaim_idle_words(&mut self) {
        while let Some(kind) = self.idle.pop() {
            let home = &mut self.homes[kind.0 as usize];
            home.is_listed_as_idle = false;
            let Some(current) = home.current.take_if(|word| self.words[*word].taken == 0) else {
                continue;
            };
            // What is left of the kind's latest extent.
            let open = Words::new(&home.open)
                .flat_map(|(block, bits)| ones(bits).map(move |bit| block * WORD_BITS + bit));
            let unused: Vec<_> = open.filter(|&word| self.words[word].taken == 0).collect();
            unused.into_iter().chain([current]).for_each(|word| self.disown(word));
        }
    }

    #[inline]
    pub(super) fn release(&mut self, index: Index) {
        let word = index as usize / WORD_BITS;
        match self.words[word].owner {
            Owner::Loose => self.loose_freed.push(index),
            _ => self.release_bits(word, 1 << (index as usize % WORD_BITS)),
        }
    }

    /// Frees taken indices of a word that is not loose.
    #[inline]
    pub(super) fn release_bits(&mut self, word: usize, bits: usize) {
        let Word { owner, taken } = &mut self.words[word];
        let was_full = *taken == !0;
        *taken &= !bits;
        let Owner::Kind(kind) = *owner else { return };
        let home = &mut self.homes[kind.0 as usize];
        if home.current == Some(word) {
            if *taken == 0 && !std::mem::replace(&mut home.is_listed_as_idle, true) {
                self.idle.push(kind);
            }
        } else if *taken == 0 {
            self.disown(word);
        } else if was_full {
            home.open.add(word as Index);
        }
    }

    /// Sets a word aside for a lane that does not know yet what it will spawn. The lowest unclaimed
    /// word is passed over, and left to whoever asks first in the stage.
    pub(super) fn claim_spare(&mut self) -> Option<usize> {
        if self.unclaimed.is_empty() {
            let lowest = self.claim(Owner::Spare, !0)?;
            self.disown(lowest);
        }
        let second = indices(&self.unclaimed).nth(1);
        self.claim_word(second.map(|word| word as usize), Owner::Spare, !0)
    }

    /// Takes a spare word back, with the indices that were not given out. If some were, they were
    /// for `kind`.
    pub(super) fn return_spare(&mut self, word: usize, unused: usize, kind: Option<Kind>) {
        let taken = self.words[word].taken & !unused;
        let Some(kind) = kind.filter(|_| taken != 0) else { return self.disown(word) };
        self.words[word] = Word { owner: Owner::Kind(kind), taken };
        let home = self.home(kind);
        home.words += 1;
        if taken != !0 {
            home.open.add(word as Index);
        }
    }

    /// Panics unless the table at the top holds, and exactly the indices of `held` are in use.
    #[cfg(test)]
    pub(super) fn check(&self, held: &BitSet) {
        let loose = self.loose_freed.iter().copied().chain(self.loose_tail.clone());
        let vacant: BitSet = loose.clone().collect();
        assert_eq!((&vacant).iter().count(), loose.count());
        for (position, word) in self.words.iter().enumerate() {
            let place = position as Index;
            assert_eq!(word.taken & !vacant.layer0(position), held.layer0(position));
            assert!(word.owner == Owner::Loose || vacant.layer0(position) == 0);
            assert_eq!(self.unclaimed.contains(place), word.owner == Owner::Nobody);
            for (home, kind) in self.homes.iter().zip((0..).map(Kind)) {
                let (is_own, is_current) =
                    (word.owner == Owner::Kind(kind), home.current == Some(position));
                assert!(is_own || !is_current);
                assert_eq!(home.open.contains(place), is_own && !is_current && word.taken != !0);
            }
        }
        let owned_by = |owner| self.words.iter().filter(|word| word.owner == owner).count();
        assert_eq!(self.words_in_use, self.words.len() - owned_by(Owner::Nobody));
        let mut homes = self.homes.iter().zip((0..).map(Kind));
        assert!(homes.all(|(home, kind)| home.words == owned_by(Owner::Kind(kind))));
    }
}
