//! Which types a world has, and which of them an entity has.

use super::{ReflectError, Reflection, named::Named, view::Use};
use crate::{
    entity::{fetch_entities, handle::Entity},
    save::portable::Value,
    world::{
        declare::meet_resources,
        registry::{Role, Subject},
    },
};

/// What a type is to a world. Each role has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeRole {
    /// A component, be it a Rust type or a run-time one.
    Component,
    /// An event, which is only listed.
    Event,
    /// A relation, which is only listed.
    Relation,
    /// A resource.
    Resource,
}

impl TypeRole {
    pub(super) fn of(role: Role) -> Option<Self> {
        [Self::Component, Self::Event, Self::Relation, Self::Resource]
            .into_iter()
            .find(|it| it.noun() == role.noun())
    }

    /// As in the registry.
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Component => "component",
            Self::Event => "event",
            Self::Relation => "relation",
            Self::Resource => "resource",
        }
    }
}

/// An item of [`Reflection::types`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TypeInfo {
    /// Its stable name.
    pub name: &'static str,
    /// What it is to the world.
    pub role: TypeRole,
    /// A run-time type's template, which may be `()`. A Rust type has `None`.
    pub template: Option<Value>,
}

impl TypeInfo {
    fn of(subject: &Subject) -> Option<Self> {
        // The derive can give a component a name without saving it.
        if let Role::Component(_) = subject.role {
            subject.facts.saved?;
        }
        let template = subject.facts.template.as_ref().map(|it| it.value.clone());
        Some(Self { name: subject.facts.stable_name?, role: TypeRole::of(subject.role)?, template })
    }
}

/// An item of [`Reflection::components_of`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentInfo {
    /// The stable name of its type.
    pub name: &'static str,
    /// `false` if it is [disabled](crate::storage::Storage::disable). Dormancy makes no difference.
    pub is_enabled: bool,
}

impl Reflection<'_> {
    /// The world's saved and run-time types, by role and then by name. Those of `Local`s are left out.
    pub fn types(&self) -> Vec<TypeInfo> {
        meet_resources(self.world);
        let subjects = fetch_entities(self.world).registry.subjects();
        let mut types: Vec<_> = subjects.iter().filter_map(TypeInfo::of).collect();
        // It is saved in every world, but only declared with the first snapshot or save.
        let built_in = TypeInfo { name: "ChildOf", role: TypeRole::Relation, template: None };
        if !types.contains(&built_in) {
            types.push(built_in);
            types.sort_by_key(|it| (it.role.noun(), it.name));
        }
        types
    }

    /// The entity's components among the types that this can read, by name.
    pub fn components_of(&self, entity: Entity) -> Result<Vec<ComponentInfo>, ReflectError> {
        let entities = fetch_entities(self.world);
        if !entities.is_alive(entity) {
            return Err(ReflectError::Dead { entity, name: None });
        }
        let mut found = Vec::new();
        for named in entities.registry.subjects().iter().cloned().filter_map(Named::of) {
            if let Role::Component(component) = named.subject.role
                && self.allows(&named, Use::Read)
            {
                component.inspect(self.world, &mut |storage| {
                    let switch = storage.is_switched_on(entity.id());
                    found.extend(
                        switch.map(|is_enabled| ComponentInfo { name: named.name, is_enabled }),
                    );
                });
            }
        }
        Ok(found)
    }
}
