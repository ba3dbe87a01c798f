//! ggrs rolls the game back in every frame, and compares the checksums.

use ggrs::{Config, GgrsError, GgrsRequest, PredictRepeatLast, SessionBuilder};
use turnstile_ecs::prelude::*;

use crate::game::{Fate, Game};

struct Session;

impl Config for Session {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = Snapshot;
    type Address = ();
}

fn play(mut tamper: impl FnMut(&mut World)) -> Result<usize, GgrsError> {
    let builder = SessionBuilder::<Session>::new().with_num_players(2)?.with_check_distance(3);
    let (mut session, mut loads) = (builder.start_synctest_session()?, 0);
    let Game { world, schedule } = &mut Game::new(11);
    for frame in 0..25 {
        (0..2)
            .try_for_each(|player| session.add_local_input(player, frame * (player as u8 + 1)))?;
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let snapshot = Snapshot::take(world, [&mut *schedule]).unwrap();
                    cell.save(frame, Some(snapshot), Some(world.checksum().into()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    cell.load().unwrap().restore(world, [&mut *schedule]).unwrap();
                    loads += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    inputs
                        .iter()
                        .for_each(|(input, _)| world.fetch_mut::<Fate>().0 ^= u64::from(*input));
                    tamper(world);
                    schedule.run(world).unwrap();
                }
            }
        }
    }
    Ok(loads)
}

#[test]
fn the_game_stays_in_step() {
    assert!(play(|_| ()).unwrap() > 20);
}

#[test]
fn a_game_with_hidden_state_does_not() {
    let mut calls = 0;
    let outcome = play(|world| {
        calls += 1;
        world.fetch_mut::<Fate>().0 ^= calls;
    });
    assert!(matches!(outcome, Err(GgrsError::MismatchedChecksum { .. })));
}
