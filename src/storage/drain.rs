//! A term that takes the components out as it goes.

use std::ops::DerefMut;

use hibitset::BitSet;
use turnstile_storages::internal::Cursor;

use super::{Component, MaskedStorage, Storage};
use crate::join::join_term;

/// The term of [`Storage::drain`]. Components that the join does not reach stay in the storage.
pub struct Drain<'a, T: Component> {
    /// The storage that is drained.
    pub data: &'a mut MaskedStorage<T>,
}

impl<T: Component, D: DerefMut<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// A join term that removes each component it visits, and gives it by value.
    pub fn drain(&mut self) -> Drain<'_, T> {
        Drain { data: &mut self.data }
    }
}

pub struct Draining<'a, T: Component>(&'a mut MaskedStorage<T>);

impl<T: Component> Cursor for Draining<'_, T> {
    type Item = T;

    #[inline]
    unsafe fn get(&mut self, index: usize) -> T {
        self.0
            .remove(index as u32)
            .expect("a component can be drained only once. Look each entity up once")
    }
}

// SAFETY: the cursor checks each index itself.
join_term! {
    unsafe impl ['a, T: Component] Join, LendJoin for Drain<'a, T> where [] {
        type Item = T;
        type Mask = BitSet;
        type Cursor = Draining<'a, T>;
        fn open(self) { (self.data.rows.mask().clone(), Draining(self.data)) }
    }
}
