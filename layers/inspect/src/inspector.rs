//! What a game holds, and calls once in each frame.

use std::{fmt, io, sync::Arc, thread, time::Duration};

use crossbeam_channel::{bounded, select};

use crate::{
    Caller, Game, Recording, RecordingError, game::Erased, http::Server, runner::Runner,
    service::Service,
};

/// Runs a game's frames, keeps a history of them, and answers a page or a script between them.
///
/// ```
/// use turnstile_ecs::prelude::*;
/// use turnstile_inspect::Inspector;
///
/// fn new_game() -> (World, Schedule) {
///     (World::new(), Schedule::builder().build().unwrap())
/// }
///
/// let (mut world, mut schedule) = new_game();
/// let mut inspector = Inspector::new(new_game);
/// println!("{}", inspector.listen()?);
/// while inspector.frame() < 3 {
///     inspector.run((&mut world, &mut schedule))?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # What it shows
///
/// What you see of a type depends on how it is declared. The values of a `saved` type can be read, searched and
/// edited, in the present and in the past. Any other type shows only its name. A type that is `outside_simulation` has
/// no past. If an undeclared type changes, there is no history at all, and the page says what to declare.
///
/// The page's views are the entities, the resources with the states and recent events, the systems with their graph
/// and timeline and each storage's memory, a comparison of two frames, and recordings. The bar at the bottom pauses
/// the game, and steps by a frame or by a system. An edit in the past takes the game back there, and forgets the later
/// frames.
///
/// # Replays
///
/// A replay gets the elapsed time that its frame first had, and the inputs that are `saved` resources or events. It is
/// checked against the frame as it first ran, and if the two differ, the page says where. The usual causes are an
/// input that is not `saved`, and state in a closure or a static.
///
/// What observers do for the main loop, as after `world.trigger` or `world.set_state`, counts as the main loop's work.
/// A frame cannot be replayed if the main loop has left work that is due in the middle of it: a lazy update, a deferred
/// creation or deletion, or under a `Dispatcher` any observer. Call `world.maintain()` before `run` in such a game.
///
/// # Costs
///
/// A frame costs two snapshots, of which the first is nearly empty. It costs nothing with
/// [`with_history(0)`](Self::with_history) and no page open.
///
/// The game's thread never waits for a client. It answers calls between frames, in at most a sixteenth of its time
/// while it runs. Replays, plots, comparisons and long searches run on other threads.
pub struct Inspector {
    runner: Runner,
    server: Option<Server>,
}

