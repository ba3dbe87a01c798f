//! The index follows whatever happens to the world.

use turnstile_ecs::{MaskedStorage, prelude::*};
use turnstile_scene::{Bounds, Hits, MeshClass, SpatialIndex};

use crate::model::{Dice, INF, check, check_broadly, world_of};

fn indexed(world: &World) -> Vec<Entity> {
    let mut hits = Hits::default();
    SpatialIndex::of(&world.read_storage()).in_box(&Bounds::new([-INF; 3], [INF; 3]), &mut hits);
    hits.entities(&world.entities()).collect()
}

fn edit(world: &mut World, living: &mut Vec<Entity>, dice: &mut Dice) {
    if living.is_empty() || dice.rng.u8(..6) == 0 {
        return living.push(world.spawn(dice.bounds()));
    }
    let nth = dice.rng.usize(..living.len());
    let entity = living[nth];
    match dice.rng.u8(..20) {
        0..4 => world.delete_entity(living.swap_remove(nth)).unwrap(),
        4 => _ = world.set_dormant(entity, dice.rng.u8(..4) == 0),
        5 => _ = world.write_storage::<Bounds>().disable(entity),
        6..9 => _ = world.write_storage::<Bounds>().enable(entity),
        9 => _ = world.write_storage::<Bounds>().remove(entity),
        10..13 => _ = world.write_storage().insert(entity, dice.bounds()),
        _ => {
            if let Some(bounds) = world.write_storage::<Bounds>().get_mut(entity) {
                *bounds = bounds.translated(dice.step());
            }
        }
    }
}

#[test]
fn random_edits_and_restored_snapshots_are_followed() {
    for (seed, count, odd_one_in) in [(1, 0, 50), (2, 20, 8), (3, 70, u32::MAX), (4, 600, 200)] {
        let mut dice = Dice::new(seed, 14.0, odd_one_in);
        let (mut world, mut living) = world_of(count, &mut dice);
        let mut past = Vec::new();
        for frame in 0..120 {
            for _ in 0..dice.rng.usize(..10 + count / 8) {
                edit(&mut world, &mut living, &mut dice);
            }
            if frame % 10 == 0 {
                past.push((Snapshot::take(&mut world, []).unwrap(), living.clone()));
            } else if dice.rng.u8(..15) == 0 {
                let (snapshot, then) = dice.rng.choice(&past).unwrap();
                snapshot.restore(&mut world, []).unwrap();
                living.clone_from(then);
            }
            SpatialIndex::of(&world.read_storage());
            if count < 100 || frame % 6 == 0 {
                check(&world, &mut dice, 1);
            }
        }
    }
}

/// It is large enough to have sections, and a top above them.
#[test]
fn a_large_world_is_followed_through_long_churn() {
    let mut dice = Dice::new(5, 36.0, 5_000);
    let (mut world, mut living) = world_of(6_000, &mut dice);
    for frame in 1..=60 {
        (0..700).for_each(|_| edit(&mut world, &mut living, &mut dice));
        SpatialIndex::of(&world.read_storage());
        if frame % 20 == 0 {
            check(&world, &mut dice, 2);
        }
    }
    while !living.is_empty() {
        world.delete_entities(&living.split_off(living.len() * 2 / 5)).unwrap();
        check(&world, &mut dice, 1);
    }
}

#[test]
fn a_crowd_that_drifts_or_leaps_is_followed() {
    let mut dice = Dice::new(6, 12.0, u32::MAX);
    let (world, _) = world_of(300, &mut dice);
    for frame in 0..40 {
        for bounds in (&mut world.write_storage::<Bounds>()).join() {
            let step = dice.step().map(|it| it / 4.0);
            *bounds = if frame % 16 == 15 { dice.bounds() } else { bounds.translated(step) };
        }
        check(&world, &mut dice, 1);
    }
}

