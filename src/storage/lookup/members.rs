//! The entities that have one key.

use turnstile_storages::{Index, internal::SparseSet};

use crate::entity::{EntitiesRes, handle::Entity};

/// They are never none.
#[derive(Clone, Copy)]
pub(super) enum Members<'a> {
    One(Entity),
    Several(&'a SparseSet),
}

impl<'a> Members<'a> {
    #[inline]
    pub(super) fn indices(self) -> impl Iterator<Item = Index> + use<'a> {
        let (mut one, mut several) = match self {
            Self::One(only) => (Some(only.id()), None),
            Self::Several(set) => (None, Some(set.indices())),
        };
        std::iter::from_fn(move || one.take().or_else(|| several.as_mut()?.next()))
    }
}

/// What a table has for a key, in eight bytes. Finding a lone member reads no other memory.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    One(Entity),
    /// A position in the table's [`Sets`].
    Several(u32),
}

/// The members of each key that has several.
#[derive(Clone, Default)]
pub(super) struct Sets {
    all: Vec<SparseSet>,
    vacant: Vec<u32>,
}

impl Sets {
    #[inline(always)]
    pub(super) fn members(&self, slot: Slot) -> Members<'_> {
        match slot {
            Slot::One(only) => Members::One(only),
            Slot::Several(position) => Members::Several(&self.all[position as usize]),
        }
    }

    #[inline]
    pub(super) fn insert(&mut self, slot: &mut Slot, entity: Entity) {
        let position = match *slot {
            Slot::One(first) => {
                let position = self.vacant.pop().unwrap_or_else(|| {
                    self.all.push(SparseSet::new());
                    self.all.len() as u32 - 1
                });
                self.all[position as usize] = SparseSet::of(first.id());
                position
            }
            Slot::Several(position) => position,
        };
        self.all[position as usize].insert(entity.id());
        *slot = Slot::Several(position);
    }

    /// Returns `false` for the last member, which only the caller can remove.
    #[must_use]
    #[inline]
    pub(super) fn remove(&mut self, slot: &mut Slot, index: Index, entities: &EntitiesRes) -> bool {
        let position = match *slot {
            Slot::One(only) => return only.id() != index,
            Slot::Several(position) => position,
        };
        let set = &mut self.all[position as usize];
        set.remove(index);
        if set.count() == 1 {
            let last = std::mem::take(set).indices().next().expect("there is one");
            // If that index has changed hands, its own change is still to come in this batch.
            *slot = Slot::One(entities.entity(last));
            self.vacant.push(position);
        }
        true
    }
}

/// Implements `KeyTable` for a `$table<K>` that wraps a standard map from `K` to `Slot`, and `Sets`.
macro_rules! table_of_members {
    ($table:ident: $($bounds:tt)*) => {
        impl<K> Default for $table<K> {
            fn default() -> Self {
                Self(Default::default(), Sets::default())
            }
        }

        impl<K: $($bounds)*> $table<K> {
            #[inline(always)]
            pub(super) fn get<Q: ?Sized + $($bounds)*>(&self, key: &Q) -> Option<Members<'_>>
            where
                K: Borrow<Q>,
            {
                self.0.get(key).map(|&slot| self.1.members(slot))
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
                    && self.0.get_mut(key).is_some_and(|it| !self.1.remove(it, entity.id(), entities))
                {
                    self.0.remove(key);
                }
                if let Some(&(entity, ref key)) = new {
                    let entry = self.0.entry(key.clone());
                    entry.and_modify(|it| self.1.insert(it, entity)).or_insert(Slot::One(entity));
                }
            }
        }
    };
}
pub(super) use table_of_members;
