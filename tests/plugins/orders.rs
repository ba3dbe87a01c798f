//! Orders on the builder, and labels that may be absent.

use std::borrow::Cow;

use turnstile_ecs::{if_present, plugin_named, prelude::*, schedule::BuildError};

use crate::{Log, builders, first_frame, meters::ALLOCATED, note, refusal, support::*};

#[derive(Label)]
enum Phase {
    Think,
    Act,
}

#[test]
fn labels_are_ordered_in_one_place() {
    fn sense(mut log: Write<Log>) {
        log.push("sense");
    }
    for builder in builders() {
        let builder = builder
            .order(Phase::Think, Phase::Act)
            .add(Stage::Update, (note("act").label(Phase::Act), note("think").label(Phase::Think)))
            .add(Stage::Update, sense)
            .order(sense, Phase::Think);
        assert_eq!(first_frame(builder), ["sense", "think", "act"]);
    }
}

#[test]
fn an_order_after_a_workload_sees_its_commands() {
    let count = |all: ReadStorage<A>, mut log: Write<Log>| log.extend(all.join().map(|_| "seen"));
    let spawn = workload("spawn", |mut commands: Commands| _ = commands.spawn(A(0)));
    let builder = Schedule::builder().add(Stage::Update, (count.label("count"), spawn));
    assert_eq!(first_frame(builder.order("spawn", "count")), ["seen"]);
}

#[test]
fn a_label_that_may_be_absent_counts_when_it_is_there() {
    let ways: [fn(ScheduleBuilder) -> ScheduleBuilder; 3] = [
        |builder| builder.add(Stage::Update, note("b").after(if_present("a"))),
        |builder| builder.add(Stage::Update, note("b")).order(if_present("a"), "b"),
        |builder| builder.add(Stage::Update, note("b")).order(if_present("a"), if_present("b")),
    ];
    for way in ways {
        assert_eq!(first_frame(way(Schedule::builder())), ["b"]);
        assert_eq!(first_frame(way(Schedule::builder()).add(Stage::Update, note("a"))), ["a", "b"]);
        assert_mentions(&refusal(way(Schedule::builder()).add(Stage::Last, note("a"))), &["Last"]);
    }
}

#[test]
fn a_plugin_can_allow_for_one_that_it_does_not_depend_on() {
    fn camera(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder
            .add(Stage::Update, note("camera"))
            .order(if_present(plugin_named("physics")), camera)
    }
    fn physics(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note("physics"))
    }
    let alone = || Schedule::builder().add_plugin(camera);
    assert_eq!(first_frame(alone().allow_conflicts(if_present(physics), camera)), ["camera"]);
    assert_eq!(first_frame(alone().add_plugin(physics)), ["physics", "camera"]);
}

#[test]
fn mistakes_are_named() {
    let both = || Schedule::builder().add(Stage::Update, (note("a"), note("b")));
    let misspelt = refusal(both().order("a", "c"));
    assert_mentions(&misspelt, &["`.order(a, c)` refers to `c`", "`a`, `b`", "`if_present`"]);
    assert_mentions(&refusal(both().allow_conflicts("c", "a")), &["`.allow_conflicts(c, a)`"]);
    let circle = both().order("a", "b").order("b", "a").build().unwrap_err();
    assert!(matches!(circle, BuildError::Cycle { systems, .. } if systems == ["a", "b"]));
    let late = Schedule::builder().add(Stage::Last, note("a")).add(Stage::First, note("b"));
    assert_mentions(&refusal(late.order("a", "b")), &["its stage Last comes after First"]);
}

#[test]
fn plugins_can_be_ordered_whatever_stages_they_have() {
    fn draw(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Last, note("draw"))
    }
    fn input(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::First, note("input"))
    }
    fn empty(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.add(Stage::Update, note("game").after(nothing)).add_plugin(nothing)
    }
    fn nothing(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder
    }
    let all = Schedule::builder().add_plugin(draw).add_plugin(input).add_plugin(empty);
    assert_eq!(first_frame(all.order(draw, input).order(nothing, draw)), ["input", "game", "draw"]);
}

#[test]
fn building_allocates_in_proportion_to_plugins_stages_and_systems() {
    /// Its number, and how many systems it has.
    struct Many(usize, usize);
    impl Plugin for Many {
        fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
            (0..self.1).fold(builder, |builder, _| builder.add(Stage::Update, || {}))
        }

        fn name(&self) -> Cow<'static, str> {
            self.0.to_string().into()
        }
    }
    let shapes: [fn(usize) -> ScheduleBuilder; 3] = [
        |n| {
            let two = Schedule::builder().add_plugin(Many(0, n / 2)).add_plugin(Many(1, n / 2));
            two.order(Many(1, 0), Many(0, 0))
        },
        |n| {
            let first = Schedule::builder().add_plugin(Many(0, 1));
            (1..n)
                .fold(first, |all, n| all.add_plugin(Many(n, 1)).order(Many(n, 0), Many(n - 1, 0)))
        },
        |n| {
            let first = Schedule::builder().add_stage_after("0", Stage::Fixed);
            (1..n).fold(first, |all, n| {
                all.add_stage_before(n.to_string(), (n - 1).to_string())
                    .add_to(n.to_string(), || {})
            })
        },
    ];
    for (number, shape) in shapes.into_iter().enumerate() {
        let [small, large] = [500, 2000].map(|count| {
            let before = ALLOCATED.get();
            shape(count).build().unwrap();
            ALLOCATED.get().wrapping_sub(before)
        });
        assert!(large < 6 * small, "shape {number}: {small} bytes, and then {large}");
    }
}
