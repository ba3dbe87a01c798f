use turnstile_ecs::{ReadOnlySchedule, check_replay, prelude::*};

use crate::{log, log_of_every_replay, ms, save, schedule, world_with_log};

fn note(time: Read<Time>, mut log: Write<Vec<u64>>) {
    log.extend([time.delta(), time.elapsed()].map(|it| it.as_millis() as u64));
}

fn both_stages() -> Schedule {
    let builder = Schedule::builder().with_fixed_step(ms(10));
    builder.add(Stage::Fixed, note).add(Stage::Update, note).build().unwrap()
}

#[test]
fn the_fixed_stage_sees_steps_and_the_others_see_frames() {
    let (mut world, mut game) = (World::new(), both_stages());
    game.run_for(&mut world, ms(25)).unwrap();
    game.run(&mut world).unwrap();
    assert_eq!(log(&world), [10, 10, 10, 20, 25, 25, 10, 30, 10, 35]);
    assert_eq!(world.fetch::<Time>().frame(), 2);
}

#[test]
fn a_pause_stops_the_steps_and_a_scale_thins_them() {
    let (mut world, mut game) = (World::new(), both_stages());
    game.setup(&mut world);
    world.fetch_mut::<Time>().set_paused(true);
    game.run(&mut world).unwrap();
    assert_eq!(world.fetch::<Time>().unscaled_delta(), ms(10));
    world.fetch_mut::<Time>().set_paused(false);
    world.fetch_mut::<Time>().set_scale(0.5);
    (0..2).for_each(|_| game.run(&mut world).unwrap());
    assert_eq!(log(&world), [0, 0, 5, 5, 10, 10, 5, 10]);
}

#[test]
fn time_and_its_scale_are_rewound_and_saved() {
    let hurry = |mut time: Write<Time>| {
        let scale = (time.frame() % 4) as f64 * 0.7;
        time.set_scale(scale);
    };
    let game = || {
        let builder = Schedule::builder().add(Stage::Fixed, note).add(Stage::Update, note);
        (world_with_log(), builder.add(Stage::Last, hurry).build().unwrap())
    };
    assert!(log_of_every_replay(game).len() > 24);

    let ((mut world, mut played), (mut other, mut fresh)) = (game(), game());
    check_replay(&mut world, [&mut played], |world, [it]| it.run_for(world, ms(40))).unwrap();
    Load::in_place(&mut other, [&mut fresh]).from_bytes(&save(&mut world, &mut played)).unwrap();
    assert_eq!(*other.fetch::<Time>(), *world.fetch::<Time>());
}

#[test]
fn a_restarted_time_runs_as_a_new_one_in_every_schedule() {
    let ways: [fn(&mut World); 2] =
        [|it| it.fetch_mut::<Time>().restart(), |it| it.insert(Time::default())];
    for restart in ways {
        let tick = (|mut log: Write<Vec<u64>>| log.push(999)).run_if(every(ms(20)));
        let (mut world, mut games) = (World::new(), [both_stages(), schedule(Stage::Update, tick)]);
        let mut play = |world: &mut World| {
            world.insert(Vec::<u64>::new());
            for _ in 0..3 {
                games.iter_mut().for_each(|game| game.run_for(world, ms(25)).unwrap());
            }
            (log(world), Time::clone(&world.fetch()))
        };
        let first = play(&mut world);
        restart(&mut world);
        assert_eq!(world.fetch::<Time>().elapsed(), ms(0));
        assert_eq!(play(&mut world), first);
    }
}

#[test]
fn a_restart_holds_at_once_and_is_rewound_and_saved() {
    let restart = |mut time: Write<Time>| {
        if time.elapsed() >= 2 * time.fixed_step() {
            time.restart();
        }
    };
    let game = || {
        let builder = Schedule::builder().with_fixed_step(ms(10));
        let builder = builder.add(Stage::Fixed, (restart, note).in_order());
        (world_with_log(), builder.add(Stage::Update, note).build().unwrap())
    };
    let (mut world, mut played) = game();
    played.run_for(&mut world, ms(35)).unwrap();
    played.run_for(&mut world, ms(5)).unwrap();
    assert_eq!(log(&world), [10, 10, 10, 0, 10, 0, 35, 0, 5, 5]);
    assert!(log_of_every_replay(game).len() > 12);

    // No frame has seen this one yet.
    world.fetch_mut::<Time>().restart();
    let (mut other, mut fresh) = game();
    Load::in_place(&mut other, [&mut fresh]).from_bytes(&save(&mut world, &mut played)).unwrap();
    fresh.run_for(&mut other, ms(7)).unwrap();
    assert!(log(&other).ends_with(&[5, 5, 7, 7]));
}

