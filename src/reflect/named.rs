//! A type that has been found by its name, and the way to one of its values.

use shred::World;

use super::{ReflectError, TypeRole};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    save::codec::edit::Edit,
    save::portable::{Template, Value, ValueError},
    world::registry::{Registry, Role, Subject, saved::Saved},
};

/// A component or a resource that is saved. In its methods, a resource has no `entity`.
pub(super) struct Named {
    pub(super) name: &'static str,
    pub(super) subject: Subject,
    pub(super) saved: &'static dyn Saved,
}

impl Named {
    pub(super) fn of(subject: Subject) -> Option<Self> {
        let is_reached = matches!(subject.role, Role::Component(_) | Role::Resource | Role::State);
        let saved = subject.facts.saved.filter(|_| is_reached)?;
        Some(Self { name: subject.facts.stable_name?, saved, subject })
    }

    pub(super) fn try_find(registry: &Registry, role: TypeRole, name: &str) -> Option<Self> {
        Self::of(registry.named(role.noun(), name)?).filter(|found| found.name == name)
    }

    pub(super) fn find(
        registry: &Registry,
        role: TypeRole,
        name: &str,
    ) -> Result<Self, ReflectError> {
        Self::try_find(registry, role, name).ok_or_else(|| Self::unknown(registry, &[role], name))
    }

    #[cold]
    pub(super) fn unknown(registry: &Registry, roles: &[TypeRole], name: &str) -> ReflectError {
        let subjects = registry.subjects();
        let alike =
            subjects.iter().filter(|it| roles.iter().any(|role| role.noun() == it.role.noun()));
        let known = alike.cloned().filter_map(Self::of).map(|it| it.name).collect();
        ReflectError::UnknownType { name: name.into(), known }
    }

    pub(super) fn template(&self) -> Option<&Template> {
        self.subject.facts.template.as_deref()
    }

    pub(super) fn check_alive(
        &self,
        entities: &EntitiesRes,
        entity: Entity,
    ) -> Result<(), ReflectError> {
        let dead = ReflectError::Dead { entity, name: Some(self.name) };
        entities.is_alive(entity).then_some(()).ok_or(dead)
    }

    /// A run-time type's value, as its template has it.
    pub(super) fn fit(&self, value: Value) -> Result<Value, ValueError> {
        match self.template() {
            Some(template) => template.fit(value),
            None => Ok(value),
        }
    }

    pub(super) fn get(
        &self,
        world: &World,
        entity: Option<Entity>,
        path: &str,
    ) -> Result<Value, ReflectError> {
        let whole = self.whole(world, entity, path)?;
        match path {
            "" => Ok(whole),
            _ => whole.get(path).cloned().map_err(self.blame(entity, path)),
        }
    }

    pub(super) fn set(
        &self,
        world: &World,
        entity: Option<Entity>,
        path: &str,
        part: Value,
    ) -> Result<(), ReflectError> {
        // A value that cannot be serialized can still be replaced.
        let mut whole =
            if path.is_empty() { Value::Unit } else { self.whole(world, entity, path)? };
        let blame = self.blame(entity, path);
        whole.set(path, part).map_err(&blame)?;
        let (whole, index) = (self.fit(whole).map_err(&blame)?, entity.map_or(0, |it| it.id()));
        let hidden = self.subject.facts.hidden;
        let edit = Edit { value: &whole, is_part: !path.is_empty(), hidden };
        let written = self.saved.set(world, &self.subject.id, index, edit);
        written.ok_or(ReflectError::Absent { entity, name: self.name })?.map_err(blame)
    }

    fn whole(
        &self,
        world: &World,
        entity: Option<Entity>,
        path: &str,
    ) -> Result<Value, ReflectError> {
        let found = self.saved.get(world, &self.subject.id, entity.map_or(0, |it| it.id()));
        found
            .ok_or(ReflectError::Absent { entity, name: self.name })?
            .map_err(self.blame(entity, path))
    }

    pub(super) fn blame(
        &self,
        entity: Option<Entity>,
        path: &str,
    ) -> impl Fn(ValueError) -> ReflectError {
        move |cause| ReflectError::BadValue {
            entity,
            name: self.name.into(),
            path: path.into(),
            cause,
        }
    }
}
