//! A save and each later frame's inputs.

mod desync;
mod error;
mod file;
mod making;
mod player;

use std::{fmt, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

pub use self::{desync::Desync, error::RecordingError};
pub(crate) use self::{desync::first_difference, player::Player};
use crate::{Game, game::Erased, inputs::Inputs};

/// A stretch of a game, as a save and each later frame's inputs. It replays exactly.
///
/// Get one from [`Inspector::recording`](crate::Inspector::recording), or download it from the page.
/// It is one versioned file. Like any save, it needs each `rewound` type to be `saved` or `unsaved` too.
///
/// A frame's inputs are its elapsed time, and the `saved` resources and events that the main loop gave it.
/// Where the main loop did more, such as spawning an entity, or where a frame does not repeat, the
/// recording holds another save.
#[derive(Clone)]
pub struct Recording(Contents);

/// The layout of version 1 of the file.
#[derive(Clone, Serialize, Deserialize)]
struct Contents {
    /// The frame at whose end the save was made.
    origin: u64,
    save: Vec<u8>,
    checksum: u64,
    frames: Vec<RecordedFrame>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct RecordedFrame {
    /// A save to load before the inputs are given.
    start: Option<Vec<u8>>,
    inputs: Inputs,
    /// A save of its outcome, if running it again gave another.
    end: Option<Vec<u8>>,
    checksum: u64,
}

impl Recording {
    /// The most bytes that a recording can have.
    pub const MAX_BYTES: usize = 256 << 20;

    /// The frame at whose end it begins, and its last one.
    pub fn frames(&self) -> RangeInclusive<u64> {
        self.0.origin..=self.0.origin + self.0.frames.len() as u64
    }

    /// What `world.checksum()` was at the end of one of those frames.
    pub fn checksum(&self, frame: u64) -> Option<u64> {
        match frame.checked_sub(self.0.origin)?.checked_sub(1) {
            None => Some(self.0.checksum),
            Some(position) => Some(self.0.frames.get(usize::try_from(position).ok()?)?.checksum),
        }
    }

    /// Loads the save into a game and runs every frame. It stops at the first whose checksum is not the
    /// recorded one.
    pub fn replay(&self, game: impl Game) -> Result<(), RecordingError> {
        self.replay_to(game, *self.frames().end())
    }

    /// The same, but no further than the end of `frame`.
    pub fn replay_to(&self, game: impl Game, frame: u64) -> Result<(), RecordingError> {
        Player::start(self, &mut Erased(game))?.play_to(frame)
    }

    /// Explains a desync. Given two recordings of one match, it finds the first frame, entity and field that
    /// differ, and the system that wrote it. It gives `None` if they agree in all the frames that both have.
    ///
    /// It calls `new_game` twice, for a game to replay each in.
    ///
    /// Frames are numbered from the inspector's first `run`, so start each peer's at the same point of the match.
    ///
    /// ```
    /// use turnstile_ecs::prelude::*;
    /// use turnstile_inspect::{Inspector, Recording};
    ///
    /// #[derive(Component, Clone, Portable)]
    /// #[turnstile(saved)]
    /// struct Kart {
    ///     distance: u32,
    /// }
    ///
    /// #[derive(Resource, Clone, Default, Portable)]
    /// #[turnstile(saved)]
    /// struct Throttle(u32);
    ///
    /// fn drive(throttle: Read<Throttle>, mut karts: WriteStorage<Kart>) {
    ///     (&mut karts).join().for_each(|kart| kart.distance += throttle.0);
    /// }
    ///
    /// fn new_game() -> (World, Schedule) {
    ///     let mut world = World::new();
    ///     world.spawn(Kart { distance: 0 });
    ///     (world, Schedule::builder().add(Stage::Update, drive).build().unwrap())
    /// }
    ///
    /// let [host, guest] = [[1, 1, 1], [1, 2, 1]].map(|inputs| {
    ///     let (mut game, mut inspector) = (new_game(), Inspector::new(new_game));
    ///     for input in inputs {
    ///         game.0.insert(Throttle(input));
    ///         inspector.run(&mut game).unwrap();
    ///     }
    ///     inspector.recording().unwrap()
    /// });
    /// Recording::from_bytes(&host.to_bytes())?.replay(new_game())?;
    ///
    /// let desync = host.first_difference(&guest, new_game)?.unwrap();
    /// assert_eq!(
    ///     desync.to_string(),
    ///     "the recordings first differ in frame 2, in `Kart.distance` of 0v1: 2 against 3. `drive` wrote it. \
    ///      These inputs differ too: `Throttle`"
    /// );
    /// # Ok::<(), turnstile_inspect::RecordingError>(())
    /// ```
    pub fn first_difference<G: Game>(
        &self,
        other: &Self,
        new_game: impl Fn() -> G,
    ) -> Result<Option<Desync>, RecordingError> {
        first_difference([self, other], [&mut Erased(new_game()), &mut Erased(new_game())])
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("frames", &self.frames()).finish_non_exhaustive()
    }
}
