//! The name of an entity, and how messages come by it.

use std::{borrow::Cow, fmt, ops::Deref};

use shred::{ResourceId, World};
use turnstile_storages::PagedStorage;

use super::{Component, Declaration, MaskedStorage, ReadStorage};
use crate::{
    entity::{Names, error::RelationError, handle::Entity},
    world::registry::FormerNames,
};

/// A component that names its entity for people. Errors and reports show it beside the handle.
///
/// It is cloned, rewound and saved with no declaration. Its stable name is `turnstile::Name`, so a
/// game can have a `Name` of its own too. Names need not be unique, and an
/// [index](crate::storage::Storage::index) finds entities by them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Name(Cow<'static, str>);

impl Name {
    /// From a literal or a `String`.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for Name {
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Component for Name {
    type Storage = PagedStorage<Self>;

    fn declare_to_registry(declaration: Declaration<Self>) -> Declaration<Self> {
        #[cfg(feature = "save")]
        let declaration = declaration.saved("turnstile::Name");
        let (mut declaration, former) =
            (declaration.built_in().cloneable(), FormerNames::default());
        declaration.facts.former_names = Some(former.clone());
        declaration.on_remove(move |entity, name| {
            let mut former = former.lock();
            former.truncate(MOST_FORMER_NAMES - 1);
            former.push_front((entity, name.0.clone()));
        })
    }
}

const MOST_FORMER_NAMES: usize = 1024;

impl Names {
    #[cold]
    pub(crate) fn of(world: &World, entities: impl IntoIterator<Item = Entity>) -> Self {
        let Some(names) = ReadStorage::<Name>::if_registered(world) else { return Self::default() };
        let all = names.fetched_entities();
        let facts = all.registry.facts_of(&ResourceId::new::<MaskedStorage<Name>>());
        let name = |entity| match all.is_alive(entity) {
            true => names.get_even_if_dormant(entity).cloned(),
            false => {
                let former = facts.as_ref()?.former_names.as_ref()?.lock();
                former.iter().find(|it| it.0 == entity).map(|it| Name(it.1.clone()))
            }
        };
        Self(entities.into_iter().filter_map(|it| Some((it, name(it)?.to_string()))).collect())
    }
}

impl RelationError {
    #[cold]
    pub(crate) fn with_names(mut self, world: &World) -> Self {
        match &mut self {
            Self::Cycle { cycle, names, .. } => {
                *names = Names::of(world, cycle.iter().copied().take(Self::MOST_SHOWN));
            }
            Self::StillLinked { source, target, names, .. } => {
                *names = Names::of(world, [*source, *target]);
            }
            Self::Dead(_) | Self::IntoView { .. } | Self::Full { .. } => {}
        }
        self
    }
}
