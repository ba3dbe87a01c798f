//! The named form of a value: its [`Value`], which holds whatever serde can describe.

use super::{Budget, Guard, append_packed, digest, strays::Notes};
use crate::{
    entity::handle::MapEntities,
    save::portable::{FromValue, Portable, Source, Value, ValueError},
};

/// Appends `value`, and gives what a reader will make of it.
pub(crate) fn write<T: Portable>(
    value: &T,
    out: &mut Vec<u8>,
    budget: &Budget,
) -> Result<T, ValueError> {
    let start = out.len();
    append_packed(&Value::of(value)?, out).map_err(ValueError::new)?;
    let make = || Guard::packed(budget).take(&mut &out[start..]);
    check(value, make, budget).map(|(back, _)| back)
}

/// What `value` comes back as from its dynamic form, which `make` gives, if that loses nothing.
/// Also says whether the type had to guess what comes next.
pub(crate) fn check<T: Portable>(
    value: &T,
    make: impl FnOnce() -> Result<Value, String>,
    budget: &Budget,
) -> Result<(T, bool), ValueError> {
    let (notes, mut handles) = (Notes::default(), 0);
    let make = || {
        let mut dynamic = make()?;
        dynamic.map_entities(&mut |handle| {
            handles += 1;
            handle
        });
        Ok(dynamic)
    };
    let guard = Guard::packed(budget).taking(&notes);
    let back: T = lend(make, Source::Type, budget, |from| guard.read_whole(from))
        .map_err(|cause| ValueError::new(format_args!("it could not be read back: {cause}")))?;
    // A type that never has to guess gets all that it wrote, so it changes only on purpose. Each
    // handle asks for a guess, and is never wrong.
    let has_guessed = notes.guesses() > handles;
    if has_guessed && digest(&back)? != digest(value)? {
        return Err(ValueError::new(
            "it would be read back as another value, since what it writes can be read in several \
             ways. Give an untagged enum's variants distinct forms, or skip only a tuple's last fields",
        ));
    }
    Ok((back, has_guessed))
}

/// Has `read` read the value that `make` gives. What that took of the budget is then refunded.
///
/// The deserializer is erased, as that of text is, so that a type's reader is compiled once for both.
pub(crate) fn lend<T>(
    make: impl FnOnce() -> Result<Value, String>,
    source: Source,
    budget: &Budget,
    read: impl FnOnce(&mut dyn erased_serde::Deserializer<'_>) -> Result<T, erased_serde::Error>,
) -> Result<T, ValueError> {
    let before = budget.spent();
    let dynamic = make().map_err(ValueError::new)?;
    let cost = budget.spent().abs_diff(before);
    let mut from = <dyn erased_serde::Deserializer>::erase(FromValue::new(&dynamic, source));
    let value = read(&mut from).map_err(ValueError::new)?;
    budget.earn(cost);
    Ok(value)
}
