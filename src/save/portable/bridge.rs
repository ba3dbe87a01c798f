//! The trait, and the ways between it and serde's.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use crate::entity::handle::Entity;

/// A value that can be written in any serde format, though it may hold handles.
///
/// Every type that is `Serialize` and `DeserializeOwned` is portable, and so is [`Entity`]. A type
/// with handles derives `Portable` in place of those two. In text, a handle reads `"12v3"`: its index
/// and its generation.
///
/// ```
/// # use turnstile_ecs::{Value, prelude::*};
/// #[derive(Portable, Debug, PartialEq)]
/// struct Squad {
///     members: Vec<Entity>,
///     #[serde(default)]
///     morale: u8,
/// }
///
/// let squad = Squad { members: vec![World::new().spawn(())], morale: 9 };
/// assert_eq!(Value::of(&squad)?.to::<Squad>()?, squad);
/// # Ok::<(), turnstile_ecs::save::ValueError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved or read by name",
    label = "not `Portable`",
    note = "derive `Portable` for it. A type that holds no `Entity` may have serde's `Serialize` and `Deserialize` instead",
    note = "a container of handles, such as `Vec<Entity>`, must be spelled out in a field of a type that derives `Portable`",
    note = "`#[serde(skip)]` leaves a field out"
)]
pub trait Portable: Sized {
    /// If not, [`map_portable`](Self::map_portable) does nothing.
    const MAY_HOLD_HANDLES: bool = false;

    #[doc(hidden)]
    fn serialize_portable<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    #[doc(hidden)]
    fn deserialize_portable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;

    /// Takes from `old` what serde does not see, and says whether it knows how.
    #[doc(hidden)]
    fn keep_hidden(&mut self, _old: &mut Self, _: Keeping) -> bool {
        false
    }

    /// Replaces each handle with what `map` gives for it. For a type that has serde's own traits, it
    /// does nothing.
    fn map_portable(&mut self, _map: &mut dyn FnMut(Entity) -> Entity) {}
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Portable for T {
    #[inline]
    fn serialize_portable<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize(serializer)
    }

    #[inline]
    fn deserialize_portable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer)
    }
}

/// How an edit by name takes over what serde does not see.
#[derive(Clone, Copy)]
pub struct Keeping {
    /// Whether only a part of the value was set.
    pub is_part: bool,
    /// In a trial nothing moves, and the old value loses whatever could not have.
    pub(crate) is_trial: bool,
}

impl Keeping {
    /// Moves the old value into the new one's place.
    pub fn swap<T>(self, new: &mut T, old: &mut T) {
        if !self.is_trial {
            std::mem::swap(new, old);
        }
    }
}

/// Hands a portable value to serde: `AsSerde<&T>` is `Serialize`, and `AsSerde<T>` is `Deserialize`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsSerde<T>(pub T);

impl<T: Portable> Serialize for AsSerde<&T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_portable(serializer)
    }
}

impl<'de, T: Portable> Deserialize<'de> for AsSerde<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize_portable(deserializer).map(Self)
    }
}

/// How `#[derive(Portable)]` reaches the handles in a field whose type is generic.
pub struct ByPortable;

impl<T: Portable> crate::entity::handle::probing::Mapper<T> for ByPortable {
    const HOLDS: bool = T::MAY_HOLD_HANDLES;

    fn map(value: &mut T, map: &mut dyn FnMut(Entity) -> Entity) {
        value.map_portable(map);
    }
}
