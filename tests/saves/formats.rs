//! The formats under test, and the game as a process that loads it would set it up.

use turnstile_ecs::{Decoder, LoadError, prelude::*, save::LoadReport};

use crate::game::{Frozen, Game, Gold};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    Postcard,
    MessagePack,
}

pub const FORMATS: [Format; 4] = {
    use Format::*;
    [Json, Ron, Postcard, MessagePack]
};

impl Format {
    pub fn write(self, save: Save) -> Vec<u8> {
        match self {
            Self::Json => serde_json::to_vec(&save).unwrap(),
            Self::Ron => ron::to_string(&save).unwrap().into_bytes(),
            Self::Postcard => save.to_bytes().unwrap(),
            Self::MessagePack => rmp_serde::to_vec(&save).unwrap(),
        }
    }

    pub fn read(self, decoder: &Decoder, bytes: &[u8]) -> Result<Save, LoadError> {
        match self {
            Self::Json => decoder.decode(&mut serde_json::Deserializer::from_slice(bytes)),
            Self::Ron => match ron::Deserializer::from_bytes(bytes) {
                Ok(mut from) => decoder.decode(&mut from),
                Err(_) => decoder.decode_bytes(&[]),
            },
            Self::Postcard => decoder.decode_bytes(bytes),
            // From a reader, which cannot lend its bytes.
            _ => decoder.decode(&mut rmp_serde::Deserializer::new(bytes)),
        }
    }

    pub fn load(self, world: &mut World, bytes: &[u8]) -> Result<LoadReport, LoadError> {
        let save = self.read(&Decoder::of(world), bytes)?;
        Load::in_place(world, []).from_save(save)
    }

    pub fn save(self, world: &mut World) -> Vec<u8> {
        self.write(Save::of(world, []).unwrap())
    }
}

impl Game {
    /// It knows the components that no system takes.
    pub fn fresh() -> Self {
        let mut game = Self::new(0);
        game.world.register::<Frozen>();
        game.world.register::<Gold>();
        game.schedule.setup(&mut game.world);
        game
    }

    pub fn after(seed: u64, frames: usize) -> Self {
        let mut game = Self::fresh();
        game.world.insert(crate::game::Fate(seed));
        (0..frames).for_each(|frame| game.run_frame(frame));
        game
    }

    pub fn take(&mut self) -> Save {
        Save::of(&mut self.world, [&mut self.schedule]).unwrap()
    }

    pub fn loader(&mut self) -> Load<'_> {
        Load::in_place(&mut self.world, [&mut self.schedule])
    }

    pub fn load(&mut self, format: Format, bytes: &[u8]) -> Result<LoadReport, LoadError> {
        let save = format.read(&Decoder::of(&mut self.world), bytes)?;
        self.loader().from_save(save)
    }
}

/// A text save with these entities, and then these other parts.
pub fn json(entities: &str, rest: &str) -> Vec<u8> {
    format!(r#"{{"format": 1, "entities": {{{entities}}}{rest}}}"#).into_bytes()
}

#[track_caller]
pub fn assert_says<T>(outcome: Result<T, impl ToString>, words: &[&str]) {
    let message = outcome.err().expect("it should have failed").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} in: {message}");
}

pub fn entity(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}
