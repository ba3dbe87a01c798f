//! Finds the fields in an input that its type has passed over, as serde does without a word.
//!
//! A plain struct asks its deserializer to skip such a field. But serde reads tagged, untagged and
//! flattened types from a buffer, where no deserializer sees that. So a key that was buffered, and
//! that the value does not write again, is tried on the type: with an absurd value, does it matter?

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
    collections::BTreeSet,
};

use serde::de::Error;

use super::{Budget, Guard, digest};
use crate::save::portable::{FromValue, Portable, Source, Value};

/// How many keys, and how many kinds of map, are tried for one value. It keeps the time linear.
const MOST_TRIED: usize = 32;

/// What a [`Guard`] has seen of a value's names.
#[derive(Default)]
pub(crate) struct Notes {
    /// Whether a stray field is listed, and not refused.
    skips: bool,
    skipped: RefCell<BTreeSet<String>>,
    latest_field: RefCell<String>,
    ignored: RefCell<Vec<String>>,
    /// Each with its depth.
    entries: RefCell<Vec<(String, u32)>>,
    guesses: Cell<usize>,
}

impl Notes {
    pub(crate) fn skipping(skips: bool) -> Self {
        Self { skips, ..Self::default() }
    }

    /// The stray fields since the last call.
    pub(crate) fn take_skipped(&self) -> BTreeSet<String> {
        self.skipped.take()
    }

    pub(super) fn field(&self, name: &str) {
        name.clone_into(&mut self.latest_field.borrow_mut());
    }

    pub(super) fn take_field(&self) -> String {
        self.latest_field.take()
    }

    pub(super) fn ignored(&self, field: String) {
        self.ignored.borrow_mut().extend((!field.is_empty()).then_some(field));
    }

    pub(super) fn entry(&self, key: &str, depth: u32) {
        self.entries.borrow_mut().push((key.into(), depth));
    }

    /// The type has let the input say what comes next, or has found a tuple too short.
    pub(super) fn guess(&self) {
        self.guesses.set(self.guesses.get() + 1);
    }

    pub(crate) fn guesses(&self) -> usize {
        self.guesses.get()
    }
}

impl Guard<'_> {
    /// As [`read`](Self::read), but with notes it passes over no field.
    pub(crate) fn read_whole<T: Portable>(
        &self,
        from: &mut dyn erased_serde::Deserializer<'_>,
    ) -> Result<T, erased_serde::Error> {
        let value = self.read(from);
        let Some(notes) = self.notes() else { return value };
        let (mut strays, entries) = (notes.ignored.take(), notes.entries.take());
        let value = value?;
        if strays.is_empty() && entries.is_empty() {
            return Ok(value);
        }
        if let Ok(own) = Value::of(&value) {
            if !strays.is_empty() {
                let written = ignored_in::<T>(&own);
                strays.retain(|field| !written.contains(field));
            }
            strays.extend(strays_among(entries, &own, |it| digest(&it.to::<T>().ok()?).ok()));
        }
        match strays.first() {
            Some(field) if !notes.skips => Err(Error::custom(format_args!(
                "its type has no field `{field}`. Mend the spelling, or give a renamed field \
                 `#[serde(alias)]`. A load can leave it out with `skip_unknown`"
            ))),
            _ => {
                notes.skipped.borrow_mut().extend(strays);
                Ok(value)
            }
        }
    }
}

/// The fields that a type writes and does not read, as with `skip_deserializing`.
fn ignored_in<T: Portable>(own: &Value) -> BTreeSet<String> {
    let (budget, notes) = (Budget::unlimited(), Notes::default());
    let from: &mut dyn erased_serde::Deserializer =
        &mut <dyn erased_serde::Deserializer>::erase(FromValue::new(own, Source::Anyone));
    _ = Guard::packed(&budget).taking(&notes).read::<T, _>(from);
    notes.ignored.take().into_iter().collect()
}

/// `own` is what the value writes, and `read` gives the digest of what its type makes of an input.
fn strays_among(
    mut entries: Vec<(String, u32)>,
    own: &Value,
    read: fn(&Value) -> Option<u64>,
) -> Vec<String> {
    let mut survey = Survey::default();
    survey.add(own, &mut Vec::new());
    // A `Value` marks its own forms with a dollar.
    entries.retain(|(key, _)| !survey.names.contains(&**key) && !key.starts_with('$'));
    let Some(usual) = entries.first().and_then(|_| read(own)) else { return Vec::new() };
    let ignores =
        |path: &[usize], key: &str| read(&with_absurd_entry(own, path, key)) == Some(usual);
    let mut lenient = survey.maps;
    lenient.retain(|path| ignores(path, "\0"));
    let (mut strays, mut outer_depth) = (Vec::new(), u32::MAX);
    for (nth, (key, depth)) in entries.into_iter().enumerate() {
        // What lies within a field that is not written shares its fate.
        if depth <= outer_depth && !lenient.is_empty() {
            outer_depth = depth;
            if nth >= MOST_TRIED || lenient.iter().all(|path| ignores(path, &key)) {
                strays.push(key);
            }
        }
    }
    strays
}

/// The names in a value, and where one map of each set of keys lies.
#[derive(Default)]
struct Survey<'a> {
    names: BTreeSet<Cow<'a, str>>,
    key_sets: BTreeSet<Vec<&'a str>>,
    maps: Vec<Vec<usize>>,
}

impl<'a> Survey<'a> {
    fn add(&mut self, value: &'a Value, path: &mut Vec<usize>) {
        let parts: Vec<&Value> = match value {
            Value::String(name) => {
                self.names.insert(name.into());
                return;
            }
            Value::Variant(name, content) => {
                self.names.insert(name.into());
                vec![content]
            }
            Value::Some(content) => vec![content],
            Value::List(items) => items.iter().collect(),
            Value::Map(entries) => {
                self.names.extend(entries.iter().map(|(key, _)| key.as_step()));
                let keys = || entries.iter().filter_map(|(key, _)| key.as_str()).collect();
                if self.maps.len() < MOST_TRIED && self.key_sets.insert(keys()) {
                    self.maps.push(path.clone());
                }
                entries.iter().map(|(_, item)| item).collect()
            }
            _ => return,
        };
        for (position, part) in parts.into_iter().enumerate() {
            path.push(position);
            self.add(part, path);
            path.pop();
        }
    }
}

fn with_absurd_entry(own: &Value, path: &[usize], key: &str) -> Value {
    let mut copy = own.clone();
    if let Value::Map(entries) = copy.part_mut(path) {
        entries.push((key.into(), Value::from_iter([(Value::List(Vec::new()), f64::NAN)])));
    }
    copy
}
