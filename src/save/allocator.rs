//! The section that decides which handles come next. It is advice: a load is whole without it.

use serde::{Deserialize, Serialize};
use turnstile_storages::Index;

use super::progress::Records;
use crate::{
    entity::{EntitiesRes, Kind, LaneUse, Layout},
    save::codec::Budget,
    snapshot::image::Chunks,
    system::Memo,
    world::registry::saved::LocalOwner,
};

/// The fields are those of [`Layout`], with places in `kinds` for the kinds.
#[derive(Serialize, Deserialize)]
pub(super) struct Allocator {
    /// Stands for the way of placing entities. A release that has another passes over this section.
    placement: u32,
    word_bits: u32,
    kinds: Vec<String>,
    owners: Vec<u32>,
    current: Vec<u32>,
    idle: Vec<u32>,
    loose_freed: Vec<Index>,
    loose_tail: (Index, Index),
    /// Those of one system are in the order of its parameters.
    lanes: Vec<Lane>,
}

#[derive(Serialize, Deserialize)]
struct Lane {
    of: LocalOwner,
    /// A kind, and how many handles the latest run took, and the one before.
    used: Vec<(u32, u32, u32)>,
    /// Only an earlier placement had a use for it.
    has_used_a_spare: bool,
}

const PLACEMENT: u32 = 1;

impl Allocator {
    pub(super) fn of(entities: &mut EntitiesRes, records: &Records) -> Self {
        let (layout, names) = (entities.layout(&Layout::default()), entities.kind_names());
        // A kind's number depends on timing, so they are numbered anew as they come up.
        let (mut kinds, mut places) = (Vec::new(), vec![None; names.len()]);
        let mut place_of = |Kind(kind)| {
            *places[kind as usize].get_or_insert_with(|| {
                kinds.push(names[kind as usize].clone());
                kinds.len() as u32 - 1
            })
        };
        let owners =
            layout.owners.iter().map(|owner| match owner.checked_sub(Layout::FIRST_KIND) {
                Some(kind) => Layout::FIRST_KIND + place_of(Kind(kind)),
                None => owner,
            });
        let (owners, mut lanes) = (owners.collect(), Vec::new());
        for (owner, memos) in records.systems.iter().filter(|(it, _)| it.schedule.is_some()) {
            for memo in memos {
                let Memo::Lane(LaneUse { used, .. }) = memo else { continue };
                let narrow = |count: usize| count.try_into().unwrap_or(u32::MAX);
                let used =
                    used.iter().map(|&(kind, [a, b])| (place_of(kind), narrow(a), narrow(b)));
                lanes.push(Lane {
                    of: owner.clone(),
                    used: used.collect(),
                    has_used_a_spare: false,
                });
            }
        }
        Self {
            placement: PLACEMENT,
            word_bits: Layout::WORD_BITS as u32,
            idle: layout.idle.into_iter().map(place_of).collect(),
            kinds,
            owners,
            current: layout.current.into_iter().map(|word| word as u32).collect(),
            loose_freed: layout.loose_freed.iter().collect(),
            loose_tail: (layout.loose_tail.start, layout.loose_tail.end),
            lanes,
        }
    }

    /// Whether following it costs no more than a world whose indices end at `end` could have.
    pub(super) fn is_plausible(&self, end: usize, budget: &Budget) -> bool {
        /// Words that lanes and extents have claimed, and no entity has used.
        const SPARE_WORDS: usize = 1024;
        /// Of a kind's name and home, apart from the list of its open words.
        const KIND_BYTES: usize = 256;
        let words = self.owners.len();
        let demand =
            |lane: &Lane| lane.used.iter().map(|it| u64::from(it.1.min(it.2))).sum::<u64>();
        (self.placement, self.word_bits) == (PLACEMENT, Layout::WORD_BITS as u32)
            && words <= 2 * end.div_ceil(Layout::WORD_BITS) + SPARE_WORDS
            && self
                .lanes
                .iter()
                .all(|lane| demand(lane) <= end as u64 && lane.used.len() <= words + SPARE_WORDS)
            && budget.spend(self.kinds.len(), KIND_BYTES + words / 8)
    }

    /// Adds the lanes to `records`, and gives the layout.
    pub(super) fn follow(self, entities: &mut EntitiesRes, records: &mut Records) -> Layout {
        let kinds = entities.kinds_named(&self.kinds);
        let kind_at = |place: u32| kinds.get(place as usize).copied();
        for Lane { of, used, .. } in self.lanes {
            let Some((_, memos)) = records.systems.iter_mut().find(|(it, _)| *it == of) else {
                continue;
            };
            // A lane goes on counting, and only the lesser count matters.
            let widen = |count: u32| count.min(1 << 30) as usize;
            let used =
                used.iter().filter_map(|&(at, a, b)| Some((kind_at(at)?, [a, b].map(widen))));
            memos.push(Memo::Lane(LaneUse { used: used.collect(), kinds: None }));
        }
        let owners = self.owners.iter().map(|&owner| match owner.checked_sub(Layout::FIRST_KIND) {
            Some(place) => {
                kind_at(place).map_or(Layout::NOBODY, |kind| Layout::FIRST_KIND + kind.0)
            }
            None => owner,
        });
        Layout {
            owners: Chunks::default().next(&Vec::from_iter(owners)),
            current: self.current.into_iter().map(|word| word as usize).collect(),
            idle: self.idle.into_iter().filter_map(kind_at).collect(),
            loose_freed: Chunks::default().next(&self.loose_freed),
            loose_tail: self.loose_tail.0..self.loose_tail.1,
        }
    }
}
