//! Games that are saved and loaded at random go on as if they never were.

use turnstile_ecs::{Snapshot, world::WorldOps};

use crate::{
    formats::FORMATS,
    game::{Game, uninterrupted},
};

const FRAMES: usize = 40;

#[test]
fn a_game_goes_on_in_a_world_that_has_never_run() {
    for (seed, format) in (0..).zip(FORMATS) {
        let (expected, mut game) = (uninterrupted(seed, FRAMES), Game::new(seed));
        let mut rng = fastrand::Rng::with_seed(seed);
        for frame in 0..FRAMES {
            if frame == 0 || rng.u8(..4) == 0 {
                let (bytes, checksum) = (format.write(game.take()), game.world.checksum());
                game = Game::fresh();
                game.load(format, &bytes).unwrap();
                assert_eq!(game.world.checksum(), checksum, "{format:?}, frame {frame}");
            }
            game.run_frame(frame);
            game.assert_is(&expected[frame + 1], (format, frame));
        }
    }
}

#[test]
fn loads_and_restores_mix_in_any_order() {
    for seed in 10..13 {
        let (expected, mut game) = (uninterrupted(seed, FRAMES), Game::after(seed, 0));
        let (mut rng, mut kept, mut frame) = (fastrand::Rng::with_seed(seed), Vec::new(), 0);
        for _ in 0..2 * FRAMES {
            if kept.is_empty() || rng.u8(..4) == 0 {
                let snapshot = Snapshot::take(&mut game.world, [&mut game.schedule]).unwrap();
                kept.push((frame, snapshot, game.take().to_bytes().unwrap()));
            }
            if frame == FRAMES || rng.u8(..5) == 0 {
                let (then, snapshot, bytes) = &kept[rng.usize(..kept.len())];
                match rng.bool() {
                    true => snapshot.restore(&mut game.world, [&mut game.schedule]).unwrap(),
                    false => drop(game.loader().from_bytes(bytes).unwrap()),
                }
                frame = *then;
            } else {
                game.run_frame(frame);
                frame += 1;
            }
            game.assert_is(&expected[frame], (seed, frame));
        }
    }
}

#[test]
fn another_game_that_is_under_way_leaves_no_trace() {
    let (expected, mut game) = (uninterrupted(5, 25), Game::after(6, 17));
    game.loader().from_save(Game::after(5, 12).take()).unwrap();
    (12..25).for_each(|frame| game.run_frame(frame));
    game.assert_is(&expected[25], ());
}

#[test]
fn a_loaded_game_saves_the_same_bytes() {
    for format in FORMATS {
        let (bytes, mut game) = (format.write(Game::after(2, 15).take()), Game::fresh());
        game.load(format, &bytes).unwrap();
        assert!(format.write(game.take()) == bytes, "{format:?}");
    }
}

#[cfg(feature = "parallel")]
#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let [one, many] = [1, 8].map(|threads| {
        let pool = turnstile_ecs::rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| Game::after(4, 20).take().to_bytes().unwrap())
    });
    assert!(one == many);
}