/// It is large enough for its movers to get a tree of their own, and to lose it again.
#[test]
fn a_few_movers_among_many_are_followed() {
    let mut dice = Dice::new(7, 60.0, 20_000);
    let plain =
        |dice: &mut Dice| Bounds::around(dice.point(), [0.5; 3]).on_layers(dice.rng.u32(1..4));
    let mut world = World::new();
    let mut living = world.spawn_batch((0..18_000).map(|_| (plain(&mut dice), MeshClass(0))));
    let (everyone, start) = (living.clone(), Snapshot::take(&mut world, []).unwrap());
    let sample = BitSet::from_iter(everyone.iter().step_by(5).map(|entity| entity.id()));
    let mut are_apart = Vec::new();
    for frame in 0..36 {
        let (first, step) = match frame {
            0..14 => (0, 6),
            22 => (0, 1),
            _ => (3, 6),
        };
        let movers = everyone.iter().skip(first).step_by(step);
        for &entity in movers {
            if let Some(bounds) = world.write_storage::<Bounds>().get_mut(entity) {
                *bounds = match dice.rng.u8(..100) {
                    0 => dice.bounds(),
                    _ if frame == 10 => plain(&mut dice),
                    _ => bounds.translated(dice.step().map(|it| it / 4.0)),
                };
            }
        }
        (0..20).for_each(|_| edit(&mut world, &mut living, &mut dice));
        if frame == 33 {
            start.restore(&mut world, []).unwrap();
            living.clone_from(&everyone);
        }
        let index = format!("{:?}", SpatialIndex::of(&world.read_storage()));
        are_apart.push(!index.contains("movers: 0"));
        if frame % 3 == 0 {
            check_broadly(&world, &sample, &mut dice);
        }
    }
    are_apart.dedup();
    assert!(are_apart.starts_with(&[false, true, false, true]), "{are_apart:?}");
}

#[test]
fn an_index_that_changes_owner_names_the_new_one() {
    let (mut world, bounds) = (World::new(), Bounds::new([0.0; 3], [1.0; 3]));
    let first = world.spawn(bounds);
    assert_eq!(indexed(&world), [first]);
    let before = Snapshot::take(&mut world, []).unwrap();

    world.delete_entity(first).unwrap();
    let second = world.spawn(bounds);
    assert_eq!((second.id(), indexed(&world)), (first.id(), vec![second]));
    before.restore(&mut world, []).unwrap();
    assert_eq!(indexed(&world), [first]);
}

#[test]
fn clones_slices_and_a_replaced_storage_are_followed() {
    let mut world = World::new();
    let original = world.spawn(Bounds::new([0.0; 3], [1.0; 3]));
    assert_eq!(indexed(&world), [original]);
    let clone = world.clone_entity(original).unwrap();
    assert_eq!(indexed(&world), [original, clone]);

    let set_first = |(_, slice): (_, &mut [Bounds])| slice[0] = Bounds::new([1.0; 3], [0.0; 3]);
    world.write_storage::<Bounds>().page_slices_mut().take(1).for_each(set_first);
    assert_eq!(indexed(&world).len(), 1);
    world.insert(MaskedStorage::<Bounds>::default());
    assert_eq!(indexed(&world), []);
}

#[test]
fn view_entities_are_found_and_drawn_like_any_other() {
    let mut dice = Dice::new(8, 20.0, u32::MAX);
    let (mut world, ships) = world_of(50, &mut dice);
    let before = Snapshot::take(&mut world, []).unwrap();
    let sparks = Vec::from_iter(ships.iter().cycle().take(300).map(|&ship| {
        let bounds = Bounds::around(dice.point(), [0.5; 3]);
        world.spawn((ViewOnly, bounds, MeshClass(0), Link(ChildOf, ship)))
    }));
    let found = |world: &World| indexed(world).into_iter().filter(|it| it.is_view()).count();
    let all = BitSet::from_iter(ships.iter().chain(&sparks).map(|entity| entity.id()));
    assert_eq!(found(&world), 300);
    check_broadly(&world, &all, &mut dice);

    *world.write_storage::<Bounds>().get_mut(sparks[7]).unwrap() =
        Bounds::around([9.0; 3], [1.0; 3]);
    before.restore(&mut world, []).unwrap();
    assert_eq!(found(&world), 300);
    check_broadly(&world, &all, &mut dice);

    world.delete_entity(ships[0]).unwrap();
    assert_eq!(found(&world), 294);
    check_broadly(&world, &all, &mut dice);
}
