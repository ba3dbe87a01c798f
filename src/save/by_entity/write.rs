//! Writing the self-describing layout.

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeMap},
};

use super::{DISABLED, DORMANT, Key, Plan, ROLES};
use crate::{
    save::{
        Save,
        contents::{Known, Section},
        envelope::FORMAT,
        error::Place,
        portable::HandleText,
    },
    world::registry::saved::{Handle, Shape},
};

pub(in crate::save) struct ByEntity<'a>(pub(in crate::save) &'a Save, pub(in crate::save) &'a Plan);

impl Serialize for ByEntity<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(save, plan) = *self;
        let mut top = serializer.serialize_map(None)?;
        top.serialize_entry("format", &FORMAT)?;
        if plan.padding > 0 {
            top.serialize_entry("allowance", &".".repeat(plan.padding))?;
        }
        top.serialize_entry("entities", &Entities(save, plan))?;
        for (key, noun) in ROLES {
            let sections = save.sections.iter().enumerate().filter(|it| it.1.shape.noun() == noun);
            let entries = sections.map(|(place, section)| {
                let is_exact = plan.has_exact(place);
                (key_of(section, is_exact), Whole(save, section, is_exact))
            });
            if entries.clone().next().is_some() {
                top.serialize_entry(key, &MapOf(entries))?;
            }
        }
        if save.known != Known::default() {
            top.serialize_entry("known", &save.known)?;
        }
        if !save.dead.is_empty() {
            top.serialize_entry("dead", &ListOf(save.dead.iter().copied().map(Handle)))?;
        }
        save.progress.iter().try_for_each(|progress| top.serialize_entry("progress", progress))?;
        save.allocator.iter().try_for_each(|it| top.serialize_entry("allocator", it))?;
        top.end()
    }
}

struct ListOf<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for ListOf<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

struct MapOf<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for MapOf<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

fn key_of(section: &Section, is_exact: bool) -> String {
    Key { name: section.name(), version: section.version(), is_exact }.spell()
}

/// One value of a section, and whether it is exact. An error says whose it is.
struct Nth<'a>(&'a Save, &'a Section, usize, bool);

impl Serialize for Nth<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(save, section, nth, is_exact) = *self;
        let written = match is_exact {
            true => section.values.dynamic(nth).map_err(Error::custom)?.serialize(serializer),
            false => section.values.get(nth).serialize(serializer),
        };
        written.map_err(|error| {
            let (owner, name) = (section.shape.owner(nth, &save.entities), section.describe());
            Error::custom(format_args!("{}{error}", Place(owner, Some(&name))))
        })
    }
}

/// A section that is not of components.
struct Whole<'a>(&'a Save, &'a Section, bool);

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(save, section, is_exact) = *self;
        let values = (0..section.values.count()).map(|nth| Nth(save, section, nth, is_exact));
        match &section.shape {
            Shape::Links(links) => serializer.collect_seq(links.iter().zip(values)),
            Shape::Locals(owners) => serializer.collect_seq(owners.iter().zip(values)),
            Shape::Log { marks, .. } => (marks, ListOf(values)).serialize(serializer),
            Shape::Resource | Shape::Column { .. } => {
                Nth(save, section, 0, is_exact).serialize(serializer)
            }
        }
    }
}

/// One entity's component.
struct Cell<'a> {
    position: usize,
    key: &'a str,
    value: Nth<'a>,
    is_disabled: bool,
}

struct Entities<'a>(&'a Save, &'a Plan);

impl Serialize for Entities<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (save, mut cells) = (self.0, Vec::new());
        let keys: Vec<_> =
            save.sections.iter().map(|it| [key_of(it, false), key_of(it, true)]).collect();
        for (place, (section, keys)) in save.sections.iter().zip(&keys).enumerate() {
            let Shape::Column { holders, disabled } = &section.shape else { continue };
            cells.extend(holders.numbers().enumerate().map(|(nth, position)| {
                let is_exact = self.1.is_exact(place, nth);
                let (key, value) =
                    (&keys[usize::from(is_exact)], Nth(save, section, nth, is_exact));
                Cell { position, key, value, is_disabled: disabled.contains(position) }
            }));
        }
        cells.sort_by_key(|cell| cell.position);
        let mut rest = &cells[..];
        serializer.collect_map(save.entities.iter().enumerate().map(|(position, &entity)| {
            let cells;
            (cells, rest) =
                rest.split_at(rest.iter().take_while(|it| it.position == position).count());
            (
                HandleText(entity).to_string(),
                Row { cells, is_dormant: save.dormant.contains(position) },
            )
        }))
    }
}

struct Row<'a> {
    cells: &'a [Cell<'a>],
    is_dormant: bool,
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let disabled = self.cells.iter().filter(|cell| cell.is_disabled);
        let disabled: Vec<_> = disabled.map(|cell| cell.value.1.name()).collect();
        let len =
            self.cells.len() + usize::from(!disabled.is_empty()) + usize::from(self.is_dormant);
        let mut row = serializer.serialize_map(Some(len))?;
        self.cells.iter().try_for_each(|cell| row.serialize_entry(cell.key, &cell.value))?;
        if !disabled.is_empty() {
            row.serialize_entry(DISABLED, &disabled)?;
        }
        if self.is_dormant {
            row.serialize_entry(DORMANT, &true)?;
        }
        row.end()
    }
}
