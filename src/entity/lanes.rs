//! Hands out indices through a shared reference.
//!
//! The unclaimed words are dealt in turn to a number of *lanes*. Lane 0 serves `entities.create()`,
//! and each `Commands` parameter of a stage has a lane of its own. So the handles that one system
//! gets do not depend on what the others are doing. The next `&mut` use *settles* the books.

use std::{
    any::TypeId,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use parking_lot::Mutex;
use turnstile_storages::{Index, internal::WORD_BITS};

use super::{Kind, out_of_indices, placement::Placement};

#[derive(Default)]
pub(super) struct Lanes {
    /// How many indices lane 0 has given out.
    created: AtomicUsize,
    /// Lanes 1 and up.
    lanes: Vec<Mutex<Lane>>,
    lanes_were_used: AtomicBool,
}

#[derive(Default)]
struct Lane {
    stocks: Vec<Stock>,
    drawn: Vec<(usize, TypeId)>,
}

/// Indices that are set aside for one bundle type, so that steady spawning refills the kind's own
/// words and does not open new ones.
struct Stock {
    bundle: TypeId,
    /// The last is given out first.
    indices: Vec<Index>,
    used: usize,
    used_before: usize,
}

impl Lanes {
    pub(super) fn create(&self, placement: &Placement) -> Index {
        let mut index = None;
        let _ = self.created.fetch_update(Relaxed, Relaxed, |created| {
            index = self.nth_created(created, placement);
            index.map(|_| created + 1)
        });
        index.unwrap_or_else(|| out_of_indices())
    }

    #[cfg(feature = "serde")]
    pub(super) fn can_create(&self, placement: &Placement) -> bool {
        self.nth_created(self.created.load(Relaxed), placement).is_some()
    }

    fn nth_created(&self, nth: usize, placement: &Placement) -> Option<Index> {
        let (freed, tail) = (&placement.loose_freed, &placement.loose_tail);
        let Some(nth) = nth.checked_sub(freed.len()) else {
            return Some(freed[freed.len() - 1 - nth]);
        };
        let Some(nth) = nth.checked_sub(tail.len()) else { return Some(tail.start + nth as Index) };
        Some(
            (self.dealt_word(0, nth / WORD_BITS, placement)? * WORD_BITS + nth % WORD_BITS)
                as Index,
        )
    }

    fn dealt_word(&self, lane: usize, nth: usize, placement: &Placement) -> Option<usize> {
        placement.unclaimed_word(nth.checked_mul(self.lanes.len() + 1)? + lane)
    }

    pub(super) fn reserve(
        &self,
        lane_number: usize,
        bundle: TypeId,
        placement: &Placement,
    ) -> Index {
        let lane = self.lanes.get(lane_number).expect(
            "the world's entities were replaced in the middle of a frame. Replace them between frames",
        );
        let Lane { stocks, drawn } = &mut *lane.lock();
        self.lanes_were_used.store(true, Relaxed);
        let position =
            stocks.iter().position(|stock| stock.bundle == bundle).unwrap_or_else(|| {
                stocks.push(Stock { bundle, indices: Vec::new(), used: 0, used_before: 0 });
                stocks.len() - 1
            });
        let stock = &mut stocks[position];
        stock.used += 1;
        stock.indices.pop().unwrap_or_else(|| {
            let word = self
                .dealt_word(lane_number + 1, drawn.len(), placement)
                .unwrap_or_else(|| out_of_indices());
            drawn.push((word, bundle));
            let first = (word * WORD_BITS) as Index;
            stock.indices.extend((first + 1..first + WORD_BITS as Index).rev());
            first
        })
    }

    /// Makes sure of `count` lanes for commands. The books must be settled.
    pub(super) fn provide(&mut self, count: usize) {
        self.lanes.resize_with(count.max(self.lanes.len()), Mutex::default);
    }

    /// Tells `placement` what has been handed out. It must be called before `placement` changes.
    #[inline]
    pub(super) fn settle(&mut self, placement: &mut Placement) {
        if *self.created.get_mut() != 0 || *self.lanes_were_used.get_mut() {
            self.settle_now(placement);
        }
    }

    fn settle_now(&mut self, placement: &mut Placement) {
        let mut drawn = Vec::new();
        let created = std::mem::take(self.created.get_mut());
        let reused = created.min(placement.loose_freed.len());
        let from_tail = (created - reused).min(placement.loose_tail.len());
        placement.loose_freed.truncate(placement.loose_freed.len() - reused);
        placement.loose_tail.start += from_tail as Index;
        let fresh = created - reused - from_tail;
        for nth in 0..fresh.div_ceil(WORD_BITS) {
            let word = self.dealt_word(0, nth, placement).expect("`create` found this word");
            let used = (fresh - nth * WORD_BITS).min(WORD_BITS);
            placement.loose_tail =
                (word * WORD_BITS + used) as Index..((word + 1) * WORD_BITS) as Index;
            drawn.push((word, Kind::LOOSE));
        }
        for lane in &mut self.lanes {
            drawn.extend(
                lane.get_mut().drawn.drain(..).map(|(word, bundle)| (word, placement.kind(bundle))),
            );
        }
        placement.assign_drawn(&drawn);

        if std::mem::take(self.lanes_were_used.get_mut()) {
            let stocks = self.lanes.iter_mut().flat_map(|lane| &mut lane.get_mut().stocks);
            stocks.filter(|stock| stock.used > 0).for_each(|stock| stock.restock(placement));
        }
    }
}

impl Stock {
    /// The lesser of two demands counts, so that one burst does not tie up indices for good.
    fn restock(&mut self, placement: &mut Placement) {
        let demand = self.used.min(self.used_before);
        let wanted = demand + demand / 4 + 4;
        self.used_before = std::mem::take(&mut self.used);
        self.indices.reverse();
        for surplus in self.indices.drain(wanted.min(self.indices.len())..) {
            placement.release(surplus);
        }
        let kind = placement.kind(self.bundle);
        while self.indices.len() < wanted && placement.vacancies(kind).is_some() {
            self.indices.push(placement.take(kind));
        }
        self.indices.reverse();
    }
}
