//! The form of a patch, which turns the bytes of an older value into those of a newer one.
//!
//! ```text
//! patch  = [resize] run...
//! run    = number(bytes skipped << 3 | size << 1 | another follows) [number(count)] byte...
//! resize = the start of a run with a count of 0, number(tail), number(middle)
//! ```
//!
//! A run has `size + 1` bytes, or if `size` is 3, `count`. A resize keeps the bytes that it skips and the
//! last `tail`, with `middle` bytes between them. Runs then start from the front again.

use std::ops::Range;

use super::{Reader, put_number};
use crate::{limits::MAX_MESSAGE_BYTES, reason::Reason};

const COUNTED: usize = 3;

/// How many bytes at each end of a value have stayed in place while its length changed.
#[derive(Clone, Copy)]
pub(crate) struct Ends {
    pub head: usize,
    pub tail: usize,
}

fn put_head(out: &mut Vec<u8>, skipped: usize, count: usize, is_last: bool) {
    let size = count.wrapping_sub(1).min(COUNTED);
    put_number(out, (skipped << 3 | size << 1 | usize::from(!is_last)) as u64);
    if size == COUNTED {
        put_number(out, count as u64);
    }
}

/// The runs ascend, and cover all that lies between the `ends`. There is a resize or a run.
pub(crate) fn write(out: &mut Vec<u8>, value: &[u8], ends: Option<Ends>, runs: &[Range<usize>]) {
    if let Some(Ends { head, tail }) = ends {
        put_head(out, head, 0, runs.is_empty());
        put_number(out, tail as u64);
        put_number(out, (value.len() - head - tail) as u64);
    }
    let mut done = 0;
    for (nth, run) in runs.iter().enumerate() {
        put_head(out, run.start - done, run.len(), nth + 1 == runs.len());
        out.extend_from_slice(&value[run.clone()]);
        done = run.end;
    }
}

/// Without a value, it only passes over the patch.
pub(crate) fn apply(
    reader: &mut Reader<'_>,
    mut value: Option<&mut Vec<u8>>,
) -> Result<(), Reason> {
    let misfit = || Reason::malformed("a patch does not fit its value");
    let (mut done, mut is_first) = (0, true);
    loop {
        let code = reader.at_most(8 * MAX_MESSAGE_BYTES)?;
        let start = done + (code >> 3);
        let count = match code >> 1 & 3 {
            COUNTED => reader.at_most(MAX_MESSAGE_BYTES)?,
            size => size + 1,
        };
        if count > 0 {
            let bytes = reader.take(count)?;
            done = (start + count).min(MAX_MESSAGE_BYTES);
            if let Some(value) = &mut value {
                value.get_mut(start..start + count).ok_or_else(misfit)?.copy_from_slice(bytes);
            }
        } else {
            let (tail, middle) =
                (reader.at_most(MAX_MESSAGE_BYTES)?, reader.at_most(reader.0.len())?);
            if let Some(value) = &mut value {
                let end = value.len().checked_sub(tail).filter(|&end| is_first && start <= end);
                value.splice(start..end.ok_or_else(misfit)?, std::iter::repeat_n(0, middle));
                if value.len() > MAX_MESSAGE_BYTES {
                    return Err(Reason::Oversized);
                }
            }
        }
        is_first = false;
        if code & 1 == 0 {
            return Ok(());
        }
    }
}
