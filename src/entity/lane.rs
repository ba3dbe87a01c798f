//! Gives one system its handles, the same ones on any number of threads.
//!
//! A system that never runs beside another creator takes them from the placement, as the world does.
//! Any other has two places to look, and neither depends on timing:
//!
//! ```text
//! 1. its stock for the kind     set aside when the stage began, and sized by recent use
//! 2. its share of the rest      every nth word that has room, where n systems may run side by side
//! ```
//!
//! What is left goes back before the next exclusive system, or when the stage ends. So between frames
//! a lane holds no index, and remembers only how many it has used.

use std::cell::Cell;

use turnstile_storages::Index;

use super::{
    BundleType, EntitiesRes, Kind, Share,
    kinds::{BundleId, KindList},
    placement::{Placement, pop_index},
};
use crate::entity::handle::Entity;

thread_local! {
    /// For `entities.create()`, which is handed nothing of its system's.
    static CURRENT: Cell<Option<Share>> = const { Cell::new(None) };
}

impl Share {
    pub(super) fn current() -> Option<Self> {
        CURRENT.get()
    }

    /// Makes that the thread's share while `work` runs.
    #[inline]
    pub(crate) fn during<R>(share: Option<Self>, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Share>);

        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let _outer = share.map(|_| Restore(CURRENT.replace(share)));
        work()
    }
}

impl EntitiesRes {
    /// Before systems run that have shares.
    #[inline]
    pub(crate) fn share_out(&mut self) {
        self.is_shared_out = true;
    }

    /// Once they have ended. Says whether their handles may have depended on timing.
    #[inline]
    pub(crate) fn end_sharing(&mut self) -> bool {
        self.is_shared_out = false;
        self.placement.get_mut().end_round()
    }
}

#[derive(Default)]
pub(crate) struct Lane {
    stocks: Vec<Stock>,
    /// Where each bundle's stock is. The view's bundles have none.
    positions: Vec<(BundleId, Option<usize>)>,
    /// The entities' count of layouts when the indices were set aside.
    layouts: u64,
}

/// All that a lane knows between frames.
#[derive(Clone, Default)]
pub(crate) struct LaneUse {
    /// How many handles of each kind its latest run took, and the one before.
    pub(crate) used: Vec<(Kind, [usize; 2])>,
    /// Whose numbers those kinds have, unless they are those of the world that it is given to.
    pub(crate) kinds: Option<KindList>,
}

/// Vacancies in the words of one kind, so that steady spawning opens no new words.
struct Stock {
    kind: Kind,
    /// Words and their bits, none 0. The last is given out first.
    vacancies: Vec<(usize, u64)>,
    /// How many handles the latest run took, and the one before.
    used: [usize; 2],
}

impl Lane {
    /// A handle for a spawn command. It is alive, but joins do not see it until it is committed.
    pub(crate) fn reserve(
        &mut self,
        bundle: BundleType,
        entities: &EntitiesRes,
        share: Option<Share>,
    ) -> Entity {
        self.forget_what_is_void(entities);
        let known = self.positions.iter().find(|(id, _)| *id == bundle.id).map(|it| it.1);
        let Some(position) = known.unwrap_or_else(|| self.meet(bundle, entities)) else {
            return entities.reserve_for_view();
        };
        entities.liveness.reserve(self.stocks[position].take(entities, share))
    }

    #[cold]
    fn meet(&mut self, bundle: BundleType, entities: &EntitiesRes) -> Option<usize> {
        let kind = entities.placement.lock().kinds.facts(bundle).kind;
        let position = (kind != Kind::VIEW).then(|| {
            self.stocks.iter().position(|stock| stock.kind == kind).unwrap_or_else(|| {
                self.stocks.push(Stock { kind, vacancies: Vec::new(), used: [0; 2] });
                self.stocks.len() - 1
            })
        });
        self.positions.push((bundle.id, position));
        position
    }

