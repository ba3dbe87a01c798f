//! A bad save is refused with its cause and its record, and the world stays as it was.

use std::panic::{AssertUnwindSafe, catch_unwind};

use turnstile_ecs::{Component, Entity, saveload::*, world::WorldExt};

use crate::game::*;

/// Changes the entity that `refusal` starts with, and creates another.
const GOOD: &str = r#"{"marker":[0],"components":["New",null,null]},
                      {"marker":[8],"components":[null,"Wait",1]}"#;

#[track_caller]
fn refusal(format: Format, bytes: &[u8]) -> String {
    let mut world = loaded(r#"[{"marker":[0],"components":["Old","Wait",7]}]"#);
    let before = contents(&world);
    let error = load(&world, format, bytes).expect_err("the save was accepted");
    world.maintain();
    assert_eq!(contents(&world), before, "after: {error}");
    load(&world, Format::Json, format!("[{GOOD}]").as_bytes()).unwrap();
    assert_eq!(contents(&world).len(), 2);
    error
}

#[track_caller]
fn assert_third_record_refused(record: &str, cause: &[&str]) {
    let error = refusal(Format::Json, format!("[{GOOD},{record}]").as_bytes());
    assert_mentions(&error, &["record 3"]);
    assert_mentions(&error, cause);
}

#[test]
fn a_save_cut_short_anywhere() {
    for (format, bytes) in FIXTURES {
        for length in 0..bytes.len() {
            refusal(format, &bytes[..length]);
        }
        assert_mentions(&refusal(format, &bytes[..bytes.len() - 3]), &["record 3"]);
    }
    assert_mentions(
        &refusal(Format::Json, &FIXTURES[0].1[..20]),
        &["record 1", "EOF", "column 20"],
    );
}

#[test]
fn two_records_for_one_marker() {
    for id in [0, 8] {
        let record = format!(r#"{{"marker":[{id}],"components":[null,null,null]}}"#);
        assert_third_record_refused(&record, &["earlier record", &format!("SimpleMarker({id},")]);
    }
}

#[test]
fn a_reference_to_nothing() {
    let record = r#"{"marker":[3],"components":[null,{"Follow":{"leader":[44],"distance":0}},1]}"#;
    assert_third_record_refused(record, &["SimpleMarker(44,", "neither the save nor the world"]);
}

#[test]
fn a_reference_to_what_the_world_has_is_fine() {
    let world = loaded(&format!("[{GOOD}]"));
    let more = r#"[{"marker":[3],"components":[null,{"Follow":{"leader":[8],"distance":0}},1]}]"#;
    load(&world, Format::Json, more.as_bytes()).unwrap();
    let (leader, follower) = (world.entities().entity(1), world.entities().entity(2));
    assert_eq!(world.read_storage().get(follower), Some(&Order::Follow { leader, distance: 0.0 }));
}

#[test]
fn a_component_that_fails_to_convert() {
    assert_third_record_refused(
        r#"{"marker":[3],"components":["X",null,101]}"#,
        &["101 is too healthy"],
    );
}

#[test]
fn records_of_the_wrong_shape() {
    assert_third_record_refused(r#"{"marker":[3]}"#, &["missing field `components`"]);
    assert_third_record_refused(r#"{"marker":[3],"marker":[4]}"#, &["duplicate field `marker`"]);
    assert_third_record_refused(r#"{"marker":[3],"components":[null]}"#, &["tuple of size 3"]);
    assert_third_record_refused(r#"{"marker":[3],"components":[null,"Run",1]}"#, &["`Run`"]);
    assert_mentions(&refusal(Format::Json, b"{}"), &["a list of saved entities"]);
}

#[test]
fn extreme_markers() {
    let record = |id| format!(r#"{{"marker":[{id}],"components":[null,null,null]}}"#);
    assert_third_record_refused(
        &record("18446744073709551615"),
        &["18446744073709551615", "too large"],
    );
    assert_third_record_refused(&record("18446744073709551616"), &["expected u64"]);
    assert_third_record_refused(&record("-1"), &["-1", "expected u64"]);
}

#[test]
fn a_conversion_that_panics_is_undone() {
    #[derive(Component)]
    struct Bomb;

    impl<M> ConvertSaveload<M> for Bomb {
        type Data = u8;
        type Error = TooHealthy;

        fn convert_from<F>(_: u8, _: F) -> Result<Self, TooHealthy> {
            panic!("the conversion's own panic")
        }

        fn convert_into<F: FnMut(Entity) -> Option<M>>(&self, _: F) -> Result<u8, TooHealthy> {
            Ok(0)
        }
    }

    let mut world = loaded(&format!("[{GOOD}]"));
    world.register::<Bomb>();
    let before = contents(&world);
    let save = r#"[{"marker":[0],"components":[null,null]},{"marker":[5],"components":[null,0]}]"#;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        DeserializeComponents::<TooHealthy, Mark>::deserialize(
            &mut (world.write_storage::<Name>(), world.write_storage::<Bomb>()),
            &world.entities(),
            &mut world.write_storage(),
            &mut world.write_resource::<Allocator>(),
            &mut serde_json::Deserializer::from_str(save),
        )
    }));
    assert!(outcome.is_err());
    world.maintain();
    assert_eq!(contents(&world), before);
}

#[test]
fn a_hand_written_loader_gets_the_same_checks() {
    struct Tally(Vec<u8>);

    impl DeserializeComponents<TooHealthy, Mark> for Tally {
        type Data = u8;

        fn deserialize_entity<F>(&mut self, _: Entity, seen: u8, _: F) -> Result<(), TooHealthy> {
            self.0.push(seen);
            Ok(())
        }
    }

    let (world, mut tally) = (empty_world(), Tally(Vec::new()));
    let mut load = |save| {
        let (markers, allocator) =
            (&mut world.write_storage(), &mut world.fetch_mut::<Allocator>());
        let input = &mut serde_json::Deserializer::from_str(save);
        tally.deserialize(&world.entities(), markers, allocator, input).map_err(|e| e.to_string())
    };
    assert_eq!(load("[[[0],1]]"), Ok(()));
    assert_mentions(&load("[[[1],2],").unwrap_err(), &["record 2", "EOF"]);
    assert_mentions(&load("[[[1],3],[[1],4]]").unwrap_err(), &["record 2", "earlier record"]);
    assert_eq!(tally.0, [1, 3]);
    assert_eq!(world.read_storage::<Mark>().count(), 1);
}
