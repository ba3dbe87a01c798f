//! Taking a snapshot, and restoring all of it.

use std::{any::Any, fmt, sync::Arc};

use hibitset::BitSet;
use shred::World;
use turnstile_storages::internal::HeldPanic;

use super::{
    SnapshotError,
    tracker::{SharedTracker, Tracker, tracker_of},
};
use crate::{
    entity::EntitiesImage,
    event::observe::{Observers, record_observers, replay_observers},
    join::group,
    schedule::{Schedule, ScheduleRecord, note_lost_resources},
    snapshot::image::Chunks,
    system::{Keeper, Memo, commands::LazyUpdate},
    world::{
        WorldExt,
        declare::declare_built_ins,
        editor::Editor,
        registry::{Arrival, Coverage, Kept, Restore, Role, Subject},
    },
};

/// A world and its schedules at one moment. After a restore, the same inputs give the same frames,
/// handles included.
///
/// It holds the entities, relations and states, the types that are [`rewound`](crate::storage::Declaration::rewound),
/// and where the schedules' systems stand. It shares with the world's other snapshots whatever did not
/// change between them, so only the first one copies everything. Cloning it copies nothing.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component, Clone)]
/// #[turnstile(rewound)]
/// struct Fuel(u32);
///
/// fn burn(entities: Entities, mut tanks: WriteStorage<Fuel>, mut commands: Commands) {
///     for (rocket, fuel) in (&entities, &mut tanks).join() {
///         fuel.0 -= 1;
///         if fuel.0 == 0 {
///             commands.delete(rocket);
///         }
///     }
/// }
///
/// let mut schedule = Schedule::builder().add(Stage::Update, burn).build()?;
/// let mut world = World::new();
/// let rocket = world.spawn(Fuel(1));
///
/// let launch = Snapshot::take(&mut world, [&mut schedule])?;
/// schedule.run(&mut world)?;
/// assert!(!world.is_alive(rocket));
///
/// launch.restore(&mut world, [&mut schedule])?;
/// assert_eq!(world.read_storage::<Fuel>().get(rocket).unwrap().0, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Snapshot(pub(super) Arc<Contents>);

pub(super) struct Contents {
    pub(super) tracker: SharedTracker,
    pub(super) entities: EntitiesImage,
    subjects: Arc<[Subject]>,
    /// One for each subject.
    images: Vec<Option<Box<dyn Kept>>>,
    groups: Vec<Chunks>,
    /// Each with its fingerprint.
    schedules: Vec<(u64, ScheduleRecord)>,
    observers: Vec<Vec<Memo>>,
    frames: u64,
}

/// A type that is to be restored, and its image.
type Due<'a> = (&'a Subject, Option<&'a dyn Any>);

/// Brings the world to rest, and returns its observers.
pub(crate) fn settle(world: &mut World) -> Result<Observers, SnapshotError> {
    Editor::new(world).idle_observers().ok_or(SnapshotError::InsideObserver)?;
    world.maintain();
    declare_built_ins(world);
    crate::schedule::declare_time_and_conditions(world);
    let mut editor = Editor::new(world);
    editor.adopt_strangers();
    editor.idle_observers().ok_or(SnapshotError::InsideObserver)
}

impl Snapshot {
    /// Takes one of a world, with the schedules that simulate it: `[]` if there are none.
    ///
    /// It first sets the schedules up and calls `maintain`, which after a frame has nothing to do.
    #[cfg_attr(not(feature = "parallel"), expect(clippy::arc_with_non_send_sync))]
    pub fn take<'s>(
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<Self, SnapshotError> {
        Contents::of(world, &mut Vec::from_iter(schedules)).map(|contents| Self(Arc::new(contents)))
    }

    /// Whether any snapshot of this world is alive.
    pub fn exists_of(world: &mut World) -> bool {
        Arc::strong_count(&tracker_of(world)) > 1
    }

