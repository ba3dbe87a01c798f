//! Deals vacancies out to systems that run side by side, so that none waits and none depends on timing.
//!
//! A *round* lasts from the first request in a stage to the stage's end, or to an exclusive system. It
//! lists the vacancies as they were then, and each system has every nth place in those lists:
//!
//! ```text
//! the open words of a kind    2  5  9
//! the words that have room    7  8  12  13  14 ...      without end
//! share                       a  b  a   b   a
//! ```
//!
//! So what one share takes is nothing that another could get, and the placement comes to the same
//! state in whatever order they ask. What a share leaves is listed first in the next round.

use std::{iter::from_fn, ops::Range};

use rustc_hash::FxHashMap;
use turnstile_storages::{
    Index,
    internal::{MAX_INDICES, indices},
};

use super::{Kind, MAX_WORDS, Owner, Placement, Word, indices_of};
use crate::entity::view::GAP_EVERY;

/// The places `first`, `first + stride` and so on. Systems have the same one only if they never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Share {
    pub(crate) first: u32,
    pub(crate) stride: u32,
}

/// In `Round::loose`, an index that has been given out.
const GIVEN: Index = Index::MAX;

pub(super) struct Round {
    /// The unclaimed words, and then the sparse ones. The words from `end` on follow.
    words: Vec<Index>,
    end: usize,
    open: FxHashMap<Kind, Vec<Index>>,
    /// The vacant loose indices, with the first place last.
    loose: Vec<Index>,
    /// How many of its places each share has used, in each list.
    used: FxHashMap<(Share, List), usize>,
    /// What each share has left of the latest loose word that it opened.
    tails: FxHashMap<Share, Range<Index>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum List {
    Words,
    Open(Kind),
    Loose,
}

impl Round {
    fn next_place(&mut self, share: Share, list: List) -> usize {
        let used = self.used.entry((share, list)).or_default();
        let place = used.saturating_mul(share.stride as usize).saturating_add(share.first as usize);
        *used += 1;
        place.min(MAX_INDICES)
    }

    fn next_word(&mut self, share: Share) -> Option<usize> {
        let place = self.next_place(share, List::Words);
        let Some(beyond) = place.checked_sub(self.words.len()) else {
            return Some(self.words[place] as usize);
        };
        // The gaps have no places, or they might all fall to one share.
        let without_gaps = self.end - self.end / GAP_EVERY + beyond.min(MAX_WORDS);
        Some(without_gaps + without_gaps / (GAP_EVERY - 1)).filter(|&word| word < MAX_WORDS)
    }

    #[cfg(test)]
    pub(super) fn vacant_loose(&self) -> impl Iterator<Item = Index> {
        let listed = self.loose.iter().copied().filter(|&index| index != GIVEN);
        listed.chain(self.tails.values().cloned().flatten())
    }
}

impl Placement {
    fn in_round<R>(&mut self, work: impl FnOnce(&mut Self, &mut Round) -> Option<R>) -> R {
        let mut round = self.round.take().unwrap_or_else(|| self.begin_round());
        let outcome = work(self, &mut round);
        self.round = Some(round);
        outcome.unwrap_or_else(|| share_is_used_up())
    }

    fn begin_round(&mut self) -> Box<Round> {
        self.reclaim_idle_words();
        let mut loose = std::mem::take(&mut self.loose_freed);
        loose.extend(std::mem::take(&mut self.loose_tail).rev());
        let words = indices(&self.unclaimed).chain(indices(&self.sparse)).collect();
        let (open, used, tails) = Default::default();
        Box::new(Round { words, end: self.words.len(), open, loose, used, tails })
    }

    /// Takes back what the round has not given out.
    #[inline]
    pub(in crate::entity) fn end_round(&mut self) {
        if let Some(round) = self.round.take() {
            self.take_back(*round);
        }
    }

    fn take_back(&mut self, Round { mut loose, used, tails, .. }: Round) {
        let reached = used.iter().filter(|((_, list), _)| *list == List::Loose);
        let reached = reached.map(|((share, _), used)| used.saturating_mul(share.stride as usize));
        let untouched = loose.len().saturating_sub(reached.max().unwrap_or(0));
        let touched = loose.split_off(untouched);
        let mut tails = Vec::from_iter(tails.into_values());
        tails.sort_unstable_by_key(|tail| tail.end);
        loose.extend(tails.into_iter().flatten().rev());
        loose.extend(touched.into_iter().filter(|&index| index != GIVEN));
        loose.append(&mut self.loose_freed);
        self.loose_freed = loose;
    }

    /// Takes all the vacancies of one word, which is then the kind's.
    pub(in crate::entity) fn take_word(&mut self, share: Share, kind: Kind) -> (usize, u64) {
        self.in_round(|placement, round| {
            let word = placement.next_open(round, share, kind).or_else(|| {
                from_fn(|| round.next_word(share))
                    .find(|&word| placement.is_unclaimed(word) || placement.is_sparse(word))
            })?;
            let vacant = !placement.words[word].taken;
            placement.assign(word, Owner::Kind(kind), !0);
            Some((word, vacant))
        })
    }

    /// Commands may have applied since the lists were made, so each place is checked. A sparse word
    /// counts only in the other list, and so no word is in two shares.
    fn next_open(&mut self, round: &mut Round, share: Share, kind: Kind) -> Option<usize> {
        self.home(kind);
        let has_room = |word: &Index| {
            let Word { owner, taken, .. } = self.words[*word as usize];
            owner == Owner::Kind(kind) && taken != !0 && !self.sparse.contains(*word)
        };
        round.open.entry(kind).or_insert_with(|| {
            let home = &self.homes[kind.0 as usize];
            let current = home.current.map(|word| word as Index);
            current.into_iter().chain(indices(&home.open)).filter(has_room).collect()
        });
        let next = || {
            let place = round.next_place(share, List::Open(kind));
            round.open[&kind].get(place).copied()
        };
        from_fn(next).find(has_room).map(|word| word as usize)
    }

    /// Adds the word if need be.
    fn is_unclaimed(&mut self, word: usize) -> bool {
        (self.words.len()..=word).for_each(|_| self.add_word());
        self.words[word].owner == Owner::Nobody
    }

    fn is_sparse(&self, word: usize) -> bool {
        self.sparse.contains(word as Index)
    }

    pub(in crate::entity) fn take_loose_from(&mut self, share: Share) -> Index {
        self.in_round(|placement, round| {
            if let Some(index) = round.tails.get_mut(&share).and_then(Range::next) {
                return Some(index);
            }
            // Behind an exclusive system that was skipped, the shares are others.
            while let Some(place) =
                round.loose.len().checked_sub(1 + round.next_place(share, List::Loose))
            {
                match std::mem::replace(&mut round.loose[place], GIVEN) {
                    GIVEN => {}
                    index => return Some(index),
                }
            }
            let word = from_fn(|| round.next_word(share)).find(|&it| placement.is_unclaimed(it))?;
            placement.assign(word, Owner::Loose, !0);
            round.tails.entry(share).insert_entry(indices_of(word)).into_mut().next()
        })
    }
}

#[cold]
fn share_is_used_up() -> ! {
    panic!(
        "cannot create another entity: this system has used up its share of the free indices, which \
         it divides with the systems that may run beside it. Spawn without asking for the handle, \
         or move the system to a stage of its own"
    )
}
