//! `lend_join`, whose items borrow the iterator.

use hibitset::BitSetLike;
use turnstile_storages::{
    Index,
    internal::{Cursor, Span, Walk},
};

use super::{MaybeJoin, warn_if_unconstrained};

/// Names the item of a [`LendJoin`] for each lifetime.
///
/// A generic associated type would make `for_each` demand `'static` terms. The default of `Bound`
/// limits `'next` to lifetimes that the term outlives.
pub trait Lends<'next, Bound = &'next Self> {
    /// The item that lives for `'next`.
    type Item;
}

/// The item of the lending join `J`.
pub type LendJoinType<'next, J> = <J as Lends<'next>>::Item;

/// A join that gives one item at a time. Every term has it, and it can look an entity up.
///
/// Terms whose items cannot be alive together need it: `storage.entries()`, and a mutable
/// `DerefFlaggedStorage` or `SharedStorage`. Take the items with `for_each`, or with
/// `while let Some(item) = join.next()`.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// # #[derive(Component)] struct Armour(u32);
/// # let mut world = World::new();
/// let target = world.spawn((Hp(10), Armour(3)));
///
/// let (mut hp, armour) = (world.write_storage::<Hp>(), world.read_storage::<Armour>());
/// if let Some((hp, armour)) = (&mut hp, &armour).lend_join().get(target, &world.entities()) {
///     hp.0 -= 5 - armour.0;
/// }
/// assert_eq!(hp.get(target).unwrap().0, 8);
/// ```
///
/// # Safety
/// [`get`](Self::get) must be sound for each index of the mask that [`open`](Self::open) returns.
pub unsafe trait LendJoin: for<'next> Lends<'next> {
    /// What items are taken from.
    type Value;
    /// The indices that have an item.
    type Mask: BitSetLike;

    /// Begins the join.
    #[inline]
    fn lend_join(self) -> JoinLendIter<Self>
    where
        Self: Sized,
    {
        JoinLendIter::new(self)
    }

    /// A term that matches every index, and gives `None` where this one has no item.
    #[inline]
    fn maybe(self) -> MaybeJoin<Self>
    where
        Self: Sized,
    {
        MaybeJoin(self)
    }

    /// Splits the term into its mask and its data.
    ///
    /// # Safety
    /// The two must be used only with each other.
    unsafe fn open(self) -> (Self::Mask, Self::Value);

    /// The item at `id`.
    ///
    /// # Safety
    /// `id` is in the mask that came with `value`. It has not been asked for before, unless the
    /// term is a [`RepeatableLendGet`].
    unsafe fn get<'next>(value: &'next mut Self::Value, id: Index) -> LendJoinType<'next, Self>;

    /// Whether the mask holds indices that no entity has.
    #[inline]
    fn is_unconstrained() -> bool {
        false
    }

    /// As `Cursor::begin_word`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn begin_word(_value: &mut Self::Value, _word: usize) {}

    /// As `Cursor::span`, for a cursor that is not `BY_ROW`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn begin_span(_value: &mut Self::Value, _span: Span) -> bool {
        true
    }

    /// As `Cursor::get_in_span` if `nth` is given, and otherwise as `Cursor::get_in_word`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn get_in_word<'next>(
        value: &'next mut Self::Value,
        index: usize,
        _nth: Option<usize>,
    ) -> LendJoinType<'next, Self> {
        // SAFETY: the caller's contract includes that of `get`.
        unsafe { Self::get(value, index as Index) }
    }
}

/// A [`LendJoin`] that can be asked for one index many times.
///
/// # Safety
/// [`LendJoin::get`] must be sound for an index whose earlier item is gone.
pub unsafe trait RepeatableLendGet: LendJoin {}

/// The lending iterator of [`LendJoin::lend_join`].
#[must_use = "a join does nothing until it is iterated"]
pub struct JoinLendIter<J: LendJoin> {
    walk: Walk<J::Mask>,
    values: J::Value,
}

impl<J: LendJoin> JoinLendIter<J> {
    /// The same as [`LendJoin::lend_join`].
    #[inline]
    pub fn new(join: J) -> Self {
        warn_if_unconstrained::<J>(J::is_unconstrained());
        // SAFETY: the two stay together in private fields.
        let (mask, values) = unsafe { join.open() };
        Self { walk: Walk::new(mask), values }
    }

    /// The next item, for a `while let` loop.
    #[expect(clippy::should_implement_trait, reason = "an `Iterator` cannot lend")]
    #[inline(always)]
    pub fn next(&mut self) -> Option<LendJoinType<'_, J>> {
        // SAFETY: the walk passes each index of the mask once, after it has told of its word.
        // Lookups in between leave what `begin_word` prepared alone.
        unsafe {
            let index = self.walk.next_index(|word| J::begin_word(&mut self.values, word))?;
            Some(J::get_in_word(&mut self.values, index, None))
        }
    }

    /// Calls `visit` for each item that is left.
    #[inline]
    pub fn for_each(self, visit: impl FnMut(LendJoinType<'_, J>)) {
        let visitor = Visitor::<J, _> { values: self.values, visit };
        // SAFETY: the values came with the mask, and no item outlives its visit.
        unsafe { self.walk.fold(visitor, (), |()| false, |(), ()| ()) }
    }

    /// The item at `index`, whoever has that index now.
    #[inline]
    pub fn get_unchecked(&mut self, index: Index) -> Option<LendJoinType<'_, J>>
    where
        J: RepeatableLendGet,
    {
        // SAFETY: the index is in the mask, and the term may be asked again.
        self.walk.contains(index).then(|| unsafe { J::get(&mut self.values, index) })
    }
}

/// Uses each item up inside the join loop, since it cannot be handed out.
struct Visitor<J: LendJoin, F> {
    values: J::Value,
    visit: F,
}

impl<J: LendJoin, F: FnMut(LendJoinType<'_, J>)> Cursor for Visitor<J, F> {
    type Item = ();

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) {
        // SAFETY: the walk that drives a cursor passes each index of the mask once.
        (self.visit)(unsafe { J::get(&mut self.values, index as Index) });
    }

    #[inline(always)]
    unsafe fn begin_word(&mut self, word: usize) {
        // SAFETY: the contracts are the same.
        unsafe { J::begin_word(&mut self.values, word) }
    }

    #[inline(always)]
    unsafe fn get_in_word(&mut self, index: usize) {
        // SAFETY: the contracts are the same.
        (self.visit)(unsafe { J::get_in_word(&mut self.values, index, None) });
    }

    #[inline(always)]
    unsafe fn span(&mut self, span: Span) -> bool {
        // SAFETY: the contracts are the same.
        unsafe { J::begin_span(&mut self.values, span) }
    }

    #[inline(always)]
    unsafe fn get_in_span(&mut self, index: usize, nth: usize) {
        // SAFETY: the contracts are the same.
        (self.visit)(unsafe { J::get_in_word(&mut self.values, index, Some(nth)) });
    }
}
