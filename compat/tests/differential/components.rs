//! One component for each kind of storage.

use std::{fmt::Debug, ops::AddAssign};

use super::ecs::{
    prelude::*,
    storage::{BTreeStorage, DerefFlaggedStorage},
};

/// A component that holds a number.
pub trait Number: Component + AddAssign<u32> + Debug + Default + From<u32> + Send + Sync {}

macro_rules! numbers {
    ($($name:ident: $storage:ty,)*) => {
        $(
            #[derive(Debug, Default)]
            pub struct $name(pub u32);

            impl Component for $name {
                type Storage = $storage;
            }

            impl From<u32> for $name {
                fn from(value: u32) -> Self {
                    Self(value)
                }
            }

            impl AddAssign<u32> for $name {
                fn add_assign(&mut self, step: u32) {
                    self.0 = self.0.wrapping_add(step);
                }
            }

            impl Number for $name {}
        )*

        pub fn register(world: &mut World) {
            $(world.register::<$name>();)*
            world.register::<Tag>();
        }
    };
}

numbers! {
    Plain: VecStorage<Self>,
    Dense: DenseVecStorage<Self>,
    Filled: DefaultVecStorage<Self>,
    Hashed: HashMapStorage<Self>,
    Sorted: BTreeStorage<Self>,
    Flagged: FlaggedStorage<Self, VecStorage<Self>>,
    Touched: DerefFlaggedStorage<Self>,
}

#[derive(Debug, Default)]
pub struct Tag;

impl Component for Tag {
    type Storage = NullStorage<Self>;
}
