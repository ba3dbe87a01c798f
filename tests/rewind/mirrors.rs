//! What is outside the simulation sees a restore as one more change.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use turnstile_ecs::{ChangeReader, JournalReader, prelude::*};

use crate::game::{Game, Gold, Hp, Name, Sprite};

fn listed<T: Component, V>(world: &World, value: impl Fn(&T) -> V) -> BTreeMap<Entity, V> {
    (&world.entities(), &world.read_storage::<T>())
        .join()
        .map(|(it, own)| (it, value(own)))
        .collect()
}

#[test]
fn readers_and_hooks_keep_up() {
    let (mut game, mut rng) = (Game::new(5), fastrand::Rng::with_seed(5));
    game.describe();
    game.world.register::<Sprite>();
    let names = Arc::new(Mutex::new(BTreeMap::new()));
    let [inserted, replaced, removed] = [(); 3].map(|()| names.clone());
    game.world.declare::<Name>(|it| {
        it.on_insert(move |entity, name| {
            assert!(inserted.lock().unwrap().insert(entity, name.0.clone()).is_none())
        })
        .on_replace(move |entity, _, name| {
            assert!(replaced.lock().unwrap().insert(entity, name.0.clone()).is_some())
        })
        .on_remove(move |entity, _| assert!(removed.lock().unwrap().remove(&entity).is_some()))
    });
    let (mut changes, mut hp) = (ChangeReader::<Hp>::default(), BTreeMap::new());
    let (mut journal, mut gold) = (JournalReader::default(), BTreeMap::new());
    let mut kept = Vec::new();
    for frame in 0..80 {
        kept.push(Snapshot::take(&mut game.world, [&mut game.schedule]).unwrap());
        if rng.u8(..3) == 0 {
            kept[rng.usize(..kept.len())].restore(&mut game.world, [&mut game.schedule]).unwrap();
        }
        if rng.u8(..4) > 0 {
            game.run_frame(frame);
        }
        let (world, entities) = (&game.world, game.world.entities());
        let (all_hp, all_gold) = (world.read_storage::<Hp>(), world.read_storage::<Gold>());
        let found = changes.read(&all_hp);
        found.removed.iter().for_each(|entity| _ = hp.remove(&entity));
        hp.extend((&entities, &found.changed, &all_hp).join().map(|(it, (), hp)| (it, hp.0)));
        assert_eq!(hp, listed(world, |hp: &Hp| hp.0));

        let touched = journal.read(&all_gold);
        gold.retain(|it: &Entity, _| touched.words().all(|word| !word.contains(&it.id())));
        gold.extend((&entities, touched, &all_gold).join().map(|(it, (), gold)| (it, gold.0)));
        assert_eq!(gold, listed(world, |gold: &Gold| gold.0));

        let mut awake = names.lock().unwrap().clone();
        awake.retain(|&entity, _| !entities.is_dormant(entity));
        assert_eq!(awake, listed(world, |name: &Name| name.0.clone()));
        assert_eq!(listed(world, |_: &Sprite| ()).len(), world.read_storage::<Sprite>().count());
    }
}

#[test]
fn an_entity_whose_handle_recurs_is_seen_to_go_and_come() {
    let (mut world, mut reader) = (World::new(), ChangeReader::<Hp>::default());
    let empty = Snapshot::take(&mut world, []).unwrap();
    let first = world.spawn(Hp(1));
    world.insert_bundle(first, Sprite).unwrap();
    reader.read(&world.read_storage());

    empty.restore(&mut world, []).unwrap();
    assert_eq!(world.spawn(Hp(1)), first);
    let found = reader.read(&world.read_storage());
    assert!(found.removed.iter().eq([first]) && found.added.contains(first));
    assert!(!world.read_storage::<Sprite>().contains(first));
}

#[test]
fn a_schedule_that_is_not_rewound_reads_the_events_of_the_replay() {
    fn bang(mut frame: Local<u32>, mut events: EventWriter<u32>) {
        *frame += 1;
        events.send(*frame);
    }
    fn listen(events: EventReader<u32>, mut heard: Write<Vec<u32>>) {
        heard.extend(events.iter());
    }
    let mut world = World::new();
    world.declare_event::<u32>(|it| it.rewound());
    let mut game = Schedule::builder().add(Stage::Update, bang).build().unwrap();
    let mut audio = Schedule::builder().add(Stage::Update, listen).build().unwrap();
    audio.setup(&mut world);
    let start = Snapshot::take(&mut world, [&mut game]).unwrap();
    for _ in 0..2 {
        (0..2).for_each(|_| game.run(&mut world).unwrap());
        audio.run(&mut world).unwrap();
        start.restore(&mut world, [&mut game]).unwrap();
    }
    assert_eq!(*world.fetch::<Vec<u32>>(), [1, 2, 1, 2]);
}
