//! What a world holds, for people and their tools.

use std::{any::type_name, fmt};

use shred::World;
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::{
    Index,
    internal::{WORD_BITS, Words, count},
};

use super::fetch_entities;
use crate::{Component, Entity, Join, MaskedStorage, WrongGeneration, storage::types_in};

/// The result of [`WorldOps::inspect`](crate::WorldOps::inspect). Printing it gives a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorldReport {
    /// How many entities are alive.
    pub entities: usize,
    /// One entry for each storage, sorted by name.
    pub storages: Vec<StorageReport>,
}

/// The state of one storage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StorageReport {
    /// The name of the component type.
    pub component: String,
    /// How many components are enabled.
    pub count: usize,
    /// How many are disabled.
    pub disabled: usize,
    /// The bytes that the storage and its masks have allocated, without what the components own.
    /// `None` for a storage of your own.
    pub bytes: Option<usize>,
    /// How many words of the mask have a bit set.
    pub words: usize,
    /// How many of those have every bit set. Joins are fastest on these.
    pub full_words: usize,
}

impl StorageReport {
    /// The share of set bits in the words that have any, from 0 to 1.
    pub fn fullness(&self) -> f64 {
        self.count as f64 / (self.words.max(1) * WORD_BITS) as f64
    }
}

pub(crate) trait Inspect {
    fn report(&self) -> StorageReport;
    fn name_if_present(&self, index: Index) -> Option<String>;
}

impl<T: Component> Inspect for MaskedStorage<T> {
    fn report(&self) -> StorageReport {
        let (mask, (mask_bytes, storage_bytes)) = (self.rows.mask(), self.rows.heap_bytes());
        let bytes = storage_bytes.map(|bytes| bytes + mask_bytes);
        describe(type_name::<T>(), mask, self.rows.disabled(), bytes)
    }

    fn name_if_present(&self, index: Index) -> Option<String> {
        let suffix = match self.rows.disabled().contains(index) {
            true => " (disabled)",
            false => self.rows.mask().contains(index).then_some("")?,
        };
        Some(short_name(type_name::<T>()) + suffix)
    }
}

fn describe(
    name: &str,
    mask: &hibitset::BitSet,
    disabled: &hibitset::BitSet,
    bytes: Option<usize>,
) -> StorageReport {
    StorageReport {
        component: short_name(name),
        count: count(mask),
        disabled: count(disabled),
        bytes,
        words: Words::new(mask).count(),
        full_words: Words::new(mask).filter(|&(_, bits)| bits == !0).count(),
    }
}

pub(super) fn report(world: &World) -> WorldReport {
    let mut storages = Vec::new();
    types_in(!0, |component| {
        (component.inspect)(world, &mut |storage| storages.push(storage.report()))
    });
    storages.sort_by(|a, b| a.component.cmp(&b.component));
    WorldReport { entities: fetch_entities(world).join().count(), storages }
}

pub(super) fn components_of(world: &World, entity: Entity) -> Result<Vec<String>, WrongGeneration> {
    fetch_entities(world).check(entity, "list components of entity")?;
    let mut names = Vec::new();
    types_in(!0, |component| {
        (component.inspect)(world, &mut |storage| {
            names.extend(storage.name_if_present(entity.id()))
        });
    });
    names.sort();
    Ok(names)
}

impl fmt::Display for WorldReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{:>10} {:>10} {:>12} {:>9}  component",
            "count", "disabled", "bytes", "fullness"
        )?;
        for storage in &self.storages {
            let StorageReport { component, count, disabled, .. } = storage;
            let bytes = storage.bytes.map_or("?".to_owned(), |bytes| bytes.to_string());
            let percent = storage.fullness() * 100.0;
            writeln!(f, "{count:>10} {disabled:>10} {bytes:>12} {percent:>8.0}%  {component}")?;
        }
        write!(f, "{:>10} entities", self.entities)
    }
}
