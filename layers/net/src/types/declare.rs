//! The functions that a type's declaration is passed through.

use std::any::{TypeId, type_name};

use turnstile_ecs::{
    Component, Portable, Relation, World,
    event::Event,
    storage::Declaration,
    world::{AsEvent, AsRelation, AsResource, Resource},
};

use super::{
    Carrier, Role, Side,
    component::{Components, Converted, Itself},
    letters::{InputOps, LetterOps},
    relation::Relations,
    resource::Resources,
};
use crate::{
    inputs::Inputs,
    outbox::{Answered, Asked, Call, Received, has_reader},
    smoothing::{Blend, Interpolate, Smoother},
    wire::fingerprint,
};

/// What is attached to a type that travels.
pub(super) struct Declared {
    pub id: TypeId,
    pub rust_name: &'static str,
    pub role: Role,
    pub fingerprint: fn() -> u32,
    pub carrier: fn() -> Carrier,
    /// Whether the world is ready to receive it, which is how a world meets an event that it never holds.
    pub is_awaited: fn(&World) -> bool,
}

impl Declared {
    fn new<T: 'static>(role: Role, fingerprint: fn() -> u32, carrier: fn() -> Carrier) -> Self {
        Self {
            id: TypeId::of::<T>(),
            rust_name: type_name::<T>(),
            role,
            fingerprint,
            carrier,
            is_awaited: |_| false,
        }
    }
}

pub(super) struct OwnerOnly(pub TypeId);

pub(super) struct SentBy(pub TypeId, pub Side);

pub(super) struct Interpolated(pub TypeId, pub Smoother);

/// The declaration of a component, a resource or a relation that is [`Portable`].
#[diagnostic::on_unimplemented(
    message = "only a component, a resource or a relation can be `replicated`",
    note = "for an event, use `reliable`, `unreliable`, `callable` or `input`"
)]
pub trait Replicable {
    fn replicated(self) -> Self;
}

impl<T: Component + Portable + Send> Replicable for Declaration<T> {
    fn replicated(self) -> Self {
        let carrier = || Carrier::Column(Box::new(Components::<T, Itself>::default()));
        self.attach(Declared::new::<T>(Role::Component, fingerprint::<T>, carrier))
    }
}

impl<T: Resource + Portable> Replicable for Declaration<T, AsResource> {
    fn replicated(self) -> Self {
        let carrier = || Carrier::Column(Box::new(Resources::<T>::default()));
        self.attach(Declared::new::<T>(Role::Resource, fingerprint::<T>, carrier))
    }
}

impl<R: Relation + Portable> Replicable for Declaration<R, AsRelation> {
    fn replicated(self) -> Self {
        let carrier = || Carrier::Column(Box::new(Relations::<R>::default()));
        let layout = || fingerprint::<R>() ^ u32::from(R::MANY_TARGETS);
        self.attach(Declared::new::<R>(Role::Relation, layout, carrier))
    }
}

/// Has a component, a resource or a relation replicated. The type is [`Portable`], and needs a stable
/// name, which `saved` and `name = ".."` each give it.
///
/// | Role | A client gets |
/// |---|---|
/// | Component, in any storage | Each new value, as if by `insert`. An entity is replicated while it is awake, and has such a component or a replicated link |
/// | Resource | It, whatever the client's interest. It is encoded at each tick, and sent if that differs |
/// | Relation | The links whose ends it both sees. `ChildOf` also brings parents that have nothing else, and the order of their children |
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # use turnstile_ecs::prelude::*;
/// use turnstile_net::replicated;
///
/// #[derive(Component, Clone, Serialize, Deserialize)]
/// #[turnstile(saved, with(replicated))]
/// struct Health(u32);
///
/// #[derive(Resource, Clone, Serialize, Deserialize)]
/// #[turnstile(saved, with(replicated))]
/// struct Score(u32);
///
/// # let mut world = World::new();
/// world.declare::<Foreign<String>>(|it| replicated(it.saved("Label")));
/// world.declare_relation::<ChildOf>(replicated);
/// ```
///
/// A state is the resource `State<S>`. On a client it changes as by `set_state`, so `on_exit` and `on_enter`
/// run.
///
/// Any type that a save can hold is carried. Of a value of 16 bytes or more, only the bytes that have changed
/// are sent.
///
/// A disabled component arrives disabled. An entity takes at most 256 KiB. A value beyond that is reported with its
/// entity and type, and the rest is sent.
///
/// A type that a derive declares needs no call on either side. Each side lists the types that its world uses, and the
/// other finds them by name. A `declare` call has to be made on both sides. A client whose names, roles or fields
/// differ from the server's is refused, and both sides get the difference.
///
/// If one side first uses a type in mid-game, replication pauses until the other has it too. That takes two round
/// trips if a derive declares it. Otherwise the other side has 120 ticks in which to declare it.
pub fn replicated<D: Replicable>(declaration: D) -> D {
    declaration.replicated()
}

