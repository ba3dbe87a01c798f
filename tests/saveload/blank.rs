//! Components that JSON or MessagePack would write as they write an absent one.

use std::{convert::Infallible, fmt::Debug, marker::PhantomData};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use turnstile_ecs::{
    Component, ConvertSaveload, Entity, World, join::Join, saveload::*, specs::Builder,
    storage::PagedStorage, world::WorldExt,
};

use crate::game::*;

#[derive(Clone, Debug, Component, Serialize, Deserialize)]
struct Tag;

#[derive(Clone, Debug, Component, Serialize, Deserialize)]
struct Newtype<T: Send + Sync + 'static>(T);

fn world_for<C: Component<Storage: Default>>() -> World {
    let mut world = empty_world();
    world.register::<C>();
    world
}

/// Of an entity that has the component, and one that has not.
fn saved<C>(component: C, format: Format) -> Vec<u8>
where
    C: Component<Storage = PagedStorage<C>> + ConvertSaveload<Mark, Error = Infallible>,
    C: Send + Sync,
{
    let mut world = world_for::<C>();
    world.create_entity().with(component).marked::<Mark>().build();
    world.create_entity().marked::<Mark>().build();
    save_from(&(world.read_storage::<C>(),), &world, format).unwrap()
}

#[track_caller]
fn survives<C>(make: impl Fn() -> C)
where
    C: Component<Storage = PagedStorage<C>> + ConvertSaveload<Mark, Error = Infallible>,
    C: Debug + Send + Sync,
{
    for format in FORMATS {
        let copy = world_for::<C>();
        load_into(&mut (copy.write_storage::<C>(),), &copy, format, &saved(make(), format))
            .unwrap();
        let found = format!("{:?}", Vec::from_iter(copy.read_storage::<C>().join()));
        assert_eq!(found, format!("{:?}", [make()]), "{format:?}");
    }
}

#[test]
fn each_survives_in_every_format() {
    #[derive(Clone, Debug, Component, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Transparent {
        value: Option<u8>,
    }
    #[derive(Debug, Component, ConvertSaveload)]
    struct Target(Option<Entity>);
    #[derive(Clone, Debug, Component, Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);

    survives(|| Tag);
    survives(|| Newtype(PhantomData::<u8>));
    survives(|| Chain(Some(Box::new(Chain(None)))));
    survives(|| Newtype(Some(Box::new(Newtype(())))));
    survives(|| Transparent { value: None });
    survives(|| Target(None));
    survives(|| Newtype(f32::NAN));
    survives(|| Newtype(Some(f64::NEG_INFINITY)));
    survives(|| Newtype(Ok::<(), ()>(())));
}

/// Whether the bytes are those that specs writes.
fn is_as_in_specs<C>(component: C, format: Format) -> bool
where
    C: Component<Storage = PagedStorage<C>> + Clone + Serialize + DeserializeOwned + Send + Sync,
{
    #[derive(Serialize)]
    struct Number(u64, #[serde(skip)] ());

    let records = [(0, Some(component.clone())), (1, None)]
        .map(|(number, it)| EntityData { marker: Number(number, ()), components: (it,) });
    let records = &records[..];
    let plain = match format {
        Format::Json => serde_json::to_vec(records).unwrap(),
        Format::Ron => ron::to_string(records).unwrap().into_bytes(),
        Format::MessagePack => rmp_serde::to_vec(records).unwrap(),
        Format::Bincode => bincode::serialize(records).unwrap(),
        Format::Postcard => postcard::to_allocvec(records).unwrap(),
    };
    saved(component, format) == plain
}

#[test]
fn other_bytes_stay_as_specs_writes_them() {
    for format in FORMATS {
        let is_positional = matches!(format, Format::Bincode | Format::Postcard);
        assert_eq!(is_as_in_specs(Tag, format), format != Format::Json, "{format:?}");
        assert_eq!(is_as_in_specs(Newtype(None::<u8>), format), is_positional, "{format:?}");
        assert!(is_as_in_specs(Newtype(Some(1.5_f32)), format), "{format:?}");
        assert!(is_as_in_specs(Newtype(vec![None::<u8>]), format), "{format:?}");
    }
}
