//! Stages, orders, conditions and errors.

use std::time::Duration;

use turnstile_ecs::{
    RunError,
    prelude::*,
    schedule::{BuildError, Systems},
};

use crate::support::{A, B, assert_mentions};

/// A system, labelled with its letter, that appends it to the `String`.
fn say(letter: &'static str) -> Systems {
    (move |mut said: Write<String>| *said += letter).label(letter)
}

fn update<Marker>(systems: impl IntoSystems<Marker>) -> ScheduleBuilder {
    Schedule::builder().add(Stage::Update, systems)
}

/// What is said in some frames, each ended by a full stop.
fn said(builder: ScheduleBuilder, frames: usize) -> String {
    let (mut world, mut schedule) = (World::new(), builder.build().unwrap());
    for _ in 0..frames {
        schedule.run(&mut world).unwrap();
        world.fetch_mut::<String>().push('.');
    }
    world.remove().unwrap()
}

#[test]
fn stages_run_in_their_order_and_startup_once_on_each_world() {
    let builder = || {
        update(say("u"))
            .add(Stage::Last, say("l"))
            .add(Stage::Fixed, say("x"))
            .add(Stage::First, say("f"))
            .add(Stage::Startup, say("s"))
    };
    assert_eq!(said(builder(), 2), "sfxul.fxul.");
    let mut schedule = builder().build().unwrap();
    for mut world in [World::new(), World::new(), World::empty()] {
        schedule.run(&mut world).unwrap();
        assert_eq!(*world.fetch::<String>(), "sfxul");
    }
}

#[test]
fn the_fixed_stage_keeps_time_and_drops_what_is_over_its_cap() {
    let ms = Duration::from_millis;
    let builder = update(say("u")).add(Stage::Fixed, say("x"));
    let mut schedule = builder.with_fixed_step(ms(10)).with_max_fixed_steps(3).build().unwrap();
    let mut world = World::new();
    let frames = [(4, "u", 4), (6, "xu", 0), (25, "xxu", 5), (1002, "xxxu", 7), (0, "u", 7)];
    for (elapsed, expected, leftover) in frames {
        schedule.run_for(&mut world, ms(elapsed)).unwrap();
        assert_eq!(std::mem::take(&mut *world.fetch_mut::<String>()), expected);
        assert_eq!(schedule.leftover_time(), ms(leftover));
    }
    schedule.run_for(&mut world, Duration::MAX).unwrap();
    assert_eq!(*world.fetch::<String>(), "xxxu");
}

#[test]
fn declared_orders_override_the_written_one() {
    #[derive(Label)]
    enum Phase {
        Early,
        Late,
    }

    fn middle(mut said: Write<String>) {
        *said += "m";
    }

    assert_eq!(said(update((say("c").after("b"), say("b"), say("a").before("b"))), 1), "abc.");
    assert_eq!(said(update((say("z").after(middle), middle, say("a").before(middle))), 1), "amz.");
    let late = workload(Phase::Late, (say("c"), say("d"))).chain();
    let early = workload(Phase::Early, (say("a"), say("b")).chain()).before(Phase::Late);
    assert_eq!(said(update((say("e").after(Phase::Late), late, early)), 1), "abcde.");
    // An order holds through an empty group, and through a system with no data.
    let chain = (say("a"), Vec::<Systems>::new(), || (), say("b")).chain();
    assert_eq!(said(update(chain), 1), "ab.");
    let hollow = workload("hollow", Vec::<Systems>::new());
    assert_eq!(
        said(update((say("b").after("hollow"), hollow, say("a").before("hollow"))), 1),
        "ab."
    );
}

#[test]
fn a_condition_is_asked_once_for_its_whole_group() {
    fn every_other(mut is_on: Local<bool>) -> bool {
        *is_on = !*is_on;
        *is_on
    }

    let group = (say("a"), say("b").run_if(every_other), say("c")).chain().run_if(every_other);
    assert_eq!(said(update(group), 5), "abc..ac..abc.");
    // It sees what the systems before it wrote, and not what its own members write.
    let is_short = |said: Read<String>| said.len() < 2;
    let group = workload("w", (say("b"), say("c"))).chain().run_if(is_short);
    assert_eq!(said(update((say("a"), group).chain()), 2), "abc.a.");
    assert_eq!(said(update(say("a").run_if(|| true).run_if(|| false)), 1), ".");
}

