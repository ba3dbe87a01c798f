//! The types that the derives have declared, in every crate of the program.
//!
//! Being here does nothing to a world. It takes a type in when it has a value of it, or when a load or
//! a peer asks for it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use shred::ResourceId;

use super::Subject;

/// What a derive leaves with the linker.
pub struct Linked {
    pub(crate) id: fn() -> ResourceId,
    /// Whether shred may put a value into a world without telling the registry.
    pub(crate) is_resource: bool,
    /// The type as its attributes declare it.
    pub(crate) subject: fn() -> Subject,
}

inventory::collect!(Linked);

fn all() -> impl Iterator<Item = &'static Linked> {
    inventory::iter::<Linked>.into_iter()
}

impl Linked {
    /// The type whose values lie in this resource, declared afresh so that worlds share no state.
    pub(crate) fn subject_of(id: &ResourceId) -> Option<Subject> {
        static BY_ID: LazyLock<FxHashMap<ResourceId, &Linked>> =
            LazyLock::new(|| all().map(|it| ((it.id)(), it)).collect());
        let mut subject = (BY_ID.get(id)?.subject)();
        std::sync::Arc::make_mut(&mut subject.facts).is_linked = true;
        Some(subject)
    }

    pub(super) fn resources() -> Vec<ResourceId> {
        all().filter(|it| it.is_resource).map(|it| (it.id)()).collect()
    }

    /// Every type, in an order that does not depend on the linker's.
    pub(crate) fn subjects() -> &'static [Subject] {
        static SUBJECTS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
            let mut subjects = Vec::from_iter(all().map(|it| (it.subject)()));
            Subject::sort(&mut subjects);
            subjects
        });
        &SUBJECTS
    }

    /// Whether a world with these types could still take one in. What it has met keeps its name.
    pub(crate) fn is_open_to(met: &[Subject], linked: &Subject) -> bool {
        met.iter().all(|it| it.id != linked.id && !it.shares_name_with(linked))
    }
}
