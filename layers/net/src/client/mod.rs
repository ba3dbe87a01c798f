//! The client, which mirrors what the server shows it.

mod clock;
mod mirror;
mod predictor;
mod replicas;
mod values;

use std::{
    any::{TypeId, type_name},
    collections::VecDeque,
    fmt,
    mem::take,
};

use turnstile_ecs::{prelude::*, snapshot::SnapshotError};

use self::{
    clock::{Pace, ServerClock},
    mirror::Mirror,
    predictor::Predictor,
    values::values_of,
};
use crate::{
    components::{self, ClientId, Replica},
    limits::{
        CLIENT_BUDGET, MAX_BACKLOG_BYTES, MAX_INPUT_BYTES, MAX_LEAD, MAX_MESSAGE_BYTES,
        MAX_PACKET_BYTES, MAX_PACKETS_IN_FLIGHT, MAX_PIECE_BYTES, MESSAGES_PER_TICK,
    },
    link::{Link, Section, Traffic},
    outbox::{Outbox, Peer},
    reason::Reason,
    types::{Calls, Manifest, Role},
    wire::{
        self, EPOCH, Reader, message, put_number, put_tick, put_value, record::Presence, section,
        widen,
    },
};

const ACK_BYTES: usize = 256;

/// How a [`Client`] starts. Change the fields of the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientConfig {
    /// For how many ticks the server may be silent: 600.
    pub timeout_ticks: u32,
    /// How many ticks early an input should reach the server: 2. More bears more jitter and loss.
    pub input_margin: u32,
    /// How many ticks behind the server's newest an interpolated value is shown: 3.
    pub interpolation_delay: u32,
    /// The server's entities must have indices below this, which bounds the client's memory: 2²¹.
    pub max_index: u32,
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self { timeout_ticks: 600, input_margin: 2, interpolation_delay: 3, max_index: 1 << 21 }
    }
}

/// How far a [`Client`] has got.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The handshake is under way.
    Joining,
    /// The server has accepted it, under this id.
    Joined(ClientId),
    /// The connection is over. The replicas stay as they were.
    Ended(Reason),
}

/// Mirrors a server's world, for one connection. It takes and gives bytes, and knows no socket and no
/// clock.
///
/// In each tick, at the server's rate: [`receive`](Self::receive) every packet that has come,
/// [`update`](Self::update), run the game or [`predict`](Self::predict), and [`send`](Self::send).
///
/// # Panics
/// `new`, `update` and `send` panic if the world declares a type for the network that has no stable name,
/// or has an enum with a `#[serde(skip)]` variant that is not last.
pub struct Client {
    config: ClientConfig,
    status: Status,
    /// How often it has sent.
    now: u64,
    link: Link,
    arrived: Vec<Vec<u8>>,
    /// The version of the schema that the server was last sent.
    listed: Option<usize>,
    mirror: Mirror,
    calls: Calls,
    /// Reliable messages that wait for their turn, and the sum of their lengths.
    waiting: (VecDeque<Vec<u8>>, usize),
    clock: ServerClock,
    pace: Pace,
    predictor: Predictor,
}

impl Client {
    /// A client for this world, which all its other methods must be given. The replicas of an earlier
    /// connection are deleted.
    pub fn new(world: &mut World, config: ClientConfig) -> Self {
        components::register(world);
        Outbox::register(world);
        let mut mirror = Mirror::new(config.max_index);
        mirror.schema.refresh(world);
        let old = (&world.entities(), &world.read_storage::<Replica>())
            .join()
            .map(|it| it.0)
            .collect::<Vec<_>>();
        mirror.delete(world, &old);
        let (now, link, arrived, listed, calls, waiting, clock, pace, predictor) =
            Default::default();
        let status = Status::Joining;
        Self {
            config,
            status,
            now,
            link,
            arrived,
            listed,
            mirror,
            calls,
            waiting,
            clock,
            pace,
            predictor,
        }
    }

    /// How far it has got.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// The newest of the server's ticks that it has heard of. It wraps.
    pub fn server_tick(&self) -> u32 {
        self.clock.newest as u32
    }

    /// How often the server has contradicted the prediction.
    pub fn corrections(&self) -> u64 {
        self.predictor.corrections
    }

