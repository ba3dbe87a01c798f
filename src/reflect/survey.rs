//! All that a world holds, for a tool that shows it: links, events and the types without serde too.

use std::{any::Any, borrow::Cow, fmt, ops::Range, sync::Arc};

use hibitset::{BitSet, BitSetLike};
use shred::World;
use turnstile_dispatcher::internal::short_name;

use super::TypeRole;
use crate::{
    entity::{fetch_entities, handle::Entity},
    save::portable::Value,
    world::{
        declare::meet_resources,
        inspect::{StorageReport, storages},
        registry::{Coverage, RelationType, Role, Subject},
    },
};

/// Lists what a world holds by name, whether it is `saved` or not, and changes nothing.
///
/// A type goes by its stable name, or else by its Rust name without the path. A name that the world
/// does not know stands for a type that nothing has.
///
/// ```
/// # use turnstile_ecs::{prelude::*, reflect::Survey};
/// #[derive(Component)]
/// struct Sail;
///
/// let mut world = World::new();
/// let ship = world.spawn(());
/// let mast = world.spawn((Sail, Link(ChildOf, ship)));
///
/// let survey = Survey::of(&world);
/// assert_eq!(survey.components_of(mast), [("Sail".into(), true)]);
/// assert!(survey.holders("Sail").contains(mast.id()));
/// assert_eq!(survey.sources("ChildOf", ship, 0..10).links[0].0, mast);
/// ```
///
/// # Panics
/// Each call borrows what it looks at for reading.
pub struct Survey<'w> {
    world: &'w World,
    subjects: Arc<[Subject]>,
    /// One for each subject.
    names: Vec<Cow<'static, str>>,
}

/// An item of [`Survey::types`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SurveyedType {
    /// Its stable name, or else its `rust_name`.
    pub name: Cow<'static, str>,
    /// Its Rust name without the path, as graphs show it.
    pub rust_name: String,
    /// What it is to the world.
    pub role: TypeRole,
    /// Whether it is the resource of a state.
    pub is_state: bool,
    /// Whether its values can be had as [`Value`]s.
    pub is_saved: bool,
    /// Whether snapshots hold it.
    pub is_rewound: bool,
}

/// Some of an entity's links of one relation.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkPage {
    /// How many there are in all.
    pub total: usize,
    /// The other end of each, with its data if the relation is `saved`.
    pub links: Vec<(Entity, Option<Value>)>,
}

/// An event that a log still has.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoggedEvent {
    /// How many of its type were sent before it.
    pub number: u64,
    /// A copy of it, if its type is `saved`.
    pub value: Option<Value>,
}

impl LoggedEvent {
    pub(crate) fn of(subject: &Subject, number: u64, event: &dyn Any) -> Self {
        Self { number, value: value_of(subject, event) }
    }
}

fn value_of(subject: &Subject, value: &dyn Any) -> Option<Value> {
    subject.facts.to_value?(value).ok()
}

impl<'w> Survey<'w> {
    /// It knows the types that the world has met so far.
    pub fn of(world: &'w World) -> Self {
        meet_resources(world);
        let subjects = fetch_entities(world).registry.subjects();
        Self { world, names: subjects.iter().map(Subject::shown_name).collect(), subjects }
    }

    fn named(&self) -> impl Iterator<Item = (&Cow<'static, str>, &Subject)> {
        self.names.iter().zip(self.subjects.iter())
    }

