use turnstile_ecs::prelude::*;

use crate::{log, schedule};

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Layer(i32);

#[derive(Component, Debug, PartialEq)]
#[storage(WatchedStorage)]
struct Sprite(u64);

#[test]
fn single_tells_none_from_several() {
    let mut world = World::new();
    let find = |layers: ReadStorage<Layer>| layers.join().single().cloned();
    assert!(world.run(find).unwrap_err().to_string().contains("one match, and has none"));
    world.spawn(Layer(4));
    world.run(|mut layers: WriteStorage<Layer>| (&mut layers).join().single().unwrap().0 += 1);
    assert_eq!(world.run(find), Ok(Layer(5)));
    world.spawn_batch([Layer(1), Layer(2)]);
    let error = world.run(find).unwrap_err();
    assert_eq!(error.matches, 3);
    assert!(error.to_string().contains("Layer` was to have one match, and has 3"), "{error}");
}

#[test]
fn a_sorted_index_joins_in_the_order_of_its_keys() {
    fn draw(layers: ReadStorage<Layer>, mut sprites: WriteStorage<Sprite>) -> Vec<u64> {
        let by_layer = layers.sorted_index::<Layer>();
        let mut shown: Vec<_> = by_layer.join_in_order(&mut sprites).collect();
        shown.iter_mut().for_each(|sprite| sprite.0 += 1000);
        shown.iter().map(|sprite| sprite.0 % 1000).collect()
    }

    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(|n| (Layer(n * 7 % 5), Sprite(n as u64))));
    world.spawn(Layer(0));
    world.spawn(Sprite(999));
    let mut expected = Vec::from_iter(0..200);
    expected.sort_by_key(|n| n * 7 % 5);
    assert_eq!(world.run(draw), expected);

    world.component_mut::<Layer>(all[0]).unwrap().0 = 9;
    expected.rotate_left(1);
    assert_eq!(world.run(draw), expected);
}

#[test]
fn an_equal_value_is_no_change() {
    let cap = |mut sprites: WriteStorage<Sprite>| {
        (&mut sprites).join().for_each(|mut sprite| _ = sprite.set_if_different(Sprite(1)));
    };
    let count = |changed: Changed<Sprite>, mut log: Write<Vec<u64>>| {
        log.push(changed.join().count() as u64)
    };
    let (mut world, mut game) = (World::new(), schedule(Stage::Update, (cap, count).in_order()));
    let all = world.spawn_batch([Sprite(1), Sprite(2)]);
    (0..2).for_each(|_| game.run(&mut world).unwrap());
    assert!(world.component_mut::<Sprite>(all[0]).unwrap().set_if_different(Sprite(5)));
    game.run(&mut world).unwrap();
    assert_eq!(log(&world), [2, 0, 1]);
}

#[test]
fn one_component_is_absent_for_a_dead_entity_or_an_unknown_type() {
    let mut world = World::new();
    let old = world.spawn(Layer(1));
    assert!(
        world.component::<Sprite>(old).is_none() && world.component_mut::<Sprite>(old).is_none()
    );
    world.delete_entity(old).unwrap();
    let new = world.spawn(Layer(2));
    assert!(world.component::<Layer>(old).is_none() && world.component_mut::<Layer>(old).is_none());
    assert_eq!(*world.component::<Layer>(new).unwrap(), Layer(2));
}
