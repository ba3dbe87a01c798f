//! The scene layer of the Turnstile ECS: what is near, what each camera sees, and what is in memory.
//!
//! | To | Start at |
//! |---|---|
//! | Find what is near | [`Bounds`], [`SpatialIndex`] |
//! | Work out what to draw | [`MeshTable::harvest`], [`Camera`], [`DrawList`] |
//! | Run a frame in phases | [`Scene`], [`DriverBuilder`], or by hand [`Frame`] |
//! | Hook the phases, and be called by name | [`Subsystem`], [`methods`] |
//! | Keep only what is near in memory | [`Streaming`], [`Observer`], [`Streamed`], [`PersistentId`] |
//! | Save and load a streamed game | [`Scene::save_slot`], [`Scene::load_slot`], [`Scene::resume`] |
//!
//! Points and vectors are [`mint`]'s, with the fields `x`, `y` and `z`. For them and for matrices, you can pass
//! arrays, or the types of glam, nalgebra or cgmath with their `mint` feature.

#![deny(unsafe_code)]

// So that `#[methods]` works in this package too.
extern crate self as turnstile_scene;

mod harvest;
mod phase;
mod scene;
mod spatial;
mod streaming;
mod subsystem;

#[cfg(doctest)]
mod doctests;

pub use mint;
pub use turnstile_derive::methods;

#[doc(hidden)]
pub use self::subsystem::generated;
pub use self::{
    harvest::{
        Bucket, Camera, Detail, DrawIndexedIndirect, DrawList, HarvestError, MeshClass, MeshRange,
        MeshTable,
    },
    phase::{
        Boundary, Driver, DriverBuilder, DriverError, Frame, FrameError, Harvest, Phase, SimulateA,
        SimulateB, Witness, WorldView,
    },
    scene::Scene,
    spatial::{Bounds, DepthRange, Frustum, Hit, Hits, Overlaps, Ray, SpatialIndex},
    streaming::{
        Cell, CellPacker, CellPin, CellStore, Cells, FolderStore, Grid, MemoryStore, Observer,
        PersistentId, SaveSlot, Stored, StreamError, Streamed, Streaming, Transition, Zone,
    },
    subsystem::{
        HookResult, MethodError, Methods, Signature, Subsystem, SubsystemError, Subsystems,
    },
};
