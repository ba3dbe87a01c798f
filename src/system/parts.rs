//! What is done with all the parts of one system's state.

use shred::World;
use turnstile_storages::internal::HeldPanic;

use super::{
    Recording, Replay, SystemState,
    custom::{Editor, Part, Stash, each_part},
};

/// A system, with the state of its parameters. The frame calls the provided methods often, and
/// reaches the parts through them with no further dynamic call.
pub(crate) trait HasParts {
    fn parts(&mut self, _visit: &mut dyn FnMut(Part<'_>)) {}

    fn has_pending(&mut self) -> bool {
        let mut has_any = false;
        each_part!(self, Deferred(part) => has_any |= part.has_pending());
        has_any
    }

    fn apply(&mut self, editor: &mut Editor<'_>) {
        each_part!(self, Deferred(part) => part.apply(editor));
    }

    fn publish(&mut self, world: &mut World) {
        each_part!(self, Events(part) => part.publish(world));
    }
}

impl dyn HasParts + '_ {
    /// Applies whatever does not panic, where there is no next frame to leave it to.
    pub(crate) fn apply_all(&mut self, world: &mut World, panic: &mut HeldPanic) {
        each_part!(self, Deferred(part) => while let pending @ 1.. = part.pending() {
            if panic.catch(|| part.apply(&mut Editor::new(world))).is_some() {
                break;
            }
            if part.pending() >= pending {
                part.discard();
                break;
            }
        });
    }

    pub(crate) fn swap_world(&mut self, stash: &mut Stash) {
        self.parts(&mut |part| match part {
            Part::PerWorld(part) => part.swap_world(stash),
            Part::Deferred(part) => part.swap_world(stash),
            _ => {}
        });
    }

    pub(crate) fn report(&mut self, world: &World, state: &mut SystemState) {
        each_part!(self, Deferred(part) => state.pending_commands += part.pending());
        each_part!(self, Events(part) => state.unread_events += part.unread(world));
    }

    pub(crate) fn record(&mut self, mut recording: Recording<'_>) {
        each_part!(self, Rewound(part) => part.record(&mut recording));
    }

    pub(crate) fn replay(&mut self, mut replay: Replay<'_>) {
        each_part!(self, Rewound(part) => part.replay(&mut replay));
        each_part!(self, Deferred(part) => part.discard());
    }
}
