//! Stages of the user's own.

use std::time::Duration;

use turnstile_ecs::{SameFrameReader, prelude::*, schedule::BuildError};

use crate::{builders, first_frame, note, refusal, support::*, take_log};

const STEP: Duration = Duration::from_millis(10);

#[derive(Label)]
struct Collide;

fn fill(builder: ScheduleBuilder, stages: &[&'static str]) -> ScheduleBuilder {
    stages.iter().fold(builder, |builder, &stage| builder.add_to(stage, note(stage)))
}

#[test]
fn stages_stand_next_to_their_anchors_and_then_as_written() {
    let expected = ["a", "b", "c", "update", "d", "e", "f", "g", "last"];
    let builder = fill(Schedule::builder(), &["g", "f", "e", "d", "c", "b", "a"])
        .add_stage_after("e", "d")
        .add_stage_before("g", Stage::Last)
        .add_stage_after("d", Stage::Update)
        .add_stage_after("f", Stage::Update)
        .add_stage_after("d", Stage::Update)
        .add_stage_before("b", Stage::Update)
        .add_stage_before("c", Stage::Update)
        .add_stage_before("empty", "b")
        .add_stage_after("a", "empty")
        .add_to(Stage::Update, note("update"))
        .add(Stage::Last, note("last"));
    assert_eq!(first_frame(builder), expected);
}

#[test]
fn a_stage_runs_as_often_as_its_anchor() {
    for builder in builders() {
        let builder = fill(builder, &["load", "warm", "input", "pre", "post", "blend"])
            .add_stage_before("load", Stage::Startup)
            .add_stage_after("warm", Stage::Startup)
            .add_stage_after("input", Stage::First)
            .add_stage_before("pre", Stage::Fixed)
            .add_stage_after("post", "pre")
            .add_stage_before("blend", Stage::Update);
        let (mut game, mut world) = (builder.with_fixed_step(STEP).build().unwrap(), World::new());
        game.run_for(&mut world, STEP * 2).unwrap();
        let expected = ["load", "warm", "input", "pre", "post", "pre", "post", "blend"];
        assert_eq!(take_log(&mut world), expected);
        game.run_for(&mut world, STEP / 2).unwrap();
        assert_eq!(take_log(&mut world), ["input", "blend"]);
    }
}

#[test]
fn a_panic_in_a_later_startup_stage_repeats_no_system() {
    fn crash() {
        panic!("crashed");
    }
    let builder = Schedule::builder().add_stage_after("warm", Stage::Startup);
    let builder = builder.add(Stage::Startup, note("a")).add_to("warm", (crash, note("b")).chain());
    let (mut game, mut world) = (builder.build().unwrap(), World::new());
    assert_eq!(panic_of(|| game.run(&mut world)), "crashed");
    assert!(!game.state(&world).unwrap().has_started);
    (0..2).for_each(|_| game.run(&mut world).unwrap());
    assert_eq!(take_log(&mut world), ["a", "b"]);
}

/// Each entry is a reader, its step, and the step that sent the event or the entities that it saw.
fn play(builder: ScheduleBuilder, mut quarters: impl FnMut() -> u32) -> Vec<(char, u32, u32)> {
    type Seen = Vec<(char, u32, u32)>;
    let send = |mut step: Write<u32>, mut events: EventWriter<u32>, mut commands: Commands| {
        *step += 1;
        events.send(*step);
        _ = commands.spawn(A(0)).id();
    };
    let read = |name| {
        move |events: EventReader<u32>, step: Read<u32>, mut seen: Write<Seen>| {
            seen.extend(events.iter().map(|&sent| (name, *step, sent)));
        }
    };
    let at_once = |events: SameFrameReader<u32>, all: ReadStorage<A>, mut seen: Write<Seen>| {
        seen.extend(events.iter().map(|&sent| ('s', all.count() as u32, sent)));
    };
    let builder = builder
        .with_fixed_step(STEP)
        .add_stage_before("send", Stage::Fixed)
        .add_stage_after(Collide, Stage::Fixed)
        .add_to("send", send)
        .add(Stage::Fixed, read('f'))
        .add_to(Collide, (read('c'), at_once).chain());
    let (mut game, mut world, mut left) = (builder.build().unwrap(), World::new(), 4 * 50);
    while left > 0 {
        let quarters = quarters().min(left);
        game.run_for(&mut world, STEP * quarters / 4).unwrap();
        left -= quarters;
    }
    world.remove().unwrap()
}

#[test]
fn the_unit_of_events_is_the_whole_step_however_steps_fall_into_frames() {
    let step = |n| [('f', n, n - 1), ('c', n, n - 1), ('s', n, n)];
    let expected: Vec<_> = (1..=50).flat_map(step).skip(2).collect();
    for quarters in [1, 4, 12, 32] {
        assert_eq!(play(Schedule::builder(), || quarters), expected);
    }
    for (seed, builder) in (0..).zip(builders()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        assert_eq!(play(builder, || rng.u32(..=32)), expected);
    }
}

#[test]
fn a_stage_without_one_place_is_refused() {
    let new = Schedule::builder;
    let undeclared = refusal(new().add_stage_after("hit", Stage::Last).add_to(Collide, || {}));
    assert_mentions(&undeclared, &["to `Collide`", "`add_stage_after`", "`Stage::Last`, `hit`"]);
    let adrift = refusal(new().add_stage_after("a", "b").add_stage_before("b", "Update"));
    assert_mentions(&adrift, &["`b` is added before `Update`", "no such stage", "`Stage::Update`"]);
    let twice = refusal(new().add_stage_after("a", Stage::Last).add_stage_before("a", Stage::Last));
    assert_mentions(&twice, &["`a` is added both after `Last` and before `Last`"]);
    let circle = refusal(new().add_stage_after("a", "b").add_stage_after("b", "a"));
    assert_mentions(&circle, &["`a`", "circle", "built-in stage"]);
}

#[test]
fn messages_call_a_stage_by_its_label() {
    let builder =
        || Schedule::builder().add_stage_after(Collide, Stage::Fixed).add_to(Collide, note("hit"));
    assert_eq!(format!("{:?}", builder().build().unwrap()), r#"{Collide: ["hit"]}"#);
    let error = builder().add(Stage::Fixed, note("move").after("hit")).build().unwrap_err();
    assert_mentions(&error.to_string(), &["its stage Collide comes after Fixed"]);
    assert!(matches!(error, BuildError::AcrossStages { .. }));
}
