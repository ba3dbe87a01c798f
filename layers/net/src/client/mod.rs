//! The client, which mirrors what the server shows it.

mod clock;
mod gaps;
mod guesses;
mod heard;
mod mirror;
mod order;
mod outgoing;
mod predictor;
mod replicas;
mod tick;
mod truth;
mod values;

use std::{
    collections::VecDeque,
    fmt,
    mem::take,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use turnstile_ecs::{prelude::*, snapshot::SnapshotError};

pub use self::tick::ClientTransport;
use self::{
    clock::{Cover, Pace, ServerClock},
    mirror::Mirror,
    predictor::{LATE_TICKS, Predictor},
};
use crate::{
    components::{self, ClientId, LocalPlayer, Replica},
    error::{SendError, TickError},
    limits::{MAX_INPUT_BYTES, MAX_LEAD, MAX_PACKET_BYTES, MAX_PACKETS_IN_FLIGHT},
    link::{Link, Section, Traffic},
    outbox::{Outbox, Peer},
    past::{self, Lag, Viewpoints},
    reason::Reason,
    step::Step,
    types::{Calls, Manifest},
    wire::{EPOCH, Reader, message, put_value, section, widen},
};

/// After so many updates with no prediction, or no picture, the game is taken to have stopped with that.
const IDLE_TICKS: u32 = 8;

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
    /// Over how many ticks a correction is blended out of an interpolated value: 8. With 0 it jumps.
    pub correction_ticks: u32,
    /// The server's entities must have indices below this, which bounds the client's memory: 2²⁴, which is any.
    pub max_index: u32,
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self {
            timeout_ticks: 600,
            input_margin: 2,
            interpolation_delay: 3,
            correction_ticks: 8,
            max_index: 1 << 24,
        }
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
/// Call [`play`](Self::play) or [`watch`](Self::watch) once in each tick, at the server's rate. A loop of your own
/// can take the same steps: [`receive`](Self::receive) every packet that has come, [`update`](Self::update), run the
/// game or [`predict`](Self::predict), and [`send`](Self::send).
///
/// The server's word is the truth. The client keeps the last that it has had of each value, and undoes whatever its
/// game does to a replica or a replicated resource without a [grant](crate::Server::grant), a deletion too. It leaves
/// alone the components that are not replicated, and the entities that are not the server's.
///
/// Each of the server's entities has a [`Replica`] here, and a handle of this world. Values arrive as insertions, so
/// hooks and observers see them. If the server changes several components of an entity in one tick, the client gets
/// those changes together. Different entities may be of different ticks.
///
/// To reconnect, make a new `Client` and a new socket. The world can be the old one.
///
/// # Panics
/// `new`, `update` and `send` panic if the world declares a type for the network that has no stable name.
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
    /// How many updates have passed since the last prediction.
    unpredicted_ticks: u32,
    /// The bits of the time that the last picture showed, and the value of `now` then.
    picture: (AtomicU64, AtomicU64),
    unsent: VecDeque<SendError>,
}

impl Client {
    /// A client for this world, which all its other methods must be given. The replicas and the
    /// predicted spawns of an earlier connection are deleted.
    pub fn new(world: &mut World, config: ClientConfig) -> Self {
        components::register(world);
        Outbox::register(world);
        Viewpoints::register(world, MAX_LEAD as u32);
        let mut mirror = Mirror::new(world, config.max_index);
        mirror.schema.refresh(world);
        mirror.delete_leftovers(world);
        let (now, link, arrived, listed, calls, waiting, clock, pace, picture, unsent) =
            Default::default();
        let mut predictor = Predictor::default();
        predictor.correction_ticks = config.correction_ticks;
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
            unpredicted_ticks: 0,
            picture,
            unsent,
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
        let was_open = !self.has_ended();
        if was_open {
            self.mirror.inspect(world, None);
        }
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
        if was_open {
            self.settle(world);
        }
        self.clock.tick(self.pace.tick_length());
        let is_open = !self.has_ended();
        self.calls
            .expire(world, &self.mirror.schema, self.now, |peer| is_open && peer == Peer::Server);
    }

    /// Makes every replica that is not predicted what the server has said.
    fn settle(&mut self, world: &mut World) {
        let Self { mirror, predictor, clock, .. } = self;
        self.unpredicted_ticks = self.unpredicted_ticks.saturating_add(1);
        if mirror.predicts && self.unpredicted_ticks > IDLE_TICKS {
            predictor.stop(world, mirror);
            mirror.predicts = false;
            Vec::from_iter(mirror.predicted.keys().copied())
                .into_iter()
                .for_each(|row| mirror.resample(row));
            mirror.flush(world);
        }
        let due = mirror.gaps.complete().saturating_sub(LATE_TICKS);
        mirror.repair(world, due, &mut |world, entity| predictor.revive(world, entity));
        mirror.sort_children(world);
        mirror.overlook_own_writes(world);
        past::record(world, clock.newest);
        world.fetch_mut::<Viewpoints>().begin(clock.newest, None);
        if take(&mut mirror.has_new_resources) {
            world.maintain();
        }
    }

