//! A recording as bytes.
//!
//! ```text
//! "TURNSREC" | version: u32 | the contents, as postcard | CRC-32 of the contents: u32
//! ```
//!
//! Both numbers are little-endian. The saves in it have versions of their own.

use super::{Contents, Recording, RecordingError};

const MAGIC: &[u8] = b"TURNSREC";
pub(super) const VERSION: u32 = 1;
/// JavaScript can count this far, and no game does.
const LATEST_ORIGIN: u64 = 1 << 52;

impl Recording {
    /// The bytes of its file. Every later release opens them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let contents =
            postcard::to_allocvec(&self.0).expect("values that were made can be written");
        let sum = crc32fast::hash(&contents);
        [MAGIC, &VERSION.to_le_bytes(), &contents, &sum.to_le_bytes()].concat()
    }

    /// Reads a file. The saves in it are checked when it is replayed.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, RecordingError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(RecordingError::NotARecording)?;
        let (version, rest) = rest.split_first_chunk().ok_or(RecordingError::Damaged)?;
        match u32::from_le_bytes(*version) {
            0 => return Err(RecordingError::Damaged),
            VERSION if bytes.len() > Self::MAX_BYTES => return Err(RecordingError::TooLarge),
            VERSION => {}
            later => return Err(RecordingError::TooNew(later)),
        }
        let is_whole =
            |(contents, sum): &(&[u8], &[u8; 4])| crc32fast::hash(contents).to_le_bytes() == **sum;
        let (contents, _) =
            rest.split_last_chunk().filter(is_whole).ok_or(RecordingError::Damaged)?;
        let contents = postcard::from_bytes::<Contents>(contents).ok();
        contents.filter(|it| it.origin <= LATEST_ORIGIN).map(Self).ok_or(RecordingError::Damaged)
    }
}
