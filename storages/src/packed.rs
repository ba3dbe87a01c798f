//! The rows at the front of a dense storage, in an order that a group dictates.

use std::marker::PhantomData;
use std::ptr::NonNull;

use hibitset::{BitSet, BitSetLike};

use crate::mask::{MAX_INDICES, WORD_BITS, Words, add_word, indices, ones};
use crate::view::View;
use crate::walk::{Cursor, Span};
use crate::{DenseVecStorage, Index, Masked, SliceAccess};

/// The indices that several storages share, and the row that each has in all of them.
#[derive(Default)]
pub struct Packing {
    members: BitSet,
    /// `order[row_of[index]] == index` for every member.
    order: Vec<Index>,
    row_of: Vec<u32>,
    /// How many of the last in `order` are *guests*, whose coming and going never moves another member.
    guests: usize,
    /// The rows that have got another index since the storages were last packed. While members are
    /// coming and going, `vacant` has those that are still to be filled.
    changed: Vec<u32>,
    vacant: Vec<u32>,
    arriving: Vec<Index>,
    arriving_guests: Vec<Index>,
}

impl Packing {
    /// These members in this order, each once.
    pub fn in_order(order: impl Iterator<Item = Index>) -> Self {
        let mut packing = Self::default();
        for index in order.filter(|&index| !packing.members.add(index)) {
            let words = index as usize / WORD_BITS + 1;
            packing.row_of.resize(packing.row_of.len().max(words * WORD_BITS), 0);
            packing.row_of[index as usize] = packing.order.len() as u32;
            packing.order.push(index);
        }
        packing
    }

    /// The index in each row.
    #[inline]
    pub fn order(&self) -> &[Index] {
        &self.order
    }

    /// The same, as far as the first guest.
    pub fn order_without_guests(&self) -> &[Index] {
        &self.order[..self.order.len() - self.guests]
    }

    /// The members as a mask.
    #[inline]
    pub fn members(&self) -> &BitSet {
        &self.members
    }

    /// Says who the members of one word are now. [`close_gaps`](Self::close_gaps) follows the last.
    #[inline]
    pub fn set_word(&mut self, word: usize, bits: usize, are_guests: bool) {
        let (before, first) = (self.members.layer0(word), word * WORD_BITS);
        for index in ones(before & !bits).map(|bit| first + bit) {
            self.members.remove(index as Index);
            self.vacant.push(self.row_of[index]);
        }
        if bits & !before != 0 {
            add_word(&mut self.members, word, bits & !before);
            let arriving = if are_guests { &mut self.arriving_guests } else { &mut self.arriving };
            arriving.extend(ones(bits & !before).map(|bit| (first + bit) as Index));
            if self.row_of.len() < first + WORD_BITS {
                self.row_of.resize(first + WORD_BITS, 0);
            }
        }
    }

    /// Gives the vacant rows to the newcomers, and then to the last members.
    pub fn close_gaps(&mut self) {
        self.changed.clear();
        let first_guest = self.order.len() - self.guests;
        let guests = self.order.split_off(first_guest);
        self.vacant.retain(|&row| (row as usize) < first_guest);
        for index in self.arriving.drain(..) {
            let row = self.vacant.pop().unwrap_or_else(|| {
                self.order.push(index);
                self.order.len() as u32 - 1
            });
            (self.order[row as usize], self.row_of[index as usize]) = (index, row);
            self.changed.push(row);
        }
        let len = self.order.len() - self.vacant.len();
        let mut last = self.order.split_off(len).into_iter();
        for row in self.vacant.drain(..).filter(|&row| (row as usize) < len) {
            let index = last.rfind(|&index| self.members.contains(index));
            let index = index.expect("as many members lie beyond the end as gaps before it");
            (self.order[row as usize], self.row_of[index as usize]) = (index, row);
            self.changed.push(row);
        }
        self.seat_guests(guests);
    }

    /// Puts them and the new ones behind the others. Each keeps its row if that is still among theirs.
    fn seat_guests(&mut self, mut guests: Vec<Index>) {
        const VACANT: Index = Index::MAX;
        guests.retain(|&guest| self.members.contains(guest));
        self.guests = guests.len() + self.arriving_guests.len();
        let rows = self.order.len()..self.order.len() + self.guests;
        self.order.resize(rows.end, VACANT);
        for guest in guests {
            match self.row_of[guest as usize] as usize {
                row if rows.contains(&row) => self.order[row] = guest,
                _ => self.arriving_guests.push(guest),
            }
        }
        let vacant = self.order[rows.clone()].iter_mut().zip(rows).filter(|(it, _)| **it == VACANT);
        for ((seat, row), guest) in vacant.zip(self.arriving_guests.drain(..)) {
            (*seat, self.row_of[guest as usize]) = (guest, row as u32);
            self.changed.push(row as u32);
        }
    }
}

#[doc(hidden)]
impl<T> Masked<T, DenseVecStorage<T>> {
    /// Whether the storage leaves its order to a group.
    #[inline]
    pub fn is_packed(&self) -> bool {
        self.storage.is_packed()
    }

