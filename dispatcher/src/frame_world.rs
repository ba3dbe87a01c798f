//! The world that a frame runs on.

use shred::World;

#[cfg(feature = "parallel")]
use crate::{sync::Mutex, tickets::Queues};

/// A world, and the way in which a frame came by it.
#[derive(Clone, Copy)]
pub struct FrameWorld<'a> {
    pub(crate) world: &'a World,
    /// Set if threads outside the frame draw tickets too.
    #[cfg(feature = "parallel")]
    pub(crate) shared: Option<&'a Mutex<Queues>>,
}

impl<'a> FrameWorld<'a> {
    /// The world itself.
    pub fn get(self) -> &'a World {
        self.world
    }
}

impl<'a> From<&'a World> for FrameWorld<'a> {
    fn from(world: &'a World) -> Self {
        Self {
            world,
            #[cfg(feature = "parallel")]
            shared: None,
        }
    }
}
