//! A world's types, each with a dense number, a name, and its erased operations.

use std::{panic::RefUnwindSafe, sync::Arc};

use hibitset::BitSet;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use shred::{ResourceId, World};
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::{Index, internal::JournalCursor};

use super::{
    Arrival, Coverage, Facts, Linked, Maintenance, Presence, RelationType, Reminders, Role, Subject,
};
use crate::{entity::handle::Entity, world::editor::Editor};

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
    /// Whether anything has happened outside `view` since `cursor`. To a new cursor, any component
    /// there is news.
    fn has_news(&self, cursor: &mut JournalCursor, view: &BitSet) -> bool;
    /// Outside `view`. Disabled and dormant rows count.
    fn has_rows(&self, view: &BitSet) -> bool;
}

/// What a world does for a storage now and then.
#[derive(Clone, Copy)]
pub(crate) enum Upkeep {
    /// Takes it in, unless that has been done.
    Meet,
    Asked(Maintenance),
    /// This many frames have passed.
    Age(u32),
    /// More has been declared of its type.
    Redeclared,
    /// What it has noted for observers is void, and so is what a replacement has required.
    Hush,
    /// Whether what happens to it from now on is no news.
    PutBack(bool),
    /// Its observers are still to be told that this dormant entity got its component.
    Untold(Index),
    /// Takes the component of an entity that a restore has ended out of the world, and keeps it.
    SetAside(Index),
    /// Gives what was set aside at an index back to its entity, or else drops it.
    TakeBack(Index, Option<Entity>),
    SetDormant(Index, bool),
    /// The component at this index, if there is one, goes to that entity.
    Move(Index, Entity),
    Drop(Index),
    /// In the component at this index, handles of the first entity become the second's.
    Redirect(Index, [Entity; 2]),
    /// Only asks whether it has a component at an index, dormant or not.
    Has(Index),
}

/// All that a world does with a component type that it cannot name.
// A `MaskedStorage` holds one, and is as unwind safe as specs' is.
pub(crate) trait ComponentType: Sync + RefUnwindSafe {
    /// Of its storage.
    fn id(&self) -> ResourceId;

    /// A run-time type has its stable name for one.
    fn rust_name(&self) -> &'static str;

    /// Whether it is one of many that share a Rust type.
    fn is_runtime(&self) -> bool;

    /// What the type says of itself.
    fn declare(&self) -> Facts;

