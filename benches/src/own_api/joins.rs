//! The two-term join, in each storage.

use bench_kit::{
    Routine, frames,
    kernels::advance,
    population::{Edits, Population},
    work,
};
use turnstile_ecs::prelude::*;

use super::{
    columns::{COL_EDITS, Col, PLAIN_EDITS, Plain, plain},
    frame::{Frame, repeated, scheduled},
};

#[derive(Component)]
#[storage(PagedStorage)]
struct InPages<const ID: usize>([f32; 2]);

pub fn advance_plain<const WRITTEN: usize, const READ: usize>(
    mut a: WriteStorage<Plain<WRITTEN>>,
    b: ReadStorage<Plain<READ>>,
) {
    (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

fn advance_cols(mut a: WriteStorage<Col<0>>, b: ReadStorage<Col<1>>) {
    (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

fn advance_pages(mut a: WriteStorage<InPages<0>>, b: ReadStorage<InPages<1>>) {
    (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

/// Times a fetch and a join, as the peers time a query. The history has the same system in frames.
macro_rules! alone {
    ($system:expr) => {
        Box::new(|world| $system(world.write_storage(), world.read_storage()))
    };
}

/// A storage that is only read puts its rows in order between frames, and not in a bare join.
fn played(population: Population, edits: Edits<World, Entity>, mut frame: Frame) -> World {
    const QUIET_FRAMES: usize = 60;
    let mut world = World::new();
    population.fill_in_frames(&mut world, &edits, &mut frame);
    (0..QUIET_FRAMES).for_each(|_| frame(&mut world));
    world
}

pub fn join(case: work::Join) -> Routine {
    match case.storage {
        work::Storage::Vec => {
            let world = played(case.population, COL_EDITS, scheduled(advance_cols));
            repeated(world, alone!(advance_cols))
        }
        work::Storage::Dense | work::Storage::Grouped => {
            let world = played(case.population, PLAIN_EDITS, scheduled(advance_plain::<0, 1>));
            repeated(world, alone!(advance_plain::<0, 1>))
        }
        work::Storage::Paged => {
            let mut world = World::new();
            let pair = |_| (InPages::<0>([1.0; 2]), InPages::<1>([1.0; 2]));
            world.spawn_batch((0..case.population.count).map(pair));
            repeated(world, alone!(advance_pages))
        }
    }
}

pub fn churn(population: Population) -> Routine {
    frames::churn(World::new(), PLAIN_EDITS, population, scheduled(advance_plain::<0, 1>))
}

pub fn regroup(count: usize, join: Frame) -> Routine {
    let change = |world: &mut World, gaining: &[Entity], losing: &[Entity]| {
        world.run(|mut storage: WriteStorage<Plain<1>>| {
            gaining.iter().for_each(|&e| _ = storage.insert(e, plain()).unwrap());
            losing.iter().for_each(|&e| _ = storage.remove(e).unwrap());
        });
    };
    frames::regroup(World::new(), PLAIN_EDITS, count, change, join)
}
