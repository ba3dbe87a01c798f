//! Rust types by name: what is listed, who sees a write, and what is refused.

use std::sync::{Arc, Mutex};

use turnstile_ecs::{IndexKey, ReflectError, Value, prelude::*, reflect::TypeRole};

use crate::{game::*, support::assert_mentions};

#[test]
fn only_saved_types_are_listed_and_a_checksum_adds_none() {
    #[derive(Component)]
    #[turnstile(name = "named")]
    struct OnlyNamed;
    let mut world = world();
    let entity = world.spawn(OnlyNamed);
    world.declare_event::<u8>(|it| it.saved("Ping"));
    let types = world.reflect().types();
    let listed = types.iter().map(|it| (it.name, it.role, it.template.is_some()));
    let expected = [
        ("Health", TypeRole::Component, false),
        (HEAT, TypeRole::Component, true),
        (WET, TypeRole::Component, true),
        ("game.position", TypeRole::Component, false),
        (AIM, TypeRole::Component, true),
        ("Ping", TypeRole::Event, false),
        ("ChildOf", TypeRole::Relation, false),
        ("Weather", TypeRole::Resource, false),
    ];
    assert_eq!(Vec::from_iter(listed), expected);
    assert_eq!(types[1].template, Some(20.into()));
    world.checksum();
    assert_eq!(world.reflect().types(), types);
    assert_eq!(world.reflect().components_of(entity).unwrap(), []);
    assert_mentions(&message(world.reflect().get(entity, "named", "")), &["`saved`"]);
}

#[test]
fn hidden_components_are_reached_but_not_joined() {
    let mut world = world();
    let [off, asleep, awake] = [1, 2, 3].map(|now| world.spawn((health(now), Position(0))));
    world.write_storage::<Health>().disable(off);
    world.set_dormant(asleep, true).unwrap();
    let view = world.reflect();
    let listed = view.components_of(off).unwrap().into_iter().map(|it| (it.name, it.is_enabled));
    assert!(listed.eq([("Health", false), ("game.position", true)]));
    for hidden in [off, asleep] {
        view.set(hidden, "Health", "now", 7).unwrap();
        assert_eq!(view.get(hidden, "Health", "").unwrap().to(), Ok(health(7)));
    }
    let values = vec![0.into(), Value::of(&health(3)).unwrap()];
    assert_eq!(view.join(&["game.position", "Health"], &[]).unwrap(), [(awake, values)]);
    assert_eq!(joined(&world, &[], &["Health"]), [off]);
}

#[test]
fn a_join_sees_the_entities_that_any_join_sees() {
    let world = world();
    let fresh = world.entities().create();
    world.write_storage().insert(fresh, health(1)).unwrap();
    assert_eq!(joined(&world, &["Health"], &[]), [fresh]);
    assert_eq!(joined(&world, &[], &[]), Vec::from_iter(world.entities().join()));
}

#[test]
fn insertions_and_removals_are_heard_and_a_set_is_in_place() {
    let (mut world, log) = (world(), Arc::new(Mutex::new(Vec::new())));
    let note = |what: &'static str| {
        let log = log.clone();
        move || log.lock().unwrap().push(what)
    };
    let [insert, replace, remove, came, went] = ["in", "over", "out", "came", "went"].map(note);
    world.declare::<Health>(|it| {
        let it = it.on_insert(move |_, _| insert()).on_replace(move |_, _, _| replace());
        it.on_remove(move |_, _| remove()).requires::<Position>()
    });
    world.observe(move |_: OnInsert<Health>| came());
    world.observe(move |_: OnRemove<Health>| went());
    let (orc, value) = (world.spawn(()), Value::of(&health(1)).unwrap());
    world.insert_by_name(orc, "Health", value.clone()).unwrap();
    assert!(world.read_storage::<Position>().contains(orc));
    world.insert_by_name(orc, "Health", value).unwrap();
    world.reflect().set(orc, "Health", "now", 2).unwrap();
    assert_eq!([(); 2].map(|()| world.remove_by_name(orc, "Health").unwrap()), [true, false]);
    world.maintain();
    assert_eq!(*log.lock().unwrap(), ["in", "over", "out", "came", "went"]);
}