#[test]
fn the_parts_of_a_frame_stay_together_after_a_restart_in_the_first() {
    let restart = |mut time: Write<Time>, mut frames: Local<u32>| {
        *frames += 1;
        if *frames == 2 {
            time.restart();
        }
    };
    let part = || {
        Schedule::builder().with_fixed_step(ms(10)).add(Stage::Fixed, note).add(Stage::Update, note)
    };
    let parts = [part().add(Stage::Last, restart), part().continuing_frames()];
    let (mut world, mut parts) = (World::new(), parts.map(|it| it.build().unwrap()));
    for frame in 1..6 {
        let [first, second] = parts.each_mut().map(|part| {
            world.insert(Vec::<u64>::new());
            part.run_for(&mut world, ms(17)).unwrap();
            (log(&world), world.fetch::<Time>().frame())
        });
        assert!(first == second || frame == 2, "{first:?} and {second:?} in frame {frame}");
    }
    assert_eq!(world.fetch::<Time>().elapsed(), ms(3 * 17));
}

#[test]
fn a_game_without_time_saves_none_and_its_save_opens_in_one_with_it() {
    let (mut world, mut old) = (World::new(), schedule(Stage::Update, || ()));
    old.run(&mut world).unwrap();
    let text = serde_json::to_string(&Save::of(&mut world, [&mut old]).unwrap()).unwrap();
    let saved: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert!(saved.get("resources").is_none() && !text.contains("turnstile::Time"), "{text}");
    assert!(!world.has_value::<Time>());

    let (mut other, mut new) = (World::new(), schedule(Stage::Update, |_: Read<Time>| ()));
    new.run(&mut other).unwrap();
    assert_eq!(other.checksum(), world.checksum());
    Load::in_place(&mut other, [&mut new]).from_bytes(&save(&mut world, &mut old)).unwrap();
    assert_eq!(*other.fetch::<Time>(), Time::default());
}

#[test]
fn several_schedules_do_not_add_up_and_a_read_only_one_only_looks() {
    let (mut world, mut phases) = (World::new(), [(); 2].map(|()| schedule(Stage::Update, note)));
    let look = |time: Read<Time>| assert_eq!((time.frame(), time.elapsed()), (2, ms(14)));
    let mut draw = ReadOnlySchedule::builder().add(look).build().unwrap();
    for _ in 0..2 {
        phases.iter_mut().for_each(|phase| phase.run_for(&mut world, ms(7)).unwrap());
    }
    (0..2).for_each(|_| draw.run(&mut world).unwrap());
    assert_eq!(log(&world), [7, 7, 7, 7, 7, 14, 7, 14]);
}

#[test]
fn a_save_keeps_the_clock_of_each_schedule() {
    let game = || (world_with_log(), [(); 2].map(|()| schedule(Stage::Update, note)));
    let ((mut world, mut played), (mut other, mut fresh)) = (game(), game());
    played
        .iter_mut()
        .zip([3, 8])
        .for_each(|(it, length)| it.run_for(&mut world, ms(length)).unwrap());
    let bytes = Save::of(&mut world, &mut played).unwrap().to_bytes().unwrap();
    Load::in_place(&mut other, &mut fresh).from_bytes(&bytes).unwrap();
    fresh.iter_mut().for_each(|it| it.run(&mut other).unwrap());
    assert_eq!(log(&other), [3, 3, 8, 8, 10, 13, 10, 18]);
}

#[test]
fn a_schedule_inside_another_leaves_the_outer_time_alone() {
    let mut inner = schedule(Stage::Update, note);
    let nest = move |world: &mut World| inner.run_for(world, ms(3));
    let mut world = World::new();
    schedule(Stage::Update, (nest, note).in_order()).run(&mut world).unwrap();
    assert_eq!(log(&world), [3, 3, 10, 10]);
}

#[test]
fn schedules_on_a_shared_world_each_see_their_own_time() {
    let shared = SharedWorld::new(World::new());
    std::thread::scope(|scope| {
        for length in [ms(3), ms(7)] {
            let shared = &shared;
            scope.spawn(move || {
                let check = move |time: Read<Time>| assert_eq!(time.delta(), length);
                let mut game = schedule(Stage::Update, check);
                (0..300).for_each(|_| game.run_shared_for(shared, length).unwrap());
            });
        }
    });
}

#[test]
fn timers_go_off_once_or_again_and_again() {
    let mut fuse = Timer::once(ms(20));
    assert_eq!([15, 15, 15].map(|it| fuse.tick(ms(it))), [false, true, false]);
    assert!(fuse.is_finished() && fuse.fraction() == 1.0);
    fuse.reset();
    assert_eq!(fuse.remaining(), ms(20));

    let mut gun = Timer::repeating(ms(20));
    assert_eq!([15, 50, 15].map(|it| gun.tick_count(ms(it))), [0, 3, 1]);
    let mut always = Timer::repeating(ms(0));
    assert_eq!([0, 5].map(|it| always.tick_count(ms(it))), [1, 1]);
}
