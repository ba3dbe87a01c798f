//! Arithmetic on eight lanes at once, and the choice of its implementation.
//!
//! Every implementation rounds after each operation, so all give the same bits.

use std::array;

use super::extent::{greater, length, lesser};

pub(super) const LANES: usize = 8;

/// Code that is generic over this must be inlined into [`with_kernel`], and so can neither recurse nor
/// call these methods from a closure that may stay out of line.
pub(super) trait Kernel: Copy {
    /// Whether shapes are to test one box at a time, with their scalar code.
    const IS_SCALAR: bool;
    type Floats: Copy;
    type Mask: Copy;

    fn splat(self, value: f32) -> Self::Floats;
    fn load(self, values: &[f32; LANES]) -> Self::Floats;
    fn store(self, values: Self::Floats) -> [f32; LANES];
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    fn sub(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// As [`length`] does.
    fn length(self, vectors: [Self::Floats; 3]) -> Self::Floats;
    /// As [`lesser`] does.
    fn lesser(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// As [`greater`] does.
    fn greater(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// No lane is a NaN.
    fn least(self, values: Self::Floats) -> f32;
    /// No lane is a NaN.
    fn greatest(self, values: Self::Floats) -> f32;

    fn at_most(self, a: Self::Floats, b: Self::Floats) -> Self::Mask;
    fn sharing_a_bit(self, sets: &[u32; LANES], set: u32) -> Self::Mask;
    fn both(self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn bits(self, mask: Self::Mask) -> u8;
    /// The lanes of `chosen` that are in the mask, and otherwise those of `others`, bit for bit.
    fn select(self, mask: Self::Mask, chosen: Self::Floats, others: Self::Floats) -> Self::Floats;

    #[inline(always)]
    fn or_infinity(self, mask: Self::Mask, values: Self::Floats) -> Self::Floats {
        self.select(mask, values, self.splat(f32::INFINITY))
    }

    /// Turns eight rows into eight columns, bit for bit.
    fn transpose(self, rows: &[[f32; LANES]; LANES]) -> [Self::Floats; LANES];
    /// Compares bits, and not values.
    fn identical(self, a: Self::Floats, b: Self::Floats) -> Self::Mask;

    /// The chosen items in their order, and then anything.
    fn compress(self, items: &[u32; LANES], chosen: u8) -> [u32; LANES];
    /// All are below 2³¹.
    fn count_below(self, items: &[u32; LANES], limit: u32) -> usize;
    fn prefetch<T>(self, _value: &T) {}
}

/// Arrays, which the compiler vectorises with whatever the target always has.
#[derive(Clone, Copy)]
pub(super) struct Portable<const IS_SCALAR: bool>;

macro_rules! lane_by_lane {
    ($($name:ident: $operation:expr,)*) => {$(
        #[inline(always)]
        fn $name(self, a: [f32; LANES], b: [f32; LANES]) -> [f32; LANES] {
            array::from_fn(|lane| $operation(a[lane], b[lane]))
        }
    )*};
}

#[inline(always)]
fn reduce(values: [f32; LANES], pick: impl Fn(f32, f32) -> f32) -> f32 {
    let [a, b, c, d] = array::from_fn(|lane| pick(values[lane], values[lane + 4]));
    pick(pick(a, c), pick(b, d))
}

impl<const IS_SCALAR: bool> Kernel for Portable<IS_SCALAR> {
    const IS_SCALAR: bool = IS_SCALAR;
    type Floats = [f32; LANES];
    type Mask = [i32; LANES];

    lane_by_lane! {
        add: std::ops::Add::add,
        sub: std::ops::Sub::sub,
        mul: std::ops::Mul::mul,
        lesser: lesser,
        greater: greater,
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Floats {
        [value; LANES]
    }

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> Self::Floats {
        *values
    }

    #[inline(always)]
    fn store(self, values: Self::Floats) -> [f32; LANES] {
        values
    }

    #[inline(always)]
    fn length(self, [x, y, z]: [Self::Floats; 3]) -> Self::Floats {
        array::from_fn(|lane| length([x[lane], y[lane], z[lane]]))
    }

    #[inline(always)]
    fn least(self, values: Self::Floats) -> f32 {
        reduce(values, lesser)
    }

    #[inline(always)]
    fn greatest(self, values: Self::Floats) -> f32 {
        reduce(values, greater)
    }

    #[inline(always)]
    fn at_most(self, a: Self::Floats, b: Self::Floats) -> Self::Mask {
        array::from_fn(|lane| -i32::from(a[lane] <= b[lane]))
    }

    #[inline(always)]
    fn sharing_a_bit(self, sets: &[u32; LANES], set: u32) -> Self::Mask {
        sets.map(|other| -i32::from(other & set != 0))
    }

    #[inline(always)]
    fn both(self, a: Self::Mask, b: Self::Mask) -> Self::Mask {
        array::from_fn(|lane| a[lane] & b[lane])
    }

    #[inline(always)]
    fn bits(self, mask: Self::Mask) -> u8 {
        (0..LANES).fold(0, |bits, lane| bits | mask[lane] & 1 << lane) as u8
    }

    #[inline(always)]
    fn select(self, mask: Self::Mask, chosen: Self::Floats, others: Self::Floats) -> Self::Floats {
        array::from_fn(|lane| if mask[lane] != 0 { chosen[lane] } else { others[lane] })
    }

    #[inline(always)]
    fn transpose(self, rows: &[[f32; LANES]; LANES]) -> [Self::Floats; LANES] {
        array::from_fn(|column| array::from_fn(|row| rows[row][column]))
    }

    #[inline(always)]
    fn identical(self, a: Self::Floats, b: Self::Floats) -> Self::Mask {
        array::from_fn(|lane| -i32::from(a[lane].to_bits() == b[lane].to_bits()))
    }

    #[inline(always)]
    fn compress(self, items: &[u32; LANES], chosen: u8) -> [u32; LANES] {
        CHOSEN_LANES[usize::from(chosen)].map(|lane| items[usize::from(lane) % LANES])
    }

    #[inline(always)]
    fn count_below(self, items: &[u32; LANES], limit: u32) -> usize {
        items.iter().map(|&item| u32::from(item < limit)).sum::<u32>() as usize
    }
}

/// For each byte, the positions of its set bits.
pub(super) static CHOSEN_LANES: [[u8; LANES]; 256] = {
    let (mut table, mut byte) = ([[0; LANES]; 256], 0);
    while byte < table.len() {
        let (mut left, mut nth) = (byte, 0);
        while left != 0 {
            table[byte][nth] = left.trailing_zeros() as u8;
            (left, nth) = (left & (left - 1), nth + 1);
        }
        byte += 1;
    }
    table
};

/// Writes the chosen items at `out[len..]`, which has room for eight, and returns the new length.
#[inline(always)]
pub(super) fn append(
    kernel: impl Kernel,
    items: &[u32; LANES],
    chosen: u8,
    out: &mut [u32],
    len: usize,
) -> usize {
    out[len..len + LANES].copy_from_slice(&kernel.compress(items, chosen));
    len + chosen.count_ones() as usize
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Path {
    #[cfg(all(target_arch = "x86_64", not(turnstile_portable)))]
    Avx2(super::avx2::Avx2),
    Portable,
    Scalar,
}

impl Path {
    pub(super) fn fastest() -> Self {
        #[cfg(all(target_arch = "x86_64", not(turnstile_portable)))]
        if let Some(kernel) = super::avx2::Avx2::detect() {
            return Self::Avx2(kernel);
        }
        Self::Portable
    }
}

/// Keeps the other paths' code and stack frames out of the caller.
#[inline(never)]
pub(super) fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Compiles an expression once for each kernel, and runs the path's.
macro_rules! with_kernel {
    ($path:expr, |$kernel:ident| $work:expr) => {{
        use $crate::spatial::kernel::{self, Portable, apart};
        match $path {
            #[cfg(all(target_arch = "x86_64", not(turnstile_portable)))]
            kernel::Path::Avx2($kernel) => $kernel.run(
                #[inline(always)]
                || $work,
            ),
            kernel::Path::Portable => {
                let $kernel = Portable::<false>;
                apart(|| $work)
            }
            kernel::Path::Scalar => {
                let $kernel = Portable::<true>;
                apart(|| $work)
            }
        }
    }};
}
pub(super) use with_kernel;

#[cfg(test)]
mod tests {
    use super::*;

    fn results(k: impl Kernel, [a, b]: [[f32; LANES]; 2], items: [u32; LANES]) -> Vec<u32> {
        let (x, y) = (k.load(&a), k.load(&b));
        let (mask, shared) = (k.at_most(x, y), k.sharing_a_bit(&items, items[0] & 5));
        let ordered = k.or_infinity(mask, x);
        let floats = [
            k.add(x, y),
            k.sub(x, y),
            k.mul(x, y),
            k.length([x, y, x]),
            k.lesser(x, y),
            k.greater(x, y),
            k.select(shared, x, y),
        ];
        let floats = floats.into_iter().flat_map(|lanes| k.store(lanes));
        let floats =
            floats.chain([k.least(ordered), k.greatest(ordered), k.store(k.splat(a[0]))[7]]);
        let columns = k.transpose(&[a, b, b, a, a, a, b, k.store(ordered)]);
        let floats = floats.chain(columns.into_iter().flat_map(|lanes| k.store(lanes)));
        let chosen = k.bits(k.both(mask, shared)) ^ k.bits(k.identical(x, y));
        let kept = k.compress(&items, chosen).into_iter().take(chosen.count_ones() as usize);
        let bits = floats.map(|float| if float.is_nan() { u32::MAX } else { float.to_bits() });
        bits.chain(kept).chain([k.count_below(&items, items[3]) as u32]).collect()
    }

    /// Where there is AVX2, no other test runs the portable kernel's vector code.
    #[test]
    fn all_kernels_give_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(0);
        let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 1e-42, 0.0, -0.0, 1.0];
        for _ in 0..2_000 {
            let mut float = |_| if rng.bool() { rng.choice(odd).unwrap() } else { rng.f32() - 0.5 };
            let floats = [(); 2].map(|()| array::from_fn(&mut float));
            let items = array::from_fn(|_| rng.u32(..1 << 24));
            let [fastest, portable] = [Path::fastest(), Path::Portable]
                .map(|path| with_kernel!(path, |kernel| results(kernel, floats, items)));
            assert_eq!(fastest, portable);
        }
    }
}
