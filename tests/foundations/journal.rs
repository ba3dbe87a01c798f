//! A reader rebuilds each storage, and the entities, from what the journal tells it.

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::{AssertUnwindSafe, catch_unwind},
};

use turnstile_ecs::{JournalReader, prelude::*, specs::AccessMut, storage::Touched};

use crate::{samples::*, support::*};

fn words(touched: &Touched) -> BTreeSet<u32> {
    touched.words().map(|word| word.start / WORD).collect()
}

#[derive(Default)]
struct Mirror {
    readers: [JournalReader; 2],
    values: BTreeMap<u32, u32>,
    entities: BTreeMap<u32, Entity>,
}

impl Mirror {
    /// Returns the words of which the storage's journal told.
    fn refresh<T: Sample>(&mut self, world: &World) -> BTreeSet<u32> {
        let (storage, entities) = (world.read_storage::<T>(), world.entities());
        let touched = self.readers[1].read(&entities);
        let told = words(touched);
        self.entities.retain(|index, _| !told.contains(&(index / WORD)));
        self.entities.extend((touched, &entities).join().map(|((), e)| (e.id(), e)));
        assert!(self.entities.values().copied().eq(entities.join()));

        let touched = self.readers[0].read(&storage);
        let told = words(touched);
        let reshaped: BTreeSet<_> =
            touched.reshaped_words().map(|word| word.start / WORD).collect();
        assert!(reshaped.is_subset(&told));
        let members: BitSet = self.values.keys().copied().collect();
        assert!((&members ^ storage.mask()).join().all(|index| reshaped.contains(&(index / WORD))));
        self.values.retain(|index, _| !told.contains(&(index / WORD)));
        let rows = (touched, storage.mask(), &storage).join();
        self.values.extend(rows.map(|((), index, item)| (index, item.value())));
        let rows = (storage.mask(), &storage).join().map(|(index, item)| (index, item.value()));
        assert!(rows.eq(self.values.clone()));
        told
    }
}

const WAYS: u32 = 22;

/// Writes to nothing but `chosen`, and to what it spawns. The last way clears the storage.
fn write<T: Sample>(world: &mut World, way: u32, chosen: &[Entity], value: u32) {
    let new = || T::new(value);
    let mask: BitSet = chosen.iter().map(|entity| entity.id()).collect();
    let each = chosen.iter().copied();
    if way < 12 {
        let (mut storage, entities) = (world.write_storage::<T>(), world.entities());
        return match way {
            0 => each.for_each(|e| drop(storage.insert(e, new()))),
            1 => each.for_each(|e| drop(storage.remove(e))),
            2 => each.for_each(|e| _ = storage.get_mut(e).map(|mut it| *it.access_mut() = new())),
            3 => (&mask, &mut storage).lend_join().for_each(|(_, mut it)| *it.access_mut() = new()),
            4 => {
                let mut join = (&mut storage).lend_join();
                for e in each {
                    _ = join.get(e, &entities).map(|mut it| *it.access_mut() = new());
                }
            }
            5 => (&mask, (&mut storage).maybe()).lend_join().for_each(|(_, item)| {
                _ = item.map(|mut it| *it.access_mut() = new());
            }),
            6 => (&mask, &mut storage.restrict_mut()).lend_join().for_each(|(_, mut item)| {
                *item.get_mut().access_mut() = new();
                _ = item.get_other_mut(chosen[0]).map(|mut it| *it.access_mut() = new());
            }),
            7 => (&mask, storage.entries()).lend_join().for_each(|(_, it)| drop(it.replace(new()))),
            8 => each
                .for_each(|e| *storage.entry(e).unwrap().or_insert_with(new).access_mut() = new()),
            9 => (&mask, storage.drain()).join().for_each(drop),
            10 => each.for_each(|e| _ = storage.disable(e)),
            _ => each.for_each(|e| _ = storage.enable(e)),
        };
    }
    match way {
        12 => each.for_each(|e| world.insert_bundle(e, (new(), A(0))).unwrap()),
        13 => each.for_each(|e| drop(world.remove_bundle::<T>(e))),
        14 => _ = world.spawn_batch((0..value % 150).map(|_| new())),
        15 => _ = (world.spawn((new(), B(0))), world.create_entity().with(new()).build()),
        16 => world.run(|mut commands: Commands| {
            commands.spawn(new());
            _ = commands.spawn(new()).id();
            each.clone().for_each(|e| commands.insert(e, new()));
            each.clone().take(1).for_each(|e| commands.remove::<T>(e));
        }),
        17 => {
            world.run(|lazy: Read<LazyUpdate>, entities: Entities| {
                lazy.create_entity(&entities).with(new()).build();
                each.clone().for_each(|e| lazy.insert(e, new()));
                each.clone().take(1).for_each(|e| lazy.remove::<T>(e));
            });
            world.maintain();
        }
        18 => world.delete_entities(chosen).unwrap(),
        19 => {
            each.for_each(|e| world.entities().delete(e).unwrap());
            world.maintain();
        }
        20 => drop(world.write_storage().insert(world.entities().create(), new())),
        _ => world.write_storage::<T>().clear(),
    }
}

