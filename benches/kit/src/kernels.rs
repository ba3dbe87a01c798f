//! The arithmetic inside the loops, shared so that only the ECS differs.

use std::hint::black_box;

/// `a += b * dt` for each of the other terms. With none, `a += dt`.
#[inline(always)]
pub fn advance<const N: usize, const K: usize>(a: &mut [f32; N], others: [&[f32; N]; K]) {
    const DT: f32 = 1.0 / 60.0;
    // Reading everything before the write lets the compiler vectorise without alias analysis.
    let mut next = *a;
    for (lane, value) in next.iter_mut().enumerate() {
        *value += others.iter().map(|other| other[lane]).reduce(|x, y| x + y).unwrap_or(1.0) * DT;
    }
    *a = next;
}

/// The points of the picture, row by row. Their costs are very uneven.
pub fn mandelbrot_points() -> impl Iterator<Item = [f32; 2]> {
    (0..250).flat_map(|y| (0..400).map(move |x| [x as f32 / 125.0 - 2.2, y as f32 / 125.0 - 0.7]))
}

/// Never inlined, so that every contestant runs the same machine code.
#[inline(never)]
pub fn escape_time([cx, cy]: [f32; 2]) -> f32 {
    let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0u16);
    while steps < 200 && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        steps += 1;
    }
    f32::from(steps)
}

/// The length of each of the two chains.
pub const LINKS: usize = 8;

/// One system of a chain. Where chain 0 is long, chain 1 is ten times shorter, and the reverse,
/// so a scheduler that stops after each stage idles for almost half of the frame.
#[inline(never)]
pub fn link(chain: usize, position: usize, state: &mut u64) {
    let rounds = if (chain + position).is_multiple_of(2) { 100_000 } else { 10_000 };
    *state = (0..black_box(rounds)).fold(*state, crate::random::hash);
}

/// What an event carries.
pub struct Payload {
    victim: u32,
    damage: u32,
}

impl Payload {
    #[inline]
    pub fn new(number: u32) -> Self {
        Self { victim: number, damage: number % 16 }
    }
}

/// Reads one frame's events. A reader that lags by a frame has none in its first.
#[inline]
pub fn tally<'a>(events: impl Iterator<Item = &'a Payload>) {
    let (count, sum) = events.fold((0, 0u32), |(count, sum), hit| {
        (count + 1, sum.wrapping_add(hit.victim ^ hit.damage))
    });
    assert!(count == crate::work::EVENTS || count == 0);
    black_box(sum);
}
