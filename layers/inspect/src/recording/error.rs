//! Why a recording was not made, read or replayed.

use std::{error::Error, fmt, ops::RangeInclusive};

use turnstile_ecs::{LoadError, ReflectError, snapshot::SnapshotError};

use super::{Recording, file::VERSION};

/// Why a recording was not made, read or replayed.
#[non_exhaustive]
pub enum RecordingError {
    /// There is no history, or it cannot be saved, for this reason.
    NotRecorded(String),
    /// The bytes do not begin as a recording does.
    NotARecording,
    /// The file has this version, which a later release wrote.
    TooNew(u32),
    /// The file has been cut short or changed.
    Damaged,
    /// It has more than [`Recording::MAX_BYTES`].
    TooLarge,
    /// The game refuses a save in it.
    Load(Box<LoadError>),
    /// The game refuses an input in it.
    Input(Box<ReflectError>),
    /// The game cannot be snapshotted, which finding a difference takes.
    Snapshot(SnapshotError),
    /// This frame has another outcome in this game than it had when it was recorded.
    Diverged(u64),
    /// Two recordings have these frames, and so none in common.
    NoOverlap([RangeInclusive<u64>; 2]),
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRecorded(why) => write!(f, "cannot make a recording: {why}"),
            Self::NotARecording => {
                f.write_str("this is not a recording. Download one from the inspector")
            }
            Self::TooNew(version) => write!(
                f,
                "the recording has version {version}, and this release reads up to {VERSION}. Upgrade \
                 turnstile-inspect"
            ),
            Self::Damaged => {
                f.write_str("the recording has been cut short or changed. Copy it again")
            }
            Self::TooLarge => write!(
                f,
                "a recording has at most {} MiB. Record fewer frames, or give the game its inputs as \
                 `saved` resources and events, so that fewer frames need a save",
                Recording::MAX_BYTES >> 20
            ),
            Self::Load(error) => write!(f, "this game cannot load the recording: {error}"),
            Self::Input(error) => {
                write!(f, "this game cannot take the recording's inputs: {error}")
            }
            Self::Snapshot(error) => write!(f, "cannot compare the recordings: {error}"),
            Self::Diverged(frame) => write!(
                f,
                "frame {frame} comes out otherwise in this game than it did when it was recorded. The \
                 rules have changed since, or the recording is from a platform whose arithmetic differs"
            ),
            Self::NoOverlap([one, other]) => write!(
                f,
                "the recordings have no frame in common: one has {one:?}, and the other {other:?}. Record \
                 both at the same time"
            ),
        }
    }
}

impl Error for RecordingError {}

impl From<SnapshotError> for RecordingError {
    fn from(error: SnapshotError) -> Self {
        Self::Snapshot(error)
    }
}
