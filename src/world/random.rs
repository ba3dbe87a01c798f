//! Seeded random numbers.

use std::{
    convert::Infallible,
    ops::{Range, RangeInclusive},
};

use rand_xoshiro::{
    Xoshiro256PlusPlus,
    rand_core::{Rng, SeedableRng, TryRng},
};

use super::{AsResource, declare::Attributes, registry::Linked};
use crate::{entity::handle::Entity, storage::Declaration};

/// A seeded generator, which gives the same numbers on every platform. It is not for secrets.
///
/// As a resource, it is rewound, saved and counted in checksums with no declaration. Take it as
/// `Write<Random>`. Its seed is 0 unless you insert another. It implements the traits of
/// `rand_core` 0.10, so rand's distributions and shuffles work with it.
///
/// The generator is xoshiro256++.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// let mut world = World::new();
/// world.insert(Random::new(2024));
/// let roll = world.run(|mut random: Write<Random>| random.range(1..=6));
/// assert_eq!(roll, Random::new(2024).range(1..=6));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random(Xoshiro256PlusPlus);

struct RandomAttributes;

impl Attributes<Random, AsResource> for RandomAttributes {
    fn declare(declaration: Declaration<Random, AsResource>) -> Declaration<Random, AsResource> {
        #[cfg(feature = "save")]
        let declaration = declaration.saved("turnstile::Random");
        declaration.built_in()
    }
}

inventory::submit!(Linked::resource::<Random, RandomAttributes>());

impl Default for Random {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Random {
    /// A generator whose numbers depend only on `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A number of the range, each as likely as any other.
    ///
    /// # Panics
    /// If the range is empty, or if it is of floats and its width is not finite.
    #[track_caller]
    pub fn range<T>(&mut self, range: impl RandomRange<T>) -> T {
        range.draw(self).expect(
            "`Random::range` got a range that is empty or endless. Give it finite bounds, the lower \
             one first",
        )
    }

    /// Returns `true` with this probability: never at 0 or below, and always at 1 or above.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// One of the items, or `None` if there are none.
    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        (0..items.len()).draw(self).map(|position| &items[position])
    }

    /// A fresh generator for each entity or key, for use on several threads. It takes one number
    /// from this generator, so each call gives other streams.
    ///
    /// Threads cannot share one generator and still give repeatable results, so call this before a
    /// parallel join.
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Position(f32);
    ///
    /// fn wander(entities: Entities, mut positions: WriteStorage<Position>, mut random: Write<Random>) {
    ///     let streams = random.streams();
    ///     (&entities, &mut positions).par_join().for_each(|(entity, position)| {
    ///         let mut random = streams.of(entity);
    ///         if random.chance(0.5) {
    ///             position.0 += random.range(-1.0..1.0);
    ///         }
    ///     });
    /// }
    ///
    /// let mut world = World::new();
    /// world.insert(Random::new(42));
    /// world.spawn_batch((0..1000).map(|_| Position(0.0)));
    /// world.run(wander);
    /// assert!(world.read_storage::<Position>().join().any(|position| position.0 != 0.0));
    /// ```
    pub fn streams(&mut self) -> RandomStreams {
        RandomStreams(self.0.next_u64())
    }

    /// From 0 up to, but not including, 1.
    fn fraction(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// From 0 to `most`, by Lemire's method, which has no bias.
    fn up_to(&mut self, most: u64) -> u64 {
        let Some(count) = most.checked_add(1) else { return self.0.next_u64() };
        loop {
            let product = u128::from(self.0.next_u64()) * u128::from(count);
            let low = product as u64;
            if low >= count || low >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }
}

/// The result of [`Random::streams`]. What one entity or key draws does not depend on what the
/// others do, or on their order.
///
/// Asking twice for one stream gives the same numbers twice, so keep the generator while you draw.
#[derive(Clone, Copy, Debug)]
pub struct RandomStreams(u64);

impl RandomStreams {
    /// The generator of an entity.
    pub fn of(self, entity: Entity) -> Random {
        let generation = u64::from(entity.generation().id().cast_unsigned());
        self.of_key(generation << 32 | u64::from(entity.id()))
    }

    /// The generator of a key, such as the number of a tile or of a run.
    pub fn of_key(self, key: u64) -> Random {
        // Scrambled first, so that keys in a pattern do not give seeds in a pattern.
        Random::new(self.0 ^ rand_xoshiro::SplitMix64::seed_from_u64(key).next_u64())
    }
}

/// What [`Random::range`] takes.
#[diagnostic::on_unimplemented(
    message = "cannot draw a number from `{Self}`",
    note = "write `a..b` or `a..=b` with floats, or with integers of up to 64 bits"
)]
pub trait RandomRange<T> {
    /// A number of the range, or `None` if it is empty or endless.
    fn draw(self, random: &mut Random) -> Option<T>;
}

