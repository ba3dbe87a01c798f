//! What a save holds, between a world and a format.

use std::fmt;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{SaveError, allocator::Allocator, progress::Progress};
use crate::{
    entity::handle::Entity,
    save::{
        codec::Budget,
        portable::{StableHasher, digest},
    },
    world::registry::{
        Subject,
        saved::{Saved, Shape, Stretches, Values},
    },
};

/// A copy of a world or of some of its entities, which serializes to any serde format.
///
/// It holds the types that are [`saved`](crate::storage::Declaration::saved), by their stable names and versions.
/// It borrows nothing, so another thread can write it out. A [`Load`](crate::Load) brings it back.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
/// #[turnstile(saved, name = "rocket.fuel")]
/// struct Fuel(u32);
///
/// let mut world = World::new();
/// let rocket = world.spawn(Fuel(9));
/// let bytes = Save::of(&mut world, [])?.to_bytes()?;
///
/// let mut later = World::new();
/// Load::in_place(&mut later, []).from_bytes(&bytes)?;
/// assert_eq!(later.read_storage::<Fuel>().get(rocket).unwrap().0, 9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Save {
    /// In ascending order. Sections name them by their positions here.
    pub(super) entities: Vec<Entity>,
    pub(super) dormant: Stretches,
    /// The last owner of each vacant index that has had one, in ascending order.
    pub(super) dead: Vec<Entity>,
    /// At most one of each type, in the order of the world's subjects.
    pub(super) sections: Vec<Section>,
    /// Only a whole world has it.
    pub(super) progress: Option<Progress>,
    pub(super) allocator: Option<Allocator>,
    pub(super) known: Known,
    pub(super) skipped: Vec<String>,
    /// What a load may still allocate.
    pub(super) budget: Budget,
    /// Whether the default storage's gaps count for no more than when format 1 was written.
    pub(super) has_free_gaps: bool,
    pub(super) is_only_for_merge: bool,
}

/// The saved types that a save's writer knew, and of which it had no value. It is part of the format.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Known {
    /// Those that its world had met.
    pub(super) components: Vec<String>,
    /// Those that its program's derives declare. What its world had met is in [`Progress::absent`].
    pub(super) resources: Vec<String>,
}

impl Save {
    pub(super) fn empty(memory_limit: u64) -> Self {
        Self {
            entities: Vec::new(),
            dormant: Stretches::default(),
            dead: Vec::new(),
            sections: Vec::new(),
            progress: None,
            allocator: None,
            known: Known::default(),
            skipped: Vec::new(),
            budget: Budget::new(memory_limit),
            has_free_gaps: false,
            is_only_for_merge: false,
        }
    }

    /// The handles that its entities had when they were saved, in ascending order.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// Changes nothing, since every binary save describes itself.
    #[must_use]
    pub fn self_describing(self) -> Self {
        self
    }

    /// Says that the save is meant for [`Load::merge`](crate::Load::merge), which gives out indices of
    /// its own. It is then not padded for the memory that a load in place would take, which among
    /// millions of entities can be far more than the save itself.
    #[must_use]
    pub fn only_for_merge(self) -> Self {
        Self { is_only_for_merge: true, ..self }
    }

    /// A hash of what it holds: the handles, the values and the links, and a whole world's progress.
    /// Unlike its bytes, it does not depend on the order of a hash map or set.
    ///
    /// # Errors
    /// If a value refuses to be serialized.
    pub fn digest(&self) -> Result<u64, SaveError> {
        const OWN: &str = "the format's own types can be serialized";
        let mut hasher = StableHasher::new(self.entities.len() as u64);
        self.entities.iter().chain(&self.dead).for_each(|it| hasher.write_u64(it.to_bits()));
        hasher.write_u64(digest(&(&self.dormant, &self.progress, &self.allocator)).expect(OWN));
        self.sections.iter().try_fold(hasher.finish(), |sum, section| {
            let head = (section.name(), section.version(), &section.shape);
            let mut hasher = StableHasher::new(digest(&head).expect(OWN));
            for nth in 0..section.values.count() {
                let own = section.values.digest(nth);
                hasher.write_u64(own.map_err(|cause| self.unwritable(section, nth, cause))?);
            }
            Ok(sum.wrapping_add(hasher.finish()))
        })
    }

