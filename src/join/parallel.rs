//! `par_join`: a rayon iterator whose leaves run the join loop.

use hibitset::BitSetLike;
use rayon::iter::{
    ParallelIterator,
    plumbing::{Folder, Reducer, UnindexedConsumer},
};
use turnstile_dispatcher::internal::{Workers, in_pool_for_joins, without_systems};
use turnstile_storages::{
    Index,
    internal::{Cursor, Walk},
};

use super::{
    split::{MAX_LEAVES, split},
    warn_if_unconstrained,
};

/// A join term whose items can be taken on several threads at once.
///
/// How the work is split depends on the mask alone, so even a sum of floats is the same on any
/// number of threads.
///
/// `collect` keeps the order of the entities. Waking a thread costs more than a light loop over
/// thousands of entities does, so keep this for loops that a profile shows to be long.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Mass(u64);
/// # let mut world = World::new();
/// world.spawn_batch((1..=1000).map(Mass));
/// let total: u64 = world.read_storage::<Mass>().par_join().map(|mass| mass.0).sum();
/// assert_eq!(total, 500_500);
/// ```
///
/// ```rust
/// use turnstile_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Mass(f64);
///
/// let mut world = World::new();
/// world.spawn_batch((0..1000).map(|_| Mass(1.0)));
///
/// world.run(|mut masses: WriteStorage<Mass>| (&mut masses).par_join().for_each(|mass| mass.0 *= 2.0));
/// let total: f64 = world.read_storage::<Mass>().par_join().map(|mass| mass.0).sum();
/// assert_eq!(total, 2000.0);
/// ```
///
/// # Safety
/// [`get`](Self::get) must be sound for each index of the mask that [`open`](Self::open) returns,
/// from any thread, with the items of all other indices still alive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a term of a parallel join",
    note = "borrow each storage, as in `(&a, &mut b, !&c, d.maybe(), &entities)`",
    note = "a flagged storage cannot be written in parallel, but a `WatchedStorage` can"
)]
pub unsafe trait ParJoin {
    /// The item for one index.
    type Type;
    /// What items are taken from.
    type Value;
    /// The indices that have an item.
    type Mask: BitSetLike;

    /// A parallel iterator over the items. `collect` keeps them in ascending order.
    fn par_join(self) -> JoinParIter<Self>
    where
        Self: Sized,
    {
        warn_if_unconstrained::<Self>(Self::is_unconstrained());
        JoinParIter(self)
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
    unsafe fn get(value: &Self::Value, id: Index) -> Self::Type;

    /// Whether the mask holds indices that no entity has.
    #[inline]
    fn is_unconstrained() -> bool {
        false
    }

    /// One leaf's own form of `value`.
    #[doc(hidden)]
    #[inline(always)]
    fn cursor(value: &Self::Value) -> impl Cursor<Item = Self::Type> {
        ByGet::<Self>(value)
    }
}

struct ByGet<'a, J: ParJoin + ?Sized>(&'a J::Value);

impl<J: ParJoin + ?Sized> Cursor for ByGet<'_, J> {
    type Item = J::Type;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> J::Type {
        // SAFETY: the walks that drive cursors pass each index of the mask once between them.
        unsafe { J::get(self.0, index as Index) }
    }
}

/// The parallel iterator of [`ParJoin::par_join`].
#[must_use = "a join does nothing until it is iterated"]
pub struct JoinParIter<J>(J);

impl<J> ParallelIterator for JoinParIter<J>
where
    J: ParJoin + Send,
    J::Mask: Send + Sync,
    J::Type: Send,
    J::Value: Send + Sync,
{
    type Item = J::Type;

    fn drive_unindexed<C: UnindexedConsumer<J::Type>>(self, consumer: C) -> C::Result {
        // SAFETY: the two stay together in `Leaves`.
        let (mask, values) = unsafe { self.0.open() };
        let mut bounds = [0; MAX_LEAVES + 1];
        let bounds = split(&mask, &mut bounds);
        let is_split = bounds.len() > 2 && !cfg!(target_family = "wasm");
        let (mut input, mut output) = (Some((mask, values, consumer)), None);
        let mut drive = || {
            let has_workers = is_split && Workers::default().count() > 1;
            output = input.take().map(|(mask, values, consumer)| {
                without_systems(|| {
                    Leaves::<J> { mask, values, has_workers }.drive(bounds, consumer)
                })
            });
        };
        if is_split {
            in_pool_for_joins(&mut drive)
        } else {
            drive()
        }
        output.expect("it has been driven")
    }
}

struct Leaves<J: ParJoin> {
    mask: J::Mask,
    values: J::Value,
    has_workers: bool,
}

impl<J: ParJoin<Mask: Sync, Value: Sync>> Leaves<J> {
    /// Runs one leaf between each two neighbours of `bounds`, which ascend.
    fn drive<C: UnindexedConsumer<J::Type>>(&self, bounds: &[Index], consumer: C) -> C::Result {
        if consumer.full() {
            return consumer.into_folder().complete();
        }
        if let [start, end] = *bounds {
            let walk = Walk::within(&self.mask, start as usize..end as usize);
            let consume =
                |folder: C::Folder, item| if folder.full() { folder } else { folder.consume(item) };
            // SAFETY: the values came with the mask, and the leaves' ranges do not overlap.
            let folder = unsafe {
                walk.fold(J::cursor(&self.values), consumer.into_folder(), Folder::full, consume)
            };
            return folder.complete();
        }
        let (middle, reducer, left) =
            (bounds.len() / 2, consumer.to_reducer(), consumer.split_off_left());
        let left = || self.drive(&bounds[..=middle], left);
        let right = || self.drive(&bounds[middle..], consumer);
        // A thread that waits here for its other half must not take up a whole system meanwhile.
        let (left, right) = match self.has_workers {
            true => rayon::join(|| without_systems(left), || without_systems(right)),
            false => (left(), right()),
        };
        reducer.reduce(left, right)
    }
}
