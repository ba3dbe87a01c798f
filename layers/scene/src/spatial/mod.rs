//! The spatial index.
//!
//! Each box is kept twice. The *columns* have it in the order of the entities: they tell what has
//! moved, and a query that hits a large share scans them. A *tree* has it beside its neighbours in
//! space, for every other query. Oversized boxes have a tree of their own, and so may those that keep moving.
//!
//! The tree's shape depends on its history, and no result may. Two things see to that. Each test is
//! monotonic in floating point, so a box that passes lies in nodes that pass. And results are sorted.

#[cfg(all(target_arch = "x86_64", not(turnstile_portable)))]
mod avx2;
mod bounds;
mod columns;
mod contents;
mod extent;
mod filter;
mod frustum;
mod hits;
mod index;
mod kernel;
mod movers;
mod overlaps;
mod ranking;
mod ray;
mod region;
mod tree;

use turnstile_ecs::storage::ones;

pub use self::{
    bounds::Bounds,
    frustum::{DepthRange, Frustum},
    hits::Hits,
    index::SpatialIndex,
    overlaps::Overlaps,
    ranking::Hit,
    ray::Ray,
};
pub(crate) use self::{extent::Extent, region::Point};

/// The indices in a word of a mask.
const WORD: usize = usize::BITS as usize;

/// The first `len` items of a buffer that only ever grows.
#[inline(always)]
fn room(buffer: &mut Vec<u32>, len: usize) -> &mut [u32] {
    if buffer.len() < len {
        buffer.resize(len.next_power_of_two(), 0);
    }
    &mut buffer[..len]
}

/// Gives back the memory of a vector that has shrunk to a quarter.
fn release_spare<T>(vector: &mut Vec<T>) {
    if vector.capacity() > 4 * vector.len() + 16 {
        vector.shrink_to(2 * vector.len());
    }
}
