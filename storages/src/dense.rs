//! Packed rows, found through a table.

use std::ptr::NonNull;

use hibitset::{BitSet, BitSetLike};

use crate::column::Column;
use crate::footprint::Footprint;
use crate::homes::{Homes, Order};
use crate::mask::{WORD_BITS, ones};
use crate::view::{At, Hook, View, row_accessors};
use crate::walk::Span;
use crate::{
    DistinctStorage, Index, SharedGetMutStorage, SliceAccess, UnprotectedStorage, VecStorage,
};

/// Packs the components into one vector without gaps, beside a table of four bytes an index.
///
/// It joins as fast as a table while neighbouring indices have neighbouring rows, and sees to that by
/// itself. So the rows may move whenever the storage is held mutably.
///
/// Rows move at a mutable join, in `maintain`, in `world.run` or in a schedule's frame. That briefly
/// takes a copy of the rows. The slice is in index order straight after `sort`, and otherwise in no
/// promised order.
///
/// It takes a row and 4 bytes for each component, and 4.5 bytes for every index. It is the default of
/// specs' derive.
pub struct DenseVecStorage<T> {
    rows: Column<T>,
    /// `rows[row_of[index]]` belongs to `index`, and `owners[row_of[index]] == index`.
    owners: Vec<Index>,
    row_of: VecStorage<u32>,
    /// Its members are exactly the owners.
    homes: Homes,
    /// Set while a group dictates the order. The homes are suspended then.
    packed: Option<Packed>,
}

#[derive(Default)]
struct Packed {
    /// How many rows the group had when it last looked.
    len: usize,
    /// Those of them that have lost their owner since.
    disturbed: BitSet,
}

impl<T> DenseVecStorage<T> {
    /// Puts the rows into index order, in linear time.
    pub fn sort(&mut self) {
        self.sort_in(Order::Index);
    }

    fn sort_in(&mut self, order: Order) {
        let order = self.homes.in_order(order);
        let mut words = order.iter().map(|&word| (word, &self.homes.words[word])).peekable();
        let mut start = 0;
        while let Some((_, home)) =
            words.next_if(|(_, home)| home.first_row_of(home.members) == Some(start))
        {
            start += home.members.count_ones() as usize;
        }
        // Gathering into a copy reads and writes in order, which following cycles would not.
        let mut sorted = Vec::<T>::with_capacity(self.rows.len() - start);
        let (mut row, copy) = (start, sorted.as_mut_ptr());
        // SAFETY: the members from here on own exactly the rows from `start` on. Each row is copied
        // out once and then back, nothing in between can panic, and `sorted` drops none of them.
        unsafe {
            let (rows, row_of) = (self.rows.first().as_ptr(), self.row_of.view());
            for (word, home) in words {
                for index in ones(home.members).map(|bit| word * WORD_BITS + bit) {
                    let old = row_of.row::<u32>(index).replace(row as u32);
                    copy.add(row - start).copy_from_nonoverlapping(rows.add(old as usize), 1);
                    *self.owners.get_unchecked_mut(row) = index as Index;
                    row += 1;
                }
            }
            rows.add(start).copy_from_nonoverlapping(copy, row - start);
        }
        self.homes.reseat_all(&order);
        self.packed = None;
    }

    #[inline]
    pub(crate) fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    /// Leaves the order to a group of `len` rows, and returns the rows that it has to look at again.
    pub(crate) fn begin_packing(&mut self, len: usize) -> BitSet {
        let packed = self.packed.get_or_insert_with(|| {
            self.homes.suspend(self.owners.len());
            Packed::default()
        });
        packed.len = len;
        std::mem::take(&mut packed.disturbed)
    }

    /// Takes the emptied set back, for its memory.
    pub(crate) fn end_packing(&mut self, disturbed: BitSet) {
        self.packed.iter_mut().zip([disturbed]).for_each(|(packed, set)| packed.disturbed = set);
    }

    /// Swaps the row of `index` with `row`, and returns the other owner and its new row. The caller
    /// sees to the homes.
    ///
    /// # Safety
    /// `index` is filled.
    #[inline(always)]
    pub(crate) unsafe fn move_to(&mut self, index: Index, row: usize) -> (Index, usize) {
        let other = self.owners[row];
        if other == index {
            return (other, row);
        }
        // SAFETY: both are owners, so both are filled in `row_of`.
        let old = unsafe {
            let old = std::mem::replace(self.row_of.get_mut(index), row as u32);
            *self.row_of.get_mut(other) = old;
            old as usize
        };
        self.owners.swap(row, old);
        self.rows.as_mut_slice().swap(row, old);
        (other, old)
    }

    /// Moves the members of a full word into the seats from `first` on.
    #[inline(never)]
    fn gather(&mut self, word: usize, first: usize) {
        for bit in 0..WORD_BITS {
            // SAFETY: the word is full.
            let (other, old) =
                unsafe { self.move_to((word * WORD_BITS + bit) as Index, first + bit) };
            if other as usize / WORD_BITS != word {
                self.homes.moved(other as usize, old);
            }
        }
    }

    /// Gives `row` to `index`, and returns the one who had it.
    ///
    /// # Safety
    /// `row` is in bounds, and `row_of` reaches `index`.
    #[inline(always)]
    unsafe fn replace(&mut self, row: usize, index: Index, value: T) -> (Index, T) {
        // SAFETY: the caller vouches for the bounds.
        unsafe {
            *self.row_of.get_mut(index) = row as u32;
            let owner = std::mem::replace(self.owners.get_unchecked_mut(row), index);
            (owner, self.rows.first().add(row).replace(value))
        }
    }

    #[inline(always)]
    unsafe fn row(view: &View, at: At) -> NonNull<T> {
        // SAFETY: a filled index is in the table, which names its row.
        unsafe { view.row(*view.row_of.add(at.index()) as usize) }
    }
}

