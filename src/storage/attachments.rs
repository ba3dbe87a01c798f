//! What other features work out from a storage, and keep beside it.

use std::{
    any::{Any, TypeId},
    ops::Deref,
    panic::AssertUnwindSafe,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Component, MaskedStorage, Storage};

type ByType = FxHashMap<TypeId, Arc<dyn Any + Send + Sync>>;

/// At most one value of each type. Each can be made again from the rows, so none is ever saved.
#[derive(Default)]
pub(crate) struct Attachments(AssertUnwindSafe<OnceLock<Box<Mutex<ByType>>>>);

impl Attachments {
    /// The value of this type, which starts as its default.
    pub(crate) fn get<A: Default + Send + Sync + 'static>(&self) -> Arc<A> {
        let mut all = self.0.get_or_init(Box::default).lock();
        let found = all.entry(TypeId::of::<A>()).or_insert_with(|| Arc::new(A::default()));
        found.clone().downcast().expect("they are keyed by type")
    }
}

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The storage's one value of type `A`, which starts as its default and is dropped with the storage.
    ///
    /// It is the place for an index of your own, which a [`JournalReader`](crate::JournalReader) keeps
    /// up. It is outside the simulation: no snapshot or save holds it, and it orders no systems. So
    /// keep in it only what can be worked out again from the components.
    ///
    /// ```
    /// # use std::sync::Mutex;
    /// # use turnstile_ecs::{JournalReader, prelude::*};
    /// #[derive(Component)]
    /// struct Height(u32);
    ///
    /// #[derive(Default)]
    /// struct Tallest(Mutex<(JournalReader, Option<u32>)>);
    ///
    /// fn tallest(heights: ReadStorage<Height>) -> Option<u32> {
    ///     let attached = heights.attachment::<Tallest>();
    ///     let (reader, tallest) = &mut *attached.0.lock().unwrap();
    ///     if reader.read(&heights).words().next().is_some() {
    ///         *tallest = heights.join().map(|height| height.0).max();
    ///     }
    ///     *tallest
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn(Height(5));
    /// assert_eq!(tallest(world.read_storage()), Some(5));
    /// world.spawn(Height(7));
    /// assert_eq!(tallest(world.read_storage()), Some(7));
    /// ```
    pub fn attachment<A: Default + Send + Sync + 'static>(&self) -> Arc<A> {
        self.data.attachments.get()
    }
}
