//! The parameters of function systems.

use std::{
    any::TypeId,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use shred::{Read, Resource, SetupHandler, SystemData, Write};
use turnstile_dispatcher::MaybeSend;
use turnstile_dispatcher::internal::{Access, Slot};

use super::{Callback, Scope, memo};
use crate::{
    entity::EntitiesRes,
    storage::{Component, MaskedStorage, ReadStorage, WriteStorage},
};

/// What a function system can take. Derive it for a struct of parameters; it is not meant to be
/// implemented by hand.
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
    #[doc(hidden)]
    type State: Default + MaybeSend + 'static;
    #[doc(hidden)]
    type Item<'w>;

    #[doc(hidden)]
    fn declare(access: &mut Access);

    #[doc(hidden)]
    fn fetch<'w>(state: &'w mut Self::State, scope: Scope<'w>) -> Self::Item<'w>;

    #[doc(hidden)]
    fn notify(state: &mut Self::State, callback: &mut Callback<'_, '_>);
}

/// A system's own state, which starts as the default and lasts from run to run.
///
/// It stays with the schedule, whichever world that runs on.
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

impl<T: Default + MaybeSend + 'static> Param for Local<'_, T> {
    type State = T;
    type Item<'w> = Local<'w, T>;

    fn declare(_: &mut Access) {}

    fn fetch<'w>(state: &'w mut T, _: Scope<'w>) -> Local<'w, T> {
        Local(state)
    }

    #[inline]
    fn notify(value: &mut T, callback: &mut Callback<'_, '_>) {
        match callback {
            Callback::Record(recording) => memo::record_local(value, recording),
            Callback::Replay(replay) => memo::replay_local(value, replay),
            _ => {}
        }
    }
}

/// Lets one of our own systems conflict with the user's, who cannot name it in an order.
pub(crate) struct Unordered;

impl Param for Unordered {
    type State = ();
    type Item<'w> = Self;

    fn declare(_: &mut Access) {}

    fn fetch((): &mut (), _: Scope<'_>) -> Self {
        Self
    }

    fn notify((): &mut (), callback: &mut Callback<'_, '_>) {
        if let Callback::ListUses(uses) = callback {
            uses.needs_no_order = true;
        }
    }
}

macro_rules! storage_params {
    ($($guard:ident: $mode:ident;)*) => {$(
        impl<T: Component> Param for $guard<'_, T> {
            type State = ();
            type Item<'w> = $guard<'w, T>;


            fn declare(access: &mut Access) {
                access.read(Slot::of::<EntitiesRes>());
                access.$mode(MaskedStorage::<T>::slot());
            }

            #[inline(always)]
            fn fetch<'w>((): &'w mut (), scope: Scope<'w>) -> $guard<'w, T> {
                $guard::$mode(scope.world, scope.entities())
            }

            #[inline]
            fn notify((): &mut (), callback: &mut Callback<'_, '_>) {
                if let Callback::Setup(world) = callback {
                    <Self as SystemData<'_>>::setup(world);
                }
            }
        }
    )*};
}

storage_params! {
    ReadStorage: read;
    WriteStorage: write;
}

macro_rules! system_data_params {
    ($([$($generics:tt)*] $param:ty => $item:ty, |$access:ident| $declare:block, |$callback:ident| $notify:block)*) => {$(
        impl<$($generics)*> Param for $param {
            type State = ();
            type Item<'w> = $item;

            fn declare($access: &mut Access) $declare

            #[inline]
            fn fetch<'w>((): &'w mut (), scope: Scope<'w>) -> $item {
                SystemData::fetch(scope.world)
            }

            #[inline]
            fn notify((): &mut (), $callback: &mut Callback<'_, '_>) {
                if let Callback::Setup(world) = $callback {
                    <Self as SystemData<'_>>::setup(world);
                }
                $notify
            }
        }
    )*};
}

system_data_params! {
    [R: Resource, F: SetupHandler<R>] Read<'_, R, F> => Read<'w, R, F>,
    |access| { access.read(Slot::of::<R>()) },
    |callback| {
        if let Callback::ListUses(uses) = callback {
            uses.takes_entities |= TypeId::of::<R>() == TypeId::of::<EntitiesRes>();
        }
    }

    [R: Resource, F: SetupHandler<R>] Write<'_, R, F> => Write<'w, R, F>,
    |access| { access.write(Slot::of::<R>()) },
    |_callback| {}

    [R: Resource, F] Option<Read<'_, R, F>> => Option<Read<'w, R, F>>,
    |access| { access.read(Slot::of::<R>()) },
    |_callback| {}

    [R: Resource, F] Option<Write<'_, R, F>> => Option<Write<'w, R, F>>,
    |access| { access.write(Slot::of::<R>()) },
    |_callback| {}

    [T: ?Sized] PhantomData<T> => PhantomData<T>,
    |_access| {},
    |_callback| {}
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


            fn declare(access: &mut Access) {
                $($param::declare(access);)*
            }

            #[inline]
            fn fetch<'w>(states!($($param)*): &'w mut Self::State, scope: Scope<'w>) -> Self::Item<'w> {
                ($($param::fetch($param, scope),)*)
            }

            #[inline]
            fn notify(states!($($param)*): &mut Self::State, callback: &mut Callback<'_, '_>) {
                $($param::notify($param, callback);)*
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        tuple_params!(@impl $first $($rest)*);
        tuple_params!($($rest)*);
    };
}

tuple_params!(A B C D E F G H I J K L M N O P);
