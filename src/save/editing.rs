//! Reading and changing the values of a save, by their types.

use std::any::Any;

use shred::{Resource, ResourceId, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync};

use super::{Save, contents::Section, take::subjects_of};
use crate::{
    entity::handle::Entity,
    save::portable::Portable,
    storage::{Component, MaskedStorage},
    world::registry::saved::{Item, Shape, Stretches},
};

impl Save {
    /// Its components of one type, enabled or not, in ascending order of their entities.
    pub fn components<T: Component>(&self) -> impl Iterator<Item = (Entity, &T)> {
        let id = ResourceId::new::<MaskedStorage<T>>();
        let column = self.sections.iter().find(|it| it.subject.id == id).and_then(|section| {
            let Shape::Column { holders, .. } = &section.shape else { return None };
            let values: &Vec<Item<T>> = (&*section.values as &dyn Any).downcast_ref()?;
            Some(holders.numbers().zip(values))
        });
        column.into_iter().flatten().map(|(position, item)| (self.entities[position], &item.0))
    }

    /// Makes these its only components of their type. Those of entities that it does not have are dropped,
    /// and of two for one entity the first counts.
    ///
    /// # Panics
    /// Unless `T` is registered with the world, and saved.
    #[track_caller]
    pub fn set_components<T: Component + Portable + MaybeSend + MaybeSync>(
        &mut self,
        world: &mut World,
        components: impl IntoIterator<Item = (Entity, T)>,
    ) {
        let (subjects, id) = (subjects_of(world), ResourceId::new::<MaskedStorage<T>>());
        let Some(subject) = subjects.iter().find(|it| it.id == id && it.saved().is_some()) else {
            let name = std::any::type_name::<T>();
            panic!("a save cannot hold `{name}`. Register it, and declare it as `saved`");
        };
        let place = |(entity, value)| Some((self.position_of(entity)?, Item(value)));
        let mut rows = Vec::from_iter(components.into_iter().filter_map(place));
        rows.sort_by_key(|row| row.0);
        rows.dedup_by_key(|row| row.0);
        self.sections.retain(|section| section.subject.id != id);
        if !rows.is_empty() {
            let holders = rows.iter().map(|row| row.0).collect();
            self.sections.push(Section {
                subject: subject.clone(),
                shape: Shape::Column { holders, disabled: Stretches::default() },
                values: Box::new(Vec::<Item<T>>::from_iter(rows.into_iter().map(|row| row.1))),
            });
            self.sort_sections();
        }
    }

    /// Its copy of a resource.
    pub fn resource_mut<T: Resource>(&mut self) -> Option<&mut T> {
        let is_it = |it: &&mut Section| {
            matches!(it.shape, Shape::Resource) && it.subject.id == ResourceId::new::<T>()
        };
        let values = &mut *self.sections.iter_mut().find(is_it)?.values as &mut dyn Any;
        Some(&mut values.downcast_mut::<Vec<Item<T>>>()?.first_mut()?.0)
    }
}
