//! What an edit by name does to the fields that serde does not see.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{Value, prelude::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Texture(#[serde(skip)] u32, String);

#[derive(Component, Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved)]
struct Lens {
    #[serde(skip)]
    cache: u32,
    #[serde(default, skip_serializing)]
    secret: u32,
    zoom: f32,
    textures: Vec<Texture>,
}

fn lens(zoom: f32) -> Lens {
    Lens { cache: 5, secret: 6, zoom, textures: vec![Texture(7, "glass".into())] }
}

#[test]
fn the_rest_of_a_component_or_a_resource_stays() {
    let mut world = World::new();
    let camera = world.spawn(lens(2.0));
    world.insert(lens(2.0));
    world.reflect().set(camera, "Lens", "zoom", 3).unwrap();
    world.reflect().set_resource("Lens", "zoom", 4).unwrap();
    assert_eq!(world.read_storage().get(camera), Some(&lens(3.0)));
    assert_eq!(*world.fetch::<Lens>(), lens(4.0));
}

#[test]
fn a_portable_type_keeps_its_own_at_any_depth() {
    #[derive(Clone, Debug, PartialEq, Portable)]
    enum Track {
        Playing(#[serde(skip)] u32, u8),
    }
    #[derive(Component, Clone, Debug, PartialEq, Portable)]
    #[turnstile(saved)]
    struct Speaker {
        track: Track,
        listeners: Vec<Entity>,
    }
    let mut world = World::new();
    let speaker = |volume| Speaker { track: Track::Playing(9, volume), listeners: Vec::new() };
    let radio = world.spawn(speaker(1));
    world.reflect().set(radio, "Speaker", "track.0", 2).unwrap();
    assert_eq!(world.read_storage().get(radio), Some(&speaker(2)));
}

#[test]
fn what_does_not_fit_is_refused() {
    let mut world = World::new();
    let camera = world.spawn(lens(2.0));
    assert!(world.reflect().set(camera, "Lens", "zoom", 1e39).is_err());
    let fields = [("zoom", 1.into()), ("textures", Value::List(vec![])), ("secert", 1.into())];
    let errors = [
        world.reflect().set(camera, "Lens", "", Value::from_iter(fields.clone())).unwrap_err(),
        world.insert_by_name(camera, "Lens", Value::from_iter(fields)).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().contains("`secert`")));
    assert_eq!(world.read_storage().get(camera), Some(&lens(2.0)));
}

#[test]
fn an_edit_that_would_reset_a_nested_types_own_is_refused() {
    let mut world = World::new();
    let camera = world.spawn(lens(2.0));
    world.insert(lens(2.0));
    let errors = [
        world.reflect().set(camera, "Lens", "textures.0.0", "dust").unwrap_err(),
        world.reflect().set_resource("Lens", "textures.0.0", "dust").unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().contains("Derive `Portable`")));
    assert_eq!(world.read_storage().get(camera), Some(&lens(2.0)));

    // This one has nothing to lose, and its neighbour stays.
    world.component_mut::<Lens>(camera).unwrap().textures.push(Texture(0, "dust".into()));
    world.reflect().set(camera, "Lens", "textures.1.0", "rain").unwrap();
    let textures = [Texture(7, "glass".into()), Texture(0, "rain".into())];
    assert_eq!(world.component::<Lens>(camera).unwrap().textures, textures);
}

#[test]
fn items_keep_their_own_in_containers_and_when_they_move() {
    #[derive(Clone, Debug, PartialEq, Portable)]
    struct Voice(#[serde(skip)] u32, u8);
    #[derive(Component, Clone, Debug, PartialEq, Portable)]
    #[turnstile(saved)]
    struct Choir {
        list: Vec<Voice>,
        map: std::collections::HashMap<String, Option<Box<Voice>>>,
        pair: (u8, [Voice; 1]),
    }
    let choir = |list, pitch| Choir {
        list,
        map: [("alto".into(), Some(Voice(3, pitch).into())), ("bass".into(), None)].into(),
        pair: (0, [Voice(4, pitch)]),
    };
    let mut world = World::new();
    let it = world.spawn(choir(vec![Voice(1, 0), Voice(2, 0)], 0));
    for path in ["list.0.0", "map.alto.0", "pair.1.0.0"] {
        world.reflect().set(it, "Choir", path, 5).unwrap();
    }
    assert_eq!(world.read_storage().get(it), Some(&choir(vec![Voice(1, 5), Voice(2, 0)], 5)));
    let second = world.reflect().get(it, "Choir", "list.1").unwrap();
    world.reflect().set(it, "Choir", "list", Value::List(vec![second])).unwrap();
    assert_eq!(world.read_storage().get(it), Some(&choir(vec![Voice(2, 0)], 5)));
}
