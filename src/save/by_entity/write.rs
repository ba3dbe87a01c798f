//! Writing the self-describing layout.

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeMap},
};

use super::{DISABLED, DORMANT, ROLES, key_of};
use crate::{
    save::{
        Save, contents::Section, envelope::FORMAT, error::Place, packed::Bytes,
        portable::HandleText,
    },
    world::registry::saved::{Handle, Shape},
};

pub(in crate::save) struct ByEntity<'a>(pub(in crate::save) &'a Save);

impl Serialize for ByEntity<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (save, is_text) = (self.0, serializer.is_human_readable());
        // With no length, so that a format which does not describe itself refuses now and not at the load.
        let mut top = serializer.serialize_map(None)?;
        top.serialize_entry("format", &FORMAT)?;
        top.serialize_entry("entities", &Entities(save))?;
        for (key, noun) in ROLES {
            let sections = save.sections.iter().filter(|section| section.shape.noun() == noun);
            let entries = sections.map(|it| (key_of(it.name(), it.version()), Whole(save, it)));
            if entries.clone().next().is_some() {
                top.serialize_entry(key, &MapOf(entries))?;
            }
        }
        if !save.dead.is_empty() {
            top.serialize_entry("dead", &ListOf(save.dead.iter().copied().map(Handle)))?;
        }
        save.progress.iter().try_for_each(|progress| top.serialize_entry("progress", progress))?;
        match &save.allocator {
            Some(allocator) if is_text => top.serialize_entry("allocator", allocator)?,
            Some(allocator) => {
                let bytes = postcard::to_allocvec(allocator).map_err(Error::custom)?;
                top.serialize_entry("allocator", &Bytes(&bytes))?;
            }
            None => {}
        }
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

/// One value of a section. An error says whose it is.
struct Nth<'a>(&'a Save, &'a Section, usize);

impl Serialize for Nth<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(save, section, nth) = *self;
        section.values.get(nth).serialize(serializer).map_err(|error| {
            let (owner, name) = (section.shape.owner(nth, &save.entities), section.describe());
            Error::custom(format_args!("{}{error}", Place(owner, Some(&name))))
        })
    }
}

/// A section that is not of components.
struct Whole<'a>(&'a Save, &'a Section);

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(save, section) = *self;
        let values = (0..section.values.count()).map(|nth| Nth(save, section, nth));
        match &section.shape {
            Shape::Links(links) => serializer.collect_seq(links.iter().zip(values)),
            Shape::Locals(owners) => serializer.collect_seq(owners.iter().zip(values)),
            Shape::Log { marks, .. } => (marks, ListOf(values)).serialize(serializer),
            Shape::Resource | Shape::Column { .. } => Nth(save, section, 0).serialize(serializer),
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

struct Entities<'a>(&'a Save);

impl Serialize for Entities<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (save, mut cells) = (self.0, Vec::new());
        let keys: Vec<_> = save.sections.iter().map(|it| key_of(it.name(), it.version())).collect();
        for (section, key) in save.sections.iter().zip(&keys) {
            let Shape::Column { holders, disabled } = &section.shape else { continue };
            cells.extend(holders.numbers().enumerate().map(|(nth, position)| {
                let (value, is_disabled) = (Nth(save, section, nth), disabled.contains(position));
                Cell { position, key, value, is_disabled }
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
