//! A restore of some entities and types, which leaves the rest of the world to go on.

use hibitset::BitSet;
use rustc_hash::FxHashSet;
use shred::{Resource, World};
use turnstile_storages::internal::HeldPanic;

use super::{
    Snapshot, SnapshotError,
    whole::{restore_types, settle},
};
use crate::{
    entity::{Displaced, EntitiesImage, EntitiesRes, Layout, handle::Entity},
    event::{Event, Events},
    relation::{LinkTable, Relation},
    schedule::{Schedule, note_lost_resources},
    storage::{Component, MaskedStorage},
    system::Keeper,
    world::{
        editor::Editor,
        registry::{Coverage, Role, Subject},
    },
};

/// What [`Snapshot::restore_part`] restores. The default is every entity, and no resource.
///
/// | With | Each selected entity |
/// |---|---|
/// | No component or relation | Is as it was: alive or not, with its rewound components and the links that start at it |
/// | Some | Gets those back, if it was alive and still is |
///
/// ```
/// # use turnstile_ecs::{snapshot::Selection, prelude::*};
/// #[derive(Component, Clone)]
/// #[turnstile(rewound)]
/// struct Position(i32);
///
/// let mut world = World::new();
/// let [own, other] = [world.spawn(Position(0)), world.spawn(Position(0))];
/// let confirmed = Snapshot::take(&mut world, [])?;
/// (&mut world.write_storage::<Position>()).join().for_each(|position| position.0 += 5);
///
/// confirmed.restore_part(&mut world, &Selection::default().entities([own]).component::<Position>())?;
/// let positions = world.read_storage::<Position>();
/// assert_eq!([own, other].map(|it| positions.get(it).unwrap().0), [0, 5]);
/// # Ok::<(), turnstile_ecs::snapshot::SnapshotError>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Selection {
    entities: Option<Vec<Entity>>,
    types: Vec<Subject>,
    /// Of component types. Only a world knows which those are.
    names: Vec<String>,
    has_all_resources: bool,
}

impl Selection {
    /// Limits it to these entities, and to those of earlier calls.
    pub fn entities(mut self, entities: impl IntoIterator<Item = Entity>) -> Self {
        self.entities.get_or_insert_default().extend(entities);
        self
    }

    /// Selects a component type.
    pub fn component<T: Component>(self) -> Self {
        self.with(MaskedStorage::<T>::TYPE.subject((MaskedStorage::<T>::TYPE.declare)().into()))
    }

    /// Selects a component type by its stable name, be it a Rust type or a run-time one.
    pub fn component_by_name(mut self, name: &str) -> Self {
        self.names.push(name.into());
        self
    }

    /// Selects a relation: the links that start at the selected entities.
    pub fn relation<R: Relation>(self) -> Self {
        self.with(LinkTable::<R>::subject())
    }

    /// Selects a resource.
    pub fn resource<R: Resource>(self) -> Self {
        self.with(Subject::of_resource::<R>())
    }

    /// Selects every rewound resource, but for states.
    pub fn resources(self) -> Self {
        Self { has_all_resources: true, ..self }
    }

    /// Selects the log of a type of event.
    pub fn event<E: Event>(self) -> Self {
        self.with(Events::<E>::subject())
    }

    fn with(mut self, subject: Subject) -> Self {
        self.types.push(subject);
        self
    }

    fn takes_whole_entities(&self) -> bool {
        self.names.is_empty() && !self.types.iter().any(is_of_entities)
    }

    fn has(&self, subject: &Subject, schedules: &[&mut Schedule]) -> bool {
        let is_rewound = matches!(subject.facts.coverage, Coverage::Rewound(_));
        self.types.iter().any(|it| it.id == subject.id)
            || self.names.iter().any(|name| is_component_named(subject, name))
            || is_rewound
                && match subject.role {
                    Role::Component(_) | Role::Relation => self.takes_whole_entities(),
                    Role::Resource => {
                        let mut written = schedules.iter().flat_map(|it| it.written());
                        self.has_all_resources || written.any(|(id, _)| *id == subject.id)
                    }
                    Role::Event => schedules.iter().any(|it| it.sends(subject.rust_name)),
                    Role::State | Role::Local => false,
                }
    }
}

impl std::fmt::Debug for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let types: Vec<_> = self.types.iter().map(Subject::describe).collect();
        f.debug_struct("Selection")
            .field("entities", &self.entities)
            .field("types", &types)
            .field("names", &self.names)
            .field("has_all_resources", &self.has_all_resources)
            .finish()
    }
}

fn is_component_named(subject: &Subject, name: &str) -> bool {
    matches!(subject.role, Role::Component(_)) && subject.facts.stable_name == Some(name)
}

fn is_of_entities(subject: &Subject) -> bool {
    matches!(subject.role, Role::Component(_) | Role::Relation)
}

