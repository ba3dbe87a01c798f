//! What a save holds, what it refuses to lose, and who hears of a load.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::{
    formats::{FORMATS, Format::Postcard, assert_says},
    game::{Hp, Sprite},
};

#[derive(Component, Clone)]
#[turnstile(rewound)]
struct Rewound;

#[derive(Component, Clone)]
struct Undeclared;

#[derive(Component, Clone)]
#[turnstile(rewound, unsaved)]
struct Derived;

#[derive(Clone)]
struct Follows;

impl Relation for Follows {}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tally(u32);

#[test]
fn what_would_be_lost_is_named() {
    let system =
        |_: Write<Tally>, _: Local<Vec<u8>>, _: EventWriter<char>, _: ReadStorage<Undeclared>| ();
    let (mut world, mut schedule) =
        (World::new(), Schedule::builder().add(Stage::Update, system).build().unwrap());
    let [fine, _] = [world.spawn((Hp(1), Derived, Sprite)), world.spawn(Rewound)];
    world.send_event('a');
    let message = Save::of(&mut world, [&mut schedule]).unwrap_err().to_string();
    assert!(
        message.contains(
            "lose: component `Rewound`, event `char`, local `Vec<u8>`, resource `Tally`."
        ),
        "{message}"
    );

    let odd = world.spawn(Undeclared);
    world.link(odd, Follows, fine).unwrap();
    assert_says(
        Save::of(&mut world, []),
        &["component `Undeclared`", "relation `Follows`", "`unsaved`"],
    );
    assert_says(
        Save::of_entities(&mut world, [odd]),
        &["lose: component `Undeclared`, relation `Follows`."],
    );
    Save::of_entities(&mut world, [fine]).unwrap();

    world.declare::<Rewound>(|it| it.unsaved());
    world.declare::<Undeclared>(|it| it.unsaved());
    world.declare_event::<char>(|it| it.unsaved());
    world.declare_local::<Vec<u8>>(|it| it.unsaved());
    world.declare_resource::<Tally>(|it| it.unsaved());
    world.declare_relation::<Follows>(|it| it.unsaved());
    let save = Save::of(&mut world, [&mut schedule]).unwrap();
    Load::in_place(&mut world, [&mut schedule]).from_save(save).unwrap();
    assert!(
        world.read_storage::<Derived>().is_empty() && world.read_storage::<Sprite>().is_empty()
    );
    assert_eq!(world.links::<Follows>().targets(odd).len(), 0);
}

#[test]
fn what_is_saved_and_outside_the_simulation_is_saved() {
    let set_up = || {
        let count = |mut runs: Local<Tally>, mut shown: Write<Tally>| {
            runs.0 += 1;
            shown.0 += runs.0;
        };
        let mut world = World::new();
        world.declare_local::<Tally>(|it| it.outside_simulation().saved("runs"));
        world.declare_resource::<Tally>(|it| it.saved("shown").outside_simulation());
        (world, Schedule::builder().add(Stage::Update, count).build().unwrap())
    };
    let ((mut world, mut schedule), (mut later, mut later_schedule)) = (set_up(), set_up());
    (0..2).for_each(|_| schedule.run(&mut world).unwrap());
    let bytes = Save::of(&mut world, [&mut schedule]).unwrap().to_bytes().unwrap();
    Load::in_place(&mut later, [&mut later_schedule]).from_bytes(&bytes).unwrap();
    later_schedule.run(&mut later).unwrap();
    assert_eq!(later.fetch::<Tally>().0, 6);
}

#[test]
fn a_resource_that_was_absent_goes() {
    for format in FORMATS {
        let mut world = World::new();
        world.declare_resource::<Tally>(|it| it.saved("tally"));
        let bytes = format.save(&mut world);
        world.insert(Tally(1));
        format.load(&mut world, &bytes).unwrap();
        assert!(!world.has_value::<Tally>());
    }
}

#[test]
fn hooks_and_mirrors_see_a_load_and_observers_do_not() {
    let (mut world, log) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let [came, went] = [1, -1].map(|sign| {
        let log = log.clone();
        move |_, hp: &Hp| log.lock().unwrap().push(sign * hp.0 as i32)
    });
    world.declare::<Hp>(|it| it.on_insert(came).on_remove(went));
    world.observe(|_: OnInsert<Hp>, mut calls: Write<Tally>| calls.0 += 1);
    world.declare_resource::<Tally>(|it| it.outside_simulation());
    let mirror = |added: Added<Hp>, mut seen: Write<usize>| *seen += (&added).join().count();
    let mut mirror = Schedule::builder().add(Stage::Update, mirror).build().unwrap();
    world.spawn(Hp(1));
    let bytes = Postcard.save(&mut world);
    world.spawn(Hp(2));
    mirror.run(&mut world).unwrap();
    Postcard.load(&mut world, &bytes).unwrap();
    mirror.run(&mut world).unwrap();
    assert_eq!(*log.lock().unwrap(), [1, 2, -1, -2, 1]);
    assert_eq!((world.fetch::<Tally>().0, *world.fetch::<usize>()), (2, 3));
}
