//! How the derives learn that a type has a handle somewhere inside, even in private fields.
//!
//! Only an auto trait is worked out from a type's fields. [`Entity`] has two of them on a condition that
//! always holds, and that the compiler cannot prove in a function with the bound `Switch: Off<'a>`, since
//! such a bound hides the impl. So a type that loses one of those traits in that function has a handle.
//!
//! It takes two, since a `Box` is always `Unpin`, and nothing that has a `Cell` is `RefUnwindSafe`.

use std::panic::RefUnwindSafe;

use super::{Entity, probing::Of};

/// See [`Off`].
pub struct Switch;

/// As a bound on [`Switch`], it takes `Unpin` and `RefUnwindSafe` from `Entity`.
pub trait Off<'a> {
    /// Under the bound, nothing is known of it.
    type Proof;
}

impl Off<'_> for Switch {
    type Proof = ();
}

#[doc(hidden)]
impl Unpin for Entity where <Switch as Off<'static>>::Proof: Unpin {}

#[doc(hidden)]
impl RefUnwindSafe for Entity where <Switch as Off<'static>>::Proof: RefUnwindSafe {}

impl<T: Unpin + ?Sized> Of<T> {
    /// Counts the trait.
    pub const UNPIN: u8 = 1;
}

impl<T: RefUnwindSafe + ?Sized> Of<T> {
    /// Counts the trait.
    pub const UNWIND_SAFE: u8 = 1;
}

/// What those constants fall to where their bounds do not hold.
pub trait Lacking {
    /// It does not count.
    const UNPIN: u8 = 0;
    /// It does not count.
    const UNWIND_SAFE: u8 = 0;
}

impl<T: ?Sized> Lacking for Of<T> {}
