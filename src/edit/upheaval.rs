//! What storages do after entities were put in place by a restore or a load.

use turnstile_storages::internal::{HeldPanic, WORD_BITS};

use crate::{editor::Editor, entity::Upheaval, registry::Upkeep};

impl Editor<'_> {
    /// Drops the components of those that are gone, and hides or shows those of the others. Links are
    /// left to the caller.
    pub(crate) fn follow(&mut self, Upheaval { gone, toggled }: &Upheaval, panic: &mut HeldPanic) {
        if !gone.is_empty() {
            self.erase(gone, panic);
        }
        for &entity in toggled {
            let entities = self.entities();
            let toggle = Upkeep::SetDormant(entity.id(), entities.is_dormant(entity));
            let storages = entities.registry.presence().in_word(entity.id() as usize / WORD_BITS);
            Vec::from_iter(storages)
                .into_iter()
                .for_each(|storage| _ = self.keep_up(storage, toggle));
        }
    }
}
