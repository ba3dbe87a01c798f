//! A schedule's state on one world as plain values, for snapshots and saves.

use std::{hash::BuildHasher, sync::OnceLock, time::Duration};

use rustc_hash::FxBuildHasher;
use shred::{ResourceId, World};
use turnstile_dispatcher::internal::Slot;

use super::{Schedule, time::TimeRecord, worlds::PerWorldState};
use crate::system::{Keeper, Memo, Recording, Replay, SystemState};

pub(crate) struct ScheduleRecord {
    pub(crate) has_started: bool,
    pub(crate) leftover: Duration,
    /// In the order of [`Schedule::system_names`].
    pub(crate) systems: Vec<Vec<Memo>>,
}

/// What is worked out once, when a snapshot first asks.
#[derive(Default)]
pub(super) struct Summary(OnceLock<(u64, Vec<(ResourceId, Slot)>)>);

impl Schedule {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The stable names, and last the one under which the schedule's time is kept.
    pub(crate) fn system_names(&self) -> impl Iterator<Item = &str> {
        self.stable_names.iter().map(|(_, name)| name.as_str()).chain(["turnstile::Time"])
    }

    fn summary(&self) -> &(u64, Vec<(ResourceId, Slot)>) {
        self.summary.0.get_or_init(|| {
            let names = (self.name(), Vec::from_iter(self.system_names()));
            let mut written = Vec::new();
            self.plan.steps().iter().for_each(|step| written.extend(step.access().written()));
            written.sort_by_cached_key(|(_, slot)| slot.index());
            written.dedup();
            (FxBuildHasher.hash_one(names), written)
        })
    }

    /// The same for schedules that were built alike.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.summary().0
    }

    /// The storages and resources that its systems say they write.
    pub(crate) fn written(&self) -> &[(ResourceId, Slot)] {
        &self.summary().1
    }

    /// Whether a system of it has an `EventWriter` of the type that has this Rust name.
    pub(crate) fn sends(&self, event: &str) -> bool {
        self.stages.iter().any(|stage| stage.sent.contains(&event))
    }

    /// [`setup`](Self::setup), but no event is kept for its readers before their first frame.
    pub(crate) fn set_up_quietly(&mut self, world: &mut World) {
        self.arrive(world);
    }

    /// Whether its latest frame on the world has left something for the next.
    pub(crate) fn is_unfinished(&mut self, world: &mut World) -> bool {
        let identity = self.arrive(world);
        let mut state = SystemState::default();
        for &position in self.stages.iter().flat_map(|stage| &stage.with_commands) {
            self.plan.work_mut(position).state().report(world, &mut state);
        }
        state.pending_commands > 0 || self.per_world(&identity).unfinished_stage.is_some()
    }

    /// Lists the types of the `Local`s that nothing has been declared of in `uncovered`.
    pub(crate) fn record(
        &mut self,
        world: &mut World,
        keeper: Keeper,
        uncovered: &mut Vec<&'static str>,
    ) -> ScheduleRecord {
        let identity = self.arrive(world);
        let PerWorldState { has_started, leftover, clock, .. } = *self.per_world(&identity);
        let record = |(position, _): &(usize, String)| {
            let mut memos = Vec::new();
            let recording = Recording { world, keeper, memos: &mut memos, uncovered };
            self.plan.work_mut(*position).state().record(recording);
            memos
        };
        let mut systems = Vec::with_capacity(self.stable_names.len() + 1);
        systems.extend(self.stable_names.iter().map(record));
        systems.push(TimeRecord::record(clock.now, world));
        ScheduleRecord { has_started, leftover, systems }
    }

    /// Ends what a frame that was cut short has left, before the world goes back.
    pub(crate) fn prepare_to_replay(&mut self, world: &mut World) {
        let identity = self.arrive(world);
        let per_world = self.per_world(&identity);
        drop(per_world.errors.take());
        per_world.faults.clear();
        if let Some(stage) = per_world.unfinished_stage.take() {
            self.stages[stage].wind_up(&mut self.plan, world);
        }
    }

    /// The world's storages and logs are as they were at the record.
    pub(crate) fn replay(&mut self, world: &mut World, keeper: Keeper, record: &ScheduleRecord) {
        self.replay_part(world, keeper, record, None);
    }

    /// With `only`, no other logs and no storages are.
    pub(crate) fn replay_part(
        &mut self,
        world: &mut World,
        keeper: Keeper,
        record: &ScheduleRecord,
        only: Option<&[ResourceId]>,
    ) {
        let identity = self.arrive(world);
        let per_world = self.per_world(&identity);
        (per_world.has_started, per_world.leftover) = (record.has_started, record.leftover);
        per_world.clock = TimeRecord::replay(record.systems.last().map_or(&[], |it| it), world);
        self.timestep.leftover = record.leftover;
        if record.has_started && !matches!(keeper, Keeper::Snapshot) {
            // The save may be older than the state.
            self.first_states.iter().for_each(|first| first.enter(world));
        }
        for ((position, _), memos) in self.stable_names.iter().zip(&record.systems) {
            let replay = Replay { world, keeper, only, memos: memos.iter().collect() };
            self.plan.work_mut(*position).state().replay(replay);
        }
    }
}
