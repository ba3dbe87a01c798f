//! The less travelled ways into a storage.

use std::hint::black_box;

use bench_kit::{Routine, kernels::advance, population::Population, random::shuffled};
use specs::{prelude::*, storage::DerefFlaggedStorage};

use super::columns::{Col, col, populated};

struct Flagged([f32; 2]);

impl Component for Flagged {
    type Storage = FlaggedStorage<Self, VecStorage<Self>>;
}

struct DerefFlagged([f32; 2]);

impl Component for DerefFlagged {
    type Storage = DerefFlaggedStorage<Self, VecStorage<Self>>;
}

fn pairs_with<C: Component<Storage: Default>>(count: usize, make: fn() -> C) -> World {
    let (mut world, entities) = populated(Population::pairs(count));
    world.register::<C>();
    for entity in entities {
        world.write_storage().insert(entity, make()).unwrap();
    }
    world
}

pub fn flagged(count: usize) -> Routine {
    let world = pairs_with(count, || Flagged([1.0; 2]));
    let mut reader = world.write_storage::<Flagged>().register_reader();
    Routine::repeat(move || {
        let (mut a, b) = (world.write_storage::<Flagged>(), world.read_storage::<Col<1>>());
        (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
        assert_eq!(a.channel().read(&mut reader).len(), count);
    })
}

pub fn deref_flagged(count: usize) -> Routine {
    let world = pairs_with(count, || DerefFlagged([1.0; 2]));
    let mut reader = world.write_storage::<DerefFlagged>().register_reader();
    Routine::repeat(move || {
        let (mut a, b) = (world.write_storage::<DerefFlagged>(), world.read_storage::<Col<1>>());
        (&mut a, &b).lend_join().for_each(|(mut a, b)| advance(&mut a.0, [&b.0]));
        assert_eq!(a.channel().read(&mut reader).len(), count);
    })
}

pub fn restricted(count: usize) -> Routine {
    let (world, _) = populated(Population::pairs(count));
    Routine::repeat(move || {
        let (mut a, b) = (world.write_storage::<Col<0>>(), world.read_storage::<Col<1>>());
        (&mut a.restrict_mut(), &b).join().for_each(|(mut a, b)| {
            if a.get().0[0] > 0.0 {
                advance(&mut a.get_mut().0, [&b.0]);
            }
        });
    })
}

/// Opens a join for each lookup, as games do.
pub fn lend_get(count: usize) -> Routine {
    let (world, handles) = populated(Population::pairs(count));
    let handles = shuffled(handles);
    Routine::repeat(move || {
        let (mut a, b) = (world.write_storage::<Col<0>>(), world.read_storage::<Col<1>>());
        let entities = world.entities();
        for &entity in &handles {
            let mut join = (&mut a, &b).lend_join();
            let (a, b) = join.get(entity, &entities).unwrap();
            advance(&mut a.0, [&b.0]);
        }
    })
}

/// Half of the entries are vacant.
pub fn entries(count: usize) -> Routine {
    let (world, entities) = populated(Population::pairs(count));
    Routine::repeat(move || {
        let mut storage = world.write_storage::<Col<0>>();
        for &entity in entities.iter().step_by(2) {
            black_box(storage.remove(entity));
        }
        for &entity in &entities {
            storage.entry(entity).unwrap().or_insert_with(col).0[0] += 1.0;
        }
    })
}
