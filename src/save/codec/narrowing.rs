//! Reads an `f32` from text by way of an `f64`. RON would turn a number that is too large into infinity.

use std::fmt;

use serde::de::{Error, Visitor};

/// Around the visitor of an `f32`.
pub(super) struct Narrowing<V>(pub(super) V);

/// The `f32` that is nearest to the text which gave `wide`.
fn narrow(wide: f64) -> f32 {
    const SPARE_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    // Halfway between two, only the digits tell which way the first rounding went.
    match wide.to_bits().trailing_zeros() == SPARE_BITS - 1 {
        true => wide.to_string().parse().unwrap_or(wide as f32),
        false => wide as f32,
    }
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: Error>(self, integer: $type) -> Result<V::Value, E> {
            self.0.$method(integer)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Narrowing<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_f64<E: Error>(self, wide: f64) -> Result<V::Value, E> {
        let float = narrow(wide);
        if float.is_infinite() && wide.is_finite() {
            return Err(E::custom(format_args!("{wide:e} is too large for an f32")));
        }
        self.0.visit_f32(float)
    }

    integers!(visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128));
}
