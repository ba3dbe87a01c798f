//! A world's types, each with a dense number, a name, and its erased operations.

use std::sync::Arc;

use hibitset::BitSet;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::{ResourceId, World};
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::Index;

use super::{Chore, Facts, Presence, RelationType, Reminders};
use crate::{editor::Editor, handle::Entity};

/// A type's place in one world's registry.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TypeNumber(pub(crate) usize);

/// A storage whose type is not known.
pub(crate) trait ErasedStorage {
    /// The enabled indices, and the disabled ones.
    fn masks(&self) -> (&BitSet, &BitSet);
    /// Whether the component at an index is switched on, if there is one, dormant or not.
    fn is_switched_on(&self, index: Index) -> Option<bool>;
    fn heap_bytes(&self) -> Option<usize>;
}

/// What a world does for a storage now and then.
#[derive(Clone, Copy)]
pub(crate) enum Upkeep {
    /// Takes it in, unless that has been done.
    Meet,
    Asked(Chore),
    /// This many frames have passed.
    Age(u32),
    /// More has been declared of its type.
    Redeclared,
    SetDormant(Index, bool),
    /// Only asks whether it has a component at an index, dormant or not.
    Has(Index),
}

/// The erased operations of one component type.
pub(crate) struct ComponentType {
    pub(crate) id: fn() -> ResourceId,
    pub(crate) rust_name: fn() -> &'static str,
    /// What the type says of itself.
    pub(crate) declare: fn() -> Facts,
    /// Drops whatever components of this type the entities have.
    pub(crate) erase: fn(&mut Editor<'_>, &[Entity]),
    /// Returns whether the world has the storage, and for [`Upkeep::Has`] the component too.
    pub(crate) upkeep: fn(&mut Editor<'_>, Upkeep) -> bool,
    pub(crate) inspect: fn(&World, Look<'_>),
}

type Look<'a> = &'a mut dyn FnMut(&dyn ErasedStorage);

impl ComponentType {
    /// Its stable name, or else its Rust name without the path.
    pub(crate) fn name(&self) -> String {
        (self.declare)().stable_name.map_or_else(|| short_name((self.rust_name)()), Into::into)
    }
}

enum Entry {
    Component(&'static ComponentType, Arc<Facts>),
    /// What the type's log does when a frame begins.
    Event(fn(&mut World)),
}

#[derive(Default)]
struct Types {
    entries: Vec<Entry>,
    numbers: FxHashMap<ResourceId, TypeNumber>,
    stable_names: FxHashMap<&'static str, &'static ComponentType>,
    events: Vec<TypeNumber>,
    presence: Presence,
}

impl Types {
    fn enrol(&mut self, id: ResourceId, entry: Entry) -> TypeNumber {
        *self.numbers.entry(id).or_insert_with(|| {
            let number = TypeNumber(self.entries.len());
            self.events.extend(matches!(entry, Entry::Event(_)).then_some(number));
            self.entries.push(entry);
            number
        })
    }
}

/// Systems that run side by side may each bring a storage or a word, hence the lock. A storage
/// remembers what it has told the registry, so that is seldom taken.
#[derive(Default)]
pub struct Registry {
    types: Mutex<Types>,
    pub(crate) reminders: Arc<Reminders>,
    pub(crate) groups: super::Groups,
    /// Sorted by name, so that a deletion's order does not depend on which was used first.
    pub(crate) relations: Vec<&'static RelationType>,
    /// Whether the world has been searched for storages that were inserted by hand.
    pub(crate) was_searched: bool,
    /// The frames of all the schedules that have run on the world.
    pub(crate) frames: u64,
}

impl Registry {
    /// # Panics
    /// If another type has the same stable name.
    pub(crate) fn enrol_component(&self, component: &'static ComponentType) -> TypeNumber {
        let (id, facts) = ((component.id)(), (component.declare)());
        let mut types = self.types.lock();
        if let Some(name) = facts.stable_name {
            let holder = *types.stable_names.entry(name).or_insert(component);
            assert!(
                (holder.id)() == id,
                "`{}` and `{}` are both named \"{name}\", but a name stands for one type in a \
                 world. Change one `#[turnstile(name = ..)]`",
                (holder.rust_name)(),
                (component.rust_name)(),
            );
        }
        types.enrol(id, Entry::Component(component, Arc::new(facts)))
    }

    pub(crate) fn enrol_relation(&mut self, relation: &'static RelationType) {
        if !self.relations.iter().any(|known| (known.id)() == (relation.id)()) {
            self.relations.push(relation);
            self.relations.sort_by_key(|relation| (relation.rust_name)());
        }
    }

    /// What has been declared of a component type.
    pub(crate) fn facts(&self, number: TypeNumber) -> Arc<Facts> {
        match &self.types.lock().entries[number.0] {
            Entry::Component(_, facts) => facts.clone(),
            Entry::Event(_) => Arc::default(),
        }
    }

    pub(crate) fn set_facts(&mut self, number: TypeNumber, new: Facts) {
        if let Entry::Component(_, facts) = &mut self.types.get_mut().entries[number.0] {
            *facts = Arc::new(new);
        }
    }

    pub(crate) fn enrol_event(&mut self, id: ResourceId, begin_frame: fn(&mut World)) {
        self.types.get_mut().enrol(id, Entry::Event(begin_frame));
    }

    pub(crate) fn len(&mut self) -> usize {
        self.types.get_mut().entries.len()
    }

    #[inline]
    pub(crate) fn component(&mut self, number: TypeNumber) -> Option<&'static ComponentType> {
        match self.types.get_mut().entries.get(number.0)? {
            Entry::Component(component, _) => Some(component),
            Entry::Event(_) => None,
        }
    }

    /// What the `nth` type of event does when a frame begins.
    #[inline]
    pub(crate) fn event(&mut self, nth: usize) -> Option<fn(&mut World)> {
        let types = self.types.get_mut();
        match types.entries[types.events.get(nth)?.0] {
            Entry::Event(begin_frame) => Some(begin_frame),
            Entry::Component(..) => None,
        }
    }

    /// Records that a storage may have a component in `word`.
    pub(crate) fn note(&self, word: usize, number: TypeNumber) {
        self.types.lock().presence.add(word, number);
    }

    /// Records that a storage has no component in `word`.
    pub(crate) fn unnote(&mut self, word: usize, number: TypeNumber) {
        self.types.get_mut().presence.remove(word, number);
    }

    /// Which storages are noted in each word.
    #[inline]
    pub(crate) fn presence(&mut self) -> &Presence {
        &self.types.get_mut().presence
    }
}
