//! The four ports of the game must do the same work, or their times mean nothing.

use bench_kit::Game;
use bench_peers::{bevy::game::Battle as OnBevy, specs_api::game::Battle as OnSpecs};
use turnstile_benches::{
    own_api::game::Battle as OnTurnstile, specs_api::game::Battle as OnCompat,
};

const ENTITIES: usize = 2_000;

/// A census after every 25 frames, for long enough that most soldiers fall.
fn history(mut game: impl Game) -> Vec<(usize, u64)> {
    let mut period = || {
        (0..25).for_each(|_| game.frame());
        game.census()
    };
    (0..8).map(|_| period()).collect()
}

#[test]
fn every_port_plays_the_same_game() {
    let expected = history(OnSpecs::new(ENTITIES, false));
    assert_eq!(history(OnSpecs::new(ENTITIES, true)), expected, "specs, parallel");
    for parallel in [false, true] {
        assert_eq!(
            history(OnBevy::new(ENTITIES, parallel)),
            expected,
            "bevy, parallel: {parallel}"
        );
        assert_eq!(
            history(OnCompat::new(ENTITIES, parallel)),
            expected,
            "compat, parallel: {parallel}"
        );
    }
    assert_eq!(history(OnTurnstile::new(ENTITIES)), expected, "Turnstile");
}

#[test]
fn the_settled_game_keeps_its_nominal_size() {
    for (entities, _) in history(OnSpecs::new(ENTITIES, false).settled()) {
        assert!(entities.abs_diff(ENTITIES) < ENTITIES / 20, "{entities} entities");
    }
}
