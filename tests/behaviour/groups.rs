//! Groups give exactly what a join gives, packed, whatever happens to their storages.

use std::collections::BTreeMap;

use fastrand::Rng;
use turnstile_ecs::{JournalReader, MaskedStorage, prelude::*, schedule::BuildError};

use crate::support::{assert_mentions, panic_of};

#[derive(Component, Debug, PartialEq)]
#[storage(DenseVecStorage)]
struct Hp(Box<u64>);

#[derive(Component, Debug, PartialEq)]
#[storage(DenseVecStorage)]
struct Poison(u64);

#[derive(Component)]
#[storage(DenseVecStorage)]
struct Tag;

/// Returns the members in the group's order, and checks that every way in agrees.
fn sicken(mut group: Group<(Hp, Poison, Tag)>) -> Vec<Entity> {
    let members: Vec<_> = group.entities().collect();
    group.iter_mut().for_each(|(hp, poison, _)| *hp.0 += poison.0);
    for (hp, poison, _) in group.iter_mut() {
        *hp.0 -= poison.0;
    }
    #[cfg(feature = "parallel")]
    group.par_iter_mut().for_each(|(hp, _, _)| *hp.0 += 0);
    let (hp, poison, tags) = group.slices();
    assert_eq!([hp.len(), poison.len(), tags.len(), group.iter().count()], [members.len(); 4]);
    for (row, entity) in members.iter().enumerate() {
        assert_eq!((*hp[row].0, poison[row].0), (entity.to_bits(), !entity.to_bits() >> 8));
        assert!(std::ptr::eq(group.get(*entity).unwrap().0, &hp[row]));
    }
    assert!(group.iter_mut_with_entities().all(|(entity, (hp, ..))| *hp.0 == entity.to_bits()));
    members
}

fn change_at_random(world: &mut World, all: &mut Vec<Entity>, rng: &mut Rng) {
    all.extend(world.spawn_batch((0..rng.u8(1..9)).map(|_| Tag)));
    for _ in 0..[0, 3, 200][rng.usize(..3)] {
        let entity = all[rng.usize(..all.len())];
        match rng.u16(..1000) {
            0..350 => _ = world.insert_bundle(entity, Hp(Box::new(entity.to_bits()))),
            350..700 => _ = world.insert_bundle(entity, Poison(!entity.to_bits() >> 8)),
            700..780 => _ = world.remove_bundle::<Hp>(entity),
            780..860 => _ = world.remove_bundle::<Poison>(entity),
            860..900 => _ = world.write_storage::<Poison>().disable(entity),
            900..970 => _ = world.write_storage::<Poison>().enable(entity),
            970..997 => _ = world.delete_entity(entity),
            997 => world.write_storage::<Hp>().sort(),
            998 => world.write_storage::<Poison>().clear(),
            _ => world.insert(MaskedStorage::<Hp>::default()),
        }
    }
    world.maintain();
}

#[test]
fn a_group_has_what_the_join_has_in_an_order_that_repeats() {
    let history = |seed| {
        let (mut world, mut all, mut rng) = (World::new(), Vec::new(), Rng::with_seed(seed));
        let mut orders = vec![world.run(sicken)];
        for _ in 0..120 {
            change_at_random(&mut world, &mut all, &mut rng);
            if rng.bool() {
                world.run(|group: Group<(Tag, Poison, Hp)>| group.len());
            }
            let mut members = world.run(sicken);
            orders.push(members.clone());
            members.sort();
            let joined =
                world.run(|all: Entities, hp: ReadStorage<Hp>, poison: ReadStorage<Poison>| {
                    Vec::from_iter((&all, &hp, &poison).join().map(|(entity, ..)| entity))
                });
            assert_eq!(members, joined);
        }
        orders
    };
    for seed in 0..6 {
        let orders = history(seed);
        assert!(orders.iter().any(|order| order.len() > 64 && !order.is_sorted()));
        assert_eq!(orders, history(seed));
    }
}