/// [`replicated`], where a `W` travels in place of the component. A write that leaves the `W` as it
/// was is not sent.
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # use turnstile_ecs::prelude::*;
/// use turnstile_net::replicated_as;
///
/// #[derive(Component, Clone, Serialize, Deserialize)]
/// #[turnstile(saved, with(replicated_as::<_, Centimetres>))]
/// struct Height(f32);
///
/// #[derive(Serialize, Deserialize)]
/// struct Centimetres(i16);
///
/// impl From<&Height> for Centimetres {
///     fn from(height: &Height) -> Self {
///         Self((height.0 * 100.0).round() as i16)
///     }
/// }
///
/// impl From<Centimetres> for Height {
///     fn from(height: Centimetres) -> Self {
///         Self(f32::from(height.0) / 100.0)
///     }
/// }
/// ```
pub fn replicated_as<T, W>(declaration: Declaration<T>) -> Declaration<T>
where
    T: Component + Send,
    W: Portable + for<'a> From<&'a T> + Into<T> + 'static,
{
    let carrier = || Carrier::Column(Box::new(Components::<T, Converted<W>>::default()));
    declaration.attach(Declared::new::<T>(Role::Component, fingerprint::<W>, carrier))
}

/// Has a replicated component sent only to its entity's [`Owner`](crate::Owner), as in
/// `#[turnstile(saved, with(replicated, owner_only))]`.
pub fn owner_only<T: Component>(declaration: Declaration<T>) -> Declaration<T> {
    declaration.attach(OwnerOnly(TypeId::of::<T>()))
}

/// Has a client keep a [`Smoothed`](crate::Smoothed) beside a replicated component, as in
/// `#[turnstile(saved, with(replicated, interpolated))]`.
pub fn interpolated<T: Component + Interpolate>(declaration: Declaration<T>) -> Declaration<T> {
    interpolated_with(declaration, T::interpolate)
}

/// [`interpolated`] for any type, such as another crate's. `blend` does what
/// [`Interpolate::interpolate`] would.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # use turnstile_net::*;
/// # let mut world = World::new();
/// world.declare::<Foreign<f32>>(|it| {
///     let blend = |from: &Foreign<f32>, to: &Foreign<f32>, share| Foreign(from.0 + (to.0 - from.0) * share);
///     interpolated_with(replicated(it.saved("Heat")), blend)
/// });
/// ```
pub fn interpolated_with<T: Component + Clone + Send + Sync>(
    declaration: Declaration<T>,
    blend: fn(&T, &T, f32) -> T,
) -> Declaration<T> {
    declaration.attach(Blend(blend)).attach(Interpolated(TypeId::of::<T>(), Smoother::of::<T>()))
}

/// Lets only the server send an event or make a call, as in `with(reliable, from_server)`. A client that
/// sends it all the same is disconnected.
pub fn from_server<E: Event>(declaration: Declaration<E, AsEvent>) -> Declaration<E, AsEvent> {
    declaration.attach(SentBy(TypeId::of::<E>(), Side::Server))
}

/// Lets only clients send an event or make a call, as in `with(reliable, from_client)`.
pub fn from_client<E: Event>(declaration: Declaration<E, AsEvent>) -> Declaration<E, AsEvent> {
    declaration.attach(SentBy(TypeId::of::<E>(), Side::Client))
}

/// Lets an event be [sent](crate::Outbox::send) to arrive once and in order:
/// `#[derive(Event)] #[turnstile(name = "Chat", with(reliable))]`. It goes in either direction, unless it is
/// also declared [`from_server`] or [`from_client`].
pub fn reliable<E: Event + Portable>(
    declaration: Declaration<E, AsEvent>,
) -> Declaration<E, AsEvent> {
    let carrier = || Carrier::Letter(LetterOps::of_event::<E>());
    let declared = Declared::new::<E>(Role::Reliable, fingerprint::<E>, carrier);
    declaration.attach(Declared { is_awaited: has_reader::<Received<E>>, ..declared })
}

/// As [`reliable`], but the event arrives at most once, in any order. It delays no reliable one,
/// unless it is too large for a packet or for half of the budget.
pub fn unreliable<E: Event + Portable>(
    declaration: Declaration<E, AsEvent>,
) -> Declaration<E, AsEvent> {
    let carrier = || Carrier::Letter(LetterOps::of_event::<E>());
    let declared = Declared::new::<E>(Role::Unreliable, fingerprint::<E>, carrier);
    declaration.attach(Declared { is_awaited: has_reader::<Received<E>>, ..declared })
}

/// Lets a [`Call`] be [made](crate::Outbox::call) in either direction:
/// `#[derive(Event)] #[turnstile(name = "Buy", with(callable))]`.
pub fn callable<C: Call>(declaration: Declaration<C, AsEvent>) -> Declaration<C, AsEvent> {
    let carrier = || Carrier::Letter(LetterOps::of_call::<C>());
    let layout = || fingerprint::<C>() ^ fingerprint::<C::Reply>().rotate_left(1);
    let is_awaited = |it: &World| has_reader::<Asked<C>>(it) || has_reader::<Answered<C>>(it);
    declaration.attach(Declared { is_awaited, ..Declared::new::<C>(Role::Call, layout, carrier) })
}

/// Makes a type the game's one input, which clients [predict](crate::Client::predict) with and
/// systems find in [`Inputs`](crate::Inputs):
/// `#[derive(Event)] #[turnstile(name = "Steer", with(input))]`.
pub fn input<I: Event + Portable>(declaration: Declaration<I, AsEvent>) -> Declaration<I, AsEvent> {
    let carrier = || Carrier::Input(InputOps::of::<I>());
    let declared = Declared::new::<I>(Role::Input, fingerprint::<I>, carrier);
    let declared = Declared { is_awaited: World::has_value::<Inputs<I>>, ..declared };
    declaration.attach(declared).attach(Inputs::<I>::RECORDED)
}
