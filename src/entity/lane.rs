//! Gives one system's commands their handles, the same ones on any number of threads.
//!
//! A lane looks for an index in three places, and none depends on timing:
//!
//! ```text
//! 1. its stock for the kind     set aside when the stage began, and sized by recent use
//! 2. its spare word             set aside then too, until the lane has once had need of it
//! 3. the placement itself       after every earlier system that may create entities has ended
//! ```
//!
//! What is left of the first two goes back at the next exclusive step after the system. So between
//! frames a lane holds no index, and remembers only how many it has used.

use turnstile_dispatcher::internal::Precedence;
use turnstile_storages::{
    Index,
    internal::{WORD_BITS, ones},
};

use super::{BundleType, EntitiesRes, Kind, kinds::BundleId, placement::Placement};
use crate::entity::handle::Entity;

#[derive(Default)]
pub(crate) struct Lane {
    stocks: Vec<Stock>,
    spare: Option<Spare>,
    has_used_a_spare: bool,
    /// Where each bundle's stock is.
    positions: Vec<(BundleId, usize)>,
    /// The entities' count of layouts when the indices were set aside.
    layouts: u64,
}

/// All that a lane knows between frames.
#[derive(Clone, Default)]
pub(crate) struct LaneUse {
    /// How many handles of each kind its latest run took, and the one before.
    pub(crate) used: Vec<(Kind, [usize; 2])>,
    pub(crate) has_used_a_spare: bool,
}

/// Vacancies in the words of one kind, so that steady spawning opens no new words.
struct Stock {
    kind: Kind,
    /// Words and their bits, none 0. The last is given out first.
    vacancies: Vec<(usize, usize)>,
    /// How many handles the latest run took, and the one before.
    used: [usize; 2],
}

struct Spare {
    word: usize,
    unused: usize,
    /// The stock that it has become part of.
    stock: Option<usize>,
}

fn pop_index(word: usize, bits: &mut usize) -> Index {
    let index = (word * WORD_BITS) as Index + bits.trailing_zeros();
    *bits &= *bits - 1;
    index
}

impl Lane {
    /// A handle for a spawn command. It is alive, but joins do not see it until it is committed.
    pub(crate) fn reserve(
        &mut self,
        bundle: BundleType,
        entities: &EntitiesRes,
        precedence: &Precedence,
    ) -> Entity {
        self.forget_what_is_void(entities);
        let known = self.positions.iter().find(|(id, _)| *id == bundle.id).map(|it| it.1);
        let position = known.unwrap_or_else(|| self.meet(bundle, entities));
        let index = self.take_own(position).unwrap_or_else(|| {
            precedence.wait();
            entities.placement.lock().take(self.stocks[position].kind)
        });
        entities.liveness.reserve(index)
    }

    #[cold]
    fn meet(&mut self, bundle: BundleType, entities: &EntitiesRes) -> usize {
        let kind = entities.placement.lock().kinds.facts(bundle).kind;
        let position =
            self.stocks.iter().position(|stock| stock.kind == kind).unwrap_or_else(|| {
                self.stocks.push(Stock { kind, vacancies: Vec::new(), used: [0; 2] });
                self.stocks.len() - 1
            });
        self.positions.push((bundle.id, position));
        position
    }

    /// An exclusive system may have restored the world since the stage began.
    #[inline]
    fn forget_what_is_void(&mut self, entities: &EntitiesRes) {
        if std::mem::replace(&mut self.layouts, entities.layouts) != entities.layouts {
            self.stocks.iter_mut().for_each(|stock| stock.vacancies.clear());
            self.spare = None;
        }
    }

    pub(crate) fn usage(&self) -> LaneUse {
        let used = self.stocks.iter().map(|stock| (stock.kind, stock.used)).collect();
        LaneUse { used, has_used_a_spare: self.has_used_a_spare }
    }

    pub(crate) fn with_usage(usage: &LaneUse) -> Self {
        let stock = |&(kind, used)| Stock { kind, vacancies: Vec::new(), used };
        let stocks = usage.used.iter().map(stock).collect();
        Self { stocks, has_used_a_spare: usage.has_used_a_spare, ..Self::default() }
    }

    fn take_own(&mut self, position: usize) -> Option<Index> {
        let stock = &mut self.stocks[position];
        stock.used[0] += 1;
        if let Some((word, bits)) = stock.vacancies.last_mut() {
            let index = pop_index(*word, bits);
            stock.vacancies.pop_if(|(_, bits)| *bits == 0);
            return Some(index);
        }
        let spare = self.spare.as_mut().filter(|spare| spare.unused != 0)?;
        (*spare.stock.get_or_insert(position) == position)
            .then(|| pop_index(spare.word, &mut spare.unused))
    }