    /// An exclusive system may have restored the world since the stage began.
    #[inline]
    fn forget_what_is_void(&mut self, entities: &EntitiesRes) {
        if std::mem::replace(&mut self.layouts, entities.layouts) != entities.layouts {
            self.stocks.iter_mut().for_each(|stock| stock.vacancies.clear());
        }
    }

    pub(crate) fn usage(&self, entities: &EntitiesRes) -> LaneUse {
        let used = self.stocks.iter().map(|stock| (stock.kind, stock.used)).collect();
        LaneUse { used, kinds: Some(entities.placement.lock().kinds.sets.list.clone()) }
    }

    pub(crate) fn with_usage(LaneUse { used, kinds }: &LaneUse, entities: &EntitiesRes) -> Self {
        let sets = &mut entities.placement.lock().kinds.sets;
        let stock = |&(kind, used): &(Kind, _)| {
            let kind = kinds.as_ref().map_or(kind, |kinds| sets.adopt(kinds, kind));
            Stock { kind, vacancies: Vec::new(), used }
        };
        Self { stocks: used.iter().map(stock).collect(), ..Self::default() }
    }

    /// Sets indices aside for one run, so that steady spawning does not spread over a share.
    pub(crate) fn stock_up(&mut self, entities: &mut EntitiesRes) {
        self.give_back(entities);
        let placement = entities.placement.get_mut();
        self.stocks.iter_mut().for_each(|stock| stock.fill(placement));
    }

    /// Returns the indices that were set aside and not given out.
    pub(crate) fn give_back(&mut self, entities: &mut EntitiesRes) {
        self.forget_what_is_void(entities);
        let placement = entities.placement.get_mut();
        for stock in &mut self.stocks {
            stock.vacancies.iter().for_each(|&(word, bits)| placement.release_bits(word, bits));
            stock.vacancies.clear();
        }
    }
}

impl Stock {
    fn take(&mut self, entities: &EntitiesRes, share: Option<Share>) -> Index {
        let Some(share) = share else { return entities.placement.lock().take(self.kind) };
        self.used[0] += 1;
        if self.vacancies.is_empty() {
            self.vacancies.push(entities.placement.lock().take_word(share, self.kind));
        }
        let (word, bits) = self.vacancies.last_mut().expect("there is one by now");
        let index = pop_index(*word, bits);
        self.vacancies.pop_if(|(_, bits)| *bits == 0);
        index
    }

    fn fill(&mut self, placement: &mut Placement) {
        // The lesser of two demands counts, so that one burst does not push other lanes aside.
        let demand = self.used[0].min(self.used[1]);
        let mut wanted = demand + demand / 4 + 4;
        self.used = [0, self.used[0]];
        while wanted > 0
            && let Some((word, vacant)) = placement.vacancies(self.kind)
        {
            let bits = match wanted < vacant.count_ones() as usize {
                true => vacant ^ (0..wanted).fold(vacant, |rest, _| rest & (rest - 1)),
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
                let share = Share { first: rng.u32(..4), stride: 4 };
                let (lane, count) = (&mut lanes[share.first as usize], [1, 5, 300][rng.usize(..3)]);
                let share = rng.bool().then_some(share);
                match rng.u8(..12) {
                    10 => _ = entities.end_sharing(),
                    11 => alive.retain(|&it| rng.u8(..8) > 5 || entities.kill(it).is_err()),
                    0 => lane.stock_up(&mut entities),
                    1 => lane.give_back(&mut entities),
                    2 | 3 => {
                        alive.extend((0..count).map(|_| lane.reserve(bundle, &entities, share)))
                    }
                    4 => {
                        entities.is_shared_out = share.is_some();
                        let create = || alive.extend(entities.create_iter().take(count / 4));
                        Share::during(share, create);
                    }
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
                let stocks = lanes.iter().flat_map(|lane| &lane.stocks);
                for (word, mut bits) in stocks.flat_map(|stock| stock.vacancies.clone()) {
                    while bits != 0 {
                        assert!(!held.add(pop_index(word, &mut bits)));
                    }
                }
                entities.placement.get_mut().check(&held);
            }
        }
    }
}
