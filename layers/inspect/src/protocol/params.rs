//! A method's parameters are declared once, for serde and for `rpc.discover`.

use std::{collections::BTreeMap, ops::Range};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use turnstile_ecs::Value;

use crate::{
    fault::{Code, Outcome},
    target::Handle,
};

pub(super) type Json = serde_json::Value;

pub(super) trait Params: DeserializeOwned {
    fn describe() -> Vec<Description>;
}

/// A content descriptor of OpenRPC.
#[derive(Serialize)]
pub(super) struct Description {
    name: &'static str,
    description: &'static str,
    required: bool,
    schema: Json,
}

impl Description {
    pub(super) fn of<T: Schema>(name: &'static str, text: &'static str) -> Self {
        let name = name.trim_start_matches("r#");
        Self { name, description: text.trim(), required: T::IS_REQUIRED, schema: T::schema() }
    }
}

pub(super) trait Schema {
    const IS_REQUIRED: bool = true;

    fn schema() -> Json;
}

macro_rules! schemas {
    ($($type:ty => $schema:tt,)*) => {$(
        impl Schema for $type {
            fn schema() -> Json {
                json!($schema)
            }
        }
    )*};
}

schemas! {
    bool => { "type": "boolean" },
    u64 => { "type": "integer", "minimum": 0 },
    usize => { "type": "integer", "minimum": 0 },
    String => { "type": "string" },
    Handle => { "type": "string", "pattern": "^[0-9]+v[0-9]+$" },
    Value => {},
    BTreeMap<String, Value> => { "type": "object" },
}

impl<T: Schema> Schema for Option<T> {
    const IS_REQUIRED: bool = false;

    fn schema() -> Json {
        T::schema()
    }
}

impl<T: Schema> Schema for Vec<T> {
    fn schema() -> Json {
        json!({ "type": "array", "items": T::schema() })
    }
}

impl<P: Params> Schema for P {
    fn schema() -> Json {
        let fields = P::describe();
        let required = Vec::from_iter(fields.iter().filter(|it| it.required).map(|it| it.name));
        let property = |mut it: Description| {
            it.schema["description"] = it.description.into();
            (it.name, it.schema)
        };
        let properties = BTreeMap::from_iter(fields.into_iter().map(property));
        json!({ "type": "object", "properties": properties, "required": required })
    }
}

/// Declares a struct of parameters. After its name, each of these words adds some usual ones.
///
/// | Word | Adds |
/// |---|---|
/// | `looks` | `frame` and `step`, and the method `moment` |
/// | `edits` | `frame` |
/// | `pages` | `offset` and `limit`, and the method `page` |
/// | `follows` | What names a target, and the method `target` |
macro_rules! params {
    ($name:ident + looks $(+ $more:ident)* { $($fields:tt)* }) => {
        params!($name $(+ $more)* {
            $($fields)*
            /// A frame of the history to look at the end of, in place of the present.
            frame: Option<u64>,
            /// A step within that frame, from `time.list_steps`.
            step: Option<usize>,
        });

        impl $name {
            fn moment(&self) -> super::view::Moment {
                super::view::Moment { frame: self.frame, step: self.step }
            }
        }
    };
    ($name:ident + edits { $($fields:tt)* }) => {
        params!($name {
            $($fields)*
            /// A frame to take the game back to first. That pauses it, and forgets the later frames.
            frame: Option<u64>,
        });
    };
    ($name:ident + pages $(+ $more:ident)* { $($fields:tt)* }) => {
        params!($name $(+ $more)* {
            $($fields)*
            /// How many items to pass over.
            offset: Option<usize>,
            /// How many items to give: 100 by default, and at most 1,000.
            limit: Option<usize>,
        });

        impl $name {
            fn page(&self) -> crate::fault::Outcome<std::ops::Range<usize>> {
                super::params::page(self.offset, self.limit)
            }
        }
    };
    ($name:ident + follows { $($fields:tt)* }) => {
        params!($name {
            /// An entity. By itself, it stands for whether that is alive, and awake.
            entity: Option<crate::target::Handle>,
            /// A component of the entity.
            component: Option<String>,
            /// A relation, for the links from the entity.
            relation: Option<String>,
            /// A resource, in place of an entity.
            resource: Option<String>,
            /// A field of the component or the resource, such as `items.2.count`.
            path: Option<String>,
            $($fields)*
        });

        impl $name {
            fn target(&self) -> crate::fault::Outcome<crate::target::Target> {
                let names = [&self.component, &self.relation, &self.resource].map(Option::clone);
                super::params::target(self.entity, names, self.path.as_deref())
            }
        }
    };
    ($name:ident { $(#[doc = $text:literal] $field:ident: $type:ty,)* }) => {
        #[derive(Clone, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $($field: $type,)*
        }

        impl super::params::Params for $name {
            fn describe() -> Vec<super::params::Description> {
                vec![$(super::params::Description::of::<$type>(stringify!($field), $text)),*]
            }
        }
    };
}
pub(super) use params;

params!(Nothing {});

pub(super) fn page(offset: Option<usize>, limit: Option<usize>) -> Outcome<Range<usize>> {
    let (offset, limit) = (offset.unwrap_or(0), at_most("limit", limit.unwrap_or(100), 1000)?);
    Ok(offset..offset.saturating_add(limit))
}

pub(super) fn at_most(what: &str, count: usize, most: usize) -> Outcome<usize> {
    let refusal =
        || Code::BadParams.because(format!("`{what}` is at most {most}, and not {count}"));
    (count <= most).then_some(count).ok_or_else(refusal)
}

/// Bevy's paths begin with a dot.
pub(super) fn field_path(path: Option<&str>) -> String {
    path.unwrap_or_default().trim_start_matches('.').to_owned()
}

pub(super) fn target(
    entity: Option<Handle>,
    names: [Option<String>; 3],
    path: Option<&str>,
) -> Outcome<crate::target::Target> {
    use crate::target::Target;

    let path = field_path(path);
    match (entity.map(|it| it.0), names) {
        (Some(entity), [Some(name), None, None]) => Ok(Target::Component { entity, name, path }),
        (None, [None, None, Some(name)]) => Ok(Target::Resource { name, path }),
        (Some(entity), [None, Some(name), None]) if path.is_empty() => Ok(Target::Links { entity, name }),
        (Some(entity), [None, None, None]) if path.is_empty() => Ok(Target::Entity(entity)),
        _ => Err(Code::BadParams.because(
            "give an `entity`, alone or with a `component` or a `relation`, or else a `resource`. A `path` \
             goes with a component or a resource",
        )),
    }
}
