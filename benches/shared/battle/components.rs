//! The battle's data.

use super::Entity;

derive_components! {
    lasting {
        #[derive(Debug)]
        pub struct Seed(pub u64);
        #[derive(Clone, Copy, Debug)]
        pub struct Pos(pub [f32; 2]);
        #[derive(Debug)]
        pub struct Vel(pub [f32; 2]);
        /// Where a soldier wants to go, as a unit vector.
        #[derive(Debug)]
        pub struct Heading(pub [f32; 2]);
        #[derive(Debug)]
        pub struct Speed(pub f32);
        #[derive(Debug)]
        pub struct Mass(pub f32);
        #[derive(Debug)]
        pub struct Drag(pub f32);
        #[derive(Debug)]
        pub struct Angle(pub f32);
        #[derive(Debug)]
        pub struct Spin(pub f32);
        #[derive(Debug)]
        pub struct Tint(pub [f32; 4]);
        #[derive(Debug)]
        pub struct Sprite {
            pub cell: u16,
            pub cells: u16,
        }
        /// Frames left.
        #[derive(Debug)]
        pub struct Lifetime(pub u32);
        #[derive(Debug)]
        pub struct Health(pub i32);
        #[derive(Debug)]
        pub struct Armour(pub i32);
        /// What befell a soldier in this frame.
        #[derive(Debug, Default)]
        pub struct Wounds {
            pub damage: i32,
            pub healing: i32,
            pub effects: u8,
        }
        #[derive(Debug)]
        pub struct Weapon {
            pub cooldown: u16,
            pub period: u16,
        }
        /// May be stale.
        pub struct Target(pub Option<Entity>);
        /// A soldier's place in the [`Roster`], and its camp.
        pub struct Soldier {
            pub slot: usize,
            pub camp: Entity,
        }
        pub struct Shot {
            pub victim: Entity,
            pub damage: i32,
            pub effects: u8,
        }
        pub struct Pickup {
            pub finder: Option<Entity>,
            pub healing: i32,
        }
        #[derive(Debug)]
        pub struct Treasury(pub u64);
        #[derive(Debug, Default)]
        pub struct Tower;
    }
    statuses {
        /// A status effect, with the frames that it has left. `BIT` stands for it in [`Wounds::effects`].
        #[derive(Debug)]
        pub struct Status<const BIT: u8>(pub u32);
    }
    resources {
        /// The number of this frame.
        #[derive(Default)]
        pub struct Clock(pub u64);
        /// The living soldier in each slot, and how many have fallen.
        #[derive(Default)]
        pub struct Roster {
            pub soldiers: Vec<Entity>,
            pub fallen: u64,
        }
    }
}

pub type Burning = Status<1>;
pub type Poisoned = Status<2>;
pub type Slowed = Status<4>;
pub type Stunned = Status<8>;
pub type Hasted = Status<16>;

/// Expands to `$add!(component, ...)` for all that a census digests: everything that changes and
/// holds no handle.
macro_rules! checked_components {
    ($add:ident) => {
        $add!(
            Pos, Vel, Heading, Angle, Tint, Sprite, Lifetime, Health, Wounds, Weapon, Treasury,
            Burning, Poisoned, Slowed, Stunned, Hasted
        )
    };
}
pub(crate) use checked_components;
