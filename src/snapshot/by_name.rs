//! Reading a snapshot without naming its Rust types.

use std::any::Any;

use turnstile_storages::Index;

use super::Snapshot;
use crate::{
    entity::handle::Entity,
    reflect::LoggedEvent,
    save::portable::{Value, ValueError},
    world::registry::{Coverage, Role, Subject},
};

type Named = Vec<(&'static str, Value)>;

fn is_component(subject: &Subject) -> bool {
    matches!(subject.role, Role::Component(_))
}

fn is_resource(subject: &Subject) -> bool {
    matches!(subject.role, Role::Resource | Role::State)
}

impl Snapshot {
    /// A copy of each `saved` component that the entity had, disabled or dormant too, by stable name.
    pub fn components_of(&self, entity: Entity) -> Result<Named, ValueError> {
        let was_alive = self.contains(entity);
        self.values(entity.id(), |it| was_alive && is_component(it))
    }

    /// A copy of each `saved` resource and state, by stable name.
    pub fn resources(&self) -> Result<Named, ValueError> {
        self.values(0, is_resource)
    }

    /// A copy of one such component, if the entity had it.
    pub fn component_by_name(
        &self,
        entity: Entity,
        name: &str,
    ) -> Result<Option<Value>, ValueError> {
        let was_alive = self.contains(entity);
        let is_it = |it: &Subject| is_component(it) && it.facts.stable_name == Some(name);
        Ok(self.values(entity.id(), |it| was_alive && is_it(it))?.pop().map(|it| it.1))
    }

    /// A copy of one such resource or state, if the world had it.
    pub fn resource_by_name(&self, name: &str) -> Result<Option<Value>, ValueError> {
        let is_it = |it: &Subject| is_resource(it) && it.facts.stable_name == Some(name);
        Ok(self.values(0, is_it)?.pop().map(|it| it.1))
    }

    /// As [`Survey::events`](crate::reflect::Survey::events), for a type of event that is rewound.
    pub fn events_by_name(&self, name: &str, most: usize) -> Vec<LoggedEvent> {
        let mut events = Vec::new();
        for (subject, image) in self.0.subjects.iter().zip(&self.0.images) {
            if let (Role::Event(_), Coverage::Rewound(rewinding), Some(image)) =
                (subject.role, subject.facts.coverage, image.as_deref())
                && subject.shown_name() == name
            {
                rewinding.show_events(image as &dyn Any, most, &mut |number, event| {
                    events.push(LoggedEvent::of(subject, number, event));
                });
            }
        }
        events
    }

    fn values(
        &self,
        index: Index,
        is_wanted: impl Fn(&Subject) -> bool,
    ) -> Result<Named, ValueError> {
        let images = self.0.subjects.iter().zip(&self.0.images);
        let values = images.filter(|(it, _)| is_wanted(it)).filter_map(|(subject, image)| {
            let (name, to_value) = subject.facts.stable_name.zip(subject.facts.to_value)?;
            let Coverage::Rewound(rewinding) = subject.facts.coverage else { return None };
            let value = rewinding.get(image.as_deref()? as &dyn Any, index)?;
            Some(to_value(value).map(|value| (name, value)))
        });
        values.collect()
    }
}
