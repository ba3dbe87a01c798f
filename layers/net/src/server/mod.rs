//! The server, which has the authority over the world.

mod capture;
mod characters;
mod connection;
mod draft;
mod edits;
mod family;
mod grants;
mod host;
mod incoming;
mod inputs;
mod interest;
mod mail;
#[cfg(feature = "scene")]
mod near;
mod notice;
mod records;
mod shadow;
mod tick;
mod view;

use std::{
    any::{TypeId, type_name},
    collections::BTreeMap,
    fmt,
    mem::take,
};

use rustc_hash::FxHashMap;
use turnstile_ecs::{event::Events, prelude::*, rayon::iter::IntoParallelRefMutIterator};

use self::{
    capture::Capture,
    characters::Spawn,
    connection::Connection,
    host::Host,
    incoming::{Incoming, Validator},
    inputs::Guess,
    interest::Audiences,
    mail::Addressed,
    records::Sources,
    shadow::Shadow,
};
pub use self::{
    characters::Characters,
    interest::Interest,
    notice::{Notice, Refusal},
    tick::{Offline, ServerTransport},
};
use crate::{
    components::{self, ClientId},
    inputs::Inputs,
    limits::{FAREWELL_TICKS, MAX_BUDGET, MIN_BUDGET},
    link::Traffic,
    outbox::{Outbox, Peer, declare_arrivals, deliver, has_reader},
    past::{self, Viewpoints},
    reason::Reason,
    types::{Calls, Schema},
    wire::EPOCH,
};

/// Threads pay from about this many bytes in a tick, with each client counted as [`CLIENT_COST`] more.
const PARALLEL_BYTES: usize = 200_000;
const CLIENT_COST: usize = 500;

/// How a [`Server`] starts. Change the fields of the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The bytes that each client may be sent in a tick: 8,192. See [`Server::set_budget`].
    pub budget: usize,
    /// What a new client sees: everything.
    pub interest: Interest,
    /// For how many ticks a client may be silent, or take over its handshake: 600.
    pub timeout_ticks: u32,
    /// The number of the first tick: 0.
    pub first_tick: u32,
    /// How many ticks back [`Past`](crate::Past) looks at most, whatever a client claims: 32.
    pub max_rewind_ticks: u32,
    /// Whether each of the [`Characters`] is kept dormant while its player is away, and awake otherwise: `false`.
    /// That includes the characters of a save whose players have not joined yet.
    pub hides_absent_players: bool,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            budget: 8192,
            interest: Interest::All,
            timeout_ticks: 600,
            first_tick: 0,
            max_rewind_ticks: 32,
            hides_absent_players: false,
        }
    }
}

