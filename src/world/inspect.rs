//! What a world holds, for people and their tools.

use std::fmt;

use shred::World;

use turnstile_storages::internal::{WORD_BITS, Words, count};

use crate::{
    entity::{error::WrongGeneration, fetch_entities, handle::Entity},
    join::Join,
    storage::{ReadStorage, name::Name},
    world::registry::{ErasedStorage, known_components},
};

/// The result of [`WorldOps::inspect`](crate::world::WorldOps::inspect). Printing it gives a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorldReport {
    /// How many entities are alive and awake.
    pub entities: usize,
    /// How many are dormant. Their components are not counted below.
    pub dormant: usize,
    /// One entry for each storage, sorted by name.
    pub storages: Vec<StorageReport>,
    /// The entities that have a [`Name`], in the order of their indices. The table shows the first 20.
    pub names: Vec<(Entity, Name)>,
}

/// The state of one storage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StorageReport {
    /// The stable name of the component type, or else its Rust name.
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

/// Visits every storage of the world, those that were inserted by hand included.
fn each_storage(world: &World, mut visit: impl FnMut(String, &dyn ErasedStorage)) {
    let defined = fetch_entities(world).registry.runtime_components();
    for component in known_components().into_iter().chain(defined) {
        component.inspect(world, &mut |storage| visit(component.name(), storage));
    }
}

pub(crate) fn storages(world: &World) -> Vec<StorageReport> {
    let mut storages = Vec::<StorageReport>::new();
    each_storage(world, |component, storage| {
        let (mask, disabled) = storage.masks();
        let place = storages.partition_point(|it| it.component <= component);
        storages.insert(
            place,
            StorageReport {
                component,
                count: count(mask),
                disabled: count(disabled),
                bytes: storage.heap_bytes(),
                words: Words::new(mask).count(),
                full_words: Words::new(mask).filter(|&(_, bits)| bits == !0).count(),
            },
        );
    });
    storages
}

pub(super) fn report(world: &World) -> WorldReport {
    let (storages, entities) = (storages(world), fetch_entities(world));
    let names = ReadStorage::<Name>::if_registered(world).map_or_else(Vec::new, |names| {
        (&*entities, &names).join().map(|(entity, name)| (entity, name.clone())).collect()
    });
    let (entities, dormant) = (count(entities.mask()), count(entities.dormant()));
    WorldReport { entities, dormant, storages, names }
}

pub(super) fn components_of(world: &World, entity: Entity) -> Result<Vec<String>, WrongGeneration> {
    fetch_entities(world).check(entity, "list components of entity")?;
    let mut names = Vec::new();
    each_storage(world, |name, storage| match storage.is_switched_on(entity.id()) {
        Some(true) => names.push(name),
        Some(false) => names.push(name + " (disabled)"),
        None => {}
    });
    names.sort_unstable();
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
        write!(f, "{:>10} entities", self.entities)?;
        if self.dormant > 0 {
            write!(f, ", and {} dormant", self.dormant)?;
        }
        let (shown, others) = self.names.split_at(self.names.len().min(20));
        shown
            .iter()
            .try_for_each(|(entity, name)| write!(f, "\n{:>10} \"{name}\"", entity.id()))?;
        if !others.is_empty() {
            write!(f, "\n{:>10} more have names", others.len())?;
        }
        Ok(())
    }
}
