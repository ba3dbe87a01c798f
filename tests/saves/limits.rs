//! Small files that ask for much.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{Decoder, LoadError, prelude::*};

use crate::{
    files::empty_folder,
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
    assert_says(turnstile_ecs::Save::of(&mut world, []).unwrap().to_bytes(), &["`nest`", "deep"]);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn what_was_written_loads_with_the_default_limit() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[storage(VecStorage)]
    #[turnstile(saved)]
    struct Broad(Block);

    // Each storage stays below the tests' cap on one allocation, and together they pass the limit.
    let mut peak = world();
    let crowd = peak.spawn_batch((0..34_000).map(|_| ()));
    let last = crowd[crowd.len() - 1];
    peak.insert_bundle(last, (Wide(None), Broad(None))).unwrap();
    peak.delete_entities(&crowd[..crowd.len() - 1]).unwrap();
    let check = |format: Format, bytes: &[u8]| {
        let mut later = world();
        format.load(&mut later, bytes).unwrap();
        assert!(later.read_storage::<Broad>().contains(last), "{format:?}");
    };
    let part = |world: &mut World| Save::of_entities(world, [last]).unwrap();
    check(Format::Postcard, &Format::Postcard.save(&mut peak));
    for format in [Format::Postcard, Format::Json] {
        check(format, &format.write(part(&mut peak)));
    }
    let path = empty_folder("peak").join("part.ron");
    part(&mut peak).to_file(&path).unwrap();
    check(Format::Ron, &std::fs::read(path).unwrap());

    let cell = part(&mut peak).only_for_merge().to_bytes().unwrap();
    assert!(cell.len() < 200, "{}", cell.len());
    Load::merge(&mut world()).from_bytes(&cell).unwrap();
}

#[test]
fn the_gaps_of_the_default_storage_count_in_full() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved)]
    struct Sparse(u128);

    let rows = Vec::from_iter((0..2000).map(|n| format!(r#""{}v1": {{"Sparse": 1}}"#, n * 64)));
    let text: serde_json::Value = serde_json::from_slice(&json(&rows.join(","), "")).unwrap();
    let load = |limit| {
        Load::in_place(&mut World::new(), []).with_memory_limit(limit).from_deserializer(&text)
    };
    // The indices take 4.1 MB and the pages 2 MB, of which the entries pay 2 MB.
    assert!(matches!(load(4_000_000), Err(LoadError::TooLarge(_))));
    load(4_500_000).unwrap();
}

#[test]
fn compression_earns_no_memory() {
    let mut world = World::new();
    world.declare_resource::<Vec<u8>>(|it| it.saved("zeros"));
    world.insert(vec![0_u8; 500_000]);
    let bytes = Format::Postcard.save(&mut world);
    let load = Load::in_place(&mut world, []).with_memory_limit(100_000);
    let (outcome, usage) = measure(|| load.from_bytes(&bytes));
    assert!(matches!(outcome, Err(LoadError::TooLarge(_))) && usage.bytes < 200_000, "{usage:?}");
}
