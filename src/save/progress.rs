//! Where a world's frames and systems stand, by name. The serde types here are part of the format.

use std::time::Duration;

use hibitset::BitSet;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shred::{ResourceId, World};
use turnstile_storages::{
    Index,
    internal::{Change, HeldPanic, Unseen, WORD_BITS, Words, ones},
};

use super::{
    contents::Section,
    names::{ByName, distinct, find, saved_as},
};
use crate::{
    entity::{fetch_entities, handle::Entity},
    event::observe::{Observers, record_observers, replay_observers},
    join::group,
    schedule::{Schedule, ScheduleRecord},
    system::{Keeper, Memo},
    world::registry::{
        Subject,
        saved::{Handle, LocalOwner, Shape, Stretches},
    },
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Progress {
    pub(super) frames: u64,
    /// The saved resources that the world did not have.
    pub(super) absent: Vec<String>,
    groups: Vec<GroupOrder>,
    schedules: ByName<ScheduleProgress>,
    observers: ByName<SystemProgress>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GroupOrder {
    components: Vec<String>,
    order: Vec<Index>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ScheduleProgress {
    has_started: bool,
    leftover: Duration,
    systems: ByName<SystemProgress>,
}

/// The lists are in the order of the system's parameters.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SystemProgress {
    had_its_turn: bool,
    cursors: Vec<EventCursor>,
    unseen: Vec<UnseenChanges>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct EventCursor {
    event: String,
    next: u64,
    read_ahead: (u64, u64),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct UnseenChanges {
    component: String,
    term: Term,
    indices: Stretches,
    removals: Vec<Handle>,
    idle_frames: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Term {
    Added,
    Changed,
    Removed,
}

/// The memos of a world's systems, by name.
pub(super) struct Records {
    /// Each with whether it has started, and its leftover time.
    schedules: Vec<(String, bool, Duration)>,
    /// Those of each schedule in turn, and then the observers.
    pub(super) systems: Vec<(LocalOwner, Vec<Memo>)>,
}

/// The names of the schedules, and of the systems as [`Records`] lists them.
fn names_of(schedules: &[&mut Schedule], observers: &Observers) -> (Vec<String>, Vec<LocalOwner>) {
    let names = distinct(schedules.iter().map(|schedule| schedule.name()));
    let scheduled = schedules.iter().zip(&names).flat_map(|(schedule, name)| {
        schedule
            .system_names()
            .map(|it| LocalOwner { schedule: Some(name.clone()), system: it.into() })
    });
    let observing = distinct(observers.iter().map(|observer| &*observer.name));
    let observing = observing.into_iter().map(|system| LocalOwner { schedule: None, system });
    let systems = scheduled.chain(observing).collect();
    (names, systems)
}

impl Records {
    pub(super) fn take(
        world: &mut World,
        schedules: &mut [&mut Schedule],
        observers: &Observers,
        uncovered: &mut Vec<&'static str>,
    ) -> Self {
        let ((names, systems), mut memos) = (names_of(schedules, observers), Vec::new());
        let record = |(name, schedule): (String, &mut &mut Schedule)| {
            let record = schedule.record(world, Keeper::Save, uncovered);
            memos.extend(record.systems);
            (name, record.has_started, record.leftover)
        };
        let schedules = names.into_iter().zip(schedules).map(record).collect();
        memos.extend(record_observers(world, observers, Keeper::Save, uncovered));
        Self { schedules, systems: systems.into_iter().zip(memos).collect() }
    }

    /// The world's storages and logs are as they were saved.
    pub(super) fn replay(
        self,
        world: &mut World,
        (schedules, observers): (&mut [&mut Schedule], &Observers),
        panic: &mut HeldPanic,
    ) {
        let mut memos = self.systems.into_iter().map(|(_, memos)| memos);
        for (schedule, (_, has_started, leftover)) in schedules.iter_mut().zip(self.schedules) {
            let systems = memos.by_ref().take(schedule.system_names().count()).collect();
            let record = ScheduleRecord { has_started, leftover, systems };
            panic.catch(|| schedule.replay(world, Keeper::Save, &record));
        }
        panic.catch(|| replay_observers(world, observers, Keeper::Save, &Vec::from_iter(memos)));
    }

    /// Deals out the values of a section of `Local`s.
    pub(super) fn add_locals(&mut self, Section { subject, shape, values }: Section) {
        let Shape::Locals(owners) = shape else { return };
        let mut memos: FxHashMap<_, _> =
            self.systems.iter_mut().map(|(it, all)| (&*it, all)).collect();
        for (owner, value) in owners.iter().zip(values.into_boxes()) {
            if let Some(memos) = memos.get_mut(owner) {
                memos.push(Memo::Local(subject.id.clone(), value));
            }
        }
    }
}

impl Progress {
    /// The values of `Local`s go into `sections`.
    pub(super) fn of(
        world: &World,
        subjects: &[Subject],
        records: Records,
        sections: &mut Vec<Section>,
    ) -> Self {
        let saved = subjects.iter().filter(|it| it.saved().is_some());
        let saved: FxHashMap<_, _> = saved.map(|it| (&it.id, it)).collect();
        let name_of = |id: &ResourceId| saved.get(id)?.facts.stable_name.map(String::from);
        let registry = &fetch_entities(world).registry;
        let absent =
            saved_as(subjects, "resource").filter(|it| !world.has_value_raw(it.id.clone()));
        let absent = absent.filter_map(|it| name_of(&it.id)).collect();
        let mut progress = Self { frames: registry.frames, absent, ..Self::default() };

        for (number, members) in registry.groups.all().iter().enumerate() {
            if let Some(mut components) =
                Option::<Vec<_>>::from_iter(members.iter().map(|it| name_of(&it.0)))
            {
                components.sort();
                let order = group::with_order(world, number, <[_]>::to_vec);
                progress.groups.push(GroupOrder { components, order });
            }
        }
        progress.groups.sort_by(|a, b| a.components.cmp(&b.components));

        for (name, has_started, leftover) in records.schedules {
            let schedule = ScheduleProgress { has_started, leftover, systems: ByName::default() };
            progress.schedules.0.insert(name, schedule);
        }
        for (owner, memos) in records.systems {
            let mut system = SystemProgress::default();
            for memo in memos {
                match memo {
                    Memo::HadItsTurn => system.had_its_turn = true,
                    Memo::Lane(_) => {}
                    Memo::Local(id, value) => {
                        if let Some(section) = saved.get(&id).and_then(|it| locals_of(it, sections))
                        {
                            section.values.push_boxed(value);
                            if let Shape::Locals(owners) = &mut section.shape {
                                owners.push(owner.clone());
                            }
                        }
                    }
                    Memo::Events { log, next, read } => {
                        let read_ahead = (read.start, read.end);
                        system.cursors.extend(name_of(&log).map(|event| EventCursor {
                            event,
                            next,
                            read_ahead,
                        }));
                    }
                    Memo::Changes { storage, change, unseen } => {
                        system.unseen.extend(
                            name_of(&storage).map(|it| UnseenChanges::of(it, change, &unseen)),
                        );
                    }
                }
            }
            if system.had_its_turn || !system.cursors.is_empty() || !system.unseen.is_empty() {
                progress.systems_of(&owner).0.insert(owner.system, system);
            }
        }
        progress
    }

    fn systems_of(&mut self, owner: &LocalOwner) -> &mut ByName<SystemProgress> {
        match &owner.schedule {
            Some(name) => &mut self.schedules.0.entry(name.clone()).or_default().systems,
            None => &mut self.observers,
        }
    }

    fn systems(&self) -> impl Iterator<Item = &SystemProgress> {
        let scheduled = self.schedules.0.values().map(|schedule| &schedule.systems);
        scheduled.chain([&self.observers]).flat_map(|systems| systems.0.values())
    }

    /// The types that its systems and groups go by, each as a noun and a name.
    pub(super) fn types(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let events = self.systems().flat_map(|it| &it.cursors).map(|it| ("event", &*it.event));
        let watched = self.systems().flat_map(|it| &it.unseen).map(|it| &it.component);
        let grouped = self.groups.iter().flat_map(|it| &it.components);
        events.chain(watched.chain(grouped).map(|name| ("component", &**name)))
    }

    /// How many words its unseen changes would take.
    pub(super) fn words_unseen(&self) -> usize {
        let unseen = self.systems().flat_map(|system| &system.unseen);
        unseen.fold(0, |sum: usize, it| sum.saturating_add(it.indices.count() / WORD_BITS))
    }

    /// What these systems go on from. `end` lies above every index, and `sections` has the logs.
    pub(super) fn records_for(
        &mut self,
        (schedules, observers): (&[&mut Schedule], &Observers),
        subjects: &[Subject],
        (sections, end): (&[Section], usize),
    ) -> Records {
        let (names, owners) = names_of(schedules, observers);
        let memos_of = |owner: LocalOwner| {
            let system = self.systems_of(&owner).0.remove(&owner.system).unwrap_or_default();
            let turn = system.had_its_turn.then_some(Memo::HadItsTurn);
            let cursors = system.cursors.iter().filter_map(|it| it.memo(subjects, sections));
            let unseen = system.unseen.iter().filter_map(|it| it.memo(subjects, end));
            (owner, turn.into_iter().chain(cursors).chain(unseen).collect())
        };
        let systems = owners.into_iter().map(memos_of).collect();
        let clock_of = |name: String| {
            let schedule = self.schedules.0.remove(&name).unwrap_or_default();
            (name, schedule.has_started, schedule.leftover)
        };
        Records { schedules: names.into_iter().map(clock_of).collect(), systems }
    }

    /// A group that the save lacks packs its members afresh.
    pub(super) fn order_groups(&self, world: &mut World, subjects: &[Subject], end: usize) {
        let groups = fetch_entities(world).registry.groups.all().to_vec();
        for (number, members) in groups.into_iter().enumerate() {
            let is_it = |group: &&GroupOrder| {
                let named =
                    group.components.iter().filter_map(|it| find(subjects, "component", it));
                group.components.len() == members.len()
                    && members.iter().all(|(id, _)| named.clone().any(|it| it.id == *id))
            };
            let order = self.groups.iter().find(is_it).into_iter().flat_map(|it| &it.order);
            group::set_order(world, number, order.copied().filter(|&index| (index as usize) < end));
        }
    }
}

/// The section of a type of `Local`, which is added if need be.
fn locals_of<'a>(subject: &Subject, sections: &'a mut Vec<Section>) -> Option<&'a mut Section> {
    if sections.iter().all(|section| section.subject.id != subject.id) {
        let (shape, values) = (Shape::Locals(Vec::new()), subject.saved()?.1.no_values());
        sections.push(Section { subject: subject.clone(), shape, values });
    }
    sections.iter_mut().find(|section| section.subject.id == subject.id)
}

impl EventCursor {
    fn memo(&self, subjects: &[Subject], sections: &[Section]) -> Option<Memo> {
        let log = find(subjects, "event", &self.event)?.id.clone();
        let section = sections.iter().find(|section| section.subject.id == log)?;
        let Shape::Log { marks, count } = &section.shape else { return None };
        let end = marks.first + u64::from(*count);
        let read_end = self.read_ahead.1.min(end);
        let read = self.read_ahead.0.min(read_end)..read_end;
        Some(Memo::Events { log, next: self.next.min(end), read })
    }
}

impl UnseenChanges {
    fn of(component: String, change: Option<Change>, unseen: &Unseen) -> Self {
        let term = match change {
            Some(Change::Added) => Term::Added,
            Some(Change::Changed) => Term::Changed,
            None => Term::Removed,
        };
        let rows = unseen.rows.iter();
        let indices =
            rows.flat_map(|&(word, bits)| ones(bits).map(move |bit| word * WORD_BITS + bit));
        let removals = unseen.removals.iter().map(|it| Handle(Entity::new(it.0, it.1))).collect();
        Self {
            component,
            term,
            indices: indices.collect(),
            removals,
            idle_frames: unseen.idle_frames,
        }
    }

    fn memo(&self, subjects: &[Subject], end: usize) -> Option<Memo> {
        let storage = find(subjects, "component", &self.component)?.id.clone();
        let change = match self.term {
            Term::Added => Some(Change::Added),
            Term::Changed => Some(Change::Changed),
            Term::Removed => None,
        };
        let indices = self.indices.numbers().take_while(|&index| index < end);
        let rows = Words::new(BitSet::from_iter(indices.map(|index| index as Index))).collect();
        let removals = self.removals.iter().map(|it| (it.0.id(), it.0.generation().id()));
        let removals = removals.filter(|&(index, _)| (index as usize) < end).collect();
        let unseen = Unseen { rows, removals, idle_frames: self.idle_frames };
        Some(Memo::Changes { storage, change, unseen })
    }
}
