//! Systems that first draw tickets, and then process their data.

use std::{any::type_name, marker::PhantomData};

use shred::{Read, Resource, World, Write};
use turnstile_dispatcher::internal::{
    Access, Flow, FrameWorld, TwoStage, Work, fetching, short_name,
};

use super::{Param, custom::Uses};
use crate::{
    entity::Entities,
    storage::{Component, ReadStorage, WriteStorage},
};

/// Makes a system that chooses its data anew each frame.
///
/// Stage one, `ask`, says which data it wants, and gets its tickets at once. Stage two, `process`,
/// receives the guards when the tickets are due. In a frame in which it asks for less, other systems
/// do not wait for it.
///
/// Stage one runs on the dispatching thread, before any system of that dispatch or stage.
///
/// Stage one cannot look at the world. It can ask for `read`, `write`, `read_resource`, `write_resource` and
/// `entities`, alone, in tuples and in `Option`s, but not for a resource that is not `Send`. For its
/// order, the system counts as using all that it could ask for.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// let mut frame = 0;
/// let heal_every_other_frame = two_stage(
///     move |w| {
///         frame += 1;
///         (frame % 2 == 0).then(|| w.write::<Hp>())
///     },
///     |hp| {
///         if let Some(mut hp) = hp {
///             (&mut hp).join().for_each(|hp| hp.0 += 1);
///         }
///     },
/// );
///
/// let mut world = World::new();
/// let patient = world.spawn(Hp(0));
/// let mut dispatcher = DispatcherBuilder::new().with_two_stage(heal_every_other_frame, "heal", &[]).build();
/// (0..6).for_each(|_| dispatcher.dispatch(&world));
/// assert_eq!(world.read_storage::<Hp>().get(patient).unwrap().0, 3);
/// ```
///
/// ```rust
/// use turnstile_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// let mut frame = 0;
/// let heal = two_stage(
///     move |desk| {
///         frame += 1;
///         (frame % 10 == 0).then(|| desk.write::<Health>())
///     },
///     |healths| {
///         if let Some(mut healths) = healths {
///             (&mut healths).join().for_each(|health| health.0 += 1);
///         }
///     },
/// );
///
/// let mut world = World::new();
/// let patient = world.spawn(Health(0));
/// let mut schedule = Schedule::builder().add(Stage::Update, heal.label("heal")).build().unwrap();
/// for _ in 0..30 {
///     schedule.run(&mut world).unwrap();
/// }
/// assert_eq!(world.read_storage::<Health>().get(patient).unwrap().0, 3);
/// ```
pub fn two_stage<R, A, P>(ask: A, process: P) -> TwoStageSystem<R, A, P>
where
    R: Request,
    A: FnMut(&Desk) -> R,
    P: FnMut(R::Data<'_>),
{
    TwoStageSystem { ask, process, request: None, uses: Uses::default() }
}

/// The result of [`two_stage`], for a dispatcher or a schedule.
pub struct TwoStageSystem<R, A, P> {
    ask: A,
    process: P,
    request: Option<R>,
    /// Kept, so that a frame allocates nothing.
    uses: Uses,
}

impl<R: Request, A: FnMut(&Desk) -> R, P: FnMut(R::Data<'_>)> Work for TwoStageSystem<R, A, P> {
    fn setup(&mut self, world: &mut World) {
        R::init(world);
    }

    fn ask(&mut self, access: &mut Access) {
        let request = self.request.insert((self.ask)(&Desk(())));
        std::mem::swap(access, &mut self.uses.access);
        request.claim(&mut self.uses);
        std::mem::swap(access, &mut self.uses.access);
    }

    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        if let Some(request) = self.request.take() {
            (self.process)(fetching(|| request.fetch(world.get())));
        }
        Flow::Continue
    }
}

impl<R: Request, A: FnMut(&Desk) -> R, P: FnMut(R::Data<'_>)> TwoStage for TwoStageSystem<R, A, P> {
    fn widest_access(&self) -> Access {
        R::widest_access()
    }

    fn name(&self) -> String {
        format!("two_stage({})", short_name(type_name::<P>()))
    }
}

/// Where stage one asks for data.
pub struct Desk(());