#[test]
fn a_set_is_seen_by_readers_and_a_failed_one_is_not() {
    #[derive(Clone, PartialEq, Eq, Hash)]
    struct Now(u8);
    impl IndexKey<Health> for Now {
        fn of(health: &Health) -> Self {
            Self(health.now)
        }
    }
    let count =
        |changed: Changed<Health>, mut seen: Write<usize>| *seen = (&changed).join().count();
    let mut schedule = Schedule::builder().add(Stage::Update, count).build().unwrap();
    let mut world = world();
    let [orc, _] = [1, 2].map(|now| world.spawn(health(now)));
    let mut look = |world: &mut World| {
        schedule.run(world).unwrap();
        let found = world.read_storage::<Health>().index::<Now>().unique(&Now(5)).ok();
        let seen = *world.fetch::<usize>();
        (seen, found, world.checksum())
    };
    let (_, _, checksum) = look(&mut world);
    assert!(world.reflect().set(orc, "Health", "now", 256).is_err());
    assert!(world.insert_by_name(orc, "Health", 5).is_err());
    assert_eq!(look(&mut world), (0, None, checksum));

    let before = Snapshot::take(&mut world, []).unwrap();
    world.reflect().set(orc, "Health", "now", 5).unwrap();
    let after = look(&mut world);
    assert!((after.0, after.1) == (1, Some(orc)) && after.2 != checksum);
    before.restore(&mut world, []).unwrap();
    assert_eq!(world.checksum(), checksum);
}

#[test]
fn a_declared_type_needs_no_storage_yet() {
    let mut world = World::new();
    world.declare::<Position>(|it| it.saved("place"));
    let orc = world.spawn(());
    assert_eq!(joined(&world, &["place"], &[]), []);
    assert_eq!(joined(&world, &[], &["place"]), [orc]);
    assert_eq!(world.remove_by_name(orc, "place"), Ok(false));
    assert!(matches!(world.reflect().set(orc, "place", "", 1), Err(ReflectError::Absent { .. })));
    assert_mentions(&message(world.insert_by_name(orc, "game.position", 3)), &["there is `place`"]);
    world.insert_by_name(orc, "place", 3).unwrap();
    assert_eq!(world.read_storage().get(orc), Some(&Position(3)));
}

#[test]
fn resources_are_reached_by_path() {
    let mut world = world();
    let view = world.reflect();
    view.set_resource("Weather", "wind.1", 2).unwrap();
    assert_mentions(&message(view.set_resource("Weather", "wind.2", 0)), &["`wind.2`", "0 to 1"]);
    assert_mentions(&message(view.set_resource("Weather", "wind", "no")), &["`Weather`", "`wind`"]);
    assert_mentions(&message(view.get_resource("Health", "")), &["there is `Weather`"]);
    assert_eq!(view.get_resource("Weather", "wind"), Ok(vec![0.0, 2.0].into()));
    assert_eq!(world.remove(), Some(Weather { wind: [0.0, 2.0] }));
    assert_mentions(&message(world.reflect().get_resource("Weather", "")), &["not been inserted"]);
}

#[test]
fn errors_name_the_entity_the_type_the_path_and_the_cause() {
    let mut world = world();
    let (orc, dead) = (world.spawn(health(1)), world.spawn(health(2)));
    world.delete_entity(dead).unwrap();
    let (view, who) = (world.reflect(), &*format!("{orc:?}"));
    assert_mentions(&message(view.get(orc, "Health", "nwo")), &[who, "`Health`", "`nwo`", "`now`"]);
    assert_mentions(&message(view.set(orc, "Health", "now", -1)), &[who, "`now`", "expected u8"]);
    assert_mentions(&message(view.get(orc, HEAT, "")), &[who, "has no `fire:Heat`"]);
    assert_mentions(&message(view.join(&[], &["Helth"])), &["`Helth`", "`Health`"]);
    assert_mentions(&message(view.read("Health").map(drop)), &["Rust type"]);
    let refusals = [
        view.get(dead, "Health", "").map(drop),
        view.set(dead, "Health", "now", 1),
        view.components_of(dead).map(drop),
        world.insert_by_name(dead, HEAT, 1),
        world.remove_by_name(dead, HEAT).map(drop),
    ];
    for refusal in refusals {
        assert_mentions(&message(refusal), &[&format!("{dead:?}"), "not alive"]);
    }
    (0..100).for_each(|n| world.define_component(&format!("many:{n}"), ()).unwrap());
    let long = message(world.reflect().get(orc, &"é".repeat(100_000), ""));
    assert!(long.len() < 1000 && long.contains("and 85 more"), "{long}");
}
