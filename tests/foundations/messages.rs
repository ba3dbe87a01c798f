//! What errors, warnings and profiles say, and what the compiler must accept.

use turnstile_ecs::{Watched, prelude::*};

use crate::{builder, run, schedule, support::*};

fn refusal<M>(systems: impl IntoSystems<M>) -> String {
    builder().add(Stage::Update, systems).build().unwrap_err().to_string()
}

#[test]
fn namesakes_are_told_apart() {
    struct Pilot;
    struct Drone;
    impl Pilot {
        fn tick(_: Write<u8>) {}
    }
    impl Drone {
        fn tick(_: Write<u8>) {}
    }
    assert_mentions(&refusal((Pilot::tick, Drone::tick)), &["Pilot::tick", "Drone::tick"]);
}

#[test]
fn every_conflict_is_reported_in_every_stage() {
    fn write<T: Default + Send + Sync + 'static>(_: Write<T>) {}
    fn read<T: Default + Send + Sync + 'static>(_: Read<T>) {}
    let game = builder().add(Stage::First, (write::<u8>, read::<u8>, write::<i8>, read::<i8>));
    let error =
        game.add(Stage::Last, (write::<char>, read::<char>)).build().unwrap_err().to_string();
    assert_eq!(error.lines().count(), 3);
    assert_mentions(&error, &["`u8`", "`i8`", "`char`"]);
}

#[test]
fn a_labelled_system_goes_by_its_own_name() {
    fn steer(_: Write<u8>) -> Result<(), std::fmt::Error> {
        Err(std::fmt::Error)
    }
    fn brake(_: Write<u8>) {}
    fn greedy(_: Write<u8>, _: Read<u8>) {}
    let steer = || steer.label("physics");
    let failure = schedule(Stage::Update, steer()).run(&mut World::new()).unwrap_err();
    let cycle = refusal((steer().after(brake), brake.after("physics")));
    for text in [refusal((steer(), brake)), refusal(steer().after("x")), cycle, failure.to_string()]
    {
        assert_mentions(&text, &["`steer`"]);
    }
    assert_mentions(&refusal(greedy.label("physics")), &["greedy"]);
}

#[test]
fn a_missing_resource_is_named_with_its_system() {
    struct Atlas;
    fn draw(_: ReadExpect<Atlas>) {}
    fn pack(_: WriteExpect<Atlas>) {}
    fn is_ready(_: ReadExpect<Atlas>) -> bool {
        true
    }
    struct Paint;
    impl<'a> System<'a> for Paint {
        type SystemData = ReadExpect<'a, Atlas>;
        fn run(&mut self, _: Self::SystemData) {}
    }
    let cases = [
        (draw.label("late"), "draw"),
        (pack.into_systems(), "pack"),
        ((|| {}).run_if(is_ready), "is_ready"),
        (Paint.into_systems(), "Paint"),
    ];
    for (system, name) in cases {
        let text = panic_of(|| schedule(Stage::Update, system).run(&mut World::new()));
        assert_mentions(&text, &[name, "Atlas"]);
    }
    assert_mentions(&panic_of(|| World::new().run(draw)), &["draw", "Atlas"]);
}

#[test]
fn a_skipped_system_is_profiled_as_skipped() {
    let skipped = ((|| {}).label("plain"), (|_: &mut World| {}).label("exclusive"));
    let systems = (skipped.chain().run_if(|| false), (|| {}).label("busy")).chain();
    let mut game = schedule(Stage::Update, systems);
    game.set_profiling(true);
    run(&mut game, &mut World::new(), 2);
    let profile = game.profile().unwrap();
    for (name, expected) in [("plain", (0, 1)), ("exclusive", (0, 1)), ("busy", (1, 0))] {
        let system = profile.systems.iter().find(|system| system.name == name).unwrap();
        assert_eq!((system.runs, system.skipped), expected, "{name}");
    }
}

#[test]
fn change_terms_can_be_negated_asked_and_used_generically() {
    fn sort<T: Component<Storage: Watched>>(
        all: Entities,
        changed: Changed<T>,
        mut quiet: Write<Vec<Entity>>,
    ) {
        *quiet = (&all, !&changed).join().map(|(entity, ())| entity).collect();
        assert!(all.join().all(|entity| changed.contains(entity) != quiet.contains(&entity)));
    }
    let (mut world, mut game) = (World::new(), schedule(Stage::Update, sort::<Hp>));
    let [calm, hurt] = [world.spawn(Hp(1)), world.spawn(Hp(2))];
    game.run(&mut world).unwrap();
    world.write_storage::<Hp>().get_mut(hurt).unwrap().0 = 0;
    assert_eq!(format!("{:?}", world.write_storage::<Hp>().get_mut(calm).unwrap()), "Hp(1)");
    game.run(&mut world).unwrap();
    assert_eq!(*world.fetch::<Vec<Entity>>(), [calm]);
}
