//! Six aligned columns in the order of the entities, tested eight rows at a time.

use std::array;

use bench_kit::scene::{Aabb, Masks, Space, Volume};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Word([f32; 64]);

/// The minima and then the maxima. NaNs fill the last word up.
pub struct Columns {
    sides: [Vec<Word>; 6],
    mask: Vec<u64>,
}

fn side(aabb: &Aabb, side: usize) -> f32 {
    if side < 3 { aabb.min[side] } else { aabb.max[side - 3] }
}

impl Space for Columns {
    fn new(boxes: &[Aabb]) -> Self {
        let word = |rows: &[Aabb], nth| {
            Word(array::from_fn(|row| rows.get(row).map_or(f32::NAN, |aabb| side(aabb, nth))))
        };
        let sides = array::from_fn(|nth| boxes.chunks(64).map(|rows| word(rows, nth)).collect());
        Self { sides, mask: vec![0; boxes.len().div_ceil(64)] }
    }
}

impl Masks for Columns {
    fn mark(&mut self, volume: &Volume) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the feature is there.
            return unsafe { avx2::mark(self, volume) };
        }
        for (word, bits) in self.mask.iter_mut().enumerate() {
            let sides = self.sides.each_ref().map(|column| &column[word].0);
            let meets = |row: usize| match volume {
                Volume::Box(area) => (0..3).fold(true, |all, axis| {
                    all & (sides[axis][row] <= area.max[axis])
                        & (area.min[axis] <= sides[axis + 3][row])
                }),
                Volume::Frustum(frustum) => {
                    let [min, max] =
                        [0, 3].map(|first| array::from_fn(|it| sides[first + it][row]));
                    frustum.meets(&Aabb { min, max })
                }
            };
            *bits = (0..64).fold(0, |bits, row| bits | u64::from(meets(row)) << row);
        }
    }

    fn marked(&self) -> Vec<u32> {
        let rows = 0..self.mask.len() as u32 * 64;
        rows.filter(|row| self.mask[*row as usize / 64] >> (row % 64) & 1 == 1).collect()
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Columns, Volume, Word};

    #[target_feature(enable = "avx2")]
    fn load(word: &Word, group: usize) -> __m256 {
        // SAFETY: the slice has eight floats.
        unsafe { _mm256_loadu_ps(word.0[8 * group..][..8].as_ptr()) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn scan(columns: &mut Columns, test: impl Fn(&[&Word; 6], usize) -> __m256) {
        let ([a, b, c, d, e, f], len) = (&columns.sides, columns.mask.len());
        let [a, b, c, d, e, f] = [&a[..len], &b[..len], &c[..len], &d[..len], &e[..len], &f[..len]];
        for (word, bits) in columns.mask.iter_mut().enumerate() {
            let sides = [&a[word], &b[word], &c[word], &d[word], &e[word], &f[word]];
            let mut bytes = [0; 8];
            for (group, byte) in bytes.iter_mut().enumerate() {
                *byte = _mm256_movemask_ps(test(&sides, group)) as u8;
            }
            *bits = u64::from_le_bytes(bytes);
        }
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn mark(columns: &mut Columns, volume: &Volume) {
        let everything = _mm256_castsi256_ps(_mm256_set1_epi32(-1));
        let and_at_most = |all, a, b| _mm256_and_ps(all, _mm256_cmp_ps::<_CMP_LE_OQ>(a, b));
        match *volume {
            Volume::Box(area) => scan(columns, |sides, group| {
                let mut all = everything;
                for axis in 0..3 {
                    all =
                        and_at_most(all, load(sides[axis], group), _mm256_set1_ps(area.max[axis]));
                    all = and_at_most(
                        all,
                        _mm256_set1_ps(area.min[axis]),
                        load(sides[axis + 3], group),
                    );
                }
                all
            }),
            Volume::Frustum(frustum) => {
                let planes = frustum.planes;
                scan(columns, |sides, group| {
                    let mut all = everything;
                    for (plane, offset) in planes[3][..6].iter().enumerate() {
                        // Only the corner that lies furthest inside is loaded.
                        let term = |axis: usize| {
                            let normal = planes[axis][plane];
                            let side = sides[axis + 3 * usize::from(normal >= 0.0)];
                            _mm256_mul_ps(_mm256_set1_ps(normal), load(side, group))
                        };
                        let sum = _mm256_add_ps(_mm256_add_ps(term(0), term(1)), term(2));
                        all = and_at_most(all, _mm256_set1_ps(-offset), sum);
                    }
                    all
                });
            }
        }
    }
}
