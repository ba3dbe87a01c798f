//! Handles, and `#[derive(Portable)]`.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    marker::PhantomData,
};

use turnstile_ecs::{Component, ConvertSaveload, Entity, MapEntities, Portable, Value};

use crate::formats::*;

#[derive(Portable, ConvertSaveload, Component, Clone, Debug, PartialEq, Eq, Hash)]
struct Target(Entity);

#[derive(Portable, Debug, PartialEq)]
struct Marker;

#[derive(Portable, Debug, PartialEq)]
enum Order {
    Wait,
    Follow(Entity),
    Between(Entity, Target),
    Then { first: Box<Self>, rest: Vec<Order> },
}

#[derive(Portable, Debug, PartialEq)]
struct Tree<T, const N: usize = 1> {
    items: [T; N],
    branches: Vec<Tree<T, N>>,
}

#[derive(Portable, Debug, PartialEq)]
struct Everything {
    option: Option<Entity>,
    queue: VecDeque<(u8, Option<Target>)>,
    array: [Entity; if true { 40 } else { 0 }],
    slice: Box<[Entity]>,
    text: Box<str>,
    sorted: BTreeSet<Entity>,
    hashed: HashSet<Target>,
    by_handle: BTreeMap<Entity, Vec<Entity>>,
    by_target: HashMap<Target, u8>,
    by_name: HashMap<String, Entity>,
    order: Order,
    trees: (Tree<Entity>, Tree<u8>, Tree<Target>),
    dynamic: Value,
    marker: Marker,
}

fn everything(it: Entity) -> Everything {
    fn tree<T: Clone>(item: T) -> Tree<T> {
        Tree { items: [item.clone()], branches: vec![Tree { items: [item], branches: vec![] }] }
    }
    let rest = vec![Order::Wait, Order::Between(it, Target(it))];
    Everything {
        option: Some(it),
        queue: [(1, Some(Target(it))), (2, None)].into(),
        array: [it; 40],
        slice: [it].into(),
        text: "1v1".into(),
        sorted: [it].into(),
        hashed: [Target(it)].into(),
        by_handle: [(it, vec![it])].into(),
        by_target: [(Target(it), 3)].into(),
        by_name: [("leader".into(), it)].into(),
        order: Order::Then { first: Box::new(Order::Follow(it)), rest },
        trees: (tree(it), tree(7), tree(Target(it))),
        dynamic: vec![it].into(),
        marker: Marker,
    }
}

#[test]
fn a_handle_is_its_index_and_its_generation() {
    assert_eq!([to_json(&handle(12, 3)), to_ron(&handle(12, 3))], [r#""12v3""#; 2]);
    for entity in [handle(0, 1), handle(u32::MAX, i32::MAX), handle(7, i32::MIN)] {
        assert_survives(&entity);
    }
}

#[test]
fn a_bad_handle_is_refused() {
    assert!(from_json::<Entity>(r#""4v0""#).unwrap_err().contains("count from 1"));
    for text in [r#""""#, r#""12""#, r#""v3""#, r#""-1v3""#, r#""4294967296v1""#, "12"] {
        assert!(from_json::<Entity>(text).unwrap_err().contains("12v3"), "{text}");
    }
}

#[test]
fn handles_survive_in_every_container() {
    assert_survives(&everything(handle(12, 3)));
}

#[test]
fn handles_are_mapped_in_every_container() {
    let (mut typed, new) = (everything(handle(12, 3)), handle(5, 1));
    let mut dynamic = Value::of(&typed).unwrap();
    typed.map_entities(&mut |_| new);
    dynamic.map_entities(&mut |_| new);
    assert_eq!(typed, everything(new));
    assert_eq!(dynamic.to::<Everything>().unwrap(), typed);
}

#[test]
fn hash_tables_are_written_in_a_repeatable_order() {
    #[derive(Portable)]
    struct Known(HashSet<Entity>, HashMap<Entity, u32>);

    let handles = || (0..50).map(|index| handle(index, 1));
    let known = || Known(handles().collect(), handles().zip(0..).collect());
    assert_eq!(to_json(&known()), to_json(&known()));
}

#[test]
fn serde_attributes_are_honoured() {
    #[derive(Default, Debug, PartialEq)]
    struct Cache;

    #[derive(Portable, Debug, PartialEq)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Turret<T, C> {
        aimed_at: Option<Entity>,
        #[serde(rename = "by")]
        owner: Owner,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        hit: Vec<T>,
        #[serde(skip)]
        cache: (C, PhantomData<C>),
    }

    #[derive(Portable, Debug, PartialEq)]
    #[serde(transparent)]
    struct Owner {
        entity: Option<Entity>,
    }

    #[derive(Portable, Default)]
    #[serde(default)]
    struct Lenient<T> {
        all: Vec<T>,
    }

    let turret: Turret<Entity, Cache> = from_json(r#"{"by":"1v1"}"#).unwrap();
    assert_eq!(to_json(&turret), r#"{"aimedAt":null,"by":"1v1"}"#);
    assert!(
        from_json::<Turret<Entity, Cache>>(r#"{"x":1}"#).unwrap_err().contains("unknown field")
    );
    assert!(from_json::<Lenient<u8>>("{}").unwrap().all.is_empty());
}

#[test]
fn handles_survive_the_buffering_of_tagged_and_flattened_types() {
    #[derive(Portable, Debug, PartialEq)]
    #[serde(tag = "kind")]
    enum Goal {
        Guard { post: Entity },
    }

    #[derive(Portable, Debug, PartialEq)]
    struct Unit {
        #[serde(flatten)]
        goal: Goal,
    }

    let unit = Unit { goal: Goal::Guard { post: handle(2, 1) } };
    assert_eq!(from_json::<Unit>(r#"{"kind":"Guard","post":"2v1"}"#).unwrap(), unit);
    assert_eq!(through_message_pack(&unit.goal), unit.goal);
    let value = Value::of(&unit).unwrap();
    assert_eq!(value.get("post").unwrap().as_entity(), Some(handle(2, 1)));
    assert_eq!(value.to::<Unit>().unwrap(), unit);
}

#[test]
fn the_derive_follows_a_re_export_and_keeps_the_name_of_the_type() {
    mod engine {
        pub use turnstile_ecs as ecs;
    }

    #[derive(Portable)]
    #[turnstile(crate = "engine::ecs")]
    struct Pet(Entity);

    let mut text = Vec::new();
    let named = ron::ser::PrettyConfig::new().struct_names(true);
    let mut serializer = ron::Serializer::new(&mut text, Some(named)).unwrap();
    Pet(handle(1, 1)).serialize_portable(&mut serializer).unwrap();
    assert_eq!(text, br#"Pet("1v1")"#);
}