/// Replicates one world to many clients. It takes and gives bytes, and knows no socket and no clock.
///
/// Call [`serve`](Self::serve) once in each tick, or [`play`](Self::play) if the host plays too. A loop of your
/// own can take the same steps: [`receive`](Self::receive) every packet that has come,
/// [`update`](Self::update), run the game, and [`send`](Self::send). A method that names a client that is not
/// connected does nothing.
///
/// Its world may be saved, loaded and restored while clients are connected. To them a restore is one more change,
/// but frames that are run again send their events again. After a load in place, they get every entity anew.
///
/// Here both sides take the steps one by one, and a player walks over a bad link:
///
/// ```rust
/// use serde::{Deserialize, Serialize};
/// use turnstile_ecs::prelude::*;
/// use turnstile_net::{Client, ClientId, Inputs, Owner, Server, SimulatedLink, input, replicated};
///
/// #[derive(Component, Clone, Serialize, Deserialize)]
/// #[turnstile(saved, with(replicated))]
/// struct Position(i32);
///
/// #[derive(Serialize, Deserialize)]
/// struct Steer(i8);
///
/// // One system serves both sides, since on a client only its own entities have an `Owner`.
/// fn walk(inputs: Read<Inputs<Steer>>, owners: ReadStorage<Owner>, mut positions: WriteStorage<Position>) {
///     for (owner, position) in (&owners, &mut positions).join() {
///         position.0 += inputs.get(owner.0).map_or(0, |steer| steer.0.into());
///     }
/// }
///
/// // Both sides must know the same types from the start.
/// fn new_world() -> World {
///     let mut world = World::new();
///     world.register::<Position>();
///     world.declare_event::<Steer>(|it| input(it.stable_name("Steer")));
///     world
/// }
///
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let (mut world, mut view, me) = (new_world(), new_world(), ClientId(1));
///     let mut server = Server::new(&mut world, Default::default());
///     let mut client = Client::new(&mut view, Default::default());
///     let mut link = SimulatedLink::new(7);
///     link.conditions.loss = 0.2;
///     server.connect(me);
///     world.spawn((Position(0), Owner(me)));
///
///     for _tick in 0..40 {
///         server.update(&mut world);
///         world.run(walk);
///         server.send(&mut world, |_, packet| link.send(packet));
///
///         link.tick(|packet| client.receive(packet));
///         client.update(&mut view);
///         client.predict(&mut view, || Steer(1), |view| view.run(walk))?;
///         client.send(&mut view, |packet| server.receive(me, packet));
///     }
///
///     let position = |world: &World| world.read_storage::<Position>().join().next().unwrap().0;
///     assert!(position(&view) > position(&world)); // The client runs ahead.
///     Ok(())
/// }
/// ```
///
/// # Costs
///
/// It keeps one encoded copy of all that is replicated. Journals say which words to look at, a
/// `WatchedStorage` which rows, and comparing bytes says what has changed. Each change is encoded once. A
/// client gets, for each entity, the values that have changed since the last record that it acknowledged.
///
/// | What | Cost |
/// |---|---|
/// | A tick, for all clients | Encoding each written row, or each word of 64 that was borrowed mutably if the storage is not watched. Encoding each resource |
/// | A tick, for each client | An AND for each changed word in its view, and a copy for each changed entity there. From about 200 kB a tick, clients are served on all threads |
/// | A spawn, a deletion, a new `Room` or `Owner` | A look at its word, for each client |
/// | A value that holds handles | A second encoding, and a third for each client that does not see them all. Its entity is sent whole when one of them enters or leaves the view |
/// | `Interest::Near` | A query of the index for each client and tick, and a step for each entity that it finds and for each of its children |
/// | A hierarchy, under any other interest but `All` | For each client, a walk of the trees in its view, when a link or a `Room` has changed |
/// | A budget that is short | A pass over the entities that wait, or if they are very many, one for each quarter of them |
/// | The server's memory | 32 bytes for each value of up to 22, in pages of 64. A value of 16 or more that has changed takes 4 more for each byte. For each client, 24 for each entity in view, and about 70 for each word of the world |
/// | On the wire | 10 to 20 bytes for each packet, and 25 more at most under UDP. Usually 1 or 2 for each changed entity, beside its values |
/// | An idle world | One keep-alive each way in each tick |
/// | Prediction | A snapshot of the client's changed words for each tick, and a replay of a round trip's ticks for each correction |
///
/// The ceiling lies in the changes that are delivered: the clients, times the changes in each one's view.
/// More cores share the writing of packets, but not the reading of acknowledgements. Narrow the interest
/// or lower the budgets first, since both cut time and bytes alike.
///
/// # Several servers
///
/// A world has one server. This layer does not join servers, but its parts suffice to split a larger world:
///
/// 1. Cut the world into cells, and give each server some. An entity is simulated by the server of its cell.
/// 2. Each server is a `Client` of each neighbour, in a second `World`, with the strip along their border
///    as its interest. So it can read what is just across, and sends events for what it does there.
/// 3. To hand an entity over, make a call with its components, and delete it on the reply. Give it an id
///    of your own, since handles belong to one world. Hand over some way past the border, so that it does
///    not go to and fro.
/// 4. A player near a border connects to both servers, with a `Client` and a `World` for each.
///
/// A crowd in one cell is still one server's work.
///
/// # Panics
/// `new`, `update` and `send` panic if the world declares a type for the network that has no stable name.
pub struct Server {
    config: ServerConfig,
    now: u64,
    schema: Schema,
    capture: Capture,
    shadow: Shadow,
    audiences: Audiences,
    clients: BTreeMap<ClientId, Box<Connection>>,
    calls: Calls,
    validators: FxHashMap<usize, Validator>,
    guess: Option<Guess>,
    spawn: Option<Spawn>,
    host: Option<Host>,
    notices: Vec<Notice>,
    /// The notices of ticks that have failed.
    unreturned: Vec<Notice>,
}

impl Server {
    /// A server for this world, which all its other methods must be given.
    pub fn new(world: &mut World, config: ServerConfig) -> Self {
        components::register(world);
        Capture::register(world);
        #[cfg(feature = "scene")]
        world.register::<turnstile_scene::Bounds>();
        Outbox::register(world);
        Viewpoints::register(world, config.max_rewind_ticks);
        declare_arrivals(world, |notice: &Notice| Some(notice.clone()));
        let (schema, capture, shadow, audiences, clients, calls, validators, notices) =
            Default::default();
        let now = EPOCH + u64::from(config.first_tick);
        let mut server = Self {
            config,
            now,
            schema,
            capture,
            shadow,
            audiences,
            clients,
            calls,
            validators,
            guess: None,
            spawn: None,
            host: None,
            unreturned: Vec::new(),
            notices,
        };
        server.schema.refresh(world);
        server
    }

