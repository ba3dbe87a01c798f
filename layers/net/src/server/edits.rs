//! Which bytes of a large value have changed when, so that a record can carry only those.
//!
//! A client has the value as of some tick from its baseline on, and the server does not know which. A patch
//! has every byte that has changed or moved since the baseline, so it suits any of them.

use std::ops::Range;

use crate::wire::patch::{self, Ends};

/// A shorter value is always sent whole.
pub(super) const LEAST_BYTES: usize = 16;
const MOST_RESIZES: usize = 16;
/// A run goes on over so many unchanged bytes, since a new one would cost as much.
const BRIDGED: usize = 1;

pub(super) struct Edits {
    /// A client with an older baseline needs the whole value.
    floor: u64,
    /// What `changed` counts from.
    origin: u64,
    /// For each byte, the tick at which it last changed.
    changed: Vec<u32>,
    /// Oldest first.
    resizes: Vec<(u64, Ends)>,
}

impl Edits {
    /// For a value that has been as it is since that tick.
    pub fn new(value: &[u8], since: u64) -> Self {
        Self { floor: since, origin: since, changed: vec![0; value.len()], resizes: Vec::new() }
    }

    pub fn note(&mut self, old: &[u8], new: &[u8], now: u64) {
        let Ok(tick) = u32::try_from(now - self.origin) else { return *self = Self::new(new, now) };
        let ends =
            if old.len() == new.len() { Ends { head: old.len(), tail: 0 } } else { ends(old, new) };
        let Ends { head, tail } = ends;
        if old.len() != new.len() {
            let middle = std::iter::repeat_n(tick, new.len() - head - tail);
            self.changed.splice(head..old.len() - tail, middle);
            if self.resizes.len() == MOST_RESIZES {
                self.floor = self.resizes.remove(0).0;
            }
            self.resizes.push((now, ends));
        }
        for (old, at) in [(&old[..head], 0), (&old[old.len() - tail..], new.len() - tail)] {
            for ((changed, new), old) in self.changed[at..].iter_mut().zip(&new[at..]).zip(old) {
                *changed = if old == new { *changed } else { tick };
            }
        }
    }

    /// Appends the patch for a baseline, unless that is no shorter than the value. Returns the oldest
    /// baseline that the same patch suits.
    pub fn write(&self, value: &[u8], baseline: u64, out: &mut Vec<u8>) -> Option<u64> {
        if baseline < self.floor {
            return None;
        }
        let (known, news) =
            self.resizes.split_at(self.resizes.partition_point(|it| it.0 <= baseline));
        let ends = news.iter().map(|it| it.1).reduce(|one, other| Ends {
            head: one.head.min(other.head),
            tail: one.tail.min(other.tail),
        });
        let moved = ends.map_or(0..0, |it| it.head..value.len() - it.tail);
        let (mut runs, mut newest_known) = (smallvec::SmallVec::<[Range<usize>; 8]>::new(), 0);
        for (at, &tick) in self.changed.iter().enumerate() {
            if u64::from(tick) <= baseline - self.origin && !moved.contains(&at) {
                newest_known = newest_known.max(tick);
            } else if let Some(run) = runs.last_mut().filter(|run| at <= run.end + BRIDGED) {
                run.end = at + 1;
            } else {
                runs.push(at..at + 1);
            }
        }
        let start = out.len();
        patch::write(out, value, ends, &runs);
        if !(start + 1..start + value.len()).contains(&out.len()) {
            out.truncate(start);
            return None;
        }
        let oldest = self.floor.max(self.origin + u64::from(newest_known));
        Some(oldest.max(known.last().map_or(0, |it| it.0)))
    }
}

/// Where bytes came or went: the place that leaves the fewest others different.
fn ends(old: &[u8], new: &[u8]) -> Ends {
    let common = old.len().min(new.len());
    let (old_tail, new_tail) = (&old[old.len() - common..], &new[new.len() - common..]);
    let (mut cost, mut best) = (0, (0, 0));
    for at in 0..common {
        cost += isize::from(old[at] != new[at]) - isize::from(old_tail[at] != new_tail[at]);
        if cost <= best.0 {
            best = (cost, at + 1);
        }
    }
    Ends { head: best.1, tail: common - best.1 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::Reader;

    #[test]
    fn a_patch_suits_every_version_from_its_baseline_on() {
        let (mut dice, mut patches) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..40 {
            let mut versions = vec![Vec::from_iter((0..80).map(|_| dice.u8(..4)))];
            let mut edits = Edits::new(&versions[0], 0);
            for now in 1..30 {
                let mut new = versions[now - 1].clone();
                let at = dice.usize(..new.len() - 2);
                let bytes = vec![dice.u8(..6); dice.usize(..3)];
                new.splice(at..at + dice.usize(..3), bytes);
                edits.note(&versions[now - 1], &new, now as u64);
                let mut bytes = Vec::new();
                if let Some(oldest) = edits.write(&new, dice.usize(..now) as u64, &mut bytes) {
                    for mut old in versions[oldest as usize..].iter().cloned() {
                        patch::apply(&mut Reader(&bytes), Some(&mut old)).unwrap();
                        assert_eq!(old, new);
                        patches += 1;
                    }
                }
                versions.push(new);
            }
        }
        assert!(patches > 1000, "{patches}");
    }
}
