//! How the values of one type are saved and loaded, in each role.

use shred::Resource;
use turnstile_dispatcher::{MaybeSend, MaybeSync};

use super::{AsEvent, AsLocal, AsRelation, AsResource, roles::Rewindable};
use crate::{
    event::Event,
    relation::Relation,
    save::{
        portable::Portable,
        section::{Migration, Storing, Versions},
    },
    storage::{AsComponent, Component, Declaration},
    system::CoverageInSaves,
};

/// A role in which a `T` can be saved and loaded.
pub trait Stored<T>: Sized {
    fn store(declaration: &mut Declaration<T, Self>);
}

macro_rules! stored {
    ($($role:ty: [$($bound:tt)*] $storing:ident;)*) => {$(
        impl<T: Portable + Clone + MaybeSend + MaybeSync + $($bound)*> Stored<T> for $role {
            fn store(declaration: &mut Declaration<T, Self>) {
                declaration.facts.set_extra(Storing::$storing::<T>());
                let mut rewound = Declaration::<T, Self>::new(declaration.facts.clone());
                Self::rewind(&mut rewound);
                declaration.facts.set_extra(CoverageInSaves(rewound.facts.coverage));
            }
        }
    )*};
}

stored! {
    AsComponent: [Component] of_component;
    AsRelation: [Relation] of_relation;
    AsResource: [Resource] of_resource;
    AsEvent: [Event] of_event;
    AsLocal: ['static] of_values;
}

impl<T: 'static, R> Declaration<T, R> {
    /// The version under which the type is [`saved`](Self::saved). It is 1 unless this says otherwise,
    /// and the derive says so as `#[turnstile(version = 2)]`.
    ///
    /// Raise it whenever the type's serialized form changes, and add a [migration](Self::migrate).
    pub fn version(mut self, version: u32) -> Self {
        self.facts.set_extra(Versions { current: version, ..Versions::of(&self.facts).clone() });
        self
    }

    /// Loads what was saved under `name` and `version` as an `Old`, and converts it. With another
    /// name than the type has now, this is a rename.
    ///
    /// If `New` is not the type itself, the value goes on through the next migration that takes a
    /// `New`. So declare a chain oldest first.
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
        let mut versions = Versions::of(&self.facts).clone();
        let migration = Migration::new::<Old, New, T>((name, version), convert);
        match versions.migrations.iter_mut().find(|it| (it.name, it.version) == (name, version)) {
            Some(known) => *known = migration,
            None => versions.migrations.push(migration),
        }
        self.facts.set_extra(versions);
        self
    }

    /// Lets [saves](crate::Save) leave the type out, since the game works it out anew. It may still be
    /// [`rewound`](Self::rewound). The derive says so as `#[turnstile(unsaved)]`.
    pub fn unsaved(mut self) -> Self {
        self.facts.is_unsaved = true;
        self
    }
}
