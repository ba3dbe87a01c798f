//! Writing a value by name. It is made anew through serde, and then gets back what serde cannot see.

use super::{
    Budget, Guard, Notes,
    hidden::{Hidden, Pairing},
};
use crate::save::portable::{
    FromValue, Keeping, Portable, Source, Value, ValueError, adapters::Leaf,
};

/// The whole of what a component or a resource is to become.
pub(crate) struct Edit<'a> {
    pub(crate) value: &'a Value,
    pub(crate) is_part: bool,
    pub(crate) hidden: Option<Hidden>,
}

impl Edit<'_> {
    /// What is to take the place of `old`, unless that would lose more than the part that is set.
    pub(crate) fn make<T: Portable + Clone + 'static>(&self, old: &T) -> Result<T, ValueError> {
        let mut new = convert(self.value)?;
        if let Some(Hidden { keep, looks: Some(looks) }) = self.hidden.filter(|_| self.is_part) {
            let (mut trial, is_part) = (old.clone(), self.is_part);
            let before = looks(&trial);
            keep(&mut new, &mut trial, Keeping { is_part, is_trial: true });
            if looks(&trial) != before {
                return Err(ValueError::new(
                    "it lies in a type with fields that serde skips, and they would be reset. Derive \
                     `Portable` for that type in place of serde's traits, or set the whole value",
                ));
            }
        }
        Ok(new)
    }

    /// `new` is what [`make`](Self::make) gave.
    pub(crate) fn apply<T: Portable + 'static>(&self, mut new: T, place: &mut T) {
        let keeping = Keeping { is_part: self.is_part, is_trial: false };
        match self.hidden {
            Some(hidden) => (hidden.keep)(&mut new, place, keeping),
            None => Leaf::keep(&mut new, place, keeping),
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
