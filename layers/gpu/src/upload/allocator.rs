//! Ranges that are used again only when the GPU has finished with them.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Acquire},
    },
};

use range_alloc::RangeAllocator;

use crate::device::Link;

/// A range goes from *in use* to *released*, at the next flush to *retiring*, and behind a fence to *free*.
pub(crate) struct Allocator {
    /// It has no end in reach. Its tail is then the worst fit, so holes are filled first.
    free: RangeAllocator<u64>,
    released: Vec<Range<u32>>,
    /// Oldest first.
    retiring: VecDeque<(Arc<AtomicBool>, Vec<Range<u32>>)>,
}

impl Default for Allocator {
    fn default() -> Self {
        let free = RangeAllocator::new(0..u64::MAX / 4);
        Self { free, released: Vec::new(), retiring: VecDeque::new() }
    }
}

impl Allocator {
    /// A range that starts at a multiple of `align` and ends by `most`, or else where it would end.
    pub(crate) fn allocate(&mut self, len: u64, align: u64, most: u64) -> Result<Range<u32>, u64> {
        if len == 0 {
            return Ok(0..0);
        }
        let range = self.free.allocate_range_aligned(len, align).map_err(|_| len)?;
        let end = range.end;
        if end > most.min(u32::MAX.into()) {
            self.free.free_range(range);
            return Err(end);
        }
        Ok(range.start as u32..end as u32)
    }

    /// Frees at once a range that the GPU never got.
    pub(crate) fn free(&mut self, range: Range<u32>) {
        if !range.is_empty() {
            self.free.free_range(range.start.into()..range.end.into());
        }
    }

    pub(crate) fn release(&mut self, range: Range<u32>) {
        self.released.push(range);
    }

    /// Called once in a flush. Every frame that could read what was released is submitted by then.
    pub(crate) fn retire(&mut self, link: &mut Link) {
        self.advance(|| link.fence());
        if !self.retiring.is_empty() {
            link.ask_for_callbacks();
        }
    }

    fn advance(&mut self, fence: impl FnOnce() -> Arc<AtomicBool>) {
        let finished = self.retiring.iter().take_while(|(fence, _)| fence.load(Acquire)).count();
        self.free_oldest(finished);
        if !self.released.is_empty() {
            self.retiring.push_back((fence(), std::mem::take(&mut self.released)));
        }
    }

    /// A lost device's fences may never be set, and it reads nothing more.
    pub(crate) fn forget_device(&mut self) {
        self.free_oldest(self.retiring.len());
    }

    fn free_oldest(&mut self, batches: usize) {
        let ranges = Vec::from_iter(self.retiring.drain(..batches).flat_map(|(_, ranges)| ranges));
        ranges.into_iter().for_each(|range| self.free(range));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::Release;

    use super::*;

    const SIZE: usize = 300;

    #[derive(Clone, Copy, PartialEq)]
    enum Unit {
        Free,
        InUse,
        Released,
        Behind(usize),
    }

    #[test]
    fn it_agrees_with_a_model() {
        for seed in 0..40 {
            let (mut rng, mut allocator) = (fastrand::Rng::with_seed(seed), Allocator::default());
            let (mut model, mut in_use) = ([Unit::Free; SIZE], Vec::new());
            let (mut fences, mut signalled) = (Vec::<Arc<AtomicBool>>::new(), 0);
            let units = |range: &Range<u32>| range.start as usize..range.end as usize;
            for _ in 0..500 {
                match rng.u8(..20) {
                    0..9 => {
                        let (len, align) = (rng.usize(1..30), rng.usize(1..6));
                        let fits = |start: usize| model[start..][..len] == [Unit::Free; 30][..len];
                        match allocator.allocate(len as u64, align as u64, SIZE as u64) {
                            Ok(range) => {
                                let start = range.start as usize;
                                assert!(
                                    range.len() == len
                                        && start.is_multiple_of(align)
                                        && fits(start)
                                );
                                model[units(&range)].fill(Unit::InUse);
                                in_use.push(range);
                            }
                            Err(end) => {
                                assert!(end > SIZE as u64);
                                assert!(!(0..=SIZE - len).step_by(align).any(fits));
                            }
                        }
                    }
                    9..15 if !in_use.is_empty() => {
                        let range = in_use.swap_remove(rng.usize(..in_use.len()));
                        model[units(&range)].fill(Unit::Released);
                        allocator.release(range);
                    }
                    15..17 if signalled < fences.len() => {
                        fences[signalled].store(true, Release);
                        signalled += 1;
                    }
                    _ => {
                        for unit in &mut model {
                            match *unit {
                                Unit::Behind(fence) if fence < signalled => *unit = Unit::Free,
                                Unit::Released => *unit = Unit::Behind(fences.len()),
                                _ => {}
                            }
                        }
                        allocator.advance(|| {
                            fences.push(Arc::default());
                            fences[fences.len() - 1].clone()
                        });
                    }
                }
            }
        }
    }
}
