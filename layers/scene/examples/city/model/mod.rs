//! The city and the flight over it. It names nothing else of the example, so others can include it.

mod blocks;
mod flight;

pub use self::{
    blocks::{City, drive, meshes},
    flight::{Aircraft, VIEW_DISTANCE, fly, take_off},
};
