//! Finding entities by the values of their components: indexes, pairs and shared values.
//!
//! Snapshots and saves leave the tables out, so no order here may depend on history or on a hash.

mod follow;
mod hashed;
mod key;
mod matches;
mod members;
mod pairs;
mod patch;
mod shared;
mod sorted;
mod unique;

pub use self::{
    hashed::HashIndex,
    key::IndexKey,
    matches::{Matches, OwnedMatches},
    pairs::{Pairs, PointsAt},
    sorted::SortedIndex,
    unique::UniqueError,
};
