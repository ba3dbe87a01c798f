//! Small files that ask for much.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{Decoder, LoadError, prelude::*};

use crate::{
    formats::{Format, assert_says, entity, json},
    meter::measure,
};

type Block = Option<[[u64; 32]; 16]>;

#[derive(Component, Clone, Serialize, Deserialize)]
#[storage(VecStorage)]
#[turnstile(saved)]
struct Wide(Block);

#[derive(Component, Clone, Serialize, Deserialize)]
#[storage(PagedStorage)]
#[turnstile(saved)]
struct Paged(Block);

#[derive(Component, Clone, Serialize, Deserialize)]
#[storage(HashMapStorage)]
#[turnstile(saved)]
struct Rare(Block);

#[derive(Clone, Serialize, Deserialize)]
struct Nest(Option<Box<Nest>>);

fn world() -> World {
    let mut world = World::new();
    world.declare::<Wide>(|it| it);
    world.declare::<Paged>(|it| it);
    world.declare::<Rare>(|it| it);
    world.declare_event::<()>(|it| it.saved("ping"));
    world.declare_resource::<Vec<()>>(|it| it.saved("units"));
    world.declare_resource::<Nest>(|it| it.saved("nest"));
    world.declare_resource::<Entity>(|it| it.saved("hero"));
    world
}

#[track_caller]
fn assert_refused(format: Format, bytes: &[u8], words: &[&str]) {
    let mut world = world();
    let (outcome, usage) = measure(|| format.load(&mut world, bytes));
    assert_says(outcome, words);
    assert!(usage.bytes < 8 << 20, "{usage:?}");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_high_index_costs_what_its_storages_would_take() {
    let pages = Vec::from_iter((0..400).map(|n| format!(r#""{}v1": {{"Paged": null}}"#, n * 256)));
    let cases = [
        (json(r#""16000000v1": {}"#, ""), "indices"),
        (json("", r#", "dead": ["16000000v1"]"#), "indices"),
        (json("", r#", "resources": {"hero": "16000000v1"}"#), "indices"),
        (json(r#""200000v1": {"Wide": null}"#, ""), "`Wide` up to index 200000"),
    ];
    for (bytes, part) in &cases {
        assert_refused(Format::Json, bytes, &[part, "with_memory_limit"]);
    }
    Format::Json.load(&mut world(), &json(r#""200000v1": {"Rare": null}"#, "")).unwrap();
    let (mut scattered, far_apart) = (world(), json(&pages.join(","), ""));
    let (outcome, usage) = measure(|| Format::Json.load(&mut scattered, &far_apart));
    assert!(outcome.is_ok() && usage.bytes < 16 << 20, "{usage:?}");

    // A merge gives out indices of its own.
    let mut world = world();
    let far =
        Format::Json.read(&Decoder::of(&mut world), &json(r#""16000000v1": {"Wide": null}"#, ""));
    let report = Load::merge(&mut world).from_save(far.unwrap()).unwrap();
    assert_eq!(report.handles, [(entity(16_000_000, 1), entity(0, 1))]);
}

#[test]
fn the_caller_can_move_the_limit() {
    let text: serde_json::Value =
        serde_json::from_slice(&json(r#""1000v1": {"Wide": null}"#, "")).unwrap();
    let load =
        |limit| Load::in_place(&mut world(), []).with_memory_limit(limit).from_deserializer(&text);
    assert!(matches!(load(1 << 20), Err(LoadError::TooLarge(_))));
    load(5 << 20).unwrap();
}

/// A packed save with no entities, and one section.
fn packed(section: impl Serialize) -> Vec<u8> {
    let parts = [vec![0; 4], vec![], postcard::to_allocvec(&section).unwrap()];
    postcard::to_allocvec(&(*b"TSAV", 1_u32, true, &parts[..])).unwrap()
}

#[test]
fn what_takes_no_bytes_is_not_free() {
    let (resource, log, marks) = (2_u8, 3_u8, [0_u8; 5]);
    Format::Postcard.load(&mut world(), &packed(("ping", 1_u8, log, marks, 9_u32))).unwrap();
    assert_refused(
        Format::Postcard,
        &packed(("ping", 1_u8, log, marks, u32::MAX)),
        &["`ping`", "memory"],
    );
    let endless = packed(("units", 1_u8, resource, usize::MAX));
    assert_says(
        Load::in_place(&mut world(), []).with_memory_limit(1 << 20).from_bytes(&endless),
        &["`units`", "memory"],
    );
}

#[test]
fn nesting_is_bounded() {
    let mut nest = postcard::to_allocvec(&("nest", 1_u8, 2_u8)).unwrap();
    nest.extend([1; 100_000]);
    let bytes =
        postcard::to_allocvec(&(*b"TSAV", 1_u32, true, vec![vec![0; 4], vec![], nest])).unwrap();
    assert_refused(Format::Postcard, &bytes, &["`nest`", "256 deep"]);
    // In JSON, this type recurses without reading anything.
    assert_refused(
        Format::Json,
        &json("", r#", "resources": {"nest": 1}"#),
        &["`nest`", "256 deep"],
    );

    let mut world = world();
    world.insert((0..200).fold(Nest(None), |inner, _| Nest(Some(Box::new(inner)))));
    assert_says(
        turnstile_ecs::Save::of(&mut world, []).unwrap().to_bytes(),
        &["`nest`", "256 deep"],
    );
}
