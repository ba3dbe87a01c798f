//! The names in a save, and what they stand for in a world.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use rustc_hash::FxHashMap;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, Visitor},
};

use super::{LoadError, contents::describe};
use crate::world::{
    declare::ambiguity,
    registry::{Linked, Subject},
};

/// The saved types in one role.
pub(super) fn saved_as<'a>(
    subjects: &'a [Subject],
    noun: &str,
) -> impl Iterator<Item = &'a Subject> + Clone {
    subjects.iter().filter(move |it| it.role.noun() == noun && it.saved().is_some())
}

/// The positions of the saved types by their nouns and present names, for whoever looks many up.
pub(super) type Directory<'a> = FxHashMap<(&'a str, &'a str), usize>;

pub(super) fn directory(subjects: &[Subject]) -> Directory<'_> {
    let entry =
        |(position, it): (usize, &Subject)| Some(((it.role.noun(), it.saved()?.0), position));
    subjects.iter().enumerate().filter_map(entry).collect()
}

/// The saved type that has this name, or else one that had it.
pub(super) fn find<'a>(subjects: &'a [Subject], noun: &str, name: &str) -> Option<&'a Subject> {
    let mut saved = saved_as(subjects, noun);
    let had_it = |it: &&Subject| it.facts.versions.migrations.iter().any(|it| it.name == name);
    saved.clone().find(|it| it.facts.stable_name == Some(name)).or_else(|| saved.find(had_it))
}

/// The linked types that have or had this name, and that a world with `met` could take in.
pub(super) fn linked<'a>(
    met: &'a [Subject],
    noun: &'a str,
    name: &'a str,
) -> impl Iterator<Item = &'static Subject> {
    let goes_by_it = move |it: &&Subject| find(std::slice::from_ref(it), noun, name).is_some();
    Linked::subjects().iter().filter(goes_by_it).filter(|it| Linked::is_open_to(met, it))
}

/// The types among which a name is to be sought: the world's, or else the one linked type.
pub(super) fn scope<'a>(
    met: &'a [Subject],
    noun: &str,
    name: &str,
) -> Result<&'a [Subject], LoadError> {
    if find(met, noun, name).is_some() {
        return Ok(met);
    }
    let mut found = Vec::from_iter(linked(met, noun, name));
    let has_it_now = |it: &&Subject| it.facts.stable_name == Some(name);
    if found.iter().any(has_it_now) {
        found.retain(has_it_now);
    }
    match found[..] {
        [] => Ok(met),
        [only] => Ok(std::slice::from_ref(only)),
        [one, other, ..] => {
            Err(LoadError::invalid(None, Some(describe(noun, name)), ambiguity(one, other)))
        }
    }
}

/// Describes the saved type that an unknown name may have meant, preferring one in the same role.
pub(super) fn likely(met: &[Subject], noun: &str, name: &str) -> Option<String> {
    fn last_part(name: &str) -> &str {
        name.rsplit([':', '.']).next().unwrap_or(name)
    }
    let saved = met.iter().chain(Linked::subjects());
    let saved = saved.filter_map(|it| Some((it.role.noun(), it.saved()?.0)));
    let alike = saved
        .filter(|it| *it != (noun, name) && last_part(it.1).eq_ignore_ascii_case(last_part(name)));
    alike.min_by_key(|it| it.0 != noun).map(|(noun, name)| describe(noun, name))
}

/// Numbers the names that repeat, from the second on.
pub(super) fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut counts = FxHashMap::<&str, usize>::default();
    let number = |name| match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => name.to_owned(),
        count => format!("{name}#{count}"),
    };
    names.map(number).collect()
}

/// A map that refuses a repeated key.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct ByName<T>(pub(super) BTreeMap<String, T>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByName<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ByNameVisitor(PhantomData))
    }
}

struct ByNameVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ByNameVisitor<T> {
    type Value = ByName<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<ByName<T>, A::Error> {
        let mut all = BTreeMap::new();
        while let Some((name, value)) = entries.next_entry::<String, T>()? {
            if all.contains_key(&name) {
                return Err(Error::custom(format_args!("`{name}` comes twice")));
            }
            all.insert(name, value);
        }
        Ok(ByName(all))
    }
}