impl Snapshot {
    /// Restores only what is selected, in time that follows how much that is. Schedules and events go
    /// on, so to systems it is one more change. Observers see none, and no deletion cascades.
    ///
    /// It first calls `maintain`.
    pub fn restore_part(
        &self,
        world: &mut World,
        selection: &Selection,
    ) -> Result<(), SnapshotError> {
        self.restore_part_with(world, [], selection)
    }

    /// [`restore_part`](Self::restore_part), for schedules that are to run their frames again.
    ///
    /// It also restores their `Local`s and their time, the rewound resources that they write, and the
    /// events that they send. Their readers of the events that are restored go back too.
    pub fn restore_part_with<'s>(
        &self,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
        selection: &Selection,
    ) -> Result<(), SnapshotError> {
        self.restore_selected(world, &mut Vec::from_iter(schedules), selection)
    }

    fn restore_selected(
        &self,
        world: &mut World,
        schedules: &mut [&mut Schedule],
        selection: &Selection,
    ) -> Result<(), SnapshotError> {
        let records = self.0.records_of(schedules, false)?;
        schedules.iter_mut().for_each(|schedule| schedule.set_up_quietly(world));
        let observers = settle(world)?;
        let tracker = self.0.tracker_in(world)?;
        let (mut editor, image) = (Editor::new(world), &self.0.entities);
        let entities = editor.entities();
        let subjects = entities.registry.subjects();
        let is_unknown = |name: &&String| !subjects.iter().any(|it| is_component_named(it, name));
        if let Some(name) = selection.names.iter().find(is_unknown) {
            return Err(SnapshotError::NotHeld(vec![format!("component `{name}`")]));
        }
        let unknown =
            selection.types.iter().filter(|it| subjects.iter().all(|known| known.id != it.id));
        let unknown = unknown.filter(|it| !matches!(it.facts.coverage, Coverage::Rewound(_)));
        let due = subjects
            .iter()
            .chain(unknown)
            .enumerate()
            .filter(|(_, it)| selection.has(it, schedules));
        let due = self.0.images_of(due)?;
        let all = || entities.living().chain(image.living()).collect();
        let selected: Vec<_> = selection.entities.clone().unwrap_or_else(all);

        let mut panic = HeldPanic::default();
        if selection.takes_whole_entities() {
            let displaced = put_back(entities, image, &selected)?;
            editor.follow(&displaced, &mut panic);
            for relation in editor.entities().registry.relations.clone() {
                panic.persist(|| (relation.forget)(&mut editor, &displaced.gone));
            }
        }
        let entities = editor.entities();
        let stay = selected.iter().filter(|&&it| self.contains(it) && entities.is_alive(it));
        let only: BitSet = stay.map(|entity| entity.id()).collect();
        schedules.iter_mut().for_each(|schedule| schedule.prepare_to_replay(world));
        let newer = self.0.newer_resources(world, &due);
        restore_types(world, &mut tracker.lock(), &due, Some(&only), &mut panic);
        panic.catch(|| note_lost_resources(world, &observers, &newer));
        let logs = due.iter().filter(|(it, _)| matches!(it.role, Role::Event));
        let logs = Vec::from_iter(logs.map(|(it, _)| it.id.clone()));
        for (schedule, record) in schedules.iter_mut().zip(records) {
            panic.catch(|| schedule.replay_part(world, Keeper::Snapshot, record, Some(&logs)));
        }
        panic.resume();
        Ok(())
    }
}

/// Ends the selected entities that are not in the image, and brings back those that are.
fn put_back(
    entities: &mut EntitiesRes,
    image: &EntitiesImage,
    selected: &[Entity],
) -> Result<Displaced, SnapshotError> {
    let is_new =
        |&entity: &Entity| entities.is_alive(entity) && image.dormancy_of(entity).is_none();
    let new: Vec<_> = selected.iter().copied().filter(is_new).collect();
    let going: FxHashSet<_> = new.iter().copied().collect();
    let old = selected.iter().filter_map(|&entity| Some((entity, image.dormancy_of(entity)?)));
    for (entity, _) in old.clone() {
        let by = entities.entity(entity.id());
        if by != entity && entities.is_alive(by) && !going.contains(&by) {
            return Err(SnapshotError::IndexTaken { entity, by });
        }
    }
    let mut displaced = Displaced::default();
    displaced.gone.extend(new.into_iter().filter(|&entity| entities.kill(entity).is_ok()));
    let revives = old.clone().any(|(entity, _)| !entities.is_alive(entity));
    if revives {
        entities.commit_all();
    }
    for (entity, is_dormant) in old {
        if !entities.is_alive(entity) || entities.is_dormant(entity) != is_dormant {
            entities.put(entity.id(), entity.generation().id(), is_dormant, &mut displaced);
        }
    }
    if revives {
        let layout = entities.layout(&Layout::default());
        entities.lay_out(&layout);
    }
    Ok(displaced)
}
