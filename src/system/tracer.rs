//! Shows the world to a callback each time that something has had its turn.

use std::{cell::Cell, fmt, ptr::NonNull};

use shred::World;
use turnstile_dispatcher::internal::{watcher, with_watcher};

use super::commands::LazyUpdate;

/// What has just had the world, in a [`trace`]. Each name is the one that graphs and profiles show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Actor<'a> {
    /// A system. Its commands have yet to apply.
    System(&'a str),
    /// The commands of a system, or what it has queued in `LazyUpdate`.
    Commands(&'a str),
    /// One call of an observer or of a state's system, together with its commands.
    Observer(&'a str),
    /// The library's own work: the clock, requirements, changes of state, and what `maintain` commits.
    Upkeep,
}

impl fmt::Display for Actor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(name) => write!(f, "system `{name}`"),
            Self::Commands(name) => write!(f, "the commands of `{name}`"),
            Self::Observer(name) => write!(f, "observer `{name}`"),
            Self::Upkeep => f.write_str("upkeep"),
        }
    }
}

type Callback<'a> = dyn FnMut(&World, Actor<'_>) + 'a;

thread_local!(static CALLBACK: Cell<Option<NonNull<Callback<'static>>>> = const { Cell::new(None) });

/// Puts this callback in place when it is dropped.
struct PutBack(Option<NonNull<Callback<'static>>>);

impl Drop for PutBack {
    fn drop(&mut self) {
        CALLBACK.set(self.0);
    }
}

/// Calls `frame`, and shows the world to `after` each time that a system has run, a system's commands
/// have applied, or an observer has been called. So it tells who has changed a value.
///
/// `frame` may run any schedules and dispatchers. Their systems run one at a time on this thread, and
/// compute what they would on any number of threads. A system that a condition skips is not reported.
///
/// The library's own work, such as meeting requirements and changing states, is reported as `upkeep`.
/// What a specs-style system queues in `LazyUpdate` is reported as its commands.
///
/// ```
/// # use turnstile_ecs::{prelude::*, system::trace};
/// #[derive(Component)]
/// struct Health(u32);
///
/// fn rest() {}
///
/// fn poison(mut healths: WriteStorage<Health>) {
///     (&mut healths).join().for_each(|health| health.0 -= 1);
/// }
///
/// let mut schedule = Schedule::builder().add(Stage::Update, (rest, poison)).build()?;
/// let mut world = World::new();
/// let hero = world.spawn(Health(10));
///
/// let (mut before, mut changes) = (10, Vec::new());
/// trace(&mut world, |world| schedule.run(world), |world, actor| {
///     let now = world.read_storage::<Health>().get(hero).unwrap().0;
///     if now != before {
///         changes.push(format!("{actor}: {before} to {now}"));
///         before = now;
///     }
/// })?;
/// assert_eq!(changes, ["system `poison`: 10 to 9"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// ```rust
/// use turnstile_ecs::{prelude::*, system::trace};
///
/// #[derive(Component, Clone)]
/// #[turnstile(rewound)]
/// struct Gold(u32);
///
/// fn earn(mut purses: WriteStorage<Gold>) {
///     (&mut purses).join().for_each(|gold| gold.0 += 5);
/// }
///
/// fn tax(entities: Entities, mut commands: Commands) {
///     entities.join().for_each(|payer| commands.insert(payer, Gold(0)));
/// }
///
/// let mut schedule = Schedule::builder().add(Stage::Update, (earn, tax)).build()?;
/// let mut world = World::new();
/// let hero = world.spawn(Gold(20));
///
/// let (mut latest, mut story) = (20, Vec::new());
/// trace(&mut world, |world| schedule.run(world), |world, actor| {
///     let gold = world.read_storage::<Gold>().get(hero).unwrap().0;
///     if std::mem::replace(&mut latest, gold) != gold {
///         story.push(format!("{gold} after {actor}"));
///     }
/// })?;
/// assert_eq!(story, ["25 after system `earn`", "0 after the commands of `tax`"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn trace<R>(
    world: &mut World,
    frame: impl FnOnce(&mut World) -> R,
    after: impl FnMut(&World, Actor<'_>),
) -> R {
    trace_within(world, |world| world, frame, after)
}

/// [`trace`], for a frame that needs the whole of something that has a world in it, such as a scene.
pub fn trace_within<G: ?Sized, R>(
    game: &mut G,
    world_of: impl FnOnce(&mut G) -> &World,
    frame: impl FnOnce(&mut G) -> R,
    mut after: impl FnMut(&World, Actor<'_>),
) -> R {
    let world = world_of(game);
    LazyUpdate::sign(world, None);
    let address = std::ptr::from_ref(world).addr();
    let outer = PutBack(CALLBACK.get());
    let mut callback = |world: &World, actor: Actor<'_>| {
        if std::ptr::from_ref(world).addr() == address {
            after(world, actor);
        }
        call(outer.0, world, actor);
    };
    let callback: NonNull<Callback<'_>> = NonNull::from(&mut callback);
    // SAFETY: only the lifetime changes. `outer` takes the pointer back before this function ends.
    CALLBACK.set(Some(unsafe {
        std::mem::transmute::<NonNull<Callback<'_>>, NonNull<Callback<'static>>>(callback)
    }));
    with_watcher(Some(|world, system| report(world, Actor::System(system))), || frame(game))
}

fn call(callback: Option<NonNull<Callback<'static>>>, world: &World, actor: Actor<'_>) {
    // SAFETY: a pointer is kept only while its `trace` runs on this thread. `report` has taken the
    // innermost one out, and each outer one is known only to the next inner one, so no call overlaps.
    callback.into_iter().for_each(|mut callback| unsafe { callback.as_mut()(world, actor) });
}

/// Whether a [`report`] could be heard.
#[inline]
pub(crate) fn is_traced() -> bool {
    watcher().is_some()
}

/// Nobody holds a guard of the world for writing.
#[cold]
pub(crate) fn report(world: &World, actor: Actor<'_>) {
    let author = match actor {
        Actor::System(name) | Actor::Commands(name) | Actor::Observer(name) => Some(name),
        Actor::Upkeep => None,
    };
    LazyUpdate::sign(world, author);
    let taken = PutBack(CALLBACK.take());
    with_watcher(None, || call(taken.0, world, actor));
}

/// [`report`], if there is a trace.
macro_rules! report_to_trace {
    ($world:expr, $actor:ident $($name:expr)?) => {
        if $crate::system::tracer::is_traced() {
            $crate::system::tracer::report($world, $crate::system::Actor::$actor $(($name))?);
        }
    };
}
pub(crate) use report_to_trace;