#[test]
fn a_conflict_without_an_order_is_refused_unless_it_is_allowed() {
    fn push(_: WriteStorage<A>, _: ReadStorage<B>) {}
    fn draw(_: ReadStorage<A>, _: ReadStorage<B>) {}

    let error = update((push, draw)).build().unwrap_err();
    let BuildError::Ambiguous { conflicts, .. } = &error else { panic!("{error}") };
    assert!(conflicts[0].systems == ["push", "draw"] && conflicts[0].data == ["A"], "{error}");
    assert_mentions(&error.to_string(), &["`push`", "`draw`", "`A`", ".before", ".ambiguous_with"]);

    assert!(update((workload("one", push), workload("two", draw))).build().is_err());
    assert!(update((push.ambiguous_with(draw), draw)).build().is_ok());
    assert!(update((push, draw.ambiguous_with(push))).build().is_ok());
    assert!(update(push).add(Stage::Last, draw).build().is_ok());
    assert_eq!(said(update((say("a"), say("b")).label("all").ambiguous_with("all")), 2), "ab.ab.");
}

#[test]
fn a_cycle_is_shown_without_its_bystanders() {
    let systems =
        (say("x").after("c"), say("a").after("c"), say("b").after("a"), say("c").after("b"));
    let error = update(systems).build().unwrap_err();
    assert!(matches!(error, BuildError::Cycle { .. }));
    assert_mentions(&error.to_string(), &["`c` -> `a` -> `b` -> `c`"]);
    let error = update(say("a").before("a")).build().unwrap_err();
    assert_mentions(&error.to_string(), &["`a` -> `a`"]);
}

#[test]
fn unknown_labels_orders_against_the_stages_and_a_zero_step_are_refused() {
    let error = update((say("walk"), say("run").after("wlak"))).build().unwrap_err();
    assert!(matches!(error, BuildError::UnknownLabel { .. }));
    assert_mentions(&error.to_string(), &["`wlak`", "`run`", "`walk`"]);

    let error = update(say("a").after("b")).add(Stage::Last, say("b")).build().unwrap_err();
    assert!(matches!(error, BuildError::AcrossStages { .. }));
    assert_mentions(&error.to_string(), &["`a`", "`b`", "Last", "Update"]);
    assert_eq!(said(update(say("a").before("b")).add(Stage::Last, say("b")), 1), "ab.");

    let zeroes = [
        update(say("a")).with_fixed_step(Duration::ZERO),
        update(say("a")).with_max_fixed_steps(0),
    ];
    assert_eq!(
        zeroes.map(|builder| builder.build().err()),
        [const { Some(BuildError::ZeroTimestep) }; 2]
    );
}

#[test]
fn the_first_error_reaches_the_caller_with_its_systems_name() {
    fn parse(mut frame: Local<u32>) -> Result<(), std::num::ParseIntError> {
        *frame += 1;
        if *frame == 1 { "x" } else { "1" }.parse::<u32>().map(drop)
    }

    let also = |said: Read<String>| if said.is_empty() { Err("also") } else { Ok(()) };
    let mut schedule = update((parse, also, say("a")).chain()).build().unwrap();
    let mut world = World::new();
    let error = schedule.run(&mut world).unwrap_err();
    assert_mentions(&error.to_string(), &["`parse`", "invalid digit"]);
    let RunError::System { source, .. } = error else { panic!("{error}") };
    assert!(source.is::<std::num::ParseIntError>());
    schedule.run(&mut world).unwrap();
    assert_eq!(*world.fetch::<String>(), "aa");
    assert!(world.run(parse).is_err());
}

#[test]
fn specs_style_and_two_stage_systems_mix_with_functions() {
    struct Old;

    impl<'a> System<'a> for Old {
        type SystemData = (Entities<'a>, Read<'a, LazyUpdate>, Write<'a, String>);

        fn run(&mut self, (entities, lazy, mut said): Self::SystemData) {
            lazy.create_entity(&entities).with(A(0)).build();
            *said += "o";
        }
    }

    let staged = two_stage(|w| w.write_resource::<String>(), |mut said| *said += "t");
    let count = |a: ReadStorage<A>, mut said: Write<String>| *said += &a.count().to_string();
    let builder = update((staged.after(Old), Old.after("a"), say("a"))).add(Stage::Last, count);
    assert_eq!(said(builder, 2), "aot1.aot2.");
    assert!(update((Old, say("a"))).build().is_err());
}

#[test]
fn optional_resources_are_not_created_and_local_state_is_each_systems_own() {
    fn count(mut runs: Local<u32>, flag: Option<Read<bool>>, mut said: Write<String>) {
        *runs += 1;
        *said += &format!("{}{}", *runs, if flag.is_some() { "!" } else { "" });
    }

    let raise = |mut commands: Commands| commands.run(|world| world.insert(true));
    assert_eq!(said(update((count, count, raise).chain()), 2), "11.2!2!.");
}
