//! The types that a world covers without being told.

use std::time::Duration;

use shred::World;

use super::{declare_event, declare_local, declare_resource, meet_resources};
use crate::{
    entity::EntitiesRes,
    event::CommandError,
    storage::Declaration,
    world::{editor::Editor, registry::Coverage},
};

// So that a world that has met no name opens a save that has some.
#[cfg(feature = "save")]
inventory::submit!(crate::world::registry::Linked::component::<crate::storage::name::Name>());

/// What the user has declared stands.
fn unless_declared<T, R>(
    add: impl FnOnce(Declaration<T, R>) -> Declaration<T, R>,
) -> impl FnOnce(Declaration<T, R>) -> Declaration<T, R> {
    |it| if matches!(it.facts.coverage, Coverage::Undeclared) { add(it) } else { it }
}

/// It waits until something asks what is covered, so other worlds pay nothing for it.
pub(crate) fn declare_built_ins(world: &mut World) {
    let has_them =
        std::mem::replace(&mut Editor::new(world).entities().registry.has_built_ins, true);
    meet_resources(world);
    if has_them {
        return;
    }
    macro_rules! locals {
        ($($type:ty),*) => {$(
            #[cfg(feature = "save")]
            declare_local::<$type>(world, unless_declared(|it| it.saved(stringify!($type))));
            declare_local::<$type>(world, unless_declared(|it| it.rewound()));
        )*};
    }
    locals!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, String, Duration);
    #[cfg(feature = "save")]
    super::declare_relation::<crate::relation::ChildOf>(world, |it| it.saved("ChildOf"));
    declare_event::<CommandError>(world, unless_declared(|it| it.built_in()));
    // Its texts are borrowed from the program.
    #[cfg(feature = "save")]
    declare_event::<CommandError>(world, |it| it.unsaved());
    // Snapshots see to the entities themselves.
    declare_resource::<EntitiesRes>(world, |it| it.outside_simulation());
}
