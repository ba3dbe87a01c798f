//! Joins give each entity's own components, however the masks and the rows have been worn.

use fastrand::Rng;
use turnstile_ecs::prelude::*;

use crate::support::{A, B, C, Hp, WORD};

#[derive(Component)]
struct Wide([u32; 5]);

#[derive(Component)]
#[storage(NullStorage)]
struct Flag;

/// Every component holds its entity's index.
fn check(world: &World) {
    let (mut a, mut b) = (world.write_storage::<A>(), world.write_storage::<B>());
    let (c, mut hp) = (world.read_storage::<C>(), world.write_storage::<Hp>());
    let (wide, flags) = (world.read_storage::<Wide>(), world.read_storage::<Flag>());
    macro_rules! same_by_fold_and_by_next {
        ($terms:expr, $item:pat => $indices:expr) => {
            let mut folded = Vec::new();
            $terms.join().for_each(|$item| folded.push($indices));
            let mut stepped = Vec::new();
            for $item in $terms.join() {
                stepped.push($indices);
            }
            assert!(stepped.iter().all(|indices| indices.iter().all(|index| *index == indices[0])));
            assert_eq!(folded, stepped);
            folded.clear();
            $terms.lend_join().for_each(|$item| folded.push($indices));
            assert_eq!(folded, stepped);
            #[cfg(feature = "parallel")]
            assert_eq!($terms.par_join().map(|$item| $indices).collect::<Vec<_>>(), stepped);
        };
    }
    same_by_fold_and_by_next!((&b, &wide), (b, wide) => [b.0, wide.0[4]]);
    same_by_fold_and_by_next!((&mut b, &wide, !&flags), (b, wide, ()) => [b.0, wide.0[0]]);
    same_by_fold_and_by_next!((&mut a, &c, &flags), (a, c, _) => [a.0, c.0]);
    same_by_fold_and_by_next!((&c, &b), (c, b) => [c.0, b.0]);
    same_by_fold_and_by_next!((&mut hp, &b), (hp, b) => [hp.0, b.0]);
    same_by_fold_and_by_next!((b.disabled(), &wide), (b, wide) => [b.0, wide.0[1]]);
    same_by_fold_and_by_next!((&a, b.maybe()), (a, b) => [a.0, b.map_or(a.0, |b| b.0)]);
    same_by_fold_and_by_next!((&world.entities(), &wide), (e, wide) => [e.id(), wide.0[2]]);
}

fn equip(world: &mut World, entity: Entity) {
    let index = entity.id();
    world
        .insert_bundle(entity, (A(index), B(index), C(index), Hp(index), Wide([index; 5])))
        .unwrap();
}

#[test]
fn folds_and_steps_agree_on_worn_words() {
    for seed in 0..12 {
        let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
        world.register::<Flag>();
        let spawn = |world: &mut World, kind: usize| {
            let entity = if kind.is_multiple_of(2) { world.spawn(Flag) } else { world.spawn(()) };
            equip(world, entity);
            entity
        };
        let mut all: Vec<_> = (0..14 * WORD as usize).map(|kind| spawn(&mut world, kind)).collect();
        let wear = [2, 10, 150][seed as usize % 3];
        for _ in 0..8 {
            check(&world);
            for _ in 0..rng.usize(..wear) {
                let position = rng.usize(..all.len());
                match rng.u8(..12) {
                    0 => _ = world.remove_bundle::<B>(all[position]),
                    1 => _ = world.write_storage::<B>().disable(all[position]),
                    2 => equip(&mut world, all[position]),
                    3..8 => world.delete_entity(all.swap_remove(position)).unwrap(),
                    _ => all.push(spawn(&mut world, position)),
                }
            }
            if rng.bool() {
                world.maintain();
            }
        }
    }
}

#[test]
fn a_dense_storage_that_is_only_read_heals_at_maintain() {
    let mut world = World::new();
    let mut all: Vec<_> = world.create_iter().take(5000).collect();
    Rng::with_seed(1).shuffle(&mut all);
    all.iter().for_each(|&entity| world.insert_bundle(entity, B(entity.id())).unwrap());
    world.delete_entities(&all[..1000]).unwrap();
    world.maintain();
    assert!(world.read_storage::<B>().as_slice().is_sorted_by_key(|b| b.0));
}
