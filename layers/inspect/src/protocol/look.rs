//! Reading one entity, the resources and the types.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use turnstile_ecs::{
    Value,
    prelude::*,
    reflect::{LinkPage, SurveyedType, TypeRole},
};

use super::{
    params::{Json, at_most, params},
    view::View,
};
use crate::{
    fault::{Fault, Outcome},
    inputs::TypeName,
    service::Service,
    target::Handle,
};

/// How many types one call can name.
pub(super) const MOST_TYPES: usize = 64;

params!(When + looks {});

params!(
    GetEntity
        + looks
        + pages {
            /// The entity. `offset` and `limit` apply to each list of its links.
            entity: Handle,
        }
);

#[derive(Serialize)]
pub(super) struct EntityReport {
    entity: Handle,
    name: Option<String>,
    alive: bool,
    dormant: bool,
    view: bool,
    components: Vec<ComponentReport>,
    links: Vec<Links>,
}

#[derive(Serialize)]
struct ComponentReport {
    name: TypeName,
    enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
}

#[derive(Serialize)]
struct Links {
    relation: TypeName,
    direction: &'static str,
    total: usize,
    ends: Vec<LinkEnd>,
}

#[derive(Serialize)]
struct LinkEnd {
    entity: Handle,
    name: Option<String>,
    data: Option<Value>,
}

pub(super) fn get_entity(service: &Service, params: GetEntity) -> Outcome<EntityReport> {
    let (Handle(entity), page) = (params.entity, params.page()?);
    params.moment().look(service, move |view| {
        let report = |(name, enabled): (TypeName, bool)| ComponentReport {
            value: view.value(entity, &name),
            name,
            enabled,
        };
        let mut links = Vec::new();
        for SurveyedType { name, .. } in view.types(TypeRole::Relation) {
            let targets = view.survey.targets(name, entity, page.clone());
            let sources = view.survey.sources(name, entity, page.clone());
            links.extend([("out", targets), ("in", sources)].map(|it| Links::new(view, name, it)));
        }
        links.retain(|it| it.total > 0);
        Ok(EntityReport {
            entity: Handle(entity),
            name: view.name_of(entity),
            alive: view.is_alive(entity),
            dormant: view.world.entities().is_dormant(entity),
            view: entity.is_view(),
            components: view.components_of(entity).into_iter().map(report).collect(),
            links,
        })
    })
}

