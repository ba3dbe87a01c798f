//! A run-time component is treated like any other.

use turnstile_ecs::{
    Value,
    prelude::*,
    reflect::RuntimeComponent,
    snapshot::{Selection, SnapshotError},
};

use crate::{game::*, support::report};

#[test]
fn its_guards_join_with_rust_ones() {
    let mut world = world();
    let all = Vec::from_iter((0..300).map(|n| spawn_hot(&mut world, n)));
    let (mut heat, mut wet) =
        (world.reflect().write(HEAT).unwrap(), world.reflect().write(WET).unwrap());
    all.iter().step_by(3).for_each(|&it| _ = wet.insert(it, RuntimeComponent::default()).unwrap());
    let mut positions = world.write_storage::<Position>();
    for (heat, position, ()) in (&heat, &mut positions, !&wet).join() {
        position.0 = heat.as_i64().unwrap();
    }
    assert_eq!([3, 4].map(|n| positions.get(all[n]).unwrap().0), [0, 4]);
    assert_eq!((&heat, wet.maybe()).join().filter(|(_, wet)| wet.is_some()).count(), 100);
    #[cfg(feature = "parallel")]
    (&mut heat, &wet).par_join().for_each(|(heat, _)| heat.0 = (-1).into());
    #[cfg(not(feature = "parallel"))]
    (&mut heat, &wet).join().for_each(|(heat, _)| heat.0 = (-1).into());
    assert_eq!([3, 4].map(|n| heat.get(all[n]).unwrap().as_i64().unwrap()), [-1, 4]);
}

#[test]
fn it_is_inspected_hidden_and_deleted() {
    let mut world = world();
    let [off, asleep, doomed, later] = [1, 2, 3, 4].map(|heat| spawn_hot(&mut world, heat));
    world.reflect().write(HEAT).unwrap().disable(off);
    world.set_dormant(asleep, true).unwrap();
    world.insert_by_name(asleep, WET, ()).unwrap();
    assert_eq!((report(&world, HEAT).count, report(&world, HEAT).disabled), (2, 1));
    assert_eq!(world.components_of(off).unwrap(), ["fire:Heat (disabled)", "game.position"]);
    assert_eq!(joined(&world, &[WET], &[]), []);

    world.delete_entity(doomed).unwrap();
    world.entities().delete(later).unwrap();
    world.maintain();
    world.set_dormant(asleep, false).unwrap();
    assert_eq!(joined(&world, &[HEAT, WET], &[]), [asleep]);
    assert_eq!(report(&world, HEAT).count, 1);
    world.delete_all();
    assert_eq!((report(&world, HEAT).count, report(&world, HEAT).disabled), (0, 0));
}

#[test]
fn a_prefab_is_cloned_with_its_handles_remapped() {
    let mut world = world();
    let [tower, gun, outsider] = [1, 2, 3].map(|heat| spawn_hot(&mut world, heat));
    world.link(gun, ChildOf, tower).unwrap();
    world.insert_by_name(tower, AIM, map([("at", vec![gun, outsider].into())])).unwrap();
    world.reflect().write(HEAT).unwrap().disable(tower);
    world.set_dormant(tower, true).unwrap();
    for copy in world.instantiate_batch(tower, [Position(1), Position(2)]).unwrap() {
        let aimed = |path| world.reflect().get(copy, AIM, path).unwrap().as_entity().unwrap();
        assert!(aimed("at.0") != gun && aimed("at.1") == outsider);
        assert_eq!([copy, aimed("at.0")].map(|it| heat_of(&world, it)), [Some(1), Some(2)]);
        assert!(world.components_of(copy).unwrap().contains(&"fire:Heat (disabled)".into()));
    }
    assert_eq!(joined(&world, &[HEAT], &[]).len(), 3);
}

#[test]
fn a_type_that_is_defined_after_a_snapshot_is_emptied_by_it() {
    let mut world = world();
    let log = spawn_hot(&mut world, 1);
    let (before, checksum) = (Snapshot::take(&mut world, []).unwrap(), world.checksum());
    world.define_component("late:Mark", 0).unwrap();
    assert_eq!(world.checksum(), checksum);
    world.insert_by_name(log, "late:Mark", ()).unwrap();
    assert_ne!(world.checksum(), checksum);
    before.restore(&mut world, []).unwrap();
    assert_eq!((world.checksum(), joined(&world, &["late:Mark"], &[])), (checksum, vec![]));
}

#[test]
fn a_part_is_restored_by_entity_or_by_name() {
    let mut world = world();
    let [own, other] = [1, 2].map(|heat| spawn_hot(&mut world, heat));
    let before = Snapshot::take(&mut world, []).unwrap();
    for entity in [own, other] {
        world.reflect().set(entity, HEAT, "", 9).unwrap();
        world.insert_by_name(entity, WET, ()).unwrap();
    }
    let of_own = Selection::default().entities([own]);
    before.restore_part(&mut world, &of_own.clone().component_by_name(HEAT)).unwrap();
    assert_eq!([own, other].map(|it| heat_of(&world, it)), [Some(1), Some(9)]);
    assert_eq!(joined(&world, &[WET], &[]), [own, other]);
    world.delete_entity(own).unwrap();
    before.restore_part(&mut world, &of_own).unwrap();
    assert_eq!((heat_of(&world, own), joined(&world, &[WET], &[])), (Some(1), vec![other]));
    let typo = before.restore_part(&mut world, &of_own.component_by_name("fire:Haet"));
    assert!(matches!(typo, Err(SnapshotError::NotHeld(_))));
}

#[test]
fn a_checksum_goes_by_names_and_not_by_the_order_of_definitions() {
    let checksum = |defined: [&str; 2], given: &str, value: Value| {
        let mut world = World::new();
        defined.iter().for_each(|name| world.define_component(name, ()).unwrap());
        let entity = world.spawn(());
        world.insert_by_name(entity, given, value).unwrap();
        world.checksum()
    };
    let [one, two] = [("x", Value::from(1)), ("y", 2.into())];
    let (value, reordered) = (map([one.clone(), two.clone()]), map([two, one]));
    let first = checksum(["m:a", "m:b"], "m:a", value.clone());
    assert_eq!(checksum(["m:b", "m:a"], "m:a", reordered), first);
    assert_ne!(checksum(["m:a", "m:b"], "m:b", value), first);
}
