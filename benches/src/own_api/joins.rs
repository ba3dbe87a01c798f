//! The two-term join, and lookups by handle.

use std::hint::black_box;

use bench_kit::{
    Routine, frames,
    kernels::advance,
    population::{Edits, Population},
    random::shuffled,
    work::{self, Storage, Style},
};
use turnstile_ecs::prelude::*;

use super::{
    columns::{InVec, PLAIN_EDITS, Plain, VEC_EDITS},
    frame::{Frame, played, scheduled},
};

pub fn advance_each(mut a: WriteStorage<Plain<0>>, b: ReadStorage<Plain<1>>) {
    (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

pub fn advance_by_for(mut a: WriteStorage<Plain<0>>, b: ReadStorage<Plain<1>>) {
    for (a, b) in (&mut a, &b).join() {
        advance(&mut a.0, [&b.0]);
    }
}

fn advance_in_vec(mut a: WriteStorage<InVec<0>>, b: ReadStorage<InVec<1>>) {
    (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

/// Times a fetch and a join, as the peers time a query. The history has the same system in frames.
pub fn join(case: work::Join) -> Routine {
    macro_rules! alone {
        ($system:ident, $edits:ident) => {{
            let world = played(case.population, $edits, &mut scheduled($system));
            Routine::repeat(move || $system(world.write_storage(), world.read_storage()))
        }};
    }
    match (case.storage, case.style) {
        (Storage::Vec, Style::ForEach) => alone!(advance_in_vec, VEC_EDITS),
        (Storage::Default, Style::ForEach) => alone!(advance_each, PLAIN_EDITS),
        (Storage::Default, Style::For) => alone!(advance_by_for, PLAIN_EDITS),
        _ => panic!("the own API has no entry for this storage and style"),
    }
}

pub fn churn(population: Population) -> Routine {
    frames::churn(World::new(), PLAIN_EDITS, population, scheduled(advance_each))
}

/// `column` makes the component that comes and goes.
pub fn regroup<C: Component<Storage: Default + Send + Sync> + Send + Sync>(
    count: usize,
    edits: Edits<World, Entity>,
    column: impl Fn([f32; 2]) -> C + Copy + Send + Sync + 'static,
    join: Frame,
) -> Routine {
    let change = move |world: &mut World, gaining: &[Entity], losing: &[Entity]| {
        world.run(|mut storage: WriteStorage<C>| {
            gaining.iter().for_each(|&e| _ = storage.insert(e, column([1.0; 2])).unwrap());
            losing.iter().for_each(|&e| _ = storage.remove(e).unwrap());
        });
    };
    frames::regroup(World::new(), edits, count, change, join)
}

pub fn lookup(population: Population) -> Routine {
    let mut world = World::new();
    let entities = shuffled(population.fill(&mut world, &PLAIN_EDITS));
    Routine::repeat(move || {
        let storage = world.read_storage::<Plain<0>>();
        black_box(entities.iter().map(|&e| storage.get(e).unwrap().0[0]).sum::<f32>());
    })
}