    /// The tick that the next `send` ends. It wraps.
    pub fn tick(&self) -> u32 {
        self.now as u32
    }

    /// Begins a connection, in place of any with this id. The transport must not pass on the packets
    /// of an earlier one.
    pub fn connect(&mut self, client: ClientId) {
        let budget = self.config.budget.clamp(MIN_BUDGET, MAX_BUDGET);
        let mut connection =
            Box::new(Connection::new(client, self.config.interest.clone(), budget, self.now));
        if client == ClientId::HOST {
            connection.end(Reason::Closed("that id is the host's".into()));
            connection.is_reported = true;
        }
        if let Some(mut old) = self.clients.insert(client, connection) {
            old.end(Reason::Closed("the client has connected again".into()));
            report_end(&mut old, &mut self.notices);
        }
    }

    /// Ends a connection. The next few `send`s tell the client why.
    pub fn disconnect(&mut self, client: ClientId, why: &str) {
        if let Some(connection) = self.connection(client) {
            connection.end(Reason::Closed(why.into()));
        }
    }

    /// Whether `send` still has packets for a client, as it does for a while after the connection's end.
    /// Once it has none, the transport can let go.
    pub fn is_in_touch(&self, client: ClientId) -> bool {
        self.clients.contains_key(&client)
    }

