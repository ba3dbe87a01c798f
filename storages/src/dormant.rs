//! Values that are hidden with their whole entity, and remember whether they were enabled.

use hibitset::BitSet;

use crate::view::HOOK;
use crate::{Index, Masked, UnprotectedStorage};

#[doc(hidden)]
impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// The indices whose value is dormant.
    #[inline]
    pub fn dormant(&self) -> &BitSet {
        &self.dormant
    }

    /// Whether the value at `index` is disabled, or will be when it wakes.
    pub fn is_switched_off(&self, index: Index) -> bool {
        self.disabled.contains(index) || self.wakes_disabled.contains(index)
    }

    /// Hides a value that has just been inserted for a dormant entity of this generation.
    pub fn hide_new(&mut self, index: Index, generation: i32) {
        // It was never seen, so that it goes from sight is no news. A watched storage learns that
        // from the sign.
        self.set_owner(index, -generation);
        self.set_dormant(index, true);
        self.set_owner(index, generation);
    }

    /// Hides the value at `index`, or puts it back as it was. To the storage, that is a toggle.
    pub fn set_dormant(&mut self, index: Index, is_dormant: bool) {
        let is_enabled = if is_dormant {
            let is_enabled = self.mask.remove(index);
            if !is_enabled {
                if !self.disabled.remove(index) {
                    return;
                }
                self.wakes_disabled.add(index);
            }
            self.dormant.add(index);
            is_enabled
        } else {
            if !self.dormant.remove(index) {
                return;
            }
            let is_enabled = !self.wakes_disabled.remove(index);
            if is_enabled { &mut self.mask } else { &mut self.disabled }.add(index);
            is_enabled
        };
        self.journal.arrive(index);
        if is_enabled {
            self.storage.toggled(index, !is_dormant, HOOK);
        }
    }
}
