use turnstile_ecs::prelude::*;

use crate::{log_of_every_replay, schedule, world_with_log};

#[test]
fn the_resource_is_rewound_and_saved() {
    let roll =
        |mut random: Write<Random>, mut log: Write<Vec<u64>>| log.push(random.range(0..1000));
    let mut random = Random::default();
    let expected = [(); 12].map(|()| random.range(0..1000));
    assert_eq!(log_of_every_replay(|| (world_with_log(), schedule(Stage::Update, roll))), expected);
}

#[test]
fn a_generator_that_came_after_a_snapshot_goes_with_the_restore() {
    let mut world = World::new();
    let before = Snapshot::take(&mut world, []).unwrap();
    world.insert(Random::new(1));
    let _after = Snapshot::take(&mut world, []).unwrap();
    before.restore(&mut world, []).unwrap();
    assert!(!world.has_value::<Random>());
}

#[test]
fn a_world_without_a_generator_gets_that_of_a_save() {
    let (mut world, mut other) = (World::new(), World::new());
    world.insert(Random::new(9));
    let bytes = Save::of(&mut world, []).unwrap().to_bytes().unwrap();
    Load::in_place(&mut other, []).from_bytes(&bytes).unwrap();
    assert_eq!(*other.fetch::<Random>(), Random::new(9));
}

/// Saved games go on with these numbers, so they must never change.
#[test]
fn it_is_xoshiro_256_plus_plus_behind_the_traits_of_rand() {
    use rand_xoshiro::rand_core::{Rng, SeedableRng};
    let seed = std::array::from_fn(|byte| if byte % 8 == 0 { byte as u8 / 8 + 1 } else { 0 });
    let mut random = Random::from_seed(seed);
    assert_eq!([random.next_u64(), random.range(0..=u64::MAX)], [41_943_041, 58_720_359]);
}

#[test]
fn draws_cover_their_range_evenly_and_stay_inside() {
    let (mut random, mut counts) = (Random::new(3), [0; 6]);
    for _ in 0..6000 {
        counts[(random.range(-3..3_i8) + 3) as usize] += 1;
        assert_eq!(random.range(1.0..1.0_f32.next_up()), 1.0);
        assert!(random.chance(1.0) && !random.chance(0.0));
    }
    assert!(counts.iter().all(|count| (900..1100).contains(count)), "{counts:?}");
    assert!((0..100).any(|_| random.range(i64::MIN..=i64::MAX) < 0));
    assert_eq!((random.choose(&[7]), random.choose::<u8>(&[])), (Some(&7), None));
}

#[test]
#[should_panic = "range that is empty"]
fn an_empty_range_is_refused() {
    Random::new(0).range(5..5);
}

#[test]
fn streams_are_the_same_on_any_number_of_threads() {
    #[derive(Component)]
    struct Luck(u64);

    fn roll(
        entities: Entities,
        mut lucks: WriteStorage<Luck>,
        mut random: Write<Random>,
    ) -> Vec<u64> {
        let streams = random.streams();
        (&entities, &mut lucks).par_join().for_each(|(entity, luck)| {
            luck.0 = streams.of(entity).range(0..u64::MAX);
        });
        lucks.join().map(|luck| luck.0).collect()
    }

    let [mut one, four] = [1, 4].map(|threads| {
        let pool = turnstile_ecs::rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| {
            let mut world = World::new();
            world.spawn_batch((0..10_000).map(|_| Luck(0)));
            [world.run(roll), world.run(roll)].concat()
        })
    });
    assert_eq!(one, four);
    one.sort();
    one.dedup();
    assert_eq!(one.len(), 20_000);
}

#[test]
fn in_text_a_generator_is_one_string_and_a_list_of_its_bytes_is_read_too() {
    let random = Random::new(9);
    let text = serde_json::to_string(&random).unwrap();
    assert_eq!((text.len(), serde_json::from_str(&text).ok()), (66, Some(random.clone())));
    let bytes: [u8; 32] = bincode::serialize(&random).unwrap().try_into().unwrap();
    assert_eq!(
        serde_json::from_str(&serde_json::to_string(&bytes).unwrap()).ok(),
        Some(random.clone())
    );
    assert_eq!(ron::from_str(&ron::to_string(&bytes).unwrap()).ok(), Some(random));
}
