//! What has changed: by word for any storage, and by row for a watched one.

mod journal;
mod rows;

pub(crate) use self::journal::Reading;
pub use self::{
    journal::{JournalReader, Journaled, Touched},
    rows::{Added, ChangeReader, Changed, Changes, Removed},
};
