//! Values that hook the phases, and whose methods can be called by name.

mod definition;
mod error;
#[doc(hidden)]
pub mod generated;
mod order;
mod set;
mod signature;

pub use self::{
    definition::{HookResult, Methods, Subsystem},
    error::{MethodError, SubsystemError},
    set::Subsystems,
    signature::Signature,
};
