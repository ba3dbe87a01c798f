//! One frame: its beginning, its stages, and what is put right if it is cut short.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    time::Duration,
};

use shred::World;
use turnstile_dispatcher::internal::{Access, Work};

use super::{
    RunError, Schedule, Stage,
    host::{Host, Identity, Interruption, Way},
    time::{OwnClock, Time},
    worlds::{PerWorldState, WorldSchedules, swap},
};
use crate::{
    entity::fetch_entities,
    event::{
        self,
        observe::{ReactionError, react},
    },
    system::{
        commands::LazyUpdate,
        custom::{Stash, each_part},
        report_to_trace,
    },
    world::{declare::meet_resources, editor::Editor, registry::Maintenance},
};

impl Schedule {
    /// Without `elapsed`, the frame is as long as one fixed step.
    pub(super) fn frame(
        &mut self,
        mut way: Way<'_>,
        elapsed: Option<Duration>,
    ) -> Result<(), RunError> {
        let mut faults = Vec::new();
        let begun = way.exclusively(|world| self.begin_frame(world, elapsed, &mut faults))??;
        let Some((identity, clock)) = begun else { return self.take_errors(faults) };
        let elapsed = clock.map(|clock| clock.now.delta).or(elapsed);
        let mut stage = 0;
        let mut host = Host {
            way,
            identity,
            clock,
            faults,
            #[cfg(feature = "save")]
            probe: self.probe.clone(),
        };
        let outcome =
            catch_unwind(AssertUnwindSafe(|| self.run_stages(&mut host, elapsed, &mut stage)));
        if !matches!(outcome, Ok(Ok(()))) {
            self.wind_up(&mut host, stage);
        }
        match outcome {
            Ok(Ok(()) | Err(Interruption::WorldReplaced)) => self.take_errors(host.faults),
            Ok(Err(Interruption::Refused(error))) => {
                self.keep_errors(host);
                Err(error)
            }
            Err(payload) => {
                self.keep_errors(host);
                // The commands that are left go when their world does.
                self.worlds.park(&mut self.plan);
                resume_unwind(payload)
            }
        }
    }

    /// Leaves the errors of a frame that was cut short to the next one on its world.
    #[cold]
    fn keep_errors(&mut self, host: Host<'_>) {
        let errors = self.errors.take();
        let per_world = self.per_world(&host.identity);
        per_world.errors.append(errors);
        per_world.faults.extend(host.faults);
    }

    pub(super) fn report_with_next_frame(&mut self, world: &mut World, faults: Vec<ReactionError>) {
        let identity = self.arrive(world);
        self.per_world(&identity).faults.extend(faults);
    }

    pub(super) fn per_world(&mut self, identity: &Identity) -> &mut PerWorldState {
        self.worlds
            .enter(identity.world_id, &mut self.plan)
            .expect("the schedule is attached to the world")
    }

    /// Puts this world's state into the systems, and lets them create what they need.
    pub(super) fn arrive(&mut self, world: &mut World) -> Identity {
        let found = world.get_mut::<Time>().map(|time| time.clock);
        let schedules = WorldSchedules::of(world);
        self.worlds.attach(schedules);
        let restarts = found.map_or(schedules.restarts, |found| schedules.look_at(found));
        let identity = Identity { world_id: schedules.world_id, entities: schedules.entities() };
        let losses = schedules.lost.times;
        let per_world = self.per_world(&identity);
        per_world.follow_restarts(restarts);
        let PerWorldState { has_started, leftover, losses_seen, .. } = *per_world;
        per_world.losses_seen = losses;
        self.timestep.leftover = leftover;
        if self.set_up_for != Some(identity.world_id) {
            self.set_up_for = None;
            Editor::new(world).resource(LazyUpdate::default);
            meet_resources(world);
            self.run_setups(world, &identity);
            fetch_entities(world).registry.meet_resources_of_setup(world);
            self.set_up_systems(world, has_started, |_| true);
            meet_resources(world);
            self.set_up_for = Some(identity.world_id);
            if !has_started && let Err(missing) = self.missing_declarations(world) {
                log::warn!("{missing}");
            }
        } else if losses_seen != losses {
            self.replace_lost_resources(world, has_started);
        }
        identity
    }

