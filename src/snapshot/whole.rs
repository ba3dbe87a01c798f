//! Taking a snapshot, and restoring all of it.

use std::{any::Any, fmt, sync::Arc};

use shred::World;
use turnstile_storages::internal::HeldPanic;

use super::{
    SnapshotError,
    tracker::{GroupOrder, SharedTracker, Tracker, tracker_of},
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
        registry::{Arrival, Coverage, Kept, Limits, Restore, Role, Subject},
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
    pub(super) subjects: Arc<[Subject]>,
    /// One for each subject.
    pub(super) images: Vec<Option<Box<dyn Kept>>>,
    /// The components that the world had, and that nothing has been declared of.
    pub(super) unheld: Vec<Subject>,
    pub(super) groups: Vec<GroupOrder>,
    /// Each with its fingerprint.
    pub(super) schedules: Vec<(u64, ScheduleRecord)>,
    pub(super) observers: Vec<Vec<Memo>>,
    pub(super) observer_names: Arc<[String]>,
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
    /// In another world, it makes a *fork*, which then has the same frames. That world meets the
    /// snapshot's types, and may leave schedules out. It needs its own observers and hooks, and its
    /// own values of whatever is not rewound.
    ///
    /// Mirrors see a restore as a change to whole words. To them, an entity that was spawned since is
    /// removed, even if its handle comes again. The event readers of other schedules get the events of
    /// the replay, even if they have read their like before.
    ///
    /// A handle from an abandoned future may later name another entity, so drop those that you keep
    /// outside the simulation. Since queued work is dropped, a restore is also a way to recover from a
    /// panic.
    ///
    /// A fork lets an opponent think ahead, or tries a change without harm:
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Fuse(u32);
    ///
    /// fn burn(mut fuses: WriteStorage<Fuse>) {
    ///     (&mut fuses).join().for_each(|fuse| fuse.0 -= 1);
    /// }
    ///
    /// let mut schedule = Schedule::builder().add(Stage::Update, burn).build()?;
    /// let (mut world, mut fork) = (World::new(), World::new());
    /// let bomb = world.spawn(Fuse(3));
    ///
    /// Snapshot::take(&mut world, [&mut schedule])?.restore(&mut fork, [&mut schedule])?;
    /// schedule.run(&mut fork)?;
    /// assert_eq!([&world, &fork].map(|it| it.read_storage::<Fuse>().get(bomb).unwrap().0), [3, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        let Tracker { entities, types, groups, observer_names, audit } = &mut *guard;
        let mut editor = Editor::new(world);
        let registry = &editor.entities().registry;
        let (subjects, frames) = (registry.subjects(), registry.frames);
        let new_groups = &registry.groups.all()[groups.len()..];
        groups.extend(new_groups.iter().map(|it| (it.as_slice().into(), Chunks::default())));
        if observer_names.len() != observers.len() {
            *observer_names = observers.iter().map(|it| it.name.clone()).collect();
        }
        audit.check(world, &subjects, (schedules, &observers), &locals)?;

        for (number, (_, latest)) in groups.iter_mut().enumerate() {
            *latest = group::with_order(world, number, |order| latest.next(order));
        }
        let capture = |Subject { id, facts, .. }: &Subject| match facts.coverage {
            Coverage::Rewound(it) => it.capture(world, id, types.entry(id.clone()).or_default()),
            _ => None,
        };
        let (images, groups) = (subjects.iter().map(capture).collect(), groups.clone());
        let entities = Editor::new(world).entities().capture(entities);
        let (unheld, observer_names) = (audit.unheld(&subjects), observer_names.clone());
        drop(guard);
        let (tracker, schedules, observers) = (shared, records, memos);
        Ok(Self {
            tracker,
            entities,
            subjects,
            images,
            unheld,
            groups,
            schedules,
            observers,
            observer_names,
            frames,
        })
    }

    /// The tracker of the world that is to be restored, which may be another.
    pub(super) fn tracker_in(&self, world: &mut World) -> Result<SharedTracker, SnapshotError> {
        let tracker = tracker_of(world);
        if !Arc::ptr_eq(&tracker, &self.tracker) {
            self.introduce_types(world)?;
        }
        Ok(tracker)
    }

    /// The image of a type, or `Some(None)` if the world had nothing of it. It is `None` if the type was
    /// not covered. `hint` is where the subject may be.
    pub(super) fn image_of(&self, subject: &Subject, hint: usize) -> Option<Option<&dyn Any>> {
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
    pub(super) fn records_of(
        &self,
        schedules: &[&mut Schedule],
        needs_all: bool,
    ) -> Result<Vec<&ScheduleRecord>, SnapshotError> {
        let mut left: Vec<_> = self.schedules.iter().collect();
        let record = |schedule: &&mut Schedule| {
            let position = left.iter().position(|(print, _)| *print == schedule.fingerprint())?;
            Some(&left.remove(position).1)
        };
        let records = schedules.iter().map(record).collect::<Option<_>>();
        records.filter(|_| left.is_empty() || !needs_all).ok_or(SnapshotError::OtherSchedules)
    }

    fn restore(
        &self,
        world: &mut World,
        schedules: &mut [&mut Schedule],
    ) -> Result<(), SnapshotError> {
        let records = self.records_of(schedules, Arc::ptr_eq(&tracker_of(world), &self.tracker))?;
        Editor::new(world).idle_observers().ok_or(SnapshotError::InsideObserver)?;
        schedules.iter_mut().for_each(|schedule| schedule.set_up_quietly(world));
        declare_built_ins(world);
        let tracker = self.tracker_in(world)?;
        let mut editor = Editor::new(world);
        editor.adopt_strangers();
        let observers = editor.idle_observers().unwrap_or_default();
        let subjects = editor.entities().registry.subjects();
        let tracker = &mut *tracker.lock();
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
        let newer = self.newer_resources(world, &due);
        restore_types(world, tracker, &due, None, &mut panic);
        panic.catch(|| note_lost_resources(world, &observers, &newer));
        self.restore_groups(world);
        for (schedule, record) in schedules.iter_mut().zip(records) {
            panic.catch(|| schedule.replay(world, Keeper::Snapshot, record));
        }
        panic.catch(|| {
            replay_observers(world, &observers, Keeper::Snapshot, &self.memos_for(&observers))
        });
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

    /// The resources that will go, because the world had not met them yet.
    pub(super) fn newer_resources<'a>(&self, world: &World, due: &[Due<'a>]) -> Vec<&'a Subject> {
        let is_newer = |it: &&Subject| {
            matches!(it.role, Role::Resource)
                && world.has_value_raw(it.id.clone())
                && self.subjects.iter().all(|known| known.id != it.id)
        };
        let lacking = due.iter().filter(|(_, image)| image.is_none()).map(|&(subject, _)| subject);
        lacking.filter(is_newer).collect()
    }

    fn restore_groups(&self, world: &mut World) {
        for number in 0..Editor::new(world).entities().registry.groups.all().len() {
            let mut editor = Editor::new(world);
            let own = &editor.entities().registry.groups.all()[number];
            let is_it = |(members, _): &&GroupOrder| {
                members.len() == own.len() && members.iter().all(|it| own.contains(it))
            };
            let order = self.groups.iter().find(is_it).map(|it| it.1.clone()).unwrap_or_default();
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
    only: Option<&Limits>,
    panic: &mut HeldPanic,
) {
    for &(subject, image) in due {
        if let Coverage::Rewound(rewinding) = subject.facts.coverage {
            let tracking = tracker.types.entry(subject.id.clone()).or_default();
            panic.catch(|| rewinding.restore(world, Restore { subject, tracking, image, only }));
        }
    }
    panic.catch(|| Editor::new(world).hush());
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("frames", &self.0.frames).finish_non_exhaustive()
    }
}
