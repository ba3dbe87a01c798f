//! The main loop: read the keys, run the ticks that are due, and draw.

mod keys;
mod menu;

use std::{cell::Cell, panic, rc::Rc, time::Duration};

use macroquad::{
    Window,
    input::{KeyCode, is_key_pressed, is_quit_requested, prevent_quit},
    time::get_frame_time,
    window::{Conf, next_frame},
};
use turnstile_ecs::prelude::*;

use self::{keys::Keys, menu::Menu};
use crate::{
    Outcome, bot,
    options::Options,
    rules::controls::Controls,
    session::Session,
    view::{self, camera::Camera, hud, paint},
};

const NO_DISPLAY: &str = "no window could be opened. The game needs a display with OpenGL, and on Linux \
    `DISPLAY` must name an X server. To let a bot play without one, pass `--headless`";

pub fn play(options: &Options) -> Outcome {
    let (session, has_bot) = (Session::start(options)?, options.bot);
    let conf = Conf {
        window_title: "Nightwatch".into(),
        window_width: 1280,
        window_height: 720,
        sample_count: 4,
        ..Conf::default()
    };

    // macroquad returns nothing from its loop, and tells of a missing display by a panic.
    let outcome = Rc::new(Cell::new(Err(NO_DISPLAY.into())));
    let (result, usual_hook) = (outcome.clone(), panic::take_hook());
    panic::set_hook(Box::new(|_| {}));
    let game = async move {
        panic::set_hook(usual_hook);
        result.set(Err("the game has crashed".into()));
        result.set(run(session, has_bot).await);
    };
    _ = panic::catch_unwind(panic::AssertUnwindSafe(|| Window::from_config(conf, game)));
    outcome.replace(Ok(()))
}

async fn run(mut session: Session, has_bot: bool) -> Outcome {
    prevent_quit();
    let mut view = view::build(session.world())?;
    let (mut keys, mut menu) = (Keys::default(), Menu::default());
    while !is_quit_requested() && !menu.wants_to_quit {
        keys.read(session.world().fetch::<Camera>().aim(), menu.is_open);
        let controls = |world: &World| match menu.is_open {
            true => Controls { pauses: true, ..keys.take() },
            false if has_bot => bot::play(world),
            false => keys.take(),
        };
        if let Err(error) = session.advance(Duration::from_secs_f32(get_frame_time()), controls) {
            match session.host() {
                // The tick has done the rest of its work, so the host can go on, or load a slot.
                Some(_) => menu.show_error(&*error),
                None => return show_end(error).await,
            }
        }
        view.run(session.world())?;
        menu.run(session.host());
        next_frame().await;
    }
    Ok(())
}

async fn show_end(error: Box<dyn std::error::Error>) -> Outcome {
    eprintln!("{error}");
    while !is_quit_requested() && !is_key_pressed(KeyCode::Escape) {
        hud::announce("No host", "Press Esc to quit", paint::RED);
        menu::write_message(&error.to_string(), paint::screen().y / 2.0);
        next_frame().await;
    }
    Err("the game has no host".into())
}
