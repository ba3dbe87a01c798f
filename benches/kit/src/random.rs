//! Seeded randomness, so that every contestant gets the same world.

/// Scrambles two numbers into one.
#[inline]
pub fn hash(a: u64, b: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut x = (a.wrapping_mul(ODD).rotate_left(29) ^ b).wrapping_add(ODD);
    for _ in 0..2 {
        x = (x ^ (x >> 32)).wrapping_mul(ODD);
    }
    x ^ (x >> 32)
}

/// A number below `sides`.
#[inline]
pub fn roll(seed: u64, salt: u64, sides: u32) -> u32 {
    (hash(seed, salt) % u64::from(sides)) as u32
}

/// A number from 0 up to 1.
#[inline]
pub fn fraction(seed: u64, salt: u64) -> f32 {
    roll(seed, salt, 1 << 16) as f32 / 65536.0
}

/// A stream that is the same in every process.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        (hash(self.0, 0) % bound as u64) as usize
    }

    /// Moves a random choice of `count` items, in random order, to the front.
    pub fn choose<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a mut [T] {
        for i in 0..count {
            items.swap(i, i + self.below(items.len() - i));
        }
        &mut items[..count]
    }
}

/// The same items in a fixed random order.
pub fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    let count = items.len();
    Random::default().choose(&mut items, count);
    items
}
