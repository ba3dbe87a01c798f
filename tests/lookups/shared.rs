//! A shared storage behaves as a plain one does, and holds each value once.

use std::{collections::BTreeSet, hash::Hash, sync::Arc};

use turnstile_ecs::{ChangeReader, SharedStorage, prelude::*, storage::Shared};

use crate::{support::*, writes::*};

const VALUES: usize = 6;

/// The `Arc` counts its copies. There are only two hashes, so that values collide.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Value(Arc<usize>);

impl Hash for Value {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (*self.0 % 2).hash(state);
    }
}

macro_rules! components {
    ($($name:ident: $storage:ty,)*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        struct $name(Value);

        impl Component for $name {
            type Storage = $storage;
        }
    )*};
}

components! {
    Plain: VecStorage<Self>,
    Bare: SharedStorage<Self>,
    Wrapped: WatchedStorage<Self, SharedStorage<Self>>,
}

fn agrees_with_a_plain_storage<T>(new: fn(Value) -> T, number: fn(&T) -> usize)
where
    T: Sample<Storage: Shared<T> + Default> + Eq + Hash,
{
    for seed in 0..3 {
        let values: [_; VALUES] = std::array::from_fn(Arc::new);
        let value = |number: usize| new(Value(values[number].clone()));
        let plain = |number: usize| Plain(Value(Arc::new(number)));
        let (mut rng, mut world, mut model) =
            (fastrand::Rng::with_seed(seed), World::new(), World::new());
        world.spawn_batch((0..150).map(|_| value(0)));
        model.spawn_batch((0..150).map(|_| plain(0)));
        for _ in 0..200 {
            let (chosen, next) = (choose(&world, &mut rng, 100), rng.usize(..VALUES));
            write(&mut model, &mut rng.clone(), &chosen, plain(next));
            write(&mut world, &mut rng, &chosen, value(next));

            let (storage, plains) = (world.read_storage::<T>(), model.read_storage::<Plain>());
            let expected: Vec<_> =
                (&model.entities(), &plains).join().map(|(e, it)| (e, *it.0.0)).collect();
            let found = contents::<T>(&world).into_iter().map(|(e, it)| (e, number(&it)));
            assert!(found.eq(expected.iter().copied()));

            let stored: BTreeSet<_> =
                plains.join().chain(plains.disabled().join()).map(|it| *it.0.0).collect();
            let holders = |wanted| -> Vec<_> {
                expected.iter().filter(|it| it.1 == wanted).map(|it| it.0).collect()
            };
            for (number, copies) in values.iter().enumerate() {
                assert_eq!(Arc::strong_count(copies) - 1, usize::from(stored.contains(&number)));
                assert_finds(&world, storage.with_value(&value(number)), &holders(number));
            }
            let mut met = BTreeSet::new();
            let firsts = expected.iter().map(|it| it.1).filter(|&number| met.insert(number));
            let batches = storage.by_value().map(|(it, all)| (number(it), all.iter().collect()));
            assert!(batches.eq(firsts.map(|number| (number, holders(number)))));
        }
        drop(world);
        assert!(values.iter().all(|copies| Arc::strong_count(copies) == 1));
    }
}

#[test]
fn alone_it_agrees_with_a_plain_storage() {
    agrees_with_a_plain_storage(Bare, |it| *it.0.0);
}

#[test]
fn watched_it_agrees_with_a_plain_storage() {
    agrees_with_a_plain_storage(Wrapped, |it| *it.0.0);
}

#[test]
fn only_a_write_counts_as_a_change_and_only_for_its_entity() {
    let (mut world, mut reader) = (World::new(), ChangeReader::<Wrapped>::default());
    let [read, written, _] = [(); 3].map(|()| world.spawn(Wrapped(Value(Arc::new(0)))));
    reader.read(&world.read_storage());
    let mut storage = world.write_storage::<Wrapped>();
    assert_eq!(*storage.get_mut(read).unwrap().0.0, 0);
    storage.get_mut(written).unwrap().0 = Value(Arc::new(1));
    assert!(storage.join().map(|it| *it.0.0).eq([0, 1, 0]));
    drop(storage);
    assert!(reader.read(&world.read_storage()).changed.mask().join().eq([written.id()]));
}

#[test]
fn many_holders_of_a_large_value_take_little_memory() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[storage(SharedStorage)]
    struct Texture([u8; 1024]);

    let mut world = World::new();
    world.spawn_batch((0..5000).map(|n| Texture([(n % 3) as u8; 1024])));
    assert!(report(&world, "Texture").bytes.unwrap() < 5000 * 10);
}
