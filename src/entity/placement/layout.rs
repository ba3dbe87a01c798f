//! What the placement knows beyond which indices are in use.

use std::ops::Range;

use hibitset::BitSet;
use rustc_hash::FxHashMap;
use turnstile_storages::Index;

use super::{Kind, MAX_WORDS, Owner, Placement, WORD, Word, is_gap, pop_index};
use crate::{entity::liveness::word_of, snapshot::image::Chunks};

/// With the living entities, it decides every later handle. The default leaves all words loose.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Layout {
    /// For each word: [`NOBODY`](Self::NOBODY), [`LOOSE`](Self::LOOSE), or a kind's number plus
    /// [`FIRST_KIND`](Self::FIRST_KIND).
    pub(crate) owners: Chunks,
    /// The words that their kinds are filling.
    pub(crate) current: Vec<usize>,
    pub(crate) idle: Vec<Kind>,
    pub(crate) loose_freed: Chunks,
    pub(crate) loose_tail: Range<Index>,
}

impl Layout {
    /// The indices in each of its words.
    #[cfg(feature = "save")]
    pub(crate) const WORD_BITS: usize = WORD;
    pub(crate) const NOBODY: u32 = 0;
    pub(crate) const LOOSE: u32 = 1;
    pub(crate) const FIRST_KIND: u32 = 2;

    pub(in crate::entity) fn renumbered(&self, mut number: impl FnMut(Kind) -> Kind) -> Self {
        let mut known = FxHashMap::default();
        let mut number = |kind| *known.entry(kind).or_insert_with(|| number(kind));
        let owners = self.owners.iter().map(|owner| match owner.checked_sub(Self::FIRST_KIND) {
            Some(kind) => Self::FIRST_KIND + number(Kind(kind)).0,
            None => owner,
        });
        let owners = Chunks::default().next(&Vec::from_iter(owners));
        Self { owners, idle: self.idle.iter().copied().map(number).collect(), ..self.clone() }
    }
}

impl Placement {
    /// It shares with `earlier` what is the same.
    pub(in crate::entity) fn layout(&mut self, earlier: &Layout) -> Layout {
        self.end_round();
        let number = |word: &Word| match word.owner {
            Owner::Nobody | Owner::Gap => Layout::NOBODY,
            Owner::Loose => Layout::LOOSE,
            Owner::Kind(kind) => Layout::FIRST_KIND + kind.0,
        };
        let mut current: Vec<_> = self.homes.iter().filter_map(|home| home.current).collect();
        current.sort_unstable();
        Layout {
            owners: earlier.owners.next(&Vec::from_iter(self.words.iter().map(number))),
            current,
            idle: self.idle.clone(),
            loose_freed: earlier.loose_freed.next(&self.loose_freed),
            loose_tail: self.loose_tail.clone(),
        }
    }

    /// Follows `layout` as far as that agrees with the indices in use, none of which lies beyond
    /// `words`. So any layout of known kinds leaves the placement whole.
    pub(in crate::entity) fn lay_out(
        &mut self,
        layout: &Layout,
        words: usize,
        occupied: impl Fn(usize) -> u64,
    ) {
        let (kinds, view) = (std::mem::take(&mut self.kinds), std::mem::take(&mut self.view));
        *self = Self { kinds, view, ..Self::default() };
        let end = (0..words).rfind(|&word| occupied(word) != 0).map_or(0, |last| last + 1);
        layout.owners.iter().take(MAX_WORDS).for_each(|owner| self.push_word(owner, &occupied));
        for word in self.words.len()..end {
            let owner = if occupied(word) == 0 { Layout::NOBODY } else { Layout::LOOSE };
            self.push_word(owner, &occupied);
        }
        for &word in &layout.current {
            if let Some(&Word { owner: Owner::Kind(kind), .. }) = self.words.get(word)
                && self.home(kind).current.is_none()
            {
                self.make_current(kind, word);
            }
        }
        for &kind in &layout.idle {
            if !std::mem::replace(&mut self.home(kind).is_listed_as_idle, true) {
                self.idle.push(kind);
            }
        }
        self.list_loose_vacancies(layout, &occupied);
    }

    fn push_word(&mut self, owner: u32, occupied: impl Fn(usize) -> u64) {
        let (word, taken) = (self.words.len(), occupied(self.words.len()));
        let (owner, taken) = match owner.checked_sub(Layout::FIRST_KIND).map(Kind) {
            // An old save's kinds leave the gaps as their entities go.
            _ if is_gap(word) && (owner != Layout::LOOSE || self.view.holds(word)) => {
                (Owner::Gap, taken)
            }
            Some(kind) => {
                self.home(kind).has_extent |= taken == 0;
                (Owner::Kind(kind), taken)
            }
            None if owner == Layout::NOBODY && taken == 0 => (Owner::Nobody, 0),
            None => (Owner::Loose, !0),
        };
        self.words.push(Word::new(Owner::Loose, !0));
        self.assign(word, owner, taken);
    }

    fn list_loose_vacancies(&mut self, layout: &Layout, occupied: impl Fn(usize) -> u64) {
        let vacant = |word: usize| match self.words.get(word) {
            Some(Word { owner: Owner::Loose, .. }) => !occupied(word),
            _ => 0,
        };
        let is_vacant =
            |&index: &Index| vacant(index as usize / WORD) >> (index as usize % WORD) & 1 == 1;
        let tail = Some(layout.loose_tail.clone());
        let tail = tail.filter(|tail| tail.len() < WORD && tail.clone().all(|it| is_vacant(&it)));
        let tail = tail.unwrap_or_default();
        let mut listed: BitSet = tail.clone().collect();
        let freed = layout.loose_freed.iter().filter(|it| is_vacant(it) && !listed.add(*it));
        let freed: Vec<_> = freed.collect();
        let mut all = Vec::new();
        for word in 0..self.words.len() {
            let mut bits = vacant(word) & !word_of(&listed, word);
            while bits != 0 {
                all.push(pop_index(word, &mut bits));
            }
        }
        // The last is used first.
        all.reverse();
        all.extend(freed);
        (self.loose_freed, self.loose_tail) = (all, tail);
    }
}
