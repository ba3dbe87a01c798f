use turnstile_ecs::{OutputResource, ReadOnlySchedule, prelude::*, read_only};

use crate::{log, log_of_every_replay, ms, schedule, world_with_log};

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Level(u64);

#[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
#[turnstile(saved)]
struct Boss;

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
struct Bell;

fn note(time: Read<Time>, mut log: Write<Vec<u64>>) {
    log.push(time.frame());
}

fn story(
    time: Read<Time>,
    mut level: Write<Level>,
    mut bells: EventWriter<Bell>,
    mut commands: Commands,
) {
    level.0 = time.frame() / 4;
    match time.frame() {
        2 | 7 => bells.send(Bell),
        10 => _ = commands.spawn(Boss),
        _ => {}
    }
}

fn frames_in_which<M: 'static, C: Condition<M> + Send + 'static>(
    condition: impl Fn() -> C,
) -> Vec<u64> {
    log_of_every_replay(|| {
        let mut world = world_with_log();
        world.register::<Boss>();
        world.declare_resource::<Level>(|it| it.saved("Level"));
        world.declare_event::<Bell>(|it| it.saved("Bell"));
        (world, schedule(Stage::Update, (note.run_if(condition()), story).in_order()))
    })
}

#[test]
fn each_condition_holds_when_it_should_also_after_a_restore_or_a_load() {
    assert_eq!(frames_in_which(|| every(ms(25))), [3, 5, 8, 10]);
    assert_eq!(frames_in_which(|| on_event::<Bell>), [3, 8]);
    assert_eq!(frames_in_which(|| any_with::<Boss>), [11, 12]);
    assert_eq!(frames_in_which(|| resource_equals(Level(1))), [5, 6, 7, 8]);
    assert_eq!(frames_in_which(|| resource_changed::<Level>), [1, 5, 9]);
    assert_eq!(frames_in_which(|| resource_exists::<Level>).len(), 12);
    assert!(frames_in_which(|| resource_exists::<char>).is_empty());
}

#[test]
fn conditions_combine() {
    assert_eq!(frames_in_which(|| every(ms(50)).or(every(ms(40)))), [4, 5, 8, 10, 12]);
    let quiet = || every(ms(20)).and(not(on_event::<Bell>.or(any_with::<Boss>)));
    assert_eq!(frames_in_which(quiet), [2, 4, 6, 10]);
    assert_eq!(frames_in_which(|| not(in_state(true)).and(every(ms(60)))), [6, 12]);
}

#[test]
fn a_change_that_is_undone_before_the_next_look_is_none_even_across_a_save() {
    let game = || {
        let mut world = world_with_log();
        world.declare_resource::<Level>(|it| it.saved("Level"));
        let set = |to| move |mut level: Write<Level>| level.0 = to;
        let systems = (set(1), note.run_if(resource_changed::<Level>), set(2));
        (world, schedule(Stage::Update, systems.in_order()))
    };
    assert_eq!(log_of_every_replay(game), [1]);
}

#[test]
fn one_schedule_keeps_two_worlds_apart() {
    let mut game = schedule(Stage::Update, note.run_if(every(ms(30))));
    let mut worlds = [World::new(), World::new()];
    for _ in 0..6 {
        worlds.iter_mut().for_each(|world| game.run(world).unwrap());
    }
    assert_eq!(worlds.each_ref().map(log), [[3, 6]; 2]);
}

#[test]
fn a_read_only_schedule_takes_them() {
    #[derive(Default)]
    struct Redraws(u32);
    impl OutputResource for Redraws {}

    let redraw = read_only(|mut redraws: Write<Redraws>| redraws.0 += 1);
    let redraw =
        redraw.run_if(every(ms(60)).or(resource_changed::<Level>).and(not(any_with::<Boss>)));
    let mut draw = ReadOnlySchedule::builder().add(redraw).build().unwrap();
    let (mut world, mut game) = (World::new(), schedule(Stage::Update, story));
    for _ in 0..12 {
        game.run(&mut world).unwrap();
        (0..2).for_each(|_| draw.run(&mut world).unwrap());
    }
    // In frames 1, 4, 6 and 8.
    assert_eq!(world.fetch::<Redraws>().0, 4);
}

#[test]
fn a_same_frame_reader_behind_on_event_gets_each_event_once() {
    fn ring(mut frame: Local<u64>, mut bells: EventWriter<u64>) {
        *frame += 1;
        bells.extend([1, 4, 5, 9].contains(&*frame).then_some(*frame));
    }

    fn hear(bells: turnstile_ecs::SameFrameReader<u64>, mut log: Write<Vec<u64>>) {
        log.extend(&bells);
    }

    for stage in [Stage::Update, Stage::Fixed] {
        let game = || {
            let mut world = world_with_log();
            world.declare_event::<u64>(|it| it.saved("bell"));
            (world, schedule(stage, (ring, hear.run_if(on_event::<u64>)).in_order()))
        };
        assert_eq!(log_of_every_replay(game), [1, 4, 5, 9]);
    }
}

#[test]
fn sixty_default_steps_are_a_second() {
    let second = ms(1000);
    let (mut world, mut timer) = (world_with_log(), Timer::repeating(second));
    let ticks = move |time: Read<Time>| timer.tick(time.delta());
    let systems = (note.run_if(every(second)), note.run_if(ticks)).in_order();
    let mut game = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    (0..180).for_each(|_| game.run(&mut world).unwrap());
    assert_eq!(log(&world), [60, 60, 120, 120, 180, 180]);
}

#[test]
fn every_makes_up_for_nothing_under_another_condition() {
    let late = |time: Read<Time>| time.frame() >= 6;
    let game =
        || (world_with_log(), schedule(Stage::Update, (note.run_if(every(ms(40))),).run_if(late)));
    assert_eq!(log_of_every_replay(game), [8, 12]);
}
