//! Propagation agrees with brute force, and visits little.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use fastrand::Rng;
use turnstile_ecs::{JournalReader, MaskedStorage, prelude::*};

use crate::{relations::sources, support::*, tools::*};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Total(pub u32);

/// It tells a missing parent from any other, and often hides a change from the children.
pub fn combine(parent: Option<&Total>, own: u32) -> Total {
    Total(parent.map_or(own, |parent| (parent.0 * 3 + own + 1) % 7))
}

/// One value that is right for each node's parent makes all of them right.
pub fn assert_propagated<In: Component>(world: &World, number: fn(&In) -> u32) {
    let (links, totals) = (world.links::<ChildOf>(), world.read_storage::<Total>());
    for (e, own, total) in (&world.entities(), &world.read_storage::<In>(), &totals).join() {
        let parent = links.target(e).and_then(|parent| totals.get(parent));
        assert_eq!(*total, combine(parent, number(own)), "{e:?}");
    }
}

fn change_at_random<In: Component>(
    world: &mut World,
    nodes: &mut Vec<Entity>,
    rng: &mut Rng,
    make: fn(u32) -> In,
) {
    let [e, other] = [(); 2].map(|()| nodes[rng.usize(..nodes.len())]);
    match rng.u8(..16) {
        0..3 => nodes.push(world.spawn((make(rng.u32(..7)), Total(9), Link(ChildOf, other)))),
        3..6 => _ = world.link(e, ChildOf, other),
        6 => _ = world.remove_bundle::<Link<ChildOf>>(e),
        7 => _ = world.insert_bundle(e, make(rng.u32(..7))),
        8 => _ = world.insert_bundle(e, Total(9)),
        9 => _ = world.remove_bundle::<In>(e),
        10 => _ = world.remove_bundle::<Total>(e),
        11 => _ = world.write_storage::<In>().disable(e) || world.write_storage::<In>().enable(e),
        12 => _ = world.write_storage::<Total>().get_mut(e).map(|total| total.0 = 8),
        13 => _ = world.set_dormant(e, rng.u8(..4) == 0),
        _ if world.links::<ChildOf>().descendants(e).count() < 5 => _ = world.delete_entity(e),
        _ => {}
    }
}

fn agrees_with_brute_force<In: Component + Sync>(make: fn(u32) -> In, number: fn(&In) -> u32) {
    // One schedule takes turns on the worlds.
    let mut schedule = each_frame(move |mut totals: Propagate<In, Total>| {
        totals.run(|parent, own| combine(parent, number(own)));
    });
    let mut rng = Rng::with_seed(11);
    let mut worlds = [8, 40, 300].map(|count| {
        let mut world = World::new();
        // Words apart, so that one change does not mark every node.
        let spawned = world.spawn_batch((0..count * 16).map(|_| Total(9)));
        let nodes: Vec<_> = spawned.into_iter().step_by(16).collect();
        for (nth, &node) in nodes.iter().enumerate() {
            let parent = (nth > 0).then(|| Link(ChildOf, nodes[rng.usize(..nth)]));
            world.insert_bundle(node, (make(1), parent)).unwrap();
        }
        (world, nodes)
    });
    for _ in 0..600 {
        let (world, nodes) = &mut worlds[rng.usize(..3)];
        (0..rng.u8(..5)).for_each(|_| change_at_random(world, nodes, &mut rng, make));
        schedule.run(world).unwrap();
        assert_propagated(world, number);
    }
}

#[test]
fn a_plain_input_agrees_with_brute_force() {
    agrees_with_brute_force(B, |b| b.0);
}

#[test]
fn a_watched_input_agrees_with_brute_force() {
    agrees_with_brute_force(Hp, |hp| hp.0);
}

fn sum(mut totals: Propagate<Hp, Total>, visits: Read<Arc<AtomicUsize>>) {
    let visits = &**visits;
    totals.run(|parent, hp| {
        visits.fetch_add(1, Relaxed);
        assert!(hp.0 != 13, "unlucky");
        Total(parent.map_or(0, |total| total.0) + hp.0)
    });
}

fn forest() -> (World, Vec<Entity>) {
    let (mut world, node) = (World::new(), (Hp(1), Total(0)));
    let roots = world.spawn_batch((0..50).map(|_| (node, Children([node; 9]))));
    (world, roots)
}

#[test]
fn only_what_has_changed_is_visited() {
    let ((mut world, roots), mut schedule) = (forest(), each_frame(sum));
    let leaf = sources::<ChildOf>(&world, roots[7])[3];
    let mut visits_after = |change: &dyn Fn(&mut World)| {
        change(&mut world);
        schedule.run(&mut world).unwrap();
        world.fetch::<Arc<AtomicUsize>>().swap(0, Relaxed)
    };
    assert_eq!(visits_after(&|_| ()), 500);
    assert_eq!(visits_after(&|_| ()), 0);
    assert_eq!(visits_after(&|world| world.write_storage::<Hp>().get_mut(leaf).unwrap().0 = 2), 1);
    assert_eq!(visits_after(&|world| world.insert_bundle(roots[3], Hp(2)).unwrap()), 10);
    assert_eq!(visits_after(&|world| _ = world.link(roots[4], ChildOf, leaf)), 10);
}

#[test]
fn indexes_and_journal_readers_learn_of_its_writes() {
    let ((mut world, roots), mut schedule) = (forest(), each_frame(sum));
    let mut reader = JournalReader::default();
    for (hp, count) in [(1, 0), (4, 9), (5, 1)] {
        world.insert_bundle(roots[3], Hp(hp)).unwrap();
        reader.read(&world.read_storage::<Total>());
        schedule.run(&mut world).unwrap();
        let totals = world.read_storage::<Total>();
        assert_eq!(totals.index::<Total>().get(&Total(5)).len(), count);
        assert!(reader.read(&totals).words().any(|word| word.contains(&roots[3].id())));
    }
}

#[test]
fn it_starts_afresh_after_a_panic_and_with_a_new_storage() {
    let ((mut world, roots), mut schedule) = (forest(), each_frame(sum));
    schedule.run(&mut world).unwrap();
    world.insert_bundle(roots[0], Hp(13)).unwrap();
    world.insert_bundle(roots[49], Hp(5)).unwrap();
    assert_mentions(&panic_of(|| schedule.run(&mut world)), &["unlucky"]);
    world.insert_bundle(roots[0], Hp(1)).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(all(&world).iter().filter(|(_, total)| Total(6) == *total).count(), 9);

    world.insert(MaskedStorage::<Hp>::default());
    world.insert_bundle(roots[1], Hp(40)).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(get(&world, roots[1]), Some(Total(40)));
}
