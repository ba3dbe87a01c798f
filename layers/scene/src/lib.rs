//! The scene layer of the Turnstile ECS: what is near, what each camera sees, and what is in memory.

#![deny(unsafe_code)]

// So that `#[methods]` works in this package too.
extern crate self as turnstile_scene;

mod phase;
mod scene;
mod subsystem;

#[cfg(doctest)]
mod doctests;

pub use turnstile_derive::methods;

#[doc(hidden)]
pub use self::subsystem::generated;
pub use self::{
    phase::{
        Boundary, Driver, DriverBuilder, DriverError, Frame, FrameError, Harvest, Phase, SimulateA,
        SimulateB, Witness, WorldView,
    },
    scene::Scene,
    subsystem::{CallError, HookResult, Methods, Signature, Subsystem, SubsystemError, Subsystems},
};
