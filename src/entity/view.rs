//! The entities that belong to the view, and the indices that they get.
//!
//! ```text
//! words    0 1 2 ... 14 [15] 16 17 ... 30 [31] 32 ...
//!                        view              view
//! ```
//!
//! The simulation passes over those *gaps* in every world, so its handles are the same with any view
//! and with none. The view fills them from below, so its indices stay in proportion to its size.
//!
//! The simulation can still have a gap: specs' numbering leaves none, and neither do old saves. The
//! view then stays above it, and moves out of the way of a load. Its generations are a range of
//! their own, so no handle ever names an entity of the other side.

use hibitset::{BitSet, BitSetLike};
use turnstile_storages::{Index, internal::indices};

use super::{
    Displaced, EntitiesRes,
    handle::Entity,
    placement::{MAX_WORDS, WORD, lowest, pop_index},
};

/// One word in so many is a gap.
pub(super) const GAP_EVERY: usize = Entity::VIEW_EVERY as usize / WORD;
const GAPS: usize = MAX_WORDS / GAP_EVERY;

pub(super) fn is_gap(word: usize) -> bool {
    word % GAP_EVERY == GAP_EVERY - 1
}

fn word_of_gap(gap: usize) -> usize {
    (gap + 1) * GAP_EVERY - 1
}

/// A bundle that makes a new entity the view's, such as a health bar, a spark or a menu.
///
/// Such an entity can have any components, and joins see it like any other. But it is in no snapshot,
/// save or checksum, and it changes no handle of the simulation. It can be linked to a simulated
/// entity, and a [child](crate::relation::ChildOf) goes when its parent does, also in a restore or a
/// load. Its own [`Children`](crate::relation::Children) and its clones are the view's too.
///
/// A system that simulates leaves such entities out with the term `!entities.view_mask()`. The
/// simulation's observers, `Added` and `Removed` are told nothing of them.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component)]
/// struct HealthBar;
///
/// let mut world = World::new();
/// let ship = world.spawn(());
/// let before = Snapshot::take(&mut world, [])?;
/// let bar = world.spawn((ViewOnly, HealthBar, Link(ChildOf, ship)));
///
/// before.restore(&mut world, [])?;
/// assert!(bar.is_view() && world.is_alive(bar));
/// world.delete_entity(ship)?;
/// assert!(!world.is_alive(bar));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// ```rust
/// use turnstile_ecs::prelude::*;
///
/// #[derive(Component, Clone)]
/// #[turnstile(rewound)]
/// struct Height(f32);
///
/// let mut world = World::new();
/// let ship = world.spawn(Height(0.0));
/// let before = Snapshot::take(&mut world, [])?;
/// let bar = world.spawn((ViewOnly, Height(2.0), Link(ChildOf, ship)));
///
/// before.restore(&mut world, [])?;
/// assert!(bar.is_view() && world.is_alive(bar));
///
/// let (entities, heights) = (world.entities(), world.read_storage::<Height>());
/// assert_eq!(heights.join().count(), 2);
/// assert_eq!((&heights, !entities.view_mask()).join().count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// An entity of the view comes last among the sources of a simulated entity that it is linked to. A link
/// from the simulation to the view is refused, and a clone of a simulated tree leaves the view's part
/// out. A `VecStorage` that the view uses reaches 16 times as far as the view has entities.
///
/// Handles depend on [which systems share a stage](crate::entity#handles-in-a-schedule). So if some
/// players run without the view's systems, give those a stage or a schedule of their own.
///
/// specs' numbering leaves no gaps for the view, and neither do saves of format 1. If a load needs an
/// index that the view has, the view's entity moves elsewhere with its components and links, and gets a
/// new handle. In a world that has only entities from `create_entity`, the numbering gets gaps where it
/// reaches the view. If you spawn one simulated entity first, it has them from the start.
///
/// # Panics
/// If it is inserted into a simulated entity, or if the view has a sixteenth of all indices already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViewOnly;

/// The gaps that the view has, by their number among the gaps.
#[derive(Default)]
pub(super) struct ViewWords {
    held: BitSet,
    /// Those of `held` that have a vacancy.
    open: BitSet,
    /// It ends before the next gap to claim. None beyond has ever been the simulation's.
    taken: Vec<u64>,
    /// The last word that the view has had to stay above.
    pub(super) last_of_simulation: usize,
}

