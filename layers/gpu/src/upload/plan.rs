//! The cheapest way to send some rows. Costs are in bytes that could be sent in the same time.

use std::ops::Range;

/// The fixed cost of one write.
const WRITE: u64 = 8 << 10;
/// The fixed cost of a compute pass, with its write and its bind group.
const PASS: u64 = 64 << 10;
const MOST_WRITES: usize = 8;

#[derive(Debug, PartialEq)]
pub(super) enum Plan {
    /// One write for each range, unchanged rows and all. One range over everything is a whole upload.
    Writes(Vec<Range<u32>>),
    /// One write of a patch with only the changed rows, which a compute pass puts in their places.
    Scatter { rows: u32 },
}

/// Adds a span to a list, as part of the last one if it starts in that or at its end.
#[inline]
pub(crate) fn push_span(spans: &mut Vec<Range<u32>>, span: Range<u32>) {
    match spans.last_mut() {
        Some(last) if (last.start..=last.end).contains(&span.start) => {
            last.end = last.end.max(span.end);
        }
        _ => spans.push(span),
    }
}

/// A header of two words, and then a position and the contents for each row.
pub(super) fn patch_bytes(rows: u32, row_bytes: u64) -> u64 {
    8 + u64::from(rows) * (4 + row_bytes)
}

/// `spans` ascend, and do not touch.
pub(super) fn choose(spans: &[Range<u32>], row_bytes: u64, largest_patch: u64) -> Plan {
    let bytes = |rows: &Range<u32>| u64::from(rows.end - rows.start) * row_bytes;
    let gap_before = |&position: &usize| bytes(&(spans[position - 1].end..spans[position].start));

    // A new write starts after each of the widest gaps that repay one.
    let mut starts = Vec::from_iter((1..spans.len()).filter(|it| gap_before(it) > WRITE));
    if starts.len() >= MOST_WRITES {
        starts.select_nth_unstable_by_key(MOST_WRITES - 1, |it| u64::MAX - gap_before(it));
        starts.truncate(MOST_WRITES - 1);
    }
    starts.extend([0, spans.len()]);
    starts.sort_unstable();
    starts.dedup();
    let writes = starts.windows(2).map(|pair| spans[pair[0]].start..spans[pair[1] - 1].end);
    let writes = Vec::from_iter(writes);

    let rows = spans.iter().map(|span| span.end - span.start).sum();
    let patch = patch_bytes(rows, row_bytes);
    // The GPU moves a patch twice.
    let is_cheaper = PASS + patch * 3 / 2 < writes.iter().map(|it| WRITE + bytes(it)).sum();
    if is_cheaper && patch <= largest_patch { Plan::Scatter { rows } } else { Plan::Writes(writes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_writes_cover_any_pattern() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (mut spans, mut end, widest) = (Vec::new(), 0, 2 << rng.u32(..12));
            for _ in 0..rng.usize(..60) {
                let start = end + rng.u32(1..widest);
                end = start + rng.u32(1..widest);
                spans.push(start..end);
            }
            let Plan::Writes(writes) = choose(&spans, 64, 0) else { panic!("no patch fits") };
            assert!(writes.len() <= MOST_WRITES && writes.is_sorted_by(|a, b| a.end < b.start));
            let covers = |span: &Range<u32>| {
                writes.iter().any(|write| write.start <= span.start && span.end <= write.end)
            };
            assert!(spans.iter().all(covers));
        }
    }

    #[test]
    fn each_way_is_taken_where_it_is_cheapest() {
        let every = |step| Vec::from_iter((0..100_000).step_by(step).map(|row| row..row + 1));
        let choose = |spans: &[_]| choose(spans, 64, u64::MAX);
        assert_eq!(choose(&every(100)), Plan::Scatter { rows: 1000 });
        assert_eq!(choose(&[0..5, 7..9, 5000..5001]), Plan::Writes(vec![0..9, 5000..5001]));
        let most = Vec::from_iter((0..1000).map(|step| step * 10..step * 10 + 9));
        assert!(matches!(choose(&most), Plan::Writes(writes) if writes.len() == 1));
    }
}
