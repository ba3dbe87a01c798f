//! What runs when.

use std::time::Duration;

use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

#[test]
fn each_phase_runs_its_schedule_and_then_its_hooks() {
    for (mut scene, log) in builders().map(logged_scene) {
        for _ in 0..2 {
            scene.step().unwrap();
            assert_eq!(log.take(), WHOLE_FRAME);
        }
    }
}

#[test]
fn a_frame_by_hand_does_the_same_and_returns_the_driver_after_an_error() {
    for (scene, log) in builders().map(logged_scene) {
        let (mut world, driver, mut subsystems) = parts(scene);
        log.fail_at("b");
        let mut frame = driver.simulate_a(&mut world, &mut subsystems).simulate_b();
        assert_eq!(size_of_val(&frame.parts().2), 0);
        assert_eq!(log.take(), WHOLE_FRAME[..4]);
        let (driver, outcome) = frame.harvest().boundary().end();
        assert_eq!(log.take(), WHOLE_FRAME[4..]);
        assert!(matches!(outcome, Err(FrameError::Schedule { phase: Phase::SimulateB, .. })));

        let frame = driver.simulate_a_for(&mut world, &mut subsystems, Duration::from_millis(17));
        frame.simulate_b().harvest().boundary().end().1.unwrap();
        assert_eq!(log.take(), WHOLE_FRAME);
    }
}

#[test]
fn elapsed_time_repeats_only_the_fixed_stages() {
    let (mut scene, log) = logged_scene(Driver::builder());
    scene.step_for(Duration::from_millis(10)).unwrap();
    assert_eq!(log.take()[..3], ["spy a", "spy b", "harvest"]);
    scene.step_for(Duration::from_millis(25)).unwrap();
    assert_eq!(log.take()[..7], ["a", "a", "spy a", "b", "b", "spy b", "harvest"]);
}

#[test]
fn a_refused_schedule_is_named_by_its_phase() {
    let writer = |_: Write<u8>| ();
    let builder = Driver::builder().simulate_b(|it| it.add(Stage::Update, (writer, writer)));
    let error = builder.build().unwrap_err();
    assert!(error.to_string().starts_with("in the simulate B phase: "), "{error}");
}

#[test]
fn what_the_last_hook_defers_is_done_within_the_frame() {
    struct Late;
    impl Methods for Late {}
    impl Subsystem for Late {
        fn name(&self) -> &'static str {
            "late"
        }

        fn boundary(&mut self, world: &mut World, _: Witness<Boundary>) -> HookResult {
            world.fetch::<LazyUpdate>().exec(|world| world.insert(7_u8));
            Ok(())
        }
    }
    let mut scene = scene(Driver::builder());
    scene.subsystems.register(Late).unwrap();
    let scene = std::thread::spawn(move || scene.step().map(|()| scene)).join().unwrap().unwrap();
    assert_eq!(*scene.world.fetch::<u8>(), 7);
}

#[test]
fn a_pause_or_a_scale_keeps_the_phases_in_step() {
    fn direct(mut time: Write<Time>) {
        let frame = time.frame();
        time.set_paused(frame == 2);
        time.set_scale(if frame > 4 { 0.25 } else { 1.0 });
    }

    let count = |phase: usize| move |mut steps: Write<[u32; 2]>| steps[phase] += 1;
    let driver = Driver::builder()
        .simulate_a(|it| it.add(Stage::First, direct).add(Stage::Fixed, count(0)))
        .simulate_b(|it| it.add(Stage::Fixed, count(1)));
    let mut scene = Scene::new(World::new(), driver.build().unwrap());
    for _ in 0..14 {
        scene.step().unwrap();
        let [a, b] = *scene.world.fetch::<[u32; 2]>();
        assert_eq!(a, b);
    }
    assert_eq!(*scene.world.fetch::<[u32; 2]>(), [6, 6]);
}