    fn refresh(&mut self, world: &mut World) {
        let Mirror { schema, manifest, is_agreed, samples, .. } = &mut self.mirror;
        schema.refresh(world);
        if self.listed != Some(schema.version) {
            manifest.resolve(schema);
            *is_agreed = !manifest.lacks_any_of(schema);
            samples.resize_with(schema.types.len(), Vec::new);
            self.link.outgoing.push(&Manifest::write(schema));
            self.listed = Some(schema.version);
        }
    }

    fn read_packet(&mut self, world: &mut World, packet: &[u8]) -> Result<(), Reason> {
        let awaited = self.link.awaited_number();
        let Some((tick, mut reader)) = self.link.open(packet)? else { return Ok(()) };
        let tick = match self.clock.newest {
            0 => EPOCH + u64::from(tick),
            newest => widen(tick, newest),
        };
        self.clock.newest = self.clock.newest.max(tick);
        let has_skipped = self.link.awaited_number() > awaited + 1;
        self.mirror.gaps.note(tick, has_skipped, self.link.patience());
        while let Some(section) = self.link.next_section(&mut reader, |_, _| ())? {
            match section {
                Section::Message(bytes) => self.read_message(world, &mut Reader(bytes))?,
                Section::Farewell(reason) => return Err(reason),
                Section::Other(section::CLOCK) => {
                    let (input, age) =
                        (widen(reader.tick()?, tick), reader.at_most(MAX_LEAD as usize)?);
                    self.pace.report(input, tick - age as u64);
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
                mirror.is_agreed = !mirror.manifest.lacks_any_of(&mirror.schema);
                world.insert(LocalPlayer(Some(id)));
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
                let own_number = &|theirs| mirror.manifest.own_number(theirs);
                let map = &mut |it| mirror.replicas.find(it);
                self.calls.deliver(
                    world,
                    (&mirror.schema, own_number),
                    (Peer::Server, 0, kind),
                    reader,
                    map,
                )
            }
        }
    }

    /// [`predict_with`](Self::predict_with), for an input that does not read the world and a step that cannot fail.
    ///
    /// # Errors
    /// If the world has types that snapshots do not cover. The error names them.
    #[track_caller]
    pub fn predict<I: Portable + 'static>(
        &mut self,
        world: &mut World,
        mut input: impl FnMut() -> I,
        mut step: impl FnMut(&mut World),
    ) -> Result<(), SnapshotError> {
        self.run_ahead(world, &mut |_| input(), &mut step)
    }

