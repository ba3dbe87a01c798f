//! Copies of a template, and the same entities from bundles.

use bench_kit::{
    Routine,
    work::{BATCH, Prefab},
};
use turnstile_ecs::prelude::*;

/// The one that each copy overrides.
#[derive(Component, Clone, Debug, PartialEq)]
struct Place([f32; 2]);

#[derive(Component, Clone, Debug, PartialEq)]
struct Speed([f32; 2]);

#[derive(Component, Clone, Debug, PartialEq)]
struct Size([f32; 2]);

#[derive(Component, Clone, Debug, PartialEq)]
struct Tint([f32; 2]);

const CHILDREN: usize = 3;

fn place(number: usize) -> Place {
    Place([number as f32; 2])
}

fn single(number: usize) -> (Place, Speed, Size, Tint) {
    (place(number), Speed([1.0; 2]), Size([2.0; 2]), Tint([3.0; 2]))
}

fn tree(number: usize) -> impl Bundle {
    (single(number), Children([0; CHILDREN].map(single)))
}

/// So many make [`BATCH`] entities.
fn copies(prefab: Prefab) -> usize {
    match prefab {
        Prefab::Single => BATCH,
        Prefab::Tree => BATCH / (1 + CHILDREN),
    }
}

pub fn instantiate(prefab: Prefab) -> Routine {
    checked(prefab, move |world, template| {
        world.instantiate_batch(template, (0..copies(prefab)).map(place)).unwrap()
    })
}

pub fn spawn(prefab: Prefab) -> Routine {
    checked(prefab, move |world, _| match prefab {
        Prefab::Single => world.spawn_batch((0..copies(prefab)).map(single)),
        Prefab::Tree => world.spawn_batch((0..copies(prefab)).map(tree)),
    })
}

fn with_template(prefab: Prefab) -> (World, Entity) {
    let mut world = World::new();
    let template = match prefab {
        Prefab::Single => world.spawn(single(0)),
        Prefab::Tree => world.spawn(tree(0)),
    };
    world.set_dormant(template, true).unwrap();
    (world, template)
}

/// Both contestants start from a world with the template, and must end with the same entities.
fn checked(prefab: Prefab, fill: impl Fn(&mut World, Entity) -> Vec<Entity> + 'static) -> Routine {
    let (mut world, template) = with_template(prefab);
    let roots = fill(&mut world, template);
    assert_eq!(world.entities().join().count(), BATCH);
    assert_eq!(roots.len(), copies(prefab));
    for (number, root) in roots.into_iter().enumerate() {
        let children: Vec<_> = world.links::<ChildOf>().sources(root).collect();
        assert_eq!(children.len(), if prefab == Prefab::Tree { CHILDREN } else { 0 });
        assert_eq!(world.remove_bundle(root), Some(single(number)));
        for child in children {
            assert_eq!(world.remove_bundle(child), Some(single(0)));
        }
    }
    Routine::fresh(
        move || with_template(prefab),
        move |(world, template)| _ = fill(world, *template),
    )
}
