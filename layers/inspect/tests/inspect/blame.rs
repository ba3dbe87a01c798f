//! Who changed this?

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use serde_json::json;
use turnstile_ecs::prelude::*;

use crate::{
    example,
    shop::{self, OWNER, Purse, Receipt, Tip, Toll, Wage},
    support::{Json, Rig, assert_mentions, column},
};

fn purse(path: &str, frame: u64) -> Json {
    json!({ "entity": OWNER, "component": "Purse", "path": path, "frame": frame })
}

#[test]
fn a_command_counts_for_its_system_and_an_observer_for_itself() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(10);
    let story = [
        "system earn changed 18 28",
        "commands tax changed 28 27",
        "observer refund changed 27 127",
    ];
    assert_eq!(rig.story(purse("gold", 3)), story);
    assert_eq!(
        rig.story(purse("gold", 1)),
        ["system earn changed 0 10", "commands tax changed 10 9"]
    );
}

#[test]
fn the_planted_bug_is_found_though_its_system_does_not_declare_health() {
    let mut rig = Rig::new(|| example::new_game(50));
    rig.run(45);
    let health = json!({ "entity": "0v1", "component": "Health", "path": "now" });
    let mut earlier = health.clone();
    earlier["before"] = 40.into();
    assert_eq!(rig.call("history.previous_change", earlier)["frame"], 30);
    let mut then = health;
    then["frame"] = 30.into();
    assert_eq!(rig.story(then), ["commands burn_torches changed 300 295"]);
}

#[test]
fn it_says_who_spawned_and_who_deleted() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(5);
    let found = rig.call("world.query", json!({ "filter": { "with": ["Receipt"] }, "frame": 3 }));
    let receipt = &found["rows"][0]["entity"];
    assert_eq!(
        rig.story(json!({ "entity": receipt, "frame": 3 })),
        ["commands print_receipt spawned"]
    );
    assert_eq!(
        rig.story(json!({ "entity": receipt, "frame": 4 })),
        ["system shred_receipts deleted"]
    );
    assert_eq!(rig.call("history.previous_change", json!({ "entity": receipt }))["frame"], 4);
    let first = rig.call("history.previous_change", json!({ "entity": receipt, "before": 3 }));
    assert!(first["frame"].is_null());
}

#[test]
fn a_replay_gets_the_inputs_and_the_time_that_its_frame_had() {
    let mut rig = Rig::new(shop::new_game);
    for nth in 1..=2 {
        rig.world().insert(Wage(1000 * nth));
        rig.world().insert(Toll(nth));
        rig.world().send_event(Tip(10 * nth));
        rig.inspector.run_for(&mut rig.game, Duration::from_millis(7 * nth as u64)).unwrap();
    }
    assert_eq!(
        rig.story(purse("gold", 1)),
        ["system earn changed 0 1010", "commands tax changed 1010 1009"]
    );
    assert_eq!(rig.story(purse("millis", 1)), ["system earn changed 0 7"]);
    assert_eq!(rig.story(json!({ "resource": "Wage", "frame": 2 })), ["outside changed 1000 2000"]);
}

#[test]
fn an_input_need_not_be_in_the_copy_beforehand() {
    fn charge(toll: ReadExpect<Toll>, mut purses: WriteStorage<Purse>) {
        (&mut purses).join().for_each(|purse| purse.gold -= toll.0);
    }

    let mut rig = Rig::new(|| {
        let mut world = World::new();
        world.spawn(Purse { gold: 0, millis: 0 });
        (world, Schedule::builder().add(Stage::Update, charge).build().unwrap())
    });
    rig.world().insert(Toll(4));
    rig.run(1);
    assert_eq!(rig.story(purse("gold", 1)), ["system charge changed 0 -4"]);
}

#[test]
fn an_edit_and_the_main_loop_are_told_apart() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(1);
    rig.call("world.mutate_resources", json!({ "resource": "Wage", "value": 5 }));
    rig.world().insert(Wage(6));
    rig.run(1);
    assert_eq!(
        rig.story(json!({ "resource": "Wage" })),
        ["inspector changed 10 5", "outside changed 5 6"]
    );
}

