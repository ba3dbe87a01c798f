//! The storages of the Turnstile ECS: containers keyed by index, each behind a mask.
//!
//! This crate knows no world and no threads. Most programs use it through `turnstile-ecs`.
//!
//! ```
//! use turnstile_storages::{Masked, VecStorage};
//!
//! let mut names = Masked::<&str, VecStorage<_>>::default();
//! names.insert(7, "seven");
//! assert_eq!(names.get(7), Some(&"seven"));
//! assert_eq!(names.get(8), None);
//! ```

mod by_word;
mod cell;
mod changes;
mod column;
mod default_vec;
mod dense;
mod dormant;
mod filler;
mod flagged;
mod footprint;
mod homes;
mod journal;
mod maps;
mod mask;
mod masked;
mod null;
mod packed;
mod paged;
mod panics;
mod rows;
mod shared;
mod sparse;
mod stamps;
mod unprotected;
mod vec;
mod view;
mod walk;
mod watched;
mod wrapper;

pub use default_vec::DefaultVecStorage;
pub use dense::DenseVecStorage;
pub use flagged::{ComponentEvent, DerefFlaggedStorage, FlaggedAccessMut, FlaggedStorage, Tracked};
pub use maps::{BTreeStorage, HashMapStorage};
pub use masked::Masked;
pub use null::NullStorage;
pub use paged::PagedStorage;
pub use shared::{Shared, SharedMut, SharedStorage};
pub use unprotected::{
    AccessMut, DistinctStorage, SharedGetMutStorage, SliceAccess, TryDefault, UnprotectedStorage,
};
pub use vec::VecStorage;
pub use watched::{Mut, Watched, WatchedStorage};

/// An entity's position in every mask and storage.
pub type Index = u32;

/// What `turnstile-ecs` builds on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::changes::{Bookmark, Change, ChangeLog, LAG_LIMIT, Removals, Unseen};
    pub use crate::filler::Filler;
    pub use crate::footprint::Footprint;
    pub use crate::journal::{BlockNews, Journal, JournalCursor, Marks};
    pub use crate::mask::{
        MAX_INDICES, MAX_WORDS, WORD_BITS, Words, add_word, count, indices, lowest_stretch, ones,
    };
    pub use crate::masked::Filled;
    pub use crate::packed::{FirstRows, Packing, SliceRows};
    pub use crate::panics::HeldPanic;
    pub use crate::rows::{LentRows, Rows, SharedGetMutOnly};
    pub use crate::sparse::SparseSet;
    pub use crate::walk::{Cursor, Span, Walk};
}
