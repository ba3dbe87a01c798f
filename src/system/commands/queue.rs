//! The one queue behind `LazyUpdate` and `Commands`.
//!
//! Each type of command has a shelf, on which its values lie unboxed. A log of streaks keeps one
//! first-in first-out order across the shelves.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
    hash::BuildHasher,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use rustc_hash::FxBuildHasher;
use shred::World;
use turnstile_dispatcher::MaybeSend;

use crate::world::editor::Editor;

/// Something that can be queued.
pub(super) trait Command: MaybeSend + Sized + 'static {
    /// Applies one or more of the commands of this type that are at the front of the queue.
    fn apply(applying: &mut Applying<'_, '_>);
}

trait Items: Any + MaybeSend {
    fn append_from(&mut self, other: &mut dyn Items);
    fn new_like(&self) -> Box<dyn Items>;
}

impl<C: Command> Items for VecDeque<C> {
    fn append_from(&mut self, other: &mut dyn Items) {
        self.append((other as &mut dyn Any).downcast_mut().expect("shelves are matched by type"));
    }

    fn new_like(&self) -> Box<dyn Items> {
        Box::new(Self::new())
    }
}

struct Shelf {
    /// `items` is a `VecDeque` of this type.
    command: TypeId,
    items: Box<dyn Items>,
    apply: fn(&mut Applying<'_, '_>),
}

impl Shelf {
    #[inline(always)]
    fn items<C: Command>(&mut self) -> Option<&mut VecDeque<C>> {
        let items: *mut dyn Items = &mut *self.items;
        // SAFETY: `command` says that this is the box's type. `downcast_mut` would cost a call.
        (self.command == TypeId::of::<C>()).then(|| unsafe { &mut *items.cast() })
    }
}

/// Neighbouring commands of one type.
struct Streak {
    shelf: u32,
    left: u32,
}

const HINTS: usize = 128;

/// For each hash of a type, the shelf where that type was last found.
struct Hints([u8; HINTS]);

impl Default for Hints {
    fn default() -> Self {
        Self([0; HINTS])
    }
}

#[derive(Default)]
pub struct Queue {
    shelves: Vec<Shelf>,
    hints: Hints,
    streaks: VecDeque<Streak>,
}

impl Queue {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.streaks.is_empty()
    }

    pub(super) fn ends_with<C: Command>(&self) -> bool {
        let last = self.streaks.back().map(|streak| &self.shelves[streak.shelf as usize]);
        last.is_some_and(|shelf| shelf.command == TypeId::of::<C>())
    }

    pub(super) fn len(&self) -> usize {
        self.streaks.iter().map(|streak| streak.left as usize).sum()
    }

    /// Returns the command where it lies.
    // Out of line, or the caller's closure grows too large to be inlined into the join loop.
    #[inline(never)]
    pub(super) fn push<C: Command>(&mut self, command: C) -> &mut C {
        let shelf = self.shelf(TypeId::of::<C>(), || Shelf {
            command: TypeId::of::<C>(),
            items: Box::new(VecDeque::<C>::new()),
            apply: C::apply,
        });
        self.lengthen(shelf, 1);
        let items = self.shelves[shelf as usize].items().expect("shelves are matched by type");
        items.push_back(command);
        items.back_mut().expect("it has just been pushed")
    }

    #[inline(always)]
    fn shelf(&mut self, command: TypeId, new_shelf: impl FnOnce() -> Shelf) -> u32 {
        // A constant, once this is inlined.
        let place = FxBuildHasher.hash_one(command) as usize % HINTS;
        let hint = self.hints.0[place];
        if self.shelves.get(usize::from(hint)).is_some_and(|shelf| shelf.command == command) {
            return hint.into();
        }
        let shelf = self.position(command).unwrap_or_else(|| self.add(new_shelf()));
        self.hints.0[place] = shelf as u8;
        shelf
    }

    fn position(&self, command: TypeId) -> Option<u32> {
        self.shelves.iter().position(|shelf| shelf.command == command).map(|shelf| shelf as u32)
    }

    #[cold]
    fn add(&mut self, shelf: Shelf) -> u32 {
        self.shelves.push(shelf);
        self.shelves.len() as u32 - 1
    }

    /// Puts all of `other` behind what is queued here.
    #[cfg_attr(not(feature = "parallel"), expect(dead_code))]
    pub(super) fn append(&mut self, mut other: Self) {
        let adopt = |theirs: &mut Shelf| {
            let shelf =
                self.shelf(theirs.command, || Shelf { items: theirs.items.new_like(), ..*theirs });
            self.shelves[shelf as usize].items.append_from(&mut *theirs.items);
            shelf
        };
        let shelves: Vec<_> = other.shelves.iter_mut().map(adopt).collect();
        for streak in other.streaks {
            // Streaks are joined, so that they do not depend on how the work was split.
            self.lengthen(shelves[streak.shelf as usize], streak.left);
        }
    }

    #[inline(always)]
    fn lengthen(&mut self, shelf: u32, count: u32) {
        match self.streaks.back_mut() {
            Some(streak) if streak.shelf == shelf && streak.left <= u32::MAX - count => {
                streak.left += count;
            }
            _ => self.streaks.push_back(Streak { shelf, left: count }),
        }
    }

    /// Applies every command in turn. After a panic, those not yet begun stay queued.
    ///
    /// A queue that lives in the world is passed with `swap_home`, which swaps it with the one
    /// there. It goes home while a closure runs, since that may add to it or apply it.
    pub(super) fn apply(
        &mut self,
        editor: &mut Editor<'_>,
        swap_home: Option<fn(&mut World, &mut Self)>,
    ) {
        let mut applying = Applying { queue: self, editor, swap_home };
        while let Some(streak) = applying.queue.streaks.front() {
            match streak.left {
                0 => _ = applying.queue.streaks.pop_front(),
                _ => (applying.queue.shelves[streak.shelf as usize].apply)(&mut applying),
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
    /// The commands of the front streak, and the world to apply them to.
    #[inline(always)]
    pub(super) fn front<C: Command>(&mut self) -> (Front<'_, C>, &mut Editor<'w>) {
        let streak = self.queue.streaks.front_mut().expect("a streak is being applied");
        let items =
            self.queue.shelves[streak.shelf as usize].items().expect("shelves are matched by type");
        (Front { items, left: &mut streak.left }, self.editor)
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

/// Takes the commands of one streak out of the queue, one at a time.
pub(super) struct Front<'a, C> {
    items: &'a mut VecDeque<C>,
    left: &'a mut u32,
}

impl<C> Front<'_, C> {
    #[inline(always)]
    pub(super) fn next_if(&mut self, wanted: impl FnOnce(&C) -> bool) -> Option<C> {
        self.items.front().is_some_and(wanted).then(|| self.next())?
    }

    /// All that are left. Relations act after a whole batch of deletions, so where a batch ends must
    /// not depend on how the commands lie in memory.
    pub(super) fn peek_all(&mut self) -> &[C] {
        &self.items.make_contiguous()[..*self.left as usize]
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
