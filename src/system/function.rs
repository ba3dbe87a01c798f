//! Calls a function with its parameters.

use std::{
    any::type_name,
    error::Error,
    marker::PhantomData,
    panic::{AssertUnwindSafe, catch_unwind},
};

use shred::World;
use turnstile_dispatcher::internal::{Access, FrameWorld, blame, fetching, short_name};
use turnstile_storages::internal::HeldPanic;

use super::{
    BuiltIn, HasParts, Param,
    custom::{Part, Scope, Turn, Uses},
};
use crate::world::editor::Editor;

/// A function or closure of up to 16 [`Param`]s. `Marker` tells the implementations apart, and is
/// always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system: one of its parameters is not a system parameter",
    note = "take components as `ReadStorage<T>` or `WriteStorage<T>`, and resources as `Read<T>` or `Write<T>`",
    note = "`Read` and `Write` need `Default`; without it, use `ReadExpect` or `WriteExpect`",
    note = "`Added`, `Changed` and `Removed` need a component with `#[storage(WatchedStorage)]`",
    note = "for a struct of parameters, add `#[derive(Param)]`; `&mut World` must be a scheduled system's only parameter"
)]
pub trait SystemFn<Marker> {
    /// What the function returns.
    type Output;
    #[doc(hidden)]
    type Params: Param;

    #[doc(hidden)]
    fn call(&mut self, params: <Self::Params as Param>::Item<'_>) -> Self::Output;
}

macro_rules! system_fns {
    () => { system_fns!(@impl); };
    (@impl $($param:ident)*) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #[diagnostic::do_not_recommend]
        impl<Func, Out, $($param: Param),*> SystemFn<fn($($param),*) -> Out> for Func
        where
            // The first bound lets the parameters be inferred, and the second is the one that is called.
            for<'f> &'f mut Func: FnMut($($param),*) -> Out + FnMut($($param::Item<'_>),*) -> Out,
        {
            type Output = Out;
            type Params = ($($param,)*);

            #[inline]
            fn call(&mut self, ($($param,)*): <Self::Params as Param>::Item<'_>) -> Out {
                // Leaves the compiler one `FnMut` bound to choose from.
                fn call<Out, $($param),*>(mut function: impl FnMut($($param),*) -> Out, $($param: $param),*) -> Out {
                    function($($param),*)
                }
                call(self, $($param),*)
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        system_fns!(@impl $first $($rest)*);
        system_fns!($($rest)*);
    };
}

system_fns!(A B C D E F G H I J K L M N O P);

/// What a scheduled system may return: `()`, or a `Result` of `()` and any error.
#[diagnostic::on_unimplemented(
    message = "a scheduled system cannot return `{Self}`",
    note = "return `()` or `Result<(), E>`; a function that returns `bool` is a condition for `run_if`"
)]
pub trait Outcome {
    #[doc(hidden)]
    fn into_result(self) -> Result<(), Box<dyn Error + Send + Sync>>;
}

impl Outcome for () {
    #[inline]
    fn into_result(self) -> Result<(), Box<dyn Error + Send + Sync>> {
        Ok(())
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> Outcome for Result<(), E> {
    fn into_result(self) -> Result<(), Box<dyn Error + Send + Sync>> {
        self.map_err(Into::into)
    }
}

/// A function, and the state of its parameters.
pub(crate) struct Function<F: SystemFn<Marker>, Marker> {
    function: F,
    state: <F::Params as Param>::State,
    /// Whether its storages can be [lent](super::loan). It is worked out with its uses.
    takes_loans: bool,
    marker: PhantomData<fn() -> Marker>,
}

impl<F: SystemFn<Marker>, Marker> Function<F, Marker> {
    pub(crate) fn new(function: F) -> Self {
        Self { function, state: Default::default(), takes_loans: false, marker: PhantomData }
    }

    pub(crate) fn access() -> Access {
        let mut uses = Uses::default();
        F::Params::declare(&mut uses);
        uses.access
    }

    pub(crate) fn uses(&mut self) -> Uses {
        let mut uses = Uses::default();
        F::Params::declare(&mut uses);
        self.takes_loans = F::Params::is_built_in(BuiltIn(())) && uses.access.clash("").is_none();
        self.parts(&mut |part| {
            uses.has_commands |= matches!(part, Part::Deferred(_));
            uses.may_spawn |= matches!(&part, Part::Deferred(work) if !work.is_for_view());
            uses.has_events |= matches!(part, Part::Events(_));
        });
        uses
    }

    pub(crate) fn init(&mut self, world: &mut World) {
        F::Params::init(&mut self.state, world);
    }

    /// Runs it as a step of a plan.
    #[inline]
    pub(crate) fn call_in_frame(&mut self, world: FrameWorld<'_>) -> F::Output {
        let scope = Scope::new(world.get(), world.lent());
        // SAFETY: `takes_loans` says so of the parameters, and `call` fetches them once.
        self.call(if self.takes_loans { unsafe { scope.with_storages() } } else { scope })
    }

    #[inline]
    pub(crate) fn call(&mut self, scope: Scope<'_>) -> F::Output {
        self.in_turn(|part| part.before(scope.world));
        let output = self.function.call(fetching(|| F::Params::fetch(&mut self.state, scope)));
        self.in_turn(|part| part.after(scope.world));
        output
    }

    #[inline]
    fn in_turn(&mut self, work: impl Fn(&mut dyn Turn)) {
        F::Params::parts(&mut self.state, &mut |part| {
            if let Part::Turn(part) = part {
                work(part);
            }
        });
    }
}

impl<F: SystemFn<Marker>, Marker> HasParts for Function<F, Marker> {
    #[inline]
    fn parts(&mut self, mut visit: &mut dyn FnMut(Part<'_>)) {
        F::Params::parts(&mut self.state, &mut visit);
    }
}

#[track_caller]
pub(crate) fn run_once<F: SystemFn<Marker>, Marker>(function: F, world: &mut World) -> F::Output {
    let (access, name) = (Function::<F, Marker>::access(), || short_name(type_name::<F>()));
    if access.clash("").is_some() {
        panic!("{}", access.clash(&name()).unwrap_or_default());
    }
    let (mut function, mut panic) = (Function::new(function), HeldPanic::default());
    Editor::new(world).do_maintenance();
    function.init(world);
    if let Some(mistake) = Editor::new(world).entities().registry.mistaken_resource() {
        panic!("`{}` cannot run: {mistake}", name());
    }
    let output = panic.catch(|| {
        let outcome = catch_unwind(AssertUnwindSafe(|| function.call(Scope::new(world, None))));
        outcome.unwrap_or_else(|payload| blame(&name(), &access, world, payload))
    });
    // A spawn that never applied would keep its index for good.
    <dyn HasParts>::apply_all(&mut function, world, &mut panic);
    function.publish(world);
    panic.resume();
    output.expect("only a panic leaves no output")
}