#[test]
fn the_journal_hears_of_writes_through_a_group() {
    let (mut world, mut reader) = (World::new(), JournalReader::default());
    let all = world.spawn_batch((0..1000).map(Poison));
    world.insert_bundle(all[700], Tag).unwrap();
    let mut touched = |world: &World| -> BTreeMap<_, _> {
        let poison = world.read_storage::<Poison>();
        let rows = (reader.read(&poison), poison.mask(), &poison).join();
        rows.map(|((), index, poison)| (index, poison.0)).collect()
    };
    touched(&world);
    assert_eq!(world.run(|group: Group<(Poison, Tag)>| group.iter().count()), 1);
    assert!(touched(&world).is_empty());
    world.run(|mut group: Group<(Poison, Tag)>| group.slices_mut().0[0].0 = 0);
    let found = touched(&world);
    assert_eq!((found.len(), found[&700]), (usize::BITS as usize, 0));
}

#[test]
fn groups_that_share_a_component_are_refused() {
    fn first(_: Group<(Hp, Poison)>) {}
    fn second(_: Group<(Tag, Hp)>) {}

    let advice = ["(Hp, Poison)", "(Tag, Hp)", "`Hp`", "use a join"];
    let error =
        Schedule::builder().add(Stage::Update, (first, second).chain()).build().unwrap_err();
    assert!(matches!(error, BuildError::OverlappingGroups { .. }));
    assert_mentions(&error.to_string(), &advice);
    assert_mentions(&error.to_string(), &["`second`"]);

    let mut schedule = Schedule::builder().add(Stage::Update, second).build().unwrap();
    let mut world = World::new();
    world.run(first);
    assert_mentions(&panic_of(|| schedule.run(&mut world)), &advice);
    schedule.run(&mut World::new()).unwrap();
    assert_mentions(&panic_of(|| world.run(|_: Group<(Tag, Tag)>| ())), &["`Tag` twice"]);
}

#[test]
fn one_schedule_keeps_a_group_on_each_of_two_worlds() {
    #[derive(Component)]
    #[storage(DenseVecStorage)]
    struct Other<const N: u8>;

    fn count(group: Group<(Poison, Tag)>, mut counts: Write<Vec<usize>>) {
        counts.push(group.len());
    }

    let mut schedule = Schedule::builder().add(Stage::Update, count).build().unwrap();
    let mut worlds = [World::new(), World::new()];
    worlds[1].run(|_: Group<(Other<0>, Other<1>)>| ());
    for _ in 0..3 {
        for (extra, world) in worlds.iter_mut().enumerate() {
            world.spawn_batch((0..=extra).map(|_| (Poison(0), Tag)));
            schedule.run(world).unwrap();
        }
    }
    assert_eq!(
        worlds.map(|mut world| world.remove::<Vec<usize>>().unwrap()),
        [[1, 2, 3], [2, 4, 6]]
    );
}

#[test]
fn a_storage_that_another_world_has_packed_is_packed_afresh() {
    fn check(group: Group<(Hp, Poison)>) {
        let rows = Vec::from_iter(group.iter().map(|(hp, poison)| [*hp.0, poison.0]));
        assert_eq!(rows, Vec::from_iter(group.entities().map(|it| [u64::from(it.id()); 2])));
    }

    let [mut home, mut away] = [0, 1].map(|parity| {
        let mut world = World::new();
        let all = world.spawn_batch((0..8).map(|n| Hp(Box::new(n))));
        for entity in all.into_iter().filter(|entity| entity.id() % 2 == parity) {
            world.insert_bundle(entity, Poison(entity.id().into())).unwrap();
        }
        let mut schedule = Schedule::builder().add(Stage::Update, check).build().unwrap();
        schedule.run(&mut world).unwrap();
        (world, schedule)
    });
    std::mem::swap::<MaskedStorage<Hp>>(home.0.get_mut().unwrap(), away.0.get_mut().unwrap());
    away.1.run(&mut away.0).unwrap();
    std::mem::swap::<MaskedStorage<Hp>>(home.0.get_mut().unwrap(), away.0.get_mut().unwrap());
    home.1.run(&mut home.0).unwrap();
}
