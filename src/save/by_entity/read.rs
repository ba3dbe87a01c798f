//! Reading the self-describing layout. Each value goes straight from the format to its own type.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor},
};

use super::{DISABLED, DORMANT, Key, ROLES, gather::Gathered};
use crate::{
    entity::handle::Entity,
    save::{
        binary::WithBytes,
        codec::{Budget, Guard, Notes, named},
        contents::describe,
        decoding::Decoding,
        portable::{FromValue, HandleText, Source, Value},
    },
    world::registry::saved::{Handle, LogMarks, Shape, Values},
};

pub(in crate::save) struct ReadByEntity<'a, 'd>(pub(in crate::save) &'a mut Decoding<'d>);

impl<'de> DeserializeSeed<'de> for ReadByEntity<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let (mut gathered, is_text) = (Gathered::default(), from.is_human_readable());
        let top = Map { decoding: self.0, gathered: &mut gathered, of: MapOf::Save { is_text } };
        top.deserialize(from)?;
        gathered.finish(self.0).map_err(|error| self.0.fail(error))
    }
}

#[derive(Clone, Copy)]
enum MapOf {
    Save {
        is_text: bool,
    },
    Entities,
    Components(Entity),
    /// With the noun of their role.
    Types(&'static str),
}

struct Map<'a, 'd> {
    decoding: &'a mut Decoding<'d>,
    gathered: &'a mut Gathered<'d>,
    of: MapOf,
}

impl<'de> DeserializeSeed<'de> for Map<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        // RON may have a struct here. And a format that does not describe itself is refused, since it
        // could make lists of any length out of nothing.
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Map<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.of {
            MapOf::Save { .. } => "a save, which is a map",
            MapOf::Entities => "a map by handle",
            MapOf::Components(_) | MapOf::Types(_) => "a map by the names of types",
        })
    }

    /// RON's struct without fields.
    fn visit_unit<E: Error>(self) -> Result<(), E> {
        match self.of {
            MapOf::Components(_) | MapOf::Types(_) => Ok(()),
            _ => Err(E::invalid_type(Unexpected::Unit, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        match self.of {
            MapOf::Save { is_text } => self.read_save(map, is_text),
            MapOf::Entities => self.read_entities(map),
            MapOf::Components(entity) => self.read_components(map, entity),
            MapOf::Types(noun) => self.read_types(map, noun),
        }
    }
}

/// A map's key, or the name of a field in RON, which does not read as a `String`.
struct Name;

impl<'de> DeserializeSeed<'de> for Name {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<String, D::Error> {
        from.deserialize_str(self)
    }
}

impl Visitor<'_> for Name {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<String, E> {
        Ok(name.into())
    }
}

fn twice<E: Error>(key: &str) -> E {
    E::custom(format_args!("`{key}` comes twice"))
}

impl<'de, 'd> Map<'_, 'd> {
    fn inner(&mut self, of: MapOf) -> Map<'_, 'd> {
        Map { decoding: self.decoding, gathered: self.gathered, of }
    }

    fn read_save<A: MapAccess<'de>>(mut self, mut map: A, is_text: bool) -> Result<(), A::Error> {
        let (mut met, mut stranger) = (Vec::new(), None);
        while let Some(key) = map.next_key_seed(Name)? {
            if met.contains(&key) {
                return Err(twice(&key));
            }
            let save = &mut self.decoding.save;
            match (key.as_str(), ROLES.iter().find(|role| role.0 == key)) {
                (_, Some((_, noun))) => map.next_value_seed(self.inner(MapOf::Types(noun)))?,
                ("format", _) => self.decoding.check_format(map.next_value()?)?,
                ("allowance", _) => {
                    save.budget.earn(Budget::PER_BYTE * map.next_value::<String>()?.len() as u64);
                }
                ("known", _) => save.known = map.next_value()?,
                ("entities", _) => map.next_value_seed(self.inner(MapOf::Entities))?,
                ("dead", _) => {
                    save.dead.extend(map.next_value::<Vec<Handle>>()?.iter().map(|it| it.0));
                    save.budget.earn(Budget::PER_BYTE * save.dead.len() as u64);
                }
                ("progress", _) => save.progress = Some(map.next_value()?),
                // By way of a value, so that nonsense in it stops nothing.
                ("allocator", _) if is_text => {
                    save.allocator = map.next_value::<Value>()?.to().ok()
                }
                ("allocator", _) => {
                    map.next_value_seed(WithBytes(|it: &[u8]| self.decoding.unpack_allocator(it)))?;
                }
                // It may belong to a newer format, whose number is still to come.
                _ => {
                    stranger = Some(key);
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
            }
            met.push(key);
        }
        let missing =
            ["format", "entities"].into_iter().find(|key| !met.iter().any(|it| it == key));
        match (missing, stranger) {
            (Some(key), _) => Err(Error::custom(format_args!("it has no `{key}`"))),
            (_, Some(key)) => Err(Error::custom(format_args!("a save has no part `{key}`"))),
            _ => Ok(()),
        }
    }

