//! The methods that make shred's `World` an entity component system.

mod builder;
mod bundle;
mod delete;
mod editor;
mod ext;
mod inspect;
mod ops;
mod parts;
mod spawn;

pub use self::{
    builder::{Builder, EntityBuilder, EntityResBuilder},
    bundle::Bundle,
    editor::Editor,
    ext::{CreateIter, WorldExt},
    inspect::{StorageReport, WorldReport},
    ops::WorldOps,
    parts::{One, Parts},
};
pub(crate) use self::{ext::fetch_entities, inspect::Inspect};
