//! Events and calls, as a game sends and gets them.

use std::{
    any::{Any, TypeId, type_name},
    fmt,
    marker::PhantomData,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use turnstile_ecs::{
    OutputResource, Portable, World,
    event::{Event, Events},
    schedule::add_declaration_check,
    shrev::EventChannel,
    snapshot::FrameInput,
    system::{
        Param, Read,
        custom::{Scope, Uses},
    },
    world::WorldOps,
};

use crate::{components::ClientId, types::missing_declarations, wire::message};

/// The other side of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Peer {
    /// The server, as a client sees it.
    Server,
    /// A client, as the server sees it.
    Client(ClientId),
}

/// Who gets an event. A client reaches only the server, and a server only the clients that have joined.
///
/// A host is both. `Server` is what its player sends, and so is `All` for an event that is declared
/// [`from_client`](crate::from_client). The rest is what its server sends, to [`ClientId::HOST`] too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum To {
    /// The server.
    Server,
    /// One client.
    Client(ClientId),
    /// These clients.
    Clients(Vec<ClientId>),
    /// Every peer.
    All,
    /// Every peer but one client.
    AllBut(ClientId),
}

impl To {
    pub(crate) fn includes(&self, peer: Peer) -> bool {
        match (self, peer) {
            (Self::All, _) | (Self::Server, Peer::Server) => true,
            (Self::Client(one), Peer::Client(id)) => *one == id,
            (Self::Clients(some), Peer::Client(id)) => some.contains(&id),
            (Self::AllBut(one), _) => peer != Peer::Client(*one),
            _ => false,
        }
    }
}

impl From<Peer> for To {
    fn from(peer: Peer) -> Self {
        match peer {
            Peer::Server => Self::Server,
            Peer::Client(id) => Self::Client(id),
        }
    }
}

/// The event by which a peer's `E` arrives.
///
/// It is sent with `world.send_event`. But if the world has a shrev `EventChannel` of this type, as
/// a game with a specs `Dispatcher` should, it is written there. So are [`Asked`] and [`Answered`].
///
/// With neither a channel nor a reader, it is dropped within 32 ticks.
///
/// A schedule that reads it, or an [`Asked`], says when it is set up if the type has not been declared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Received<E> {
    /// Who sent it.
    pub sender: Peer,
    /// What was sent, with its handles mapped.
    pub event: E,
}

/// A request that is answered. Declare it with [`callable`](crate::callable).
pub trait Call: Portable + Event {
    /// What the answer is.
    type Reply: Portable + Event;
}

/// Tells one side's calls apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId(pub(crate) u64);

/// The event by which a call arrives. Answer it with [`Outbox::reply`], now or later.
#[derive(Clone, Debug, PartialEq)]
pub struct Asked<C> {
    /// Who made the call.
    pub sender: Peer,
    /// What was asked, with its handles mapped.
    pub request: C,
    pub(crate) id: CallId,
    /// When the caller's connection began. One that returns may use the same ids again.
    pub(crate) connection: u64,
}

/// The event by which a call ends. Each call has exactly one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answered<C: Call> {
    /// Who was called.
    pub sender: Peer,
    /// What [`Outbox::call`] returned.
    pub id: CallId,
    /// The answer, or why there is none.
    pub reply: Result<C::Reply, CallError>,
}

/// Why a call has no reply. The other side may have acted on it all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallError {
    /// None came in time.
    TimedOut,
    /// The peer is not connected.
    Disconnected,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TimedOut => "the call got no reply in time",
            Self::Disconnected => "the peer that was called is not connected",
        })
    }
}

impl std::error::Error for CallError {}