    fn read_entities<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key_seed(Name)? {
            let entity = HandleText::parse(&key)?;
            self.decoding.save.budget.earn(Budget::PER_ENTRY);
            self.decoding.save.entities.push(entity);
            self.decoding.entity = Some(entity);
            map.next_value_seed(self.inner(MapOf::Components(entity)))?;
            self.decoding.entity = None;
        }
        Ok(())
    }

    fn read_components<A: MapAccess<'de>>(
        self,
        mut map: A,
        entity: Entity,
    ) -> Result<(), A::Error> {
        let (Self { decoding, gathered, .. }, mut met) = (self, [false; 2]);
        while let Some(key) = map.next_key_seed(Name)? {
            let flag = [DORMANT, DISABLED].iter().position(|flag| *flag == key);
            match flag {
                Some(flag) if std::mem::replace(&mut met[flag], true) => return Err(twice(&key)),
                Some(0) => gathered.dormant.extend(map.next_value::<bool>()?.then_some(entity)),
                Some(_) => {
                    let names = map.next_value::<Vec<String>>()?;
                    gathered.disabled.extend(names.into_iter().map(|name| (entity, name)));
                }
                None => {
                    let column = gathered.column_for(entity, &key, decoding);
                    let Key { name, is_exact, .. } = Key::parse(&key);
                    let outcome = match column.map_err(|error| decoding.fail(error))? {
                        Some(it) => {
                            map.next_value_seed(One::new(&mut *it.values, is_exact, decoding))
                        }
                        None => map.next_value().map(|IgnoredAny| ()),
                    };
                    let name = || describe("component", name);
                    outcome.inspect_err(|_| decoding.type_name = Some(name()))?;
                    decoding.list_skipped_fields(name);
                }
            }
        }
        Ok(())
    }

    fn read_types<A: MapAccess<'de>>(self, mut map: A, noun: &str) -> Result<(), A::Error> {
        let decoding = self.decoding;
        while let Some(key) = map.next_key_seed(Name)? {
            let Key { name, version, is_exact } = Key::parse(&key);
            let Some(mut reading) =
                decoding.open(noun, name, version).map_err(|it| decoding.fail(it))?
            else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let mut shape = match noun {
                "relation" => Shape::Links(Vec::new()),
                "local" => Shape::Locals(Vec::new()),
                "event" => Shape::Log { marks: LogMarks::default(), count: 0 },
                _ => Shape::Resource,
            };
            let one = One::new(&mut *reading.values, is_exact, decoding);
            let outcome = match shape {
                Shape::Resource => map.next_value_seed(one),
                Shape::Log { .. } => {
                    map.next_value_seed(List { one, shape: &mut shape, of: ListOf::Log })
                }
                _ => map.next_value_seed(List { one, shape: &mut shape, of: ListOf::Rows }),
            };
            outcome.inspect_err(|_| {
                decoding.entity = shape.owner(reading.values.count(), &[]);
                decoding.type_name = Some(describe(noun, name));
            })?;
            decoding.list_skipped_fields(|| describe(noun, name));
            let section = reading.into_section(shape, &decoding.save.budget);
            let section = section.map_err(|error| decoding.fail(error))?;
            decoding.save.sections.push(section);
        }
        Ok(())
    }
}