    /// The clients that have joined and not left, in order. A host who plays is the last.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.clients
            .values()
            .filter(|it| it.is_playing())
            .map(|it| it.id)
            .chain(self.host.iter().map(|_| ClientId::HOST))
    }

    fn connection(&mut self, client: ClientId) -> Option<&mut Connection> {
        self.clients.get_mut(&client).map(|it| &mut **it).filter(|it| it.ending.is_none())
    }

    /// Has `spawn` make a character for each player who joins, and gives that an [`Owner`](crate::Owner).
    ///
    /// A player who comes back under the same id gets the same character, if it is still alive. That holds
    /// across a save and a load too. If the world is loaded or restored from before a player joined, that player gets
    /// a new one. See [`Characters`].
    pub fn on_new_player(
        &mut self,
        spawn: impl FnMut(&mut World, ClientId) -> Entity + Send + Sync + 'static,
    ) {
        self.spawn = Some(Box::new(spawn));
    }

    /// Chooses what stands in for an input that is late, given the client's last one. After 30 ticks,
    /// nothing does.
    ///
    /// By default an input is repeated if it came twice in a row, as when a key is held. So a player walks on
    /// through a hiccup, and a single shot is not fired again. An input that changes in every tick, as with a
    /// mouse, needs a guess such as `|last: Steer| Some(Steer { fires: false, ..last })`.
    pub fn guess_inputs<I: Send + Sync + 'static>(
        &mut self,
        mut guess: impl FnMut(I) -> Option<I> + Send + Sync + 'static,
    ) {
        self.guess = Some(Box::new(move |world, client| {
            let Some(mut inputs) = world.try_fetch_mut::<Inputs<I>>() else {
                panic!(
                    "`guess_inputs` was given a `{}`, which is not the game's input",
                    type_name::<I>()
                )
            };
            let guessed = inputs.by_client.remove(&client).and_then(&mut guess);
            inputs.by_client.extend(guessed.map(|it| (client, it)));
        }));
    }

    /// Chooses what a client sees, from the next `send` on.
    pub fn set_interest(&mut self, client: ClientId, interest: Interest) {
        if let Some(connection) = self.connection(client) {
            connection.filter.set(interest);
        }
    }

    /// Limits the bytes of a client's packets in each tick, to between 256 and 1 MiB.
    /// [`Priority`](crate::Priority) decides what has to wait.
    ///
    /// The budget also spreads out a late client's first view. When it is short, an entity's claim is its
    /// priority times the ticks since it was last sent, so none starves. Events and entities each have a right
    /// to half.
    pub fn set_budget(&mut self, client: ClientId, bytes: usize) {
        if let Some(connection) = self.connection(client) {
            connection.budget = bytes.clamp(MIN_BUDGET, MAX_BUDGET);
        }
    }

    /// Hands an entity's `T` to a client, and takes it from any other. What that client's game writes to
    /// it then comes here, and goes on to the others. A write by the server overrules the client's.
    ///
    /// The grant ends with the connection, and when the entity is no longer replicated.
    ///
    /// The holder cannot remove or toggle it. Without a grant, a client's write is undone in its next
    /// `update`.
    ///
    /// # Panics
    /// If `T` is not replicated.
    #[track_caller]
    pub fn grant<T: Component>(&mut self, entity: Entity, client: ClientId) {
        let (number, now) = (self.number::<T>(), self.now);
        for connection in self.clients.values_mut() {
            match connection.id == client {
                true => connection.grants.give(entity, number, now),
                false => connection.grants.take_back(entity, number, now),
            }
        }
    }

    /// Takes an entity's `T` back from whichever client has it.
    ///
    /// # Panics
    /// If `T` is not replicated.
    #[track_caller]
    pub fn revoke<T: Component>(&mut self, entity: Entity) {
        let (number, now) = (self.number::<T>(), self.now);
        self.clients.values_mut().for_each(|it| it.grants.take_back(entity, number, now));
    }

    /// Has each granted write of a `T` checked before it is made, in place of any earlier check.
    ///
    /// # Panics
    /// If `T` is not replicated.
    #[track_caller]
    pub fn validate<T: Component>(
        &mut self,
        mut is_valid: impl FnMut(&World, ClientId, Entity, &T) -> bool + Send + Sync + 'static,
    ) {
        let validator: Validator = Box::new(move |world, client, entity, value| {
            value.downcast_ref().is_some_and(|value| is_valid(world, client, entity, value))
        });
        self.validators.insert(self.number::<T>(), validator);
    }

    #[track_caller]
    fn number<T: Component>(&self) -> usize {
        let Some(number) = self.schema.component(TypeId::of::<T>()) else {
            panic!(
                "the server does not replicate `{}`. Give it `#[turnstile(saved, with(replicated))]`, \
                 and register it before the server's last `new`, `update` or `send`",
                type_name::<T>()
            )
        };
        number
    }

    /// A client's round trip, loss and bytes.
    pub fn traffic(&self, client: ClientId) -> Option<Traffic> {
        self.clients.get(&client).map(|it| self.schema.traffic(&it.link))
    }

    /// Whether a client has acknowledged all that it should see, as of the last `send`. It looks at
    /// every entity in view. A host who plays always has.
    pub fn is_caught_up(&self, client: ClientId) -> bool {
        if client == ClientId::HOST {
            return self.host.is_some();
        }
        self.clients
            .get(&client)
            .is_some_and(|it| it.is_playing() && it.is_caught_up((&self.schema, &self.shadow)))
    }

    /// Takes a packet. One that breaks the protocol or a limit ends that client's connection.
    pub fn receive(&mut self, client: ClientId, packet: &[u8]) {
        let now = self.now;
        if let Some(connection) = self.connection(client)
            && let Err(reason) = connection.receive(packet, now)
        {
            connection.end(reason);
        }
    }

    /// Puts the clients' inputs, writes, events and calls into the world, and reports what has happened.
    pub fn update(&mut self, world: &mut World) -> Vec<Notice> {
        let Self { schema, shadow, calls, validators, guess, notices, clients, host, .. } = self;
        let (now, timeout) = (self.now, self.config.timeout_ticks);
        schema.refresh(world);
        schema.age_events(world);
        world.get_mut().into_iter().for_each(Events::<Notice>::age);
        schema.input().into_iter().for_each(|ops| (ops.begin)(world, now as u32, false));
        world
            .fetch_mut::<Viewpoints>()
            .begin(now, host.as_ref().map(|it| (ClientId::HOST, it.lag())));
        host.iter_mut().for_each(|it| it.deliver(world, schema, calls));
        let mut incoming =
            Incoming { world, schema, shadow, calls, validators, guess, notices, now };
        for client in clients.values_mut() {
            let is_late = !client.has_joined && now - client.connected > timeout.into();
            if is_late || client.link.silent_ticks > timeout {
                client.end(Reason::TimedOut);
            }
            if client.ending.is_none()
                && let Err(reason) = incoming.take_from(client)
            {
                client.end(reason);
            }
            report_end(client, incoming.notices);
        }
        calls.expire(world, schema, now, |peer| match peer {
            Peer::Server | Peer::Client(ClientId::HOST) => host.is_some(),
            Peer::Client(id) => clients.get(&id).is_some_and(|it| it.is_playing()),
        });
        // A schedule that a closure runs has no reader before its first frame.
        let has_reader =
            has_reader::<Notice>(world) || now == EPOCH + u64::from(self.config.first_tick);
        for notice in &*notices {
            if let (&Notice::Joined(client), Some(spawn)) = (notice, &mut self.spawn) {
                characters::welcome(world, client, spawn);
            }
            if has_reader {
                deliver(world, notice.clone());
            }
        }
        let notices = take(notices);
        if let Some(mut spawn) = self.spawn.take() {
            characters::welcome_strangers(world, self.clients(), &mut spawn);
            self.spawn = Some(spawn);
        }
        if notices.iter().any(|it| matches!(it, Notice::Left(..))) {
            characters::tidy(world, |it| it == ClientId::HOST || self.clients.contains_key(&it));
        }
        if self.config.hides_absent_players {
            characters::hide_absent(world, &Vec::from_iter(self.clients()));
        }
        notices
    }

    /// Reads what the tick has done to the world, and returns its letters for the clients.
    fn capture(&mut self, world: &mut World) -> Vec<Addressed> {
        let Self { schema, shadow, audiences, calls, host, now, .. } = self;
        schema.refresh(world);
        audiences.family.refresh(world, schema.rank.is_some());
        let mut errors = self.capture.run(world, (schema, shadow), &audiences.family, *now);
        let round_trips = self.clients.values().map(|it| it.link.traffic.round_trip.ceil() as u64);
        shadow.share_deltas(schema, *now, *now - 1 - round_trips.max().unwrap_or(0));
        audiences.refresh(world);
        past::record(world, *now);
        if host.is_some() {
            schema
                .types
                .iter()
                .filter_map(|it| it.smoother)
                .for_each(|it| (it.sample_all)(world, *now));
        }
        let mut letters = Vec::new();
        for mut letter in Outbox::take_letters(world) {
            let sealed = match host.as_mut().map(|it| it.post(&mut letter, (schema, calls), *now)) {
                Some(Ok(false)) => continue,
                Some(Err(error)) => Err(error),
                _ => Addressed::new(letter, (schema, shadow), calls, *now),
            };
            match sealed {
                Ok(letter) => letters.push(letter),
                Err(error) => errors.push(error),
            }
        }
        for error in errors {
            log::error!("{error}");
            self.notices.push(Notice::NotSent(error));
        }
        letters
    }

    /// Ends the tick. `emit` gets each client's packets, of which there is at least one. The next `update`
    /// reports what could not be sent.
    pub fn send(&mut self, world: &mut World, mut emit: impl FnMut(ClientId, &[u8])) {
        let (letters, now) = (self.capture(world), self.now);
        let (priorities, keys, owners) =
            (&world.read_storage(), &world.read_storage(), &world.read_storage());
        let (schema, shadow, audiences) = (&self.schema, &self.shadow, &self.audiences);
        let sources = Sources { schema, shadow, audiences, owners, priorities, keys, now };
        let links = schema.rank.map(|_| world.links());
        #[cfg(feature = "scene")]
        let bounds =
            self.clients.values().any(|it| it.filter.near.is_some()).then(|| world.read_storage());
        #[cfg(feature = "scene")]
        let characters = world.try_fetch::<Characters>();
        #[cfg(feature = "scene")]
        let surroundings = bounds
            .as_ref()
            .map(|it| near::Surroundings::new(it, links.as_ref(), characters.as_deref()));
        let serve = |client: &mut &mut Connection| {
            if client.is_playing() {
                #[cfg(feature = "scene")]
                surroundings
                    .iter()
                    .for_each(|it| client.filter.look_around(client.id, it, sources.shadow));
                client.follow(&sources, links.as_ref(), &letters);
            }
            client.write_packets(&sources);
        };
        let mut clients = Vec::from_iter(self.clients.values_mut().map(|it| &mut **it));
        match clients.iter().map(|it| it.link.out.len() + CLIENT_COST).sum() {
            ..PARALLEL_BYTES => clients.iter_mut().for_each(serve),
            _ => clients.par_iter_mut().for_each(serve),
        }

        for client in clients {
            client.link.finish(|packet| emit(client.id, packet));
        }
        self.clients.retain(|_, client| {
            let is_over = client.ending.as_ref().is_some_and(|it| it.1 >= FAREWELL_TICKS);
            !(is_over && client.is_reported)
        });
        self.now += 1;
    }
}

fn report_end(client: &mut Connection, notices: &mut Vec<Notice>) {
    if let Some((reason, _)) = &client.ending
        && !std::mem::replace(&mut client.is_reported, true)
    {
        notices.push(Notice::Left(client.id, reason.clone()));
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clients = Vec::from_iter(self.clients());
        f.debug_struct("Server").field("tick", &self.tick()).field("clients", &clients).finish()
    }
}
