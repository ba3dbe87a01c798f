//! The two-term join, in each storage.

use bench_kit::{Routine, frames, kernels::advance, population::Population, work};
use turnstile_ecs::prelude::*;

use super::{
    columns::{COL_EDITS, Col, PLAIN_EDITS, Plain, plain},
    frame::{Frame, after_history, repeated, scheduled},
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

pub fn join(case: work::Join) -> Routine {
    match case.storage {
        work::Storage::Vec => after_history(case.population, COL_EDITS, scheduled(advance_cols)),
        work::Storage::Dense | work::Storage::Grouped => {
            after_history(case.population, PLAIN_EDITS, scheduled(advance_plain::<0, 1>))
        }
        work::Storage::Paged => {
            let mut world = World::new();
            let pair = |_| (InPages::<0>([1.0; 2]), InPages::<1>([1.0; 2]));
            world.spawn_batch((0..case.population.count).map(pair));
            repeated(world, scheduled(advance_pages))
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
