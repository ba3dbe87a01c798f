//! Something whose changes can be followed, and who can have changed it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use turnstile_ecs::{
    Value, prelude::*, reflect::Survey, save::ValueError, snapshot::Item, system::Actor,
};

use crate::fields;

/// The stable name of [`Name`].
pub(crate) const NAME: &str = "turnstile::Name";

/// An entity that is written as `12v3`, since JavaScript's numbers are too short.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Handle(pub(crate) Entity);

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.0.id(), self.0.generation().id())
    }
}

impl Serialize for Handle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Entity::deserialize_portable(deserializer).map(Self)
    }
}

#[derive(Clone)]
pub(crate) enum Target {
    /// Whether it is alive, and whether it is dormant.
    Entity(Entity),
    Component {
        entity: Entity,
        name: String,
        path: String,
    },
    /// The targets of an entity's links.
    Links {
        entity: Entity,
        name: String,
    },
    Resource {
        name: String,
        path: String,
    },
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, dot) = (self.path(), if self.path().is_empty() { "" } else { "." });
        match self {
            Self::Entity(entity) => write!(f, "the entity {}", Handle(*entity)),
            Self::Component { entity, name, .. } | Self::Links { entity, name } => {
                write!(f, "`{name}{dot}{path:.128}` of {}", Handle(*entity))
            }
            Self::Resource { name, .. } => write!(f, "the resource `{name}{dot}{path:.128}`"),
        }
    }
}

/// What a target holds at one moment.
#[derive(Clone)]
pub(crate) enum Reading {
    /// Its entity is not alive.
    Dead,
    /// There is no such component or resource.
    Absent,
    /// The value is missing if the type has no serde, or the path leads nowhere.
    Present { value: Option<Value>, is_enabled: bool },
}

impl Reading {
    fn of(value: Option<Value>) -> Self {
        Self::Present { value, is_enabled: true }
    }

    pub(crate) fn into_value(self) -> Option<Value> {
        if let Self::Present { value, .. } = self { value } else { None }
    }

    /// What has happened between this and a later one, if anything.
    pub(crate) fn change_to(&self, later: &Self) -> Option<&'static str> {
        use Reading::{Absent, Dead, Present};
        match (self, later) {
            (Dead, Dead) | (Absent, Absent) => None,
            (Dead, _) => Some("spawned"),
            (_, Dead) => Some("deleted"),
            (Absent, _) => Some("added"),
            (_, Absent) => Some("removed"),
            (Present { is_enabled: true, .. }, Present { is_enabled: false, .. }) => {
                Some("disabled")
            }
            (Present { is_enabled: false, .. }, Present { is_enabled: true, .. }) => {
                Some("enabled")
            }
            (Present { value: one, .. }, Present { value: other, .. }) => match (one, other) {
                (None, None) => None,
                (Some(one), Some(other)) if fields::same(one, other) => None,
                _ => Some("changed"),
            },
        }
    }
}

impl Target {
    /// The whole of an item that differs between two snapshots.
    pub(crate) fn of(item: &Item) -> Option<Self> {
        let path = String::new();
        Some(match item {
            Item::Entity(entity) => Self::Entity(*entity),
            Item::Component { entity, name } => {
                Self::Component { entity: *entity, name: name.to_string(), path }
            }
            Item::Link { source, name, .. } => {
                Self::Links { entity: *source, name: name.to_string() }
            }
            Item::Resource { name } => Self::Resource { name: name.to_string(), path },
            _ => return None,
        })
    }

    pub(crate) fn entity(&self) -> Option<Entity> {
        match *self {
            Self::Entity(entity) | Self::Component { entity, .. } | Self::Links { entity, .. } => {
                Some(entity)
            }
            Self::Resource { .. } => None,
        }
    }

