//! Gives systems their default resources back, after a world has gone back to before it had them.

use shred::World;
use turnstile_dispatcher::internal::{Access, Slot};

use super::{Schedule, worlds::WorldSchedules};
use crate::{event::observe::Observers, world::registry::Subject};

/// The resources that restores and loads have taken from one world, because they were newer.
#[derive(Default)]
pub(super) struct Lost {
    slots: Vec<Slot>,
    /// How often that has happened.
    pub(super) times: u64,
}

fn uses_any(access: &Access, slots: &[Slot]) -> bool {
    access.slots().any(|(slot, _)| slots.contains(&slot))
}

/// Has whatever uses these resources set up again: observers now, and systems before their next frame.
pub(crate) fn note_lost_resources(world: &mut World, observers: &Observers, gone: &[&Subject]) {
    if gone.is_empty() {
        return;
    }
    let slots = Vec::from_iter(gone.iter().map(|it| Slot::named(it.id.clone(), it.rust_name)));
    observers.iter().filter(|it| uses_any(&it.access, &slots)).for_each(|it| it.init(world));
    let lost = &mut WorldSchedules::of(world).lost;
    lost.slots.retain(|slot| !slots.contains(slot));
    lost.slots.extend(slots);
    lost.times += 1;
}

impl Schedule {
    #[cold]
    pub(super) fn replace_lost_resources(&mut self, world: &mut World, has_started: bool) {
        let slots = WorldSchedules::of(world).lost.slots.clone();
        self.set_up_systems(world, has_started, |access| uses_any(access, &slots));
    }
}