#[test]
fn links_and_toggles_are_followed() {
    fn adopt(entities: Entities, mut purses: WriteStorage<Purse>, mut commands: Commands) {
        let [child, parent] = [0, 1].map(|index| entities.entity(index));
        purses.disable(child);
        commands.link(child, ChildOf, parent);
    }

    let mut rig = Rig::new(|| {
        let mut world = World::new();
        world.spawn_batch([0, 1].map(|gold| Purse { gold, millis: 0 }));
        (world, Schedule::builder().add(Stage::Startup, adopt).build().unwrap())
    });
    rig.run(3);
    let links = rig.story(json!({ "entity": OWNER, "relation": "ChildOf", "frame": 1 }));
    assert_eq!(links, [r#"commands adopt changed [] [{"$entity":"1v1"}]"#]);
    assert!(rig.story(purse("", 1))[0].starts_with("system adopt disabled"));
    for target in [
        json!({ "entity": OWNER, "relation": "ChildOf" }),
        json!({ "entity": OWNER, "component": "Purse" }),
    ] {
        assert_eq!(rig.call("history.previous_change", target)["frame"], 1);
    }
}

#[test]
fn looking_runs_nothing_of_the_live_game_again() {
    static HOOKS: AtomicI64 = AtomicI64::new(0);

    #[derive(Resource, Default)]
    #[turnstile(outside_simulation)]
    struct Sounds(u32);

    let new_game = |frames: Arc<AtomicI64>| {
        let (mut world, _) = shop::new_game();
        world.declare::<Receipt>(|it| it.on_insert(|_, _| _ = HOOKS.fetch_add(1, Relaxed)));
        let ring = move |mut sounds: Write<Sounds>, mut commands: Commands| {
            sounds.0 += 1;
            frames.fetch_add(1, Relaxed);
            commands.spawn(Receipt(0));
        };
        (world, Schedule::builder().add(Stage::Update, ring).build().unwrap())
    };
    let frames = Arc::new(AtomicI64::new(0));
    let mut rig =
        Rig { game: new_game(frames.clone()), ..Rig::new(move || new_game(Arc::default())) };
    rig.run(4);
    let checksum = rig.world().checksum();

    for frame in 1..=4 {
        assert_eq!(rig.story(purse("gold", frame)).len(), 1);
        rig.call("world.query", json!({ "frame": frame, "step": 2 }));
    }
    rig.call("recording.download", json!({}));
    assert_eq!(
        (HOOKS.load(Relaxed), frames.load(Relaxed), rig.world().fetch::<Sounds>().0),
        (4, 4, 4)
    );
    assert_eq!(rig.world().checksum(), checksum);
}

#[test]
fn a_replay_that_comes_out_otherwise_says_so() {
    #[derive(Default)]
    struct Undeclared(i64);

    fn pay(amount: Read<Undeclared>, mut purses: WriteStorage<Purse>) {
        (&mut purses).join().for_each(|purse| purse.gold += amount.0);
    }

    let mut rig = Rig::new(|| {
        (shop::new_game().0, Schedule::builder().add(Stage::Update, pay).build().unwrap())
    });
    rig.world().insert(Undeclared(3));
    rig.run(1);
    let blame = rig.call("history.who_changed", purse("gold", 1));
    assert_eq!(blame["exact"], false);
    assert_mentions(blame["note"].as_str().unwrap(), "`Purse` of 0v1 differs");
}

#[test]
fn work_that_waits_for_a_frame_is_left_to_it() {
    let (mut rig, (mut world, mut schedule)) = (Rig::new(shop::new_game), shop::new_game());
    for _ in 0..3 {
        [rig.world(), &mut world].into_iter().for_each(|world| {
            world.fetch::<LazyUpdate>().exec(|world| world.write_resource::<Wage>().0 *= 2);
        });
        rig.run(1);
        schedule.run(&mut world).unwrap();
    }
    assert_eq!(rig.world().checksum(), world.checksum());
    assert_mentions(
        &rig.refusal("history.who_changed", purse("gold", 2)),
        "Call `world.maintain()`",
    );
    rig.inspector.recording().unwrap().replay(shop::new_game()).unwrap();
}

#[derive(Clone, PartialEq)]
struct Sale(u32);

struct Bonus;

/// Its observers read the clock, send an event and fail, all of which must be as without an inspector.
fn shop_with_observers() -> (World, Schedule) {
    let (mut world, schedule) = shop::new_game();
    world.observe(|_: On<Bonus>, time: Read<Time>, mut purses: WriteStorage<Purse>| {
        (&mut purses).join().for_each(|purse| purse.gold += 1000 * time.frame() as i64);
        if time.frame() == 3 { Err("no bonus today") } else { Ok(()) }
    });
    world.on_enter(Sale(2), |mut tips: EventWriter<shop::Tip>| tips.send(shop::Tip(50)));
    (world, schedule)
}

#[test]
fn a_frame_that_began_with_work_for_observers_is_replayed_and_is_as_without_an_inspector() {
    let (mut rig, (mut world, mut schedule)) =
        (Rig::new(shop_with_observers), shop_with_observers());
    for frame in 1..=5 {
        for world in [rig.world(), &mut world] {
            let owner = world.entities().entity(0);
            world.trigger(owner, Bonus);
            world.set_state(Sale(frame));
            world.spawn(shop::Receipt(0));
        }
        let outcomes = [rig.inspector.run(&mut rig.game), schedule.run(&mut world)];
        assert_eq!(outcomes.map(|it| it.is_err()), [frame == 4; 2]);
        assert_eq!(rig.world().checksum(), world.checksum());
    }
    assert_eq!(
        rig.story(purse("gold", 2)),
        [
            "outside changed 109 1209",
            "system earn changed 1209 1269",
            "commands tax changed 1269 1268"
        ]
    );
    assert!((1..=5).all(|frame| !rig.story(purse("gold", frame)).is_empty()));
}

#[test]
fn a_frame_is_shown_after_each_system() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(4);
    let steps = rig.call("time.list_steps", json!({ "frame": 3 }));
    let names =
        ["earn", "tax", "print_receipt", "shred_receipts", "tax", "print_receipt", "refund"];
    assert_eq!(column(&steps, "name"), json!(names));
    let gold = |step: &Json| {
        let params =
            json!({ "entity": OWNER, "components": ["Purse"], "frame": 3, "step": step["step"] });
        rig.call("world.get_components", params)["components"]["Purse"]["gold"].take()
    };
    assert!(steps.as_array().unwrap().iter().map(gold).eq([28, 28, 28, 28, 27, 27, 127]));
}

#[test]
fn a_panic_in_the_copy_is_an_error_and_the_next_call_gets_a_new_one() {
    let made = AtomicI64::new(0);
    let mut rig = Rig::new(move || {
        assert!(made.fetch_add(1, Relaxed) != 1, "no window");
        shop::new_game()
    });
    rig.run(1);
    assert_mentions(&rig.refusal("history.who_changed", purse("gold", 1)), "no window");
    assert_eq!(rig.story(purse("gold", 1)).len(), 2);
}

#[test]
fn a_mistyped_target_does_not_pass_for_one_that_nobody_changed() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(2);
    let mut note = |params| rig.call("history.who_changed", params)["note"].take();
    assert_eq!(note(purse("gold", 2)), Json::Null);
    assert_eq!(note(purse("glod", 2)), "This frame does not have `Purse.glod` of 0v1.");
    assert_eq!(note(json!({ "entity": "9v9" })), "This frame does not have the entity 9v9.");
    let typo = json!({ "entity": OWNER, "component": "Pruse" });
    assert_mentions(&rig.refusal("history.previous_change", typo), "no component `Pruse`");
    assert_mentions(&rig.refusal("history.who_changed", purse("gold", 0)), "only later frames");
}