    /// Puts the world and the schedules back, any number of times and in any order of snapshots.
    ///
    /// Hooks, journals, `ChangeReader`s and the systems of other schedules see one more change. The
    /// rewound systems and the observers see none, and queued work is dropped.
    ///
    /// # Panics
    /// If a hook, a `clone` or a `drop` does. The rest is restored first.
    pub fn restore<'s>(
        &self,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<(), SnapshotError> {
        self.0.restore(world, &mut Vec::from_iter(schedules))
    }
}

impl Contents {
    fn of(world: &mut World, schedules: &mut [&mut Schedule]) -> Result<Self, SnapshotError> {
        if schedules.iter_mut().any(|schedule| schedule.is_unfinished(world)) {
            return Err(SnapshotError::UnfinishedFrame);
        }
        let (observers, mut locals) = (settle(world)?, Vec::new());
        let record = |it: &mut &mut Schedule| {
            (it.fingerprint(), it.record(world, Keeper::Snapshot, &mut locals))
        };
        let records = schedules.iter_mut().map(record).collect();
        let memos = record_observers(world, &observers, Keeper::Snapshot, &mut locals);

        let shared = tracker_of(world);
        let mut guard = shared.lock();
        let Tracker { entities, types, groups, audit } = &mut *guard;
        let mut editor = Editor::new(world);
        let registry = &editor.entities().registry;
        let (subjects, frames) = (registry.subjects(), registry.frames);
        groups.resize_with(registry.groups.all().len(), Chunks::default);
        audit.check(world, &subjects, (schedules, &observers), &locals)?;

        for (number, latest) in groups.iter_mut().enumerate() {
            *latest = group::with_order(world, number, |order| latest.next(order));
        }
        let capture = |Subject { id, facts, .. }: &Subject| match facts.coverage {
            Coverage::Rewound(it) => (it.capture)(world, id, types.entry(id.clone()).or_default()),
            _ => None,
        };
        let (images, groups) = (subjects.iter().map(capture).collect(), groups.clone());
        let entities = Editor::new(world).entities().capture(entities);
        drop(guard);
        let (tracker, schedules, observers) = (shared, records, memos);
        Ok(Self { tracker, entities, subjects, images, groups, schedules, observers, frames })
    }

    pub(super) fn check_world(&self, world: &mut World) -> Result<(), SnapshotError> {
        Arc::ptr_eq(&tracker_of(world), &self.tracker)
            .then_some(())
            .ok_or(SnapshotError::OtherWorld)
    }

    /// The image of a type, or `Some(None)` if the world had nothing of it. It is `None` if the type was
    /// not covered. `hint` is where the subject may be.
    fn image_of(&self, subject: &Subject, hint: usize) -> Option<Option<&dyn Any>> {
        let is_at =
            |position: &usize| self.subjects.get(*position).is_some_and(|it| it.id == subject.id);
        let Some(position) = [hint].into_iter().chain(0..self.subjects.len()).find(is_at) else {
            // A resource may have been there before a call declared it. The others are enrolled with
            // their first value.
            let can_go = subject.facts.is_linked && subject.facts.arrival != Arrival::WithSetup;
            let was_absent = can_go || !matches!(subject.role, Role::Resource);
            return was_absent.then_some(None);
        };
        let was_rewound = matches!(self.subjects[position].facts.coverage, Coverage::Rewound(_));
        was_rewound.then(|| self.images[position].as_deref().map(|image| image as &dyn Any))
    }

    /// Each schedule's record.
    fn records_of(&self, schedules: &[&mut Schedule]) -> Option<Vec<&ScheduleRecord>> {
        let mut left: Vec<_> = self.schedules.iter().collect();
        let record = |schedule: &&mut Schedule| {
            let position = left.iter().position(|(print, _)| *print == schedule.fingerprint())?;
            Some(&left.remove(position).1)
        };
        schedules.iter().map(record).collect::<Option<_>>().filter(|_| left.is_empty())
    }

