//! The world that a frame runs on.

use shred::{Resource, World};

#[cfg(feature = "parallel")]
use crate::{sync::Mutex, tickets::Queues};

/// A world, and the way in which a frame came by it.
#[derive(Clone, Copy)]
pub struct FrameWorld<'a> {
    pub(crate) world: &'a World,
    /// Only a step that runs while no other does may see this. Unsafe code relies on that.
    pub(crate) lent: Option<&'a dyn Resource>,
    /// Set if threads outside the frame draw tickets too.
    #[cfg(feature = "parallel")]
    pub(crate) shared: Option<&'a Mutex<Queues>>,
}

impl<'a> FrameWorld<'a> {
    /// The world itself.
    #[inline]
    pub fn get(self) -> &'a World {
        self.world
    }

    /// Lends something to each step that runs alone: one that starts after the earlier ones have ended,
    /// and ends before a later one starts.
    #[inline]
    pub fn lending(self, lent: Option<&'a dyn Resource>) -> Self {
        Self { lent, ..self }
    }

    /// What was lent, if it is an `R`.
    #[inline]
    pub fn lent<R: Resource>(self) -> Option<&'a R> {
        self.lent?.downcast_ref()
    }
}

impl<'a> From<&'a World> for FrameWorld<'a> {
    #[inline]
    fn from(world: &'a World) -> Self {
        Self {
            world,
            lent: None,
            #[cfg(feature = "parallel")]
            shared: None,
        }
    }
}
