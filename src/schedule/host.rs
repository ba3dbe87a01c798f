//! The two ways in which a schedule comes by its world.

use shred::World;
use turnstile_dispatcher::internal::FrameWorld;

use super::RunError;

pub(super) enum Host<'a> {
    Owned(&'a mut World),
    /// Nothing upgrades here: the frame leaves the gate before it draws an exclusive ticket.
    #[cfg(feature = "parallel")]
    Shared(&'a crate::SharedWorld),
}

impl Host<'_> {
    #[inline]
    pub(super) fn exclusively<R>(
        &mut self,
        work: impl FnOnce(&mut World) -> R,
    ) -> Result<R, RunError> {
        match self {
            Self::Owned(world) => Ok(work(world)),
            #[cfg(feature = "parallel")]
            Self::Shared(shared) => {
                Ok(work(&mut *shared.exclusive().wait().map_err(RunError::Ticket)?))
            }
        }
    }

    #[inline]
    pub(super) fn by_tickets<R>(
        &mut self,
        work: impl FnOnce(FrameWorld<'_>) -> R,
    ) -> Result<R, RunError> {
        match self {
            Self::Owned(world) => Ok(work(FrameWorld::from(&**world))),
            #[cfg(feature = "parallel")]
            Self::Shared(shared) => Ok(work(shared.frame().map_err(RunError::Ticket)?.world())),
        }
    }
}
