//! The one match of a join.

use std::{any::type_name, error::Error, fmt};

use hibitset::BitSetLike;
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::{Index, internal::Walk};

/// A join that was to have [one match](super::JoinIter::single) has none, or several.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SingleError {
    /// How many matches it has.
    pub matches: usize,
    item: &'static str,
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for SingleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for SingleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the join of `{}` was to have one match, and has ", short_name(self.item))?;
        match self.matches {
            0 => f.write_str("none. Spawn the entity first, or skip the system with `any_with`"),
            several => write!(f, "{several}. Add a term that tells them apart, or loop over them"),
        }
    }
}

impl Error for SingleError {}

/// It takes no item, so a failure marks nothing as changed.
pub(super) fn only_index<Item>(mut walk: Walk<impl BitSetLike>) -> Result<Index, SingleError> {
    let mut indices = std::iter::from_fn(|| walk.next_index(|_| ()));
    let error = |matches| SingleError { matches, item: type_name::<Item>() };
    let first = indices.next().ok_or(error(0))?;
    match indices.count() {
        0 => Ok(first as Index),
        others => Err(error(1 + others)),
    }
}
