//! The world that a frame runs on.

use shred::{Resource, World};

#[cfg(feature = "parallel")]
use crate::{sync::Mutex, tickets::Queues};

/// A world, and the way in which a frame came by it.
#[derive(Clone, Copy)]
pub struct FrameWorld<'a> {
    pub(crate) world: &'a World,
    /// A resource that stays borrowed throughout a run, so that its steps need not each borrow it.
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

    /// Whether threads outside the frame may borrow from it too.
    #[inline]
    pub fn is_shared(self) -> bool {
        #[cfg(feature = "parallel")]
        return self.shared.is_some();
        #[cfg(not(feature = "parallel"))]
        false
    }

    /// Lends one of the world's resources to the steps that run in order. None may write it.
    #[inline]
    pub fn lending(self, lent: Option<&'a dyn Resource>) -> Self {
        Self { lent, ..self }
    }

    /// That resource, if it is an `R`.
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
