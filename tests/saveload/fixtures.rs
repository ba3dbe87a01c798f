//! Saves that every release must open. Add to them; never regenerate them.

use turnstile_ecs::{join::Join, saveload::Marker, world::WorldExt};

use crate::game::*;

/// The party by marker, so that the order of its records does not matter.
fn party(format: Format, bytes: &[u8]) -> Vec<String> {
    let world = empty_world();
    load(&world, format, bytes).unwrap();
    let (names, orders, hp) = world.system_data::<Storages>();
    let marks = world.read_storage::<Mark>();
    let describe = |(entity, mark): (_, &Mark)| {
        let order = orders.get(entity).map(|order| match order {
            Order::Wait => "waits".to_owned(),
            Order::Follow { leader, distance } => {
                format!("{distance} behind {}", marks.get(*leader).unwrap().id())
            }
        });
        let name = names.get(entity).map_or("nobody", |name| &name.0);
        format!("{} {name} {order:?} {:?}", mark.id(), hp.get(entity))
    };
    let mut rows: Vec<_> = (&world.entities(), &marks).join().map(describe).collect();
    rows.sort();
    rows
}

const PARTY: [&str; 3] = [
    r#"0 Zoë Some("1.5 behind 1") Some(Hp(80))"#,
    r#"1 Ox Some("waits") None"#,
    "2 nobody None Some(Hp(5))",
];

#[test]
fn saves_from_specs_load() {
    for (format, bytes) in FIXTURES {
        assert_eq!(party(format, bytes), PARTY, "{format:?}");
    }
}

#[test]
fn they_are_written_back_byte_for_byte() {
    for (format, bytes) in FIXTURES {
        let world = empty_world();
        load(&world, format, bytes).unwrap();
        assert_eq!(save(&world, format).unwrap(), bytes, "{format:?}");
    }
}

#[test]
fn a_reformatted_and_reordered_save_loads_the_same() {
    let edited = r#"[
        { "components": [null, null, 5], "marker": [ 2 ], "note": "the crate" },
        { "marker": [0], "components": ["Zo\u00eb", {"Follow": {"distance": 15e-1, "leader": [1]}}, 80] },
        { "marker": [1], "components": ["Ox", "Wait", null] }
    ]"#;
    assert_eq!(party(Format::Json, edited.replace('\n', "\r\n").as_bytes()), PARTY);
}

#[test]
fn loading_again_reuses_entities_and_removes_what_is_absent() {
    let world = loaded(r#"[{"marker":[1],"components":["Old",null,9]}]"#);
    load(&world, Format::Json, FIXTURES[0].1).unwrap();
    let (names, _, hp) = world.system_data::<Storages>();
    let ox = world.entities().entity(0);
    assert_eq!(names.get(ox), Some(&Name("Ox".into())));
    assert!(!hp.contains(ox));
    assert_eq!(world.entities().join().count(), 3);
}

#[test]
fn a_disabled_component_is_saved_as_absent() {
    let world = loaded(r#"[{"marker":[0],"components":["Ox",null,9]}]"#);
    world.write_storage::<Hp>().disable(world.entities().entity(0));
    let saved = save(&world, Format::Json).unwrap();
    assert_eq!(saved, br#"[{"marker":[0],"components":["Ox",null,null]}]"#);
}