    /// Sets up those of the systems that are still to run and whose data `is_due` accepts.
    pub(super) fn set_up_systems(
        &mut self,
        world: &mut World,
        has_started: bool,
        is_due: impl Fn(&Access) -> bool,
    ) {
        let stages = self.stages.iter().filter(|plan| plan.still_runs(has_started));
        for position in stages.flat_map(|plan| plan.steps.clone()) {
            if is_due(self.plan.steps()[position].access()) {
                self.plan.work_mut(position).setup(world);
            }
        }
    }

    #[cold]
    fn run_setups(&mut self, world: &mut World, identity: &Identity) {
        for position in self.per_world(identity).setups_passed..self.setups.len() {
            // Counted first: one that has panicked halfway must not do its first half again.
            self.per_world(identity).setups_passed += 1;
            let setup = &mut self.setups[position];
            let plugins = &mut WorldSchedules::of(world).plugins;
            if let Some(refusal) = setup.clash(plugins) {
                self.per_world(identity).refusal.get_or_insert(refusal);
            } else if setup.claim(plugins) {
                setup.run(world);
                assert!(
                    identity.check(&mut Editor::new(world)).is_ok(),
                    "{} replaced the world, so it would be due again on the new one. Replace the \
                     world before the schedule runs, or in an exclusive system",
                    setup.name()
                );
            }
        }
    }

    /// Returns `None` if an observer has replaced the world.
    fn begin_frame(
        &mut self,
        world: &mut World,
        elapsed: Option<Duration>,
        faults: &mut Vec<ReactionError>,
    ) -> Result<Option<(Identity, Option<OwnClock>)>, RunError> {
        let identity = self.arrive(world);
        let refusal = self.per_world(&identity).refusal.clone();
        let mistake = || Editor::new(world).entities().registry.mistaken_resource();
        if let Some(detail) = refusal.or_else(mistake) {
            return Err(RunError::Setup { detail });
        }
        let PerWorldState { has_started, errors, faults: left, unfinished_stage, .. } =
            self.per_world(&identity);
        std::mem::swap(faults, left);
        let (has_started, errors) = (*has_started, errors.take());
        if let Some(stage) = unfinished_stage.take() {
            self.stages[stage].wind_up(&mut self.plan, world);
        }
        self.errors.append(errors);
        let mut editor = Editor::new(world);
        editor.count_frame();
        editor.do_maintenance();
        if editor.entities().registry.reminders.has_any(Maintenance::React) {
            faults.append(&mut self.react_before_frame(&mut editor, has_started));
            if identity.check(&mut editor).is_err() {
                return Ok(None);
            }
        }
        // After the observers, so that they see the same time under `run_observers`.
        let clock = self.advance_clock(world, &identity, elapsed);
        for stage in self.stages.iter().filter(|plan| plan.still_runs(has_started)) {
            stage.begin_frame(&mut self.plan, world);
        }
        event::begin_frame(world);
        self.plan.begin_frame();
        #[cfg(feature = "save")]
        self.probe.iter().for_each(|probe| probe.after_exclusive_use(world, None));
        report_to_trace!(world, Upkeep);
        Ok(Some((identity, clock)))
    }

    fn react_before_frame(
        &mut self,
        editor: &mut Editor<'_>,
        has_started: bool,
    ) -> Vec<ReactionError> {
        // The observers may send events, after which earlier ones are no longer fresh.
        self.listen(editor.world(), has_started);
        react(editor, |_| ())
    }

    /// Runs the observers for what has happened since the last frame, as the next frame would before its first
    /// system. That frame comes out the same, and returns their errors.
    ///
    /// Unlike `maintain`, it leaves lazy updates and deferred deletions to the frame.
    pub fn run_observers(&mut self, world: &mut World) {
        let identity = self.arrive(world);
        let (has_started, mut editor) = (self.per_world(&identity).has_started, Editor::new(world));
        if editor.entities().registry.reminders.has_any(Maintenance::React) {
            let faults = self.react_before_frame(&mut editor, has_started);
            self.report_with_next_frame(world, faults);
        }
    }

