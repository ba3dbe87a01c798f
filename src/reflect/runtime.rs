//! Component types that are defined at run time.

use std::ops::{Deref, DerefMut};

use hibitset::BitSetLike;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use shred::World;
use turnstile_storages::PagedStorage;

use super::{ReflectError, TypeRole, names};
use crate::{
    entity::handle::{Entity, MapEntities},
    save::portable::{Portable, Template, Value},
    storage::{Component, Declaration, MaskedStorage},
    world::{
        editor::Editor,
        registry::{Cloning, ComponentType, Copies, Facts, MapHandles},
    },
};

/// A component of a type that was [defined](crate::world::WorldOps::define_component) at run time, as it lies
/// in that type's storage. It dereferences to its value.
///
/// [`Reflection::read`](super::Reflection::read) and [`write`](super::Reflection::write) give the guards.
/// It does not know its type, so putting it in a bundle or a system parameter is a panic.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Wet;
/// let mut world = World::new();
/// world.define_component("fire:Heat", 20.0)?;
/// for log in [world.spawn(()), world.spawn(Wet)] {
///     world.insert_by_name(log, "fire:Heat", ())?;
/// }
///
/// let mut heat = world.reflect().write("fire:Heat")?;
/// for (heat, ()) in (&mut heat, !&world.read_storage::<Wet>()).join() {
///     heat.0 = 300.0.into();
/// }
/// assert_eq!(heat.join().filter_map(|heat| heat.as_f64()).sum::<f64>(), 320.0);
/// # Ok::<(), turnstile_ecs::ReflectError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuntimeComponent(pub Value);

pub(super) type RuntimeStorage = MaskedStorage<RuntimeComponent>;

impl RuntimeComponent {
    /// How many run-time types a world can have.
    pub const MAX_TYPES: usize = 1024;
    /// How long the name of one can be.
    pub const MAX_NAME_BYTES: usize = 128;
}

impl Component for RuntimeComponent {
    type Storage = PagedStorage<Self>;

    const STANDS_FOR_RUNTIME_TYPES: bool = true;
}

impl Deref for RuntimeComponent {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl DerefMut for RuntimeComponent {
    fn deref_mut(&mut self) -> &mut Value {
        &mut self.0
    }
}

impl MapEntities for RuntimeComponent {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0.map_entities(map);
    }
}

impl Portable for RuntimeComponent {
    const MAY_HOLD_HANDLES: bool = true;

    fn serialize_portable<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }

    fn deserialize_portable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self)
    }

    fn map_portable(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.map_entities(map);
    }
}

pub(crate) fn define(world: &mut World, name: &str, template: Value) -> Result<(), ReflectError> {
    names::check(name)?;
    let template = Template::new(template).map_err(|cause| ReflectError::BadValue {
        entity: None,
        name: name.into(),
        path: String::new(),
        cause,
    })?;
    let mut editor = Editor::new(world);
    let registry = &mut editor.entities().registry;
    if let Some(holder) = registry.named(TypeRole::Component.noun(), name) {
        return match &holder.facts.template {
            Some(known) if known.hash == template.hash => Ok(()),
            known => {
                Err(ReflectError::NameTaken { name: name.into(), is_runtime: known.is_some() })
            }
        };
    }
    if registry.runtime_components().len() >= RuntimeComponent::MAX_TYPES {
        return Err(ReflectError::TooManyTypes { name: name.into() });
    }
    let component = names::intern(name)?;
    let number = registry.enrol_component(component);
    registry.set_facts(number, facts(component.rust_name(), template));
    RuntimeStorage::create(world, component);
    Ok(())
}

/// Those of any saved type, but for cloning, which would find the storage by its Rust type.
fn facts(name: &'static str, template: Template) -> Facts {
    let declaration = Declaration::<RuntimeComponent>::new(Facts::default());
    let facts = declaration.saved(name).maps_entities().facts;
    Facts { cloning: Cloning::By(copy), template: Some(template.into()), ..facts }
}

fn copy(
    editor: &mut Editor<'_>,
    copies: &Copies<'_>,
    position: usize,
    _: Option<MapHandles>,
    component: &dyn ComponentType,
) {
    RuntimeStorage::lend(editor, component.id(), |storage, living| {
        let original = copies.originals[position].id();
        let Some(model) = storage.rows.get_filled(original).cloned() else { return };
        let is_switched_off = storage.rows.is_switched_off(original);
        for (nth, &entity) in copies.of(position).iter().enumerate() {
            if !storage.rows.filled().contains(entity.id()) {
                let mut value = model.clone();
                value.map_entities(&mut |handle| copies.counterpart(handle, nth));
                storage.insert(living, entity, value);
                storage.rows.set_switched_off(entity.id(), is_switched_off);
            }
        }
    });
}
