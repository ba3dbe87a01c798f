//! The process's names of run-time types. Each has one id in every world, so that a schedule needs none.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{ReflectError, RuntimeComponent};
use crate::{storage::runtime::RuntimeType, world::registry::ComponentType};

/// They are never freed.
pub(super) const MAX_NAMES: usize = 65_536;

static TYPES: Mutex<BTreeMap<&str, &dyn ComponentType>> = Mutex::new(BTreeMap::new());

/// A Rust type comes to a world at its first use, where a clash could only be a panic. The prefix
/// keeps a mod from taking its name before that.
pub(super) fn check(name: &str) -> Result<(), ReflectError> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "_-./".contains(letter);
    let is_word = |part: &str| !part.is_empty() && part.chars().all(is_allowed);
    let is_good = name.len() <= RuntimeComponent::MAX_NAME_BYTES
        && name.split_once(':').is_some_and(|(prefix, rest)| is_word(prefix) && is_word(rest));
    if is_good { Ok(()) } else { Err(ReflectError::BadName { name: name.into() }) }
}

pub(super) fn intern(name: &str) -> Result<&'static dyn ComponentType, ReflectError> {
    check(name)?;
    let mut types = TYPES.lock();
    if let Some(&known) = types.get(name) {
        return Ok(known);
    }
    if types.len() >= MAX_NAMES {
        return Err(ReflectError::TooManyTypes { name: name.into() });
    }
    // The dynamic id 0 is that of a Rust type.
    let (dynamic_id, name) = (types.len() as u64 + 1, &*name.to_owned().leak());
    let component = Box::leak(Box::new(RuntimeType::<RuntimeComponent>::new(dynamic_id, name)));
    Ok(*types.entry(name).or_insert(component))
}
