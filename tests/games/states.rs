//! What runs, and what is deleted, when a state changes.

use std::time::Duration;

use turnstile_ecs::{RunError, prelude::*};

use self::Screen::*;
use crate::{support::*, tools::*};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Screen {
    Menu,
    Playing,
    Paused,
}

type Notes = Vec<String>;

fn screen(world: &World) -> Screen {
    **world.fetch::<State<Screen>>()
}

#[test]
fn exit_comes_first_then_the_deletions_and_then_enter() {
    let mut world = World::new();
    let note = |edge: &'static str| {
        move |state: ReadExpect<State<Screen>>, all: Entities, mut notes: Write<Notes>| {
            notes.push(format!("{edge} {:?} {}", **state, all.join().count()));
        }
    };
    for state in [Menu, Playing] {
        world.on_enter(state, note("enter"));
        world.on_exit(state, note("exit"));
    }
    world.spawn((DeleteOnExit(Menu), Children([(), ()])));
    world.spawn(DeleteOnExit(Playing));
    world.spawn(DeleteOnExit(1_u8));
    [Menu, Menu, Playing, Paused].into_iter().for_each(|state| world.set_state(state));
    assert!(!world.has_value::<State<Screen>>());
    world.maintain();
    let expected = ["enter Menu 5", "exit Menu 5", "enter Playing 2", "exit Playing 2"];
    assert_eq!(*world.fetch::<Notes>(), expected);
    let state = world.fetch::<State<Screen>>();
    assert_eq!((state.get(), state.previous(), awake(&world).len()), (&Paused, Some(&Playing), 1));
}

#[test]
fn each_world_enters_the_first_state_once_unless_it_is_in_one() {
    let count = |mut frames: Write<u32>| *frames += 1;
    let builder = Schedule::builder().with_state(Menu).with_state(Playing).with_state(0_u8);
    let mut schedule = builder.add(Stage::Update, count.run_if(in_state(Menu))).build().unwrap();
    let mut worlds = [World::new(), World::new()];
    worlds[1].set_state(Paused);
    worlds.iter_mut().for_each(|world| schedule.run(world).unwrap());
    assert_eq!(worlds.each_ref().map(screen), [Menu, Paused]);
    worlds[0].set_state(Playing);
    worlds.iter_mut().for_each(|world| schedule.run(world).unwrap());
    assert_eq!(
        worlds.each_ref().map(|it| (screen(it), *it.fetch::<u32>())),
        [(Playing, 1), (Paused, 0)]
    );
}

#[test]
fn a_panic_on_the_way_out_does_not_keep_the_world_from_arriving() {
    let mut world = World::new();
    world.on_exit(Menu, || -> () { panic!("boom") });
    world.on_enter(Playing, |mut commands: Commands| _ = commands.spawn(B(1)));
    world.declare::<A>(|a| a.on_remove(|_, _| panic!("later")));
    world.spawn((A(0), DeleteOnExit(Menu)));
    [Menu, Playing].into_iter().for_each(|state| world.set_state(state));
    assert_mentions(&panic_of(|| world.maintain()), &["boom"]);
    assert_eq!((screen(&world), awake(&world).len(), all::<B>(&world).len()), (Playing, 1, 1));
}

#[test]
fn states_that_enter_each_other_for_ever_are_an_error() {
    fn flip(state: ReadExpect<State<bool>>, mut commands: Commands) {
        commands.set_state(!**state);
    }
    let mut world = World::new();
    [false, true].into_iter().for_each(|state| world.on_enter(state, flip));
    let mut schedule = Schedule::builder().with_state(true).build().unwrap();
    let error = schedule.run(&mut world).unwrap_err();
    assert!(
        matches!(error, RunError::EndlessObservers { ref observers, .. } if *observers == ["flip"]),
        "{error}"
    );
    schedule.run(&mut world).unwrap();
}

fn play(steps_in_each_frame: impl IntoIterator<Item = u32>) -> Notes {
    struct Lost(Entity);

    let tick = |mut step: Write<u32>, lost: EventReader<Lost>, mut notes: Write<Notes>| {
        *step += 1;
        notes.extend(lost.iter().map(|lost| format!("{}: lost {:?}", *step, lost.0)));
    };
    let breed = |step: Read<u32>, mut commands: Commands| {
        commands.spawn((A(*step), DeleteOnExit(Playing)));
        step.is_multiple_of(3).then(|| commands.set_state(Paused));
    };
    let wait = |step: Read<u32>, mut commands: Commands| {
        step.is_multiple_of(5).then(|| commands.set_state(Playing));
    };
    let systems = (tick, breed.run_if(in_state(Playing)), wait.run_if(in_state(Paused))).chain();
    let builder = Schedule::builder().with_state(Playing).with_max_fixed_steps(100);
    let step = Duration::from_millis(10);
    let mut schedule = builder.with_fixed_step(step).add(Stage::Fixed, systems).build().unwrap();
    let mut world = World::new();
    world.observe(|on: OnRemove<A>, mut lost: EventWriter<Lost>| lost.send(Lost(on.entity())));
    world.on_enter(Paused, |step: Read<u32>, mut notes: Write<Notes>| {
        notes.push(format!("{}: paused", *step));
    });
    for steps in steps_in_each_frame {
        schedule.run_for(&mut world, step * steps).unwrap();
    }
    world.remove().unwrap()
}

#[test]
fn in_the_fixed_stage_it_does_not_matter_how_steps_fall_into_frames() {
    let notes = play([1; 30]);
    assert!(notes[0] == "3: paused" && notes[1..4].iter().all(|it| it.starts_with("4: lost")));
    assert_eq!(play([30]), notes);
    assert_eq!(play([0, 3, 0, 0, 7, 2, 1, 17]), notes);
}

#[test]
fn the_first_state_is_entered_after_an_exclusive_startup_system() {
    let mut world = World::new();
    world.on_enter(7_u8, |mut order: Write<Vec<&'static str>>| order.push("enter"));
    let design = |world: &mut World| world.fetch_mut::<Vec<&str>>().push("design");
    let schedule = Schedule::builder().with_state(7_u8).add(Stage::Startup, design).build();
    schedule.unwrap().run(&mut world).unwrap();
    assert_eq!(*world.fetch::<Vec<&str>>(), ["design", "enter"]);
}

#[test]
fn a_state_that_is_received_as_a_resource_is_entered() {
    let (mut server, mut sent) = (World::new(), Vec::new());
    for level in 1..=3_u8 {
        server.set_state(level);
        server.maintain();
        sent.push(State::clone(&server.fetch::<State<u8>>()));
    }
    for has_systems in [false, true] {
        let mut client = World::new();
        client.receive_resource(0_u32);
        if has_systems {
            client.on_enter(3_u8, |mut entered: Write<u32>| *entered += 1);
        }
        let scenery = client.spawn(DeleteOnExit(1_u8));
        [0, 2, 2].into_iter().for_each(|nth| client.receive_resource(sent[nth].clone()));
        client.maintain();
        assert_eq!((&*client.fetch::<State<u8>>(), client.is_alive(scenery)), (&sent[2], false));
        assert_eq!(*client.fetch::<u32>(), u32::from(has_systems));
    }
}