impl Inspector {
    /// One that keeps 600 frames in at most 512 MiB, and does not listen yet.
    ///
    /// The past is shown and replayed in a second copy of the game, so that looking never changes the
    /// first. `new_game` makes that copy, on another thread, when it is first needed. It must have the
    /// same systems and observers, and any resource that they need and that is not rewound. Its hooks are
    /// switched off, but its systems and observers run. So leave out what it should not do twice, such as opening a
    /// window or playing sounds. If a system reaches those through a resource, give the copy one that does nothing.
    ///
    /// # Panics
    /// If the thread cannot be started.
    pub fn new<G: Game + 'static>(new_game: impl Fn() -> G + Send + 'static) -> Self {
        let (service, inbox) = Service::new(Box::new(move || Box::new(Erased(new_game()))));
        Self { runner: Runner::new(Arc::new(service), inbox), server: None }
    }

    /// Keeps at most so many frames. With 0 it takes no snapshots, and shows only the present.
    #[must_use]
    pub fn with_history(mut self, frames: usize) -> Self {
        let mut history = self.runner.service.history.lock();
        (history.limits.frames, history.note) = (frames, None);
        drop(history);
        self.runner.takes_snapshots = true;
        if frames == 0 {
            self.runner.stop_snapshots(
                "The history is off, since the game calls `with_history(0)`".into(),
            );
        }
        self
    }

    /// Drops the oldest frames to keep the history within about so many bytes. The latest two always stay.
    ///
    /// What values own on the heap is estimated through serde, so a type that is not `saved` counts only with its
    /// plain size.
    #[must_use]
    pub fn with_memory_budget(self, bytes: usize) -> Self {
        self.runner.service.history.lock().limits.bytes = bytes;
        self
    }

    /// Serves the page on a free port of this machine's loopback interface. Returns the address to open,
    /// which holds a new token.
    ///
    /// Every call needs the token, and a request with a foreign `Host` or `Origin` is refused. A request must arrive
    /// within ten seconds. There can be 64 connections, and one without the token gives way to a newer one.
    pub fn listen(&mut self) -> io::Result<String> {
        self.listen_on("127.0.0.1:0")
    }

    /// The same on `HOST:PORT`, in place of any earlier address.
    ///
    /// Whoever has the token can change the game, and the traffic is not encrypted. So reach another
    /// machine through an SSH tunnel, unless you trust the network.
    pub fn listen_on(&mut self, address: &str) -> io::Result<String> {
        self.server = None;
        let server = Server::start(address, self.caller()).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("the inspector cannot listen on `{address}`: {error}"),
            )
        })?;
        Ok(self.server.insert(server).url())
    }

    /// Runs one frame, unless the game is paused, and then answers the calls that are waiting.
    ///
    /// It never waits for a client, so call it in every turn of the main loop, paused or not.
    pub fn run<G: Game>(&mut self, game: G) -> Result<(), G::Error> {
        self.turn(game, None)
    }

    /// [`run`](Self::run), for a frame that stands for `elapsed` time.
    pub fn run_for<G: Game>(&mut self, game: G, elapsed: Duration) -> Result<(), G::Error> {
        self.turn(game, Some(elapsed))
    }

    fn turn<G: Game>(&mut self, game: G, elapsed: Option<Duration>) -> Result<(), G::Error> {
        let game = &mut Erased(game);
        self.runner.elapsed = elapsed;
        if self.is_paused() {
            self.runner.serve(game);
            return Ok(());
        }
        let begun = self.runner.begin_frame(game);
        let outcome = game.0.run_frame(elapsed);
        self.runner.end_frame(game, begun);
        // After the frame, so that calls see what its snapshot holds, and not the next one's inputs.
        self.runner.serve(game);
        outcome
    }

    /// How many frames have run. Going back in time lowers it.
    pub fn frame(&self) -> u64 {
        self.runner.progress.frame
    }

    /// Whether [`run`](Self::run) leaves the frame out. A main loop can hold its inputs back meanwhile.
    pub fn is_paused(&self) -> bool {
        self.runner.progress.is_paused
    }

    /// Pauses the game or lets it run, as the page's button does. Use it to stop where something is wrong.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.runner.set_paused(is_paused);
    }

    /// A recording of the frames that the history has. The copy of the game plays it once, to check it.
    pub fn recording(&self) -> Result<Recording, RecordingError> {
        Recording::of_history(&self.runner.service, ..)
            .map_err(|fault| RecordingError::NotRecorded(fault.message))
    }

    /// A way to make calls from other threads, or over a transport of your own.
    pub fn caller(&self) -> Caller {
        Caller(self.runner.service.clone())
    }

    /// Answers one JSON-RPC request now, with no socket. A notification gives an empty string.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// let new_game = || (World::new(), Schedule::builder().build().unwrap());
    /// let request = r#"{"jsonrpc": "2.0", "id": 1, "method": "world.spawn_entity"}"#;
    /// let response = turnstile_inspect::Inspector::new(new_game).call(new_game(), request);
    /// assert_eq!(response, r#"{"jsonrpc":"2.0","id":1,"result":{"entity":"0v1"}}"#);
    /// ```
    pub fn call(&mut self, game: impl Game, request: &str) -> String {
        let (caller, inbox, game) = (self.caller(), self.runner.inbox.clone(), &mut Erased(game));
        let (reply, response) = bounded(1);
        thread::scope(|scope| {
            scope.spawn(move || reply.send(caller.call(request)));
            loop {
                select! {
                    recv(response) -> text => return text.unwrap_or_default(),
                    recv(inbox) -> errand => {
                        errand.into_iter().filter_map(|it| it.claim()).for_each(|work| work(&mut self.runner, game));
                    }
                }
            }
        })
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        // Whoever waits for one of these is told that the game has gone.
        self.runner.inbox.try_iter().for_each(|errand| drop(errand.claim()));
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector")
            .field("frame", &self.frame())
            .field("is_paused", &self.is_paused())
            .finish_non_exhaustive()
    }
}
