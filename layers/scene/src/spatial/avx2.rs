//! The kernel for AVX2. This is the layer's only `unsafe` code.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::kernel::{CHOSEN_LANES, Kernel, LANES};

/// Proof that the processor has the features that [`Self::run`] enables.
#[derive(Clone, Copy, Debug)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let is_present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt");
        is_present.then_some(Self(()))
    }

    /// Compiles `work`, where that is inlined, with those features.
    #[inline(always)]
    pub(super) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` comes only from `detect`, which found the features.
        unsafe { enabled(work) }
    }
}

macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` proves AVX2, and no intrinsic below takes a pointer.
            unsafe { $body }
        }
    )*};
}

macro_rules! reduce {
    ($values:ident, $pick:ident) => {{
        let four = $pick(_mm256_castps256_ps128($values), _mm256_extractf128_ps::<1>($values));
        let two = $pick(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32($pick(two, _mm_movehdup_ps(two)))
    }};
}

impl Kernel for Avx2 {
    const IS_SCALAR: bool = false;
    type Floats = __m256;
    type Mask = __m256;

    intrinsics! {
        fn splat(value: f32) -> __m256 { _mm256_set1_ps(value) }
        fn add(a: __m256, b: __m256) -> __m256 { _mm256_add_ps(a, b) }
        fn sub(a: __m256, b: __m256) -> __m256 { _mm256_sub_ps(a, b) }
        fn mul(a: __m256, b: __m256) -> __m256 { _mm256_mul_ps(a, b) }
        fn lesser(a: __m256, b: __m256) -> __m256 { _mm256_min_ps(a, b) }
        fn greater(a: __m256, b: __m256) -> __m256 { _mm256_max_ps(a, b) }
        fn least(values: __m256) -> f32 { reduce!(values, _mm_min_ps) }
        fn greatest(values: __m256) -> f32 { reduce!(values, _mm_max_ps) }
        fn at_most(a: __m256, b: __m256) -> __m256 { _mm256_cmp_ps::<_CMP_LE_OQ>(a, b) }
        fn both(a: __m256, b: __m256) -> __m256 { _mm256_and_ps(a, b) }
        fn bits(mask: __m256) -> u8 { _mm256_movemask_ps(mask) as u8 }

        fn length(vectors: [__m256; 3]) -> __m256 {
            let parts: [[__m128; 2]; 3] = cast(vectors);
            let mut lengths = [_mm_setzero_ps(); 2];
            for (half, four) in lengths.iter_mut().enumerate() {
                let x = _mm256_cvtps_pd(parts[0][half]);
                let y = _mm256_cvtps_pd(parts[1][half]);
                let z = _mm256_cvtps_pd(parts[2][half]);
                let flat = _mm256_add_pd(_mm256_mul_pd(x, x), _mm256_mul_pd(y, y));
                *four = _mm256_cvtpd_ps(_mm256_sqrt_pd(_mm256_add_pd(flat, _mm256_mul_pd(z, z))));
            }
            _mm256_set_m128(lengths[1], lengths[0])
        }

        fn sharing_a_bit(sets: &[u32; LANES], set: u32) -> __m256 {
            let shared = _mm256_and_si256(cast(*sets), _mm256_set1_epi32(set as i32));
            let has_none = _mm256_cmpeq_epi32(shared, _mm256_setzero_si256());
            _mm256_castsi256_ps(_mm256_xor_si256(has_none, _mm256_set1_epi32(-1)))
        }

        fn select(mask: __m256, chosen: __m256, others: __m256) -> __m256 {
            _mm256_blendv_ps(others, chosen, mask)
        }

        fn transpose(rows: &[[f32; LANES]; LANES]) -> [__m256; LANES] {
            let halves: [[__m128; 2]; LANES] = cast(*rows);
            let mut columns = [_mm256_setzero_ps(); LANES];
            for (half, four) in columns.as_chunks_mut().0.iter_mut().enumerate() {
                let a = _mm256_set_m128(halves[4][half], halves[0][half]);
                let b = _mm256_set_m128(halves[5][half], halves[1][half]);
                let c = _mm256_set_m128(halves[6][half], halves[2][half]);
                let d = _mm256_set_m128(halves[7][half], halves[3][half]);
                let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                *four = [
                    _mm256_shuffle_ps::<0b01_00_01_00>(ab_low, cd_low),
                    _mm256_shuffle_ps::<0b11_10_11_10>(ab_low, cd_low),
                    _mm256_shuffle_ps::<0b01_00_01_00>(ab_high, cd_high),
                    _mm256_shuffle_ps::<0b11_10_11_10>(ab_high, cd_high),
                ];
            }
            columns
        }

        fn identical(a: __m256, b: __m256) -> __m256 {
            _mm256_castsi256_ps(_mm256_cmpeq_epi32(_mm256_castps_si256(a), _mm256_castps_si256(b)))
        }

        fn compress(items: &[u32; LANES], chosen: u8) -> [u32; LANES] {
            let lanes = _mm_cvtsi64_si128(i64::from_le_bytes(CHOSEN_LANES[usize::from(chosen)]));
            cast(_mm256_permutevar8x32_epi32(cast(*items), _mm256_cvtepu8_epi32(lanes)))
        }

        fn count_below(items: &[u32; LANES], limit: u32) -> usize {
            let is_below = _mm256_cmpgt_epi32(_mm256_set1_epi32(limit as i32), cast(*items));
            _mm256_movemask_ps(_mm256_castsi256_ps(is_below)).count_ones() as usize
        }
    }

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> __m256 {
        cast(*values)
    }

    #[inline(always)]
    fn store(self, values: __m256) -> [f32; LANES] {
        cast(values)
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        for offset in (0..size_of::<T>()).step_by(64) {
            let line = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
            // SAFETY: it is only a hint, and the address lies inside `value`.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(line) };
        }
    }
}
