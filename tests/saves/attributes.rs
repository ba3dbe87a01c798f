//! A table of serde's attributes and of awkward values, through every way that a value can take.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fmt::Debug,
    net::IpAddr,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use turnstile_ecs::{Value, prelude::*, save::codec};

use crate::{
    files::empty_folder,
    formats::{FORMATS, assert_says},
    values::world_of,
};

trait Data: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data
    for T
{
}

const ENDINGS: [&str; 3] = ["json", "ron", "sav"];

macro_rules! data {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

/// The values differ from each other.
#[track_caller]
fn comes_back<T: Data>(values: &[T]) {
    let folder = empty_folder(&std::thread::current().name().unwrap().replace(':', "_"));
    let mut world = world_of(values);
    let (checksum, all) = (world.checksum(), Vec::from_iter(world.entities().join()));
    let check = |mut later: World, way: &str| {
        let found =
            Vec::from_iter(later.read_storage::<Foreign<T>>().join().map(|it| it.0.clone()));
        // NaN is only equal as text, and a hash table only as itself.
        let is_equal = found == values || format!("{found:?}") == format!("{values:?}");
        assert!(is_equal, "{way}: {found:?}");
        assert_eq!(later.checksum(), checksum, "{way}");
    };
    for ending in ENDINGS {
        let (path, mut later) = (folder.join("odd").with_extension(ending), world_of::<T>(&[]));
        Save::of(&mut world, []).unwrap().to_file(&path).unwrap();
        Load::in_place(&mut later, []).from_file(&path).unwrap();
        check(later, ending);
        let report = Load::in_place(&mut World::new(), []).skip_unknown().from_file(&path).unwrap();
        assert_eq!(report.skipped, ["component `odd`"]);
    }
    for format in FORMATS {
        let mut later = world_of::<T>(&[]);
        format.load(&mut later, &format.save(&mut world)).unwrap();
        check(later, &format!("{format:?}"));
    }
    let copy = world_of(&vec![values[0].clone(); values.len()]);
    for &entity in &all {
        let value = world.reflect().get(entity, "odd", "").unwrap();
        copy.reflect().set(entity, "odd", "", value).unwrap();
    }
    check(copy, "by name");
    let sent = values.iter().map(|value| {
        let mut bytes = Vec::new();
        codec::encode(value, &mut bytes).unwrap();
        codec::decode::<T>(&mut &bytes[..]).unwrap()
    });
    check(world_of(&Vec::from_iter(sent)), "the codec");
    let sums = values.chunks(1).map(|value| world_of(value).checksum());
    assert_eq!(BTreeSet::from_iter(sums).len(), values.len());
}

#[track_caller]
fn is_refused<T: Data>(good: T, bad: T, cause: &str) {
    let folder = empty_folder(&std::thread::current().name().unwrap().replace(':', "_"));
    assert_says(codec::encode(&bad, &mut Vec::new()), &[cause]);
    let save = Save::of(&mut world_of(&[good, bad]), []).unwrap();
    let words = ["`odd` of entity 1v1", cause];
    for ending in ENDINGS {
        assert_says(save.to_file(folder.join("odd").with_extension(ending)), &words);
    }
    assert_says(serde_json::to_vec(&save), &words);
    assert_says(rmp_serde::to_vec(&save), &words);
}

fn is_zero(number: &u8) -> bool {
    *number == 0
}

data! {
    enum Item { Sword, Gold(u32), Pair(u8, i8), Potion { heals: u8 } }
    struct Base { hp: u8 }
    struct Unit;
}

#[test]
fn enums_of_each_representation() {
    data! {
        #[serde(untagged)]
        enum Loot { Nothing, Count(i64), Share(f32), Of(Item), Many(Vec<Item>), Named { item: Item } }
        #[serde(tag = "type")]
        enum Spell {
            Rest,
            Summon { item: Option<Item> },
            Mend(Base),
            Call { at: IpAddr, ranks: BTreeMap<u32, u32> },
            Script { data: Value },
        }
        #[serde(tag = "t", content = "c")]
        enum Order { Stay, Go(f32, f32), Take(Item), Guard { range: u8 } }
        #[allow(non_camel_case_types)]
        enum Keyword { None, Some(u8), inf, NaN, r#true }
        enum Door { Shut, #[serde(skip)] _Swinging, Open, Broken }
    }
    let items = [Item::Sword, Item::Gold(5), Item::Pair(1, -1), Item::Potion { heals: 2 }];
    comes_back(&items);
    comes_back(&[Loot::Nothing, Loot::Count(-1), Loot::Share(0.1), Loot::Of(Item::Sword)]);
    comes_back(&[Loot::Many(items.to_vec()), Loot::Named { item: Item::Gold(1) }]);
    comes_back(&[Spell::Rest, Spell::Summon { item: None }, Spell::Mend(Base { hp: 1 })]);
    comes_back(&items.clone().map(|item| Spell::Summon { item: Some(item) }));
    comes_back(&[Spell::Call { at: [10, 0, 0, 1].into(), ranks: [(1, 2)].into() }]);
    comes_back(&[Spell::Script { data: 5.into() }]);
    comes_back(&[
        Order::Stay,
        Order::Go(1.0, 0.1),
        Order::Take(Item::Sword),
        Order::Guard { range: 1 },
    ]);
    comes_back(&[Keyword::None, Keyword::Some(1), Keyword::inf, Keyword::NaN, Keyword::r#true]);
    comes_back(&[Some(Door::Shut), Some(Door::Open), Some(Door::Broken)]);
}

#[test]
fn fields_that_are_flattened_skipped_or_renamed() {
    data! {
        struct Flat { name: String, #[serde(flatten)] base: Base, #[serde(flatten)] levels: Levels }
        struct Levels { by_level: BTreeMap<u8, u8> }
        struct Open { hp: u8, #[serde(flatten)] rest: BTreeMap<String, u8> }
        struct Terse { #[serde(default, skip_serializing_if = "is_zero")] gold: u8, items: Vec<u8> }
        struct Tail(u8, #[serde(default, skip_serializing_if = "is_zero")] u8);
        struct Unwritten { #[serde(default, skip_serializing)] cache: u8, items: Vec<u8> }
        struct Unread { #[serde(skip_deserializing)] total: u8, items: Vec<u8> }
        #[serde(tag = "type")]
        struct Labelled { hp: u8 }
        #[serde(rename_all = "kebab-case")]
        struct Kebab { max_hp: u8, #[serde(alias = "mana")] max_mp: u8 }
    }
    let levels = Levels { by_level: [(1, 2)].into() };
    comes_back(&[Flat { name: "orc".into(), base: Base { hp: 1 }, levels }]);
    comes_back(&[Open { hp: 1, rest: [("luck".into(), 2)].into() }]);
    comes_back(&[3, 0].map(|gold| Terse { gold, items: vec![1, 7] }));
    comes_back(&[Tail(1, 2), Tail(1, 0)]);
    comes_back(&[Unwritten { cache: 0, items: vec![1, 7] }]);
    comes_back(&[Unread { total: 0, items: vec![1, 7] }]);
    comes_back(&[Labelled { hp: 1 }]);
    comes_back(&[Kebab { max_hp: 1, max_mp: 2 }]);
}

#[test]
fn a_file_holds_a_name_that_ron_cannot_spell() {
    data!(
        struct Spaced {
            #[serde(rename = "max hp")]
            hp: u8,
        }
    );
    let (path, mut world) = (empty_folder("spaced").join("odd.ron"), world_of(&[Spaced { hp: 1 }]));
    let (save, mut later) = (Save::of(&mut world, []).unwrap(), world_of::<Spaced>(&[]));
    assert_says(ron::to_string(&save), &["`odd`", "max hp"]);
    save.to_file(&path).unwrap();
    Load::in_place(&mut later, []).from_file(&path).unwrap();
    assert_eq!(later.checksum(), world.checksum());
}

#[test]
fn values_that_a_text_format_lacks() {
    comes_back(&[(u128::MAX, i128::MIN, u64::MAX)]);
    comes_back(&[(0.1_f32, -0.0_f64, f64::MAX, f32::MIN_POSITIVE)]);
    comes_back(&[1.0, f32::NAN, f32::NEG_INFINITY]);
    comes_back(&[None, Some(f64::INFINITY)]);
    comes_back(&[None, Some(None), Some(Some(1_u8))]);
    comes_back(&[None, Some(Unit)]);
    comes_back(&[('\'', '\n', "\"\\\r\n\0é".to_owned())]);
    comes_back(&[BTreeMap::from([((1_u8, true), 3_u8)])]);
    comes_back(&[BTreeMap::from([(-1_i8, None::<f32>), (2, Some(0.5))])]);
    comes_back(&[Value::from(vec![Value::Float(f64::NAN), Some(()).into(), 1e-30.into()])]);
    comes_back(&[(
        HashMap::<u8, u8>::from_iter((0..30).zip(1..)),
        HashSet::<u8>::from_iter(0..30),
    )]);
}

#[test]
fn what_would_not_come_back_is_refused_when_it_is_written() {
    data! {
        #[serde(try_from = "u8", into = "u8")]
        struct Percent(u8);
        #[serde(untagged)]
        enum Size { Small(u8), Large(u32) }
        struct Head(#[serde(default, skip_serializing_if = "is_zero")] u8, #[serde(default)] u8);
    }
    impl From<Percent> for u8 {
        fn from(percent: Percent) -> Self {
            percent.0
        }
    }
    impl TryFrom<u8> for Percent {
        type Error = &'static str;

        fn try_from(number: u8) -> Result<Self, Self::Error> {
            if number <= 100 { Ok(Self(number)) } else { Err("it is over 100") }
        }
    }
    is_refused(Percent(50), Percent(101), "over 100");
    is_refused(Size::Large(500), Size::Large(5), "another value");
    is_refused(Head(1, 5), Head(0, 5), "another value");
}
