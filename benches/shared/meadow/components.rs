//! The meadow's data.

use std::ops::{Index, IndexMut};

use super::Entity;

derive_components! {
    lasting {
        pub struct Seed(pub u64);
        #[derive(Clone, Copy, Debug)]
        pub struct Transform {
            pub translation: [f32; 3],
            pub rotation: [f32; 4],
            pub scale: [f32; 3],
        }
        #[derive(Debug)]
        pub struct Velocity(pub [f32; 3]);
        /// Frames left.
        #[derive(Debug)]
        pub struct Lifetime(pub u32);
        /// An entity's place in the [`Register`].
        #[derive(Clone, Copy)]
        pub struct Slot(pub u32);
        /// What an insect flies to. The handle may be stale.
        pub struct Goal {
            pub entity: Entity,
            pub speed: f32,
            pub progress: Progress,
        }
        /// What a flower holds.
        #[derive(Debug)]
        pub struct Nectar(pub i32);
        /// What a hive holds.
        #[derive(Debug)]
        pub struct Honey(pub u64);
        pub struct Bee {
            pub hive: Entity,
            pub sips: u32,
        }
        pub struct Wasp;
        pub struct Pollen;
    }
    statuses {
        /// The frames until a flower grows again.
        #[derive(Debug)]
        pub struct Wilted(pub u32);
        /// The frames until a bee flies at full speed again.
        #[derive(Debug)]
        pub struct Dazed(pub u32);
    }
    resources {
        /// The number of this frame.
        #[derive(Default)]
        pub struct Clock(pub u64);
        /// Who lives in each slot. A patch's flowers come first, then its bees and its wasps.
        #[derive(Default)]
        pub struct Register(pub Vec<Entity>);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    UnderWay,
    Arrived,
    Lost,
}

impl Index<&Slot> for Register {
    type Output = Entity;

    fn index(&self, slot: &Slot) -> &Entity {
        &self.0[slot.0 as usize]
    }
}

impl IndexMut<&Slot> for Register {
    fn index_mut(&mut self, slot: &Slot) -> &mut Entity {
        &mut self.0[slot.0 as usize]
    }
}

/// Expands to `$add!(component, ...)` for all that a census digests: everything that changes and
/// holds no handle.
macro_rules! checked_components {
    ($add:ident) => {
        $add!(Transform, Velocity, Lifetime, Nectar, Honey, Wilted, Dazed)
    };
}
pub(crate) use checked_components;
