//! A restore of some entities and types, which leaves the rest of the world to go on.

use std::any::Any;

use hibitset::BitSet;
use rustc_hash::FxHashSet;
use shred::{Resource, ResourceId, World};
use turnstile_dispatcher::internal::short_name;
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
        registry::{Coverage, Limits, LinkList, LostLink, Role, Subject},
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
    /// Of components and relations. Only a world knows which types those are.
    names: Vec<String>,
    has_all_resources: bool,
    skips_lost_links: bool,
}

/// What a partial restore has done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestoreReport {
    /// The links that [`skip_lost_links`](Selection::skip_lost_links) has let go.
    pub lost_links: Vec<LostLink>,
}

impl Selection {
    /// Limits it to these entities, and to those of earlier calls.
    pub fn entities(mut self, entities: impl IntoIterator<Item = Entity>) -> Self {
        self.entities.get_or_insert_default().extend(entities);
        self
    }

    /// Selects a component type.
    pub fn component<T: Component>(self) -> Self {
        self.with(MaskedStorage::<T>::TYPE.declared())
    }

    /// Selects a component type by its stable name, be it a Rust type or a run-time one. It also takes any
    /// other name that a [`diff`](Snapshot::diff) gives a component or a relation.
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

    /// Lets links go and [reports](RestoreReport) them, where they would otherwise be an error. Those are
    /// the selected entities' links that lead to the dead or would close a cycle, and the links of
    /// other entities to one that the restore ends.
    pub fn skip_lost_links(self) -> Self {
        Self { skips_lost_links: true, ..self }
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
            || self.names.iter().any(|name| is_named(subject, name))
            || is_rewound
                && match subject.role {
                    Role::Component(_) | Role::Relation(_) => self.takes_whole_entities(),
                    Role::Resource => {
                        let mut written = schedules.iter().flat_map(|it| it.written());
                        self.has_all_resources || written.any(|(id, _)| *id == subject.id)
                    }
                    Role::Event(_) => schedules.iter().any(|it| it.sends(subject.rust_name)),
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
            .field("skips_lost_links", &self.skips_lost_links)
            .finish()
    }
}

fn is_named(subject: &Subject, name: &str) -> bool {
    let is_own_name = || short_name(subject.rust_name) == name;
    is_of_entities(subject) && subject.facts.stable_name.map_or_else(is_own_name, |it| it == name)
}

fn is_of_entities(subject: &Subject) -> bool {
    matches!(subject.role, Role::Component(_) | Role::Relation(_))
}

impl Snapshot {
    /// Restores only what is selected, in time that follows how much that is. Schedules and events go
    /// on. It is [no news](crate::world::WorldOps::put_back) to them, and no deletion cascades.
    ///
    /// It first calls `maintain`.
    ///
    /// `Changed` sees the restore. It fails if a link would be lost, unless the selection says
    /// `skip_lost_links`. It clones each selected component, and bringing an entity back also passes
    /// over every word.
    pub fn restore_part(
        &self,
        world: &mut World,
        selection: &Selection,
    ) -> Result<RestoreReport, SnapshotError> {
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
    ) -> Result<RestoreReport, SnapshotError> {
        self.restore_selected(world, &mut Vec::from_iter(schedules), selection)
    }

    fn restore_selected(
        &self,
        world: &mut World,
        schedules: &mut [&mut Schedule],
        selection: &Selection,
    ) -> Result<RestoreReport, SnapshotError> {
        let records = self.0.records_of(schedules, false)?;
        schedules.iter_mut().for_each(|schedule| schedule.set_up_quietly(world));
        let observers = settle(world)?;
        let tracker = self.0.tracker_in(world)?;
        let (mut editor, image) = (Editor::new(world), &self.0.entities);
        let entities = editor.entities();
        let subjects = entities.registry.subjects();
        let is_unknown = |name: &&String| !subjects.iter().any(|it| is_named(it, name));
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

        let (lost_links, left_out) =
            self.lost_links(&mut editor, &due, &selected, selection.takes_whole_entities());
        if !(lost_links.is_empty() || selection.skips_lost_links) {
            return Err(SnapshotError::LostLinks(lost_links));
        }

        editor.put_back(|editor| {
            let mut panic = HeldPanic::default();
            if selection.takes_whole_entities() {
                let displaced = put_back(editor.entities(), image, &selected)?;
                editor.follow(&displaced, &mut panic);
                editor.unlink_all(&displaced.gone, &mut panic);
            }
            let entities = editor.entities();
            let stay = selected.iter().filter(|&&it| self.contains(it) && entities.is_alive(it));
            let indices = stay.map(|entity| entity.id()).collect();
            let only = Limits { indices, lost_links: left_out };
            let world = editor.world();
            schedules.iter_mut().for_each(|schedule| schedule.prepare_to_replay(world));
            let newer = self.0.newer_resources(world, &due);
            restore_types(world, &mut tracker.lock(), &due, Some(&only), &mut panic);
            panic.catch(|| note_lost_resources(world, &observers, &newer));
            let logs = due.iter().filter(|(it, _)| matches!(it.role, Role::Event(_)));
            let logs = Vec::from_iter(logs.map(|(it, _)| it.id.clone()));
            for (schedule, record) in schedules.iter_mut().zip(records) {
                panic.catch(|| schedule.replay_part(world, Keeper::Snapshot, record, Some(&logs)));
            }
            panic.resume();
            Ok(RestoreReport { lost_links })
        })
    }

    /// All the links that would be lost, and those of them that the image has.
    fn lost_links(
        &self,
        editor: &mut Editor<'_>,
        due: &[(&Subject, Option<&dyn Any>)],
        selected: &[Entity],
        takes_whole_entities: bool,
    ) -> (Vec<LostLink>, Vec<(ResourceId, LinkList)>) {
        let (entities, mut lost, mut left_out) = (editor.entities(), Vec::new(), Vec::new());
        let (old, mut ending): (Vec<_>, Vec<_>) =
            selected.iter().partition(|&&it| self.contains(it));
        ending
            .retain(|&it: &Entity| takes_whole_entities && entities.is_alive(it) && !it.is_view());
        ending.sort_unstable();
        ending.dedup();
        let restored = old.into_iter().filter(|&it| takes_whole_entities || entities.is_alive(it));
        let (restored, sources): (FxHashSet<_>, BitSet) =
            restored.map(|it: Entity| (it, it.id())).unzip();
        let is_ending = |entity| ending.binary_search(&entity).is_ok();
        let will_live = |is_alive: &dyn Fn(Entity) -> bool, entity| {
            restored.contains(&entity) || is_alive(entity) && !is_ending(entity)
        };
        for &(subject, image) in due {
            let Role::Relation(relation) = subject.role else { continue };
            let own = image.map(|image| relation.lost_links(editor, image, &sources, &will_live));
            let (mut own, mut others) = (own.unwrap_or_default(), Vec::new());
            own.sort_unstable();
            relation.list_links_to(editor, &ending, &mut others);
            others.retain(|&[it, _]| !(it.is_view() || is_ending(it) || restored.contains(&it)));
            let link =
                |[source, target]: [_; 2]| LostLink { relation: subject.rust_name, source, target };
            lost.extend(own.iter().copied().chain(others).map(link));
            left_out.extend((!own.is_empty()).then(|| (subject.id.clone(), own)));
        }
        (lost, left_out)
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