    /// Tells whether its writer knew a type, so that it says who has none as well as who has one.
    pub(super) fn knowledge(&self) -> impl Fn(&Subject) -> bool {
        let absent = self.progress.iter().flat_map(|progress| &progress.absent);
        let resources = self.known.resources.iter().chain(absent).map(|it| ("resource", &**it));
        let components = self.known.components.iter().map(|it| ("component", &**it));
        let present = self.sections.iter().map(|it| (it.shape.noun(), it.name()));
        let known = FxHashSet::from_iter(resources.chain(components).chain(present));
        move |subject| {
            let earlier = subject.facts.versions.migrations.iter().map(|it| it.name);
            let mut names = subject.facts.stable_name.into_iter().chain(earlier);
            subject.saved().is_some() && names.any(|it| known.contains(&(subject.role.noun(), it)))
        }
    }

    pub(super) fn unwritable(
        &self,
        section: &Section,
        nth: usize,
        cause: impl fmt::Display,
    ) -> SaveError {
        SaveError::Unwritable {
            entity: section.shape.owner(nth, &self.entities),
            type_name: Some(section.describe()),
            cause: cause.to_string(),
        }
    }

    pub(super) fn position_of(&self, entity: Entity) -> Option<usize> {
        self.entities.binary_search(&entity).ok()
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save")
            .field("entities", &self.entities.len())
            .field("types", &Vec::from_iter(self.sections.iter().map(Section::describe)))
            .finish_non_exhaustive()
    }
}

/// The values of one saved type, in its current version.
pub(super) struct Section {
    pub(super) subject: Subject,
    pub(super) shape: Shape,
    pub(super) values: Box<dyn Values>,
}

impl Section {
    fn saved(&self) -> (&'static str, &'static dyn Saved) {
        self.subject.saved().expect("only a saved type has a section")
    }

    pub(super) fn name(&self) -> &'static str {
        self.saved().0
    }

    pub(super) fn operations(&self) -> &'static dyn Saved {
        self.saved().1
    }

    pub(super) fn version(&self) -> u32 {
        self.subject.facts.versions.current
    }

    pub(super) fn describe(&self) -> String {
        describe(self.shape.noun(), self.name())
    }

    pub(super) fn map_handles(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.values.map_handles(self.subject.facts.map_handles, map);
    }

    /// Gives each link the ends that `map` says, and drops those for which it says none.
    pub(super) fn map_links(&mut self, mut map: impl FnMut([Entity; 2]) -> Option<[Entity; 2]>) {
        let Shape::Links(links) = &mut self.shape else { return };
        let (mut kept, mut numbers) = (Vec::with_capacity(links.len()), 0..);
        links.retain_mut(|link| {
            let (nth, ends) = (numbers.next(), map([link.source.0, link.target.0]));
            kept.extend(ends.and(nth));
            ends.map(|ends| [link.source.0, link.target.0] = ends).is_some()
        });
        self.values.arrange(&kept);
    }
}

/// What messages call a type.
pub(super) fn describe(noun: &str, name: &str) -> String {
    format!("{noun} `{name}`")
}

pub(super) fn describe_field(field: &str, type_name: &str) -> String {
    format!("field `{field}` of {type_name}")
}

/// A handle that no entity ever has, and that differs as the given one does from others.
pub(super) fn dead_for_good(entity: Entity) -> Entity {
    let generation = entity.generation().id();
    Entity::new(entity.id(), if generation > 0 { -generation } else { generation })
}