    /// Puts the members' rows at the front, in the order of `packing`.
    ///
    /// Unless `is_afresh` is set, the storage was packed by it before its latest `close_gaps`.
    ///
    /// # Panics
    /// If a member has no value here.
    pub fn pack(&mut self, packing: &Packing, is_afresh: bool) {
        let mut disturbed = self.storage.begin_packing(packing.order.len());
        let mut place = |row: usize| {
            if let Some(&index) = packing.order.get(row) {
                assert!(self.mask.contains(index), "a group's member is in each of its storages");
                // SAFETY: the index is in the mask.
                unsafe { self.storage.move_to(index, row) };
            }
        };
        // A row that is none of these has its owner already, so no move takes that away.
        if is_afresh {
            (0..packing.order.len()).for_each(place);
        } else {
            packing
                .changed
                .iter()
                .copied()
                .chain(indices(&disturbed))
                .for_each(|row| place(row as usize));
        }
        // Unlike `clear`, this visits only the words in use.
        disturbed &= &BitSet::new();
        self.storage.end_packing(disturbed);
    }

    /// The rows of the members of `packing`.
    #[inline]
    pub fn packed_rows(&self, packing: &Packing) -> &[T] {
        &self.storage.as_slice()[..packing.order.len()]
    }

    /// The same, mutably. The group's own reader of the journal has no need to hear of it.
    #[inline]
    pub fn packed_rows_mut(&mut self, packing: &Packing) -> &mut [T] {
        if let Some(marks) = self.journal.marks().filter(|marks| marks.readers() > 1) {
            Words::new(&packing.members).for_each(|(word, _)| marks.touch(word));
        }
        &mut self.storage.as_mut_slice()[..packing.order.len()]
    }
}

/// The first so many rows, as a mask, so that the one join loop can walk them.
#[derive(Clone, Copy)]
pub struct FirstRows(usize);

impl FirstRows {
    /// The bits of a layer's `position`th word, where each stands for `rows_per_bit` rows.
    #[inline(always)]
    fn layer(self, rows_per_bit: usize, position: usize) -> usize {
        match self.0.div_ceil(rows_per_bit).saturating_sub(position.saturating_mul(WORD_BITS)) {
            count @ ..WORD_BITS => !(!0 << count),
            _ => !0,
        }
    }
}

impl BitSetLike for FirstRows {
    #[inline(always)]
    fn layer3(&self) -> usize {
        self.layer(WORD_BITS.pow(3), 0)
    }

    #[inline(always)]
    fn layer2(&self, region: usize) -> usize {
        self.layer(WORD_BITS.pow(2), region)
    }

    #[inline(always)]
    fn layer1(&self, block: usize) -> usize {
        self.layer(WORD_BITS, block)
    }

    #[inline(always)]
    fn layer0(&self, word: usize) -> usize {
        self.layer(1, word)
    }

    #[inline(always)]
    fn contains(&self, row: Index) -> bool {
        (row as usize) < self.0
    }
}

/// A cursor over a slice. `Item` is a shared or a mutable reference to one of its rows.
pub struct SliceRows<Item> {
    view: View,
    /// Makes the cursor as `Send` and `Sync` as its items, and keeps the slice borrowed.
    items: PhantomData<Item>,
}

impl<Item> SliceRows<Item> {
    #[inline(always)]
    fn open<T>(rows: NonNull<[T]>) -> (FirstRows, Self) {
        let view = View::of(rows.cast::<T>());
        (FirstRows(rows.len().min(MAX_INDICES)), Self { view, items: PhantomData })
    }

    /// A second cursor. Taking items is unsafe, and their contract spans all copies.
    #[inline(always)]
    pub fn duplicate(&self) -> Self {
        Self { view: self.view, items: PhantomData }
    }
}

macro_rules! slice_rows {
    ($new:ident, $slice:ty, $item:ty, $borrow:ident) => {
        impl<'a, T> SliceRows<$item> {
            /// The slice's rows as a mask, and a cursor over them.
            #[inline(always)]
            pub fn $new(rows: $slice) -> (FirstRows, Self) {
                Self::open(rows.into())
            }
        }

        impl<'a, T> Cursor for SliceRows<$item> {
            type Item = $item;

            const BY_ROW: bool = true;

            #[inline(always)]
            unsafe fn get(&mut self, row: usize) -> $item {
                // SAFETY: the mask holds only rows of the slice, and no item for this one is alive.
                unsafe { self.view.row::<T>(row).$borrow() }
            }

            #[inline(always)]
            unsafe fn span(&mut self, span: Span) -> bool {
                // SAFETY: the span's indices are rows of the slice.
                unsafe { self.view.span_by_index::<T>(span) }
            }

            #[inline(always)]
            unsafe fn get_in_span(&mut self, _: usize, nth: usize) -> $item {
                // SAFETY: as in `get`, and the span has that row.
                unsafe { self.view.span.cast::<T>().add(nth).$borrow() }
            }
        }
    };
}

slice_rows!(shared, &'a [T], &'a T, as_ref);
slice_rows!(mutable, &'a mut [T], &'a mut T, as_mut);
