//! What has changed: by word for any storage, and by row for a watched one.

mod journal;
mod rows;
mod word;

pub(crate) use self::{journal::Reading, word::Members};
pub use self::{
    journal::{JournalReader, Journaled, Touched},
    rows::{Added, ChangeReader, Changed, Changes, Removed},
    word::{TouchedWord, WordMask},
};
