//! One component for each kind of storage. They count their drops, and can be made to panic.

use std::cell::Cell;

use turnstile_ecs::{ChangeReader, prelude::*};

thread_local! {
    /// How many values this thread has made and not dropped.
    pub static LIVE: Cell<usize> = const { Cell::new(0) };
    /// The drop that brings this down to 0 panics.
    pub static DROP_FUSE: Cell<usize> = const { Cell::new(0) };
}

fn count_drop() {
    LIVE.set(LIVE.get().checked_sub(1).expect("a value was dropped twice"));
    if DROP_FUSE.replace(DROP_FUSE.get().saturating_sub(1)) == 1 {
        panic!("the fuse has burnt down");
    }
}

/// The default is the uncounted filler of a `DefaultVecStorage`.
#[derive(Default)]
pub struct Token(Option<u32>);

impl Drop for Token {
    fn drop(&mut self) {
        if self.0.take().is_some() {
            count_drop();
        }
    }
}

/// The added, changed and removed entities, each sorted.
pub type Seen = [Vec<Entity>; 3];
pub type Watcher = Box<dyn FnMut(&World) -> Seen>;

pub trait Sample: Component<Storage: Default> + Send + Sync {
    /// The bits of a value that it can hold.
    const BITS: u32 = !0;

    fn new(value: u32) -> Self;
    fn value(&self) -> u32;
    fn watcher() -> Option<Watcher> {
        None
    }
}

macro_rules! samples {
    ($($name:ident $(+ $padding:ty)?: $storage:ty $({ $extra:item })?,)*) => {$(
        #[derive(Default)]
        pub struct $name(Token, $(#[allow(dead_code)] $padding)?);

        impl Component for $name {
            type Storage = $storage;
        }

        impl Sample for $name {
            fn new(value: u32) -> Self {
                LIVE.set(LIVE.get() + 1);
                Self(Token(Some(value)), $(<$padding>::default())?)
            }

            fn value(&self) -> u32 {
                self.0.0.expect("a filler or a dropped value was handed out")
            }

            $($extra)?
        }
    )*};
}

macro_rules! watched {
    () => {
        fn watcher() -> Option<Watcher> {
            let mut reader = ChangeReader::<Self>::default();
            Some(Box::new(move |world| {
                let (changes, entities) = (reader.read(&world.read_storage()), world.entities());
                let owners = |mask: &BitSet| mask.join().map(|id| entities.entity(id)).collect();
                let mut removed: Vec<_> = changes.removed.iter().collect();
                removed.sort();
                [owners(changes.added.mask()), owners(changes.changed.mask()), removed]
            }))
        }
    };
}

/// Makes a component so large that it gets a page only among full words.
#[derive(Default)]
#[repr(align(256))]
pub struct Aligned;

samples! {
    InVec: VecStorage<Self>,
    InDense: DenseVecStorage<Self>,
    InDefaultVec: DefaultVecStorage<Self>,
    InHashMap: HashMapStorage<Self>,
    InBTree: BTreeStorage<Self>,
    InPages: PagedStorage<Self>,
    InWidePages + [u64; 5]: PagedStorage<Self>,
    InBoxes + Aligned: WatchedStorage<Self> { watched!(); },
    InFlagged: FlaggedStorage<Self>,
    InDerefFlagged: DerefFlaggedStorage<Self, VecStorage<Self>>,
    InWatched: WatchedStorage<Self> { watched!(); },
    InWatchedDense: WatchedStorage<Self, DenseVecStorage<Self>> { watched!(); },
}

#[derive(Component)]
#[storage(NullStorage)]
pub struct InNull(());

impl Sample for InNull {
    const BITS: u32 = 0;

    fn new(_: u32) -> Self {
        LIVE.set(LIVE.get() + 1);
        Self(())
    }

    fn value(&self) -> u32 {
        0
    }
}

impl Drop for InNull {
    fn drop(&mut self) {
        count_drop();
    }
}

/// Makes a module of tests of a function that is generic over the sample.
macro_rules! for_every_storage {
    ($check:ident) => {
        for_every_storage!(
            $check: in_vec InVec, in_dense InDense, in_default_vec InDefaultVec,
            in_hash_map InHashMap, in_btree InBTree, in_pages InPages,
            in_wide_pages InWidePages, in_boxes InBoxes, in_null InNull,
            in_flagged InFlagged, in_deref_flagged InDerefFlagged, in_watched InWatched,
            in_watched_dense InWatchedDense
        );
    };
    ($check:ident: $($test:ident $sample:ident),*) => {
        mod $check {$(
            #[test]
            fn $test() {
                super::$check::<crate::samples::$sample>();
            }
        )*}
    };
}
pub(crate) use for_every_storage;
