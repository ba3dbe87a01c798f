//! The traits that make a type a storage.

use std::ops::{Deref, DerefMut};

use std::ptr::NonNull;

use hibitset::BitSetLike;

use crate::Index;
use crate::footprint::Footprint;
use crate::view::{At, Hook, View};
use crate::walk::Span;
use crate::watched::History;

/// A container of values by index, which does not know which indices it holds.
///
/// A mask beside it does, and every method relies on the caller to have asked the mask. Implement
/// it to bring your own storage: joins then call [`get`](Self::get) for each index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a storage for `{T}`",
    note = "name a storage of the component itself, such as `VecStorage<Self>`"
)]
pub trait UnprotectedStorage<T>: TryDefault {
    /// What mutable access gives: `&mut T`, or a guard that notices writes.
    type AccessMut<'a>: AccessMut<Target = T>
    where
        Self: 'a;

    /// Drops every value.
    ///
    /// # Safety
    /// `has` holds exactly the filled indices. The storage counts as empty afterwards, even if
    /// this panics.
    unsafe fn clean<B: BitSetLike>(&mut self, has: B);

    /// The value at `id`.
    ///
    /// # Safety
    /// `id` is filled.
    unsafe fn get(&self, id: Index) -> &T;

    /// The value at `id`, mutably.
    ///
    /// # Safety
    /// `id` is filled.
    unsafe fn get_mut(&mut self, id: Index) -> Self::AccessMut<'_>;

    /// Fills `id`. If this panics, `id` counts as empty.
    ///
    /// # Safety
    /// `id` is empty.
    unsafe fn insert(&mut self, id: Index, value: T);

    /// Empties `id`, and returns its value.
    ///
    /// # Safety
    /// `id` is filled. It counts as empty afterwards, even if this panics.
    unsafe fn remove(&mut self, id: Index) -> T;

    /// Empties `id`, and drops its value.
    ///
    /// # Safety
    /// As for [`remove`](Self::remove).
    #[inline]
    unsafe fn drop(&mut self, id: Index) {
        // SAFETY: the contracts are the same.
        unsafe { self.remove(id) };
    }

    // The hooks below take types that other crates cannot name, so only ours override them.

    /// The pointers for a join. They hold until the next `insert`, `remove`, `clean` or `tidy`.
    #[doc(hidden)]
    #[inline(always)]
    fn view(&self) -> View {
        View::NONE
    }

    #[doc(hidden)]
    const FOOTPRINT: Footprint = Footprint::SPARSE;

    /// Set if the accessors below need no index inside a span. See `Cursor::BY_ROW`.
    #[doc(hidden)]
    const BY_ROW: Option<Hook> = None;

    /// As `Cursor::begin_word`, on a view that holds.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn begin_word(&self, _view: &mut View, _word: usize) {}

    /// As `Cursor::span`, on a view that holds.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn span(&self, _view: &mut View, _span: Span) -> bool {
        true
    }

    /// As `get`, through a view that holds.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn get_at(&self, _view: &View, at: At) -> &T {
        // SAFETY: the caller's contract includes that of `get`.
        unsafe { self.get(at.index() as Index) }
    }

    /// As `get_mut`, through a view that holds.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn get_mut_at(&mut self, _view: &View, at: At) -> Self::AccessMut<'_> {
        // SAFETY: the caller's contract includes that of `get_mut`.
        unsafe { self.get_mut(at.index() as Index) }
    }

    /// As `remove`, for a value whose disappearance `toggled` has already told.
    #[doc(hidden)]
    unsafe fn remove_disabled(&mut self, id: Index, _: Hook) -> T {
        // SAFETY: the contracts are the same.
        unsafe { self.remove(id) }
    }

    /// The filled index `id` has entered or left the mask.
    #[doc(hidden)]
    #[inline(always)]
    fn toggled(&mut self, _id: Index, _enabled: bool, _: Hook) {}

    /// The value just inserted at `id` belongs to this generation of the index.
    #[doc(hidden)]
    #[inline(always)]
    fn set_owner(&mut self, _id: Index, _generation: i32, _: Hook) {}

    /// Whether safe code could write an uninitialised row through its mutable slice.
    #[doc(hidden)]
    const HAS_UNINIT_SLICE: bool = false;

    /// False where an impl of [`SliceAccess`] could only be another crate's. Given `&mut self`, that
    /// could empty the storage behind its mask.
    #[doc(hidden)]
    const MAY_SLICE: bool = true;

    /// The value at the filled index `id` was written through a shared reference.
    #[doc(hidden)]
    fn written_in_place(&self, _id: Index, _: Hook) {}

    /// Writes a value in place, in a way that no watcher of rows counts as a change.
    ///
    /// # Safety
    /// `id` must be filled.
    #[doc(hidden)]
    unsafe fn write_unwatched(&mut self, id: Index, write: &mut dyn FnMut(&mut T), _: Hook) {
        // SAFETY: the caller says that the row is filled.
        write(unsafe { self.get_mut(id) }.access_mut());
    }

    /// The exact history of its rows, if it keeps one.
    #[doc(hidden)]
    fn history_if_any(&self, _: Hook) -> Option<History<'_>> {
        None
    }

    /// `frames` of the storage's world have passed.
    #[doc(hidden)]
    fn age(&mut self, _frames: u32, _: Hook) {}

    /// Whether the rows are so far out of order that `tidy` may come to do something.
    #[doc(hidden)]
    #[inline(always)]
    fn is_untidy(&self, _: Hook) -> bool {
        false
    }

    /// A chance to move rows, which is taken once the disorder has cost as much as that does.
    #[doc(hidden)]
    fn tidy(&mut self, _: Hook) {}

    /// The storage has come to another world, where no group has it.
    #[doc(hidden)]
    fn leave_group(&mut self, _: Hook) {}

    /// Most of `word` is expected to fill.
    #[doc(hidden)]
    #[inline(always)]
    fn promise(&mut self, _word: usize, _: Hook) {}

    /// The rows of `word`, if each lies at its bit and filling one takes only a write. Rows that are
    /// filled so are reported to `count_rows` before the storage is used again.
    ///
    /// # Safety
    /// The word has a filled index.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn page_to_fill(&mut self, _word: usize, _: Hook) -> Option<NonNull<T>> {
        None
    }

    /// # Safety
    /// So many empty rows of that word's `page_to_fill` have been written.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn count_rows(&mut self, _word: usize, _count: u32, _: Hook) {}

    /// Fills the span's indices from `make`, in index order, if it has a faster way than `insert`.
    /// They are empty, and stay so if it says `false` or panics.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn append(&mut self, _: Span, _make: &mut impl FnMut() -> T, _: Hook) -> bool {
        false
    }

    /// `count` inserts are coming, at indices below `end`.
    #[doc(hidden)]
    fn reserve(&mut self, _count: usize, _end: usize, _: Hook) {}

    /// The bytes allocated, if known.
    #[doc(hidden)]
    fn heap_bytes(&self, _: Hook) -> Option<usize> {
        None
    }
}

