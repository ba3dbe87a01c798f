//! The routines of the cases on snapshots and saves. Each first checks its contestant against a model.

use serde::{Deserialize, Serialize};

use crate::{Routine, work::Written};

pub const ENTITIES: usize = 100_000;
/// The last so many are of a kind of their own.
pub const RARE: usize = ENTITIES / 100;

/// The four components of one entity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    pub heading: f32,
    pub health: u32,
}

impl Body {
    fn nth(n: usize) -> Self {
        let x = n as f32;
        Self { position: [x, 0.5, -x], velocity: [1.0, x, 0.0], heading: x / 7.0, health: n as u32 }
    }

    pub fn all(count: usize) -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..count).map(Self::nth)
    }

    /// Writes each of the four.
    #[inline]
    pub fn advance(
        position: &mut [f32; 3],
        velocity: &mut [f32; 3],
        heading: &mut f32,
        health: &mut u32,
    ) {
        (position[0], velocity[1], *heading, *health) =
            (position[0] + 1.0, velocity[1] + 1.0, *heading + 1.0, health.wrapping_add(1));
    }
}

pub trait Bodies: 'static {
    /// Holds [`Body::all`].
    fn new(count: usize) -> Self;
    /// In any order.
    fn list(&mut self) -> Vec<Body>;
}

fn assert_holds(bodies: &mut impl Bodies, expected: impl Iterator<Item = Body>) {
    let mut found = bodies.list();
    found.sort_by_key(|body| body.health);
    assert!(found.into_iter().eq(expected));
}

pub trait Rewinds: Bodies {
    /// Calls [`Body::advance`] for the rare kind, or for all.
    fn write(&mut self, written: Written);
    /// Takes the snapshot that is kept.
    fn keep(&mut self);
    /// Takes another snapshot, and then restores the one that is kept.
    fn snapshot_and_restore(&mut self);
}

/// The writing is not timed.
pub fn rewind<R: Rewinds>(written: Written) -> Routine {
    let mut world = R::new(ENTITIES);
    world.keep();
    world.write(written);
    let untouched = if written == Written::All { 0 } else { ENTITIES - RARE };
    let expected = Body::all(ENTITIES).enumerate().map(|(n, mut it)| {
        if n >= untouched {
            Body::advance(&mut it.position, &mut it.velocity, &mut it.heading, &mut it.health);
        }
        it
    });
    assert_holds(&mut world, expected);
    world.snapshot_and_restore();
    assert_holds(&mut world, Body::all(ENTITIES));
    Routine::prepared(world, move |world| world.write(written), R::snapshot_and_restore)
}

pub trait Saves: Bodies {
    /// In postcard, with lz4 and a CRC-32.
    fn save(&mut self) -> Vec<u8>;
    /// In place of what it holds.
    fn load(&mut self, bytes: &[u8]);
}

/// One world is saved, and an empty one loads that. Making and dropping the empty one are not timed.
pub fn save_and_load<S: Saves>(count: usize) -> Routine {
    let (mut source, mut loaded) = (S::new(count), S::new(0));
    loaded.load(&source.save());
    assert_holds(&mut loaded, Body::all(count));
    Routine::fresh(|| S::new(0), move |empty| empty.load(&source.save()))
}
