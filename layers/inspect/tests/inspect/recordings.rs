//! Recordings, and explaining a desync.

use std::{
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde_json::json;
use turnstile_ecs::{Value, prelude::*};
use turnstile_inspect::{Recording, RecordingError};

use crate::{
    example,
    shop::{self, OWNER, Purse, Tip, Toll, Wage},
    support::{Rig, assert_mentions, handle},
};

/// The recording of `match_of(12, add_purse)`, in version 1.
const FIXTURE: &[u8] = include_bytes!("../fixtures/shop-1.recording");

/// Each frame has every kind of input. `meddle` gets the world before each.
fn match_of(frames: u64, meddle: impl Fn(&mut World, u64)) -> Rig {
    let mut rig = Rig::new(shop::new_game);
    for frame in 1..=frames {
        rig.world().insert(Wage(frame as i64 / 2));
        rig.world().insert(Toll(frame as i64 % 3));
        rig.world().send_event(Tip(frame as i64));
        meddle(rig.world(), frame);
        rig.inspector.run_for(&mut rig.game, Duration::from_millis(frame)).unwrap();
    }
    rig
}

fn add_purse(world: &mut World, frame: u64) {
    if frame == 9 {
        world.spawn(Purse { gold: 7, millis: 0 });
    }
}

fn purses(world: &World) -> Vec<(i64, u64)> {
    world.read_storage::<Purse>().join().map(|it| (it.gold, it.millis)).collect()
}

#[test]
fn a_recording_replays_exactly_and_holds_little_but_inputs() {
    let mut rig = match_of(200, add_purse);
    let bytes = rig.inspector.recording().unwrap().to_bytes();
    assert!(bytes.len() < 200 * 60 + 3000, "{}", bytes.len());

    let (recording, mut game) = (Recording::from_bytes(&bytes).unwrap(), shop::new_game());
    recording.replay(&mut game).unwrap();
    assert_eq!((recording.frames(), game.0.checksum()), (0..=200, rig.world().checksum()));
    recording.replay_to(&mut game, 5).unwrap();
    assert_eq!(purses(&game.0), purses(match_of(5, add_purse).world()));
}

#[test]
fn the_examples_frames_need_no_second_save() {
    let mut rig = Rig::new(|| example::new_game(400));
    rig.run(1);
    let save = rig.inspector.recording().unwrap().to_bytes().len();
    rig.run(150);
    assert!(rig.inspector.recording().unwrap().to_bytes().len() < save + 150 * 20);
}

#[test]
fn the_fixture_of_version_1_replays() {
    let mut game = shop::new_game();
    Recording::from_bytes(FIXTURE).unwrap().replay(&mut game).unwrap();
    assert_eq!(purses(&game.0), [(502, 78), (266, 42)]);
}

#[test]
fn a_file_that_is_damaged_or_too_new_is_refused() {
    for position in 12..FIXTURE.len() {
        let mut changed = FIXTURE.to_vec();
        changed[position] ^= 4;
        for bytes in [&changed, &FIXTURE[..position]] {
            assert!(matches!(Recording::from_bytes(bytes), Err(RecordingError::Damaged)));
        }
    }
    assert!(matches!(Recording::from_bytes(b"{}"), Err(RecordingError::NotARecording)));
    assert!(matches!(Recording::from_bytes(b"TURNSREC\x02\0\0\0"), Err(RecordingError::TooNew(2))));
}

#[test]
fn a_game_whose_rules_have_changed_is_told_the_first_frame_that_differs() {
    let mut game = shop::new_game();
    game.0.observe(|_: OnRemove<shop::Receipt>, mut wage: Write<Wage>| wage.0 += 1);
    let error = Recording::from_bytes(FIXTURE).unwrap().replay(game).unwrap_err();
    assert!(matches!(error, RecordingError::Diverged(4)), "{error}");
}

#[test]
fn a_desync_is_traced_to_its_frame_entity_field_and_system() {
    let honest = match_of(12, |_, _| ()).inspector.recording().unwrap();
    let explain = |meddle: fn(&mut World)| {
        let other = match_of(10, |world, frame| {
            if frame == 6 {
                meddle(world)
            }
        });
        honest.first_difference(&other.inspector.recording().unwrap(), shop::new_game).unwrap()
    };
    assert_eq!(explain(|_| ()), None);

    let desync = explain(|world| world.insert(Toll(5))).unwrap();
    assert_eq!(desync.values, [224, 219].map(|gold| Some(Value::from(gold))));
    assert_eq!(
        desync.to_string(),
        "the recordings first differ in frame 6, in `Purse.gold` of 0v1: 224 against 219. `tax` wrote it. \
         These inputs differ too: `Toll`"
    );
    for (input, desync) in
        [("Wage", explain(|it| it.insert(Wage(9)))), ("Tip", explain(|it| it.send_event(Tip(1))))]
    {
        let desync = desync.unwrap();
        assert_eq!(
            (desync.system.as_deref(), desync.inputs),
            (Some("earn"), vec![input.to_owned()])
        );
    }
    let cheat =
        explain(|world| (&mut world.write_storage::<Purse>()).join().for_each(|it| it.millis = 0))
            .unwrap();
    assert_eq!(
        (cheat.entity.map(handle).as_deref(), &*cheat.field, cheat.system),
        (Some(OWNER), "millis", None)
    );
}

#[test]
fn a_desync_names_only_the_events_that_differ_when_its_frame_begins_with_a_save() {
    let honest = match_of(12, |_, _| ()).inspector.recording().unwrap();
    let inputs_with = |tips: usize| {
        let other = match_of(12, |world, frame| {
            add_purse(world, frame);
            (0..tips).filter(|_| frame == 9).for_each(|_| world.send_event(Tip(1)));
        });
        let other = other.inspector.recording().unwrap();
        honest.first_difference(&other, shop::new_game).unwrap().unwrap().inputs
    };
    assert_eq!([inputs_with(0), inputs_with(1)], [vec![], vec!["Tip"]]);
}

#[test]
fn no_system_is_blamed_for_a_frame_whose_start_a_recording_lacks() {
    let honest = match_of(8, |_, _| ()).inspector.recording().unwrap();
    let mut rig = match_of(8, |world, frame| {
        if frame == 6 {
            world.fetch::<LazyUpdate>().exec(|world| _ = world.spawn(shop::Receipt(0)));
        }
    });
    let other = rig.inspector.recording().unwrap();
    let desync = honest.first_difference(&other, shop::new_game).unwrap().unwrap();
    assert_mentions(&desync.to_string(), "Call `world.maintain()`");
    assert_eq!((desync.frame, desync.system, desync.inputs), (6, None, vec![]));

    rig.call("recording.upload", json!({ "data": BASE64.encode(other.to_bytes()) }));
    rig.call("recording.open", json!({}));
    let refusal = rig.refusal("history.who_changed", json!({ "entity": OWNER, "frame": 6 }));
    assert_mentions(&refusal, "Call `world.maintain()`");
}

#[test]
fn a_system_that_does_not_repeat_is_recorded_all_the_same_and_is_blamed() {
    static CLOCK: AtomicI64 = AtomicI64::new(0);

    fn read_clock(time: Read<Time>, mut purses: WriteStorage<Purse>) {
        (&mut purses)
            .join()
            .filter(|_| time.frame() == 3)
            .for_each(|it| it.gold = CLOCK.load(Relaxed));
    }

    let new_game = || {
        (shop::new_game().0, Schedule::builder().add(Stage::Update, read_clock).build().unwrap())
    };
    let [one, other] = [11, 22].map(|time| {
        let mut rig = Rig::new(new_game);
        CLOCK.store(time, Relaxed);
        rig.run(5);
        CLOCK.store(33, Relaxed);
        rig.inspector.recording().unwrap()
    });
    one.replay(new_game()).unwrap();
    let desync = one.first_difference(&other, new_game).unwrap().unwrap();
    assert_mentions(
        &desync.to_string(),
        "frame 3, in `Purse.gold` of 0v1: 11 against 22. `read_clock` wrote it",
    );
}

#[test]
fn recordings_of_different_stretches_are_compared_where_they_overlap() {
    let mut rig = match_of(12, add_purse);
    let mut part = |from: u64, to: u64| {
        let file = rig.call("recording.download", json!({ "from": from, "to": to }));
        Recording::from_bytes(&BASE64.decode(file["data"].as_str().unwrap()).unwrap()).unwrap()
    };
    let (early, late, other) =
        (part(0, 3), part(10, 12), match_of(12, |_, _| ()).inspector.recording().unwrap());
    assert!(matches!(
        early.first_difference(&late, shop::new_game),
        Err(RecordingError::NoOverlap(_))
    ));
    let desync = other.first_difference(&late, shop::new_game).unwrap().unwrap();
    assert_eq!((desync.frame, desync.system), (10, None));
}

#[test]
fn the_inspector_opens_a_recording_as_its_history() {
    let mut rig = Rig::new(shop::new_game);
    rig.run(30);
    for (nth, part) in FIXTURE.chunks(500).enumerate() {
        rig.call("recording.upload", json!({ "data": BASE64.encode(part), "append": nth > 0 }));
    }
    let status = rig.call("recording.open", json!({}));
    assert_eq!((&status["frame"], &status["paused"]), (&json!(12), &json!(true)));
    assert_eq!(purses(rig.world()), [(502, 78), (266, 42)]);
    let story =
        rig.story(json!({ "entity": OWNER, "component": "Purse", "path": "gold", "frame": 2 }));
    assert_eq!(story, ["system earn changed 0 3", "commands tax changed 3 1"]);

    rig.call("time.step", json!({}));
    rig.call("recording.upload", json!({ "data": BASE64.encode(FIXTURE) }));
    assert!(rig.call("recording.first_difference", json!({})).is_null());
}

#[test]
fn a_recording_does_not_rely_on_an_input_that_a_replay_has_left() {
    use turnstile_ecs::snapshot::FrameInput;

    #[derive(Clone, Copy, Default)]
    struct Bid(i64);

    #[derive(Component, Clone, Portable)]
    #[turnstile(saved)]
    struct Lot(i64);

    fn raise(bid: Read<Bid>, mut lots: WriteStorage<Lot>) {
        (&mut lots).join().for_each(|lot| lot.0 += bid.0);
    }

    let new_game = || {
        let input = FrameInput::new(|world| {
            let bid = world.try_fetch::<Bid>().map_or(Bid(0), |it| *it);
            move |copy: &mut World| copy.insert(bid)
        });
        let mut world = World::new();
        world.declare_resource::<Bid>(|it| it.outside_simulation().attach(input));
        world.spawn(Lot(0));
        (world, Schedule::builder().add(Stage::Update, raise).build().unwrap())
    };
    let (mut game, mut inspector) = (new_game(), turnstile_inspect::Inspector::new(new_game));
    game.0.insert(Bid(5));
    (0..3).for_each(|_| inspector.run(&mut game).unwrap());
    let params = json!({"entity": "0v1", "component": "Lot", "frame": 2});
    let request =
        json!({"jsonrpc": "2.0", "id": 1, "method": "history.who_changed", "params": params});
    assert_mentions(&inspector.call(&mut game, &request.to_string()), "raise");

    inspector.recording().unwrap().replay(new_game()).unwrap();
}
