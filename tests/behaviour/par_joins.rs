//! `par_join` as a rayon iterator.

use turnstile_ecs::prelude::*;

use crate::{
    joins::Scene,
    support::{A, B, C, Rendezvous, pool},
};

#[test]
fn rayons_adapters_agree_with_the_sequential_ones() {
    let scene = Scene::new(20);
    let (a, b) = scene.world.system_data::<(ReadStorage<A>, ReadStorage<B>)>();
    let expected = scene.filter(|[a, b, ..]| a && b);
    let odd = |id: &u32| id % 2 == 1;
    for threads in [1, 2, 8] {
        pool(threads).install(|| {
            let ids = || (&a, &b).par_join().map(|(a, _)| a.0);
            let odd_ids: Vec<_> = ids().filter(odd).collect();
            assert!(expected.iter().copied().filter(odd).eq(odd_ids));
            // Not commutative, so it shows the order too.
            assert_eq!(ids().map(|id| vec![id]).reduce(Vec::new, |x, y| [x, y].concat()), expected);
            assert_eq!(ids().count(), expected.len());
            assert_eq!(ids().find_first(|&id| id > expected[500]), Some(expected[501]));
            assert_eq!(ids().find_last(|&id| id < expected[500]), Some(expected[499]));
            assert_eq!(
                ids().try_for_each(|id| if id == expected[9] { Err(id) } else { Ok(()) }),
                Err(expected[9])
            );
        });
    }
}

#[test]
fn each_component_is_written_once() {
    let scene = Scene::new(21);
    let (mut a, mut b, mut c) =
        scene.world.system_data::<(WriteStorage<A>, WriteStorage<B>, WriteStorage<C>)>();
    pool(8).install(|| {
        (&mut a, (&mut b).maybe()).par_join().for_each(|(a, b)| {
            a.0 += 1;
            b.into_iter().for_each(|b| b.0 += 1);
        });
        (&mut c.restrict_mut()).par_join().for_each(|mut c| c.get_mut().0 += 1);
    });
    assert!((&a, a.mask()).join().all(|(a, id)| a.0 == id + 1));
    assert!((&b, b.mask(), a.maybe()).join().all(|(b, id, a)| b.0 == id + u32::from(a.is_some())));
    assert!((&c, c.mask()).join().all(|(c, id)| c.0 == id + 1));
}

#[test]
fn a_sum_of_floats_is_the_same_on_any_pool() {
    let mut world = World::new();
    world.spawn_batch((1..50_000).map(|n| Foreign((n as f32).sin() * n as f32)));
    let floats = world.read_storage::<Foreign<f32>>();
    let sum = || floats.par_join().map(|float| float.0).sum::<f32>().to_bits();
    assert_eq!([1, 2, 3, 8].map(|threads| pool(threads).install(sum)), [sum(); 4]);
}

#[test]
fn the_few_items_of_one_word_run_side_by_side() {
    let mut world = World::new();
    world.spawn_batch((0..4).map(A));
    let (a, everyone) = (world.read_storage::<A>(), Rendezvous::of(4));
    pool(4).install(|| a.par_join().for_each(|_| everyone.meet()));
    assert!(everyone.is_over());
}

#[test]
fn entities_can_be_created_and_deleted_from_every_item() {
    let mut world = World::new();
    let old: Vec<_> = world.create_iter().take(2000).collect();
    world.delete_entities(&old[..500]).unwrap();
    let parents = world.spawn_batch((0..3000).map(A));
    let (entities, a) = world.system_data::<(Entities, ReadStorage<A>)>();
    let replace = |(parent, _)| entities.delete(parent).map(|()| entities.create()).unwrap();
    let mut children: Vec<_> =
        pool(8).install(|| (&entities, &a).par_join().map(replace).collect());
    drop((entities, a));
    world.maintain();

    assert!(!parents.iter().any(|&parent| world.is_alive(parent)));
    children.extend(&old[500..]);
    children.sort();
    assert!(world.entities().join().eq(children));
}