    /// Has events kept for the readers that are still to run.
    pub(super) fn listen(&mut self, world: &mut World, has_started: bool) {
        for stage in self.stages.iter().filter(|plan| plan.still_runs(has_started)) {
            stage.listen(&mut self.plan, world);
        }
    }

    fn advance_clock(
        &mut self,
        world: &mut World,
        identity: &Identity,
        elapsed: Option<Duration>,
    ) -> Option<OwnClock> {
        let (time, step) =
            (world.get_mut::<Time>().filter(|_| self.has_clock)?, self.timestep.step);
        let pace = time.pace(self.continues_frames);
        let was_in_this_frame = self.continues_frames && time.clock.is_at_zero();
        let clock = &mut self.per_world(identity).clock;
        clock.now.begin_frame(elapsed.unwrap_or(step), step, pace);
        if std::mem::take(&mut clock.has_restarted) && was_in_this_frame {
            clock.now.restart();
        }
        WorldSchedules::show(world, clock);
        Some(*clock)
    }

    /// Leaves the position of the latest stage in `reached`.
    fn run_stages(
        &mut self,
        host: &mut Host<'_>,
        elapsed: Option<Duration>,
        reached: &mut usize,
    ) -> Result<(), Interruption> {
        let fixed_steps = elapsed.map_or(1, |elapsed| self.timestep.advance(elapsed));
        let per_world = self.worlds.enter(host.identity.world_id, &mut self.plan);
        let per_world = per_world.expect("the schedule is attached to the world");
        if host.clock.is_none_or(|it| !it.now.is_at_zero()) {
            per_world.leftover = self.timestep.leftover;
        }
        per_world.has_started |=
            self.stages.first().is_none_or(|first| first.root != Stage::Startup);
        let mut next = 0;
        for stages in self.stages.chunk_by(|one, other| one.root == other.root) {
            let (root, positions) = (stages[0].root, next..next + stages.len());
            next = positions.end;
            let runs = match root {
                Stage::Startup if per_world.has_started => continue,
                Stage::Fixed => fixed_steps,
                _ => 1,
            };
            let is_timed_step = root == Stage::Fixed && host.clock.is_some();
            for _ in 0..runs {
                if is_timed_step {
                    host.clock.iter().for_each(|it| per_world.follow_restarts(it.restarts));
                    per_world.clock.now.begin_fixed_step();
                    host.show(per_world.clock)?;
                }
                for (position, stage) in positions.clone().zip(stages) {
                    *reached = position;
                    stage.run(&mut self.plan, host)?;
                }
            }
            if is_timed_step && std::mem::take(&mut per_world.clock.now.is_in_fixed_step) {
                host.clock.iter().for_each(|it| per_world.follow_restarts(it.restarts));
                host.show(per_world.clock)?;
            }
            if root == Stage::Startup {
                per_world.has_started = true;
                // Their cursors would keep events and removals that they will never read.
                let steps = 0..stages[stages.len() - 1].steps.end;
                swap(&mut self.plan, steps, &mut Stash::default());
            }
        }
        Ok(())
    }

    #[cold]
    fn wind_up(&mut self, host: &mut Host<'_>, reached: usize) {
        let Some(stage) = self.stages.get(reached) else { return };
        for &position in &stage.with_events {
            each_part!(self.plan.work_mut(position).work, Events(part) => part.let_go());
        }
        let outcome = host.exclusively(|world, identity, _| {
            identity.check(&mut Editor::new(world)).map(|()| stage.wind_up(&mut self.plan, world))
        });
        if outcome.is_err() {
            // It is all kept for as long as that world lives, in case it comes back.
            self.per_world(&host.identity).unfinished_stage = Some(reached);
            self.worlds.park(&mut self.plan);
        }
    }

    fn take_errors(&mut self, faults: Vec<ReactionError>) -> Result<(), RunError> {
        let mut errors = self.errors.take();
        if errors.is_empty() && faults.is_empty() {
            return Ok(());
        }
        errors.sort_by_cached_key(|(position, _)| *position);
        // A system may fail in the same way in each fixed step.
        errors.dedup_by_key(|(position, source)| (*position, source.to_string()));
        let name = |position: usize| self.plan.steps()[position].name().to_owned();
        RunError::gather(errors.into_iter().map(|(at, source)| (name(at), source)), faults)
    }
}