    fn restore(
        &self,
        world: &mut World,
        schedules: &mut [&mut Schedule],
    ) -> Result<(), SnapshotError> {
        self.check_world(world)?;
        let records = self.records_of(schedules).ok_or(SnapshotError::OtherSchedules)?;
        Editor::new(world).idle_observers().ok_or(SnapshotError::InsideObserver)?;
        schedules.iter_mut().for_each(|schedule| schedule.set_up_quietly(world));
        declare_built_ins(world);
        let mut editor = Editor::new(world);
        editor.adopt_strangers();
        let observers = editor.idle_observers().unwrap_or_default();
        let subjects = editor.entities().registry.subjects();
        let tracker = &mut *self.tracker.lock();
        tracker.audit.check(world, &subjects, (schedules, &observers), &[])?;
        let due = subjects
            .iter()
            .enumerate()
            .filter(|(_, it)| matches!(it.facts.coverage, Coverage::Rewound(_)));
        let due = self.images_of(due)?;

        let mut panic = HeldPanic::default();
        schedules.iter_mut().for_each(|schedule| schedule.prepare_to_replay(world));
        let mut editor = Editor::new(world);
        panic.catch(|| LazyUpdate::discard(&mut editor));
        editor.entities().registry.frames = self.frames;
        let displaced = editor.entities().restore(&mut tracker.entities, &self.entities);
        editor.follow(&displaced, &mut panic);
        let is_newer = |it: &&Subject| {
            matches!(it.role, Role::Resource)
                && world.has_value_raw(it.id.clone())
                && self.subjects.iter().all(|known| known.id != it.id)
        };
        let lacking = due.iter().filter(|(_, image)| image.is_none()).map(|&(subject, _)| subject);
        let newer = Vec::from_iter(lacking.filter(is_newer));
        restore_types(world, tracker, &due, None, &mut panic);
        panic.catch(|| note_lost_resources(world, &observers, &newer));
        self.restore_groups(world);
        for (schedule, record) in schedules.iter_mut().zip(records) {
            panic.catch(|| schedule.replay(world, Keeper::Snapshot, record));
        }
        panic.catch(|| replay_observers(world, &observers, Keeper::Snapshot, &self.observers));
        panic.resume();
        Ok(())
    }

    /// What there is to restore of these types, each of which comes with its place among all.
    pub(super) fn images_of<'a>(
        &'a self,
        subjects: impl Iterator<Item = (usize, &'a Subject)>,
    ) -> Result<Vec<Due<'a>>, SnapshotError> {
        let (mut images, mut missing) = (Vec::with_capacity(self.images.len()), Vec::new());
        for (position, subject) in subjects {
            match (subject.facts.coverage, self.image_of(subject, position)) {
                (Coverage::Rewound(_), Some(image)) => images.push((subject, image)),
                _ => missing.push(subject.describe()),
            }
        }
        if missing.is_empty() { Ok(images) } else { Err(SnapshotError::NotHeld(missing)) }
    }

    fn restore_groups(&self, world: &mut World) {
        for number in 0..Editor::new(world).entities().registry.groups.all().len() {
            let order = self.groups.get(number).cloned().unwrap_or_default();
            if !group::with_order(world, number, |now| order.is(now)) {
                group::set_order(world, number, order.iter());
            }
        }
    }
}

/// The entities are in place. No observer hears of it.
pub(super) fn restore_types(
    world: &mut World,
    tracker: &mut Tracker,
    due: &[Due<'_>],
    only: Option<&BitSet>,
    panic: &mut HeldPanic,
) {
    for &(Subject { id, facts, .. }, image) in due {
        if let Coverage::Rewound(rewinding) = facts.coverage {
            let tracking = tracker.types.entry(id.clone()).or_default();
            panic.catch(|| (rewinding.restore)(world, Restore { id, tracking, image, only }));
        }
    }
    panic.catch(|| Editor::new(world).hush());
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("frames", &self.0.frames).finish_non_exhaustive()
    }
}