    /// That of its type.
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Entity(_) => None,
            Self::Component { name, .. }
            | Self::Links { name, .. }
            | Self::Resource { name, .. } => Some(name),
        }
    }

    pub(crate) fn path(&self) -> &str {
        match self {
            Self::Component { path, .. } | Self::Resource { path, .. } => path,
            _ => "",
        }
    }

    pub(crate) fn narrowed_to(mut self, part: String) -> Self {
        if let Self::Component { path, .. } | Self::Resource { path, .. } = &mut self {
            *path = part;
        }
        self
    }

    pub(crate) fn read(&self, world: &World) -> Reading {
        // A deferred deletion counts for whoever asked for it, and not for `maintain`.
        let is_dead =
            |it| !world.entities().is_alive(it) || world.entities().is_marked_for_deletion(it);
        if self.entity().is_some_and(is_dead) {
            return Reading::Dead;
        }
        match self {
            Self::Entity(entity) => {
                Reading::Present { value: None, is_enabled: !world.entities().is_dormant(*entity) }
            }
            Self::Component { entity, name, path } => {
                if let Ok(value) = world.reflect().get(*entity, name, path)
                    && !path.is_empty()
                {
                    return Reading::of(Some(value));
                }
                let components = Survey::of(world).components_of(*entity);
                components.iter().find(|it| it.0 == *name).map_or(Reading::Absent, |it| {
                    let value = world.reflect().get(*entity, name, path).ok();
                    Reading::Present { value, is_enabled: it.1 || !path.is_empty() }
                })
            }
            Self::Links { entity, name } => {
                let links = Survey::of(world).targets(name, *entity, 0..usize::MAX).links;
                let link = |(target, data): (Entity, Option<Value>)| match data {
                    None | Some(Value::Unit) => target.into(),
                    Some(data) => Value::from_iter([("target", target.into()), ("data", data)]),
                };
                Reading::of(Some(Value::List(links.into_iter().map(link).collect())))
            }
            Self::Resource { name, path } => match world.reflect().get_resource(name, "") {
                Ok(whole) => Reading::of(whole.get(path).ok().cloned()),
                Err(_) => Reading::Absent,
            },
        }
    }

    /// A snapshot tells nothing of links, of types without serde, or of what is disabled.
    pub(crate) fn read_past(&self, state: &Snapshot) -> Result<Reading, ValueError> {
        if self.entity().is_some_and(|it| !state.contains(it)) {
            return Ok(Reading::Dead);
        }
        let whole = match self {
            Self::Entity(_) | Self::Links { .. } => return Ok(Reading::of(None)),
            Self::Component { entity, name, .. } => state.component_by_name(*entity, name)?,
            Self::Resource { name, .. } => state.resource_by_name(name)?,
        };
        Ok(whole.map_or(Reading::Absent, |whole| Reading::of(whole.get(self.path()).ok().cloned())))
    }
}

/// Who has had the world.
#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct Writer {
    pub(crate) kind: &'static str,
    pub(crate) name: Option<String>,
}

impl Writer {
    pub(crate) const MAIN_LOOP: Self = Self { kind: "outside", name: None };
    pub(crate) const INSPECTOR: Self = Self { kind: "inspector", name: None };

    pub(crate) fn of(actor: Actor<'_>) -> Self {
        let (kind, name) = match actor {
            Actor::System(name) => ("system", Some(name)),
            Actor::Commands(name) => ("commands", Some(name)),
            Actor::Observer(name) => ("observer", Some(name)),
            _ => ("upkeep", None),
        };
        Self { kind, name: name.map(Into::into) }
    }
}

/// One change of a target within a frame.
pub(crate) struct Write {
    /// How many turns had been taken by then.
    pub(crate) step: usize,
    pub(crate) writer: Writer,
    pub(crate) reading: Reading,
}

/// Follows a target through a traced frame.
pub(crate) struct Trail {
    pub(crate) target: Target,
    /// The first is what the frame began with.
    pub(crate) writes: Vec<Write>,
    step: usize,
}

impl Trail {
    pub(crate) fn new(target: Target) -> Self {
        Self { target, writes: Vec::new(), step: 0 }
    }

    pub(crate) fn look(&mut self, world: &World, actor: Option<Actor<'_>>) {
        let reading = self.target.read(world);
        if self.writes.last().is_none_or(|latest| latest.reading.change_to(&reading).is_some()) {
            let writer = actor.map_or(Writer::MAIN_LOOP, Writer::of);
            self.writes.push(Write { step: self.step, writer, reading });
        }
        self.step += 1;
    }
}
