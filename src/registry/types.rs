//! A world's types, each with a dense number, a name, and its erased operations.

use std::sync::Arc;

use hibitset::BitSet;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::{ResourceId, World};
use turnstile_dispatcher::internal::short_name;

use super::{Chore, Presence, Reminders};
use crate::{editor::Editor, handle::Entity};

/// A type's place in one world's registry.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TypeNumber(pub(crate) usize);

/// What a type tells the registry about itself, once for each world. Each feature that needs
/// something of a type has a method here, which the derive calls.
#[derive(Default)]
pub struct Declaration {
    stable_name: Option<&'static str>,
}

impl Declaration {
    /// Gives the type a name that does not change when the Rust type is renamed or moved.
    pub fn stable_name(&mut self, name: &'static str) {
        self.stable_name = Some(name);
    }
}

/// A storage whose type is not known.
pub(crate) trait ErasedStorage {
    /// The enabled indices, and the disabled ones.
    fn masks(&self) -> (&BitSet, &BitSet);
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
}

/// The erased operations of one component type.
pub(crate) struct ComponentType {
    pub(crate) id: fn() -> ResourceId,
    pub(crate) rust_name: fn() -> &'static str,
    pub(crate) declare: fn(&mut Declaration),
    /// Drops whatever components of this type the entities have.
    pub(crate) erase: fn(&mut Editor<'_>, &[Entity]),
    /// Returns whether the world has the storage.
    pub(crate) upkeep: fn(&mut Editor<'_>, Upkeep) -> bool,
    pub(crate) inspect: fn(&World, Look<'_>),
}

type Look<'a> = &'a mut dyn FnMut(&dyn ErasedStorage);

impl ComponentType {
    fn declaration(&self) -> Declaration {
        let mut declaration = Declaration::default();
        (self.declare)(&mut declaration);
        declaration
    }

    /// Its stable name, or else its Rust name without the path.
    pub(crate) fn name(&self) -> String {
        self.declaration().stable_name.map_or_else(|| short_name((self.rust_name)()), Into::into)
    }
}

#[derive(Clone, Copy)]
enum Entry {
    Component(&'static ComponentType),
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
            self.entries.push(entry);
            self.events.extend(matches!(entry, Entry::Event(_)).then_some(number));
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
    /// Whether the world has been searched for storages that were inserted by hand.
    pub(crate) was_searched: bool,
    /// The frames of all the schedules that have run on the world.
    pub(crate) frames: u64,
}

impl Registry {
    /// # Panics
    /// If another type has the same stable name.
    pub(crate) fn enrol_component(&self, component: &'static ComponentType) -> TypeNumber {
        let (id, declaration) = ((component.id)(), component.declaration());
        let mut types = self.types.lock();
        if let Some(name) = declaration.stable_name {
            let holder = *types.stable_names.entry(name).or_insert(component);
            assert!(
                (holder.id)() == id,
                "`{}` and `{}` are both named \"{name}\", but a name stands for one type in a \
                 world. Change one `#[turnstile(name = ..)]`",
                (holder.rust_name)(),
                (component.rust_name)(),
            );
        }
        types.enrol(id, Entry::Component(component))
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
            Entry::Component(component) => Some(component),
            Entry::Event(_) => None,
        }
    }

    /// What the `nth` type of event does when a frame begins.
    #[inline]
    pub(crate) fn event(&mut self, nth: usize) -> Option<fn(&mut World)> {
        let types = self.types.get_mut();
        match types.entries[types.events.get(nth)?.0] {
            Entry::Event(begin_frame) => Some(begin_frame),
            Entry::Component(_) => None,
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
