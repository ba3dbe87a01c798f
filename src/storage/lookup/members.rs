//! The entities that have one key.

use turnstile_storages::{Index, internal::SparseSet};

use crate::entity::{EntitiesRes, handle::Entity};

/// Never empty. A lone member lies in the table itself, so finding it reads no other memory.
#[derive(Clone)]
pub(super) enum Members {
    One(Entity),
    Several(Box<SparseSet>),
}

impl Members {
    #[inline]
    pub(super) fn insert(&mut self, entity: Entity) {
        match self {
            Self::One(first) => {
                let mut both = SparseSet::of(first.id());
                both.insert(entity.id());
                *self = Self::Several(Box::new(both));
            }
            Self::Several(set) => set.insert(entity.id()),
        }
    }

    /// Returns `false` for the last member, which only the caller can remove.
    #[must_use]
    #[inline]
    pub(super) fn remove(&mut self, index: Index, entities: &EntitiesRes) -> bool {
        let set = match self {
            Self::One(only) => return only.id() != index,
            Self::Several(set) => set,
        };
        set.remove(index);
        if set.count() == 1 {
            let last = set.indices().next().expect("there is one");
            // If that index has changed hands, its own change is still to come in this batch.
            *self = Self::One(entities.entity(last));
        }
        true
    }

    #[inline]
    pub(super) fn indices(&self) -> impl Iterator<Item = Index> {
        let (mut one, mut several) = match self {
            Self::One(only) => (Some(only.id()), None),
            Self::Several(set) => (None, Some(set.indices())),
        };
        std::iter::from_fn(move || one.take().or_else(|| several.as_mut()?.next()))
    }
}

/// Implements `KeyTable` for a `$table<K>` that wraps a standard map from `K` to `Members`.
macro_rules! table_of_members {
    ($table:ident: $($bounds:tt)*) => {
        impl<K> Default for $table<K> {
            fn default() -> Self {
                Self(Default::default())
            }
        }

        impl<K: Clone + Send + Sync + 'static + $($bounds)*> KeyTable for $table<K> {
            type Key = K;

            fn change(
                &mut self,
                old: Option<&(Entity, K)>,
                new: Option<&(Entity, K)>,
                entities: &EntitiesRes,
            ) {
                if let Some((entity, key)) = old
                    && self.0.get_mut(key).is_some_and(|all| !all.remove(entity.id(), entities))
                {
                    self.0.remove(key);
                }
                if let Some(&(entity, ref key)) = new {
                    let entry = self.0.entry(key.clone());
                    entry.and_modify(|all| all.insert(entity)).or_insert(Members::One(entity));
                }
            }
        }
    };
}
pub(super) use table_of_members;
