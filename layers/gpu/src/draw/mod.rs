//! Instance lists and indirect draws, from the CPU's harvest or the GPU's own culling.

mod cull;
mod views;

pub(crate) use self::views::Views;
