//! What a schedule that has its world to itself lends to the systems that it runs one after another.
//!
//! A borrow from shred's `World` costs a lookup and one or two atomic operations, which is much of a
//! small system's time. With a loan, each storage is looked up once, for the systems and their commands
//! alike. A system then gets it with no borrow at all, if nothing else can reach it meanwhile:
//!
//! | Who else could | Why not |
//! |---|---|
//! | Another thread, or the schedule's caller | The editor has `&mut World` |
//! | Another system | The planner shows the loan only to a step that runs alone |
//! | The system, through the world | All its parameters are [`BuiltIn`], and none of those gives out the world |
//! | Another of its parameters | They say truly what they use, and no two of them clash |
//!
//! Any other system borrows as usual. No guard outlives its system's run, so the two never meet.

use std::ptr::NonNull;

use shred::Resource;
use turnstile_dispatcher::internal::FrameWorld;

use crate::{
    entity::{EntitiesRes, fetch_entities},
    world::editor::Editor,
};

/// The argument of `Param::is_built_in`. No other crate can name it, and so none can override that.
#[derive(Clone, Copy)]
pub struct BuiltIn(pub(super) ());

/// Exists only within [`Editor::lend`]. It has pointers because a `FrameWorld` carries no lifetimes.
pub(crate) struct Loan {
    editor: NonNull<Editor<'static>>,
    entities: NonNull<EntitiesRes>,
}

// SAFETY: the entities are a resource, and the editor is used only by `locate`, one thread at a time.
unsafe impl Send for Loan {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loan {}

impl Editor<'_> {
    /// Runs systems of which none declares that it writes the entities.
    #[inline]
    pub(crate) fn lend<R>(&mut self, run: impl FnOnce(FrameWorld<'_>) -> R) -> R {
        let editor = self.shared();
        let entities = fetch_entities(editor.shared_world());
        let loan =
            Loan { editor: NonNull::from(editor).cast(), entities: NonNull::from(&*entities) };
        run(FrameWorld::from(editor.shared_world()).lending(Some(&loan)))
    }
}

impl Loan {
    #[inline(always)]
    pub(crate) fn entities(&self) -> &EntitiesRes {
        // SAFETY: `lend` keeps them borrowed for longer than this exists.
        unsafe { self.entities.as_ref() }
    }

    /// Where a resource lies for as long as the loan lasts.
    ///
    /// # Safety
    /// No other thread uses the loan or the resource meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn locate<R: Resource>(&self) -> Option<NonNull<R>> {
        // SAFETY: `lend` keeps the editor borrowed for longer than this exists.
        unsafe { self.editor.as_ref() }.locate()
    }
}
