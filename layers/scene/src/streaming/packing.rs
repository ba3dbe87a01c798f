//! Saves that bring their Outer cells along, and so load on any store.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use turnstile_ecs::Save;

use super::{Cells, StreamError, depot::Depot, ledger::Record};

/// Copies the stored cells into plain `Save`s, which then load into a game on any store. The inspector's
/// recordings use it.
///
/// One packer copies each version of a cell once, so load its saves into one world, in their order. That world
/// keeps those cells in its store for as long as it lasts.
#[derive(Debug, Default)]
pub struct CellPacker {
    packed: BTreeSet<u64>,
}

impl CellPacker {
    /// Adds the cells that no earlier save of this packer has. A save without streaming stays as it is.
    ///
    /// # Errors
    /// If the store of the saved game is closed, or cannot be read.
    pub fn pack(&mut self, save: &mut Save) -> Result<(), StreamError> {
        let Some(cells) = save.resource_mut::<Cells>() else { return Ok(()) };
        let parts = cells.versions.iter().flat_map(|(cell, version)| {
            version.parts.iter().map(move |part| (Some(cell), &part.record))
        });
        let mut bodies = BTreeMap::new();
        for (cell, record) in parts.chain(cells.inheritance.iter().map(|it| (None, it))) {
            if !self.packed.contains(&record.id()) {
                let body = record.read().ok_or(StreamError::CellsGone(cell))?;
                let body = body.map_err(|cause| match cell {
                    Some(cell) => StreamError::Read(cell, cause),
                    None => StreamError::UnloadableStart(cause.into()),
                })?;
                bodies.insert(record.id(), body);
            }
        }
        self.packed.extend(bodies.keys());
        cells.packed.extend(bodies);
        Ok(())
    }
}

/// Moves what a save has brought along into the store, where it stays while `kept` names it.
pub(super) fn unpack(
    cells: &mut Cells,
    depot: &Depot,
    kept: &mut BTreeMap<u64, Record>,
) -> io::Result<()> {
    if cells.packed.is_empty() {
        return Ok(());
    }
    let mut archive = depot.archive();
    archive.begin()?;
    let mut records = Vec::new();
    for (id, body) in std::mem::take(&mut cells.packed) {
        // An id is a digest of what the cell means, so a record that has it will do.
        records.push((id, archive.records.put(id, &body, |_| true)?));
    }
    archive.commit_records()?;
    kept.extend(records);
    Ok(())
}
