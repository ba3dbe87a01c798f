//! The declarations that give a type a stable name, serde and a version.

use std::marker::PhantomData;

use shred::Resource;
use turnstile_dispatcher::{MaybeSend, MaybeSync};

use super::{AsEvent, AsLocal, AsRelation, AsResource};
use crate::{
    event::Event,
    relation::Relation,
    save::codec::hidden::Hidden,
    save::portable::Portable,
    storage::{AsComponent, Component, Declaration},
    world::editor::Editor,
    world::registry::{
        Coverage,
        saved::{InRole, Migration},
    },
};

/// A role in which a `T` can be saved.
pub trait Saveable<T>: Sized {
    fn save(declaration: &mut Declaration<T, Self>);
}

macro_rules! saveable {
    ($($role:ty: $bound:tt $(=> $receive:expr)?),*) => {$(
        impl<T: Portable + Clone + MaybeSend + MaybeSync + $bound> Saveable<T> for $role {
            fn save(declaration: &mut Declaration<T, Self>) {
                declaration.facts.saved = Some(&InRole::<T, Self>(PhantomData));
                $(declaration.facts.receive = Some($receive);)?
                declaration.facts.compare_by(crate::save::codec::same::<T>);
                declaration.facts.to_value = Some(|it| {
                    crate::save::portable::Value::of(it.downcast_ref::<T>().expect("facts are kept by type"))
                });
            }
        }
    )*};
}

saveable!(AsComponent: Component, AsRelation: Relation, AsLocal: 'static);
saveable!(AsResource: Resource => |world, value| {
    value.to::<T>().map(|it| crate::event::observe::receive_resource(&mut Editor::new(world), it))
});
saveable!(AsEvent: Event => |world, value| {
    value.to::<T>().map(|event| crate::event::Events::of(world).send(event))
});

impl<T: 'static, R> Declaration<T, R> {
    /// Has the type saved, counted in checksums and reached by reflection, all under `name`, and
    /// [`rewound`](Self::rewound) unless it is outside the simulation. It must be `Clone` and
    /// [`Portable`](crate::Portable).
    ///
    /// The derive says so as `#[turnstile(saved)]`, with the type's own name unless `name = ".."`
    /// gives another.
    ///
    /// # Panics
    /// When it is declared in a world where another type has that name in the same role.
    pub fn saved(mut self, name: &'static str) -> Self
    where
        R: Saveable<T>,
    {
        R::save(&mut self);
        self.facts.stable_name = Some(name);
        if let (Coverage::Undeclared, Some(saved)) = (self.facts.coverage, self.facts.saved) {
            self.facts.coverage = saved.coverage();
        }
        self
    }

    /// The version under which the type is [`saved`](Self::saved). It is 1 unless this says otherwise,
    /// and the derive says so as `#[turnstile(version = 2)]`.
    ///
    /// Fields and variants may move, and the type may gain a variant or a field with a default. For any
    /// other change to its serialized form, raise it and add a [migration](Self::migrate).
    ///
    /// A new field may also be an `Option`, and a renamed one needs `#[serde(alias)]`. An integer may
    /// become any other number, and a float the other float, as long as the saved values fit. In JSON,
    /// a unit struct that lies inside another type needs a new version for its first field. A saved field that
    /// the type lacks is an error, unless the load says `skip_unknown`.
    ///
    /// Raise the version too when a value keeps its form and changes its meaning, as when two numbers of
    /// a tuple trade places. A save with a newer version is refused.
    pub fn version(mut self, version: u32) -> Self {
        self.facts.versions.current = version;
        self
    }

    /// Loads what was saved under `name` and `version` as an `Old`, and converts it. With another
    /// name than the type has now, this is a rename.
    ///
    /// If `New` is not the type itself, the value goes on through the next migration that takes a
    /// `New`. So declare a chain oldest first.
    ///
    /// ```rust
    /// # use serde::{Deserialize, Serialize};
    /// # use turnstile_ecs::{Load, prelude::*};
    /// #[derive(Component, Clone, Serialize, Deserialize)]
    /// #[turnstile(saved, name = "health", version = 3)]
    /// struct Health {
    ///     now: f32,
    ///     most: f32,
    /// }
    ///
    /// let mut world = World::new();
    /// world.declare::<Health>(|it| {
    ///     it.migrate("hp", 1, |hearts: u8| f32::from(hearts) * 10.0)
    ///         .migrate("hp", 2, |now: f32| Health { now, most: 100.0 })
    /// });
    ///
    /// let text = r#"{"format": 1, "entities": {"12v1": {"hp": 7}, "13v1": {"hp@2": 5.5}}}"#;
    /// Load::in_place(&mut world, []).from_deserializer(&mut serde_json::Deserializer::from_str(text))?;
    /// assert!(world.read_storage::<Health>().join().map(|health| health.now).eq([70.0, 5.5]));
    /// # Ok::<(), turnstile_ecs::LoadError>(())
    /// ```
    pub fn migrate<Old, New>(
        mut self,
        name: &'static str,
        version: u32,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self
    where
        Old: Portable + MaybeSend + MaybeSync + 'static,
        New: Portable + MaybeSend + MaybeSync + 'static,
    {
        let versions = &mut self.facts.versions;
        let migration = Migration::new::<Old, New, T>((name, version), convert);
        match versions.migrations.iter_mut().find(|it| (it.name, it.version) == (name, version)) {
            Some(known) => *known = migration,
            None => versions.migrations.push(migration),
        }
        self
    }

    /// How the derives have an edit by name keep the type's `#[serde(skip)]` fields.
    #[doc(hidden)]
    pub fn keeping_hidden(mut self, hidden: Hidden) -> Self {
        self.facts.hidden = Some(hidden);
        self
    }

    /// Lets [saves](crate::Save) leave the type out, since the game works it out anew. It may still be
    /// [`rewound`](Self::rewound). The derive says so as `#[turnstile(unsaved)]`.
    pub fn unsaved(mut self) -> Self {
        self.facts.is_unsaved = true;
        self
    }
}

impl<T> Declaration<T, AsResource> {
    /// Has a [load in place](crate::Load::in_place) remove this saved resource whenever the save has none. It is for
    /// one whose handles would otherwise name the entities of another game.
    pub fn goes_with_entities(mut self) -> Self {
        self.facts.goes_with_entities = true;
        self
    }
}
