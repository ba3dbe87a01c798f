//! What the inspector adds to a frame that takes a millisecond, and in which 1% of the entities change.

use std::{
    thread,
    time::{Duration, Instant},
};

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Routine,
    work::Inspection,
};
use turnstile_ecs::prelude::*;
use turnstile_inspect::{Caller, Inspector};

const FRAME: Duration = Duration::from_millis(1);
const HISTORY: usize = 600;

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
struct Position([f32; 3]);

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
struct Health(u32);

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
struct Moves;

type Game = (World, Schedule);

/// The rest of its millisecond stands for the rest of a game.
fn advance(mut positions: WriteStorage<Position>, moves: ReadStorage<Moves>) {
    let start = Instant::now();
    (&mut positions, &moves).join().for_each(|(position, _)| position.0[0] += 1.0);
    while start.elapsed() < FRAME {
        std::hint::spin_loop();
    }
}

/// The entities that move are of one kind, or else are every hundredth. The first entity is one.
fn new_game(count: usize, is_scattered: bool) -> Game {
    let (mut world, body) = (World::new(), || (Position([0.0; 3]), Health(100)));
    if is_scattered {
        let all = world.spawn_batch((0..count).map(|_| body()));
        all.into_iter().step_by(100).for_each(|it| world.insert_bundle(it, Moves).unwrap());
    } else {
        world.spawn_batch((0..count / 100).map(|_| (body(), Moves)));
        world.spawn_batch((count / 100..count).map(|_| body()));
    }
    (world, Schedule::builder().add(Stage::Update, advance).build().unwrap())
}

fn alone(is_scattered: bool) -> Routine {
    let (mut world, mut schedule) = new_game(100_000, is_scattered);
    Routine::repeat(move || schedule.run(&mut world).unwrap())
}

/// It listens, and its history is full.
fn inspected(count: usize, is_scattered: bool, history: usize) -> (Game, Inspector) {
    let mut game = new_game(count, is_scattered);
    let inspector = Inspector::new(move || new_game(count, is_scattered));
    // Scattered changes touch most words, so their 600 frames need more than the default.
    let mut inspector = inspector.with_history(history).with_memory_budget(1 << 30);
    inspector.listen().unwrap();
    (0..history + 2).for_each(|_| inspector.run(&mut game).unwrap());
    (game, inspector)
}

fn frames((mut game, mut inspector): (Game, Inspector)) -> Routine {
    Routine::repeat(move || inspector.run(&mut game).unwrap())
}

fn call(caller: &Caller, method: &str, params: &str) -> String {
    caller.call(&format!(
        r#"{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}"#
    ))
}

/// Makes the calls of the page's table, at its pace, for as long as the inspector lives.
fn open_page(caller: Caller) {
    thread::spawn(move || {
        while !call(&caller, "world.list_types", "{}").contains("has dropped its inspector") {
            call(&caller, "world.query", r#"{"data": {"option": "all"}, "offset": 500000}"#);
            call(&caller, "world.get_entity", r#"{"entity": "0v1"}"#);
            call(&caller, "history.frame_times", "{}");
            call(&caller, "time.status", "{}");
            thread::sleep(Duration::from_millis(120));
        }
    });
}

fn who_changed() -> Routine {
    let (game, inspector) = inspected(100_000, false, HISTORY);
    let mut frames = (10..HISTORY).step_by(7).cycle();
    Routine::repeat(move || {
        let (_game, frame) = (&game, frames.next().unwrap());
        let params = format!(r#"{{"entity": "0v1", "component": "Position", "frame": {frame}}}"#);
        let answer = call(&inspector.caller(), "history.who_changed", &params);
        assert!(
            answer.contains(r#""name":"advance""#) && answer.contains(r#""exact":true"#),
            "{answer}"
        );
    })
}

pub fn enter(inspection: Inspection) -> Vec<Entry> {
    let ours = move || match inspection {
        Inspection::Idle => frames(inspected(100_000, false, 0)),
        Inspection::History { is_scattered } => frames(inspected(100_000, is_scattered, HISTORY)),
        Inspection::PageOpen => {
            let (game, inspector) = inspected(1_000_000, false, HISTORY);
            open_page(inspector.caller());
            frames((game, inspector))
        }
        Inspection::WhoChanged => who_changed(),
    };
    let reference = move || match inspection {
        Inspection::PageOpen => frames(inspected(1_000_000, false, HISTORY)),
        Inspection::History { is_scattered } => alone(is_scattered),
        Inspection::Idle | Inspection::WhoChanged => alone(false),
    };
    vec![Turnstile.entry("turnstile", ours), Reference.entry("turnstile-plain", reference)]
}
