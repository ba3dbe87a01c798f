//! Resources and states that a world gets after a snapshot or a save.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{check_replay, prelude::*, snapshot::SnapshotError};

use crate::{save, schedule};

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved)]
struct Gold(u32);

#[derive(Resource, Clone, Serialize, Deserialize)]
#[turnstile(saved, outside_simulation)]
struct Volume(u8);

#[derive(States, Clone, PartialEq, Serialize, Deserialize)]
#[turnstile(saved)]
struct Open;

fn earn(mut gold: Write<Gold>) {
    gold.0 += 1;
}

fn after_the_menu() -> (World, Schedule) {
    let (mut world, mut menu) = (World::new(), schedule(Stage::Update, || ()));
    menu.run(&mut world).unwrap();
    (world, menu)
}

#[test]
fn a_load_gives_systems_the_default_of_a_resource_that_the_save_lacks() {
    let (mut world, mut menu) = after_the_menu();
    let (old, mut game) = (save(&mut world, &mut menu), schedule(Stage::Update, earn));
    world.insert(Gold(100));
    world.insert(Volume(3));
    game.run(&mut world).unwrap();
    Load::in_place(&mut world, [&mut menu]).from_bytes(&old).unwrap();
    game.run(&mut world).unwrap();
    assert_eq!((world.fetch::<Gold>().0, world.fetch::<Volume>().0), (1, 3));
}

#[test]
fn so_does_a_restore_for_systems_and_observers() {
    let (mut world, mut menu) = after_the_menu();
    let snapshot = Snapshot::take(&mut world, [&mut menu]).unwrap();
    let mut game = schedule(Stage::Update, earn);
    for _ in 0..2 {
        game.run(&mut world).unwrap();
        assert_eq!(world.fetch::<Gold>().0, 1);
        snapshot.restore(&mut world, [&mut menu]).unwrap();
    }
    world.observe(|_: OnInsert<Name>, gold: Write<Gold>| earn(gold));
    for _ in 0..2 {
        world.spawn(Name::new("miner"));
        world.maintain();
        assert_eq!(world.fetch::<Gold>().0, 1);
        snapshot.restore(&mut world, [&mut menu]).unwrap();
    }
}

#[test]
fn a_restore_to_before_a_setup_that_inserted_a_resource_is_refused() {
    let (mut world, mut menu) = after_the_menu();
    let snapshot = Snapshot::take(&mut world, [&mut menu]).unwrap();
    Schedule::builder().with_resource(Gold(9)).build().unwrap().run(&mut world).unwrap();
    let refusal = snapshot.restore(&mut world, [&mut menu]);
    assert!(matches!(refusal, Err(SnapshotError::NotHeld(_))));
    assert_eq!(world.fetch::<Gold>().0, 9);
}

#[test]
fn a_frame_that_inserts_a_resource_replays() {
    let by_command = |mut commands: Commands| commands.run(|world| world.insert(Random::new(1)));
    let systems = (|world: &mut World| world.insert(Gold(1)), by_command).in_order();
    let mut game = schedule(Stage::Update, systems);
    check_replay(&mut World::new(), [&mut game], |world, [game]| game.run(world)).unwrap();
}

#[test]
fn a_save_from_before_a_state_existed_enters_the_first() {
    let (mut world, mut menu) = after_the_menu();
    let old = save(&mut world, &mut menu);
    let game = Schedule::builder().with_state(Open).add(Stage::Update, earn.run_if(in_state(Open)));
    let (mut world, mut game) = (World::new(), game.build().unwrap());
    Load::in_place(&mut world, [&mut game]).from_bytes(&old).unwrap();
    game.run(&mut world).unwrap();
    assert_eq!(world.fetch::<Gold>().0, 1);
}

#[test]
fn a_first_state_that_is_not_saved_is_reported_at_setup() {
    #[derive(Clone, PartialEq)]
    struct Shut;

    let game = Schedule::builder().with_state(Shut).with_state(Open).add(Stage::Update, earn);
    let missing = game.build().unwrap().check_declarations(&mut World::new()).unwrap_err();
    let [line] = &missing.lines[..] else { panic!("{missing}") };
    assert!(
        line.starts_with("resource `State<Shut>`: add `#[derive(States)] #[turnstile(saved)]`")
    );
}
