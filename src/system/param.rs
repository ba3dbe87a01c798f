//! The parameters of function systems.

use std::{
    any::type_name,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use shred::{Read, Resource, ResourceId, SetupHandler, SystemData, World, Write};
use turnstile_dispatcher::MaybeSend;
use turnstile_dispatcher::internal::Slot;

use super::{
    BuiltIn, Recording, Replay,
    custom::{Part, PerWorld, Rewound, Scope, Stash, Uses},
    memo,
};
use crate::{
    entity::EntitiesRes,
    storage::{Component, MaskedStorage, ReadStorage, WriteStorage},
    world::editor::Editor,
};

/// What a function system can take. Derive it for a struct of parameters, or write a
/// [`custom`](super::custom) one.
///
/// | Parameter | Gives |
/// |---|---|
/// | [`ReadStorage`], [`WriteStorage`] | The components of one type |
/// | [`Group`](crate::Group) | The entities that have several components, packed |
/// | [`ReadLinks`](crate::ReadLinks), [`WriteLinks`](crate::WriteLinks) | The links of one relation |
/// | [`Propagate`](crate::Propagate) | Handing values down a hierarchy |
/// | [`Read`], [`Write`] | A resource, which starts as its default |
/// | `ReadExpect`, `WriteExpect` | A resource that must have been inserted |
/// | `Option<Read<R>>`, `Option<Write<R>>` | A resource, if it is there |
/// | [`NonSend`](crate::NonSend), [`NonSendMut`](crate::NonSendMut), or an `Option` of one | A resource that is not `Send` |
/// | [`Entities`](crate::entity::Entities) | The entities |
/// | [`Local`] | The system's own state |
/// | [`Commands`](crate::system::Commands) | Spawning, deleting, inserting and removing |
/// | [`EventReader`](crate::event::EventReader), [`SameFrameReader`](crate::SameFrameReader), [`EventWriter`](crate::event::EventWriter) | Events |
/// | [`Added`](crate::storage::Added), [`Changed`](crate::storage::Changed), [`Removed`](crate::storage::Removed) | Changes since the last run |
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// #[derive(Param)]
/// struct Spawner<'a> {
///     commands: Commands<'a>,
///     spawned: Write<'a, u32>,
/// }
///
/// let mut world = World::new();
/// world.run(|mut spawner: Spawner| {
///     spawner.commands.spawn(Position(0.0));
///     *spawner.spawned += 1;
/// });
/// assert_eq!(world.read_storage::<Position>().count(), 1);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    note = "take components as `ReadStorage<T>` or `WriteStorage<T>`, and resources as `Read<T>` or `Write<T>`",
    note = "`Read` and `Write` need `Default`; without it, use `ReadExpect` or `WriteExpect`",
    note = "for a struct of parameters, add `#[derive(Param)]`"
)]
pub trait Param {
    /// What the system keeps for this parameter from run to run.
    type State: Default + MaybeSend + 'static;
    /// The parameter itself, borrowing for `'w`.
    type Item<'w>;

    /// Says what it uses.
    fn declare(uses: &mut Uses);

    /// Puts what it needs into a world that its system has come to. It may be called again for that world.
    fn init(_state: &mut Self::State, _world: &mut World) {}

    /// Makes the parameter for one run.
    fn fetch<'w>(state: &'w mut Self::State, scope: Scope<'w>) -> Self::Item<'w>;

    /// Calls `visit` for each part of the state that has work to do around the system.
    #[inline]
    fn parts(_state: &mut Self::State, _visit: &mut impl FnMut(Part<'_>)) {}

    /// Whether it declares each storage that it uses, and lets none of the user's code reach the world.
    #[doc(hidden)]
    fn is_built_in(_: BuiltIn) -> bool {
        false
    }
}

/// A system's own state, which starts as the default and lasts from run to run.
///
/// A schedule that runs on several worlds has one for each.
///
/// Snapshots and saves hold a number, a `bool`, a `String` or a `Duration`. Declare a type of your own
/// with `#[derive(Local)]` and an attribute such as `#[turnstile(saved)]`, and any other with `declare_local`.
pub struct Local<'a, T>(&'a mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

#[derive(Default)]
pub struct LocalState<T>(T);

impl<T: Default + 'static> Rewound for LocalState<T> {
    fn record(&self, recording: &mut Recording<'_>) {
        memo::record_local(&self.0, recording);
    }

    fn replay(&mut self, replay: &mut Replay<'_>) {
        memo::replay_local(&mut self.0, replay);
    }
}

impl<T: Default + MaybeSend + 'static> PerWorld for LocalState<T> {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(&mut self.0);
    }
}

impl<T: Default + MaybeSend + 'static> Param for Local<'_, T> {
    type State = LocalState<T>;
    type Item<'w> = Local<'w, T>;

    fn declare(_: &mut Uses) {}

    fn is_built_in(_: BuiltIn) -> bool {
        true
    }

    fn init(_: &mut LocalState<T>, world: &mut World) {
        memo::meet_local(world, &memo::local_id::<T>());
    }

