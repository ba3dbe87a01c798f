//! Which entities a query may find.

use turnstile_ecs::{entity::Index, hibitset::BitSetLike};

#[derive(Clone, Copy)]
pub(super) struct Filter<'a> {
    /// The trees and the scan test these themselves.
    pub(super) layers: u32,
    /// A mask, and the filter that it narrows.
    mask: Option<(&'a (dyn BitSetLike + Sync), &'a Filter<'a>)>,
}

impl<'a> Filter<'a> {
    pub(super) const NONE: Self = Self { layers: u32::MAX, mask: None };

    pub(super) fn on_layers(&self, layers: u32) -> Self {
        Self { layers: self.layers & layers, ..*self }
    }

    pub(super) fn among(&'a self, mask: &'a (dyn BitSetLike + Sync)) -> Self {
        Self { mask: Some((mask, self)), ..*self }
    }

    #[inline(always)]
    pub(super) fn has_masks(&self) -> bool {
        self.mask.is_some()
    }

    fn masks(&self) -> impl Iterator<Item = &'a (dyn BitSetLike + Sync)> {
        std::iter::successors(self.mask, |(_, wider)| wider.mask).map(|(mask, _)| mask)
    }

    /// Whether every mask has the index.
    #[inline(always)]
    pub(super) fn admits(&self, index: Index) -> bool {
        !self.has_masks() || self.masks_contain(index)
    }

    #[inline(never)]
    fn masks_contain(&self, index: Index) -> bool {
        self.masks().all(|mask| mask.contains(index))
    }

    /// The indices of a word that every mask has.
    pub(super) fn word(&self, word: usize) -> usize {
        self.masks().fold(usize::MAX, |bits, mask| bits & mask.layer0(word))
    }
}
