//! A map from marker numbers to entities.

use std::fmt;

use ahash::AHashMap;

use crate::entity::handle::Entity;

/// Markers are mostly counted up from zero, so a list finds them without hashing. A save can hold
/// any number though, so the list only grows in proportion to what has been inserted.
#[derive(Clone, Default)]
pub(super) struct IdMap {
    low: Vec<Option<Entity>>,
    /// An id is in one of the two, never both.
    scattered: AHashMap<u64, Entity>,
    len: usize,
}

impl IdMap {
    pub fn get(&self, id: u64) -> Option<Entity> {
        let listed = usize::try_from(id).ok().and_then(|at| *self.low.get(at)?);
        listed.or_else(|| self.scattered.get(&id).copied())
    }

    pub fn insert(&mut self, id: u64, entity: Entity) {
        let replaced = match usize::try_from(id) {
            Ok(at) if at < 4 * self.len + 1024 => {
                if at >= self.low.len() {
                    self.low.resize(at + 1, None);
                }
                let moved =
                    if self.scattered.is_empty() { None } else { self.scattered.remove(&id) };
                self.low[at].replace(entity).or(moved)
            }
            _ => self.scattered.insert(id, entity),
        };
        self.len += usize::from(replaced.is_none());
    }
}

impl fmt::Debug for IdMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let low = self.low.iter().enumerate().filter_map(|(id, entity)| Some((id, (*entity)?)));
        f.debug_map().entries(low).entries(self.scattered.iter()).finish()
    }
}
