//! What a record holds of one cell: a save, and what it takes to merge that. The serde types here are
//! part of the format.
//!
//! ```text
//! The body of a record:   Header, as postcard | Save::to_bytes
//! An original:            "TSCELL" | 1: u16 | CRC-32 of the rest: u32 | OriginalHeader | Save::to_bytes
//! ```

use std::error::Error;

use serde::{Deserialize, Serialize};
use turnstile_ecs::{
    Decoder, Save,
    save::{SaveError, codec},
};

use super::{
    Cell, Grid, PersistentId,
    archive::{pack, unpack},
};

pub(super) type Cause = Box<dyn Error + Send + Sync>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Header {
    /// So many of the first entities keep their handles. Their links are not in the save.
    pub(super) kept: u32,
    /// That of the world whose handles are in `outside`, if there are any.
    pub(super) epoch: Option<u64>,
    pub(super) outside: Vec<Outside>,
}

/// An entity of another cell, or of none, that the save refers to. Handles are given as bits.
#[derive(Serialize, Deserialize)]
pub(super) struct Outside {
    pub(super) in_save: u64,
    pub(super) in_world: u64,
    pub(super) id: Option<PersistentId>,
}

pub(super) struct CellFile {
    pub(super) header: Header,
    pub(super) save: Save,
}

impl CellFile {
    pub(super) fn encode(&self) -> Result<Vec<u8>, SaveError> {
        Ok([pack(&self.header), self.save.to_bytes()?].concat())
    }

    pub(super) fn decode(body: &[u8], decoder: &Decoder) -> Result<Self, Cause> {
        let (header, save) = unpack(body)?;
        Ok(Self { header, save: decoder.decode_bytes(save)? })
    }

    /// Unlike the bytes, it does not depend on the order of a hash map.
    pub(super) fn digest(&self) -> Result<u64, SaveError> {
        let both = (pack(&self.header), self.save.digest()?);
        Ok(codec::digest(&both).expect("numbers have a digest"))
    }
}

/// A cell in the first format, which is under the cell's own key.
pub(super) struct Original {
    pub(super) file: CellFile,
    pub(super) is_ungenerated: bool,
    /// Those that a flush found awake, and that lack `Parked` for that reason.
    pub(super) awake: Vec<u64>,
}

#[derive(Deserialize)]
struct OriginalHeader {
    cell: Cell,
    cell_size: [f32; 3],
    is_ungenerated: bool,
    awake: Vec<u64>,
    outside: Vec<(u64, PersistentId)>,
}

impl OriginalHeader {
    fn split(bytes: &[u8]) -> Result<(Self, &[u8]), Cause> {
        let rest = bytes.strip_prefix(b"TSCELL\x01\x00").ok_or("it is no cell file")?;
        let (sum, body) = rest.split_first_chunk().ok_or("it is cut short")?;
        if u32::from_le_bytes(*sum) != crc32fast::hash(body) {
            return Err("it is damaged: its checksum is wrong".into());
        }
        Ok(unpack(body)?)
    }
}

impl Original {
    pub(super) fn cell_size(bytes: &[u8]) -> Option<[f32; 3]> {
        Some(OriginalHeader::split(bytes).ok()?.0.cell_size)
    }

    pub(super) fn decode(
        bytes: &[u8],
        (cell, grid): (Cell, Grid),
        decoder: &Decoder,
    ) -> Result<Self, Cause> {
        let (header, save) = OriginalHeader::split(bytes)?;
        if header.cell != cell {
            return Err(format!("it holds {}", header.cell).into());
        }
        if header.cell_size != grid.cell_size {
            let (theirs, ours) = (header.cell_size, grid.cell_size);
            return Err(format!("it is of a grid with cells of {theirs:?}, not {ours:?}").into());
        }
        let by_id = |(bits, id)| Outside { in_save: bits, in_world: bits, id: Some(id) };
        let outside = header.outside.into_iter().map(by_id).collect();
        let save = decoder.decode_bytes(save)?;
        let file = CellFile { header: Header { outside, ..Header::default() }, save };
        Ok(Self { file, is_ungenerated: header.is_ungenerated, awake: header.awake })
    }
}