fn mirrors<T: Sample>() {
    for seed in 0..2 {
        let (mut rng, mut world) = (fastrand::Rng::with_seed(seed), World::new());
        world.spawn_batch((0..200).map(T::new));
        let [mut eager, mut lazy]: [Mirror; 2] = Default::default();
        eager.refresh::<T>(&world);
        for step in 0..150 {
            let before: BTreeSet<_> = world.entities().join().collect();
            let count = rng.usize(..5);
            let (way, chosen) =
                (rng.u32(..WAYS), rng.choose_multiple(before.iter().copied(), count));
            DROP_FUSE.set(if rng.u8(..4) == 0 { rng.usize(1..4) } else { 0 });
            let is_armed = DROP_FUSE.get() > 0;
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                write::<T>(&mut world, way, &chosen, 1000 + step)
            }));
            assert_eq!(outcome.is_err(), DROP_FUSE.replace(0) == 0 && is_armed, "way {way}");
            if outcome.is_err() {
                world.maintain();
            }

            let told = eager.refresh::<T>(&world);
            let after: BTreeSet<_> = world.entities().join().collect();
            let written = after.difference(&before).chain(&chosen).map(|e| e.id() / WORD).collect();
            assert!(way == WAYS - 1 || told.is_subset(&written), "way {way}: {told:?} {written:?}");
            if rng.u8(..16) == 0 {
                lazy.refresh::<T>(&world);
            }
        }
        drop(world);
        assert_eq!(LIVE.get(), 0);
    }
}
for_every_storage!(mirrors);

/// Checks that `$write` tells of exactly `$words`, in a storage of five full words.
macro_rules! tells {
    ($sample:ty, $words:expr, |$storage:ident, $some:pat_param, $all:pat_param| $write:expr) => {{
        let (mut world, mut mirror) = (World::new(), Mirror::default());
        let all = world.spawn_batch((0..5 * WORD).map(<$sample>::new));
        mirror.refresh::<$sample>(&world);
        {
            let some: BitSet = (WORD..2 * WORD).chain([3 * WORD + 5]).collect();
            #[allow(unused_mut)]
            let (mut $storage, $some, $all) = (world.write_storage::<$sample>(), &some, &all);
            $write;
        }
        assert_eq!(mirror.refresh::<$sample>(&world), BTreeSet::from($words));
        assert!(mirror.refresh::<$sample>(&world).is_empty());
    }};
}

fn set<T: Sample>(mut item: impl AccessMut<Target = T>) {
    *item.access_mut() = T::new(9999);
}

