//! Adds the names to a panic about a borrow, which the borrow cell cannot know.

use std::{any::Any, panic::resume_unwind};

use shred::World;

use super::Step;

/// A panic on its way from a system to the frame's caller.
pub(super) enum Failure {
    Panic(Box<dyn Any + Send>),
    Borrow(String),
}

impl Failure {
    /// Call this while the step still holds its ticket, so that any borrow found is a stranger's.
    #[cold]
    pub(super) fn of(step: &Step, world: &World, payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("");
        let is_about_a_borrow = text.contains("already") && text.contains("borrowed");
        match is_about_a_borrow.then(|| borrowed_elsewhere(step, world)).flatten() {
            Some(data) => Self::Borrow(format!(
                "system `{}` cannot fetch `{data}`: it is already borrowed outside this frame. Drop \
                 that guard before dispatching, or draw a ticket through a `SharedWorld`",
                step.name
            )),
            None => Self::Panic(payload),
        }
    }

    pub(super) fn raise(self) -> ! {
        match self {
            Self::Panic(payload) => resume_unwind(payload),
            Self::Borrow(message) => panic!("{message}"),
        }
    }
}

#[expect(unsafe_code)]
fn borrowed_elsewhere(step: &Step, world: &World) -> Option<String> {
    let claim = step.current_access().claims().iter().find(|claim| {
        // SAFETY: shred forbids replacing the box in the cell, and this only tests the borrow flag.
        let cell = claim.slot.id().and_then(|id| unsafe { world.try_fetch_internal(id) });
        cell.is_some_and(|cell| match claim.writes() {
            true => cell.try_borrow_mut().is_err(),
            false => cell.try_borrow().is_err(),
        })
    })?;
    Some(claim.slot.name())
}
