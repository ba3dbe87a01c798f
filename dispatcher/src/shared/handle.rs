//! The handle through which threads share a world.

use std::{any::type_name, cell::RefCell, fmt, rc::Rc, sync::Arc};

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use rustc_hash::FxHashMap;
use shred::{ResourceId, SystemData, World};

use super::{ExclusiveTicket, Place, Ticket, TicketError};
use crate::{
    frame_world::FrameWorld,
    pool::must_not_wait,
    sync::Mutex,
    tickets::{Access, Claim, Queues, Slot, ThreadKey},
};

/// A cloneable handle through which any thread draws tickets on one world, while frames run.
///
/// Service is first come, first served, so neither readers nor writers starve.
///
/// ```
/// # use shred::{Read, World};
/// # use turnstile_dispatcher::SharedWorld;
/// let shared = SharedWorld::new(World::empty());
/// shared.exclusive().wait()?.insert(7_u32);
///
/// let handle = shared.clone();
/// let reader = std::thread::spawn(move || {
///     let turn = handle.ticket::<Read<u32>>().wait().expect("this thread holds no other ticket");
///     *turn.data()
/// });
/// assert_eq!(reader.join().unwrap(), 7);
/// # Ok::<(), turnstile_dispatcher::TicketError>(())
/// ```
#[derive(Clone)]
pub struct SharedWorld(Arc<Shared>);

struct Shared {
    /// Only ever tried: the gate has decided who may have it.
    world: RwLock<World>,
    /// Kept out of the world, which an exclusive turn may replace.
    queues: Mutex<Queues>,
}

const THROUGH_THE_GATE: Option<Claim> = Some(Claim::new(Slot::GATE, false));

impl SharedWorld {
    /// Takes over a world.
    pub fn new(world: World) -> Self {
        Self(Arc::new(Shared { world: RwLock::new(world), queues: Mutex::default() }))
    }

    /// Draws a ticket for any system data, without waiting. Ask for a tuple to see several storages
    /// at one moment.
    pub fn ticket<'data, D: SystemData<'data>>(&self) -> Ticket<'_, D> {
        let access = remembered_access(type_name::<D>(), D::reads, D::writes);
        Ticket::new(self, Place::draw(&self.0.queues, THROUGH_THE_GATE, access.claims()))
    }

    /// Draws a ticket for `&mut World`, without waiting.
    pub fn exclusive(&self) -> ExclusiveTicket<'_> {
        ExclusiveTicket::new(
            self,
            Place::draw(&self.0.queues, Some(Claim::new(Slot::GATE, true)), &[]),
        )
    }

    /// Gives the world back, or this handle if it is not the last.
    pub fn into_inner(self) -> Result<World, Self> {
        Arc::try_unwrap(self.0).map(|shared| shared.world.into_inner()).map_err(Self)
    }

    /// Takes a frame through the gate, after any frame that is in flight.
    #[doc(hidden)]
    pub fn frame(&self) -> Result<FrameTurn<'_>, TicketError> {
        self.check_frame()?;
        let place = Place::draw(&self.0.queues, THROUGH_THE_GATE, &[Claim::new(Slot::FRAME, true)]);
        place.wait(None)?;
        Ok(FrameTurn { world: self.read(), queues: &self.0.queues, _place: place })
    }

    /// Refuses a frame that could hang later, even if it could start at once.
    #[doc(hidden)]
    pub fn check_frame(&self) -> Result<(), TicketError> {
        if let Some(held) = self.0.queues.lock().held_by(ThreadKey::current(), None) {
            return Err(TicketError::HoldsTicket {
                detail: format!("{held}, and would run a frame"),
            });
        }
        if must_not_wait() {
            let detail = "a frame on a shared world waits for other threads' turns".to_owned();
            return Err(TicketError::OnWorker { detail });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn read(&self) -> RwLockReadGuard<'_, World> {
        self.0.world.try_read().expect("the gate keeps readers from an exclusive turn")
    }

    pub(super) fn write(&self) -> RwLockWriteGuard<'_, World> {
        self.0.world.try_write().expect("the gate lets an exclusive turn in alone")
    }
}

impl fmt::Debug for SharedWorld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedWorld").finish_non_exhaustive()
    }
}

/// A frame's stay in a shared world.
pub struct FrameTurn<'a> {
    // Fields drop in order, and the lock must be free before the next ticket is due.
    world: RwLockReadGuard<'a, World>,
    queues: &'a Mutex<Queues>,
    _place: Place<'a>,
}

impl FrameTurn<'_> {
    /// Where the frame's plans run.
    pub fn world(&self) -> FrameWorld<'_> {
        FrameWorld { world: &self.world, lent: None, shared: Some(self.queues) }
    }
}

type ListIds = fn() -> Vec<ResourceId>;

/// System data borrows, so it has no `TypeId`. The functions that list its resources stand in.
fn remembered_access(type_name: &'static str, reads: ListIds, writes: ListIds) -> Rc<Access> {
    thread_local!(static KNOWN: RefCell<FxHashMap<[usize; 2], Rc<Access>>> = RefCell::default());
    let key = [reads as usize, writes as usize];
    // The table is gone while a thread's destructors run.
    let known = KNOWN.try_with(|known| known.borrow().get(&key).cloned());
    known.ok().flatten().unwrap_or_else(|| {
        let access = Rc::new(Access::of_data(type_name, reads(), writes()));
        let _ = KNOWN.try_with(|known| known.borrow_mut().insert(key, access.clone()));
        access
    })
}
