//! Text that someone has edited: what still loads, and what the rest is told.

use std::fs;

use serde_json::{Value, json};
use turnstile_ecs::prelude::*;

use crate::{
    fixtures::{FRAME, assert_goes_on, path_of},
    formats::{Format::Json, assert_says, entity, json},
    game::{Game, Portal},
};

fn fixture() -> Value {
    serde_json::from_slice(&fs::read(path_of("game.json")).unwrap()).unwrap()
}

fn shuffled(value: &Value, rng: &mut fastrand::Rng) -> String {
    match value {
        Value::Object(map) => {
            let mut all: Vec<_> =
                map.iter().map(|(key, it)| format!("{key:?}:{}", shuffled(it, rng))).collect();
            rng.shuffle(&mut all);
            format!("{{{}}}", all.join(","))
        }
        Value::Array(all) => {
            format!("[{}]", Vec::from_iter(all.iter().map(|it| shuffled(it, rng))).join(","))
        }
        _ => value.to_string(),
    }
}

#[test]
fn keys_may_come_in_any_order() {
    for seed in 0..4 {
        let (text, mut game) =
            (shuffled(&fixture(), &mut fastrand::Rng::with_seed(seed)), Game::fresh());
        game.load(Json, text.as_bytes()).unwrap();
        assert_goes_on(game, "shuffled");
    }
}

#[test]
fn the_allocator_is_only_advice() {
    let with = |key: &str, value| {
        let mut allocator = fixture()["allocator"].take();
        allocator[key] = value;
        allocator
    };
    let allocators = [
        Value::Null,
        json!("banana"),
        with("word_bits", json!(16)),
        with("owners", json!([9, 1, 4000000000_u32, 2, 2])),
        with("owners", json!(vec![2; 5000])),
        with("kinds", json!([])),
        with("current", json!([0, 0, 70000])),
        with("loose_freed", json!([0, 0, 1, 4000000000_u32])),
        with("loose_tail", json!([9, 4000000000_u32])),
    ];
    for allocator in allocators {
        let (mut save, mut game) = (fixture(), Game::fresh());
        save["allocator"] = allocator;
        game.loader().from_deserializer(&save).unwrap();
        assert_eq!(game.world.checksum(), crate::fixtures::CHECKSUMS[0]);
        let living = Vec::from_iter(game.world.entities().join());
        for _ in 0..200 {
            for new in [game.world.spawn(()), game.world.create_entity().build()] {
                let text = format!("{}v{}", new.id(), new.generation().id());
                assert!(!save["dead"].as_array().unwrap().contains(&text.into()));
                assert!(new.id() < 2000 && living.iter().all(|it| it.id() != new.id()));
            }
        }
        (FRAME..FRAME + 2).for_each(|frame| game.run_frame(frame));
    }
}

#[test]
fn a_handle_to_an_entity_that_was_cut_out_stays_dead() {
    let entities =
        r#""0v1": {"Portal": "1v1"}, "2v1": {"Portal": "90v3"}, "3v1": {"Portal": "0v2"}"#;
    let mut game = Game::fresh();
    game.load(Json, &json(entities, "")).unwrap();
    let targets = Vec::from_iter(game.world.read_storage::<Portal>().join().map(|it| it.0));
    assert_eq!(targets[..2], [entity(1, 1), entity(90, 3)]);
    for _ in 0..4 {
        game.world.delete_all();
        (0..200).for_each(|_| _ = game.world.create_entity().build());
        assert!(targets.iter().all(|&target| !game.world.is_alive(target)));
    }
}

#[test]
fn what_contradicts_itself_is_refused_by_name() {
    let link =
        |source, target| format!(r#"[{{"source": "{source}v1", "target": "{target}v1"}}, null]"#);
    let children = |links: &[(u32, u32)]| {
        let links = Vec::from_iter(links.iter().map(|it| link(it.0, it.1))).join(",");
        json(
            r#""0v1": {}, "1v1": {}, "2v1": {}"#,
            &format!(r#", "progress": {{}}, "links": {{"ChildOf": [{links}]}}"#),
        )
    };
    let likes = r#"[{"source": "0v1", "target": "0v1"}, 1]"#;
    let marks = r#"{"first": 18446744073709551615, "latest": [0, 0], "frame_ends": [], "unused_frames": 0}"#;
    let cases: &[(Vec<u8>, &[&str])] = &[
        (json(r#""7v2": {"Hp": "full"}"#, ""), &["component `Hp` of entity 7v2", "full", "line 1"]),
        (json(r#""7v2": {"Hp": 1, "Hp@1": 2}"#, ""), &["`Hp`", "7v2", "twice"]),
        (json(r#""7v2": {}, "7v2": {}"#, ""), &["7v2", "twice"]),
        (json(r#""7v2": {}, "7v3": {}"#, ""), &["7v2", "7v3"]),
        (json(r#""7v2": {}"#, r#", "dead": ["7v2"]"#), &["7v2", "`dead`"]),
        (json(r#""7v-2": {}"#, ""), &["generation"]),
        (json(r#""99999999v1": {}"#, ""), &["99999999v1", "index"]),
        (json(r#""seven": {}"#, ""), &["seven", "12v3"]),
        (json(r#""7v2": {"@disabled": ["Hp"]}"#, ""), &["`Hp`", "7v2", "disabled"]),
        (json(r#""7v2": {"@dormant": true, "@dormant": false}"#, ""), &["7v2", "twice"]),
        (
            fixture().to_string().replace(r#""component":"Hp""#, r#""component":"HP""#).into(),
            &["component `HP`"],
        ),
        (json("", r#", "entities": {}"#), &["`entities`", "twice"]),
        (json("", r#", "resuorces": {}"#), &["`resuorces`"]),
        (json("", r#", "resources": {"fate": 1, "fate": 2}"#), &["resource `fate`", "twice"]),
        (json("", r#", "progress": {"observers": {"a": {}, "a": {}}}"#), &["`a`", "twice"]),
        (json("", r#", "progress": {"frames": 18446744073709551615}"#), &["frames"]),
        (json("", &format!(r#", "events": {{"tick": [{marks}, [1]]}}"#)), &["event `tick`"]),
        (
            json(r#""0v1": {}"#, &format!(r#", "links": {{"likes": [{likes}, {likes}]}}"#)),
            &["`likes`", "twice"],
        ),
        (children(&[(1, 2), (2, 1), (0, 1)]), &["`ChildOf`", "cycle"]),
        (children(&[(2, 2)]), &["2v1", "cycle"]),
        (children(&[(0, 1), (0, 2)]), &["0v1", "one target"]),
        (children(&[(0, 5)]), &["0v1", "5v1", "no living"]),
        (children(&[(5, 0)]), &["5v1", "not in the save"]),
        (br#"{"entities": {}}"#.into(), &["`format`"]),
        (br#"{"galaxies": [], "format": 3}"#.into(), &["format 3", "newer"]),
    ];
    let mut game = Game::after(1, 3);
    let before = game.take().to_bytes().unwrap();
    for (bytes, words) in cases {
        assert_says(game.load(Json, bytes), words);
        assert!(game.take().to_bytes().unwrap() == before);
    }
    assert_says(game.loader().from_bytes(b"TSAV\x03"), &["format 3", "newer"]);
}
