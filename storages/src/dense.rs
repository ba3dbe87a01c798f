//! Packed rows, found through a table.

use std::ptr::NonNull;

use hibitset::BitSetLike;

use crate::column::Column;
use crate::mask::WORD_BITS;
use crate::view::{At, Hook, View, row_accessors};
use crate::{
    DistinctStorage, Index, SharedGetMutStorage, SliceAccess, UnprotectedStorage, VecStorage,
};

/// Packs the components into one vector without gaps, beside a table of four bytes an index.
///
/// It joins as fast as [`VecStorage`] while its rows are in index order. Removals disturb that
/// order, and [`sort`](Self::sort) restores it.
pub struct DenseVecStorage<T> {
    rows: Column<T>,
    /// `rows[slots[index]]` belongs to `index`, and `owners[slots[index]] == index`.
    owners: Vec<Index>,
    slots: VecStorage<u32>,
    /// Set for a word only if all its indices are filled, in consecutive rows.
    runs: Vec<bool>,
}

impl<T> DenseVecStorage<T> {
    /// Puts the rows into index order. It takes linear time if they already are.
    pub fn sort(&mut self) {
        self.owners.sort_unstable();
        // `slots` still says where each row is. Follow every cycle of that permutation once.
        for start in 0..self.owners.len() {
            let mut row = start;
            loop {
                // SAFETY: every owner is filled in `slots`.
                let slot = unsafe { self.slots.get_mut(self.owners[row]) };
                let source = std::mem::replace(slot, row as u32) as usize;
                if source == start || source == row {
                    break;
                }
                self.rows.as_mut_slice().swap(row, source);
                row = source;
            }
        }
        (0..self.owners.len()).for_each(|row| self.note_run_ending_at(row));
    }

    #[inline]
    fn note_run_ending_at(&mut self, row: usize) {
        let last = self.owners[row] as usize;
        if last % WORD_BITS == WORD_BITS - 1 && row >= WORD_BITS - 1 {
            self.check_run(last / WORD_BITS, row + 1 - WORD_BITS);
        }
    }

    fn check_run(&mut self, word: usize, first_row: usize) {
        let owners = &self.owners[first_row..first_row + WORD_BITS];
        if owners.iter().zip((word * WORD_BITS) as Index..).all(|(&owner, index)| owner == index) {
            if self.runs.len() <= word {
                self.runs.resize(word + 1, false);
            }
            self.runs[word] = true;
        }
    }

    #[inline]
    fn break_run(&mut self, id: Index) {
        if let Some(run) = self.runs.get_mut(id as usize / WORD_BITS) {
            *run = false;
        }
    }

    #[inline(always)]
    unsafe fn row(view: &View, at: At) -> NonNull<T> {
        // SAFETY: a filled index has a slot, and that names a row. `begin_run` checked the run.
        unsafe {
            if at.in_run {
                view.row_in_run(at)
            } else {
                view.row(*view.slots.add(at.index) as usize)
            }
        }
    }
}

impl<T> Default for DenseVecStorage<T> {
    fn default() -> Self {
        Self {
            rows: Column::default(),
            owners: Vec::new(),
            slots: VecStorage::default(),
            runs: Vec::new(),
        }
    }
}

impl<T> UnprotectedStorage<T> for DenseVecStorage<T> {
    row_accessors!(unprotected);

    unsafe fn clean<B: BitSetLike>(&mut self, _: B) {
        self.owners.clear();
        self.runs.clear();
        self.rows.clear();
    }

    #[inline]
    unsafe fn insert(&mut self, id: Index, value: T) {
        let row = self.rows.len();
        // SAFETY: `id` is empty here, so it is in `slots` too.
        unsafe { self.slots.insert(id, row as u32) };
        self.rows.push(value);
        self.owners.push(id);
        self.note_run_ending_at(row);
    }

    #[inline]
    unsafe fn remove(&mut self, id: Index) -> T {
        // SAFETY: `id` is filled, so there is a last row, both it and `id` have slots, and the
        // row of `id` is in bounds.
        unsafe {
            let row = *self.slots.get(id) as usize;
            let moved = self.owners.pop().unwrap_unchecked();
            let last = self.rows.pop().unwrap_unchecked();
            self.break_run(id);
            if moved == id {
                return last;
            }
            self.break_run(moved);
            *self.slots.get_mut(moved) = row as u32;
            *self.owners.get_unchecked_mut(row) = moved;
            self.rows.first().add(row).replace(last)
        }
    }

    #[inline(always)]
    fn view(&self) -> View {
        View { slots: self.slots.view().rows.cast().as_ptr(), ..View::of(self.rows.first()) }
    }

    #[inline(always)]
    unsafe fn begin_run(&self, view: &mut View, word: usize, _: bool) -> bool {
        let is_run = self.runs.get(word) == Some(&true);
        if is_run {
            // SAFETY: every index of a run is filled.
            view.run = unsafe { Self::row(view, At::alone(word * WORD_BITS)) }.cast();
        }
        is_run
    }

    fn reserve(&mut self, count: usize, end: usize, hook: Hook) {
        self.rows.reserve_up_to(self.rows.len() + count);
        self.owners.reserve(count);
        self.slots.reserve(count, end, hook);
    }

    fn heap_bytes(&self, hook: Hook) -> Option<usize> {
        let tables = self.owners.capacity() * size_of::<Index>() + self.runs.capacity();
        Some(self.rows.heap_bytes() + tables + self.slots.heap_bytes(hook)?)
    }
}

impl<T> SharedGetMutStorage<T> for DenseVecStorage<T> {
    row_accessors!(shared);
}

// SAFETY: different indices are different rows, and access writes nothing else.
unsafe impl<T> DistinctStorage for DenseVecStorage<T> {}

/// The slice holds exactly the stored components. Its order is not that of any other storage.
impl<T> SliceAccess<T> for DenseVecStorage<T> {
    type Element = T;

    #[inline]
    fn as_slice(&self) -> &[T] {
        // SAFETY: `shared_get_mut` forbids this call while its results live.
        unsafe { self.rows.as_slice() }
    }

    #[inline]
    fn as_mut_slice(&mut self) -> &mut [T] {
        self.rows.as_mut_slice()
    }
}