impl ViewWords {
    pub(super) fn is_unused(&self) -> bool {
        self.held.is_empty()
    }

    pub(super) fn holds(&self, word: usize) -> bool {
        is_gap(word) && self.held.contains((word / GAP_EVERY) as Index)
    }

    pub(super) fn reaches_down_to(&self, word: usize) -> bool {
        lowest(&self.held).is_some_and(|gap| word_of_gap(gap) <= word)
    }

    /// Claims no gap up to this word from now on.
    pub(super) fn stay_above(&mut self, word: usize) {
        self.last_of_simulation = self.last_of_simulation.max(word);
        self.taken.resize(self.taken.len().max((word + 1) / GAP_EVERY), 0);
    }

    /// Leaves a world of so many words, which is numbered without gaps, room to grow in that way.
    pub(super) fn start_far_above(&mut self, words: usize) {
        const ROOM: usize = 256;
        self.stay_above((2 * words + ROOM).min(words.midpoint(MAX_WORDS - 1)));
    }

    pub(super) fn take(&mut self) -> Index {
        let gap = lowest(&self.open).unwrap_or_else(|| self.claim());
        let taken = self.taken[gap];
        self.taken[gap] |= taken + 1;
        if self.taken[gap] == !0 {
            self.open.remove(gap as Index);
        }
        pop_index(word_of_gap(gap), &mut !taken)
    }

    #[cold]
    fn claim(&mut self) -> usize {
        let gap = self.taken.len();
        assert!(
            gap < GAPS,
            "cannot create another entity of the view: it has {} indices, and no more are free. \
             Delete some of its entities, or draw many things with one",
            indices(&self.held).count() * WORD
        );
        self.taken.push(0);
        self.held.add(gap as Index);
        self.open.add(gap as Index);
        gap
    }

    pub(super) fn release(&mut self, index: Index) {
        let gap = index as usize / WORD / GAP_EVERY;
        self.taken[gap] &= !(1 << (index as usize % WORD));
        self.open.add(gap as Index);
    }
}

impl EntitiesRes {
    /// Every index of the words that the [view](ViewOnly) uses, whether it has an entity or not.
    ///
    /// No simulated entity is in such a word, so code that works by words can pass over them whole.
    /// As a join term, `!entities.view_mask()` leaves the view's entities out.
    #[inline]
    pub fn view_mask(&self) -> &BitSet {
        &self.liveness.view
    }

    /// Whether this word of a mask is in the [`view_mask`](Self::view_mask).
    #[inline]
    pub fn is_view_word(&self, word: usize) -> bool {
        self.view_mask().layer0(word) != 0
    }

    #[inline(never)]
    pub(super) fn take_for_view(&mut self) -> Index {
        let index = self.placement.get_mut().take_for_view();
        self.liveness.open_for_view(index);
        index
    }

    /// A handle for a spawn command. The view's need not be repeatable, so it takes no lane.
    pub(crate) fn reserve_for_view(&self) -> Entity {
        let index = self.placement.lock().take_for_view();
        self.liveness.reserve_for_view(index)
    }

    /// Moves the view's entities out of the words that the simulation is about to get, all of which
    /// lie below `end`. Every entity is committed.
    pub(super) fn make_way(
        &mut self,
        end: usize,
        is_needed: impl Fn(usize) -> bool,
        displaced: &mut Displaced,
    ) {
        let view = &mut self.placement.get_mut().view;
        let Some(last) = (0..end / GAP_EVERY).map(word_of_gap).rfind(|&it| is_needed(it)) else {
            return;
        };
        view.stay_above(last);
        let mut gaps = Vec::from_iter(indices(&view.held));
        gaps.retain(|&gap| is_needed(word_of_gap(gap as usize)));
        gaps.iter().for_each(|&gap| _ = (view.held.remove(gap), view.open.remove(gap)));
        for gap in gaps {
            for (old, is_dormant) in self.liveness.close_for_view(word_of_gap(gap as usize)) {
                let index = self.take_for_view();
                let new = self.liveness.create(index);
                self.liveness.set_dormant(new, is_dormant);
                displaced.moved.push([old, new]);
            }
        }
    }
}
