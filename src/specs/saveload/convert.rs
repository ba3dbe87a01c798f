//! Turning components into their saved form, and back.

use std::{cell::Cell, convert::Infallible};

use serde::{Serialize, de::DeserializeOwned};

use crate::entity::handle::Entity;

/// A value that can be saved, with each entity inside it replaced by a marker `M`.
///
/// Every type that is `Clone`, `Serialize` and `Deserialize` has this already. Derive it for types
/// that hold entities.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved",
    note = "derive `ConvertSaveload` if it holds entities, and otherwise `Clone`, `Serialize` and `Deserialize`",
    note = "for a field whose type is an alias, add `#[convert_save_load_as(TheFullType)]`"
)]
pub trait ConvertSaveload<M>: Sized {
    /// The saved form.
    type Data: Serialize + DeserializeOwned;
    /// Why a conversion can fail.
    type Error;

    /// Rebuilds a value. `ids` gives the entity that a marker stands for.
    fn convert_from<F>(data: Self::Data, ids: F) -> Result<Self, Self::Error>
    where
        F: FnMut(M) -> Option<Entity>;

    /// Makes the saved form. `ids` gives an entity's marker, or `None` if it is dead or has none.
    fn convert_into<F>(&self, ids: F) -> Result<Self::Data, Self::Error>
    where
        F: FnMut(Entity) -> Option<M>;
}

impl<C: Clone + Serialize + DeserializeOwned, M> ConvertSaveload<M> for C {
    type Data = Self;
    type Error = Infallible;

    fn convert_from<F>(data: Self, _: F) -> Result<Self, Infallible>
    where
        F: FnMut(M) -> Option<Entity>,
    {
        Ok(data)
    }

    fn convert_into<F>(&self, _: F) -> Result<Self, Infallible>
    where
        F: FnMut(Entity) -> Option<M>,
    {
        Ok(self.clone())
    }
}

/// An entity is saved as its marker. If it has none, the save fails with the serializer's error.
///
/// # Panics
///
/// When called with an `ids` of your own that answers `None`, since the error type is `Infallible`.
impl<M: Serialize + DeserializeOwned> ConvertSaveload<M> for Entity {
    type Data = M;
    type Error = Infallible;

    fn convert_from<F>(marker: M, mut ids: F) -> Result<Self, Infallible>
    where
        F: FnMut(M) -> Option<Entity>,
    {
        Ok(ids(marker).expect("`ids` knows no entity for a saved marker: have it create one"))
    }

    fn convert_into<F>(&self, mut ids: F) -> Result<M, Infallible>
    where
        F: FnMut(Entity) -> Option<M>,
    {
        let marker = ids(*self).or_else(|| insisting(|| ids(*self)));
        Ok(marker.unwrap_or_else(|| panic!("cannot save {self:?}: it is dead or has no marker")))
    }
}

thread_local! {
    static INSISTING: Cell<bool> = const { Cell::new(false) };
}

/// Asks for a marker again, this time letting the save know that `None` will not do.
///
/// A hand-written conversion may accept a missing marker, so a save cannot fail on every miss. An
/// `Entity` can neither accept one nor return an error. So it insists, and the save lends it a
/// stand-in and fails once the conversion returns.
fn insisting<R>(ask: impl FnOnce() -> R) -> R {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            INSISTING.set(false);
        }
    }
    INSISTING.set(true);
    let _reset = Reset;
    ask()
}

/// Whether the conversion that is asking for a marker cannot go on without one.
pub(super) fn is_insisting() -> bool {
    INSISTING.get()
}