#[test]
fn joins_tell_of_the_words_that_they_visit() {
    macro_rules! joins {
        ($($sample:ty),*) => {$(
            tells!($sample, [1, 3], |s, some, _| for (_, item) in (some, &mut s).join() { set(item) });
            tells!($sample, [1, 3], |s, some, _| (&mut s, some).join().for_each(|(it, _)| set(it)));
            tells!($sample, [1], |s, some, _| set((some, &mut s).join().next().unwrap().1));
            tells!($sample, [1, 3], |s, some, _| {
                (some, (&mut s).maybe()).join().for_each(|(_, it)| set(it.unwrap()))
            });
            tells!($sample, [1, 3], |s, some, _| {
                (some, &mut s.restrict_mut()).join().for_each(|(_, mut it)| set(it.get_mut()))
            });
            tells!($sample, [0, 4], |s, _, all| {
                s.get_many_mut([all[0], all[all.len() - 1]]).unwrap().into_iter().for_each(set)
            });
            tells!($sample, [1], |s, some, _| panic_of(|| (some, &mut s).join().for_each(|(_, it)| {
                set(it);
                panic!()
            })));
        )*};
    }
    joins!(InVec, InDense, InDefaultVec, InHashMap, InBTree, InPages, InFlagged, InWatched);
}

#[cfg(feature = "parallel")]
#[test]
fn parallel_joins_tell_of_the_words_that_they_visit() {
    // A swap makes and drops no value, so the counts of this thread stay right.
    macro_rules! joins {
        ($($sample:ty),*) => {$({
            let spare = std::sync::Mutex::new(<$sample>::new(9999));
            let swap = |item: &mut $sample| std::mem::swap(item, &mut spare.lock().unwrap());
            tells!($sample, [1, 3], |s, some, _| {
                (some, &mut s).par_join().for_each(|(_, mut it)| swap(it.access_mut()))
            });
            tells!($sample, [1, 3], |s, some, _| {
                let mut s = s.restrict_mut();
                (some, &mut s).par_join().for_each(|(_, mut it)| swap(it.get_mut().access_mut()))
            });
        })*};
    }
    joins!(InVec, InDense, InDefaultVec, InHashMap, InBTree, InPages, InWatched);
}

#[test]
fn slices_and_marks_tell_of_what_they_may_have_written() {
    tells!(InDense, [0, 1, 2, 3, 4], |s, _, _| s.as_mut_slice().reverse());
    tells!(InDefaultVec, [0, 1, 2, 3, 4], |s, _, _| s.as_mut_slice().swap(0, 200));
    tells!(InPages, [0, 1, 2, 3, 4], |s, _, _| s
        .page_slices_mut()
        .for_each(|page| page.1.reverse()));
    tells!(InVec, [2], |s, _, all| assert!(s.mark_written(all[2 * WORD as usize])));
    // SAFETY: nothing is done with the storage.
    tells!(InVec, [0, 1, 2, 3, 4], |s, _, _| _ = unsafe { s.unprotected_storage_mut() });
    tells!(InDense, [], |s, _, _| s.sort());
}

#[test]
fn a_reader_starts_again_on_another_storage() {
    let [mut first, mut second] = [World::new(), World::new()];
    first.spawn(A(0));
    second.spawn_batch((0..=WORD).map(A));
    let mut reader = JournalReader::default();
    let visits = [(&first, true, 1), (&first, false, 0), (&second, true, 2), (&first, true, 1)];
    for (world, is_restart, count) in visits {
        let touched = reader.read(&world.read_storage::<A>());
        assert_eq!((touched.is_restart(), touched.words().count()), (is_restart, count));
    }
}

#[derive(Component, Clone)]
#[turnstile(rewound)]
struct Paint(u32);

/// The enabled, disabled, dormant and arrived entities of the touched words.
fn details(reader: &mut JournalReader, world: &World) -> [Vec<Entity>; 4] {
    let (paint, entities) = (world.read_storage::<Paint>(), world.entities());
    let mut found = [const { Vec::new() }; 4];
    for word in reader.read(&paint).details(&paint) {
        let masks = [word.enabled(), word.disabled(), word.dormant(), word.arrived()];
        for (list, mask) in found.iter_mut().zip(masks) {
            assert!(mask.indices().eq(mask.join()) && mask.indices().eq(mask.ranges().flatten()));
            list.extend(mask.entities(&entities));
        }
    }
    found
}

