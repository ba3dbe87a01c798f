//! The list of methods. Those that do the job of one of the Bevy Remote Protocol's have its name.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};

use super::{
    blame, edit, look,
    params::{Description, Json, Nothing, Params},
    past, query, recordings, systems, time,
};
use crate::{
    fault::{Code, Outcome},
    service::Service,
};

type Handler = Box<dyn Fn(&Service, &str) -> Outcome<Box<RawValue>> + Send + Sync>;

#[derive(Serialize)]
struct Method {
    name: &'static str,
    summary: &'static str,
    params: Vec<Description>,
    #[serde(skip)]
    handler: Handler,
}

fn method<P: Params + 'static, R: Serialize + 'static>(
    name: &'static str,
    answer: fn(&Service, P) -> Outcome<R>,
    summary: &'static str,
) -> Method {
    let handler = move |service: &Service, params: &str| {
        let params = serde_json::from_str(params).map_err(|error| {
            Code::BadParams.because(format!("the parameters of `{name}`: {error}"))
        })?;
        to_raw_value(&answer(service, params)?).map_err(|error| Code::Refused.because(error))
    };
    Method { name, summary, params: P::describe(), handler: Box::new(handler) }
}

#[rustfmt::skip]
static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| vec![
    method("rpc.discover", discover, "Lists every method with its parameters, as OpenRPC."),

    method("world.query", query::query, "Gives a page of the entities that match, in index order, and their number."),
    method("world.list_children", query::list_children, "Gives a page of an entity's children, or of the entities without a parent."),
    method("world.get_entity", look::get_entity, "Gives an entity's components, disabled ones too, and its links in both directions."),
    method("world.get_components", look::get_components, "Gives some components of an entity."),
    method("world.list_components", look::list_components, "Names an entity's components, or all the world's."),
    method("world.list_types", look::list_types, "Lists the components, resources, events and relations."),
    method("world.list_resources", look::list_resources, "Lists the resources and states, with their values."),
    method("world.get_resources", look::get_resources, "Gives a resource."),
    method("world.list_events", past::list_events, "Gives the latest events of each type, each with its frame."),
    method("world.list_storages", systems::list_storages, "Gives each storage's count, memory and fullness."),

    method("world.mutate_components", edit::mutate_components, "Changes a component, or a field of it."),
    method("world.insert_components", edit::insert_components, "Gives an entity some components."),
    method("world.remove_components", edit::remove_components, "Takes some components from an entity."),
    method("world.spawn_entity", edit::spawn_entity, "Spawns an entity."),
    method("world.despawn_entity", edit::despawn_entity, "Deletes an entity, with its children."),
    method("world.mutate_resources", edit::mutate_resources, "Changes a resource, or a field of it."),

    method("schedule.graph", systems::graph, "Says which systems wait for which, and why."),
    method("schedule.profile", systems::profile, "Says when and on which thread each system ran in a frame, and gives the critical path."),

    method("time.status", time::status, "Gives the number of the frame, whether the game is paused, and how far back the history reaches."),
    method("time.watch", time::watch, "Gives the status once it has changed, or after two seconds. At most 16 calls can wait."),
    method("time.pause", time::pause, "Pauses the game."),
    method("time.resume", time::resume, "Lets the game run."),
    method("time.step", time::step, "Pauses the game, and runs some frames."),
    method("time.rewind", time::rewind, "Takes the game back to the end of a frame, pauses it, and forgets the later frames."),
    method("time.list_steps", time::list_steps, "Lists the turns of the systems, their commands and the observers in a frame."),

    method("history.who_changed", blame::who_changed, "Replays a frame, and lists who changed something in it, with the value before and after."),
    method("history.previous_change", blame::previous_change, "Finds the latest frame that left something changed."),
    method("history.plot", past::plot, "Gives a number at the end of each frame."),
    method("history.frame_times", systems::frame_times, "Gives the microseconds that each frame took."),
    method("history.compare", past::compare, "Gives a page of what differs between two frames."),

    method("recording.download", recordings::download, "Makes a recording of the history, and gives its file in base64."),
    method("recording.upload", recordings::upload, "Puts a recording's file, or the next part of it, into one of two slots."),
    method("recording.open", recordings::open, "Replays the recording in slot 0 in place of the history, and pauses the game at its end. It empties the slots."),
    method("recording.first_difference", recordings::first_difference, "Names the first frame, entity and field in which two recordings differ, and the system that wrote it. With slot 1 empty, the second is the history. It empties the slots."),
]);

fn discover(_: &Service, _: Nothing) -> Outcome<Json> {
    let info = json!({ "title": "Turnstile inspector", "version": env!("CARGO_PKG_VERSION") });
    Ok(json!({ "openrpc": "1.3.2", "info": info, "methods": *METHODS }))
}

pub(super) fn call(
    service: &Service,
    name: &str,
    params: Option<&RawValue>,
) -> Outcome<Box<RawValue>> {
    let Some(method) = METHODS.iter().find(|it| it.name == name) else {
        let message = format!("there is no method `{name:.80}`. `rpc.discover` lists them");
        return Err(Code::NoSuchMethod.because(message));
    };
    match params.map_or("null", RawValue::get) {
        "null" | "[]" => (method.handler)(service, "{}"),
        params if params.starts_with('{') => (method.handler)(service, params),
        _ => Err(Code::BadParams.because("parameters go by name, in an object")),
    }
}
