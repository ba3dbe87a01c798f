//! How a guard holds its storage: by a borrow of its own, or as a loan from its schedule.

use std::{
    ops::{Deref, DerefMut},
    ptr::NonNull,
};

/// Stands for a `D`, and gives what that would.
#[derive(Clone)]
pub(crate) struct Held<D>(Way<D>);

#[derive(Clone)]
enum Way<D> {
    Own(D),
    Lent(Target),
}

/// Points at a `D::Target`.
#[derive(Clone, Copy)]
struct Target(NonNull<()>);

// SAFETY: it stands for the `D` beside it, which decides what threads may have the guard.
unsafe impl Send for Target {}
// SAFETY: as for `Send`.
unsafe impl Sync for Target {}

impl<D> Held<D> {
    #[inline(always)]
    pub(super) fn own(borrow: D) -> Self {
        Self(Way::Own(borrow))
    }
}

impl<D: Deref<Target: Sized>> Held<D> {
    /// # Safety
    /// For as long as a `D` could live, `target` is valid and nothing else writes it. If `D` is
    /// `DerefMut`, it is not `Clone`, and nothing else reads the target either.
    #[inline(always)]
    pub(super) unsafe fn lent(target: NonNull<D::Target>) -> Self {
        Self(Way::Lent(Target(target.cast())))
    }
}

impl<D: Deref<Target: Sized>> Deref for Held<D> {
    type Target = D::Target;

    #[inline(always)]
    fn deref(&self) -> &D::Target {
        match &self.0 {
            Way::Own(borrow) => borrow,
            // SAFETY: by the contract of `lent`.
            Way::Lent(target) => unsafe { target.0.cast().as_ref() },
        }
    }
}

impl<D: DerefMut<Target: Sized>> DerefMut for Held<D> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut D::Target {
        match &mut self.0 {
            Way::Own(borrow) => borrow,
            // SAFETY: by the contract of `lent`.
            Way::Lent(target) => unsafe { target.0.cast().as_mut() },
        }
    }
}