pub(crate) struct Letter {
    pub to: To,
    /// An event, a request or a reply.
    pub kind: u8,
    /// The type that was declared, which for a reply is the request's.
    pub subject: (TypeId, &'static str),
    pub call: CallId,
    pub timeout: u32,
    /// The only connection that a reply is for.
    pub connection: Option<u64>,
    pub value: Box<dyn Any + Send + Sync>,
}

/// The resource through which systems send events and make calls, read-only systems too. They leave at
/// the next `send`.
///
/// Prefer a [`Sender`] in a function system. With that, a type that has not been declared is reported when
/// the schedule is set up. Here it is a [`SendError`](crate::SendError) when it is sent.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use turnstile_ecs::prelude::*;
/// use turnstile_net::*;
///
/// #[derive(Event, Portable)]
/// #[turnstile(name = "Waved", with(reliable))]
/// struct Waved(Entity);
///
/// #[derive(Event, Serialize, Deserialize)]
/// #[turnstile(name = "Buy", with(callable))]
/// struct Buy(u32);
///
/// impl Call for Buy {
///     type Reply = bool;
/// }
///
/// fn serve(waves: EventReader<Received<Waved>>, orders: EventReader<Asked<Buy>>, mut outbox: Write<Outbox>) {
///     for wave in &waves {
///         outbox.send(To::All, Waved(wave.event.0));
///     }
///     for order in &orders {
///         outbox.reply(order, order.request.0 < 100); // The caller gets an `Answered<Buy>`.
///     }
/// }
/// ```
///
/// - An event waits until the client has acknowledged the entities that it names, and later reliable ones
///   wait behind it. One that has just been deleted arrives as the handle that its replica had.
/// - A reliable event always arrives, with [`NOBODY`](crate::NOBODY) for an entity that the receiver cannot
///   have. The server drops an unreliable one that names such an entity.
/// - A client that ignores its budget can send 18 kB in a tick. Passed on as reliable events, that can end
///   the others' connections with `Backlog`, so limit what you pass on for each sender.
#[derive(Default)]
pub struct Outbox {
    /// The lock lets one system have several [`Sender`]s. It is never contended.
    letters: Mutex<Vec<Letter>>,
    /// The types that systems have a [`Sender`] for.
    pub(crate) announced: Vec<(TypeId, &'static str)>,
    calls: AtomicU64,
    /// How many events have arrived in shrev's channels, which do not tell when they are read.
    pub(crate) channel_writes: u64,
}

impl Outbox {
    /// Sends an event that is declared [`reliable`](crate::reliable) or [`unreliable`](crate::unreliable).
    pub fn send<E: Portable + Event>(&mut self, to: To, event: E) {
        self.post_event(to, event);
    }

    /// Makes a call, which ends with an [`Answered`] within `timeout_ticks`.
    pub fn call<C: Call>(&mut self, peer: Peer, request: C, timeout_ticks: u32) -> CallId {
        self.post_request(peer, request, timeout_ticks)
    }

    /// Answers a call. Only the first answer counts. It is dropped if the client has connected again.
    pub fn reply<C: Call>(&mut self, asked: &Asked<C>, reply: C::Reply) {
        self.post_reply(asked, reply);
    }

    fn post_event<E: Portable + Event>(&self, to: To, event: E) {
        self.post::<E>(to, message::EVENT, (CallId(0), 0, None), Box::new(event));
    }

    fn post_request<C: Call>(&self, peer: Peer, request: C, timeout_ticks: u32) -> CallId {
        let id = CallId(self.calls.fetch_add(1, Relaxed) + 1);
        self.post::<C>(peer.into(), message::REQUEST, (id, timeout_ticks, None), Box::new(request));
        id
    }

    fn post_reply<C: Call>(&self, asked: &Asked<C>, reply: C::Reply) {
        let call = (asked.id, 0, Some(asked.connection));
        self.post::<C>(asked.sender.into(), message::REPLY, call, Box::new(reply));
    }

    fn post<T: Any>(
        &self,
        to: To,
        kind: u8,
        (call, timeout, connection): (CallId, u32, Option<u64>),
        value: Box<dyn Any + Send + Sync>,
    ) {
        let subject = (TypeId::of::<T>(), type_name::<T>());
        self.letters().push(Letter { to, kind, subject, call, timeout, connection, value });
    }

    pub(crate) fn letters(&self) -> MutexGuard<'_, Vec<Letter>> {
        self.letters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn take_letters(world: &World) -> Vec<Letter> {
        std::mem::take(&mut world.fetch::<Self>().letters())
    }

