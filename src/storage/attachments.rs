//! What other features work out from a storage, and keep beside it.

use std::{
    any::{Any, TypeId},
    panic::AssertUnwindSafe,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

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