impl<T> Default for DenseVecStorage<T> {
    fn default() -> Self {
        let (rows, owners, row_of, homes) = Default::default();
        Self { rows, owners, row_of, homes, packed: None }
    }
}

impl<T> UnprotectedStorage<T> for DenseVecStorage<T> {
    const FOOTPRINT: Footprint = Footprint::SPARSE.and_per_index(size_of::<u32>());

    row_accessors!(unprotected);

    unsafe fn clean<B: BitSetLike>(&mut self, _: B) {
        self.owners.clear();
        (self.homes, self.packed) = Default::default();
        self.rows.clear();
    }

    #[inline]
    unsafe fn insert(&mut self, id: Index, value: T) {
        let len = self.rows.len();
        // Whatever can fail comes before the first change.
        self.rows.reserve_up_to(len + 1);
        self.owners.reserve(1);
        self.homes.reach(id as usize);
        // SAFETY: `id` is empty here, so it is in `row_of` too.
        unsafe { self.row_of.insert(id, len as u32) };

        let (row, mut last) = (self.homes.admit(id as usize, len), (id, value));
        if row < len {
            // SAFETY: the row is in bounds, and `id` and the row's owner are both in `row_of`.
            unsafe {
                last = self.replace(row, id, last.1);
                *self.row_of.get_mut(last.0) = len as u32;
            }
            self.homes.moved(last.0 as usize, len);
        }
        self.owners.push(last.0);
        self.rows.push(last.1);
        if let Some(first) = self.homes.reseat_if_full(id as usize, len + 1) {
            self.gather(id as usize / WORD_BITS, first);
        }
    }

    #[inline]
    unsafe fn append(&mut self, span: Span, make: &mut impl FnMut() -> T, hook: Hook) -> bool {
        let (Span { word, bits, .. }, len) = (span, self.rows.len());
        let (first, count) = (word * WORD_BITS, bits.count_ones() as usize);
        self.homes.reach(first);
        if !self.homes.would_append(word, len) {
            return false;
        }
        // Whatever can fail comes before the first change.
        self.owners.reserve(count);
        self.row_of.reserve(count, first + WORD_BITS, hook);
        self.rows.push_all(count, make);
        match bits {
            usize::MAX => self.owners.extend(first as Index..(first + WORD_BITS) as Index),
            _ => self.owners.extend(ones(bits).map(|bit| (first + bit) as Index)),
        }
        // SAFETY: the indices were empty here, so they are in `row_of` too, which reaches them all
        // once it has the highest.
        unsafe {
            self.row_of.insert((first + bits.ilog2() as usize) as Index, 0);
            let row_of = self.row_of.view();
            for (&index, row) in self.owners[len..].iter().zip(len as u32..) {
                row_of.row(index as usize).write(row);
            }
        }
        self.homes.append(word, bits);
        true
    }

    #[inline]
    unsafe fn remove(&mut self, id: Index) -> T {
        self.homes.dismiss(id as usize);
        // SAFETY: `id` is filled, so there is a last row, both its owner and `id` are in `row_of`,
        // and any other row of `id` is still in bounds.
        unsafe {
            let row = *self.row_of.get(id) as usize;
            let moved = self.owners.pop().unwrap_unchecked();
            let last = self.rows.pop().unwrap_unchecked();
            if let Some(Packed { len, disturbed }) = &mut self.packed {
                let rows = [row, self.owners.len()].into_iter().filter(|row| row < len);
                rows.for_each(|row| _ = disturbed.add(row as Index));
            }
            if moved == id {
                return last;
            }
            self.homes.moved(moved as usize, row);
            self.replace(row, moved, last).1
        }
    }

    #[inline(always)]
    fn view(&self) -> View {
        View { row_of: self.row_of.view().rows.cast().as_ptr(), ..View::of(self.rows.first()) }
    }

    #[inline(always)]
    unsafe fn span(&self, view: &mut View, span: Span) -> bool {
        // SAFETY: the span's indices are members, so their word has a home, and a seated member's
        // seat is its row.
        unsafe {
            let first = self.homes.words.get_unchecked(span.word).first_row_of(span.bits);
            first.is_some_and(|first| view.span_from(view.row::<T>(first), span))
        }
    }

    #[inline(always)]
    fn is_untidy(&self, _: Hook) -> bool {
        self.homes.is_untidy(self.rows.len()) && self.packed.is_none()
    }

    fn tidy(&mut self, _: Hook) {
        if self.homes.sorting_pays(self.rows.len(), 1 + size_of::<T>() / 32) {
            self.sort_in(Order::FullWordsFirst);
        }
    }

    fn leave_group(&mut self, _: Hook) {
        if self.packed.is_some() {
            self.sort();
        }
    }

    fn reserve(&mut self, count: usize, end: usize, hook: Hook) {
        self.rows.reserve_up_to(self.rows.len() + count);
        self.owners.reserve(count);
        self.row_of.reserve(count, end, hook);
    }

    fn heap_bytes(&self, hook: Hook) -> Option<usize> {
        let tables = self.owners.capacity() * size_of::<Index>() + size_of_val(&*self.homes.words);
        Some(self.rows.heap_bytes() + tables + self.row_of.heap_bytes(hook)?)
    }
}

impl<T> SharedGetMutStorage<T> for DenseVecStorage<T> {
    row_accessors!(shared);
}

// SAFETY: different indices are different rows, and access writes nothing else.
unsafe impl<T> DistinctStorage for DenseVecStorage<T> {}

/// The slice holds exactly the stored components. They are in index order straight after
/// [`sort`](DenseVecStorage::sort), and otherwise in any.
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

#[cfg(test)]
mod tests;
