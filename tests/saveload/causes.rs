//! postcard's errors hold no text, so the log gives the cause that JSON's error does.

use std::num::NonZeroU8;

use log::Level;
use serde::{Deserialize, Serialize, Serializer, ser::Error};
use turnstile_ecs::{Component, World, saveload::MarkedBuilder, specs::Builder, world::WorldExt};

use crate::{game::*, logged::logged};

/// Checks that `fail` logs in postcard what it returns in JSON, and returns that.
#[track_caller]
fn shared_cause<T>(fail: impl Fn(Format) -> Result<T, String>) -> String {
    let (json, unneeded) = logged(Level::Error, || fail(Format::Json).err().unwrap());
    let (_, lines) = logged(Level::Error, || fail(Format::Postcard).err().unwrap());
    assert_eq!((unneeded.len(), lines.len()), (0, 1), "{unneeded:?}, {lines:?}");
    // Only JSON has lines, and an error from within the format names no entity there.
    let cause = json.split(" at line ").next().unwrap();
    assert!(lines[0].ends_with(cause), "{lines:?} lacks: {cause}");
    lines[0].clone()
}

fn encoded(records: &impl Serialize, format: Format) -> Vec<u8> {
    match format {
        Format::Json => serde_json::to_vec(records).unwrap(),
        _ => postcard::to_allocvec(records).unwrap(),
    }
}

#[test]
fn bad_records() {
    #[derive(Serialize)]
    enum SavedOrder {
        Wait,
        Follow { leader: [u64; 1], distance: f32 },
    }
    let record = |id: u64, order, hp: u8| ([id], (None::<String>, Some(order), Some(hp)));
    for (second, cause) in [
        (record(0, SavedOrder::Wait, 1), "an earlier record"),
        (record(1, SavedOrder::Follow { leader: [9], distance: 0.0 }, 1), "it refers to"),
        (record(1, SavedOrder::Wait, 101), "101 is too healthy"),
        (record(u64::MAX, SavedOrder::Wait, 1), "is too large"),
    ] {
        let records = vec![record(0, SavedOrder::Wait, 1), second];
        let line = shared_cause(|format| load(&empty_world(), format, &encoded(&records, format)));
        assert_mentions(&line, &["record 2", cause]);
    }
}

#[test]
fn a_value_that_its_own_deserialize_rejects() {
    #[derive(Clone, Component, Serialize, Deserialize)]
    enum Bag {
        Stacks(Vec<Option<NonZeroU8>>),
    }
    #[derive(Serialize)]
    enum SavedBag {
        Stacks(Vec<Option<u8>>),
    }
    let records = vec![([0_u64], (Some(SavedBag::Stacks(vec![Some(1), Some(0)])),))];
    let mut world = empty_world();
    world.register::<Bag>();
    let line = shared_cause(|format| {
        load_into(&mut (world.write_storage::<Bag>(),), &world, format, &encoded(&records, format))
    });
    assert_mentions(&line, &["record 1", "nonzero"]);
}

#[test]
fn the_parser_keeps_its_own_error() {
    let world = loaded(r#"[{"marker":[0],"components":["Ox","Wait",null]}]"#);
    let mut bytes = save(&world, Format::Postcard).unwrap();
    let refusal = |bytes: &[u8]| {
        let (outcome, lines) = logged(Level::Error, || load(&world, Format::Postcard, bytes));
        (outcome.unwrap_err(), lines.concat())
    };
    let ended = postcard::Error::DeserializeUnexpectedEnd.to_string();
    assert_eq!(refusal(&bytes[..4]), (ended.clone(), format!("cannot load record 1: {ended}")));

    let variant = bytes.len() - 2;
    bytes[variant] = 7;
    assert_mentions(&refusal(&bytes).1, &["record 1", "`7`", "variant"]);
}

#[test]
fn worlds_that_cannot_be_saved() {
    let cause = |fill: fn(&mut World)| {
        let mut world = empty_world();
        fill(&mut world);
        shared_cause(|format| save(&world, format))
    };
    let unmarked = cause(|world| {
        let order = Order::Follow { leader: world.create_entity().build(), distance: 0.0 };
        world.create_entity().with(order).marked::<Mark>().build();
    });
    assert_mentions(&unmarked, &["cannot save Entity(1", "mark that entity"]);
    let invalid = cause(|world| _ = world.create_entity().with(Hp(101)).marked::<Mark>().build());
    assert_mentions(&invalid, &["101 is too healthy"]);
}

#[test]
fn a_value_that_its_own_serialize_rejects() {
    #[derive(Clone, Component, Serialize, Deserialize)]
    struct Doors {
        #[serde(serialize_with = "refuse")]
        open: u8,
    }
    fn refuse<S: Serializer>(open: &u8, _: S) -> Result<S::Ok, S::Error> {
        Err(S::Error::custom(format_args!("{open} doors are open")))
    }
    let mut world = empty_world();
    world.register::<Doors>();
    world.create_entity().with(Doors { open: 2 }).marked::<Mark>().build();
    let line = shared_cause(|format| save_from(&(world.read_storage::<Doors>(),), &world, format));
    assert_mentions(&line, &["cannot save Entity(0", "2 doors are open"]);
}
