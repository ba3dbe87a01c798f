//! Games that are restored at random go on as if they never were.

use turnstile_ecs::{History, Snapshot};

use crate::game::{Game, uninterrupted};

const FRAMES: usize = 40;

fn jump_about(seed: u64) {
    let (expected, mut game) = (uninterrupted(seed, FRAMES), Game::new(seed));
    let (mut rng, mut kept, mut frame) = (fastrand::Rng::with_seed(seed), Vec::new(), 0);
    for _ in 0..2 * FRAMES {
        if kept.is_empty() || rng.u8(..3) == 0 {
            kept.push((frame, Snapshot::take(&mut game.world, [&mut game.schedule]).unwrap()));
        }
        if frame == FRAMES || rng.u8(..5) == 0 {
            // Any branch will do, later ones too.
            let position = if rng.bool() { kept.len() - 1 } else { rng.usize(..kept.len()) };
            kept[position].1.restore(&mut game.world, [&mut game.schedule]).unwrap();
            frame = kept[position].0;
        } else {
            game.run_frame(frame);
            frame += 1;
        }
        game.assert_is(&expected[frame], (seed, frame));
    }
}

#[test]
fn a_game_is_the_same_after_any_restores() {
    (0..4).for_each(jump_about);
}

#[cfg(feature = "parallel")]
#[test]
fn on_any_number_of_threads() {
    for threads in [1, 2, 8] {
        let pool = turnstile_ecs::rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| jump_about(100));
    }
}

#[test]
fn a_mispredicted_future_leaves_no_trace() {
    let (expected, mut game, mut history) =
        (uninterrupted(7, FRAMES), Game::new(7), History::new(8));
    history.record(&mut game.world, [&mut game.schedule]).unwrap();
    for frame in 0..FRAMES {
        let guesses = 1 + frame % 3;
        for guess in 0..guesses {
            game.world.fetch_mut::<crate::game::Fate>().0 ^= 1;
            game.run_frame(frame + guess + 1);
            history.record(&mut game.world, [&mut game.schedule]).unwrap();
        }
        assert_eq!(history.undo(guesses, &mut game.world, [&mut game.schedule]), Ok(guesses));
        game.run_frame(frame);
        history.record(&mut game.world, [&mut game.schedule]).unwrap();
        game.assert_is(&expected[frame + 1], frame);
    }
}

#[test]
fn a_history_keeps_so_many_steps_and_forgets_what_was_undone() {
    let (expected, mut game, mut history) = (uninterrupted(3, 10), Game::new(3), History::new(4));
    assert_eq!(history.undo(1, &mut game.world, [&mut game.schedule]), Ok(0));
    for frame in 0..10 {
        game.run_frame(frame);
        history.record(&mut game.world, [&mut game.schedule]).unwrap();
    }
    assert_eq!(history.undo(99, &mut game.world, [&mut game.schedule]), Ok(4));
    assert_eq!(game.describe(), expected[6]);
    assert_eq!(history.redo(3, &mut game.world, [&mut game.schedule]), Ok(3));
    assert_eq!(game.describe(), expected[9]);
    assert_eq!((history.undoable(), history.redoable()), (3, 1));
    history.record(&mut game.world, [&mut game.schedule]).unwrap();
    assert_eq!((history.undoable(), history.redoable()), (4, 0));
}

#[test]
fn full_words_of_every_plain_storage_come_back() {
    use turnstile_ecs::prelude::*;

    use crate::game::{Gold, Height, Poison};

    let mut world = World::new();
    let (mut rng, mut kept) = (fastrand::Rng::with_seed(1), Vec::new());
    let all = world.spawn_batch((0..9000).map(|n| (Gold(n.into()), Height(n), Poison(n))));
    for round in 0..40 {
        let start = rng.usize(..all.len());
        for &entity in all[start..].iter().take(rng.usize(..3000)) {
            world
                .insert_bundle(entity, (Gold(round.into()), Height(round), Poison(round)))
                .unwrap();
        }
        world.remove_bundle::<(Gold, Poison)>(all[rng.usize(..all.len())]);
        world.write_storage::<Height>().disable(all[rng.usize(..all.len())]);
        kept.push((Snapshot::take(&mut world, []).unwrap(), world.checksum()));
        let (snapshot, checksum) = &kept[rng.usize(..kept.len())];
        snapshot.restore(&mut world, []).unwrap();
        assert_eq!(world.checksum(), *checksum);
    }
}
