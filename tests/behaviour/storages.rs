//! What particular storages promise, and access to several entities at once.

use turnstile_ecs::{ChangeReader, prelude::*, storage::GetManyError};

use crate::support::{A, B, Hp};

#[test]
fn sorting_a_dense_storage_orders_its_slice_and_keeps_each_owner() {
    let mut world = World::new();
    let mut all: Vec<_> = world.create_iter().take(300).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut all);
    all.iter().for_each(|&entity| world.insert_bundle(entity, B(entity.id())).unwrap());
    let mut b = world.write_storage::<B>();
    b.disable(all[0]);
    b.sort();
    b.enable(all[0]);
    assert!(b.as_slice().iter().map(|b| b.0).eq(0..300));
    assert!(all.iter().all(|&entity| b.get(entity) == Some(&B(entity.id()))));
}

#[test]
fn several_distinct_entities_can_be_written_at_once() {
    let (mut world, mut reader) = (World::new(), ChangeReader::<Hp>::default());
    let [x, y, z, off] = [1, 2, 3, 4].map(|hp| world.spawn(Hp(hp)));
    let lacking = world.spawn(A(0));
    let mut hp = world.write_storage::<Hp>();
    hp.disable(off);
    reader.read(&hp);

    let [mut first, second, mut third] = hp.get_many_mut([z, y, x]).unwrap();
    (first.0, third.0) = (third.0 + second.0 * 10, first.0);
    assert!(hp.join().map(|hp| hp.0).eq([3, 2, 21]));
    assert!(reader.read(&hp).changed.mask().join().eq([x.id(), z.id()]));
    assert_eq!(hp.get_many_mut([x, y, x]).err(), Some(GetManyError::Repeated(x)));
    assert_eq!(hp.get_many_mut([x, off]).err(), Some(GetManyError::Missing(off)));
    assert_eq!(hp.get_many_mut([lacking]).err(), Some(GetManyError::Missing(lacking)));
}

#[test]
fn each_pair_of_a_join_is_visited_once() {
    let mut world = World::new();
    world.spawn_batch((0..4).map(|n| (A(n), B(0))));
    world.spawn(A(9));
    let (a, mut b) = world.system_data::<(ReadStorage<A>, WriteStorage<B>)>();
    let mut pairs = Vec::new();
    (&a, &mut b).join().for_each_pair(|(x, x_sum), (y, y_sum)| {
        pairs.push((x.0, y.0));
        (x_sum.0, y_sum.0) = (x_sum.0 + y.0, y_sum.0 + x.0);
    });
    assert_eq!(pairs, [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]);
    assert!(b.join().map(|b| b.0).eq([6, 5, 4, 3]));
}

#[test]
fn a_deletion_reaches_every_storage_among_more_types_than_a_word_has_bits() {
    #[derive(Component)]
    #[storage(NullStorage)]
    struct Tag<const ROW: u8, const COLUMN: u8>;

    #[rustfmt::skip]
    fn row<const R: u8>() -> impl Bundle {
        (Tag::<R, 0>, Tag::<R, 1>, Tag::<R, 2>, Tag::<R, 3>, Tag::<R, 4>, Tag::<R, 5>, Tag::<R, 6>,
         Tag::<R, 7>, Tag::<R, 8>, Tag::<R, 9>, Tag::<R, 10>)
    }

    let mut world = World::new();
    let entity = world.spawn((row::<0>(), row::<1>(), row::<2>()));
    world.insert_bundle(entity, (row::<3>(), row::<4>(), row::<5>())).unwrap();
    assert_eq!(world.components_of(entity).unwrap().len(), 66);
    world.delete_entity(entity).unwrap();
    assert!(world.inspect().storages.iter().all(|storage| storage.count == 0));
}