#[test]
fn whoever_hides_or_wakes_an_entity_is_named() {
    fn hide(mut frame: Local<u32>, entities: Entities, mut commands: Commands) {
        *frame += 1;
        commands.set_dormant(entities.entity(0), *frame == 2);
    }

    let mut rig = Rig::new(|| {
        (shop::new_game().0, Schedule::builder().add(Stage::Update, hide).build().unwrap())
    });
    rig.run(5);
    assert_eq!(rig.story(json!({ "entity": OWNER, "frame": 2 })), ["commands hide dormant"]);
    assert_eq!(rig.story(json!({ "entity": OWNER, "frame": 3 })), ["commands hide woken"]);
    assert_eq!(rig.call("history.previous_change", json!({ "entity": OWNER }))["frame"], 3);
}

#[test]
fn an_input_that_first_comes_in_mid_game_is_replayed() {
    #[derive(Resource, Clone, Portable)]
    #[turnstile(saved, outside_simulation)]
    struct Gift(i64);

    fn unwrap(gift: Option<Read<Gift>>, mut purses: WriteStorage<Purse>) {
        let gold = gift.map_or(0, |gift| gift.0);
        (&mut purses).join().for_each(|purse| purse.gold += gold);
    }

    let mut rig = Rig::new(|| {
        (shop::new_game().0, Schedule::builder().add(Stage::Update, unwrap).build().unwrap())
    });
    rig.run(4);
    rig.world().insert(Gift(7));
    rig.run(1);
    assert_eq!(rig.story(purse("gold", 5)), ["system unwrap changed 0 7"]);
    assert!(rig.story(purse("gold", 4)).is_empty());
}
