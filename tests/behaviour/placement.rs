//! Which indices new entities get.

use fastrand::Rng;
use turnstile_ecs::prelude::*;

use crate::support::{A, B, C, WORD, assert_mentions, panic_of, report};

fn spawn_kind(world: &mut World, kind: u32) -> Entity {
    match kind % 3 {
        0 => world.spawn(A(0)),
        1 => world.spawn(B(0)),
        _ => world.spawn(C(0)),
    }
}

#[track_caller]
fn assert_words_are_full(world: &World, least: f64) {
    for storage in world.inspect().storages {
        assert!(storage.fullness() >= least, "{storage:?}");
    }
}

#[test]
fn interleaved_kinds_each_fill_words_of_their_own() {
    let mut world = World::new();
    for kind in 0..3 * 20 * WORD {
        spawn_kind(&mut world, kind);
        world.create_entity().build();
    }
    for name in ["A", "B", "C"] {
        let storage = report(&world, name);
        assert_eq!((storage.words, storage.full_words), (20, 20));
    }
}

#[test]
fn words_stay_full_under_churn() {
    let (mut world, mut rng) = (World::new(), Rng::with_seed(1));
    let mut all: Vec<_> =
        (0..3 * 10 * WORD).map(|kind| (kind, spawn_kind(&mut world, kind))).collect();
    for _ in 0..50 {
        rng.shuffle(&mut all);
        all[..100].iter().for_each(|&(_, entity)| world.delete_entity(entity).unwrap());
        all[..100].iter_mut().for_each(|(kind, entity)| *entity = spawn_kind(&mut world, *kind));
    }
    assert_words_are_full(&world, 1.0);
}

/// A world in which commands have replaced a twentieth of two kinds in each of 100 frames.
fn churned_by_commands<const ASKS_FOR_HANDLES: bool>() -> World {
    fn churn<T: Component + Default + Send, const ASKS_FOR_HANDLES: bool>(
        entities: Entities,
        storage: ReadStorage<T>,
        mut frame: Local<u64>,
        mut commands: Commands,
    ) {
        *frame += 1;
        let mut rng = Rng::with_seed(*frame);
        for (entity, _) in (&entities, &storage).join().filter(|_| rng.u8(..20) == 0) {
            commands.delete(entity);
            let spawned = commands.spawn(T::default());
            assert!(!ASKS_FOR_HANDLES || entities.is_alive(spawned.id()));
        }
    }

    let mut world = World::new();
    world.spawn_batch((0..30 * WORD).map(A));
    world.spawn_batch((0..30 * WORD).map(B));
    let systems = (churn::<A, ASKS_FOR_HANDLES>, churn::<B, ASKS_FOR_HANDLES>);
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    (0..100).for_each(|_| schedule.run(&mut world).unwrap());
    world
}

#[test]
fn words_stay_full_when_commands_churn() {
    assert_words_are_full(&churned_by_commands::<false>(), 1.0);
}

#[test]
fn asking_for_handles_leaves_gaps_that_do_not_grow() {
    // A handle is given while the entity that it replaces still lives, so some gaps must stay.
    let world = churned_by_commands::<true>();
    assert_words_are_full(&world, 0.75);
    let highest = world.entities().join().last().unwrap().id();
    assert!(highest < 90 * WORD, "the indices have crept up to {highest}");
}

#[test]
fn emptied_words_serve_another_kind() {
    let mut world = World::new();
    let old = world.spawn_batch((0..8 * WORD).map(A));
    world.delete_entities(&old).unwrap();
    let new = world.spawn_batch((0..6 * WORD).map(B));
    let loose = world.create_entity().build();
    assert!(new.iter().chain([&loose]).all(|entity| entity.id() < 8 * WORD));
    assert_eq!(report(&world, "B").full_words, 6);
}

#[test]
fn create_entity_counts_up_and_reuses_the_index_that_was_freed_last() {
    let mut world = World::new();
    let all: Vec<_> = (0..200).map(|_| world.create_entity().build()).collect();
    assert!(all.iter().map(|entity| entity.id()).eq(0..200));

    world.delete_entities(&[all[7], all[150], all[3]]).unwrap();
    let reused = [world.create_entity().build(), world.entities().create()];
    assert_eq!(reused.map(|entity| (entity.id(), entity.generation().id())), [(3, 2), (150, 2)]);
    assert!(world.create_iter().take(3).map(Entity::id).eq([7, 200, 201]));

    // Deferred deletions free their indices in ascending order.
    [all[20], all[10]].into_iter().for_each(|entity| world.entities().delete(entity).unwrap());
    world.maintain();
    let ids = [20, 10].into_iter().chain(202..400);
    assert!(world.entities().create_iter().take(200).map(Entity::id).eq(ids));
}

#[test]
fn a_bundle_that_holds_a_component_twice_is_refused() {
    let mut world = World::new();
    assert_mentions(&panic_of(|| world.spawn((A(1), (B(1), A(2))))), &["`A` twice"]);
    assert_mentions(&panic_of(|| world.spawn_batch([(A(1), A(2))])), &["`A` twice"]);
    assert_eq!(world.inspect().entities, 0);
}
