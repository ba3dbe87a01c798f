//! Time, and what the history keeps.

use serde_json::json;
use turnstile_ecs::prelude::*;

use crate::{
    example,
    shop::{self, OWNER, Purse, Tip},
    support::{Rig, assert_mentions, column, named},
};

#[test]
fn a_game_that_is_paused_stepped_and_rewound_ends_as_one_that_is_left_alone() {
    let (mut world, mut schedule) = example::new_game(300);
    (0..150).for_each(|_| schedule.run(&mut world).unwrap());

    let mut rig = Rig::new(|| example::new_game(300));
    rig.run(100);
    rig.call("time.pause", json!({}));
    rig.run(7);
    assert_eq!(rig.call("time.step", json!({ "frames": 2 }))["frame"], 102);
    assert_eq!(rig.call("time.rewind", json!({ "frame": 0 }))["rewinds"], 1);
    rig.call("time.resume", json!({}));
    rig.run(150);
    assert_eq!(rig.world().checksum(), world.checksum());
}

#[test]
fn the_history_keeps_to_its_number_of_frames() {
    let mut rig = Rig::new(shop::new_game).with(|it| it.with_history(4));
    rig.run(10);
    let plot =
        rig.call("history.plot", json!({ "entity": OWNER, "component": "Purse", "path": "gold" }));
    assert_eq!(
        plot,
        json!({ "frames": [6, 7, 8, 9, 10], "values": [254.0, 263.0, 272.0, 381.0, 390.0] })
    );
    assert_eq!(rig.call("history.frame_times", json!({}))["frames"], plot["frames"]);
    assert_mentions(
        &rig.refusal("time.rewind", json!({ "frame": 5 })),
        "frames 6 to 10, and not 5",
    );
}

#[test]
fn the_history_keeps_to_its_memory_whether_values_own_it_or_not() {
    #[derive(Resource, Clone, Portable)]
    #[turnstile(saved)]
    struct Tiles(Vec<u64>);

    // Each makes a frame take 160 KB.
    let fill: [fn(&mut World); 2] = [
        |world| _ = world.spawn_batch((0..10_000).map(|gold| Purse { gold, millis: 0 })),
        |world| world.insert(Tiles(vec![0; 10_000])),
    ];
    for fill in fill {
        let mut rig = Rig::new(shop::new_game).with(|it| it.with_memory_budget(4 << 20));
        fill(rig.world());
        rig.run(60);
        let history = rig.call("time.status", json!({}))["history"].take();
        let frames = 60 - history["first"].as_u64().unwrap();
        assert!(
            (15..=26).contains(&frames) && history["bytes"].as_u64() <= Some(4 << 20),
            "{history}"
        );
    }
}

#[test]
fn a_world_that_cannot_be_snapshotted_has_the_live_views_and_a_note() {
    #[derive(Component)]
    struct Fuse(u32);

    fn burn(mut fuses: WriteStorage<Fuse>) {
        (&mut fuses).join().for_each(|fuse| fuse.0 += 1);
    }

    let mut rig = Rig::new(|| {
        let mut world = World::new();
        world.spawn(Fuse(0));
        (world, Schedule::builder().add(Stage::Update, burn).build().unwrap())
    });
    rig.run(3);
    let status = rig.call("time.status", json!({}));
    assert!(status["history"].is_null());
    assert_mentions(
        status["note"].as_str().unwrap(),
        "component `Fuse`. Declare each as `rewound`",
    );
    assert_mentions(
        &rig.refusal("history.who_changed", json!({ "entity": "0v1" })),
        "component `Fuse`",
    );
    assert_eq!(rig.call("world.query", json!({}))["rows"][0]["types"], json!(["Fuse"]));
    rig.run(1);
    assert_eq!(rig.call("schedule.profile", json!({}))["systems"][0]["name"], "burn");
    assert!(!Snapshot::exists_of(rig.world()));
}

#[test]
fn with_no_history_and_no_page_nothing_is_switched_on() {
    let mut rig = Rig::new(shop::new_game).with(|it| it.with_history(0));
    rig.run(2);
    assert!(!Snapshot::exists_of(rig.world()) && rig.game.1.profile().is_none());
    rig.call("time.status", json!({}));
    rig.run(1);
    assert!(rig.game.1.profile().is_some());
    rig.run(600);
    assert!(rig.game.1.profile().is_none());
}

#[test]
fn two_frames_are_compared_by_field() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(5);
    let comparison = rig.call("history.compare", json!({ "from": 2, "to": 3 }));
    assert_eq!(comparison["counts"], json!({ "": 1, "Purse": 1 }));
    assert_eq!(column(&comparison["differences"], "change"), json!(["added", "changed"]));
    let purses = rig.call("history.compare", json!({ "from": 2, "to": 3, "name": "Purse" }));
    assert_eq!(purses["differences"][0]["entity_name"], "Owner");
    assert_eq!(
        purses["differences"][0]["fields"][0],
        json!({ "path": "gold", "before": 18, "after": 127 })
    );
}

#[test]
fn recent_events_outlast_their_log_and_have_their_frames() {
    let mut rig = Rig::new(shop::new_game);
    for tip in [1, 2] {
        rig.run(4);
        rig.world().send_event(Tip(tip));
    }
    rig.run(20);
    let sent = [
        json!({ "number": 1, "frame": 9, "value": 2 }),
        json!({ "number": 0, "frame": 5, "value": 1 }),
    ];
    assert_eq!(named(&rig.call("world.list_events", json!({})), "Tip")["events"], json!(sent));
    assert_eq!(
        named(&rig.call("world.list_events", json!({ "frame": 8 })), "Tip")["events"],
        json!(sent[1..])
    );
}
