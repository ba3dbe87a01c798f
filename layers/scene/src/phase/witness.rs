//! The phases, as values and as types.

use std::{fmt, marker::PhantomData};

/// A phase, for messages. In a frame they come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// See [`SimulateA`].
    SimulateA,
    /// See [`SimulateB`].
    SimulateB,
    /// See [`Harvest`].
    Harvest,
    /// See [`Boundary`].
    Boundary,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // These are also the schedules' stable names, which saves hold.
        f.write_str(match self {
            Self::SimulateA => "simulate A",
            Self::SimulateB => "simulate B",
            Self::Harvest => "harvest",
            Self::Boundary => "boundary",
        })
    }
}

/// The first phase: gameplay.
#[derive(Debug)]
pub enum SimulateA {}

/// The second phase: physics writes its results back.
#[derive(Debug)]
pub enum SimulateB {}

/// The third phase: the world is only read.
#[derive(Debug)]
pub enum Harvest {}

/// The last phase: retiring, compacting, and syncing with what is outside the world.
#[derive(Debug)]
pub enum Boundary {}

/// Proof that a frame is in the phase `P`. It has no size, and cannot be kept beyond the phase.
///
/// A function that takes one can only be called then: from a [`Subsystem`](crate::Subsystem)'s hook, or
/// with a [`Frame`](crate::Frame)'s `parts`.
pub struct Witness<'phase, P>(PhantomData<&'phase P>);

impl<P> Witness<'_, P> {
    pub(super) fn new() -> Self {
        Self(PhantomData)
    }
}

impl<P> Clone for Witness<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Witness<'_, P> {}

impl<P> fmt::Debug for Witness<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Witness")
    }
}
