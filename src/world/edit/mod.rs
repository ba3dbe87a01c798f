//! Structural changes with the world held exclusively: spawning, deleting, and bundles.

mod builder;
mod bundle;
mod cascade;
mod delete;
mod displaced;
mod ledger;
mod parts;
mod refusal;
mod spawn;
mod spawner;
mod view;

pub use self::{
    builder::{Builder, EntityBuilder, EntityResBuilder},
    bundle::Bundle,
    parts::{One, Parts},
    spawner::Spawner,
};
pub(crate) use self::{ledger::Losses, parts::bundle_type};
