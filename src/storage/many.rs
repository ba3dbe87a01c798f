//! Mutable access to several entities' components at once.

use std::{error::Error, fmt, ops::DerefMut};

use turnstile_storages::{SharedGetMutStorage, internal::Cursor};

use super::{AccessMutReturn, Component, MaskedStorage, Storage, join::shared_rows};
use crate::entity::handle::Entity;

/// Why [`Storage::get_many_mut`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GetManyError {
    /// This entity is dead, or lacks the component.
    Missing(Entity),
    /// This entity was asked for twice.
    Repeated(Entity),
}

impl fmt::Display for GetManyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(entity) => {
                write!(f, "{entity:?} is dead or lacks the component. Check `contains` first")
            }
            Self::Repeated(entity) => write!(
                f,
                "{entity:?} is asked for twice, but can be borrowed once. Pass distinct entities"
            ),
        }
    }
}

impl Error for GetManyError {}

impl<T: Component<Storage: SharedGetMutStorage<T>>, D: DerefMut<Target = MaskedStorage<T>>>
    Storage<'_, T, D>
{
    /// The components of several distinct entities, all mutably.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// # let mut world = World::new();
    /// let [thief, victim] = [world.spawn(Gold(0)), world.spawn(Gold(5))];
    /// let mut gold = world.write_storage::<Gold>();
    /// let [taker, giver] = gold.get_many_mut([thief, victim])?;
    /// taker.0 += std::mem::take(&mut giver.0);
    /// assert!(gold.get_many_mut([thief, thief]).is_err());
    /// # Ok::<(), turnstile_ecs::storage::GetManyError>(())
    /// ```
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[AccessMutReturn<'_, T>; N], GetManyError> {
        let (mask, mut rows) = shared_rows(&mut self.data.rows);
        for (position, &entity) in entities.iter().enumerate() {
            if !(mask.contains(entity.id()) && self.entities.is_alive(entity)) {
                return Err(GetManyError::Missing(entity));
            }
            if entities[..position].iter().any(|earlier| earlier.id() == entity.id()) {
                return Err(GetManyError::Repeated(entity));
            }
        }
        // SAFETY: the indices are filled and distinct, and the result borrows the storage mutably.
        Ok(entities.map(|entity| unsafe { rows.get(entity.id() as usize) }))
    }
}