impl Desk {
    /// Asks to read a storage.
    pub fn read<T: Component>(&self) -> Ask<ReadStorage<'static, T>> {
        Ask(PhantomData)
    }

    /// Asks to write a storage.
    pub fn write<T: Component>(&self) -> Ask<WriteStorage<'static, T>> {
        Ask(PhantomData)
    }

    /// Asks for the entities.
    pub fn entities(&self) -> Ask<Entities<'static>> {
        Ask(PhantomData)
    }

    /// Asks to read a resource, which starts as its default.
    pub fn read_resource<R: Resource + Default>(&self) -> Ask<Read<'static, R>> {
        Ask(PhantomData)
    }

    /// Asks to write a resource, which starts as its default.
    pub fn write_resource<R: Resource + Default>(&self) -> Ask<Write<'static, R>> {
        Ask(PhantomData)
    }

    /// Asks for any other storage or resource parameter, such as `ReadExpect<R>`.
    pub fn ask<P: Param<State = ()>>(&self) -> Ask<P> {
        Ask(PhantomData)
    }
}

/// A request for one piece of data. It counts only if stage one returns it.
#[must_use = "return it from stage one, or no ticket is drawn"]
pub struct Ask<P>(PhantomData<fn() -> P>);

/// What stage one returns: an [`Ask`], or an `Option` or a tuple of requests.
#[diagnostic::on_unimplemented(
    message = "stage one cannot return `{Self}`",
    note = "return what `w.read()`, `w.write()` and the like give, alone, in an `Option` or in a tuple"
)]
pub trait Request {
    /// What stage two receives: the same shape, with a guard for each [`Ask`].
    type Data<'w>;

    #[doc(hidden)]
    fn widest_access() -> Access;

    #[doc(hidden)]
    fn declare(uses: &mut Uses);

    #[doc(hidden)]
    fn init(world: &mut World);

    #[doc(hidden)]
    fn claim(&self, uses: &mut Uses);

    #[doc(hidden)]
    fn fetch(self, world: &World) -> Self::Data<'_>;
}

impl<P: Param<State = ()>> Request for Ask<P> {
    type Data<'w> = P::Item<'w>;

    fn widest_access() -> Access {
        let mut uses = Uses::default();
        P::declare(&mut uses);
        uses.access
    }

    fn declare(uses: &mut Uses) {
        P::declare(uses);
    }

    fn init(world: &mut World) {
        P::init(&mut (), world);
    }

    fn claim(&self, uses: &mut Uses) {
        P::declare(uses);
    }

    fn fetch(self, world: &World) -> P::Item<'_> {
        // A box of nothing is no allocation.
        P::fetch(Box::leak(Box::new(())), super::Scope::new(world, None))
    }
}

impl<R: Request> Request for Option<R> {
    type Data<'w> = Option<R::Data<'w>>;

    fn widest_access() -> Access {
        R::widest_access()
    }

    fn declare(uses: &mut Uses) {
        R::declare(uses);
    }

    fn init(world: &mut World) {
        R::init(world);
    }

    fn claim(&self, uses: &mut Uses) {
        if let Some(request) = self {
            request.claim(uses);
        }
    }

    fn fetch(self, world: &World) -> Self::Data<'_> {
        self.map(|request| request.fetch(world))
    }
}

macro_rules! tuple_requests {
    () => {};
    (@impl $($request:ident)+) => {
        #[allow(non_snake_case)]
        impl<$($request: Request),+> Request for ($($request,)+) {
            type Data<'w> = ($($request::Data<'w>,)+);

            fn widest_access() -> Access {
                let mut access = Access::default();
                $(access.cover(&$request::widest_access());)+
                access
            }

            fn declare(uses: &mut Uses) {
                $($request::declare(uses);)+
            }

            fn init(world: &mut World) {
                $($request::init(world);)+
            }

            fn claim(&self, uses: &mut Uses) {
                let ($($request,)+) = self;
                $($request.claim(uses);)+
            }

            fn fetch(self, world: &World) -> Self::Data<'_> {
                let ($($request,)+) = self;
                ($($request.fetch(world),)+)
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        tuple_requests!(@impl $first $($rest)*);
        tuple_requests!($($rest)*);
    };
}

tuple_requests!(A B C D E F G H I J K L M N O P);
