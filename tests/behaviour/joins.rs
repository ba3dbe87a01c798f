//! Every form of join, against a naive filter.

use std::collections::BTreeSet;

use fastrand::Rng;
use turnstile_ecs::{
    hibitset::{AtomicBitSet, BitSetAnd, BitSetNot, BitSetOr, BitSetXor},
    prelude::*,
    specs::ChangeSet,
    storage::StorageEntry,
};

use crate::support::{A, B, C, Hp, WORD, assert_mentions, panic_of};

/// A little more than one word of the mask's second layer covers.
pub const SIZE: u32 = WORD * WORD + 3 * WORD + 5;

/// Stretches that are full, empty, dense or sparse, and that end on or beside the edge of a word.
fn pattern(rng: &mut Rng) -> BTreeSet<u32> {
    let (mut set, mut start) = (BTreeSet::new(), 0);
    while start < SIZE {
        let end = ((start / WORD + rng.u32(1..7)) * WORD + rng.u32(..3) - 1).min(SIZE);
        let percent = [100, 100, 100, 100, 0, 98, 50, 2][rng.usize(..8)];
        set.extend((start..end).filter(|_| rng.u8(..100) < percent));
        start = end;
    }
    set
}

/// Entities `0..SIZE`. Each component's value is its index.
pub struct Scene {
    pub world: World,
    /// The indices that have an `A`, a `B`, a `C` and an `Hp`.
    sets: [BTreeSet<u32>; 4],
}

impl Scene {
    pub fn new(seed: u64) -> Self {
        println!("seed {seed}");
        let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
        let all: Vec<_> = world.create_iter().take(SIZE as usize).collect();
        let sets = [(); 4].map(|()| pattern(&mut rng));
        let [a, mut b, c, hp] = sets.each_ref().map(|set| Vec::from_iter(set.iter().copied()));
        // Some words of the dense storage are then in order, and some are not.
        let half = b.len() / 2;
        rng.shuffle(&mut b[half..]);
        a.iter().for_each(|&id| world.insert_bundle(all[id as usize], A(id)).unwrap());
        b.iter().for_each(|&id| world.insert_bundle(all[id as usize], B(id)).unwrap());
        c.iter().for_each(|&id| world.insert_bundle(all[id as usize], C(id)).unwrap());
        hp.iter().for_each(|&id| world.insert_bundle(all[id as usize], Hp(id)).unwrap());
        Self { world, sets }
    }

    pub fn filter(&self, wanted: impl Fn([bool; 4]) -> bool) -> Vec<u32> {
        (0..SIZE).filter(|id| wanted(self.sets.each_ref().map(|set| set.contains(id)))).collect()
    }
}

/// Checks one join by `next`, by `fold`, by a mix of the two, by lending and in parallel.
macro_rules! assert_join {
    ($terms:expr, |$item:pat_param| $value:expr, $expected:expr) => {{
        let expected: Vec<_> = $expected;
        for steps in [0, 1, WORD as usize - 1, WORD as usize, WORD as usize + 1, 700, usize::MAX] {
            let (mut join, mut found) = ($terms.join(), Vec::new());
            while let Some($item) = (found.len() < steps).then(|| join.next()).flatten() {
                found.push($value);
            }
            join.for_each(|$item| found.push($value));
            assert_eq!(found, expected, "join, after {steps} steps");

            let (mut join, mut found) = ($terms.lend_join(), Vec::new());
            while found.len() < steps {
                let Some($item) = join.next() else { break };
                found.push($value);
            }
            join.for_each(|$item| found.push($value));
            assert_eq!(found, expected, "lend_join, after {steps} steps");
        }
        #[cfg(feature = "parallel")]
        assert_eq!($terms.par_join().map(|$item| $value).collect::<Vec<_>>(), expected);
    }};
}

