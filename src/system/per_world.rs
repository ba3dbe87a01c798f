//! The part of a system's state that describes it on one world.

use std::any::Any;

use turnstile_dispatcher::MaybeSend;

trait Kept: Any + MaybeSend {}

impl<T: Any + MaybeSend> Kept for T {}

/// What a schedule's systems keep for a world while they are at work on another.
#[derive(Default)]
pub struct Stash {
    /// In the order in which the systems swap them, which never changes.
    kept: Vec<Box<dyn Kept>>,
    next: usize,
}

impl Stash {
    /// Exchanges `state` for the next thing kept, or for a default if there is none.
    pub fn swap<T: Default + MaybeSend + 'static>(&mut self, state: &mut T) {
        let all = &mut self.kept;
        if self.next == all.len() {
            all.push(Box::new(T::default()));
        }
        let kept: &mut dyn Any = &mut *all[self.next];
        std::mem::swap(kept.downcast_mut().expect("the order of swaps never changes"), state);
        self.next += 1;
    }

    pub(crate) fn rewind(&mut self) {
        self.next = 0;
    }
}

/// Where one system stands on one world. Part of a [`ScheduleState`](crate::schedule::ScheduleState).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemState {
    /// Its stable name: its first label, or else its own name. Where systems would share one, the
    /// later ones in the order of writing end in `#2`, `#3` and so on.
    pub name: String,
    /// How many of its commands have not applied, because a panic cut their frame short.
    pub pending_commands: usize,
    /// How many events are kept for its readers.
    pub unread_events: usize,
}
