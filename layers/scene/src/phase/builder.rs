//! Collects the systems of each phase.

use std::sync::Arc;

use turnstile_ecs::{
    IntoReadOnlySystems, ReadOnlyScheduleBuilder, ScheduleBuilder, rayon::ThreadPool,
};

use super::{Driver, DriverError, Phase};

/// Builds a [`Driver`]. Each method adds to what its phase has, and a phase may stay empty.
#[derive(Default)]
#[must_use = "call `build`"]
pub struct DriverBuilder {
    simulate_a: ScheduleBuilder,
    simulate_b: ScheduleBuilder,
    harvest: ReadOnlyScheduleBuilder,
    boundary: ScheduleBuilder,
}

impl DriverBuilder {
    /// Adds systems, stages or plugins to the schedule of gameplay.
    pub fn simulate_a(self, add: impl FnOnce(ScheduleBuilder) -> ScheduleBuilder) -> Self {
        Self { simulate_a: add(self.simulate_a), ..self }
    }

    /// Adds to the schedule in which physics writes back. With
    /// [`Commands::modify`](turnstile_ecs::Commands::modify), its systems write one component side by side.
    pub fn simulate_b(self, add: impl FnOnce(ScheduleBuilder) -> ScheduleBuilder) -> Self {
        Self { simulate_b: add(self.simulate_b), ..self }
    }

    /// Adds systems that only read the simulation. They put their results in an
    /// [`OutputResource`](turnstile_ecs::OutputResource).
    pub fn harvest<Marker>(self, systems: impl IntoReadOnlySystems<Marker>) -> Self {
        Self { harvest: self.harvest.add(systems), ..self }
    }

    /// Adds to the schedule that ends the frame. It is part of the simulation.
    pub fn boundary(self, add: impl FnOnce(ScheduleBuilder) -> ScheduleBuilder) -> Self {
        Self { boundary: add(self.boundary), ..self }
    }

    /// Runs the systems of every phase inside `pool`. Hooks stay on the calling thread.
    pub fn with_pool(self, pool: Arc<ThreadPool>) -> Self {
        Self {
            simulate_a: self.simulate_a.with_pool(pool.clone()),
            simulate_b: self.simulate_b.with_pool(pool.clone()),
            harvest: self.harvest.with_pool(pool.clone()),
            boundary: self.boundary.with_pool(pool),
        }
    }

    /// Builds the schedules. Those that simulate are named `simulate A`, `simulate B` and `boundary`.
    pub fn build(self) -> Result<Driver, DriverError> {
        let within = |phase| move |source| DriverError { phase, source: Box::new(source) };
        let named = |builder: ScheduleBuilder, phase: Phase| {
            builder.with_name(phase.to_string()).build().map_err(within(phase))
        };
        Ok(Driver {
            simulation: [
                named(self.simulate_a, Phase::SimulateA)?,
                named(self.simulate_b, Phase::SimulateB)?,
                named(self.boundary, Phase::Boundary)?,
            ]
            .into(),
            harvest: self.harvest.build().map_err(within(Phase::Harvest))?.into(),
        })
    }
}