#[test]
fn a_word_tells_what_it_holds_and_what_has_arrived() {
    let (mut world, mut reader) = (World::new(), JournalReader::default().and_arrivals());
    let [written, replaced, disabled, dormant] = [0; 4].map(|it| world.spawn(Paint(it)));
    let all = vec![written, replaced, disabled, dormant];
    assert_eq!(details(&mut reader, &world), [all.clone(), vec![], vec![], all.clone()]);

    world.write_storage::<Paint>().get_mut(written).unwrap().0 += 1;
    world.write_storage().insert(replaced, Paint(1)).unwrap();
    world.write_storage::<Paint>().disable(disabled);
    world.set_dormant(dormant, true).unwrap();
    let expected = [vec![written, replaced], vec![disabled], vec![dormant], vec![replaced]];
    assert_eq!(details(&mut reader, &world), expected);

    world.write_storage::<Paint>().enable(disabled);
    world.set_dormant(dormant, false).unwrap();
    assert_eq!(details(&mut reader, &world), [all, vec![], vec![], vec![disabled, dormant]]);
    assert!(details(&mut reader, &world).iter().all(Vec::is_empty));
}

#[test]
fn each_reader_learns_of_batches_and_restores_however_far_it_lags() {
    let mut world = World::new();
    let [mut quick, mut slow] = [(); 2].map(|()| JournalReader::default().and_arrivals());
    world.spawn(Paint(0));
    details(&mut slow, &world);
    details(&mut quick, &world);

    let batch = world.spawn_batch((0..3 * WORD).map(Paint));
    assert_eq!(details(&mut quick, &world)[3], batch);
    let (snapshot, last) = (Snapshot::take(&mut world, []).unwrap(), batch[2 * WORD as usize]);
    world.write_storage::<Paint>().get_mut(last).unwrap().0 += 1;
    assert_eq!(details(&mut quick, &world)[3], []);
    assert_eq!(details(&mut slow, &world)[3], batch);

    snapshot.restore(&mut world, []).unwrap();
    assert!(details(&mut quick, &world)[3].contains(&last));
}

#[test]
fn a_new_reader_of_the_entities_learns_of_a_word_that_is_all_dormant() {
    let mut world = World::new();
    let sleeper = world.spawn(Paint(0));
    world.set_dormant(sleeper, true).unwrap();
    let (entities, mut reader) = (world.entities(), JournalReader::default());
    let word = reader.read(&entities).details(&entities).next().unwrap();
    assert!(word.enabled().bits() == 0 && word.dormant().entities(&entities).eq([sleeper]));
}

#[test]
fn rows_that_were_borrowed_one_at_a_time_are_told_apart() {
    #[derive(Component)]
    struct Hp(u32);

    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(Hp));
    let mut hp = world.write_storage::<Hp>();
    let [mut eager, mut lazy] = [(); 2].map(|()| JournalReader::with_rows());
    let written = |reader: &mut JournalReader, hp: &WriteStorage<Hp>| {
        BTreeSet::from_iter(reader.read(hp).details(hp).flat_map(|word| word.written().indices()))
    };
    let ids = |rows: &[usize]| BTreeSet::from_iter(rows.iter().map(|&row| all[row].id()));
    assert_eq!([written(&mut eager, &hp).len(), written(&mut lazy, &hp).len()], [200; 2]);

    hp.get_mut(all[3]).unwrap().0 += 1;
    hp.get_mut(all[5]).unwrap().0 += 1;
    hp.insert(all[130], Hp(0)).unwrap();
    assert_eq!(written(&mut eager, &hp), ids(&[3, 5, 130]));
    hp.get_mut(all[7]).unwrap().0 += 1;
    assert_eq!(written(&mut eager, &hp), ids(&[7]));
    assert!(written(&mut lazy, &hp).is_superset(&ids(&[3, 5, 7, 130])));

    // A join's mark holds, whether it comes first or last.
    for joins_first in [true, false] {
        for joins in [joins_first, !joins_first] {
            match joins {
                true => (&mut hp).join().for_each(|it| it.0 += 1),
                false => hp.get_mut(all[9]).unwrap().0 += 1,
            }
        }
        assert_eq!(written(&mut eager, &hp).len(), 200);
    }
    hp.get_mut(all[9]).unwrap().0 += 1;
    assert_eq!([written(&mut eager, &hp).len(), written(&mut lazy, &hp).len()], [1, 200]);
}
