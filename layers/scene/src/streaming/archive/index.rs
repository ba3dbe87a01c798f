//! A saved game's list of cells. Most are written as their difference from an earlier, whole one.

use std::io;

use serde::{Deserialize, Serialize};

use super::records::{Records, damaged, pack, unpack};
use crate::streaming::{
    Cell,
    ledger::Record,
    versions::{Version, Versions},
};

#[derive(Serialize, Deserialize)]
enum Index {
    Whole(Versions),
    Changes { base: u64, cells: Vec<(Cell, Version)> },
}

/// The records of one list. They are the same if it is whole.
#[derive(Clone)]
pub(super) struct Written {
    pub(super) index: Record,
    pub(super) base: Record,
}

/// `base` is a whole list that may well be similar.
pub(super) fn write(
    records: &mut Records,
    versions: &Versions,
    base: Option<Record>,
) -> io::Result<Written> {
    if let Some(base) = base
        && let Ok(Index::Whole(old)) = read_one(records, base.id())
    {
        let changed = versions.iter().filter(|&(cell, version)| old.get(cell) != Some(version));
        let gone = old.iter().filter(|&(cell, _)| versions.get(cell).is_none());
        let cells = Vec::from_iter(changed.chain(gone).map(|(cell, _)| (cell, versions.of(cell))));
        if cells.len() < versions.iter().count() / 8 {
            let index = records.put_bytes(&pack(&Index::Changes { base: base.id(), cells }))?;
            return Ok(Written { index, base });
        }
    }
    let index = records.put_bytes(&pack(&Index::Whole(versions.clone())))?;
    Ok(Written { base: index.clone(), index })
}

/// Claims every record that the list names.
pub(super) fn read(records: &mut Records, id: u64) -> io::Result<(Versions, Written)> {
    let (versions, base) = match read_one(records, id)? {
        Index::Whole(versions) => (versions, id),
        Index::Changes { base, cells } => {
            let Index::Whole(mut versions) = read_one(records, base)? else {
                return Err(damaged(base, "is no whole list of cells"));
            };
            cells.into_iter().for_each(|(cell, version)| versions.set(cell, version));
            (versions, base)
        }
    };
    let ledger = &records.ledger;
    let versions = versions.in_ledger(ledger, |id| Some(ledger.claim(id)));
    let written = Written { index: ledger.claim(id), base: ledger.claim(base) };
    Ok((versions.expect("each record is found"), written))
}

fn read_one(records: &mut Records, id: u64) -> io::Result<Index> {
    Ok(unpack(&records.read(id)?)?.0)
}
