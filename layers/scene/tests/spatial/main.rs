//! The spatial index and the harvest, against brute force.

mod following;
mod harvest;
mod model;
mod queries;
mod shapes;
mod systems;