    fn find(&self, role: TypeRole, name: &str) -> Option<&Subject> {
        let is_it =
            |(own, it): &(&Cow<'_, str>, &Subject)| *own == name && it.role.noun() == role.noun();
        self.named().find(is_it).map(|(_, subject)| subject)
    }

    fn relation(&self, name: &str) -> Option<(&Subject, &'static dyn RelationType)> {
        let subject = self.find(TypeRole::Relation, name)?;
        let Role::Relation(relation) = subject.role else { return None };
        Some((subject, relation))
    }

    /// The components, events and relations that the world has met, and the declared resources that it has.
    pub fn types(&self) -> Vec<SurveyedType> {
        let describe = |(name, subject): (&Cow<'static, str>, &Subject)| {
            let role = TypeRole::of(subject.role)?;
            let is_there =
                role != TypeRole::Resource || self.world.has_value_raw(subject.id.clone());
            is_there.then(|| SurveyedType {
                name: name.clone(),
                rust_name: short_name(subject.rust_name),
                role,
                is_state: matches!(subject.role, Role::State),
                is_saved: subject.facts.saved.is_some(),
                is_rewound: matches!(subject.facts.coverage, Coverage::Rewound(_)),
            })
        };
        self.named().filter_map(describe).collect()
    }

    /// Each storage's count, bytes and fullness, by name.
    pub fn storages(&self) -> Vec<StorageReport> {
        storages(self.world)
    }

    /// The indices of the living entities, dormant ones too.
    pub fn entities(&self) -> BitSet {
        let entities = fetch_entities(self.world);
        let mut all = entities.dormant().clone();
        all |= &entities.mask();
        all
    }

    /// The indices that have a component, even one that is disabled or dormant.
    pub fn holders(&self, component: &str) -> BitSet {
        let mut holders = BitSet::new();
        if let Some(Role::Component(component)) =
            self.find(TypeRole::Component, component).map(|it| it.role)
        {
            let entities = fetch_entities(self.world);
            component.inspect(self.world, &mut |storage| {
                let (enabled, disabled) = storage.masks();
                holders = enabled.clone();
                holders |= disabled;
                holders.extend(
                    entities.dormant().iter().filter(|&it| storage.is_switched_on(it).is_some()),
                );
            });
        }
        holders
    }

    /// The names of an entity's components, each with whether it is enabled. A dead entity has none.
    pub fn components_of(&self, entity: Entity) -> Vec<(Cow<'static, str>, bool)> {
        let mut found = Vec::new();
        let is_alive = fetch_entities(self.world).is_alive(entity);
        for (name, subject) in self.named().filter(|_| is_alive) {
            if let Role::Component(component) = subject.role {
                component.inspect(self.world, &mut |storage| {
                    found.extend(storage.is_switched_on(entity.id()).map(|it| (name.clone(), it)));
                });
            }
        }
        found
    }

    /// The indices that are the source of a link of a relation.
    pub fn linked(&self, relation: &str) -> BitSet {
        self.relation(relation).map(|(_, it)| it.sources(self.world)).unwrap_or_default()
    }

    /// The links from an entity that are at these positions in their order.
    pub fn targets(&self, relation: &str, source: Entity, positions: Range<usize>) -> LinkPage {
        self.links(relation, source, true, positions)
    }

    /// The links to an entity that are at these positions in their order.
    pub fn sources(&self, relation: &str, target: Entity, positions: Range<usize>) -> LinkPage {
        self.links(relation, target, false, positions)
    }

    fn links(
        &self,
        name: &str,
        entity: Entity,
        is_source: bool,
        positions: Range<usize>,
    ) -> LinkPage {
        let (mut links, is_alive) = (Vec::new(), fetch_entities(self.world).is_alive(entity));
        let total = self.relation(name).filter(|_| is_alive).map_or(0, |(subject, relation)| {
            relation.show_links(self.world, entity, is_source, positions, &mut |end, data| {
                links.push((end, value_of(subject, data)));
            })
        });
        LinkPage { total, links }
    }

    /// The latest events of a type that its log still has, oldest first.
    pub fn events(&self, event: &str, most: usize) -> Vec<LoggedEvent> {
        let mut events = Vec::new();
        if let Some(subject) = self.find(TypeRole::Event, event)
            && let Role::Event(event) = subject.role
        {
            event.show(self.world, most, &mut |number, it| {
                events.push(LoggedEvent::of(subject, number, it))
            });
        }
        events
    }
}

impl fmt::Debug for Survey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Survey").field("types", &self.names).finish_non_exhaustive()
    }
}
