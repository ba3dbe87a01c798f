//! Which boxes keep moving.
//!
//! A few movers among many still boxes would touch most of a tree in each update. So they get a tree of
//! their own. They are reviewed after each *period*, which has a move for every four boxes. A review thus
//! costs little for each move, and a box that moves now and then stays where it is.

use turnstile_ecs::entity::Index;

use super::{WORD, columns::Columns, ones};

const BOXES_FOR_A_MOVE: usize = 4;
/// A smaller tree stays in the cache, so a second one would only slow the queries.
const FEWEST_BOXES: usize = 16_384;
/// For one mover in so many boxes, a second tree pays.
const WORTHWHILE: std::ops::RangeInclusive<usize> = 3..=128;

/// Of one word, with a bit for each row.
#[derive(Clone, Copy, Default)]
pub(super) struct Motion {
    /// The rows that belong in the movers' tree.
    pub(super) movers: usize,
    this_period: usize,
    last_period: usize,
}

impl Motion {
    #[inline(always)]
    pub(super) fn note(&mut self, moved: usize, went: usize) {
        self.this_period = (self.this_period | moved) & !went;
        self.last_period &= !went;
        self.movers &= !went;
    }
}

/// Whether so many moves among so many boxes make a period.
pub(super) fn is_review_due(moves: usize, boxes: usize) -> bool {
    moves > boxes.max(FEWEST_BOXES) / BOXES_FOR_A_MOVE
}

/// Ends a period, and lists the boxes that have become movers or have ceased to be.
pub(super) fn review(columns: &mut Columns, boxes: usize) -> Vec<Index> {
    let (mut moved, mut steady) = (0, 0);
    for (_, motion) in columns.motions() {
        moved += motion.this_period.count_ones() as usize;
        steady += (motion.this_period & motion.last_period).count_ones() as usize;
    }
    let pays = boxes >= FEWEST_BOXES && steady > moved / 2 && WORTHWHILE.contains(&(boxes / moved));
    let mut changed = Vec::new();
    for (word, motion) in columns.motions() {
        let Motion { movers: before, this_period, last_period } = *motion;
        let staying = before & (this_period | last_period);
        let movers = if pays { this_period & last_period | staying } else { 0 };
        *motion = Motion { movers, this_period: 0, last_period: this_period };
        changed.extend(ones(movers ^ before).map(|row| (word * WORD + row) as Index));
    }
    changed
}
