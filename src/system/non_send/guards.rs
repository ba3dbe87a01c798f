//! Borrows of a non-`Send` resource, which are also system parameters.

use std::{
    any::type_name,
    ops::{Deref, DerefMut},
    rc::Rc,
};

use shred::{Fetch, FetchMut, ResourceId, World};
use turnstile_dispatcher::internal::Slot;

use super::store::{Receipt, refuse};
use crate::system::{OnlyReads, Param, Scope, custom::Uses};

/// Shared access to a resource from [`insert_non_send`](crate::world::WorldOps::insert_non_send). A system
/// that takes it runs [on the calling thread](crate::schedule::IntoSystems::on_calling_thread).
///
/// The system panics if the resource belongs to another thread, or is missing. For one that may be
/// missing, take an `Option<NonSend<T>>`.
///
/// Users of one such resource conflict as those of any other do, and the system itself must still be
/// `Send`. Fetching the resource costs a hash lookup or two more than fetching another. An exclusive
/// system reaches it through `world.non_send()`, and must be marked `on_calling_thread`.
///
/// ```rust
/// use std::{cell::RefCell, rc::Rc};
/// use turnstile_ecs::{NonSend, ScheduleBuilder, prelude::*};
///
/// #[derive(Default)]
/// struct Speaker(Rc<RefCell<Vec<&'static str>>>);
///
/// fn beep(speaker: NonSend<Speaker>) {
///     speaker.0.borrow_mut().push("beep");
/// }
///
/// fn sound(builder: ScheduleBuilder) -> ScheduleBuilder {
///     builder.on_setup(|world| world.insert_non_send(Speaker::default())).add(Stage::Last, beep)
/// }
///
/// let mut world = World::new();
/// Schedule::builder().add_plugin(sound).build().unwrap().run(&mut world).unwrap();
/// assert_eq!(*world.non_send::<Speaker>().0.borrow(), ["beep"]);
/// ```
pub struct NonSend<'a, T: 'static> {
    value: Rc<T>,
    _receipt: Fetch<'a, Receipt<T>>,
}

/// [`NonSend`], for mutable access.
///
/// ```
/// use std::rc::Rc;
/// use turnstile_ecs::prelude::*;
///
/// struct Window {
///     title: Rc<str>,
/// }
///
/// fn show_score(score: Read<u32>, mut window: NonSendMut<Window>) {
///     window.title = format!("Score: {}", *score).into();
/// }
///
/// let mut world = World::new();
/// world.insert_non_send(Window { title: "".into() });
/// Schedule::builder().add(Stage::Last, show_score).build()?.run(&mut world)?;
/// assert_eq!(&*world.non_send::<Window>().title, "Score: 0");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct NonSendMut<'a, T: 'static> {
    /// Out of the store until the guard is dropped, which is what makes it unique.
    value: Option<Rc<T>>,
    receipt: FetchMut<'a, Receipt<T>>,
}

impl<'a, T> NonSend<'a, T> {
    #[track_caller]
    fn find(world: &'a World) -> Option<Self> {
        let receipt = world.try_fetch::<Receipt<T>>()?;
        Some(Self { value: receipt.share(), _receipt: receipt })
    }
}

impl<'a, T> NonSendMut<'a, T> {
    #[track_caller]
    fn find(world: &'a World) -> Option<Self> {
        let receipt = world.try_fetch_mut::<Receipt<T>>()?;
        Some(Self { value: Some(receipt.take()), receipt })
    }
}

impl<T> Deref for NonSend<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Deref for NonSendMut<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_deref().expect("only `drop` takes it")
    }
}

impl<T> DerefMut for NonSendMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().and_then(Rc::get_mut).expect("the guard has the only `Rc`")
    }
}

impl<T> Drop for NonSendMut<'_, T> {
    fn drop(&mut self) {
        self.value.take().into_iter().for_each(|value| self.receipt.put_back(value));
    }
}

/// Not `()`, which would let a two-stage system ask for the resource in a dispatcher, on any thread.
#[derive(Default)]
pub struct NoState;

macro_rules! params {
    ($($guard:ident $borrow:ident),*) => {$(
        impl<'a, T> $guard<'a, T> {
            #[track_caller]
            pub(crate) fn of(world: &'a World) -> Self {
                let Some(guard) = Self::find(world) else {
                    refuse::<T>(
                        "is not in the world. Insert it with `world.insert_non_send` first, or \
                         take it as an `Option`",
                    )
                };
                guard
            }
        }

        params!(@impl $guard<'_, T> => $guard<'w, T>, $borrow, $guard::of);
        params!(@impl Option<$guard<'_, T>> => Option<$guard<'w, T>>, $borrow, $guard::find);
    )*};
    (@impl $param:ty => $item:ty, $borrow:ident, $fetch:path) => {
        impl<T> Param for $param {
            type State = NoState;
            type Item<'w> = $item;

            fn declare(uses: &mut Uses) {
                uses.access.$borrow(Slot::named(ResourceId::new::<Receipt<T>>(), type_name::<T>()));
                uses.needs_calling_thread = true;
            }

            fn fetch<'w>(_: &'w mut NoState, Scope { world, .. }: Scope<'w>) -> $item {
                $fetch(world)
            }
        }
    };
}

impl<T> OnlyReads for NonSend<'_, T> {}

params!(NonSend read, NonSendMut write);