/// Reads one more value.
pub(in crate::save) struct One<'a> {
    values: &'a mut dyn Values,
    is_exact: bool,
    budget: &'a Budget,
    notes: &'a Notes,
}

impl<'a> One<'a> {
    pub(in crate::save) fn new(
        values: &'a mut dyn Values,
        is_exact: bool,
        decoding: &'a Decoding<'_>,
    ) -> Self {
        Self { values, is_exact, budget: &decoding.save.budget, notes: &decoding.notes }
    }

    fn again(&mut self) -> One<'_> {
        One { values: self.values, ..*self }
    }
}

impl<'de> DeserializeSeed<'de> for One<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        // JSON refuses `null` for a struct unseen, and RON wants `Some` around an option.
        #[cfg(feature = "save-files")]
        if typeid::of::<D::Error>() == std::any::TypeId::of::<serde_json::Error>() {
            return from.deserialize_option(self);
        }
        self.visit_some(from)
    }
}

impl<'de> Visitor<'de> for One<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    /// It may be of a unit struct that has gained fields since.
    fn visit_none<E: Error>(self) -> Result<(), E> {
        let unit = FromValue::new(&Value::Unit, Source::Type);
        self.visit_some(unit).map_err(Error::custom)
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Self { values, is_exact, budget, notes } = self;
        budget.earn(Budget::PER_ENTRY);
        if !budget.spend(1, values.item_size()) {
            return Err(Error::custom("there are too many values"));
        }
        let from: &mut dyn erased_serde::Deserializer =
            &mut <dyn erased_serde::Deserializer>::erase(from);
        let guard = Guard::self_describing(budget).taking(notes);
        if !is_exact {
            return values.read_one(from, &guard).map_err(Error::custom);
        }
        let make = || Guard::self_describing(budget).read(from).map_err(|it| it.to_string());
        named::lend(make, Source::Anyone, budget, |from| values.read_one(from, &guard))
            .map_err(Error::custom)
    }
}

#[derive(Clone, Copy)]
enum ListOf {
    Rows,
    /// Whose a value is, and the value.
    Row,
    /// The marks, and the events.
    Log,
    Events,
}

struct List<'a> {
    one: One<'a>,
    shape: &'a mut Shape,
    of: ListOf,
}

impl List<'_> {
    fn inner(&mut self, of: ListOf) -> List<'_> {
        List { one: self.one.again(), shape: self.shape, of }
    }
}

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self.of {
            ListOf::Rows | ListOf::Events => from.deserialize_seq(self),
            ListOf::Row | ListOf::Log => from.deserialize_tuple(2, self),
        }
    }
}

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.of, &*self.shape) {
            (ListOf::Rows | ListOf::Events, _) => "a list",
            (_, Shape::Links(_)) => "a pair: a link's `source` and `target`, and then its data",
            (ListOf::Row | ListOf::Log, _) => "a pair",
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        fn half<T, E: Error>(found: Option<T>) -> Result<T, E> {
            found.ok_or_else(|| E::custom("a pair lacks a half"))
        }
        fn first<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(pair: &mut A) -> Result<T, A::Error> {
            half(pair.next_element()?)
        }
        match (self.of, &mut *self.shape) {
            (ListOf::Rows, _) => {
                while items.next_element_seed(self.inner(ListOf::Row))?.is_some() {}
            }
            (ListOf::Events, _) => while items.next_element_seed(self.one.again())?.is_some() {},
            (_, Shape::Links(links)) => {
                links.push(first(&mut items)?);
                half(items.next_element_seed(self.one.again())?)?;
            }
            (_, Shape::Locals(owners)) => {
                owners.push(first(&mut items)?);
                half(items.next_element_seed(self.one.again())?)?;
            }
            _ => {
                let marks = first(&mut items)?;
                half(items.next_element_seed(self.inner(ListOf::Events))?)?;
                *self.shape = Shape::Log { marks, count: self.one.values.count() as u32 };
            }
        }
        Ok(())
    }
}
