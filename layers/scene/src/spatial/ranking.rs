//! Keeping the nearest of the boxes that a search offers.

use turnstile_ecs::{
    Entity,
    entity::{EntitiesRes, Index},
};

use super::{filter::Filter, tree::Collector};

/// Up to so many are kept in order as they come. More are thinned out in batches.
const MOST_KEPT_SORTED: usize = 32;

/// An entity that a ray met, or that is near a point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The entity.
    pub entity: Entity,
    /// From the ray's origin or the point to the entity's box. It is 0 from inside the box.
    pub distance: f32,
}

/// Sorts by distance and then by index. A distance is never negative, so its bits sort as it does.
#[inline(always)]
pub(super) fn rank(index: Index, distance: f32) -> u64 {
    u64::from(distance.to_bits()) << 32 | u64::from(index)
}

#[inline(always)]
pub(super) fn distance_of(rank: u64) -> f32 {
    f32::from_bits((rank >> 32) as u32)
}

fn rank_of(hit: &Hit) -> u64 {
    rank(hit.entity.id(), hit.distance)
}

/// Behind every box, and ahead of every miss.
const LAST_RANK: u64 = (f32::MAX.to_bits() as u64) << 32 | u32::MAX as u64;

/// The first `N` or fewer, on the stack.
pub(super) struct Few<'a, const N: usize> {
    ranks: [u64; N],
    /// The position of the last one that is wanted.
    last: usize,
    filter: &'a Filter<'a>,
}

pub(super) type One<'a> = Few<'a, 1>;
pub(super) type Several<'a> = Few<'a, MOST_KEPT_SORTED>;

impl<'a, const N: usize> Few<'a, N> {
    #[inline(always)]
    pub(super) fn new(count: usize, filter: &'a Filter<'a>) -> Option<Self> {
        (1..=N).contains(&count).then(|| Self { ranks: [LAST_RANK; N], last: count - 1, filter })
    }

    #[inline(always)]
    pub(super) fn hits(&self, entities: &EntitiesRes) -> impl Iterator<Item = Hit> {
        let found = self.ranks[..=self.last].iter().take_while(|&&rank| rank != LAST_RANK);
        found.map(|&it| Hit { entity: entities.entity(it as Index), distance: distance_of(it) })
    }
}

impl<const N: usize> Collector for Few<'_, N> {
    #[inline(always)]
    fn last(&self) -> u64 {
        self.ranks[self.last % N]
    }

    #[inline(always)]
    fn offer(&mut self, index: Index, distance: f32) {
        if self.filter.admits(index) {
            // One pass with no branch to mispredict: the larger of each two is carried on.
            let mut carried = rank(index, distance);
            for kept in &mut self.ranks[..=self.last % N] {
                (*kept, carried) = (carried.min(*kept), carried.max(*kept));
            }
        }
    }
}

/// The first `count`, which is not 0, in the caller's buffer.
pub(super) struct Many<'a> {
    hits: &'a mut Vec<Hit>,
    count: usize,
    /// The rank of the last one that is wanted, so far.
    last: u64,
    filter: &'a Filter<'a>,
    entities: &'a EntitiesRes,
}

impl<'a> Many<'a> {
    pub(super) fn new(
        count: usize,
        hits: &'a mut Vec<Hit>,
        filter: &'a Filter<'a>,
        entities: &'a EntitiesRes,
    ) -> Self {
        Self { hits, count, last: LAST_RANK, filter, entities }
    }

    pub(super) fn finish(self) {
        self.hits.sort_unstable_by_key(rank_of);
        self.hits.truncate(self.count);
    }
}

impl Collector for Many<'_> {
    #[inline(always)]
    fn last(&self) -> u64 {
        self.last
    }

    fn offer(&mut self, index: Index, distance: f32) {
        if self.filter.admits(index) {
            self.hits.push(Hit { entity: self.entities.entity(index), distance });
            if self.hits.len() / 2 >= self.count {
                self.last =
                    rank_of(self.hits.select_nth_unstable_by_key(self.count - 1, rank_of).1);
                self.hits.truncate(self.count);
            }
        }
    }
}
