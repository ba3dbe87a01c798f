//! Inserting and removing a component that something reacts to.

use std::{cell::Cell, hint::black_box};

use crate::{Routine, work::BATCH};

thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });

/// The body of every hook and observer.
#[inline]
pub fn react(entity: impl Copy) {
    black_box(entity);
    CALLS.set(CALLS.get().wrapping_add(1));
}

/// Each half changes [`BATCH`] entities, and [`react`]s to each before it returns.
pub fn insert_and_remove<W: 'static>(
    mut world: W,
    insert: impl Fn(&mut W) + 'static,
    remove: impl Fn(&mut W) + 'static,
) -> Routine {
    CALLS.set(0);
    insert(&mut world);
    assert_eq!(CALLS.take(), BATCH, "reactions to insertions");
    remove(&mut world);
    assert_eq!(CALLS.take(), BATCH, "reactions to removals");
    Routine::repeat(move || {
        insert(&mut world);
        remove(&mut world);
    })
}
