//! Values that postcard cannot hold, and errors that it would not tell.

use std::{collections::BTreeMap, fmt::Debug};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use turnstile_ecs::prelude::*;

use crate::formats::{FORMATS, Format, assert_says};

pub fn world_of<T>(values: &[T]) -> World
where
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let mut world = World::new();
    world.declare::<Foreign<T>>(|it| it.saved("odd"));
    world.spawn_batch(values.iter().cloned().map(Foreign));
    world
}

#[track_caller]
fn needs_a_description<T>(values: [T; 2], owner: &str, cause: &str)
where
    T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let mut world = world_of(&values);
    let save = Save::of(&mut world, []).unwrap();
    assert_says(save.to_bytes(), &["`odd`", owner, cause, "self_describing"]);
    assert_says(rmp_serde::to_vec(&save), &["`odd`", owner, cause]);
    assert!(postcard::to_allocvec(&save.self_describing()).is_err());
    for format in [Format::Json, Format::SelfDescribingMessagePack] {
        let mut later = world_of::<T>(&[]);
        format.load(&mut later, &format.save(&mut world)).unwrap();
        assert!(later.read_storage::<Foreign<T>>().join().map(|it| &it.0).eq(&values));
    }
}

#[test]
fn what_postcard_would_not_give_back_is_refused_at_the_save() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Terse {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    }
    needs_a_description([None, Some(Untagged::Number(1))], "1v1", "untagged");
    needs_a_description(
        [(); 2].map(|()| Flat { rest: [("a".into(), 1)].into() }),
        "0v1",
        "flatten",
    );
    needs_a_description([vec![1], vec![]].map(|items| Terse { items }), "1v1", "`items`");
}

#[test]
fn a_skipped_field_without_a_name_is_refused_at_the_save() {
    fn is_zero(number: &u8) -> bool {
        *number == 0
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Pair(u8, #[serde(default, skip_serializing_if = "is_zero")] u8);
    #[derive(Clone, Serialize, Deserialize)]
    enum Choice {
        Pair(u8, #[serde(default, skip_serializing_if = "is_zero")] u8),
    }
    for mut world in
        [world_of(&[Pair(1, 2), Pair(1, 0)]), world_of(&[Choice::Pair(1, 2), Choice::Pair(1, 0)])]
    {
        assert_says(Save::of(&mut world, []).unwrap().to_bytes(), &["`odd`", "1v1", "read back"]);
    }
}

#[test]
fn a_variant_that_would_load_as_another_is_refused_at_the_save() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Door {
        Shut,
        #[serde(skip)]
        _Swinging,
        Open,
        Broken,
    }
    needs_a_description([Door::Shut, Door::Open], "1v1", "`#[serde(skip)]` variants last");
}

#[test]
fn a_type_may_choose_to_load_as_another_variant() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Link {
        Down,
        Up,
    }
    fn down<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Link, D::Error> {
        Link::deserialize(from).map(|_| Link::Down)
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Peer(#[serde(deserialize_with = "down")] Link);

    let mut world = world_of(&[Peer(Link::Up)]);
    let bytes = Format::Postcard.save(&mut world);
    Format::Postcard.load(&mut world, &bytes).unwrap();
    assert!(world.read_storage::<Foreign<Peer>>().join().map(|it| &it.0.0).eq([&Link::Down]));
}

#[test]
fn an_error_names_the_entity_the_type_and_the_cause_in_every_format() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(try_from = "u8")]
    struct Percent(u8);

    impl TryFrom<u8> for Percent {
        type Error = String;

        fn try_from(number: u8) -> Result<Self, String> {
            if number > 100 { Err(format!("{number} is too much")) } else { Ok(Self(number)) }
        }
    }

    for format in FORMATS {
        let bytes = format.save(&mut world_of(&[vec![3_u8], vec![4, 200]]));
        let outcome = format.load(&mut world_of::<Vec<Percent>>(&[]), &bytes);
        assert_says(outcome, &["component `odd` of entity 1v1", "200 is too much"]);
    }
    let bytes = Format::Postcard.save(&mut world_of(&[(1_u8, 2_u8)]));
    assert_says(Format::Postcard.load(&mut world_of::<u8>(&[]), &bytes), &["`odd`", "changed"]);
}
