//! Errors and panics, in each system and each hook.

use turnstile_ecs::prelude::*;
use turnstile_scene::{FrameError, Phase};

use crate::support::*;

#[test]
fn an_error_is_named_and_the_frame_goes_on() {
    for (mut scene, log) in builders().map(logged_scene) {
        for (position, place) in WHOLE_FRAME.into_iter().enumerate() {
            let phase = ["simulate A", "simulate B", "harvest", "boundary"][position / 2];
            let culprit = ["system `work`", "subsystem `spy`"][position % 2];
            log.fail_at(place);
            assert_eq!(
                scene.step().unwrap_err().to_string(),
                format!("in the {phase} phase: {culprit} failed: out of order")
            );
            scene.step().unwrap();
            assert_eq!(log.take(), WHOLE_FRAME.repeat(2));
        }
    }
}

#[test]
fn the_first_of_several_errors_holds_the_others() {
    let (mut scene, log) = logged_scene(turnstile_scene::Driver::builder());
    log.fail_at("boundary");
    log.fail_at("spy a");
    let error = scene.step().unwrap_err();
    assert!(matches!(error, FrameError::Subsystem { name: "spy", .. }));
    assert!(matches!(error.others(), [FrameError::Schedule { phase: Phase::Boundary, .. }]));
    assert_eq!(error.to_string().lines().count(), 2);
    scene.step().unwrap();
}

#[test]
fn a_panic_loses_nothing_and_the_next_step_is_whole() {
    for (mut scene, log) in builders().map(logged_scene) {
        let survivor = scene.world.spawn(());
        for (position, place) in WHOLE_FRAME.into_iter().enumerate() {
            log.panic_at(place);
            assert!(panic_message(|| scene.step()).contains("broken"));
            assert_eq!(log.take(), WHOLE_FRAME[..=position]);
            // A panic in harvest does not leave the world read-only.
            scene.world.entities().create();
            scene.step().unwrap();
            assert_eq!(log.take(), WHOLE_FRAME);
        }
        assert!(scene.world.is_alive(survivor));
    }
}
