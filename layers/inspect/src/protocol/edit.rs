//! Changing the world. An edit that is refused changes nothing, and takes the game nowhere.

use std::collections::BTreeMap;

use serde_json::json;
use turnstile_ecs::{Value, prelude::*, reflect::TypeRole};

use super::{
    look::MOST_TYPES,
    params::{Json, at_most, field_path, params},
    view::View,
};
use crate::{
    fault::{Code, Outcome},
    service::Service,
    target::{Handle, NAME},
};

fn edit<R: Send + 'static>(
    service: &Service,
    frame: Option<u64>,
    change: impl Fn(&mut World) -> Outcome<R> + Clone + Send + 'static,
) -> Outcome<R> {
    let progress = *service.progress.lock();
    // At the frame at which it is paused, the game may have edits that the snapshot lacks.
    let frame = frame.filter(|&it| !progress.is_paused || it != progress.frame);
    let frame = frame.map(|number| service.history.lock().get(Some(number))).transpose()?;
    if let Some(frame) = frame.clone() {
        let change = change.clone();
        service.in_twin(move |twin| change(twin.go_to(frame.end()?)?).map(drop))?;
    }
    service.in_game(move |runner, game| {
        frame.iter().try_for_each(|frame| runner.rewind(game, frame))?;
        let result = change(game.world())?;
        // Its observers run now, so that the next frame can be replayed.
        game.world().maintain();
        runner.note_edit(game);
        Ok(result)
    })
}

fn living(world: &World, entity: Handle) -> Outcome<Entity> {
    View::of(world, false).living(entity)
}

fn check_all(world: &mut World, components: &BTreeMap<String, Value>) -> Outcome<()> {
    at_most("components", components.len(), MOST_TYPES)?;
    if components.contains_key(NAME) {
        world.register::<Name>();
    }
    components
        .iter()
        .try_for_each(|(name, value)| Ok(world.reflect().check_component(name, value.clone())?))
}

fn insert_all(
    world: &mut World,
    entity: Entity,
    components: &BTreeMap<String, Value>,
) -> Outcome<()> {
    components
        .iter()
        .try_for_each(|(name, value)| Ok(world.insert_by_name(entity, name, value.clone())?))
}

params!(MutateComponents + edits {
    /// The entity.
    entity: Handle,
    /// The name of the component.
    component: String,
    /// A field of it, such as `items.2.count`, unless the whole is to change.
    path: Option<String>,
    /// The new value.
    value: Value,
});

pub(super) fn mutate_components(service: &Service, params: MutateComponents) -> Outcome<()> {
    let MutateComponents { entity, component, path, value, frame } = params;
    let path = field_path(path.as_deref());
    edit(service, frame, move |world| {
        View::of(world, false).find_saved(TypeRole::Component, &component)?;
        Ok(world.reflect().set(living(world, entity)?, &component, &path, value.clone())?)
    })
}

params!(InsertComponents + edits {
    /// The entity.
    entity: Handle,
    /// The values, by the names of their types.
    components: BTreeMap<String, Value>,
});

pub(super) fn insert_components(service: &Service, params: InsertComponents) -> Outcome<()> {
    edit(service, params.frame, move |world| {
        let entity = living(world, params.entity)?;
        check_all(world, &params.components)?;
        insert_all(world, entity, &params.components)
    })
}

params!(RemoveComponents + edits {
    /// The entity.
    entity: Handle,
    /// The names of the components.
    components: Vec<String>,
});

pub(super) fn remove_components(service: &Service, params: RemoveComponents) -> Outcome<()> {
    at_most("components", params.components.len(), MOST_TYPES)?;
    edit(service, params.frame, move |world| {
        let entity = living(world, params.entity)?;
        for name in &params.components {
            View::of(world, false).find_saved(TypeRole::Component, name)?;
        }
        params
            .components
            .iter()
            .try_for_each(|name| Ok(world.remove_by_name(entity, name).map(drop)?))
    })
}

params!(SpawnEntity + edits {
    /// Its values, by the names of their types.
    components: Option<BTreeMap<String, Value>>,
});

pub(super) fn spawn_entity(service: &Service, params: SpawnEntity) -> Outcome<Json> {
    let components = params.components.unwrap_or_default();
    edit(service, params.frame, move |world| {
        check_all(world, &components)?;
        let entity = world.spawn(());
        insert_all(world, entity, &components).map(|()| json!({ "entity": Handle(entity) }))
    })
}

params!(
    DespawnEntity
        + edits {
            /// The entity.
            entity: Handle,
        }
);

pub(super) fn despawn_entity(service: &Service, params: DespawnEntity) -> Outcome<()> {
    edit(service, params.frame, move |world| {
        let entity = living(world, params.entity)?;
        world.try_delete(entity).map_err(|error| Code::Refused.because(error))
    })
}

params!(MutateResources + edits {
    /// The name of the resource.
    resource: String,
    /// A field of it, unless the whole is to change.
    path: Option<String>,
    /// The new value. A state also takes the value to enter.
    value: Value,
});

pub(super) fn mutate_resources(service: &Service, params: MutateResources) -> Outcome<()> {
    let MutateResources { resource, path, value, frame } = params;
    let path = field_path(path.as_deref());
    edit(service, frame, move |world| {
        if !View::of(world, false).find_saved(TypeRole::Resource, &resource)?.is_state {
            return Ok(world.reflect().set_resource(&resource, &path, value.clone())?);
        }
        // A write in place would skip the systems for leaving and entering.
        let mut state = world.reflect().get_resource(&resource, "")?;
        let left = state.get("current")?.clone();
        let path = if path.is_empty() && value.get("current").is_err() { "current" } else { &path };
        state.set(path, value.clone())?;
        if path.starts_with("current") && *state.get("current")? != left {
            state.set("previous", Some(left))?;
        }
        Ok(world.receive_by_name(&resource, state)?)
    })
}
