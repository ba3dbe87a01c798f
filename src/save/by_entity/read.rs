//! Reading the self-describing layout. Each value goes straight from the format to its own type.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use super::{DISABLED, DORMANT, ROLES, gather::Gathered, name_and_version};
use crate::{
    entity::handle::Entity,
    save::{
        contents::describe,
        decoding::Decoding,
        envelope::check_format,
        packed::WithBytes,
        portable::{Budget, Guard, HandleText, Value},
    },
    world::registry::saved::{Handle, LogMarks, Shape, Values},
};

pub(in crate::save) struct ReadByEntity<'a, 'd>(pub(in crate::save) &'a mut Decoding<'d>);

impl<'de> DeserializeSeed<'de> for ReadByEntity<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let (mut gathered, is_text) = (Gathered::default(), from.is_human_readable());
        let top = Map { decoding: self.0, gathered: &mut gathered, of: MapOf::Save { is_text } };
        // A format that does not describe itself could make lists of any length out of nothing.
        if is_text { from.deserialize_map(top) } else { from.deserialize_any(top) }?;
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
        from.deserialize_map(self)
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

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        match self.of {
            MapOf::Save { is_text } => self.read_save(map, is_text),
            MapOf::Entities => self.read_entities(map),
            MapOf::Components(entity) => self.read_components(map, entity),
            MapOf::Types(noun) => self.read_types(map, noun),
        }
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
        while let Some(key) = map.next_key::<String>()? {
            if met.contains(&key) {
                return Err(twice(&key));
            }
            let save = &mut self.decoding.save;
            match (key.as_str(), ROLES.iter().find(|role| role.0 == key)) {
                (_, Some((_, noun))) => map.next_value_seed(self.inner(MapOf::Types(noun)))?,
                ("format", _) => {
                    check_format(map.next_value()?).map_err(|it| self.decoding.fail(it))?
                }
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
        while let Some(key) = map.next_key::<String>()? {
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
        while let Some(key) = map.next_key::<String>()? {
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
                    let outcome = match column.map_err(|error| decoding.fail(error))? {
                        Some(it) => {
                            map.next_value_seed(One(&mut *it.values, &decoding.save.budget))
                        }
                        None => map.next_value().map(|IgnoredAny| ()),
                    };
                    let name = || describe("component", name_and_version(&key).0);
                    outcome.inspect_err(|_| decoding.type_name = Some(name()))?;
                }
            }
        }
        Ok(())
    }

    fn read_types<A: MapAccess<'de>>(self, mut map: A, noun: &str) -> Result<(), A::Error> {
        let decoding = self.decoding;
        while let Some(key) = map.next_key::<String>()? {
            let (name, version) = name_and_version(&key);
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
            let one = One(&mut *reading.values, &decoding.save.budget);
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
            let section = reading.into_section(shape, &decoding.save.budget);
            let section = section.map_err(|error| decoding.fail(error))?;
            decoding.save.sections.push(section);
        }
        Ok(())
    }
}

/// Reads one more value.
struct One<'a>(&'a mut dyn Values, &'a Budget);

impl<'de> DeserializeSeed<'de> for One<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Self(values, budget) = self;
        budget.earn(Budget::PER_ENTRY);
        if !budget.spend(1, values.item_size()) {
            return Err(Error::custom("there are too many values"));
        }
        let from = &mut <dyn erased_serde::Deserializer>::erase(from);
        values.read_one(from, &Guard::self_describing(budget)).map_err(Error::custom)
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
    fn one(&mut self) -> One<'_> {
        One(self.one.0, self.one.1)
    }

    fn inner(&mut self, of: ListOf) -> List<'_> {
        List { one: One(self.one.0, self.one.1), shape: self.shape, of }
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
        f.write_str(match self.of {
            ListOf::Rows | ListOf::Events => "a list",
            ListOf::Row | ListOf::Log => "a pair",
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
            (ListOf::Events, _) => while items.next_element_seed(self.one())?.is_some() {},
            (_, Shape::Links(links)) => {
                links.push(first(&mut items)?);
                half(items.next_element_seed(self.one())?)?;
            }
            (_, Shape::Locals(owners)) => {
                owners.push(first(&mut items)?);
                half(items.next_element_seed(self.one())?)?;
            }
            _ => {
                let marks = first(&mut items)?;
                half(items.next_element_seed(self.inner(ListOf::Events))?)?;
                *self.shape = Shape::Log { marks, count: self.one.0.count() as u32 };
            }
        }
        Ok(())
    }
}
