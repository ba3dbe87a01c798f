//! The replay check, and what it reports.

use std::{error::Error, fmt, sync::Arc};

use shred::World;
use turnstile_storages::internal::HeldPanic;

use super::trace::Tracer;
use crate::{
    entity::{Names, handle::Entity},
    schedule::{Probe, RunError, Schedule},
    snapshot::{Snapshot, SnapshotError},
};

/// Where two runs of one frame first differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The system whose run, commands or events made the difference. `None` if it came about between
    /// systems: in an observer, a lazy update, a deferred creation or deletion, or the caller's own code.
    pub system: Option<String>,
    /// What differs, such as ``component `Hp` ``.
    pub data: String,
    /// The lowest entity for which it does, if the data belongs to entities.
    pub entity: Option<Entity>,
    pub(super) names: Names,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "two runs of one frame first differ in {}", self.data)?;
        self.entity.iter().try_for_each(|&entity| write!(f, ", at {}", self.names.show(entity)))?;
        match &self.system {
            Some(system) => write!(f, ", after system `{system}`")?,
            None => {
                f.write_str(", after observers, deferred work or code outside the schedules")?
            }
        }
        f.write_str(
            ". Look there for a clock, a hash map's order, unseeded chance, state in a closure or a \
             static, or data that is outside the simulation",
        )
    }
}

/// Why a [replay check](check_replay) failed.
#[non_exhaustive]
pub enum ReplayError {
    /// The two runs differ.
    Diverged(Divergence),
    /// The snapshot was not taken, or not restored.
    Snapshot(SnapshotError),
    /// A run failed.
    Run(RunError),
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Diverged(divergence) => divergence.fmt(f),
            Self::Snapshot(error) => error.fmt(f),
            Self::Run(error) => error.fmt(f),
        }
    }
}

impl Error for ReplayError {}

/// Calls `frame`, restores a snapshot from before it, and calls it again. It then names the first
/// system, type and entity in which the two runs differ. The world is left as the second has it.
///
/// `frame` gets the schedules back, and runs them as usual. It compares the entities and all that is
/// [`saved`](crate::storage::Declaration::saved), events and `Local`s too. It copies and hashes the whole world,
/// so it is for tests and debugging. What is outside the simulation happens twice.
///
/// It costs two frames on the usual threads, a copy of the world, two hashes of it, and a hash of the
/// resources at each exclusive step.
///
/// ```
/// # use turnstile_ecs::{snapshot::ReplayError, check_replay, prelude::*};
/// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
/// #[turnstile(saved)]
/// struct Age(u32);
///
/// // No snapshot can reach what a closure holds.
/// let mut year = 0;
/// let grow_old = move |mut ages: WriteStorage<Age>| {
///     year += 1;
///     (&mut ages).join().for_each(|age| age.0 = year);
/// };
/// let mut schedule = Schedule::builder().add(Stage::Update, grow_old.label("grow old")).build()?;
/// let mut world = World::new();
/// let elder = world.spawn(Age(0));
///
/// let outcome = check_replay(&mut world, [&mut schedule], |world, [schedule]| schedule.run(world));
/// let Err(ReplayError::Diverged(found)) = outcome else { panic!() };
/// assert_eq!((found.system.as_deref(), found.entity), (Some("grow old"), Some(elder)));
/// # Ok::<(), turnstile_ecs::schedule::BuildError>(())
/// ```
pub fn check_replay<const N: usize>(
    world: &mut World,
    mut schedules: [&mut Schedule; N],
    mut frame: impl FnMut(&mut World, [&mut Schedule; N]) -> Result<(), RunError>,
) -> Result<(), ReplayError> {
    let start = Snapshot::take(world, lend(&mut schedules)).map_err(ReplayError::Snapshot)?;
    let first = trace(world, &mut schedules, &mut frame)?;
    start.restore(world, lend(&mut schedules)).map_err(ReplayError::Snapshot)?;
    let second = trace(world, &mut schedules, &mut frame)?;
    let Some(found) = first.first_difference(&second) else { return Ok(()) };
    Err(ReplayError::Diverged(Divergence { names: Names::of(world, found.entity), ..found }))
}

fn lend<'a, const N: usize>(schedules: &'a mut [&mut Schedule; N]) -> [&'a mut Schedule; N] {
    schedules.each_mut().map(|schedule| &mut **schedule)
}

fn trace<const N: usize>(
    world: &mut World,
    schedules: &mut [&mut Schedule; N],
    frame: &mut impl FnMut(&mut World, [&mut Schedule; N]) -> Result<(), RunError>,
) -> Result<Arc<Tracer>, ReplayError> {
    let (tracer, mut panic) = (Arc::<Tracer>::default(), HeldPanic::default());
    tracer.after_exclusive_use(world, None);
    schedules.iter_mut().for_each(|schedule| schedule.set_probe(Some(tracer.clone())));
    let outcome = panic.catch(|| frame(world, lend(schedules)));
    schedules.iter_mut().for_each(|schedule| schedule.set_probe(None));
    panic.resume();
    outcome.transpose().map_err(ReplayError::Run)?;
    tracer.after_exclusive_use(world, None);
    Ok(tracer)
}
