//! The components of the small cases, as flecs needs them.
//!
//! Its derive gives one id to all instances of a type with const parameters. So each column is a
//! type of its own, and [`Col`] finds it by its numbers.

#![expect(dead_code, reason = "some columns only tell kinds of entity apart")]

use flecs_ecs::prelude::*;

pub type Col<const ID: usize, const N: usize = 2> = <() as Numbered<ID, N>>::Column;

pub trait Numbered<const ID: usize, const N: usize> {
    type Column: Copy;
    const ONES: Self::Column;
}

pub fn col<const ID: usize, const N: usize>() -> Col<ID, N>
where
    (): Numbered<ID, N>,
{
    <() as Numbered<ID, N>>::ONES
}

macro_rules! columns {
    ($n:literal; $($name:ident $id:literal),*) => {$(
        #[derive(Clone, Copy, Component, Default)]
        pub struct $name(pub [f32; $n]);

        impl Numbered<$id, $n> for () {
            type Column = $name;
            const ONES: $name = $name([1.0; $n]);
        }
    )*};
}

columns!(2; C0 0, C1 1, C2 2, C3 3, C4 4, C5 5, C6 6, C7 7);
columns!(2; C8 8, C9 9, C10 10, C11 11, C12 12, C13 13, C14 14, C15 15);
columns!(3; Wide0 0, Wide1 1);
columns!(16; Widest0 0, Widest1 1);