    /// The round trip, loss and bytes.
    pub fn traffic(&self) -> Traffic {
        self.mirror.schema.traffic(&self.link)
    }

    /// Ends the connection. Each further `send` tells the server why.
    pub fn disconnect(&mut self, why: &str) {
        self.end(Reason::Closed(why.into()));
    }

    fn end(&mut self, reason: Reason) {
        if !self.has_ended() {
            self.status = Status::Ended(reason);
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self.status, Status::Ended(_))
    }

    /// Keeps a packet for the next `update`. Beyond 4,096 of them, it is dropped.
    pub fn receive(&mut self, packet: &[u8]) {
        if self.arrived.len() < MAX_PACKETS_IN_FLIGHT {
            // One byte more shows that it is too long.
            self.arrived.push(packet[..packet.len().min(MAX_PACKET_BYTES + 1)].to_vec());
        }
    }

    /// Puts what has come into the world: spawns, writes, deletions, events and calls.
    pub fn update(&mut self, world: &mut World) {
        self.refresh(world);
        self.mirror.schema.age_events(world);
        self.mirror.shown = self.shown_time() + 1.0;
        for packet in take(&mut self.arrived) {
            if !self.has_ended()
                && let Err(reason) = self.read_packet(world, &packet)
            {
                self.end(reason);
            }
        }
        if self.link.silent_ticks > self.config.timeout_ticks {
            self.end(Reason::TimedOut);
        }
        self.mirror.flush(world);
        self.clock.tick();
        let is_open = !self.has_ended();
        self.calls
            .expire(world, &self.mirror.schema, self.now, |peer| is_open && peer == Peer::Server);
    }

    fn refresh(&mut self, world: &mut World) {
        let Mirror { schema, manifest, samples, .. } = &mut self.mirror;
        schema.refresh(world);
        if self.listed != Some(schema.version) {
            manifest.resolve(schema);
            samples.resize_with(schema.types.len(), Vec::new);
            self.link.outgoing.push(&Manifest::write(schema));
            self.listed = Some(schema.version);
        }
    }

    fn read_packet(&mut self, world: &mut World, packet: &[u8]) -> Result<(), Reason> {
        let Some((tick, mut reader)) = self.link.open(packet)? else { return Ok(()) };
        let tick = match self.clock.newest {
            0 => EPOCH + u64::from(tick),
            newest => widen(tick, newest),
        };
        self.clock.newest = self.clock.newest.max(tick);
        while let Some(section) = self.link.next_section(&mut reader, |_, _| ())? {
            match section {
                Section::Message(bytes) => self.read_message(world, &mut Reader(bytes))?,
                Section::Farewell(reason) => return Err(reason),
                Section::Other(section::CLOCK) => {
                    let (input, age) =
                        (widen(reader.tick()?, tick), reader.at_most(MAX_LEAD as usize)?);
                    self.pace.report(input, tick - age as u64, self.config.input_margin);
                }
                Section::Other(order @ (section::ASCENDING_RECORDS | section::RANKED_RECORDS)) => {
                    self.read_stream(world)?;
                    let is_ascending = order == section::ASCENDING_RECORDS;
                    self.mirror.read_records(world, &mut reader, tick, is_ascending)?;
                }
                Section::Other(_) => return Err(Reason::malformed("it has an unknown section")),
            }
        }
        self.read_stream(world)
    }

    fn read_stream(&mut self, world: &mut World) -> Result<(), Reason> {
        while let Some(bytes) = self.link.incoming.next_message()? {
            self.read_message(world, &mut Reader(&bytes))?;
        }
        Ok(())
    }

    fn read_message(&mut self, world: &mut World, reader: &mut Reader<'_>) -> Result<(), Reason> {
        let mirror = &mut self.mirror;
        match reader.byte()? {
            message::TYPES => {
                mirror.manifest = Manifest::read(reader, &mirror.schema)?;
                let id = ClientId(u64::from(reader.tick()?) | u64::from(reader.tick()?) << 32);
                (mirror.id, self.status) = (Some(id), Status::Joined(id));
                Ok(())
            }
            message::OFFER => {
                Manifest::read(reader, &mirror.schema)?.adopt(world, &mut mirror.schema)?;
                self.listed = None;
                self.refresh(world);
                Ok(())
            }
            message::RECORD => {
                let tick = widen(reader.tick()?, self.clock.newest).min(self.clock.newest);
                mirror.read_records(world, reader, tick, false)
            }
            kind => {
                let (types, map) =
                    ((&mirror.schema, &mirror.manifest), &mut |it| mirror.replicas.find(it));
                self.calls.deliver(world, types, (Peer::Server, 0, kind), reader, map)
            }
        }
    }

