//! Adds the system's name to a panic about a fetch, which the world cannot know.

use std::{any::Any, panic::resume_unwind};

use shred::World;

use crate::{
    steps::Step,
    tickets::{Access, short_name},
};

/// How the messages of `turnstile-ecs` begin that lack only the system's name.
const OWN_FETCHES: [&str; 2] = ["the world has no storage for", "the non-`Send` resource"];

/// Passes on the panic of `system`. If it is about a fetch, the message gains the names and the remedy.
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
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("");
        let is_about_a_borrow = text.contains("already") && text.contains("borrowed");
        if let Some(resource) = missing_resource(text) {
            Self::Fetch(format!(
                "system `{system}` needs the resource `{resource}`, which the world does not have. \
                 Insert it with `world.insert` before the system runs, or take it as an `Option`\n\n\
                 {text}"
            ))
        } else if OWN_FETCHES.iter().any(|start| text.starts_with(start)) {
            Self::Fetch(format!("system `{system}` cannot fetch its data: {text}"))
        } else if is_about_a_borrow && let Some(data) = borrowed_elsewhere(access, world) {
            Self::Fetch(format!(
                "system `{system}` cannot fetch `{data}`: it is already borrowed outside this frame. \
                 Drop that guard before dispatching, or draw a ticket through a `SharedWorld`\n\n\
                 {text}"
            ))
        } else {
            Self::Panic(payload)
        }
    }

    pub(super) fn raise(self) -> ! {
        match self {
            Self::Panic(payload) => resume_unwind(payload),
            Self::Fetch(message) => panic!("{message}"),
        }
    }
}

/// Reads shred's message. One that a nested frame has added to begins otherwise, and is left alone.
fn missing_resource(text: &str) -> Option<String> {
    let (_, type_name) =
        text.strip_prefix("Tried to fetch resource")?.split_once("Full type name: `")?;
    Some(short_name(type_name.trim_end_matches('`')))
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
