//! Adds the system's name to a panic about a fetch, which the world cannot know.

use std::{any::Any, cell::Cell, mem, panic::resume_unwind};

use shred::World;

use crate::{steps::Step, tickets::Access};

thread_local!(static HAS_FAILED_TO_FETCH: Cell<bool> = const { Cell::new(false) });

/// Fetches a system's data, and notes if that panics. Such a panic must go on to [`blame`] or the planner.
#[inline(always)]
pub fn fetching<D>(fetch: impl FnOnce() -> D) -> D {
    let on_panic = NoteFailure;
    let data = fetch();
    mem::forget(on_panic);
    data
}

struct NoteFailure;

impl Drop for NoteFailure {
    #[cold]
    fn drop(&mut self) {
        HAS_FAILED_TO_FETCH.set(true);
    }
}

/// Passes on the panic of `system`. If it came from [`fetching`], the message gains the system's name.
///
/// Call it once the system's own guards are dropped, so that any borrow found is a stranger's.
#[cold]
pub fn blame(system: &str, access: &Access, world: &World, payload: Box<dyn Any + Send>) -> ! {
    Failure::of(system, access, world, payload).raise()
}

/// A panic on its way from a system to the frame's caller.
pub(super) enum Failure {
    Panic(Box<dyn Any + Send>),
    Fetch(String),
}

impl Failure {
    /// Call this while the step still holds its ticket, so that any borrow found is a stranger's.
    pub(super) fn of_step(step: &Step, world: &World, payload: Box<dyn Any + Send>) -> Self {
        Self::of(&step.name, step.current_access(), world, payload)
    }

    #[cold]
    fn of(system: &str, access: &Access, world: &World, payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        let (true, Some(text)) = (HAS_FAILED_TO_FETCH.take(), text) else {
            return Self::Panic(payload);
        };
        Self::Fetch(match borrowed_elsewhere(access, world) {
            Some(data) => format!(
                "system `{system}` cannot fetch `{data}`: it is already borrowed outside this frame. \
                 Drop that guard before dispatching, or draw a ticket through a `SharedWorld`\n\n\
                 {text}"
            ),
            None => format!("system `{system}` cannot fetch its data: {text}"),
        })
    }

    pub(super) fn raise(self) -> ! {
        match self {
            Self::Panic(payload) => resume_unwind(payload),
            Self::Fetch(message) => panic!("{message}"),
        }
    }
}

#[expect(unsafe_code)]
fn borrowed_elsewhere(access: &Access, world: &World) -> Option<String> {
    let claim = access.claims().iter().find(|claim| {
        // SAFETY: shred forbids replacing the box in the cell, and this only tests the borrow flag.
        let cell = claim.slot.id().and_then(|id| unsafe { world.try_fetch_internal(id) });
        cell.is_some_and(|cell| match claim.writes() {
            true => cell.try_borrow_mut().is_err(),
            false => cell.try_borrow().is_err(),
        })
    })?;
    Some(claim.slot.name())
}
