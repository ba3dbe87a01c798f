//! A world's observers, and the events that are waiting for them.

use std::{
    any::{TypeId, type_name},
    error::Error,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use shred::World;
use turnstile_dispatcher::{
    MaybeSend,
    internal::{Access, blame, short_name},
};
use turnstile_storages::internal::HeldPanic;

use super::{deletion, onlookers::Deferred, reaction::Reaction, view};
use crate::{
    entity::handle::Entity,
    event::Event,
    relation::Relation,
    storage::Occurrence,
    system::{
        Function, HasParts, Notice, Outcome, Payload, Scope, SystemFn, Topic,
        custom::{Uses, each_part},
    },
    world::{
        editor::Editor,
        registry::{Interest, Lifecycle, Maintenance, Receiver, Reminders, Source, TypeNumber},
    },
};

/// A function and its state, with the type erased.
pub(super) trait Body: HasParts + MaybeSend {
    fn call(&mut self, world: &World) -> Result<(), Box<dyn Error + Send + Sync>>;

    fn init(&mut self, world: &mut World);

    fn lend(&mut self, notice: &mut Notice) {
        each_part!(self, Observing(part) => part.borrow_from(notice));
    }

    fn take_back(&mut self, notice: &mut Notice) {
        each_part!(self, Observing(part) => part.give_back(notice));
    }
}

impl<F: SystemFn<M, Output: Outcome> + MaybeSend, M> Body for Function<F, M> {
    fn call(&mut self, world: &World) -> Result<(), Box<dyn Error + Send + Sync>> {
        Function::call(self, Scope::new(world, None)).into_result()
    }

    fn init(&mut self, world: &mut World) {
        Function::init(self, world);
    }
}

pub(crate) struct Observer {
    pub(crate) name: String,
    pub(crate) access: Access,
    pub(super) needs_old_value: bool,
    pub(super) has_commands: bool,
    pub(super) has_events: bool,
    /// Never contended, since a world's observers run one at a time.
    body: Mutex<Box<dyn Body>>,
}

impl Observer {
    /// Sets a function up on a world. It may take one of the `On` parameters only if `has_topic`.
    #[track_caller]
    #[cfg_attr(not(feature = "parallel"), expect(clippy::arc_with_non_send_sync))]
    pub(super) fn new<M: 'static, F>(
        world: &mut World,
        function: F,
        has_topic: bool,
    ) -> (Arc<Self>, Uses)
    where
        F: SystemFn<M, Output: Outcome> + MaybeSend + 'static,
    {
        let (name, access) = (short_name(type_name::<F>()), Function::<F, M>::access());
        let mut body = Box::new(Function::new(function));
        let uses = body.uses();
        let refusal = access.clash(&name).or_else(|| refusal(&name, &uses, has_topic));
        if let Some(refusal) = refusal.or_else(|| deletion::refusal(&name, &uses, &mut *body)) {
            panic!("{refusal}");
        }
        Function::init(&mut body, world);
        let is_of_view = view::is_of_view(&uses);
        if is_of_view && let Some(refusal) = view::refusal(&mut Editor::new(world), &name, &uses) {
            panic!("{refusal}");
        }
        let (Uses { has_commands, has_events, .. }, body) =
            (&uses, Mutex::new(body as Box<dyn Body>));
        let (needs_old_value, has_commands, has_events) =
            (!uses.old_values.is_empty(), *has_commands, *has_events);
        let observer =
            Arc::new(Self { name, access, needs_old_value, has_commands, has_events, body });
        if !is_of_view {
            Arc::make_mut(&mut Roster::of(&mut Editor::new(world)).all).push(observer.clone());
        }
        (observer, uses)
    }

    /// No observer of its world is running.
    pub(super) fn with_parts(&self, work: impl FnOnce(&mut dyn HasParts)) {
        work(&mut **self.body.lock());
    }

    pub(crate) fn init(&self, world: &mut World) {
        self.body.lock().init(world);
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Box<dyn Body>> {
        self.body.lock()
    }

    /// Calls the function, whose `body` the caller has locked, and applies what it has queued, even if
    /// it panics. Also says whether it had commands, which may have replaced the world.
    #[inline]
    pub(super) fn call(
        &self,
        body: &mut dyn Body,
        world: &mut World,
        notice: Option<&mut Notice>,
        panic: &mut HeldPanic,
    ) -> (Option<Box<dyn Error + Send + Sync>>, bool) {
        let error = self.call_only(body, world, notice, panic);
        let had_commands = self.has_commands && body.has_pending();
        if had_commands {
            <dyn HasParts>::apply_all(body, world, panic);
        }
        (error, had_commands)
    }

    /// The same, but its commands stay queued.
    #[inline]
    pub(super) fn call_only(
        &self,
        body: &mut dyn Body,
        world: &mut World,
        mut notice: Option<&mut Notice>,
        panic: &mut HeldPanic,
    ) -> Option<Box<dyn Error + Send + Sync>> {
        if let Some(notice) = &mut notice {
            body.lend(notice);
        }
        let outcome =
            catch_unwind(AssertUnwindSafe(|| body.call(world))).unwrap_or_else(|payload| {
                each_part!(body, Events(part) => part.let_go());
                panic.catch(|| blame(&self.name, &self.access, world, payload));
                Ok(())
            });
        if let Some(notice) = notice {
            body.take_back(notice);
        }
        if self.has_events {
            body.publish(world);
        }
        outcome.err()
    }
}

fn refusal(name: &str, uses: &Uses, has_topic: bool) -> Option<String> {
    const TOPICS: &str =
        "`OnInsert`, `OnReplace`, `OnRemove`, `BeforeDelete`, `On`, `OnAppear` and `OnVanish`";
    let problem = match (&uses.topics[..], &uses.old_values[..]) {
        ([], []) if !has_topic => return None,
        _ if !has_topic => "it runs when a state changes, and cannot observe. Take the observer's parameters out".into(),
        ([], _) => format!("nothing says what it observes. Give it one of {TOPICS}"),
        ([_], []) => return None,
        (&[Topic::Component { component, step, .. }], [old])
            if component == old.component && step != Lifecycle::Insert =>
        {
            return None;
        }
        ([_], _) => "`Old<T>` goes once, beside `OnReplace<T>` or `OnRemove<T>` of the same `T`. Take it out".into(),
        _ => format!("it has several of {TOPICS}. Write an observer for each"),
    };
    Some(format!("`{name}` cannot be added: {problem}"))
}

/// Cloned for each delivery, since an observer may add another.
pub(crate) type Observers = Arc<Vec<Arc<Observer>>>;

/// The observers of one component type.
#[derive(Clone)]
pub(super) struct Audience {
    pub(super) storage: TypeNumber,
    pub(super) take_notes: fn(&mut World) -> Vec<Occurrence>,
    /// By step of the lifecycle.
    pub(super) observers: [Observers; 3],
}

pub(super) trait Errand: FnOnce(&mut Reaction<'_>) + MaybeSend {}

impl<F: FnOnce(&mut Reaction<'_>) + MaybeSend> Errand for F {}

/// The resource. A world that has never reacted to anything has none.
#[derive(Default)]
pub(super) struct Roster {
    /// Stands for the entities. With new ones, it is a new world.
    world: Weak<Reminders>,
    /// In the order in which each type got its first observer.
    pub(super) audiences: Vec<Audience>,
    of_event: FxHashMap<TypeId, Observers>,
    /// Those that take `BeforeDelete`, oldest first, each with its storage.
    pub(super) of_deletions: Arc<Vec<(TypeNumber, Arc<Observer>)>>,
    /// By `State<S>`, for each `S` that has systems for entering or leaving.
    pub(super) of_states: FxHashMap<TypeId, Receiver>,
    pub(super) watches: Vec<view::Watch>,
    /// The simulation's, with those of states, oldest first.
    all: Observers,
    /// Aimed events and changes of state, oldest first. The lock is never taken.
    pub(super) errands: Mutex<Vec<Box<dyn Errand>>>,
    /// It is there during a replay. This lock is never taken either.
    pub(super) deferred: Mutex<Option<Deferred>>,
    /// Its address also tells one roster from another.
    pub(super) is_reacting: Arc<AtomicBool>,
}

impl Roster {
    pub(super) fn of<'e>(editor: &'e mut Editor<'_>) -> &'e mut Self {
        let world = Arc::downgrade(&editor.entities().registry.reminders);
        if !editor.existing::<Self>().is_some_and(|roster| roster.world.ptr_eq(&world)) {
            editor.world().insert(Self { world, ..Self::default() });
        }
        editor.resource(Self::default)
    }

    pub(super) fn send(editor: &mut Editor<'_>, errand: impl Errand + 'static) {
        Self::of(editor).errands.get_mut().push(Box::new(errand));
        editor.entities().registry.reminders.ask_for_the_world(Maintenance::React);
    }
}

impl Editor<'_> {
    /// Every observer and every system of a state, oldest first. `None` while one of them runs.
    pub(crate) fn idle_observers(&mut self) -> Option<Observers> {
        let roster = Roster::of(self);
        (!roster.is_reacting.load(Relaxed)).then(|| roster.all.clone())
    }

    /// Ends a restore. See [`hush_after`](Self::hush_after).
    pub(crate) fn hush(&mut self) {
        self.hush_after(&Source::SNAPSHOT);
    }

    /// Adds the required types that `source` does not know, and forgets whatever is waiting for
    /// observers and states.
    pub(crate) fn hush_after(&mut self, source: &Source) {
        let errands = std::mem::take(Roster::of(self).errands.get_mut());
        self.settle_storages(source);
        drop(errands);
    }
}

#[track_caller]
pub(crate) fn observe<M: 'static, F>(world: &mut World, function: F)
where
    F: SystemFn<M, Output: Outcome> + MaybeSend + 'static,
{
    let (observer, uses) = Observer::new(world, function, true);
    enlist(&mut Editor::new(world), observer, &uses);
}

fn enlist(editor: &mut Editor<'_>, observer: Arc<Observer>, uses: &Uses) {
    let observers = match uses.topics[0] {
        Topic::Event(event) => Roster::of(editor).of_event.entry(event).or_default(),
        Topic::Sight { component, has_appeared, look } => {
            return view::enlist(editor, (component, has_appeared, look), observer);
        }
        Topic::Deletion(declare) => return deletion::enlist(editor, declare, observer),
        Topic::Component { step, declare, take_notes, .. } => {
            let keep_old = uses.old_values.first().map(|old| old.keep);
            let storage = declare(editor, step, Interest { is_observed: true, keep_old });
            let audiences = &mut Roster::of(editor).audiences;
            let known = audiences.iter().position(|audience| audience.storage == storage);
            let position = known.unwrap_or_else(|| {
                audiences.push(Audience { storage, take_notes, observers: Default::default() });
                audiences.len() - 1
            });
            &mut audiences[position].observers[step as usize]
        }
    };
    Arc::make_mut(observers).push(observer);
}

/// Queues an event for `origin`, and then for each of `further` until an observer stops it.
pub(crate) fn trigger<E: Event>(
    editor: &mut Editor<'_>,
    origin: Entity,
    further: Vec<Entity>,
    event: E,
) {
    aim(editor, TypeId::of::<E>(), origin, further, Box::new(event));
}

pub(crate) fn bubble<R: Relation>(editor: &mut Editor<'_>, origin: Entity, event: impl Event) {
    let ancestors = editor.ancestors::<R>(origin);
    trigger(editor, origin, ancestors, event);
}

fn aim(
    editor: &mut Editor<'_>,
    topic: TypeId,
    origin: Entity,
    further: Vec<Entity>,
    event: Payload,
) {
    Roster::send(editor, move |reaction: &mut Reaction<'_>| {
        let observers = Roster::of(&mut Editor::new(reaction.world)).of_event.get(&topic).cloned();
        let mut notice = Notice { entity: origin, origin, payload: Some(event), is_stopped: false };
        for entity in [origin].into_iter().chain(further) {
            notice.entity = entity;
            for observer in observers.iter().flat_map(|observers| observers.iter()) {
                reaction.call(observer, Some(&mut notice));
            }
            if notice.is_stopped {
                break;
            }
        }
    });
}
