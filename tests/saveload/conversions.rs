//! `#[derive(ConvertSaveload)]` finds the entities in a type, and remaps them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    fmt::Debug,
    marker::PhantomData,
};

use serde_json::{Value, json};
use turnstile_ecs::{ConvertSaveload, Entity, World, saveload::*, world::WorldExt};

use crate::game::Mark;

/// Saves `make` of two entities, and checks that it loads as `make` of two others.
#[track_caller]
fn saved_form<T>(make: impl Fn(Entity, Entity) -> T) -> Value
where
    T: ConvertSaveload<Mark, Error: Debug> + Debug + PartialEq,
{
    let all: Vec<_> = World::new().create_iter().take(4).collect();
    let marker = |entity: Entity| serde_json::from_value(json!([entity.id()])).ok();
    let text = serde_json::to_string(&make(all[0], all[1]).convert_into(marker).unwrap()).unwrap();
    let entity = |marker: Mark| Some(all[marker.id() as usize + 2]);
    let loaded = T::convert_from(serde_json::from_str(&text).unwrap(), entity).unwrap();
    assert_eq!(loaded, make(all[2], all[3]));
    serde_json::from_str(&text).unwrap()
}

#[derive(ConvertSaveload, Debug, PartialEq)]
struct Link(Entity);

#[test]
fn lists_and_options() {
    #[derive(ConvertSaveload, Debug, PartialEq)]
    struct Squad {
        members: Vec<Entity>,
        leader: Option<Entity>,
        medic: Option<Entity>,
    }
    let form = saved_form(|a, b| Squad { members: vec![a, b], leader: Some(b), medic: None });
    assert_eq!(form, json!({ "members": [[0], [1]], "leader": [1], "medic": null }));
}

#[test]
fn nested_containers() {
    #[derive(ConvertSaveload, Debug, PartialEq)]
    struct Nest(VecDeque<(u8, Option<Link>)>, [Entity; 2], Box<Entity>, Box<[Entity]>, Box<str>);
    let form = saved_form(|a, b| {
        Nest([(7, Some(Link(a)))].into(), [b, a], a.into(), [b].into(), "x".into())
    });
    assert_eq!(form, json!([[[7, [0]]], [[1], [0]], [0], [[1]], "x"]));
}

#[test]
fn maps_become_pairs_only_if_they_hold_entities() {
    #[derive(ConvertSaveload, Debug, PartialEq)]
    struct Tables(HashMap<Entity, u8>, BTreeSet<Entity>, BTreeMap<String, u8>);
    let form = saved_form(|a, b| Tables([(a, 5)].into(), [b].into(), [("k".into(), 6)].into()));
    assert_eq!(form, json!([[[[0], 5]], [[1]], { "k": 6 }]));
}

#[test]
fn generic_and_recursive_types() {
    #[derive(ConvertSaveload, Debug, PartialEq)]
    enum Either<T: Debug> {
        Known(T),
        Both { first: T, second: Entity },
    }
    #[derive(ConvertSaveload, Debug, PartialEq)]
    struct Tree(Entity, Vec<Tree>);

    assert_eq!(saved_form(|a, _| Either::Known(Link(a))), json!({ "Known": [0] }));
    let both = saved_form(|_, second| Either::Both { first: 3_u8, second });
    assert_eq!(both, json!({ "Both": { "first": 3, "second": [1] } }));
    assert_eq!(saved_form(|a, b| Tree(a, vec![Tree(b, vec![])])), json!([[0], [[[1], []]]]));
}

#[test]
fn attributes() {
    type Crowd = Vec<Entity>;
    #[derive(Clone, Debug, Default, PartialEq)]
    struct Cache;

    #[derive(ConvertSaveload, Debug, PartialEq)]
    struct Room {
        #[convert_save_load_as(Vec<Entity>)]
        #[convert_save_load_attr(serde(rename = "guests"))]
        crowd: Crowd,
        #[convert_save_load_skip_convert]
        #[convert_save_load_attr(serde(skip))]
        cache: Cache,
    }
    assert_eq!(
        saved_form(|a, _| Room { crowd: vec![a], cache: Cache }),
        json!({ "guests": [[0]] })
    );
}

#[test]
fn any_constant_expression_may_be_an_array_length() {
    const WIDE: bool = true;

    #[derive(ConvertSaveload, Debug, PartialEq)]
    struct Seats(
        [Entity; if WIDE { 2 } else { 1 }],
        Box<
            [u8; match WIDE {
                true => 1,
                false => 2,
            }],
        >,
        #[convert_save_load_skip_convert] [u8; if WIDE { 1 } else { 2 }],
    );
    assert_eq!(saved_form(|a, b| Seats([a, b], Box::new([3]), [4])), json!([[[0], [1]], [3], [4]]));

    #[derive(ConvertSaveload, Debug, PartialEq)]
    struct Bench<const N: usize>(Entity, #[convert_save_load_skip_convert] PhantomData<[u8; N]>);
    assert_eq!(saved_form(|a, _| Bench::<1>(a, PhantomData)), json!([[0], null]));
}
