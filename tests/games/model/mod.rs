//! Random operations with every feature at once, against a model that is too simple to be wrong.

mod actions;
mod comparison;
mod game;
mod reference;
mod routes;

use fastrand::Rng;

use self::{actions::Action, game::Game, reference::Model, routes::Route};
use crate::hooks::Call;

/// Returns all the calls of hooks and observers in their order, and the number of panics.
fn play(seed: u64, threads: usize) -> (Vec<Call>, usize) {
    let (mut rng, mut game, mut model) =
        (Rng::with_seed(seed), Game::new(threads), Model::default());
    let mut trace = Vec::new();
    for step in 0..350 {
        let (action, route) = (Action::random(&mut rng, &model), Route::random(&mut rng));
        let context = format!("seed {seed}, step {step}: {action:?} by {route:?}");
        game.survive(|game| route.take(action, &mut game.world));
        // Otherwise news piles up for the observers.
        let settles = route.is_deferred() || matches!(action, Action::Enter(_)) || rng.bool();
        if settles {
            game.settle();
        }
        model.apply(action, &comparison::newcomers(&game.world, &model));
        if settles {
            comparison::assert_alike(&game.world, &model, &context);
            assert_eq!(game.reached.take(), std::mem::take(&mut model.reached), "{context}");
            for (log, expected) in
                [(&game.hooked, &mut model.hooked), (&game.observed, &mut model.observed)]
            {
                let mut calls = log.take();
                trace.extend(&calls);
                calls.sort();
                expected.sort();
                assert_eq!(calls, std::mem::take(expected), "{context}");
            }
        }
    }
    (trace, game.panics)
}

#[test]
fn the_world_follows_the_model_alike_on_any_number_of_threads() {
    for seed in 0..3 {
        let (trace, panics) = play(seed, 1);
        assert!(trace.len() > 100 && panics > 10, "{} calls, {panics} panics", trace.len());
        for threads in [2, 8] {
            assert!(
                play(seed, threads) == (trace.clone(), panics),
                "seed {seed}, {threads} threads"
            );
        }
    }
}
