//! The pause menu. A guest has one too, which neither pauses nor saves.

use std::error::Error;

use glam::Vec2;
use macroquad::input::{
    KeyCode, MouseButton, is_key_pressed, is_mouse_button_pressed, mouse_delta_position,
    mouse_position,
};
use turnstile_scene::SaveSlot;

use crate::{Outcome, host::Host, session::any_seed, view::paint::*};

const SLOTS: [&str; 3] = ["1", "2", "3"];
const ROW: Vec2 = Vec2::new(520.0, 38.0);

#[derive(Default)]
pub struct Menu {
    pub is_open: bool,
    pub wants_to_quit: bool,
    selected: usize,
    message: String,
}

#[derive(Clone, Copy)]
enum Choice {
    Resume,
    Save(&'static str),
    Load(&'static str),
    NewGame,
    Quit,
}

impl Menu {
    pub fn show_error(&mut self, error: &dyn Error) {
        eprintln!("error: {error}");
        (self.is_open, self.message) = (true, error.to_string());
    }

    /// Reads its keys and draws it, once for each picture.
    pub fn run(&mut self, mut host: Option<&mut Host>) {
        if is_key_pressed(KeyCode::Escape) {
            *self = Self { is_open: !self.is_open, ..Self::default() };
        }
        if !self.is_open {
            return;
        }
        let mut choices = vec![Choice::Resume];
        if host.is_some() {
            choices.extend(SLOTS.map(Choice::Save).into_iter().chain(SLOTS.map(Choice::Load)));
            choices.push(Choice::NewGame);
        }
        choices.push(Choice::Quit);

        let corner = screen() / 2.0 - Vec2::new(ROW.x, ROW.y * choices.len() as f32) / 2.0;
        let streaming = host.as_mut().and_then(|it| it.scene.streaming().ok());
        self.draw(&choices, corner, &streaming.map(|it| it.slots()).unwrap_or_default());
        if self.is_chosen(choices.len(), corner)
            && let Err(error) = self.act(choices[self.selected], host)
        {
            self.show_error(&*error);
        }
    }

    /// Moves the selection, and says whether the player has chosen it.
    fn is_chosen(&mut self, rows: usize, corner: Vec2) -> bool {
        let pressed = |keys: [KeyCode; 2]| usize::from(keys.into_iter().any(is_key_pressed));
        let (down, up) = (pressed([KeyCode::Down, KeyCode::S]), pressed([KeyCode::Up, KeyCode::W]));
        self.selected = (self.selected + rows + down - up) % rows;

        let place = (Vec2::from(mouse_position()) - corner) / ROW;
        let is_over_row = (0.0..1.0).contains(&place.x) && (0.0..rows as f32).contains(&place.y);
        let is_clicked = is_over_row && is_mouse_button_pressed(MouseButton::Left);
        if is_clicked || is_over_row && mouse_delta_position().length() > 0.0 {
            self.selected = place.y as usize;
        }
        is_clicked || is_key_pressed(KeyCode::Enter)
    }

    fn act(&mut self, choice: Choice, host: Option<&mut Host>) -> Outcome {
        match (choice, host) {
            (Choice::Save(slot), Some(host)) => {
                host.save(slot)?;
                println!("saved to slot {slot}");
                self.message = format!("Saved to slot {slot}");
                return Ok(());
            }
            (Choice::Load(slot), Some(host)) => {
                host.load(slot)?;
                println!("loaded slot {slot}");
                self.message = format!("Loaded slot {slot}. Press Esc to play");
                return Ok(());
            }
            (Choice::NewGame, Some(host)) => host.new_game(any_seed())?,
            (Choice::Quit, _) => self.wants_to_quit = true,
            _ => {}
        }
        self.is_open = false;
        Ok(())
    }

    fn draw(&self, choices: &[Choice], corner: Vec2, slots: &[SaveSlot]) {
        let height = ROW.y * choices.len() as f32;
        rectangle(Vec2::ZERO, screen(), INK.with_alpha(0.6));
        rectangle(Vec2::new(0.0, corner.y - 100.0), Vec2::new(screen().x, height + 130.0), INK);
        write("Nightwatch", corner + Vec2::new(ROW.x / 2.0, -34.0), 64, 0.5, GOLD);
        for (row, &choice) in choices.iter().enumerate() {
            let at = corner + Vec2::Y * ROW.y * row as f32;
            let (label, slot) = match choice {
                Choice::Resume => ("Resume".into(), None),
                Choice::Save(slot) => (format!("Save to slot {slot}"), Some(slot)),
                Choice::Load(slot) => (format!("Load slot {slot}"), Some(slot)),
                Choice::NewGame => ("New game".into(), None),
                Choice::Quit => ("Quit".into(), None),
            };
            if row == self.selected {
                rectangle(at, ROW, GOLD.with_alpha(0.18));
            }
            write(
                &label,
                at + Vec2::new(16.0, 27.0),
                32,
                0.0,
                if row == self.selected { GOLD } else { PALE },
            );
            if let Some(slot) = slot {
                write(&age_of(slot, slots), at + Vec2::new(ROW.x - 16.0, 26.0), 24, 1.0, GREY);
            }
        }
        write_message(&self.message, corner.y + height + 60.0);
    }
}

fn age_of(name: &str, slots: &[SaveSlot]) -> String {
    let Some(slot) = slots.iter().find(|it| it.name == name) else { return "empty".into() };
    match slot.saved_at.elapsed().unwrap_or_default().as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

/// Centred, on as many lines as it needs.
pub fn write_message(message: &str, top: f32) {
    let words = Vec::from_iter(message.split(' '));
    for (row, line) in words.chunks(14).enumerate() {
        write(&line.join(" "), Vec2::new(screen().x / 2.0, top + 26.0 * row as f32), 24, 0.5, PALE);
    }
}