    /// Runs the client's [own](crate::Owner) entities ahead, so that they answer its input at once.
    ///
    /// `step` simulates one tick, with the input in [`Inputs`](crate::Inputs). It is called once for each new
    /// tick, after a call of `input`: usually one, but none or several to follow the server's clock. If the
    /// server has contradicted an earlier tick, those entities are restored from a
    /// [`Snapshot`](turnstile_ecs::Snapshot) and corrected, and `step` replays the ticks since.
    ///
    /// So `step` should change only entities that have an `Owner`. What it puts in the [`Outbox`] in a replay
    /// is dropped. After the first call, owned entities get their values only from this method.
    ///
    /// - Each packet repeats the inputs that the server lacks. One that still comes late counts as none, and
    ///   the client runs further ahead.
    /// - All replicated components of an owned entity are compared, as they are encoded. A lossy encoding
    ///   gives the client another starting point than the server's, so round in the simulation too.
    /// - Resources and `Local`s are not restored.
    ///
    /// # Errors
    /// If the world has types that snapshots do not cover. The error names them.
    ///
    /// # Panics
    /// If `I` is not declared as the [`input`](crate::input), or a value of it takes over 256 bytes.
    #[track_caller]
    pub fn predict<I: Portable + 'static>(
        &mut self,
        world: &mut World,
        mut input: impl FnMut() -> I,
        mut step: impl FnMut(&mut World),
    ) -> Result<(), SnapshotError> {
        if self.mirror.schema.input().is_none() {
            self.mirror.schema.meet_input(world, TypeId::of::<I>());
            self.refresh(world);
        }
        let Self { mirror, predictor, pace, .. } = self;
        let name = type_name::<I>();
        assert!(
            mirror.schema.number(TypeId::of::<I>(), |role| role == Role::Input).is_some(),
            "`{name}` is not the game's input. On both sides, call \
             `world.declare_event::<{name}>(|it| input(it.stable_name(\"..\")))`"
        );
        mirror.predicts = true;
        let (newest, round_trip) = (self.clock.newest, self.link.traffic.round_trip);
        if !matches!(self.status, Status::Joined(_)) || round_trip == 0.0 {
            return Ok(());
        }
        if predictor.tick().is_none_or(|tick| tick < newest) {
            predictor.restart(world, mirror, newest)?;
            let lead = round_trip.round() as u64 + u64::from(self.config.input_margin);
            // It is too late for these ticks' inputs.
            (1..lead.min(MAX_LEAD))
                .try_for_each(|_| predictor.advance(world, mirror, None, &mut step))?;
            *pace = Pace::after(predictor.tick().unwrap_or(newest));
        }
        predictor.reconcile(world, mirror, newest, &mut step)?;
        for _ in 0..pace.steps(predictor.tick().unwrap_or(newest)) {
            if !predictor.may_advance(newest) {
                break;
            }
            let (mut value, mut bytes, replicas) = (input(), Vec::new(), world.read_storage());
            value.map_portable(&mut |local| Replica::wire_handle(&replicas, local));
            drop(replicas);
            put_value(&mut bytes, &value);
            assert!(
                bytes.len() <= MAX_INPUT_BYTES,
                "a `{name}` takes over {MAX_INPUT_BYTES} bytes, which is too much for an input. Send the rest as an event"
            );
            predictor.advance(world, mirror, Some(bytes), &mut step)?;
        }
        Ok(())
    }

    fn shown_time(&self) -> f64 {
        self.clock.smooth - f64::from(self.config.interpolation_delay)
    }

    /// Sets each [`Smoothed`](crate::Smoothed) for a picture. `fraction` is how much of a tick has passed
    /// since the last `update`. An entity that is predicted is shown as it is.
    pub fn interpolate(&self, world: &World, fraction: f32) {
        for smoother in self.mirror.schema.types.iter().filter_map(|it| it.smoother) {
            (smoother.show)(world, self.shown_time() + f64::from(fraction), self.mirror.predicts);
        }
    }

    /// Ends the tick. `emit` gets the packets, of which there is at least one.
    ///
    /// # Panics
    /// If a value refuses to be serialized, or the [`Outbox`] holds a type that has not been declared.
    pub fn send(&mut self, world: &mut World, emit: impl FnMut(&[u8])) {
        self.refresh(world);
        self.now += 1;
        let mut unreliable = self.seal_letters(world);
        if matches!(self.status, Status::Joined(_)) {
            // Writes wait for a quiet stream, and by then only the last of each is left.
            if self.waiting.0.is_empty() && self.link.outgoing.backlog() < 4 * CLIENT_BUDGET {
                self.seal_writes(world);
            }
            let (messages, bytes) = &mut self.waiting;
            for message in messages.drain(..messages.len().min(MESSAGES_PER_TICK / 2)) {
                *bytes -= message.len();
                self.link.outgoing.push(&message);
            }
        }
        if self.waiting.1 + self.link.outgoing.backlog() > MAX_BACKLOG_BYTES {
            self.end(Reason::Backlog);
        }
        let link = &mut self.link;
        link.begin(self.now, CLIENT_BUDGET, |_, _| ());
        if let Status::Ended(reason) = &self.status {
            self.waiting = Default::default();
            link.write_farewell(reason);
        } else {
            link.write_acks(ACK_BYTES);
            self.predictor.write_inputs(&mut link.out, self.pace.acknowledged);
            link.write_messages(&mut unreliable, 0);
        }
        link.finish(emit);
    }

    /// Returns the unreliable ones.
    fn seal_letters(&mut self, world: &World) -> Vec<Vec<u8>> {
        let (replicas, mut unreliable) = (world.read_storage(), Vec::new());
        for mut letter in take(&mut world.fetch_mut::<Outbox>().letters) {
            let map = &mut |local| Replica::wire_handle(&replicas, local);
            let sealed = self.calls.seal(&self.mirror.schema, &mut letter, self.now, map);
            let Some(sealed) = sealed.filter(|_| letter.to.includes(Peer::Server)) else {
                continue;
            };
            self.link.count(sealed.number, sealed.bytes.len());
            if sealed.is_reliable {
                self.enqueue(sealed.bytes);
            } else if matches!(self.status, Status::Joined(_)) {
                self.link.post(&sealed.bytes, false, MAX_PIECE_BYTES, &mut unreliable);
            }
        }
        unreliable
    }

    fn enqueue(&mut self, message: Vec<u8>) {
        self.waiting.1 += message.len();
        self.waiting.0.push_back(message);
    }

    /// Sends each granted component that differs from what the server has.
    fn seal_writes(&mut self, world: &World) {
        let (Mirror { schema, replicas, grants, .. }, mut messages) =
            (&mut self.mirror, Vec::new());
        for (&row, grant) in grants {
            let entry = replicas.get(row);
            let values =
                values_of(world, schema, &[entry.local], |it| grant.types.contains_key(&it));
            for (number, (presence, bytes)) in values.into_iter().flatten() {
                if presence != Presence::Enabled || grant.types[&number].as_ref() == Some(&bytes) {
                    continue;
                }
                let mut write = vec![message::WRITE];
                put_number(&mut write, number as u64);
                put_value(&mut write, &wire::handle(row, entry.incarnation));
                put_tick(&mut write, grant.epoch.into());
                write.extend(&bytes);
                match write.len() <= MAX_MESSAGE_BYTES {
                    true => messages.push(write),
                    false => log::error!(
                        "a `{}` was not sent, since it is over 256 KiB",
                        schema.types[number].name
                    ),
                }
                self.link.count(number, bytes.len());
                grant.types.insert(number, Some(bytes));
            }
        }
        messages.into_iter().for_each(|message| self.enqueue(message));
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("status", &self.status).finish_non_exhaustive()
    }
}
