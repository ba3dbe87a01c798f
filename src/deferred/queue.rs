//! The one queue behind `LazyUpdate` and `Commands`.
//!
//! Each type of change has a lane, in which its values lie unboxed. A log of runs keeps one
//! first-in first-out order across the lanes.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
    hash::BuildHasher,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use rustc_hash::FxBuildHasher;
use shred::World;

use crate::{MaybeSend, world::Editor};

/// Something that can be queued.
pub(super) trait Change: MaybeSend + Sized + 'static {
    /// Applies one or more of the changes of this type that are at the front of the queue.
    fn apply(applying: &mut Applying<'_, '_>);
}

trait Items: Any + MaybeSend {
    fn append_from(&mut self, other: &mut dyn Items);
    fn new_like(&self) -> Box<dyn Items>;
}

impl<C: Change> Items for VecDeque<C> {
    fn append_from(&mut self, other: &mut dyn Items) {
        self.append((other as &mut dyn Any).downcast_mut().expect("lanes are matched by type"));
    }

    fn new_like(&self) -> Box<dyn Items> {
        Box::new(Self::new())
    }
}

struct Lane {
    /// `items` is a `VecDeque` of this type.
    change: TypeId,
    items: Box<dyn Items>,
    apply: fn(&mut Applying<'_, '_>),
}

impl Lane {
    #[inline(always)]
    fn items<C: Change>(&mut self) -> Option<&mut VecDeque<C>> {
        let items: *mut dyn Items = &mut *self.items;
        // SAFETY: `change` says that this is the box's type. `downcast_mut` would cost a call.
        (self.change == TypeId::of::<C>()).then(|| unsafe { &mut *items.cast() })
    }
}

/// Neighbouring changes of one type.
struct Run {
    lane: u32,
    left: u32,
}

const HINTS: usize = 128;

/// For each hash of a type, the lane where that type was last found.
struct Hints([u8; HINTS]);

impl Default for Hints {
    fn default() -> Self {
        Self([0; HINTS])
    }
}

#[derive(Default)]
pub struct Queue {
    lanes: Vec<Lane>,
    hints: Hints,
    runs: VecDeque<Run>,
}

impl Queue {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Returns the change where it lies.
    // Out of line, or the caller's closure grows too large to be inlined into the join loop.
    #[inline(never)]
    pub(super) fn push<C: Change>(&mut self, change: C) -> &mut C {
        let lane = self.lane(TypeId::of::<C>(), || Lane {
            change: TypeId::of::<C>(),
            items: Box::new(VecDeque::<C>::new()),
            apply: C::apply,
        });
        match self.runs.back_mut() {
            Some(run) if run.lane == lane && run.left < u32::MAX => run.left += 1,
            _ => self.runs.push_back(Run { lane, left: 1 }),
        }
        let items = self.lanes[lane as usize].items().expect("lanes are matched by type");
        items.push_back(change);
        items.back_mut().expect("it has just been pushed")
    }

    #[inline(always)]
    fn lane(&mut self, change: TypeId, new_lane: impl FnOnce() -> Lane) -> u32 {
        // A constant, once this is inlined.
        let place = FxBuildHasher.hash_one(change) as usize % HINTS;
        let hint = self.hints.0[place];
        if self.lanes.get(usize::from(hint)).is_some_and(|lane| lane.change == change) {
            return hint.into();
        }
        let lane = self.position(change).unwrap_or_else(|| self.add(new_lane()));
        self.hints.0[place] = lane as u8;
        lane
    }

    fn position(&self, change: TypeId) -> Option<u32> {
        self.lanes.iter().position(|lane| lane.change == change).map(|lane| lane as u32)
    }

    #[cold]
    fn add(&mut self, lane: Lane) -> u32 {
        self.lanes.push(lane);
        self.lanes.len() as u32 - 1
    }

    /// Puts all of `other` behind what is queued here.
    #[cfg_attr(not(feature = "parallel"), expect(dead_code))]
    pub(super) fn append(&mut self, mut other: Self) {
        let adopt = |theirs: &mut Lane| {
            let lane =
                self.lane(theirs.change, || Lane { items: theirs.items.new_like(), ..*theirs });
            self.lanes[lane as usize].items.append_from(&mut *theirs.items);
            lane
        };
        let lanes: Vec<_> = other.lanes.iter_mut().map(adopt).collect();
        self.runs.extend(
            other.runs.iter().map(|run| Run { lane: lanes[run.lane as usize], left: run.left }),
        );
    }

    /// Applies every change in order. After a panic, those not yet begun stay queued.
    ///
    /// A queue that lives in the world is passed with `swap_home`, which swaps it with the one
    /// there. It goes home while a closure runs, since that may add to it or apply it.
    pub(super) fn apply(
        &mut self,
        editor: &mut Editor<'_>,
        swap_home: Option<fn(&mut World, &mut Self)>,
    ) {
        let mut applying = Applying { queue: self, editor, swap_home };
        while let Some(run) = applying.queue.runs.front() {
            match run.left {
                0 => _ = applying.queue.runs.pop_front(),
                _ => (applying.queue.lanes[run.lane as usize].apply)(&mut applying),
            }
        }
    }
}

/// A queue that is being applied.
pub(super) struct Applying<'a, 'w> {
    queue: &'a mut Queue,
    editor: &'a mut Editor<'w>,
    swap_home: Option<fn(&mut World, &mut Queue)>,
}

impl<'w> Applying<'_, 'w> {
    /// The changes of the front run, and the world to apply them to.
    #[inline(always)]
    pub(super) fn front<C: Change>(&mut self) -> (Front<'_, C>, &mut Editor<'w>) {
        let run = self.queue.runs.front_mut().expect("a run is being applied");
        let items = self.queue.lanes[run.lane as usize].items().expect("lanes are matched by type");
        (Front { items, left: &mut run.left }, self.editor)
    }

    pub(super) fn run_closure(&mut self, closure: impl FnOnce(&mut World)) {
        let world = self.editor.world();
        let Some(swap_home) = self.swap_home else { return closure(world) };
        swap_home(world, self.queue);
        let outcome = catch_unwind(AssertUnwindSafe(|| closure(world)));
        swap_home(world, self.queue);
        outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }
}

/// Takes the changes of one run out of the queue, one at a time.
pub(super) struct Front<'a, C> {
    items: &'a mut VecDeque<C>,
    left: &'a mut u32,
}

impl<C> Front<'_, C> {
    #[inline(always)]
    pub(super) fn next_if(&mut self, wanted: impl FnOnce(&C) -> bool) -> Option<C> {
        self.items.front().is_some_and(wanted).then(|| self.next())?
    }

    /// The first changes, and at least one if any is left.
    pub(super) fn peek_some(&self) -> &[C] {
        let (first, _) = self.items.as_slices();
        &first[..first.len().min(self.left())]
    }

    pub(super) fn discard(&mut self, count: usize) {
        *self.left -= count as u32;
        self.items.drain(..count);
    }

    pub(super) fn left(&self) -> usize {
        *self.left as usize
    }
}

impl<C> Iterator for Front<'_, C> {
    type Item = C;

    #[inline(always)]
    fn next(&mut self) -> Option<C> {
        *self.left = self.left.checked_sub(1)?;
        self.items.pop_front()
    }
}
