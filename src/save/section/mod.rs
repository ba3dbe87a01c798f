//! The ways of one type's share of a save into a world and out of it, in each role.

mod column;
mod links;
mod log;
mod single;
