//! The memory of one storage's pages.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::ptr::NonNull;

use hibitset::BitSet;

use crate::Index;
use crate::mask::{WORD_BITS, indices};

/// A chunk has one page at least, and otherwise about this many bytes.
const CHUNK_BYTES: [usize; 2] = [2 << 10, 64 << 10];

/// Pages of one layout, cut from chunks. The lowest vacant page is taken first, so pages that are
/// filled one after the other lie one after the other, and a join reads memory in order.
pub(super) struct Arena {
    page: Layout,
    chunks: Vec<Option<Chunk>>,
    /// The positions in `chunks` that have a vacant page.
    with_room: BitSet,
    /// The positions that are `None`.
    unused: Vec<usize>,
    pages: usize,
    vacant_pages: usize,
}

/// Says which page of an arena it is: its chunk's position times `WORD_BITS`, plus its place there.
#[derive(Clone, Copy, Default)]
pub(super) struct PageNumber(u32);

struct Chunk {
    memory: NonNull<u8>,
    layout: Layout,
    pages: usize,
    /// A bit for each page.
    vacant: usize,
}

impl Arena {
    pub(super) fn new(page: Layout) -> Self {
        let (chunks, with_room, unused) = Default::default();
        Self { page, chunks, with_room, unused, pages: 0, vacant_pages: 0 }
    }

    /// Memory for one page, which stays where it is until it is given back or the arena is dropped.
    pub(super) fn take(&mut self) -> (PageNumber, NonNull<u8>) {
        let lowest = indices(&self.with_room).next();
        let position = lowest.map_or_else(|| self.grow(), |position| position as usize);
        let chunk = self.chunks[position].as_mut().expect("a chunk with room exists");
        let place = chunk.vacant.trailing_zeros() as usize;
        chunk.vacant &= chunk.vacant - 1;
        if chunk.vacant == 0 {
            self.with_room.remove(position as Index);
        }
        self.vacant_pages -= 1;
        // SAFETY: a chunk that is listed has a vacant bit, and its bits are pages of its memory.
        let page = unsafe { chunk.memory.add(place * self.page.size()) };
        (PageNumber((position * WORD_BITS + place) as u32), page)
    }

    /// # Safety
    /// The page was taken from this arena, and is not used again.
    pub(super) unsafe fn give_back(&mut self, PageNumber(number): PageNumber) {
        let (position, place) = (number as usize / WORD_BITS, number as usize % WORD_BITS);
        let chunk = self.chunks[position].as_mut().expect("a taken page keeps its chunk");
        chunk.vacant |= 1 << place;
        self.vacant_pages += 1;
        self.with_room.add(position as Index);
        // The last room is kept, or one component that comes and goes would allocate each time.
        if chunk.vacant == all_of(chunk.pages) && self.vacant_pages >= 2 * chunk.pages {
            self.pages -= chunk.pages;
            self.vacant_pages -= chunk.pages;
            self.with_room.remove(position as Index);
            self.chunks[position] = None;
            self.unused.push(position);
        }
    }

    /// Adds a chunk, and returns its position.
    #[cold]
    fn grow(&mut self) -> usize {
        let [fewest, most] = CHUNK_BYTES.map(|it| (it / self.page.size()).clamp(1, WORD_BITS));
        let chunk = Chunk::new(self.page, (self.pages / 4).clamp(fewest, most));
        self.pages += chunk.pages;
        self.vacant_pages += chunk.pages;
        let position = self.unused.pop().unwrap_or_else(|| {
            self.chunks.push(None);
            self.chunks.len() - 1
        });
        self.chunks[position] = Some(chunk);
        self.with_room.add(position as Index);
        position
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.pages * self.page.size() + self.chunks.capacity() * size_of::<Option<Chunk>>()
    }
}

fn all_of(pages: usize) -> usize {
    !0 >> (WORD_BITS - pages)
}

impl Chunk {
    fn new(page: Layout, pages: usize) -> Self {
        // With the spare byte, no chunk begins where the pages of another end. So rows that are
        // neighbours in memory are in one allocation, and a span may run from one to the next.
        let layout = Layout::from_size_align(page.size() * pages + 1, page.align());
        let layout = layout.expect("a page of components fits in the address space");
        // SAFETY: the size is not 0.
        let memory = NonNull::new(unsafe { alloc(layout) });
        let memory = memory.unwrap_or_else(|| handle_alloc_error(layout));
        Self { memory, layout, pages, vacant: all_of(pages) }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.memory.as_ptr(), self.layout) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_never_overlap_and_memory_follows_their_number() {
        let (mut rng, page) = (fastrand::Rng::with_seed(1), Layout::new::<[u128; 32]>());
        let (mut arena, mut taken) = (Arena::new(page), Vec::new());
        for wanted in [1, 700, 300, 1500, 0, 90, 0] {
            rng.shuffle(&mut taken);
            for (number, _) in taken.drain(wanted.min(taken.len())..) {
                // SAFETY: it was taken below, and has left the list.
                unsafe { arena.give_back(number) };
            }
            taken.resize_with(wanted, || arena.take());
            taken.sort_by_key(|(_, memory)| *memory);
            assert!(taken.is_sorted_by(|a, b| a.1.addr().get() + page.size() <= b.1.addr().get()));
            assert_eq!(arena.pages - arena.vacant_pages, wanted);
            assert!(wanted > 0 || arena.pages < 3 * WORD_BITS, "{} pages are kept", arena.pages);
        }
    }
}
