//! Structural changes with the world held exclusively: spawning, deleting, and bundles.

mod builder;
mod bundle;
mod cascade;
mod delete;
mod displaced;
mod parts;
mod refusal;
mod spawn;
mod spawner;
mod view;

pub(crate) use self::parts::bundle_type;
pub use self::{
    builder::{Builder, EntityBuilder, EntityResBuilder},
    bundle::Bundle,
    parts::{One, Parts},
    spawner::Spawner,
};