#[test]
fn storages_join_where_all_of_them_have_a_component() {
    for scene in (0..4).map(Scene::new) {
        let (a, mut b, mut c, mut hp) = scene.world.system_data::<(
            ReadStorage<A>,
            WriteStorage<B>,
            WriteStorage<C>,
            WriteStorage<Hp>,
        )>();
        assert_join!(&a, |a| a.0, scene.filter(|[a, ..]| a));
        assert_join!(&mut b, |b| b.0, scene.filter(|[_, b, ..]| b));
        let all = scene.filter(|has| has == [true; 4]);
        assert_join!(
            (&a, &mut b, &mut c, &mut hp),
            |(a, b, c, hp)| [a.0, b.0, c.0, hp.0],
            all.iter().map(|&id| [id; 4]).collect()
        );
        assert_join!(
            ((&a, (&b,)), (&c, &hp)),
            |((a, (b,)), (c, hp))| [a.0, b.0, c.0, hp.0],
            all.iter().map(|&id| [id; 4]).collect()
        );
        b.sort();
        assert_join!(&b, |b| b.0, scene.filter(|[_, b, ..]| b));
    }
}

#[test]
fn negated_and_optional_terms_match_a_filter() {
    for scene in (4..8).map(Scene::new) {
        let (entities, a, mut b, c) =
            scene
                .world
                .system_data::<(Entities, ReadStorage<A>, WriteStorage<B>, ReadStorage<C>)>();
        assert_join!((&entities, !&a), |(e, ())| e.id(), scene.filter(|[a, ..]| !a));
        assert_join!((!&b, &a, !&c), |(_, a, _)| a.0, scene.filter(|[a, b, c, _]| a && !b && !c));

        let (with_b, with_both) = (&scene.sets[1], &scene.sets[1] & &scene.sets[2]);
        let ids = || scene.filter(|[a, ..]| a).into_iter();
        assert_join!(
            (&a, (&mut b).maybe()),
            |(a, b)| (a.0, b.map(|b| b.0)),
            ids().map(|id| (id, with_b.get(&id).copied())).collect()
        );
        assert_join!(
            ((&b, &c).maybe(), &a),
            |(both, _)| both.map(|(b, c)| b.0 + c.0),
            ids().map(|id| with_both.contains(&id).then_some(2 * id)).collect()
        );
    }
}

#[test]
fn sixteen_terms_join() {
    let scene = Scene::new(8);
    let (e, a, b, c) =
        scene.world.system_data::<(Entities, ReadStorage<A>, ReadStorage<B>, ReadStorage<C>)>();
    assert_join!(
        (&e, &a, &a, &a, &a, &a, &a, &a, !&c, &a, &a, &a, &a, &a, a.maybe(), &b),
        |(entity, .., b)| (entity.id(), b.0),
        scene.filter(|[a, b, c, _]| a && b && !c).into_iter().map(|id| (id, id)).collect()
    );
}

#[test]
fn bitsets_join_at_the_edges_of_every_layer() {
    let limit = WORD.pow(4);
    let edges = [WORD, WORD.pow(2), WORD.pow(3), 5 * WORD.pow(3)];
    let near = edges.into_iter().flat_map(|edge| edge - WORD..=edge + WORD);
    let wide: BTreeSet<_> = near.chain(limit - WORD - 1..limit).collect();
    let narrow: BTreeSet<_> =
        edges.into_iter().flat_map(|edge| [edge - 1, edge, 3 * edge]).chain([limit - 1]).collect();
    let [x, y] = [&wide, &narrow].map(|set| set.iter().collect::<BitSet>());
    let atomic = AtomicBitSet::new();
    narrow.iter().for_each(|&id| _ = atomic.add_atomic(id));

    assert_join!(&x, |id| id, Vec::from_iter(wide.clone()));
    assert_join!((&x, &atomic), |(id, _)| id, Vec::from_iter(&wide & &narrow));
    assert_join!(BitSetAnd(&x, &y), |id| id, Vec::from_iter(&wide & &narrow));
    assert_join!(BitSetOr(&x, &y), |id| id, Vec::from_iter(&wide | &narrow));
    assert_join!(BitSetXor(&x, &y), |id| id, Vec::from_iter(&wide ^ &narrow));
    assert_join!((&x, BitSetNot(&y)), |(id, _)| id, Vec::from_iter(&wide - &narrow));
    assert_join!(BitSet::new(), |id| id, Vec::<u32>::new());
}

