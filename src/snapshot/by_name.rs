//! Reading a snapshot without naming its Rust types.

use std::any::Any;

use turnstile_storages::Index;

use super::Snapshot;
use crate::{
    entity::handle::Entity,
    save::portable::{Value, ValueError},
    world::registry::{Coverage, Role},
};

type Named = Vec<(&'static str, Value)>;

impl Snapshot {
    /// A copy of each `saved` component that the entity had, disabled or dormant too, by stable name.
    pub fn components_of(&self, entity: Entity) -> Result<Named, ValueError> {
        let was_alive = self.contains(entity);
        self.values(entity.id(), |role| was_alive && matches!(role, Role::Component(_)))
    }

    /// A copy of each `saved` resource and state, by stable name.
    pub fn resources(&self) -> Result<Named, ValueError> {
        self.values(0, |role| matches!(role, Role::Resource | Role::State))
    }

    fn values(&self, index: Index, is_wanted: impl Fn(Role) -> bool) -> Result<Named, ValueError> {
        let images = self.0.subjects.iter().zip(&self.0.images);
        let values = images.filter(|(it, _)| is_wanted(it.role)).filter_map(|(subject, image)| {
            let (name, to_value) = subject.facts.stable_name.zip(subject.facts.to_value)?;
            let Coverage::Rewound(rewinding) = subject.facts.coverage else { return None };
            let value = rewinding.get(image.as_deref()? as &dyn Any, index)?;
            Some(to_value(value).map(|value| (name, value)))
        });
        values.collect()
    }
}
