//! `join`, and its iterator.

use hibitset::BitSetLike;
use turnstile_storages::{
    Index,
    internal::{Cursor, Walk},
};

use super::{SingleError, single::only_index, warn_if_unconstrained};

/// Something that can be a term of a join: a storage, the entities, a bitset, or a tuple of these.
///
/// A join visits, in ascending order, each index that all its terms have.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// # #[derive(Component)] struct Shield;
/// # let mut world = World::new();
/// world.spawn((Hp(9), Shield));
/// let exposed = world.spawn(Hp(9));
///
/// let (mut hp, shields) = (world.write_storage::<Hp>(), world.read_storage::<Shield>());
/// (&mut hp, !&shields).join().for_each(|(hp, ())| hp.0 -= 1);
/// assert_eq!(hp.get(exposed).unwrap().0, 8);
/// ```
///
/// # Safety
/// [`get`](Self::get) must be sound for each index of the mask that [`open`](Self::open) returns,
/// with the items of all other indices still alive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a join term",
    note = "borrow each storage, as in `(&a, &mut b, !&c, d.maybe(), &entities)`",
    note = "entries, and mutable `DerefFlaggedStorage`, need `lend_join()`"
)]
pub unsafe trait Join {
    /// The item for one index.
    type Type;
    /// What items are taken from.
    type Value;
    /// The indices that have an item.
    type Mask: BitSetLike;

    /// Iterates over the items. Unlike a `for` loop, `for_each` and other folds can be vectorised.
    #[inline]
    fn join(self) -> JoinIter<Self>
    where
        Self: Sized,
    {
        JoinIter::new(self)
    }

    /// Splits the term into its mask and its data.
    ///
    /// # Safety
    /// The two must be used only with each other.
    unsafe fn open(self) -> (Self::Mask, Self::Value);

    /// The item at `id`.
    ///
    /// # Safety
    /// `id` is in the mask that came with `value`, and has not been asked for before.
    unsafe fn get(value: &mut Self::Value, id: Index) -> Self::Type;

    /// Whether the mask holds indices that no entity has.
    #[inline]
    fn is_unconstrained() -> bool {
        false
    }

    /// As `Cursor::begin_word`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn begin_word(_value: &mut Self::Value, _word: usize) {}

    /// As `Cursor::get_in_word`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn get_in_word(value: &mut Self::Value, index: usize) -> Self::Type {
        // SAFETY: the caller's contract includes that of `get`.
        unsafe { Self::get(value, index as Index) }
    }

    /// The form of `value` that the join loop is fastest with.
    #[doc(hidden)]
    #[inline(always)]
    fn cursor(value: Self::Value) -> impl Cursor<Item = Self::Type> {
        ByGet::<Self>(value)
    }
}

struct ByGet<J: Join + ?Sized>(J::Value);

impl<J: Join + ?Sized> Cursor for ByGet<J> {
    type Item = J::Type;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> J::Type {
        // SAFETY: the walk that drives a cursor passes each index of the mask once.
        unsafe { J::get(&mut self.0, index as Index) }
    }
}

/// The iterator of [`Join::join`].
#[must_use = "a join does nothing until it is iterated"]
pub struct JoinIter<J: Join> {
    walk: Walk<J::Mask>,
    values: J::Value,
}

impl<J: Join> JoinIter<J> {
    /// The same as [`Join::join`].
    #[inline]
    pub fn new(join: J) -> Self {
        warn_if_unconstrained::<J>(J::is_unconstrained());
        // SAFETY: the two stay together in private fields.
        let (mask, values) = unsafe { join.open() };
        Self { walk: Walk::new(mask), values }
    }

    /// The one item, as of the player or the camera.
    ///
    /// The error says whether there were none or several, and a system can pass it on with `?`.
    ///
    /// ```rust
    /// use turnstile_ecs::{join::SingleError, prelude::*};
    ///
    /// #[derive(Component)]
    /// struct Player;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// fn heal(players: ReadStorage<Player>, mut healths: WriteStorage<Health>) -> Result<(), SingleError> {
    ///     let (_, health) = (&players, &mut healths).join().single()?;
    ///     health.0 += 1;
    ///     Ok(())
    /// }
    ///
    /// let mut world = World::new();
    /// assert_eq!(world.run(heal).unwrap_err().matches, 0);
    /// world.spawn((Player, Health(9)));
    /// assert!(world.run(heal).is_ok());
    /// ```
    ///
    /// # Errors
    /// If there is none, or there are several.
    pub fn single(mut self) -> Result<J::Type, SingleError> {
        let index = only_index::<J::Type>(self.walk)?;
        // SAFETY: the index is in the mask, and `next` took only indices that are behind the walk.
        Ok(unsafe { J::get(&mut self.values, index) })
    }

    /// Calls `visit` once for each pair of items, with the lower index first.
    ///
    /// It collects the items first, which is one allocation.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Handshakes(u32);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..4).map(|_| Handshakes(0)));
    /// let mut guests = world.write_storage::<Handshakes>();
    /// (&mut guests).join().for_each_pair(|a, b| (a.0, b.0) = (a.0 + 1, b.0 + 1));
    /// assert!(guests.join().all(|guest| guest.0 == 3));
    /// ```
    pub fn for_each_pair(self, mut visit: impl FnMut(&mut J::Type, &mut J::Type)) {
        let mut items: Vec<_> = self.collect();
        let mut rest = items.as_mut_slice();
        while let [first, later @ ..] = rest {
            later.iter_mut().for_each(|second| visit(first, second));
            rest = later;
        }
    }
}

impl<J: Join> Iterator for JoinIter<J> {
    type Item = J::Type;

    #[inline(always)]
    fn next(&mut self) -> Option<J::Type> {
        // SAFETY: the walk passes each index of the mask once, after it has told of its word.
        unsafe {
            let index = self.walk.next_index(|word| J::begin_word(&mut self.values, word))?;
            Some(J::get_in_word(&mut self.values, index))
        }
    }

    #[inline]
    fn fold<A, F: FnMut(A, J::Type) -> A>(self, init: A, step: F) -> A {
        // SAFETY: the values came with the mask, and `next` took only indices that are behind the walk.
        unsafe { self.walk.fold(J::cursor(self.values), init, |_| false, step) }
    }
}
