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
//!
//! One share that has run out may *borrow* the words of the others, from the last place downward. If
//! another share reaches those or runs out too, the round is *contested*, whichever of them comes first.
//! No deal that ignores timing could serve both, so from then on the words go to whoever asks.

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

impl Share {
    fn place(self, nth: usize) -> usize {
        nth.saturating_mul(self.stride as usize)
            .saturating_add(self.first as usize)
            .min(MAX_INDICES)
    }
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
    /// The share that has run out of words, and the lowest place that it has borrowed.
    borrower: Option<(Share, usize)>,
    /// Once the round is contested, the next place for any share to try.
    contested: Option<usize>,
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
        *used += 1;
        share.place(*used - 1)
    }

    fn next_word(&mut self, share: Share) -> Option<usize> {
        // The gaps have no places, or they might all fall to one share.
        let without_gaps = |words: usize| words - words / GAP_EVERY;
        let places = self.words.len() + without_gaps(MAX_WORDS) - without_gaps(self.end);
        let borrowed = self.borrower.map_or(places, |(_, lowest)| lowest);
        let mut place = self.next_place(share, List::Words);
        if place >= borrowed {
            let lent = borrowed.checked_sub(1).and_then(|place| self.borrow(share, place));
            place = lent.or_else(|| self.any_place(places))?;
        }
        let Some(beyond) = place.checked_sub(self.words.len()) else {
            return Some(self.words[place] as usize);
        };
        let nth = without_gaps(self.end) + beyond;
        Some(nth + nth / (GAP_EVERY - 1))
    }

    /// Gives the place, unless another share borrows or has come that far.
    #[cold]
    fn borrow(&mut self, share: Share, place: usize) -> Option<usize> {
        let is_in_the_way = |(&(other, list), &used): (&(Share, List), &usize)| {
            list == List::Words && other != share && other.place(used - 1) >= place
        };
        if self.borrower.is_some_and(|it| it.0 != share) || self.used.iter().any(is_in_the_way) {
            return None;
        }
        self.borrower = Some((share, place));
        Some(place)
    }

    /// Some other share may have had it, which the caller sees from the word.
    #[cold]
    fn any_place(&mut self, places: usize) -> Option<usize> {
        let next = self.contested.get_or_insert(0);
        *next += 1;
        (*next <= places).then(|| *next - 1)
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
        outcome.unwrap_or_else(|| no_word_is_left())
    }

    fn begin_round(&mut self) -> Box<Round> {
        self.reclaim_idle_words();
        let mut loose = std::mem::take(&mut self.loose_freed);
        loose.extend(std::mem::take(&mut self.loose_tail).rev());
        let words = indices(&self.unclaimed).chain(indices(&self.sparse)).collect();
        let (open, used, tails, borrower, contested) = Default::default();
        let end = self.words.len();
        Box::new(Round { words, end, open, loose, used, tails, borrower, contested })
    }

    /// Takes back what the round has not given out, and says whether it was contested.
    #[inline]
    pub(in crate::entity) fn end_round(&mut self) -> bool {
        let Some(round) = self.round.take() else { return false };
        let was_contested = round.contested.is_some();
        self.take_back(*round);
        was_contested
    }

    fn take_back(&mut self, Round { mut loose, used, tails, .. }: Round) {
        let reached = used.iter().filter(|((_, list), _)| *list == List::Loose);
        let reached = reached.map(|((share, _), used)| used.saturating_mul(share.stride as usize));
        let untouched = loose.len().saturating_sub(reached.max().unwrap_or(0));
        let touched = loose.split_off(untouched);
        let mut tails = Vec::from_iter(tails.into_values());
        tails.sort_by_cached_key(|tail| tail.end as usize);
        tails.into_iter().rev().for_each(|tail| loose.extend(tail.rev()));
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
fn no_word_is_left() -> ! {
    panic!(
        "cannot create another entity: the world has run out of free indices. Delete some entities"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const STRIDE: u32 = 16;
    const PLACES: usize = MAX_WORDS - MAX_WORDS / GAP_EVERY;
    const OWN: usize = PLACES / STRIDE as usize;

    /// The words of each of two shares, which ask for so many in this order.
    fn deal(counts: [usize; 2], order: [usize; 2]) -> Option<[Vec<usize>; 2]> {
        let (mut round, mut words) = (Placement::default().begin_round(), [vec![], vec![]]);
        for nth in order {
            let share = Share { first: 3 * nth as u32, stride: STRIDE };
            words[nth] = (0..counts[nth]).map(|_| round.next_word(share)).collect::<Option<_>>()?;
        }
        round.contested.is_none().then_some(words)
    }

    #[test]
    fn borrowing_ends_the_same_in_either_order() {
        let cases = [
            ([OWN, OWN], true),
            ([3 * OWN, 100], true),
            ([OWN + 12, OWN], true),
            ([OWN + 13, OWN], false),
            ([OWN + 1, OWN + 1], false),
            ([3 * OWN, OWN - 100], false),
        ];
        for (counts, fits) in cases {
            let words = deal(counts, [0, 1]);
            assert!(words == deal(counts, [1, 0]) && words.is_some() == fits, "{counts:?}");
            let Some([large, mut small]) = words else { continue };
            small.sort_unstable();
            assert!(large.iter().all(|word| small.binary_search(word).is_err()));
            assert!(large.iter().all(|&word| word < MAX_WORDS && word % GAP_EVERY < GAP_EVERY - 1));
        }
    }

    #[test]
    fn a_burst_outgrows_its_share_and_gets_no_index_twice() {
        let (mut placement, mut taken) = (Placement::default(), hibitset::BitSet::new());
        let [burst, steady] = [0, 1].map(|first| Share { first, stride: 1024 });
        for nth in 0..60_000 {
            assert!(!taken.add(placement.take_loose_from(burst)));
            assert!(nth % 500 != 0 || !taken.add(placement.take_loose_from(steady)));
        }
        assert!(placement.round.as_ref().is_some_and(|it| it.contested.is_none()));
        for share in [steady, burst] {
            (0..60_000).for_each(|_| assert!(!taken.add(placement.take_loose_from(share))));
        }
        assert!(placement.end_round());
    }
}
