//! The cases on spatial queries. Each routine first checks its contestant against brute force.

mod geometry;
mod layout;
mod routines;

pub use self::{
    geometry::{Aabb, Frustum, Ray, Volume},
    layout::{Layout, Scatter},
    routines::{Masks, NEAREST, Pairs, Searches, Space, idle, mark, pair_up, search},
};

#[derive(Clone, Copy)]
pub enum Task {
    /// One query that hits so many percent of all, as a mask over the entities.
    Mark(Shape, usize),
    Search(Search),
    /// Move all, then find all overlapping pairs.
    Pairs,
    /// Bring the index up to date when nothing has moved, beside doing so with 10,000 boxes.
    Idle,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Box,
    Frustum,
}

/// Each has 1,000 small queries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Boxes,
    Rays,
    Nearest,
    /// Move 10%, then ask for small boxes and for four frustums that each hit 1%.
    Frame,
}