    /// Runs the client's [own](crate::Owner) entities and the [`Predicted`](crate::Predicted) ones ahead of the
    /// server, so that they answer its input at once.
    ///
    /// `step` simulates one tick, with the input in [`Inputs`](crate::Inputs). It is called for each new tick, after
    /// a call of `input`. That is once, but see [`speed`](Self::speed).
    ///
    /// If the server has contradicted an earlier tick, the predicted entities and the rewound resources are restored
    /// from a [`Snapshot`](turnstile_ecs::Snapshot) and corrected, and `step` replays the ticks since. What it spawns
    /// again keeps its handle, and what it puts in the [`Outbox`] again is dropped. If `step` is a schedule, its
    /// `Local`s are restored too, and of the rewound resources only those that it writes. So whatever changes on a
    /// client must be `rewound`, `saved` or `outside_simulation`.
    ///
    /// Only what is replicated is corrected, which decides where a game keeps its state. Keep a player's cooldown in a
    /// replicated component, since on the server one `Local` or resource serves all the players. Take the time from
    /// `time.delta()` and `inputs.tick()`, since each side has its own `elapsed()`, `frame()` and `every`. Each side also
    /// has its own `Random` resource, so seed one from the tick or from a replicated component.
    ///
    /// An event from the server is read once, and never in a replay. What the game has made of it lasts: after a tick in
    /// which one was read, a replay leaves all that is not replicated as that tick first did.
    ///
    /// - What `step` does to another replica, such as deleting a coin, stands until the server has had time to do the
    ///   same. Then it is undone if the server has not.
    /// - Each packet repeats the inputs that the server lacks. For one that still comes late, the server
    ///   [guesses](crate::Server::guess_inputs), and the client runs further ahead.
    /// - All replicated components of a predicted entity are compared, as they are encoded. A lossy encoding
    ///   gives the client another starting point than the server's, so round in the simulation too.
    /// - When the calls stop, the entities follow the server like any others.
    ///
    /// # Errors
    /// If `step` fails, which does not stop the other steps. Or if the world has types that snapshots do not cover.
    ///
    /// # Panics
    /// If `I` is not declared as the [`input`](crate::input).
    #[track_caller]
    pub fn predict_with<I: Portable + 'static>(
        &mut self,
        world: &mut World,
        mut input: impl FnMut(&World) -> I,
        mut step: impl Step,
    ) -> Result<(), TickError> {
        self.run_ahead(world, &mut input, &mut step)?;
        self.predictor.failure.take().map_or(Ok(()), Err)
    }

    #[track_caller]
    fn run_ahead<I: Portable + 'static>(
        &mut self,
        world: &mut World,
        input: &mut dyn FnMut(&World) -> I,
        step: &mut dyn Step,
    ) -> Result<(), SnapshotError> {
        self.mirror.schema.meet_input::<I>(world);
        if self.listed != Some(self.mirror.schema.version) {
            self.refresh(world);
        }
        let (is_at_rest, is_player_at_rest) = self.predictor.rest(world);
        let cover = Cover { is_at_rest, is_player_at_rest, is_smoothed: self.picture().is_some() };
        let Self { mirror, predictor, pace, .. } = self;
        (mirror.predicts, self.unpredicted_ticks) = (true, 0);
        let (newest, round_trip) = (self.clock.newest, self.link.traffic.round_trip);
        if !matches!(self.status, Status::Joined(_)) || round_trip == 0.0 {
            return Ok(());
        }
        mirror.inspect(world, None);
        if predictor.tick().is_none_or(|tick| tick < newest) {
            predictor.restart(world, mirror, newest, step)?;
            let lead = round_trip.round() as u64 + u64::from(self.config.input_margin);
            // It is too late for these ticks' inputs.
            (1..lead.min(MAX_LEAD))
                .try_for_each(|_| predictor.advance(world, mirror, None, step))?;
            *pace = Pace::after(predictor.tick().unwrap_or(newest), pace.is_followed);
        }
        // A replay would take back what the game has made of the news, so it waits until a tick has that.
        let has_news = predictor.has_news(world, mirror);
        if !has_news {
            predictor.reconcile(world, mirror, newest, step)?;
        }
        let last = pace.advance(self.config.input_margin, newest + MAX_LEAD, cover);
        for tick in predictor.tick().unwrap_or(newest) + 1..=last {
            let shown = self.picture().map_or(newest as f64, |it| it.min(newest as f64));
            let lag = Lag::new(tick - newest, tick as f64 - shown);
            let bytes = encode_input(world, input(world)).map_err(|error| self.report(error));
            self.predictor.advance(
                world,
                &mut self.mirror,
                bytes.ok().map(|it| (lag, it)),
                step,
            )?;
        }
        if has_news && !self.predictor.has_news(world, &self.mirror) {
            self.predictor.reconcile(world, &mut self.mirror, newest, step)?;
        }
        Ok(())
    }

    /// How fast the game's ticks should pass, for the client to stay in step with the server. It is 1, or for a while
    /// down to 0.9 or up to 1.5. Divide the length of a tick by it.
    ///
    /// Once it has been called, the client relies on that, and predicts one step in each tick. Otherwise it now and
    /// then takes two steps in a tick, or none. It leaves one out where that does not show: while the player's own
    /// entities are at rest, or if the game draws what [`interpolate`](Self::interpolate) gives. Until then it stays up to
    /// 16 ticks further ahead than it needs to. Only a longer stall of the server has to be made up in motion, by
    /// leaving out one step in ten.
    pub fn speed(&mut self) -> f64 {
        self.pace.is_followed = true;
        self.pace.speed
    }

    fn shown_time(&self) -> f64 {
        self.clock.smooth - f64::from(self.config.interpolation_delay)
    }

    /// The time on the screen, if the game draws smoothed values.
    fn picture(&self) -> Option<f64> {
        let (time, drawn) =
            (f64::from_bits(self.picture.0.load(Relaxed)), self.picture.1.load(Relaxed));
        (time > 0.0 && self.now - drawn <= IDLE_TICKS.into()).then_some(time)
    }

    /// Sets each [`Smoothed`](crate::Smoothed) for a picture. `fraction` is how much of a tick has passed
    /// since the last one.
    ///
    /// What is predicted is shown between its last two ticks, and the rest a little in the past. The next input
    /// tells the server which moment that was, for [`Past`](crate::Past).
    pub fn interpolate(&self, world: &World, fraction: f32) {
        let time = self.shown_time() + f64::from(fraction) * self.pace.tick_length();
        for smoother in self.mirror.schema.types.iter().filter_map(|it| it.smoother) {
            (smoother.show)(world, time, self.pace.shown(fraction));
            self.picture.0.store(time.to_bits(), Relaxed);
            self.picture.1.store(self.now, Relaxed);
        }
    }
}

fn encode_input<I: Portable>(world: &World, mut input: I) -> Result<Vec<u8>, SendError> {
    let (mut bytes, replicas) = (Vec::new(), world.read_storage());
    input.map_portable(&mut Replica::message_handles(&replicas));
    put_value(&mut bytes, &input).map_err(SendError::of::<I>)?;
    match bytes.len() {
        ..=MAX_INPUT_BYTES => Ok(bytes),
        _ => Err(SendError::of::<I>("an input may take 256 bytes. Send the rest as an event")),
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("status", &self.status).finish_non_exhaustive()
    }
}