    /// Sets indices aside for one run of a system that might otherwise have to wait for them.
    pub(crate) fn stock_up(&mut self, entities: &mut EntitiesRes) {
        self.give_back(entities);
        let placement = entities.placement.get_mut();
        self.stocks.iter_mut().for_each(|stock| stock.fill(placement));
        if !self.has_used_a_spare {
            self.spare =
                placement.claim_spare().map(|word| Spare { word, unused: !0, stock: None });
        }
    }

    /// Returns the indices that were set aside and not given out.
    pub(crate) fn give_back(&mut self, entities: &mut EntitiesRes) {
        self.forget_what_is_void(entities);
        let placement = entities.placement.get_mut();
        for (word, bits) in self.stocks.iter_mut().flat_map(|stock| stock.vacancies.drain(..)) {
            placement.release_bits(word, bits);
        }
        if let Some(Spare { word, unused, stock }) = self.spare.take() {
            let kind = stock.map(|stock| self.stocks[stock].kind);
            self.has_used_a_spare = kind.is_some();
            placement.return_spare(word, unused, kind);
        }
    }
}

impl Stock {
    fn fill(&mut self, placement: &mut Placement) {
        // The lesser of two demands counts, so that one burst does not push other lanes aside.
        let demand = self.used[0].min(self.used[1]);
        let mut wanted = demand + demand / 4 + 4;
        self.used = [0, self.used[0]];
        while wanted > 0
            && let Some((word, vacant)) = placement.vacancies(self.kind)
        {
            let bits = match wanted < vacant.count_ones() as usize {
                true => ones(vacant).take(wanted).map(|bit| 1 << bit).sum(),
                false => vacant,
            };
            placement.occupy(word, bits);
            self.vacancies.push((word, bits));
            wanted -= bits.count_ones() as usize;
        }
        self.vacancies.reverse();
    }
}

#[cfg(test)]
mod tests {
    use std::any::TypeId;

    use hibitset::BitSet;
    use shred::ResourceId;
    use turnstile_storages::internal::add_word;

    use super::*;

    fn bundle<const N: usize>() -> BundleType {
        let list = |members: &mut Vec<_>, _| members.push((ResourceId::new::<[u8; N]>(), ""));
        BundleType { id: (TypeId::of::<[u8; N]>(), 0), list }
    }

    #[test]
    fn every_index_is_in_exactly_one_place_after_every_operation() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut entities, mut alive) = (EntitiesRes::default(), Vec::new());
            let mut lanes: [Lane; 4] = Default::default();
            for _ in 0..300 {
                let bundle = [bundle::<0>, bundle::<1>, bundle::<2>][rng.usize(..3)]();
                let (lane, count) = (&mut lanes[rng.usize(..4)], [1, 5, 150][rng.usize(..3)]);
                match rng.u8(..10) {
                    0 => lane.stock_up(&mut entities),
                    1 => lane.give_back(&mut entities),
                    2 | 3 => alive.extend(
                        (0..count).map(|_| lane.reserve(bundle, &entities, &Precedence::default())),
                    ),
                    4 => alive.extend(entities.create_iter().take(count / 4)),
                    5 => {
                        let kind = entities.facts(bundle).kind;
                        alive.extend((0..count).map(|_| entities.create_of_kind(kind)));
                    }
                    6 => {
                        entities.commit_all();
                        let layout = entities.layout(&Default::default());
                        entities.lay_out(&if rng.u8(..4) > 0 {
                            layout
                        } else {
                            Default::default()
                        });
                        lanes.iter_mut().for_each(|lane| lane.forget_what_is_void(&entities));
                    }
                    _ => {
                        let start = rng.usize(..=alive.len());
                        let gone = alive.drain(start..alive.len().min(start + 3 * count));
                        gone.for_each(|entity| entities.kill(entity).unwrap());
                    }
                }
                let mut held = BitSet::new();
                assert!(alive.iter().all(|entity| !held.add(entity.id())));
                for lane in &lanes {
                    let stocked = lane.stocks.iter().flat_map(|stock| stock.vacancies.clone());
                    let spare = lane.spare.iter().map(|spare| (spare.word, spare.unused));
                    for (word, bits) in stocked.chain(spare) {
                        assert_eq!(hibitset::BitSetLike::layer0(&held, word) & bits, 0);
                        add_word(&mut held, word, bits);
                    }
                }
                entities.placement.get_mut().check(&held);
            }
        }
    }
}
