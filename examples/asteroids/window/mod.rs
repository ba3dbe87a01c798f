//! Plays the game in a window. One thread simulates, and the main thread draws.

mod canvas;
mod scene;

use std::{
    error::Error,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use minifb::{Key, Window, WindowOptions};
use turnstile_ecs::{RunError, prelude::*};

use self::{
    canvas::{Canvas, HEIGHT, WIDTH},
    scene::Scene,
};
use crate::{
    components::{Helm, Player},
    ships::new_ship,
    vector::Vector,
};

const FRAMES_PER_SECOND: u32 = 60;

/// Returns the world and the time that each frame took.
pub fn play(
    mut world: World,
    schedule: &mut Schedule,
    frames: Option<u32>,
) -> Result<(World, Vec<Duration>), Box<dyn Error>> {
    let mut window = Window::new("Asteroids", WIDTH, HEIGHT, WindowOptions::default())
        .map_err(|error| format!("no window: {error:?}. Pass `--headless` to run without one"))?;
    window.set_target_fps(FRAMES_PER_SECOND as usize);

    // A loaded game may have one.
    if world.run(|players: ReadStorage<Player>| players.is_empty()) {
        world.spawn((new_ship(Vector::ZERO), Player));
    }
    // The first picture may be drawn before the first frame has created these storages.
    world.setup::<Scene>();
    let (shared, closed) = (SharedWorld::new(world), AtomicBool::new(false));

    let times = thread::scope(|scope| -> Result<_, Box<dyn Error>> {
        let simulation = scope.spawn(|| simulate(&shared, schedule, frames, &closed));
        let shown = {
            let _closing = SetOnDrop(&closed);
            show(&shared, window, || simulation.is_finished())
        };
        let times = simulation.join().map_err(|_| "the simulation panicked")??;
        shown.map(|()| times)
    })?;
    Ok((shared.into_inner().expect("the handle was never cloned"), times))
}

/// Stops the simulation even if drawing panics.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

fn simulate(
    shared: &SharedWorld,
    schedule: &mut Schedule,
    frames: Option<u32>,
    closed: &AtomicBool,
) -> Result<Vec<Duration>, RunError> {
    let period = Duration::from_secs(1) / FRAMES_PER_SECOND;
    let (mut times, mut elapsed) = (Vec::new(), period);
    while !closed.load(Relaxed) && frames.is_none_or(|frames| times.len() < frames as usize) {
        let start = Instant::now();
        schedule.run_shared_for(shared, elapsed)?;
        times.push(start.elapsed());
        thread::sleep(period.saturating_sub(start.elapsed()));
        elapsed = start.elapsed();
    }
    Ok(times)
}

fn show(
    shared: &SharedWorld,
    mut window: Window,
    is_over: impl Fn() -> bool,
) -> Result<(), Box<dyn Error>> {
    let mut canvas = Canvas::default();
    while window.is_open() && !window.is_key_down(Key::Escape) && !is_over() {
        {
            let turn = shared.ticket::<(WriteStorage<Helm>, ReadStorage<Player>)>().wait()?;
            let (mut helms, players) = turn.data();
            (&mut helms, &players).join().for_each(|(helm, _)| *helm = keyboard_helm(&window));
        }
        canvas.clear();
        // The turn ends with this statement, so no frame waits while the picture is shown.
        let title = shared.ticket::<Scene>().wait()?.data().draw(&mut canvas);
        window.set_title(&title);
        window.update_with_buffer(canvas.pixels(), WIDTH, HEIGHT)?;
    }
    Ok(())
}

fn keyboard_helm(window: &Window) -> Helm {
    let [left, right, thrusts, fires] =
        [Key::Left, Key::Right, Key::Up, Key::Space].map(|key| window.is_key_down(key));
    Helm { turn: f32::from(right) - f32::from(left), thrusts, fires }
}
