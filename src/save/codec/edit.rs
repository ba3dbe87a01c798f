//! Writing a value by name. It is made anew through serde, and then gets back what serde cannot see.

use std::{any::Any, mem::swap};

use super::{Budget, Guard, Notes, digest, same};
use crate::save::portable::{FromValue, Portable, Source, Value, ValueError};

/// Moves into a new value what an old one has beyond its serialized form. The flag says whether only
/// a part was set.
pub(crate) type KeepHidden = fn(&mut dyn Any, &mut dyn Any, bool);

/// The whole of what a component or a resource is to become.
pub(crate) struct Edit<'a> {
    pub(crate) value: &'a Value,
    pub(crate) is_part: bool,
    pub(crate) keep_hidden: Option<KeepHidden>,
}

impl Edit<'_> {
    pub(crate) fn make<T: Portable>(&self) -> Result<T, ValueError> {
        convert(self.value)
    }

    /// `new` is what [`make`](Self::make) gave.
    pub(crate) fn apply<T: Portable + 'static>(&self, mut new: T, place: &mut T) {
        match self.keep_hidden {
            Some(keep_hidden) => keep_hidden(&mut new, place, self.is_part),
            None => Versions(&mut new, place, self.is_part).keep_hidden(),
        }
        *place = new;
    }
}

/// As [`Value::to`], but a field that the type lacks is an error.
pub(crate) fn convert<T: Portable>(value: &Value) -> Result<T, ValueError> {
    let (budget, notes) = (Budget::unlimited(), Notes::default());
    let mut from = <dyn erased_serde::Deserializer>::erase(FromValue::new(value, Source::Anyone));
    Guard::packed(&budget).taking(&notes).read_whole(&mut from).map_err(ValueError::new)
}

/// The new and the old value of a field, and whether only a part of the whole was set.
pub struct Versions<'a, T>(pub &'a mut T, pub &'a mut T, pub bool);

impl<T: Portable> Versions<'_, T> {
    /// The old value stays if nobody has changed it, and with it whatever it hides.
    pub fn keep_hidden(self) {
        let Self(new, old, is_part) = self;
        // An untagged enum may have come back as another variant with the same form.
        let form = |it: &T| digest(&Value::of(it).ok()?).ok();
        if same(new, old) || form(new).is_some_and(|it| form(old) == Some(it)) {
            swap(new, old);
        } else {
            new.keep_hidden(old, is_part);
        }
    }
}

/// What a derive's call comes to for a field that is not [`Portable`].
pub trait HidesNothing: Sized {
    /// Does nothing.
    fn keep_hidden(self) {}
}

impl<T> HidesNothing for Versions<'_, T> {}