/// A number of which a range can be drawn from. With one impl of `RandomRange` for all of them, the
/// compiler knows the type of a draw from literals at once.
pub trait Number: Sized {
    fn below(range: Range<Self>, random: &mut Random) -> Option<Self>;
    fn within(range: RangeInclusive<Self>, random: &mut Random) -> Option<Self>;
}

impl<T: Number> RandomRange<T> for Range<T> {
    fn draw(self, random: &mut Random) -> Option<T> {
        T::below(self, random)
    }
}

impl<T: Number> RandomRange<T> for RangeInclusive<T> {
    fn draw(self, random: &mut Random) -> Option<T> {
        T::within(self, random)
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Number for $type {
            fn below(range: Range<Self>, random: &mut Random) -> Option<Self> {
                Self::within(range.start..=range.end.checked_sub(1)?, random)
            }

            fn within(range: RangeInclusive<Self>, random: &mut Random) -> Option<Self> {
                let (low, high) = range.into_inner();
                (low <= high).then(|| low.wrapping_add(random.up_to(high.abs_diff(low) as u64) as Self))
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Number for $type {
            fn below(Range { start, end }: Range<Self>, random: &mut Random) -> Option<Self> {
                let width = end - start;
                // Rounding can reach the end, which is not in the range.
                (width > 0.0 && width.is_finite())
                    .then(|| (start + width * random.fraction() as Self).min(end.next_down()))
            }

            fn within(range: RangeInclusive<Self>, random: &mut Random) -> Option<Self> {
                let (low, high) = range.into_inner();
                (low <= high && (high - low).is_finite())
                    .then(|| (low + (high - low) * random.fraction() as Self).min(high))
            }
        }
    )*};
}

floats!(f32 f64);

impl TryRng for Random {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}

impl SeedableRng for Random {
    type Seed = [u8; 32];

    fn from_seed(seed: [u8; 32]) -> Self {
        Self(Xoshiro256PlusPlus::from_seed(seed))
    }

    fn seed_from_u64(seed: u64) -> Self {
        Self::new(seed)
    }
}

/// As the bytes of its state, so that saves do not depend on the fields of another crate's type. In text they are
/// one string of hexadecimal digits, since no byte means anything by itself.
#[cfg(feature = "serde")]
mod state {
    use std::fmt;

    use serde::{
        Deserialize, Deserializer, Serialize, Serializer,
        de::{Error, SeqAccess, Unexpected, Visitor, value::SeqAccessDeserializer},
    };

    use super::{Random, SeedableRng};

    impl Serialize for Random {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let state = self.0.state();
            match serializer.is_human_readable() {
                true => serializer.serialize_str(&state.map(|byte| format!("{byte:02x}")).concat()),
                false => state.serialize(serializer),
            }
        }
    }

    impl<'de> Deserialize<'de> for Random {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            match deserializer.is_human_readable() {
                true => deserializer.deserialize_any(State),
                false => Deserialize::deserialize(deserializer),
            }
            .map(Self::from_seed)
        }
    }

    struct State;

    impl<'de> Visitor<'de> for State {
        type Value = [u8; 32];

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("the state of a `Random`, which is 64 hexadecimal digits")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<[u8; 32], E> {
            if text.len() != 64 || !text.bytes().all(|it| it.is_ascii_hexdigit()) {
                return Err(E::invalid_value(Unexpected::Str(text), &self));
            }
            let byte =
                |nth| u8::from_str_radix(&text[2 * nth..][..2], 16).expect("they are digits");
            Ok(std::array::from_fn(byte))
        }

        fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<[u8; 32], A::Error> {
            Deserialize::deserialize(SeqAccessDeserializer::new(bytes))
        }
    }
}
