//! A schedule's state on each world that it has met.
//!
//! The state for the current world lies in the systems themselves, so a frame pays nothing for it.
//! For any other it is *parked* in a cell, which is emptied when either side is dropped.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::World;
use turnstile_dispatcher::internal::Plan;

use super::{
    lost::Lost,
    setup::PluginRecord,
    task::{Errors, Task},
    time::{Clock, OwnClock, Time},
};
use crate::{
    entity::EntitiesRes,
    event::observe::ReactionError,
    system::custom::Stash,
    world::{editor::Editor, registry::Reminders},
};

/// What describes one schedule on one world.
#[derive(Default)]
pub(super) struct PerWorldState {
    /// How many of the schedule's setups have begun, or been left out.
    pub(super) setups_passed: usize,
    pub(super) has_started: bool,
    /// How many of the world's losses of resources it has made up for.
    pub(super) losses_seen: u64,
    /// Time that has passed and is less than a fixed step.
    pub(super) leftover: Duration,
    pub(super) clock: OwnClock,
    /// Those of a frame that was cut short, and of its observers.
    pub(super) errors: Errors,
    pub(super) faults: Vec<ReactionError>,
    /// Why the schedule cannot run here.
    pub(super) refusal: Option<String>,
    /// The stage that was running when the world was taken away, and is still to be wound up.
    pub(super) unfinished_stage: Option<usize>,
    systems: Stash,
}

impl PerWorldState {
    #[inline]
    pub(super) fn follow_restarts(&mut self, restarts: u64) {
        if self.clock.follow(restarts) {
            self.leftover = Duration::ZERO;
        }
    }
}

type Cell = Mutex<Option<PerWorldState>>;

/// The resource by which schedules know a world. It also stands for the entities: with new ones, it
/// is a new world.
pub(super) struct WorldSchedules {
    pub(super) world_id: u64,
    entities: Weak<Reminders>,
    cells: Vec<Weak<Cell>>,
    pub(super) plugins: PluginRecord,
    pub(super) lost: Lost,
    /// What `Time` shows, for a frame that cannot look while another thread may hold that.
    pub(super) shown_clock: Clock,
    /// How often `Time` has been found restarted.
    pub(super) restarts: u64,
}

impl WorldSchedules {
    #[inline]
    pub(super) fn of(world: &mut World) -> &mut Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let entities = Arc::downgrade(&Editor::new(world).entities().registry.reminders);
        if !world.get_mut::<Self>().is_some_and(|schedules| schedules.entities.ptr_eq(&entities)) {
            world.insert(Self {
                world_id: NEXT_ID.fetch_add(1, Relaxed),
                entities,
                cells: Vec::new(),
                plugins: PluginRecord::default(),
                lost: Lost::default(),
                shown_clock: Clock::default(),
                restarts: 0,
            });
        }
        world.get_mut().expect("it has just been inserted")
    }

    /// The world's id, if a schedule has been there.
    pub(super) fn id_of(world: &World) -> Option<u64> {
        let (schedules, entities) =
            world.try_fetch::<Self>().zip(world.try_fetch::<EntitiesRes>())?;
        (schedules.entities.as_ptr() == Arc::as_ptr(&entities.registry.reminders))
            .then_some(schedules.world_id)
    }

    /// Has the world's `Time` show this clock, which first follows any restart.
    pub(super) fn show(world: &mut World, clock: &mut OwnClock) {
        let Some(time) = world.get_mut::<Time>() else { return };
        let found = std::mem::replace(&mut time.clock, clock.now);
        let Some(schedules) = world.get_mut::<Self>() else { return };
        let restarts = schedules.look_at(found);
        schedules.shown_clock = clock.now;
        if restarts != clock.restarts {
            clock.follow(restarts);
            Self::show(world, clock);
        }
    }

    /// Counts a restart if `Time` has had one since the last look, and returns the count.
    #[inline]
    pub(super) fn look_at(&mut self, found: Clock) -> u64 {
        if found.is_restart_of(&self.shown_clock) {
            (self.restarts, self.shown_clock) = (self.restarts + 1, found);
        }
        self.restarts
    }

    pub(super) fn entities(&self) -> Weak<Reminders> {
        self.entities.clone()
    }
}

impl Drop for WorldSchedules {
    fn drop(&mut self) {
        for cell in self.cells.iter().filter_map(Weak::upgrade) {
            // Commands are the user's values, so they are dropped outside the lock.
            let per_world = cell.lock().take();
            drop(per_world);
        }
    }
}

#[derive(Default)]
pub(super) struct Worlds {
    cells: FxHashMap<u64, Arc<Cell>>,
    current: Option<(u64, PerWorldState)>,
}

impl Worlds {
    /// Makes sure that the schedule has a cell for this world.
    #[inline]
    pub(super) fn attach(&mut self, schedules: &mut WorldSchedules) {
        if self.current.as_ref().is_none_or(|(id, _)| *id != schedules.world_id) {
            self.attach_anew(schedules);
        }
    }

    #[cfg_attr(not(feature = "parallel"), expect(clippy::arc_with_non_send_sync))]
    fn attach_anew(&mut self, schedules: &mut WorldSchedules) {
        // Each list is swept before it would grow, so many worlds or schedules cost in proportion.
        if self.cells.len() == self.cells.capacity() {
            self.cells.retain(|_, cell| Arc::weak_count(cell) > 0);
        }
        if schedules.cells.len() == schedules.cells.capacity() {
            schedules.cells.retain(|cell| cell.strong_count() > 0);
        }
        self.cells.entry(schedules.world_id).or_insert_with(|| {
            let cell = Arc::new(Cell::default());
            schedules.cells.push(Arc::downgrade(&cell));
            cell
        });
    }

    /// Puts the state for a world into the systems. Returns `None` if the schedule has not been there.
    #[inline]
    pub(super) fn enter(
        &mut self,
        world_id: u64,
        plan: &mut Plan<Task>,
    ) -> Option<&mut PerWorldState> {
        if self.current.as_ref().is_none_or(|(id, _)| *id != world_id) {
            let mut per_world = self.cells.get(&world_id)?.lock().take().unwrap_or_default();
            self.park(plan);
            swap(plan, plan.all(), &mut per_world.systems);
            self.current = Some((world_id, per_world));
        }
        self.current.as_mut().map(|(_, per_world)| per_world)
    }

    /// Takes the current world's state out of the systems.
    pub(super) fn park(&mut self, plan: &mut Plan<Task>) {
        let Some((world_id, mut per_world)) = self.current.take() else { return };
        swap(plan, plan.all(), &mut per_world.systems);
        if let Some(cell) = self.cells.get(&world_id).filter(|cell| Arc::weak_count(cell) > 0) {
            *cell.lock() = Some(per_world);
        }
    }
}

pub(super) fn swap(plan: &mut Plan<Task>, steps: std::ops::Range<usize>, stash: &mut Stash) {
    stash.rewind();
    steps.for_each(|position| plan.work_mut(position).state().swap_world(stash));
}
