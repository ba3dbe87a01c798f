//! Types that change or refuse a value as they read it.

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

    for format in FORMATS {
        let mut world = world_of(&[Peer(Link::Up)]);
        let bytes = format.save(&mut world);
        format.load(&mut world, &bytes).unwrap();
        assert!(world.read_storage::<Foreign<Peer>>().join().map(|it| &it.0.0).eq([&Link::Down]));
    }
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