/// A storage that can give several values mutably at once, which a mutable `join` needs.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot give several components mutably at once",
    note = "use `lend_join()`, which gives one at a time"
)]
pub trait SharedGetMutStorage<T>: UnprotectedStorage<T> {
    /// The value at `id`, mutably, through a shared reference.
    ///
    /// # Safety
    /// `id` is filled, and no other reference to its value exists while the result lives. In that
    /// time the storage is used only through this method and `get`, and from one thread at a time
    /// unless it is a [`DistinctStorage`].
    #[allow(clippy::mut_from_ref)]
    unsafe fn shared_get_mut(&self, id: Index) -> <Self as UnprotectedStorage<T>>::AccessMut<'_>;

    /// As `shared_get_mut`, through a view that holds.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn shared_get_mut_at(&self, _view: &View, at: At) -> Self::AccessMut<'_> {
        // SAFETY: the caller's contract includes that of `shared_get_mut`.
        unsafe { self.shared_get_mut(at.index() as Index) }
    }
}

/// A storage that several threads can write at once, which a mutable `par_join` needs.
///
/// # Safety
/// Calls to [`shared_get_mut`](SharedGetMutStorage::shared_get_mut) and `get` for different
/// indices, and the use of their results, must not race.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written from several threads at once",
    note = "use `join()`; or, to track changes in a `par_join`, use `WatchedStorage`"
)]
pub unsafe trait DistinctStorage {}

/// A storage that keeps its values in one slice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not keep its components in one slice",
    note = "give `{T}` `#[storage(DenseVecStorage)]`, or use a join"
)]
pub trait SliceAccess<T> {
    /// `T`, or `MaybeUninit<T>` where the slice has gaps.
    type Element;

    /// The whole slice.
    fn as_slice(&self) -> &[Self::Element];

    /// The whole slice, mutably.
    fn as_mut_slice(&mut self) -> &mut [Self::Element];
}

/// Mutable access that is asked for explicitly. Every `DerefMut` type has it.
pub trait AccessMut: Deref {
    /// The value, mutably. A storage that tracks changes counts this as one.
    fn access_mut(&mut self) -> &mut Self::Target;
}

impl<T: DerefMut + ?Sized> AccessMut for T {
    #[inline(always)]
    fn access_mut(&mut self) -> &mut Self::Target {
        self
    }
}

/// `Default` that may refuse, for storages that need arguments. Every `Default` type has it.
pub trait TryDefault: Sized {
    /// The default value, or the reason why there is none.
    fn try_default() -> Result<Self, String>;

    /// The default value.
    ///
    /// # Panics
    /// If there is none.
    #[track_caller]
    fn unwrap_default() -> Self {
        Self::try_default().unwrap_or_else(|reason| {
            panic!(
                "the storage `{}` has no default value: {reason}. Create it yourself, and pass it \
                 to `register_with_storage`",
                std::any::type_name::<Self>()
            )
        })
    }
}

impl<T: Default> TryDefault for T {
    fn try_default() -> Result<Self, String> {
        Ok(Self::default())
    }
}
