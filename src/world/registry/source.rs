//! Where components come from, as far as requirements care.

use std::{fmt, sync::Arc};

use rustc_hash::FxHashSet;

use super::{Coverage, Facts};

/// Something that sends components, such as a server, described by the types that it knows.
///
/// If a source knows a required type and sends an entity without it, that component was removed,
/// and stays so. See [`WorldOps::receive`](crate::world::WorldOps::receive).
///
/// In the same way, an original knows the types that are cloned, a snapshot those that are rewound, and
/// a save those that its writer saved.
#[derive(Clone)]
pub struct Source(Knowledge);

#[derive(Clone)]
enum Knowledge {
    Named(Arc<FxHashSet<String>>),
    Rewound,
}

impl Source {
    pub(crate) const SNAPSHOT: Self = Self(Knowledge::Rewound);

    /// A source that knows the component types with these stable names.
    pub fn knowing(names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(Knowledge::Named(Arc::new(names.into_iter().map(Into::into).collect())))
    }

    pub(crate) fn knows(&self, facts: &Facts) -> bool {
        match &self.0 {
            Knowledge::Named(names) => facts.stable_name.is_some_and(|name| names.contains(name)),
            Knowledge::Rewound => matches!(facts.coverage, Coverage::Rewound(_)),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").finish_non_exhaustive()
    }
}
