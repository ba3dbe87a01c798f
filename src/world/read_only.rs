//! Refuses, for a while, the changes that need only a shared reference.

use shred::World;

use crate::{system::commands::LazyUpdate, world::editor::Editor};

/// While it lives, creating, deleting and queueing through a shared reference are panics.
pub(crate) struct ReadOnlyGuard<'w>(pub(crate) &'w mut World);

impl<'w> ReadOnlyGuard<'w> {
    pub(crate) fn new(world: &'w mut World) -> Self {
        set_read_only(&mut Editor::new(world), true);
        Self(world)
    }
}

impl Drop for ReadOnlyGuard<'_> {
    fn drop(&mut self) {
        set_read_only(&mut Editor::new(self.0), false);
    }
}

pub(super) fn set_read_only(editor: &mut Editor<'_>, is_read_only: bool) {
    editor.entities().is_read_only = is_read_only;
    editor.resource(LazyUpdate::default).is_read_only = is_read_only;
}
