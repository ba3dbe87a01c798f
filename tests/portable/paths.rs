//! Getting and setting by path.

use std::collections::BTreeMap;

use turnstile_ecs::{Entity, Portable, Value};

use crate::formats::handle;

#[derive(Portable, Debug)]
struct Hero {
    health: Health,
    items: Vec<Option<Item>>,
    mood: Mood,
    grudges: BTreeMap<Entity, u8>,
}

#[derive(Portable, Debug)]
struct Health(u8);

#[derive(Portable, Debug)]
struct Item {
    count: u8,
}

#[derive(Portable, Debug)]
enum Mood {
    Chase { prey: Entity },
}

fn hero() -> Value {
    let hero = Hero {
        health: Health(9),
        items: vec![None, Some(Item { count: 2 })],
        mood: Mood::Chase { prey: handle(4, 1) },
        grudges: [(handle(4, 1), 7)].into(),
    };
    Value::of(&hero).unwrap()
}

#[test]
fn a_path_reaches_each_part() {
    for (path, old, new) in [
        ("health", Value::from(9), Value::from(1)),
        ("health.0", 9.into(), 1.into()),
        ("items.1.count", 2.into(), 3.into()),
        ("items.0", ().into(), Value::from_iter([("count", 1)])),
        ("mood.prey", handle(4, 1).into(), handle(5, 1).into()),
        ("mood.Chase.prey", handle(4, 1).into(), handle(5, 1).into()),
        ("grudges.4v1", 7.into(), 0.into()),
    ] {
        let mut hero = hero();
        assert_eq!(hero.set(path, new.clone()), Ok(old));
        assert_eq!(Value::of(&hero.to::<Hero>().unwrap()).unwrap().get(path), Ok(&new));
    }
    assert_eq!(hero().get(""), Ok(&hero()));
}

#[test]
fn a_wrong_step_is_told_what_exists() {
    for (path, message) in [
        ("hp", "there is no `hp`: there are `health`, `items`, `mood`, `grudges`"),
        ("items.2.count", "at `items`: there is no `2`: positions go from 0 to 1"),
        ("items.0.count", "at `items.0`: there is no `count`: it is `None` or a unit"),
        ("mood.Flee", "at `mood`: there is no `Flee` in `Chase`: there is `prey`"),
        ("grudges.0", "at `grudges`: there is no `0`: there is `4v1`"),
        ("health.max", "at `health`: there is no `max`: `9` has no parts"),
    ] {
        assert_eq!(hero().set(path, 1).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_part_that_does_not_fit_is_named() {
    for path in ["items.1.count", "mood.Chase.prey", "grudges.4v1"] {
        let mut hero = hero();
        hero.set(path, "many").unwrap();
        let error = hero.to::<Hero>().unwrap_err();
        assert_eq!(error.path(), path);
        assert!(error.to_string().contains("many"), "{error}");
    }
}
