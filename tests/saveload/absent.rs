//! A save warns of each type that will load as absent, and of no other.

use std::{any::type_name, convert::Infallible, marker::PhantomData};

use log::Level;
use serde::{Deserialize, Serialize};
use turnstile_ecs::{
    Component, ConvertSaveload, Entity, World,
    saveload::*,
    specs::Builder,
    storage::{PagedStorage, WriteStorage},
    world::WorldExt,
};

use crate::{game::*, logged::logged};

#[derive(Clone, Component, Serialize, Deserialize)]
struct Tag;

#[derive(Clone, Component, Serialize, Deserialize)]
struct Newtype<T: Send + Sync + 'static>(T);

fn world_for<C: Component<Storage: Default>>() -> World {
    let mut world = empty_world();
    world.register::<C>();
    world
}

/// Checks the warnings against what really loads. Returns the formats that lose the component.
#[track_caller]
fn losing<C>(make: impl Fn() -> C) -> Vec<Format>
where
    C: Component<Storage = PagedStorage<C>> + ConvertSaveload<Mark, Error = Infallible>,
    C: Send + Sync,
{
    let mut world = world_for::<C>();
    for _ in 0..3 {
        world.create_entity().with(make()).marked::<Mark>().build();
    }
    let loses = |format: &Format| {
        let save = || save_from(&(world.read_storage::<C>(),), &world, *format).unwrap();
        let ((bytes, warnings), copy) = (logged(Level::Warn, save), world_for::<C>());
        load_into(&mut (copy.write_storage::<C>(),), &copy, *format, &bytes).unwrap();
        let is_lost = copy.read_storage::<C>().is_empty();
        assert_eq!(warnings.len(), usize::from(is_lost), "{format:?}: {warnings:?}");
        for warning in warnings {
            assert_mentions(&warning, &[type_name::<C>(), "will be missing", "or save with"]);
        }
        is_lost
    };
    FORMATS.into_iter().filter(loses).collect()
}

const JSON_AND_MESSAGE_PACK: [Format; 2] = [Format::Json, Format::MessagePack];

#[test]
fn unit_structs() {
    // MessagePack writes them as empty lists.
    assert_eq!(losing(|| Tag), [Format::Json]);
    assert_eq!(losing(|| Newtype(PhantomData::<u8>)), [Format::Json]);
}

#[test]
fn wrappers_of_nothing() {
    #[derive(Clone, Component, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Transparent {
        value: Option<u8>,
    }

    #[derive(Component, ConvertSaveload)]
    struct Target(Option<Entity>);

    #[derive(Clone, Component, Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);

    assert_eq!(losing(|| Chain(Some(Box::new(Chain(None))))), JSON_AND_MESSAGE_PACK);
    assert_eq!(losing(|| Newtype(None::<u8>)), JSON_AND_MESSAGE_PACK);
    assert_eq!(losing(|| Newtype(Some(Box::new(Newtype(()))))), JSON_AND_MESSAGE_PACK);
    assert_eq!(losing(|| Transparent { value: None }), JSON_AND_MESSAGE_PACK);
    assert_eq!(losing(|| Target(None)), JSON_AND_MESSAGE_PACK);
}

#[test]
fn numbers_that_json_lacks() {
    assert_eq!(losing(|| Newtype(f32::NAN)), [Format::Json]);
    assert_eq!(losing(|| Newtype(f64::INFINITY)), [Format::Json]);
}

#[test]
fn the_remedies_work_and_other_values_are_quiet() {
    #[derive(Clone, Component, Serialize, Deserialize)]
    struct Braced {}

    #[derive(Clone, Component, Serialize, Deserialize)]
    struct Named {
        value: Option<u8>,
    }

    assert_eq!(losing(|| Braced {}), []);
    assert_eq!(losing(|| Named { value: None }), []);
    assert_eq!(losing(|| Newtype(Some(1.5_f32))), []);
    assert_eq!(losing(|| Newtype(vec![None::<u8>])), []);
    assert_eq!(losing(|| Newtype(Ok::<(), ()>(()))), []);
    // Its form depends on whether the format is for people.
    assert_eq!(losing(|| Newtype(std::net::Ipv4Addr::LOCALHOST)), []);
}

#[test]
fn each_save_warns_once_for_each_type() {
    type Both<'a> = (WriteStorage<'a, Tag>, WriteStorage<'a, Newtype<Option<u8>>>);
    let mut world = empty_world();
    world.setup::<Both>();
    for value in [Some(1_u8), None, None] {
        world.create_entity().with(Tag).with(Newtype(value)).marked::<Mark>().build();
    }
    let plain = || drop(save_from(&world.system_data::<Both>(), &world, Format::Json));
    let recursive = || {
        SerializeComponents::<Infallible, Mark>::serialize_recursive(
            &world.system_data::<Both>(),
            &world.entities(),
            &mut world.write_storage(),
            &mut world.write_resource::<Allocator>(),
            serde_json::value::Serializer,
        )
        .unwrap();
    };
    for ((), warnings) in [logged(Level::Warn, plain), logged(Level::Warn, recursive)] {
        assert_eq!(warnings.len(), 2);
        assert_mentions(&warnings[0], &["absent::Tag`", "JSON", "`struct Tag {}`"]);
        assert_mentions(&warnings[1], &["absent::Newtype<", "`None`", "a named field"]);
    }
}
