//! What a store holds for one cell: a save, and what it takes to merge that.
//!
//! ```text
//! "TSCELL" | format: u16 | CRC-32 of the rest: u32 | Header, as postcard | Save::to_bytes
//! ```

use std::error::Error;

use serde::{Deserialize, Serialize};
use turnstile_ecs::{Decoder, Save, save::SaveError};

use super::{Cell, Grid, PersistentId};

const MAGIC_AND_FORMAT: &[u8; 8] = b"TSCELL\x01\x00";

/// Handles are those of the save, as bits.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) cell: Cell,
    pub(super) cell_size: [f32; 3],
    pub(super) is_ungenerated: bool,
    /// Those that a flush found awake. They are parked as they load.
    pub(super) awake: Vec<u64>,
    /// The entities of other cells, or of none, that the save refers to.
    pub(super) outside: Vec<(u64, PersistentId)>,
}

pub(super) struct CellFile {
    pub(super) header: Header,
    pub(super) save: Save,
}

impl CellFile {
    pub(super) fn encode(&self) -> Result<Vec<u8>, SaveError> {
        let mut body = postcard::to_allocvec(&self.header).expect("postcard takes any header");
        body.extend(self.save.to_bytes()?);
        Ok([MAGIC_AND_FORMAT, &crc32fast::hash(&body).to_le_bytes()[..], &body].concat())
    }

    pub(super) fn decode(
        bytes: &[u8],
        (cell, grid): (Cell, Grid),
        decoder: &Decoder,
    ) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let rest = bytes.strip_prefix(MAGIC_AND_FORMAT);
        let rest = rest.ok_or("it is no cell file, or one of a later release")?;
        let (sum, body) = rest.split_first_chunk().ok_or("it is cut short")?;
        if u32::from_le_bytes(*sum) != crc32fast::hash(body) {
            return Err("it is damaged: its checksum is wrong".into());
        }
        let (header, save) = postcard::take_from_bytes::<Header>(body)
            .map_err(|error| format!("its header is damaged: {error}"))?;
        if header.cell != cell {
            return Err(format!("it holds {}", header.cell).into());
        }
        if header.cell_size != grid.cell_size {
            let (theirs, ours) = (header.cell_size, grid.cell_size);
            return Err(format!("it is of a grid with cells of {theirs:?}, not {ours:?}").into());
        }
        Ok(Self { header, save: decoder.decode_bytes(save)? })
    }
}
