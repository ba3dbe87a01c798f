//! Inserts and removes components by name, at once or as commands, and takes in events and resources so.

use shred::World;
use turnstile_dispatcher::MaybeSend;

use super::{ReflectError, TypeRole, named::Named};
use crate::{
    entity::handle::Entity,
    save::portable::Value,
    system::commands::Commands,
    world::{
        editor::Editor,
        registry::{Kept, Linked, Subject},
    },
};

impl Named {
    fn make(&self, entity: Option<Entity>, value: Value) -> Result<Box<dyn Kept>, ReflectError> {
        let made =
            self.fit(value).and_then(|value| self.saved.make(&value).expect("it is a component"));
        made.map_err(self.blame(entity, ""))
    }
}

fn find_for(editor: &mut Editor<'_>, entity: Entity, name: &str) -> Result<Named, ReflectError> {
    editor.adopt_strangers();
    let entities = editor.entities();
    let named = Named::find(&entities.registry, TypeRole::Component, name)?;
    named.check_alive(entities, entity).map(|()| named)
}

pub(crate) fn insert(
    world: &mut World,
    entity: Entity,
    name: &str,
    value: Value,
) -> Result<(), ReflectError> {
    let editor = &mut Editor::new(world);
    let named = find_for(editor, entity, name)?;
    named.saved.insert(editor, named.subject.id.clone(), entity, named.make(Some(entity), value)?);
    Ok(())
}

pub(crate) fn remove(world: &mut World, entity: Entity, name: &str) -> Result<bool, ReflectError> {
    let editor = &mut Editor::new(world);
    let named = find_for(editor, entity, name)?;
    Ok(named.saved.remove(editor, named.subject.id, entity))
}

/// Sends an event, or inserts a resource.
pub(crate) fn receive(
    world: &mut World,
    role: TypeRole,
    name: &str,
    value: Value,
) -> Result<(), ReflectError> {
    let subjects = Editor::new(world).entities().registry.subjects();
    let entry = |it: &Subject| {
        it.facts.stable_name.zip(it.facts.receive).filter(|_| it.role.noun() == role.noun())
    };
    // A derive's type counts before the world has met it, as in a load.
    let mut all = subjects.iter().chain(Linked::subjects()).filter_map(entry);
    let Some((_, receive)) = all.find(|(own, _)| *own == name) else {
        let known = subjects.iter().filter_map(entry).map(|(own, _)| own).collect();
        return Err(ReflectError::UnknownType { name: name.into(), known });
    };
    let (entity, name, path) = (None, name.into(), String::new());
    receive(world, &value).map_err(|cause| ReflectError::BadValue { entity, name, path, cause })
}

impl super::Reflection<'_> {
    /// Checks that [`insert_by_name`](crate::world::WorldOps::insert_by_name) would take the value, and
    /// changes nothing.
    pub fn check_component(&self, name: &str, value: impl Into<Value>) -> Result<(), ReflectError> {
        let registry = &crate::entity::fetch_entities(self.world).registry;
        Named::find(registry, TypeRole::Component, name)?.make(None, value.into()).map(drop)
    }
}

impl Commands<'_> {
    /// As [`WorldOps::insert_by_name`](crate::world::WorldOps::insert_by_name). The name and the value are
    /// checked at once, and the system need not have declared the type.
    ///
    /// To spawn an entity with it, pass `commands.spawn(()).id()`.
    pub fn insert_by_name(
        &mut self,
        entity: Entity,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), ReflectError> {
        let named = Named::find(&self.entities.registry, TypeRole::Component, name)?;
        let made = named.make(Some(entity), value.into())?;
        self.edit_living(entity, "insert", named.name, move |editor| {
            named.saved.insert(editor, named.subject.id, entity, made);
        });
        Ok(())
    }

    /// As [`WorldOps::remove_by_name`](crate::world::WorldOps::remove_by_name). The name is checked at once.
    pub fn remove_by_name(&mut self, entity: Entity, name: &str) -> Result<(), ReflectError> {
        let named = Named::find(&self.entities.registry, TypeRole::Component, name)?;
        self.edit_living(entity, "remove", named.name, move |editor| {
            named.saved.remove(editor, named.subject.id, entity);
        });
        Ok(())
    }

    fn edit_living(
        &mut self,
        entity: Entity,
        action: &'static str,
        name: &'static str,
        edit: impl FnOnce(&mut Editor<'_>) + MaybeSend + 'static,
    ) {
        self.edit(move |editor| match editor.entities().is_alive(entity) {
            // A removal goes straight to the rows, so nothing may be put off.
            true => edit(&mut Editor::new(editor.world())),
            false => editor.report_dead(entity, action, name),
        });
    }
}
