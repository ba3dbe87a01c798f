//! What a frame gets from outside, beyond the state that snapshots hold.

use std::{borrow::Cow, time::Duration};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{
    ReflectError, Value,
    prelude::*,
    reflect::{Survey, SurveyedType, TypeRole},
    snapshot::RecordedInput,
    world::meet_attached,
};

use crate::game::AnyGame;

pub(crate) type TypeName = Cow<'static, str>;

/// Sets the name of a [`RecordedInput`] apart from those of the resources, among which it is kept.
const RECORDED: &str = "input ";

/// Recordings hold it, so its layout is part of their format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Inputs {
    pub(crate) elapsed: Option<Duration>,
    pub(crate) resources: Vec<(TypeName, Value)>,
    pub(crate) events: Vec<(TypeName, Value)>,
}

impl Inputs {
    /// The saved resources outside the simulation that no system writes.
    pub(crate) fn resource_names(game: &mut AnyGame<'_>) -> Vec<TypeName> {
        let mut types = Survey::of(game.world()).types();
        types.retain(|it| it.role == TypeRole::Resource && it.is_saved && !it.is_rewound);
        if !types.is_empty() {
            let nodes = Vec::from_iter(game.graphs().into_iter().flat_map(|graph| graph.nodes));
            types.retain(|it| nodes.iter().all(|node| !node.writes.contains(&it.rust_name)));
        }
        types.into_iter().map(|it| it.name).collect()
    }

    pub(crate) fn of(world: &World, names: &[TypeName], elapsed: Option<Duration>) -> Self {
        let read =
            |name: &TypeName| Some((name.clone(), world.reflect().get_resource(name, "").ok()?));
        let recorded = world.attached::<RecordedInput>().filter_map(|(name, input)| {
            Some((format!("{RECORDED}{}", name?).into(), (input.take)(world)?))
        });
        let resources = names.iter().filter_map(read).chain(recorded).collect();
        Self { elapsed, resources, events: Vec::new() }
    }

    /// The saved events that the later state has and the earlier had yet to get.
    pub(crate) fn events_between(
        world: &World,
        [earlier, later]: [&Snapshot; 2],
    ) -> Option<Vec<(TypeName, Value)>> {
        let (types, mut events) = (Survey::of(world).types(), Vec::new());
        for SurveyedType { name, .. } in
            types.iter().filter(|it| it.role == TypeRole::Event && it.is_saved)
        {
            let end = |state: &Snapshot| {
                state.events_by_name(name, 1).pop().map_or(0, |it| it.number + 1)
            };
            let sent = end(later).saturating_sub(end(earlier));
            for event in later.events_by_name(name, sent as usize) {
                events.push((name.clone(), event.value?));
            }
        }
        Some(events)
    }

    pub(crate) fn give_to(&self, world: &mut World) -> Result<(), ReflectError> {
        for (name, value) in &self.resources {
            if let Some(name) = name.strip_prefix(RECORDED) {
                give_recorded(world, name, value);
                continue;
            }
            match world.reflect().set_resource(name, "", value.clone()) {
                Err(ReflectError::Absent { .. } | ReflectError::UnknownType { .. }) => {
                    world.receive_by_name(name, value.clone())?;
                }
                outcome => outcome?,
            }
        }
        self.events.iter().try_for_each(|(name, value)| world.send_by_name(name, value.clone()))
    }
}

/// A copy of the game may lack an input that only the server declares. It goes without, and the frame's checksum
/// then shows whether that mattered.
fn give_recorded(world: &mut World, name: &str, value: &Value) {
    let find = |world: &World| world.attached::<RecordedInput>().find(|it| it.0 == Some(name));
    let found = find(world).or_else(|| {
        meet_attached(world, |own, _: &RecordedInput| own == Some(name)).ok()?;
        find(world)
    });
    if let Some((_, input)) = found {
        _ = (input.give)(world, value);
    }
}
