//! Saves that meet a later version of the game, in which no version was raised.

use std::{collections::BTreeMap, fmt::Debug, net::IpAddr};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use turnstile_ecs::{LoadError, Value, prelude::*};

use crate::{
    formats::{FORMATS, Format, assert_says, json},
    values::world_of,
};

trait Data: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data
    for T
{
}

macro_rules! data {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

fn load_as<New: Data>(format: Format, old: &[impl Data]) -> Result<Vec<New>, LoadError> {
    let mut later = world_of::<New>(&[]);
    format.load(&mut later, &format.save(&mut world_of(old)))?;
    Ok(later.read_storage::<Foreign<New>>().join().map(|it| it.0.clone()).collect())
}

#[track_caller]
fn becomes<New: Data>(old: &[impl Data], new: &[New]) {
    FORMATS.into_iter().for_each(|it| assert_eq!(load_as::<New>(it, old).unwrap(), new, "{it:?}"));
}

#[track_caller]
fn is_refused<New: Data>(formats: &[Format], old: impl Data, word: &str) {
    for &format in formats {
        let outcome = load_as::<New>(format, std::slice::from_ref(&old));
        assert_says(outcome, &["component `odd` of entity 0v1", word, "`version`", "`migrate`"]);
    }
}

data! {
    struct Hero { hp: u32, gold: u32 }
    enum Gear { Sword, Shield(u8), Wand { charges: i16 } }
}

#[test]
fn fields_and_variants_go_by_name() {
    data! {
        struct Reordered { gold: u32, hp: u32 }
        struct Grown { #[serde(default)] level: u8, hp: u32, pet: Option<String>, gold: u32 }
        struct Renamed { #[serde(alias = "hp")] health: u64, gold: i32 }
        enum MoreGear { Bow, Wand { #[serde(default)] rare: bool, charges: i16 }, Shield(u8), Sword }
    }
    let hero = [Hero { hp: 10, gold: 5000 }];
    becomes(&hero, &[Reordered { gold: 5000, hp: 10 }]);
    becomes(&hero, &[Grown { level: 0, hp: 10, pet: None, gold: 5000 }]);
    becomes(&hero, &[Renamed { health: 10, gold: 5000 }]);
    becomes(
        &[vec![], vec![Gear::Sword, Gear::Shield(2), Gear::Wand { charges: -300 }]],
        &[
            vec![],
            vec![
                MoreGear::Sword,
                MoreGear::Shield(2),
                MoreGear::Wand { rare: false, charges: -300 },
            ],
        ],
    );

    // Whatever lies beside the change comes through too.
    let (at, value) =
        (IpAddr::from([10, 0, 0, 1]), Value::from_iter([("who", World::new().spawn(()))]));
    let map = BTreeMap::from([('é', Some(()))]);
    let rest = (at, value, map, u128::MAX, -1_i8, f32::MAX, 0.1_f64, "text".to_owned());
    becomes(&[(hero[0].clone(), rest.clone())], &[(Reordered { gold: 5000, hp: 10 }, rest)]);
}

#[test]
fn text_gives_an_f32_its_nearest_value() {
    // By way of an `f64`, the first of these is rounded twice, and ends at its neighbour.
    let floats = [7.038531e-26, f32::MAX, f32::MIN, f32::INFINITY, 1e-45, 0.1];
    becomes(&floats, &floats);
    for format in [Format::Json, Format::Ron] {
        assert_eq!(load_as::<f32>(format, &[7.038531e-26_f64, 0.1]).unwrap(), [7.038531e-26, 0.1]);
        assert_eq!(load_as::<f32>(format, &[-3, 16_777_216]).unwrap(), [-3.0, 16_777_216.0]);
    }
}

#[test]
fn a_tag_gains_its_first_field() {
    data! {
        struct Boss;
        struct Ranked { #[serde(default)] rank: u8, title: Option<String> }
        struct Unranked { rank: u8 }
    }
    becomes(&[Boss], &[Ranked { rank: 0, title: None }]);
    is_refused::<Unranked>(&FORMATS, Boss, "");
}

#[test]
fn a_changed_type_is_followed_through_many_runs() {
    data!(
        struct Reordered {
            gold: u32,
            hp: u32,
        }
    );
    let name = |n: u32| n.to_string().repeat(200);
    let old = Vec::from_iter((0..1000).map(|hp| (Hero { hp, gold: 7 }, name(hp))));
    let new = Vec::from_iter((0..1000).map(|hp| (Reordered { gold: 7, hp }, name(hp))));
    assert!(load_as::<(Reordered, String)>(Format::Postcard, &old).unwrap() == new);
}

#[test]
fn any_other_change_is_refused_with_the_remedy() {
    data! {
        struct Grown { hp: u32, gold: u32, mana: u32 }
        struct Shrunk { hp: u32 }
        struct Narrowed { hp: u8, gold: u8 }
        enum LessGear { Sword }
    }
    let hero = Hero { hp: 10, gold: 5000 };
    is_refused::<Grown>(&FORMATS, hero.clone(), "`mana`");
    is_refused::<Shrunk>(&FORMATS, hero.clone(), "`gold`");
    is_refused::<Narrowed>(&FORMATS, hero, "");
    is_refused::<LessGear>(&FORMATS, Gear::Shield(1), "`Shield`");
    is_refused::<u32>(&FORMATS, -5_i32, "");
    is_refused::<Vec<f32>>(&FORMATS, vec![1e300_f64], "f32");
    // Text does not say how precise a number was, and JSON lets a list stand for a struct.
    is_refused::<f32>(&[Format::Postcard], 0.1_f64, "0.1");
    is_refused::<Hero>(&[Format::Postcard, Format::Ron], (1_u32, 2_u32), "");
}

#[test]
fn a_stray_field_is_found_where_serde_buffers_it() {
    data! {
        #[serde(tag = "type")]
        enum Spell { Bolt { #[serde(alias = "might")] power: Option<u8>, aim: Option<Aim> } }
        struct Aim { #[serde(default, skip_serializing_if = "BTreeMap::is_empty")] bias: BTreeMap<String, u8> }
        struct Flat { #[serde(flatten)] hero: Hero, title: Option<String> }
        #[serde(untagged)]
        enum Loot { Chest { gold: Option<u8> } }
    }
    fn load<T: Data>(text: &str) -> Result<(), LoadError> {
        let text = json(&format!(r#""0v1": {{"odd": {text}}}"#), "");
        Format::Json.load(&mut world_of::<T>(&[]), &text).map(drop)
    }
    load::<Spell>(r#"{"type": "Bolt", "might": 1, "aim": {"bias": {}}}"#).unwrap();
    load::<Spell>(r#"{"type": "Bolt", "aim": {"bias": {"left": 1}}}"#).unwrap();
    assert_says(load::<Spell>(r#"{"type": "Bolt", "powr": 1}"#), &["`powr`"]);
    assert_says(load::<Spell>(r#"{"type": "Bolt", "aim": {"bais": {"left": 1}}}"#), &["`bais`"]);
    assert_says(load::<Flat>(r#"{"hp": 1, "gold": 2, "titel": "Sir"}"#), &["`titel`"]);
    assert_says(load::<Loot>(r#"{"glod": 2}"#), &["`glod`"]);

    data!(
        #[serde(tag = "type")]
        enum Plainer {
            Bolt { power: Option<u8> },
        }
    );
    is_refused::<Plainer>(&FORMATS, Spell::Bolt { power: None, aim: None }, "`aim`");
}

#[test]
fn a_run_time_type_follows_its_template() {
    let world_with = |template: &[(&str, i32)]| {
        let mut world = World::new();
        world.define_component("mod:Burning", Value::from_iter(template.to_vec())).unwrap();
        world
    };
    let mut old = world_with(&[("damage", 0), ("turns", 0)]);
    let orc = old.spawn(());
    old.insert_by_name(orc, "mod:Burning", Value::from_iter([("damage", 5)])).unwrap();
    for format in FORMATS {
        let (bytes, mut new) = (format.save(&mut old), world_with(&[("heat", 7), ("damage", 0)]));
        assert_says(format.load(&mut new, &bytes), &["`mod:Burning`", "0v1", "`turns`"]);
        let save = format.read(&turnstile_ecs::Decoder::of(&mut new), &bytes).unwrap();
        let report = Load::in_place(&mut new, []).skip_unknown().from_save(save).unwrap();
        assert_eq!(report.skipped, ["field `turns` of component `mod:Burning`"]);
        let found = new.reflect().get(orc, "mod:Burning", "").unwrap();
        assert_eq!(found, Value::from_iter([("heat", 7), ("damage", 5)]));
    }
    old.reflect().write("mod:Burning").unwrap().get_mut(orc).unwrap().0 = "out".into();
    assert_says(Save::of(&mut old, []).unwrap().to_bytes(), &["`mod:Burning`", "0v1", "template"]);
}

#[test]
fn a_local_that_no_system_would_take_is_an_error_or_is_reported() {
    fn count(mut frames: Local<u32>) {
        *frames += 1;
    }
    let schedule =
        |label| Schedule::builder().add(Stage::Update, count.label(label)).build().unwrap();
    let (mut world, mut old) = (World::new(), schedule("count"));
    old.run(&mut world).unwrap();
    let bytes = Save::of(&mut world, [&mut old]).unwrap().to_bytes().unwrap();

    let without = Schedule::builder().add(Stage::Update, (|| ()).label("count")).build().unwrap();
    for mut new in [schedule("tally"), without] {
        let mut later = World::new();
        let outcome = Load::in_place(&mut later, [&mut new]).from_bytes(&bytes);
        assert_says(outcome, &["local `u32` of the system `count`", "`label`", "`skip_unknown`"]);
        let report =
            Load::in_place(&mut later, [&mut new]).skip_unknown().from_bytes(&bytes).unwrap();
        assert!(matches!(&report.skipped[..], [only] if only.contains("`count`")));
    }
    assert_says(
        Load::in_place(&mut World::new(), []).from_bytes(&bytes),
        &["`count`", "schedules"],
    );
    Load::merge(&mut World::new()).from_bytes(&bytes).unwrap();
}