    fn fetch<'w>(state: &'w mut LocalState<T>, _: Scope<'w>) -> Local<'w, T> {
        Local(&mut state.0)
    }

    #[inline]
    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::PerWorld(state));
        visit(Part::Rewound(state));
    }
}

/// Lets one of our own systems conflict with the user's, who cannot name it in an order.
pub(crate) struct Unordered;

impl Param for Unordered {
    type State = ();
    type Item<'w> = Self;

    fn declare(uses: &mut Uses) {
        uses.needs_no_order = true;
    }

    fn fetch((): &mut (), _: Scope<'_>) -> Self {
        Self
    }
}

macro_rules! storage_params {
    ($($guard:ident: $mode:ident;)*) => {$(
        impl<T: Component> Param for $guard<'_, T> {
            type State = ();
            type Item<'w> = $guard<'w, T>;

            fn declare(uses: &mut Uses) {
                uses.access.read(Slot::of::<EntitiesRes>());
                uses.access.$mode(MaskedStorage::<T>::slot());
            }

            fn is_built_in(_: BuiltIn) -> bool {
                true
            }

            #[inline(always)]
            fn fetch<'w>((): &'w mut (), scope: Scope<'w>) -> $guard<'w, T> {
                let Some(loan) = scope.loan_of_storages() else {
                    return $guard::$mode(scope.world, scope.entities());
                };
                // SAFETY: the system runs alone, and has declared this use. So for the rest of its
                // run, which `'w` is part of, others can only read what this one only reads.
                unsafe {
                    match loan.locate() {
                        Some(storage) => $guard::lent(storage, loan.entities()),
                        None => MaskedStorage::<T>::refuse_as_unregistered(),
                    }
                }
            }

            fn init((): &mut (), world: &mut World) {
                <Self as SystemData<'_>>::setup(world);
            }
        }
    )*};
}

storage_params! {
    ReadStorage: read;
    WriteStorage: write;
}

macro_rules! system_data_params {
    ($([$($generics:tt)*] $param:ty => $item:ty, $declare:expr, $init:expr;)*) => {$(
        impl<$($generics)*> Param for $param {
            type State = ();
            type Item<'w> = $item;

            fn declare(uses: &mut Uses) {
                $declare(uses);
            }

            fn is_built_in(_: BuiltIn) -> bool {
                true
            }

            #[inline]
            fn fetch<'w>((): &'w mut (), scope: Scope<'w>) -> $item {
                SystemData::fetch(scope.world)
            }

            fn init((): &mut (), world: &mut World) {
                $init(world);
            }
        }
    )*};
}

fn set_up_resource<R: Resource, F: SetupHandler<R>>(world: &mut World) {
    let was_absent = !world.has_value::<R>();
    F::setup(world);
    if was_absent && world.has_value::<R>() {
        let editor = &mut Editor::new(world);
        editor.entities().registry.defaulted.add(ResourceId::new::<R>(), type_name::<R>());
    }
}

system_data_params! {
    [R: Resource, F: SetupHandler<R>] Read<'_, R, F> => Read<'w, R, F>, Uses::read::<R>, set_up_resource::<R, F>;
    [R: Resource, F: SetupHandler<R>] Write<'_, R, F> => Write<'w, R, F>, Uses::write::<R>, set_up_resource::<R, F>;
    [R: Resource, F] Option<Read<'_, R, F>> => Option<Read<'w, R, F>>, Uses::read::<R>, |_| ();
    [R: Resource, F] Option<Write<'_, R, F>> => Option<Write<'w, R, F>>, Uses::write::<R>, |_| ();
    [T: ?Sized] PhantomData<T> => PhantomData<T>, |_| (), |_| ();
}

/// The standard library's `Default` stops at tuples of 12, so the states nest in pairs.
macro_rules! states {
    () => { () };
    ($first:tt $($rest:tt)*) => { ($first, states!($($rest)*)) };
}

macro_rules! tuple_params {
    () => { tuple_params!(@impl); };
    (@impl $($param:ident)*) => {
        #[allow(non_snake_case, unused_parens, unused_variables, clippy::unused_unit)]
        impl<$($param: Param),*> Param for ($($param,)*) {
            type State = states!($(($param::State))*);
            type Item<'w> = ($($param::Item<'w>,)*);

            fn declare(uses: &mut Uses) {
                $($param::declare(uses);)*
            }

            fn is_built_in(token: BuiltIn) -> bool {
                true $(&& $param::is_built_in(token))*
            }

            #[inline]
            fn fetch<'w>(states!($($param)*): &'w mut Self::State, scope: Scope<'w>) -> Self::Item<'w> {
                ($($param::fetch($param, scope),)*)
            }

            fn init(states!($($param)*): &mut Self::State, world: &mut World) {
                $($param::init($param, world);)*
            }

            #[inline]
            fn parts(states!($($param)*): &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
                $($param::parts($param, visit);)*
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        tuple_params!(@impl $first $($rest)*);
        tuple_params!($($rest)*);
    };
}

tuple_params!(A B C D E F G H I J K L M N O P);
