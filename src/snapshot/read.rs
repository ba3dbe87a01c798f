//! Reading a snapshot, which needs no world.

use std::any::{Any, type_name};

use shred::{Resource, ResourceId};
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::internal::WORD_BITS;

use super::{Snapshot, image::Image};
use crate::{
    entity::handle::Entity,
    relation::{LinkTable, Relation, Side, TableImage},
    storage::{Component, MaskedStorage},
    world::registry::{Coverage, Linked},
};

/// These borrow nothing from the world, so any thread may call them at any time.
///
/// # Panics
/// If the type is not `rewound`, so that the snapshot cannot know its values.
impl Snapshot {
    /// Whether the entity was alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.entities.dormancy_of(entity).is_some()
    }

    /// The entities that were alive and not dormant, in index order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.0.entities.living().filter(|&entity| self.was_awake(entity))
    }

    /// What `get` on the storage gave: nothing for a component that was disabled or dormant.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Height(u32);
    ///
    /// let mut world = World::new();
    /// let tree = world.spawn(Height(3));
    /// let spring = Snapshot::take(&mut world, [])?;
    /// world.delete_entity(tree)?;
    /// assert_eq!(spring.get::<Height>(tree).unwrap().0, 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let (column, index) = (self.column::<T>()?, entity.id() as usize);
        let is_off = column.word(index / WORD_BITS).switched_off >> (index % WORD_BITS) & 1 == 1;
        column.get(entity.id()).filter(|_| !is_off && self.was_awake(entity))
    }

    /// What a join of the entities and this storage gave.
    #[track_caller]
    pub fn iter<T: Component>(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.column::<T>().into_iter().flat_map(Image::words).flat_map(move |word| {
            let owners = self.0.entities.generations.word(word.word);
            let hidden = word.switched_off | owners.switched_off;
            let seen = word.iter().filter(move |(bit, _)| hidden >> bit & 1 == 0);
            seen.filter_map(move |(bit, value)| Some((owners.entity(bit)?, value)))
        })
    }

    /// The resource, if the world had it.
    #[track_caller]
    pub fn resource<R: Resource>(&self) -> Option<&R> {
        let id = ResourceId::new::<R>();
        // A resource that nothing has declared may have been there all the same.
        let is_known =
            self.0.subjects.iter().any(|it| it.id == id) || Linked::subject_of(&id).is_some();
        assert!(is_known, "{}", not_held(type_name::<R>()));
        self.image(&id)
    }

    /// The targets of the entity's links in their order, each with the link's data.
    pub fn targets<R: Relation>(&self, source: Entity) -> impl Iterator<Item = (Entity, &R)> {
        self.links(Side::Source, source)
    }

    /// The sources of the links to the entity in their order, each with the link's data.
    pub fn sources<R: Relation>(&self, target: Entity) -> impl Iterator<Item = (Entity, &R)> {
        self.links(Side::Target, target)
    }

    fn links<R: Relation>(&self, side: Side, entity: Entity) -> impl Iterator<Item = (Entity, &R)> {
        let table = self.image::<TableImage<R>>(&ResourceId::new::<LinkTable<R>>());
        let rows = table.into_iter().flat_map(move |table| table.links(side, entity));
        rows.map(move |row| (row.ends[1 - side as usize], &row.data))
    }

    fn was_awake(&self, entity: Entity) -> bool {
        self.0.entities.dormancy_of(entity) == Some(false)
    }

    #[track_caller]
    fn column<T: Component>(&self) -> Option<&Image<T>> {
        self.image(&ResourceId::new::<MaskedStorage<T>>())
    }

    #[track_caller]
    fn image<I: Any>(&self, id: &ResourceId) -> Option<&I> {
        let position = self.0.subjects.iter().position(|it| it.id == *id)?;
        let subject = &self.0.subjects[position];
        let is_held = matches!(subject.facts.coverage, Coverage::Rewound(_));
        assert!(is_held, "{}", not_held(subject.rust_name));
        (self.0.images[position].as_deref()? as &dyn Any).downcast_ref()
    }
}

fn not_held(rust_name: &str) -> String {
    format!(
        "the snapshot does not hold `{}`. Declare it as `rewound` before taking a snapshot",
        short_name(rust_name)
    )
}