    pub(crate) fn register(world: &mut World) {
        world.entry().or_insert_with(Self::default);
        // Nobody sends the letters of a world in which frames are replayed.
        let clear = FrameInput::new(|_| {
            |copy: &mut World| copy.try_fetch::<Self>().iter().for_each(|it| it.letters().clear())
        });
        world.declare_resource::<Self>(|it| it.outside_simulation().attach(clear));
        add_declaration_check(world, missing_declarations);
    }
}

impl OutputResource for Outbox {}

impl fmt::Debug for Outbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outbox").field("waiting", &self.letters().len()).finish()
    }
}

/// A system parameter that sends events or makes calls of one type, through the [`Outbox`].
///
/// The schedule learns of the type when it is set up, and reports it then if it has not been declared. A system
/// may have several, whose events leave in the order in which it sends them.
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # use turnstile_ecs::prelude::*;
/// # use turnstile_net::*;
/// #[derive(Event, Serialize, Deserialize)]
/// #[turnstile(name = "Gong", with(reliable, from_server))]
/// struct Gong;
///
/// fn ring(mut gongs: Sender<Gong>) {
///     gongs.send(To::All, Gong);
/// }
/// ```
pub struct Sender<'a, E> {
    outbox: Read<'a, Outbox>,
    event: PhantomData<fn(E)>,
}

impl<E: Portable + Event> Sender<'_, E> {
    /// [`Outbox::send`].
    pub fn send(&mut self, to: To, event: E) {
        self.outbox.post_event(to, event);
    }
}

impl<C: Call> Sender<'_, C> {
    /// [`Outbox::call`].
    pub fn call(&mut self, peer: Peer, request: C, timeout_ticks: u32) -> CallId {
        self.outbox.post_request(peer, request, timeout_ticks)
    }

    /// [`Outbox::reply`].
    pub fn reply(&mut self, asked: &Asked<C>, reply: C::Reply) {
        self.outbox.post_reply(asked, reply);
    }
}

/// Keeps the letters of systems in one order.
struct Sending;

impl<E: Portable + Event> Param for Sender<'_, E> {
    type State = ();
    type Item<'w> = Sender<'w, E>;

    fn declare(uses: &mut Uses) {
        uses.read::<Outbox>();
        uses.take_turns::<Sending>();
    }

    fn fetch<'w>(state: &'w mut (), scope: Scope<'w>) -> Sender<'w, E> {
        Sender { outbox: <Read<Outbox> as Param>::fetch(state, scope), event: PhantomData }
    }

    fn init((): &mut (), world: &mut World) {
        if !world.has_value::<Outbox>() {
            Outbox::register(world);
        }
        let (mut outbox, subject) =
            (world.fetch_mut::<Outbox>(), (TypeId::of::<E>(), type_name::<E>()));
        if !outbox.announced.contains(&subject) {
            outbox.announced.push(subject);
        }
    }
}

impl<E> fmt::Debug for Sender<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outbox.fmt(f)
    }
}

/// Declares an event that comes from the network. A replay of a frame in another world gets those that the frame did.
pub(crate) fn declare_arrivals<E: Event>(world: &mut World, copy: fn(&E) -> Option<E>) {
    let input = FrameInput::new(move |world| {
        let log = world.try_fetch::<Events<E>>();
        let arrivals = Vec::from_iter(log.iter().flat_map(|log| log.iter()).filter_map(copy));
        move |other: &mut World| {
            arrivals.iter().filter_map(copy).for_each(|it| other.send_event(it))
        }
    });
    world.declare_event::<E>(|it| it.outside_simulation().attach(input));
}

pub(crate) fn has_reader<E: Event>(world: &World) -> bool {
    world.has_value::<Events<E>>() || world.has_value::<EventChannel<E>>()
}

pub(crate) fn deliver<E: Event>(world: &mut World, event: E) {
    let Some(channel) = world.get_mut::<EventChannel<E>>() else { return world.send_event(event) };
    channel.single_write(event);
    world.fetch_mut::<Outbox>().channel_writes += 1;
}
