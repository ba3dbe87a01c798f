//! The ports of a game must do the same work, or their times mean nothing.

use bench_kit::{Game, work::Title};
use bench_peers::{bevy, hecs, specs_api::game::Battle as OnSpecs};
use turnstile_benches::{own_api, specs_api::game::Battle as OnCompat};

const TITLES: [Title; 2] = [Title::Battle, Title::Meadow];
const SIZES: [usize; 2] = [300, 2_000];

/// A census after every 25 frames, for long enough that most soldiers and bees are replaced.
fn history(mut game: impl Game) -> Vec<(usize, u64)> {
    let mut period = || {
        (0..25).for_each(|_| game.frame());
        game.census()
    };
    (0..8).map(|_| period()).collect()
}

#[test]
fn every_port_plays_the_same_game() {
    for title in TITLES {
        for size in SIZES {
            let expected = history(own_api::games::new(title, size));
            assert_eq!(history(hecs::games::new(title, size)), expected, "{title:?} on hecs");
            for parallel in [false, true] {
                let on_bevy = history(bevy::games::new(title, size, parallel));
                assert_eq!(on_bevy, expected, "{title:?} on bevy, parallel: {parallel}");
            }
        }
    }
}

#[test]
fn the_specs_api_plays_the_same_battle() {
    for size in SIZES {
        let expected = history(own_api::games::new(Title::Battle, size));
        for parallel in [false, true] {
            assert_eq!(history(OnSpecs::new(size, parallel)), expected, "specs, {parallel}");
            assert_eq!(history(OnCompat::new(size, parallel)), expected, "compat, {parallel}");
        }
    }
}

#[test]
fn a_settled_game_keeps_its_nominal_size() {
    for title in TITLES {
        // Chance moves a small world further.
        for (size, margin) in SIZES.into_iter().zip([30, 100]) {
            for (entities, _) in history(own_api::games::new(title, size).settled()) {
                assert!(entities.abs_diff(size) < margin, "{title:?} has {entities} of {size}");
            }
        }
    }
}