impl Links {
    fn new(
        view: &View<'_>,
        relation: &TypeName,
        (direction, page): (&'static str, LinkPage),
    ) -> Self {
        let end = |(end, data)| LinkEnd { entity: Handle(end), name: view.name_of(end), data };
        let ends = page.links.into_iter().map(end).collect();
        Self { relation: relation.clone(), direction, total: page.total, ends }
    }
}

params!(GetComponents + looks {
    /// The entity.
    entity: Handle,
    /// The names of the components.
    components: Vec<String>,
    /// Whether one that cannot be read fails the call, in place of being listed under `errors`.
    strict: Option<bool>,
});

#[derive(Default, Serialize)]
pub(super) struct Components {
    components: BTreeMap<String, Value>,
    errors: BTreeMap<String, Fault>,
}

pub(super) fn get_components(service: &Service, params: GetComponents) -> Outcome<Components> {
    at_most("components", params.components.len(), MOST_TYPES)?;
    params.moment().look(service, move |view| {
        let (entity, mut found) = (view.living(params.entity)?, Components::default());
        for name in params.components {
            let known = view.find_saved(TypeRole::Component, &name);
            match known.and_then(|_| Ok(view.world.reflect().get(entity, &name, "")?)) {
                Ok(value) => _ = found.components.insert(name, value),
                Err(fault) if params.strict == Some(true) => return Err(fault),
                Err(fault) => _ = found.errors.insert(name, fault),
            }
        }
        Ok(found)
    })
}

params!(ListComponents + looks {
    /// The entity, unless all the world's types are wanted.
    entity: Option<Handle>,
});

pub(super) fn list_components(service: &Service, params: ListComponents) -> Outcome<Vec<TypeName>> {
    params.moment().look(service, move |view| {
        Ok(match params.entity {
            Some(entity) => {
                view.components_of(view.living(entity)?).into_iter().map(|it| it.0).collect()
            }
            None => view.types(TypeRole::Component).map(|it| it.name.clone()).collect(),
        })
    })
}

pub(super) fn list_types(service: &Service, params: When) -> Outcome<Vec<Json>> {
    let describe = |it: SurveyedType| {
        let role = format!("{:?}", it.role).to_lowercase();
        json!({ "name": it.name, "role": role, "saved": it.is_saved, "rewound": it.is_rewound })
    };
    let types = params.moment().look(service, |view| Ok(view.all_types().to_vec()))?;
    Ok(types.into_iter().map(describe).collect())
}

#[derive(Serialize)]
pub(super) struct ResourceReport {
    name: TypeName,
    state: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    /// Whether the value is only for show, and cannot be edited, plotted or followed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    read_only: bool,
}

const TIME: &str = "turnstile::Time";

/// The schedules keep it, so it has no value that could be reached by name. Lengths are in seconds.
fn time_of(world: &World) -> Option<Value> {
    let time = world.try_fetch::<Time>()?;
    Some(Value::from_iter([
        ("frame", time.frame().into()),
        ("elapsed", time.elapsed().as_secs_f64().into()),
        ("delta", time.delta().as_secs_f64().into()),
        ("fixed_step", time.fixed_step().as_secs_f64().into()),
        ("scale", time.scale().into()),
        ("is_paused", Value::from(time.is_paused())),
    ]))
}

pub(super) fn list_resources(service: &Service, params: When) -> Outcome<Vec<ResourceReport>> {
    let (mut resources, types, time) = params.moment().look(service, |view| {
        let report = |it: &SurveyedType| {
            let value = it.is_saved.then(|| view.world.reflect().get_resource(&it.name, "").ok());
            let (name, state) = (it.name.clone(), it.is_state);
            ResourceReport { name, state, value: value.flatten(), read_only: false }
        };
        let resources = Vec::from_iter(view.types(TypeRole::Resource).map(report));
        Ok((resources, view.all_types().to_vec(), time_of(view.world)))
    })?;
    // A world cannot list a resource that nothing has declared, but its systems name it.
    if params.frame.is_none() {
        let graphs = service.in_game(|_, game| Ok(game.graphs()))?;
        let nodes = graphs.into_iter().flat_map(|graph| graph.nodes);
        let used = nodes.flat_map(|node| node.reads.into_iter().chain(node.writes));
        let is_known = |name: &str| types.iter().any(|it| is_data_of(name, it));
        let undeclared = used.filter(|name| !is_known(name));
        resources.extend(undeclared.map(|name| ResourceReport {
            name: name.into(),
            state: false,
            value: None,
            read_only: false,
        }));
    }
    // A game may have a `Time` of its own.
    resources
        .retain(|it| !PLUMBING.contains(&&*it.name) && (it.name != "Time" || it.value.is_some()));
    let report = |value| ResourceReport { name: TIME.into(), state: false, value, read_only: true };
    resources.extend(time.map(Some).map(report));
    resources.sort_by(|one, other| one.name.cmp(&other.name));
    resources.dedup_by(|one, other| one.name == other.name);
    Ok(resources)
}

/// The library's own, which have nothing to show, and what graphs call all data at once.
const PLUMBING: [&str; 3] = ["EntitiesRes", "LazyUpdate", "the whole world"];

/// Whether a graph means the values of this type by that name.
fn is_data_of(name: &str, of: &SurveyedType) -> bool {
    let wrapped = name.strip_suffix('>').and_then(|it| it.split_once('<'));
    let is_log_or_table = matches!(of.role, TypeRole::Event | TypeRole::Relation);
    name == of.rust_name
        || name == of.name
        || is_log_or_table && wrapped.is_some_and(|it| it.1 == of.rust_name)
}

params!(
    GetResources
        + looks {
            /// The name of the resource.
            resource: String,
        }
);

pub(super) fn get_resources(service: &Service, params: GetResources) -> Outcome<Value> {
    params.moment().look(service, move |view| {
        if let Some(time) = time_of(view.world).filter(|_| params.resource == TIME) {
            return Ok(Value::from_iter([("value", time)]));
        }
        view.find_saved(TypeRole::Resource, &params.resource)?;
        Ok(Value::from_iter([("value", view.world.reflect().get_resource(&params.resource, "")?)]))
    })
}