#[test]
fn a_lending_join_looks_up_only_living_entities_that_match() {
    let mut scene = Scene::new(9);
    let mut expected = scene.filter(|[a, b, ..]| a && !b);
    let all: Vec<_> = scene.world.entities().join().collect();
    scene.world.delete_entity(all[expected.remove(0) as usize]).unwrap();
    scene.world.create_entity().with(A(0)).build();

    let (entities, mut a, b) =
        scene.world.system_data::<(Entities, WriteStorage<A>, ReadStorage<B>)>();
    let mut join = (&mut a, !&b).lend_join();
    let found = all.iter().filter_map(|&entity| join.get(entity, &entities).map(|(a, ())| a.0));
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert!(join.get_unchecked(u32::MAX).is_none());
}

#[test]
fn restricted_storages_join_and_reach_other_entities() {
    let scene = Scene::new(10);
    let (entities, mut a, b) =
        scene.world.system_data::<(Entities, WriteStorage<A>, ReadStorage<B>)>();
    let both = scene.filter(|[a, b, ..]| a && b);
    let view = a.restrict();
    assert_join!((&view, &b), |(a, _)| a.get().0, both.clone());

    let (first, lacking) = (entities.entity(both[0]), entities.entity(scene.filter(|h| !h[0])[0]));
    (&mut a.restrict_mut(), &b).join().for_each(|(mut a, _)| a.get_mut().0 = 1);
    (&mut a.restrict_mut(), &b).lend_join().for_each(|(mut a, _)| {
        a.get_other_mut(first).unwrap().0 += 1;
        assert!(a.get_other(lacking).is_none());
    });
    assert_eq!((&a, &b).join().map(|(a, _)| a.0 as usize).sum::<usize>(), 2 * both.len());
}

#[test]
fn a_drain_takes_exactly_what_the_join_reaches() {
    let scene = Scene::new(11);
    let (a, mut b) = scene.world.system_data::<(ReadStorage<A>, WriteStorage<B>)>();
    let mut taken: Vec<_> = (b.drain(), &a).join().take(100).map(|(b, _)| b.0).collect();
    assert_eq!(b.count(), scene.sets[1].len() - 100);
    (b.drain(), &a).join().for_each(|(b, _)| taken.push(b.0));
    assert_eq!(taken, scene.filter(|[a, b, ..]| a && b));
    assert_join!(&b, |b| b.0, scene.filter(|[a, b, ..]| b && !a));

    let left = scene.filter(|[a, b, ..]| b && !a)[0];
    let mut drain = b.drain().lend_join();
    assert_eq!(drain.get_unchecked(left), Some(B(left)));
    assert_mentions(&panic_of(|| drain.get_unchecked(left)), &["only once"]);
}

#[test]
fn entries_fill_and_empty_a_storage_while_it_is_joined() {
    let mut scene = Scene::new(12);
    {
        let (a, mut b) = scene.world.system_data::<(ReadStorage<A>, WriteStorage<B>)>();
        (b.entries(), &a).lend_join().for_each(|(entry, a)| match entry {
            StorageEntry::Occupied(entry) => assert_eq!(entry.remove().0, a.0),
            StorageEntry::Vacant(entry) => _ = entry.insert(B(a.0)),
        });
        assert_join!(&b, |b| b.0, scene.filter(|[a, b, ..]| a != b));
    }
    scene.world.delete_all();
    assert!(scene.world.read_storage::<B>().is_empty());
}

#[test]
fn a_change_set_sums_by_entity_and_joins() {
    let scene = Scene::new(13);
    let (entities, a, b) = scene.world.system_data::<(Entities, ReadStorage<A>, ReadStorage<B>)>();
    let once = || (&entities, &a).join().map(|(entity, a)| (entity, a.0));
    let mut set: ChangeSet<_> = once().chain(once()).collect();
    (&mut set).join().for_each(|sum| *sum += 1);
    let expected = scene.filter(|[a, b, ..]| a && b).into_iter().map(|id| 2 * id + 1);
    assert!((&set, &b).join().map(|(sum, _)| *sum).eq(expected.clone()));
    assert!((set, &b).join().map(|(sum, _)| sum).eq(expected));
}