    /// Drops whatever components of this type the entities have.
    fn erase(&self, editor: &mut Editor<'_>, entities: &[Entity]);

    /// Returns whether the world has the storage, and for [`Upkeep::Has`] the component too.
    fn upkeep(&self, editor: &mut Editor<'_>, upkeep: Upkeep) -> bool;

    /// Shows the storage to `look`, if the world has it.
    fn inspect(&self, world: &World, look: &mut dyn FnMut(&dyn ErasedStorage));
}

impl dyn ComponentType {
    /// Its stable name, or else its Rust name without the path.
    pub(crate) fn name(&self) -> String {
        self.declare().stable_name.map_or_else(|| short_name(self.rust_name()), Into::into)
    }

    /// The type as its definition declares it.
    pub(crate) fn declared(&'static self) -> Subject {
        self.subject(self.declare().into())
    }

    fn subject(&'static self, facts: Arc<Facts>) -> Subject {
        Subject { id: self.id(), role: Role::Component(self), rust_name: self.rust_name(), facts }
    }
}

/// Gets each event with its number.
#[cfg(feature = "save")]
pub(crate) type EventVisitor<'a> = &'a mut dyn FnMut(u64, &dyn std::any::Any);

/// All that a world does with a type of event that it cannot name.
pub(crate) trait EventType: Sync {
    /// Lets its log drop what nobody needs any more.
    fn begin_frame(&self, world: &mut World);

    /// Shows the latest events of its log, oldest first: at most so many.
    #[cfg(feature = "save")]
    fn show(&self, world: &World, most: usize, visit: EventVisitor<'_>);
}

#[derive(Default)]
struct Types {
    components: Vec<(&'static dyn ComponentType, Arc<Facts>)>,
    numbers: FxHashMap<ResourceId, TypeNumber>,
    /// The types in other roles.
    others: FxHashMap<ResourceId, Subject>,
    /// Who has each stable name in each role.
    stable_names: FxHashMap<[&'static str; 2], (ResourceId, &'static str)>,
    /// The types of event that have a log, and the ids of those logs.
    events: Vec<&'static dyn EventType>,
    logs: FxHashSet<ResourceId>,
    presence: Presence,
    /// The linked resources that the world has not been seen to have. It is listed at the first look.
    awaited: Option<Vec<ResourceId>>,
    /// Worked out from the rest when it is asked for.
    subjects: Option<Arc<[Subject]>>,
}

impl Types {
    /// Comes before a type is added or redeclared.
    fn admit(&mut self, Subject { id, role, rust_name, facts }: &Subject) {
        self.subjects = None;
        let Some(name) = facts.stable_name else { return };
        let holder = self.stable_names.entry([role.noun(), name]);
        let (holder, holder_name) = holder.or_insert_with(|| (id.clone(), rust_name));
        assert!(
            holder == id,
            "`{holder_name}` and `{rust_name}` are both named \"{name}\", but a name stands for one \
             type in a world. Change one `#[turnstile(name = ..)]`",
        );
    }
}

/// Systems that run side by side may each bring a storage or a word, hence the lock. A storage
/// remembers what it has told the registry, so that is seldom taken.
#[derive(Default)]
pub struct Registry {
    types: Mutex<Types>,
    pub(crate) reminders: Arc<Reminders>,
    pub(crate) groups: super::Groups,
    pub(crate) defaulted: super::defaulted::Defaulted,
    /// Sorted by name, so that no order depends on which was used first.
    pub(crate) relations: Vec<&'static dyn RelationType>,
    pub(crate) deletions: super::Deletions,
    /// Set while state is being put back.
    pub(crate) is_putting_back: bool,
    /// Set while the view makes its changes.
    pub(crate) is_view_at_work: bool,
    /// Where the components that are arriving come from, unless that is the game.
    pub(crate) source: Option<super::Source>,
    /// Whether the world has been searched for storages that were inserted by hand.
    pub(crate) was_searched: bool,
    /// Whether the types that need no declaration have been given theirs.
    pub(crate) has_built_ins: bool,
    /// The frames of all the schedules that have run on the world.
    pub(crate) frames: u64,
    /// Whether the whole world has been saved or loaded.
    pub(crate) was_saved: bool,
    /// Whether hooks are dropped as they are declared.
    pub(crate) is_hookless: bool,
}

impl Registry {
    /// # Panics
    /// If another type has the same stable name.
    pub(crate) fn enrol_component(&self, component: &'static dyn ComponentType) -> TypeNumber {
        let mut subject =
            Linked::subject_of(&component.id()).unwrap_or_else(|| component.declared());
        if self.is_hookless {
            Arc::make_mut(&mut subject.facts).hooks = Default::default();
        }
        let mut types = self.types.lock();
        if let Some(&number) = types.numbers.get(&subject.id) {
            return number;
        }
        types.admit(&subject);
        let number = TypeNumber(types.components.len());
        types.numbers.insert(subject.id, number);
        types.components.push((component, subject.facts));
        number
    }

    /// Adds a type that is no component, or takes up what is now declared of it.
    ///
    /// # Panics
    /// If another type has the same stable name in that role.
    pub(crate) fn set_subject(&mut self, subject: Subject) {
        let types = self.types.get_mut();
        types.admit(&subject);
        types.others.insert(subject.id.clone(), subject);
    }

    /// Adds a type that is no component, unless it is known. What its definition declares stands.
    pub(crate) fn enrol_subject(&self, subject: Subject) {
        self.enrol_other(subject, self.arrival());
    }

    fn arrival(&self) -> Arrival {
        if self.frames > 0 || self.was_saved { Arrival::Late } else { Arrival::Early }
    }

    fn enrol_other(&self, subject: Subject, arrival: Arrival) {
        if self.types.lock().others.contains_key(&subject.id) {
            return;
        }
        let mut subject = Linked::subject_of(&subject.id).unwrap_or(subject);
        if subject.facts.is_linked {
            Arc::make_mut(&mut subject.facts).arrival = arrival;
        }
        let types = &mut *self.types.lock();
        types.admit(&subject);
        types.others.entry(subject.id.clone()).or_insert(subject);
    }

    /// Adds a type in any role, unless it is known.
    pub(crate) fn enrol(&self, subject: &Subject) {
        match subject.role {
            Role::Component(component) => _ = self.enrol_component(component),
            _ => self.enrol_subject(subject.clone()),
        }
    }

    /// Adds the linked resources that have been inserted since the last look.
    pub(crate) fn meet_resources(&self, world: &World) {
        self.look_for_resources(world, self.arrival());
    }

    /// The same after a schedule's `on_setup` calls.
    pub(crate) fn meet_resources_of_setup(&self, world: &World) {
        self.look_for_resources(world, Arrival::WithSetup);
    }

    fn look_for_resources(&self, world: &World, arrival: Arrival) {
        let mut types = self.types.lock();
        let awaited = types.awaited.get_or_insert_with(Linked::resources).iter();
        let found = Vec::from_iter(awaited.filter(|&id| world.has_value_raw(id.clone())).cloned());
        drop(types);
        let mut subjects = Vec::from_iter(found.iter().filter_map(Linked::subject_of));
        Subject::sort(&mut subjects);
        for subject in subjects {
            self.enrol_other(subject.clone(), arrival);
            self.types.lock().awaited.iter_mut().for_each(|it| it.retain(|id| *id != subject.id));
        }
    }

    /// What has been declared of the type whose values lie in this resource.
    pub(crate) fn facts_of(&self, id: &ResourceId) -> Option<Arc<Facts>> {
        let types = self.types.lock();
        let component = types.numbers.get(id).map(|number| &types.components[number.0].1);
        component.or_else(|| Some(&types.others.get(id)?.facts)).cloned()
    }

    /// The type that has, or once had, a stable name in the role that has this noun.
    #[cfg(feature = "save")]
    pub(crate) fn named(&self, noun: &str, name: &str) -> Option<Subject> {
        let types = &*self.types.lock();
        let names: &FxHashMap<[&str; 2], _> = &types.stable_names;
        let (id, _) = names.get(&[noun, name])?;
        let Some(number) = types.numbers.get(id) else { return types.others.get(id).cloned() };
        let (component, facts) = &types.components[number.0];
        Some(component.subject(facts.clone()))
    }

    /// Whether the game has had any type of its own saved, and whether it has had any rewound.
    pub(crate) fn game_policies(&self) -> [bool; 2] {
        let Types { components, others, .. } = &*self.types.lock();
        let others =
            others.values().filter(|it| !matches!(it.role, Role::Local | Role::Relation(_)));
        let [mut saves, mut rewinds] = [false; 2];
        for facts in components.iter().map(|it| &it.1).chain(others.map(|it| &it.facts)) {
            if !facts.has_reserved_name() {
                saves |= facts.is_saved();
                rewinds |= matches!(facts.coverage, Coverage::Rewound(_)) && !facts.is_built_in;
            }
        }
        [saves, rewinds]
    }

    /// The component types that were defined at run time.
    pub(crate) fn runtime_components(&self) -> Vec<&'static dyn ComponentType> {
        self.types.lock().components.iter().map(|it| it.0).filter(|it| it.is_runtime()).collect()
    }

    /// Every type, the components first, in an order that does not depend on which was met first.
    pub(crate) fn subjects(&self) -> Arc<[Subject]> {
        let Types { components, others, subjects, .. } = &mut *self.types.lock();
        let list = || {
            let components = components.iter().map(|(it, facts)| it.subject(facts.clone()));
            let mut all: Vec<_> = components.chain(others.values().cloned()).collect();
            Subject::sort(&mut all);
            all.into()
        };
        subjects.get_or_insert_with(list).clone()
    }

    /// Returns what its table needs to be found by deletions, unless those always ask it.
    pub(crate) fn enrol_relation(
        &mut self,
        relation: &'static dyn RelationType,
    ) -> Option<super::Listing> {
        if self.relation(&relation.id()).is_none() {
            let name = relation.rust_name();
            let place = self.relations.partition_point(|known| known.rust_name() <= name);
            self.relations.insert(place, relation);
        }
        self.deletions.enrol(relation)
    }

    /// The relation whose links lie in this resource.
    pub(crate) fn relation(&self, id: &ResourceId) -> Option<&'static dyn RelationType> {
        self.relations.iter().copied().find(|known| known.id() == *id)
    }

    /// What has been declared of a component type.
    pub(crate) fn facts(&self, number: TypeNumber) -> Arc<Facts> {
        self.types.lock().components[number.0].1.clone()
    }

    pub(crate) fn set_facts(&mut self, number: TypeNumber, mut facts: Facts) {
        if self.is_hookless {
            facts.hooks = Default::default();
        }
        let (types, facts) = (self.types.get_mut(), Arc::new(facts));
        types.admit(&types.components[number.0].0.subject(facts.clone()));
        types.components[number.0].1 = facts;
    }

    pub(crate) fn enrol_log(&mut self, subject: Subject) {
        let Types { events, logs, .. } = self.types.get_mut();
        if let Role::Event(event) = subject.role
            && logs.insert(subject.id.clone())
        {
            events.push(event);
            self.enrol_subject(subject);
        }
    }

    pub(crate) fn len(&mut self) -> usize {
        self.types.get_mut().components.len()
    }

    #[inline]
    pub(crate) fn component(&mut self, number: TypeNumber) -> Option<&'static dyn ComponentType> {
        Some(self.types.get_mut().components.get(number.0)?.0)
    }

    /// The `nth` type of event that has a log.
    #[inline]
    pub(crate) fn event(&mut self, nth: usize) -> Option<&'static dyn EventType> {
        self.types.get_mut().events.get(nth).copied()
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
