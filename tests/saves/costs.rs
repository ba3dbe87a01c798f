//! What saving and loading allocate.

use turnstile_ecs::prelude::*;

use crate::{
    formats::Format,
    game::{Gold, Height, Likes, Poison},
    meter::{Usage, measure},
};

fn world_of(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.declare_relation::<Likes>(|it| it.saved("likes"));
    let entities = world.spawn_batch((0..count).map(|n| (Height(n), Poison(n), Gold(n.into()))));
    (world, entities)
}

fn round_trip(format: Format, count: u32) -> Usage {
    let (mut world, mut later) = (world_of(count).0, world_of(0).0);
    measure(|| format.load(&mut later, &format.save(&mut world)).unwrap()).1
}

#[test]
fn ten_times_the_size_takes_ten_times_the_memory() {
    for format in [Format::Postcard, Format::Json] {
        let [small, large] = [1000, 10_000].map(|count| round_trip(format, count));
        assert!(
            large.bytes < 15 * small.bytes && large.calls < 11 * small.calls,
            "{small:?} {large:?}"
        );
    }
}

#[test]
fn the_binary_layout_allocates_nothing_for_a_row() {
    let [small, large] = [2000, 20_000].map(|count| round_trip(Format::Postcard, count));
    assert!(large.calls - small.calls < 200, "{small:?} {large:?}");
}

#[test]
fn chosen_entities_cost_the_same_in_any_world() {
    let [small, large] = [200, 20_000].map(|count| {
        let (mut world, all) = world_of(count);
        all.iter().for_each(|&it| world.insert_bundle(it, Link(Likes(1), all[0])).unwrap());
        let last = all[all.len() - 50..].iter().copied();
        Save::of_entities(&mut world, []).unwrap();
        let mut other = world_of(0).0;
        let carry_over = || {
            let bytes = Save::of_entities(&mut world, last).unwrap().to_bytes().unwrap();
            Load::merge(&mut other).skip_lost_links().from_bytes(&bytes).unwrap()
        };
        measure(carry_over).1
    });
    assert!(large.bytes < small.bytes + small.bytes / 4, "{small:?} {large:?}");
}

#[test]
fn a_large_file_is_no_larger_than_in_format_1() {
    // Format 1 had more than the bare values, which nothing can compress here.
    let (mut rng, mut world) = (fastrand::Rng::with_seed(1), World::new());
    world.declare::<Foreign<[f32; 3]>>(|it| it.saved("noise"));
    let noise = |_| Foreign([(); 3].map(|()| f32::from_bits(rng.u32(..))));
    world.spawn_batch((0..50_000).map(noise));
    let one_byte_for_each_word = 50_000 / 64;
    assert!(Format::Postcard.save(&mut world).len() <= 50_000 * 12 + one_byte_for_each_word);
}

#[test]
fn ten_times_the_types_take_ten_times_the_allocations() {
    let [few, many] = [30, 300].map(|types| {
        let mut world = World::new();
        for name in (0..types).map(|n| format!("costs:type{n}")) {
            world.define_component(&name, 0).unwrap();
            let entity = world.spawn(());
            world.insert_by_name(entity, &name, 1).unwrap();
        }
        let text = Format::Json.save(&mut world);
        measure(|| Format::Json.load(&mut world, &text).unwrap()).1
    });
    assert!(many.calls < 11 * few.calls && many.bytes < 15 * few.bytes, "{few:?} {many:?}");
}
