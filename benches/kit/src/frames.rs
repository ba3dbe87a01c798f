//! Frames that change a world and join over it. The choice of entities is not timed.

use crate::{
    Routine,
    population::{Edits, Kind, Mix, Population},
    random::Random,
};

const JOINS_BETWEEN_CHANGES: usize = 4;

/// Deletes 1%, joins four times, spawns as many, and joins four times.
pub fn churn<W: 'static, H: Copy + 'static>(
    mut world: W,
    edits: Edits<W, H>,
    population: Population,
    mut join: impl FnMut(&mut W) + 'static,
) -> Routine {
    let handles = population.fill_in_frames(&mut world, &edits, &mut join);
    let (replaced, mut random) = (population.count / 100, Random::default());
    Routine::prepared(
        (handles, Vec::<Kind>::new()),
        move |(handles, kinds)| {
            random.choose(handles, replaced);
            kinds.clear();
            kinds.extend((0..replaced).map(|_| population.mix.draw(&mut random)));
        },
        move |(handles, kinds)| {
            let mut finish_round = |world: &mut W| {
                (edits.end_round)(world);
                (0..JOINS_BETWEEN_CHANGES).for_each(|_| join(world));
            };
            handles[..replaced].iter().for_each(|&handle| (edits.delete)(&mut world, handle));
            finish_round(&mut world);
            for (handle, &kind) in handles.iter_mut().zip(&*kinds) {
                *handle = (edits.spawn)(&mut world, kind);
            }
            finish_round(&mut world);
        },
    )
}

/// Gives column 1 to a random 1% of `count` entities, takes it from another 1%, and joins once.
/// Half have it at any time. `change` gets those that gain it, then those that lose it.
pub fn regroup<W: 'static, H: Copy + 'static>(
    mut world: W,
    edits: Edits<W, H>,
    count: usize,
    mut change: impl FnMut(&mut W, &[H], &[H]) + 'static,
    mut join: impl FnMut(&mut W) + 'static,
) -> Routine {
    let (changed, mut random) = (count / 100, Random::default());
    let mut members = Population::new(count, Mix::Only(Kind::Lone)).fill(&mut world, &edits);
    random.choose(&mut members, count);
    let others = members.split_off(count / 2);
    change(&mut world, &members, &[]);
    Routine::prepared(
        (members, others),
        move |(members, others)| {
            random.choose(members, changed).swap_with_slice(random.choose(others, changed));
        },
        move |(members, others)| {
            change(&mut world, &members[..changed], &others[..changed]);
            (edits.end_round)(&mut world);
            join(&mut world);
        },
    )
}
