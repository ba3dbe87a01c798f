//! Tickets drawn from other threads, through a `SharedWorld`.

#![cfg(feature = "parallel")]

#[allow(dead_code)]
#[path = "common/messages.rs"]
mod messages;

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Condvar, Mutex, mpsc},
    thread::{self, Scope, ScopedJoinHandle},
    time::Duration,
};

use turnstile_ecs::{RunError, TicketError, prelude::*, rayon::ThreadPoolBuilder};

use crate::messages::assert_mentions;

struct Gold(i64);
struct Debt(i64);

impl Component for Gold {
    type Storage = VecStorage<Self>;
}

impl Component for Debt {
    type Storage = DenseVecStorage<Self>;
}

const MOMENT: Duration = Duration::from_millis(1);

/// Every account's gold equals its debt, except during a turn that writes both.
fn bank() -> SharedWorld {
    let mut world = World::new();
    world.spawn_batch((0..100).map(|_| (Gold(0), Debt(0))));
    SharedWorld::new(world)
}

fn lend(mut gold: WriteStorage<Gold>, mut debt: WriteStorage<Debt>) {
    (&mut gold).join().for_each(|gold| gold.0 += 1);
    thread::yield_now();
    (&mut debt).par_join().for_each(|debt| debt.0 += 1);
}

fn audit(gold: ReadStorage<Gold>, debt: ReadStorage<Debt>) {
    assert!(gold.join().map(|gold| gold.0).eq(debt.join().map(|debt| debt.0)));
    assert_eq!(gold.mask(), debt.mask());
}

struct Lend;

impl<'a> System<'a> for Lend {
    type SystemData = (WriteStorage<'a, Gold>, WriteStorage<'a, Debt>);

    fn run(&mut self, (gold, debt): Self::SystemData) {
        lend(gold, debt);
    }
}

fn lending_dispatcher() -> Dispatcher<'static, 'static> {
    DispatcherBuilder::new().with(Lend, "lend", &[]).build()
}

fn lending_schedule() -> Schedule {
    Schedule::builder().add(Stage::Update, lend).build().unwrap()
}

fn first_gold(shared: &SharedWorld) -> i64 {
    let turn = shared.ticket::<ReadStorage<Gold>>().wait().unwrap();
    turn.data().join().next().unwrap().0
}

fn spawn_named<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, work).unwrap()
}

/// Runs `meanwhile` while the thread `holder` keeps what `take` returns.
fn while_held<H, R>(
    holder: &str,
    take: impl FnOnce() -> H + Send,
    meanwhile: impl FnOnce() -> R,
) -> R {
    let ((taken, is_taken), (done, is_done)) = (mpsc::channel(), mpsc::channel::<()>());
    thread::scope(|scope| {
        spawn_named(scope, holder, move || {
            let _held = take();
            taken.send(()).unwrap();
            is_done.recv().unwrap_err();
        });
        let _done = done;
        is_taken.recv().unwrap();
        meanwhile()
    })
}

struct Injected;

/// Says whether `work` ended in an injected panic. Any other panic goes on.
fn panics(work: impl FnOnce()) -> bool {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(()) => false,
        Err(payload) if payload.is::<Injected>() => true,
        Err(payload) => resume_unwind(payload),
    }
}

/// Unwinds without printing.
fn panic_if(wanted: bool) {
    if wanted {
        resume_unwind(Box::new(Injected));
    }
}

#[test]
fn readers_share_and_other_data_is_free() {
    let shared = bank();
    let reading = shared.ticket::<ReadStorage<Gold>>().wait().unwrap();
    assert!(shared.ticket::<ReadStorage<Gold>>().try_wait().is_ok());
    assert!(shared.ticket::<WriteStorage<Debt>>().try_wait().is_ok());
    assert!(shared.ticket::<WriteStorage<Gold>>().try_wait().is_err());
    assert!(shared.exclusive().try_wait().is_err());
    drop(reading);
    assert!(shared.exclusive().try_wait().is_ok());
}

#[test]
fn a_tried_ticket_keeps_its_place_so_readers_cannot_starve_a_writer() {
    let shared = bank();
    let reading = shared.ticket::<ReadStorage<Gold>>().wait().unwrap();
    let writer = shared.ticket::<WriteStorage<Gold>>().try_wait().unwrap_err();
    let late_reader = shared.ticket::<ReadStorage<Gold>>().try_wait().unwrap_err();
    let late_writer = shared.ticket::<WriteStorage<Gold>>();
    drop(reading);
    let late_reader = late_reader.try_wait().unwrap_err();
    drop(writer.try_wait().unwrap());
    let late_writer = late_writer.try_wait().unwrap_err();
    drop(late_reader.try_wait().unwrap());
    assert!(late_writer.try_wait().is_ok());
}

#[test]
fn a_dropped_ticket_lets_those_behind_it_in() {
    let shared = bank();
    let _reading = shared.ticket::<ReadStorage<Gold>>().wait().unwrap();
    let (writer, exclusive) = (shared.ticket::<WriteStorage<Gold>>(), shared.exclusive());
    let (gold, debt) = (shared.ticket::<ReadStorage<Gold>>(), shared.ticket::<ReadStorage<Debt>>());
    let debt = debt.try_wait().unwrap_err();
    drop(exclusive);
    assert!(debt.try_wait().is_ok());
    let gold = gold.try_wait().unwrap_err();
    drop(writer);
    assert!(gold.try_wait().is_ok());
}

#[test]
fn sleeping_threads_are_served_in_the_order_of_their_draws() {
    let (shared, served) = (&bank(), &Mutex::new(Vec::new()));
    thread::scope(|scope| {
        let _first = shared.exclusive().wait().unwrap();
        for number in 0..9 {
            let (drawn, is_drawn) = mpsc::channel();
            let serve = move || served.lock().unwrap().push(number);
            scope.spawn(move || {
                macro_rules! queue_up {
                    ($draw:expr) => {{
                        let ticket = $draw;
                        drawn.send(()).unwrap();
                        // A limit beyond the clock's range is no limit.
                        let _turn = ticket.wait_timeout(Duration::MAX).unwrap();
                        serve();
                    }};
                }
                match number % 4 {
                    0 => queue_up!(shared.ticket::<ReadStorage<Gold>>()),
                    3 => queue_up!(shared.exclusive()),
                    _ => queue_up!(shared.ticket::<WriteStorage<Gold>>()),
                }
            });
            is_drawn.recv().unwrap();
        }
    });
    assert_eq!(*served.lock().unwrap(), Vec::from_iter(0..9));
}

#[test]
fn a_time_out_names_the_holder_and_gives_up_the_place() {
    let shared = bank();
    let read_gold = || shared.ticket::<ReadStorage<Gold>>().wait().unwrap();
    while_held("painter", read_gold, || {
        for limit in [Duration::ZERO, MOMENT] {
            let for_data = shared.ticket::<WriteStorage<Gold>>().wait_timeout(limit).unwrap_err();
            let for_world = shared.exclusive().wait_timeout(limit).unwrap_err();
            for error in [for_data, for_world] {
                assert!(matches!(error, TicketError::TimedOut { .. }));
                assert_mentions(&error, &["`Gold`", "held by thread `painter`"]);
            }
        }
        assert!(shared.ticket::<ReadStorage<Gold>>().try_wait().is_ok());
    });
    assert!(shared.exclusive().wait_timeout(Duration::ZERO).is_ok());
}

#[test]
fn waiting_behind_a_guard_of_the_same_thread_is_refused() {
    let shared = bank();
    let errors = thread::scope(|scope| {
        let refused = spawn_named(scope, "loader", || {
            let _reading = shared.ticket::<ReadStorage<Gold>>().wait().unwrap();
            [
                shared.ticket::<WriteStorage<Gold>>().wait().unwrap_err(),
                shared.ticket::<WriteStorage<Gold>>().wait_timeout(Duration::MAX).unwrap_err(),
                shared.exclusive().wait().unwrap_err(),
            ]
        });
        refused.join().unwrap()
    });
    for error in errors {
        assert!(matches!(error, TicketError::HoldsTicket { .. }));
        assert_mentions(&error, &["`Gold`", "held by thread `loader`", "Drop the earlier ticket"]);
    }
    assert!(shared.exclusive().try_wait().is_ok());
}

#[test]
fn waiting_inside_an_exclusive_turn_is_refused() {
    let shared = bank();
    let _world = shared.exclusive().wait().unwrap();
    let error = shared.ticket::<ReadStorage<Gold>>().wait().unwrap_err();
    assert!(matches!(error, TicketError::HoldsTicket { .. }));
    assert_mentions(&error, &["the whole world is held by thread"]);
}

#[test]
fn waiting_for_a_second_ticket_is_refused() {
    let shared = bank();
    let write_debt = || shared.ticket::<WriteStorage<Debt>>().wait().unwrap();
    let error = while_held("collector", write_debt, || {
        let _gold = shared.ticket::<WriteStorage<Gold>>().wait().unwrap();
        shared.ticket::<ReadStorage<Debt>>().wait().unwrap_err()
    });
    assert!(matches!(error, TicketError::HoldsTicket { .. }));
    assert_mentions(
        &error,
        &["holds a ticket for", "`Gold`", "`Debt` is held by thread `collector`"],
    );
}

#[test]
fn a_worker_may_take_a_free_turn_but_not_wait() {
    let (shared, pool) = (bank(), ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let _gold = shared.ticket::<WriteStorage<Gold>>().wait().unwrap();
    assert!(pool.install(|| shared.ticket::<ReadStorage<Debt>>().wait().is_ok()));
    let error = pool.install(|| shared.ticket::<ReadStorage<Gold>>().wait().unwrap_err());
    assert!(matches!(error, TicketError::OnWorker { .. }));
    assert_mentions(&error, &["`Gold` is held by thread", "try_wait"]);
}

#[test]
fn frames_are_refused_on_a_worker_and_under_a_ticket() {
    let (shared, pool) = (bank(), ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let try_frames = || {
        let Err(RunError::Ticket(scheduled)) = lending_schedule().run_shared(&shared) else {
            panic!("the schedule was not refused");
        };
        [scheduled, lending_dispatcher().dispatch_shared(&shared).unwrap_err()]
    };
    for error in pool.install(try_frames) {
        assert!(matches!(error, TicketError::OnWorker { .. }));
    }
    let reading = shared.ticket::<ReadStorage<Debt>>();
    for error in try_frames() {
        assert!(matches!(error, TicketError::HoldsTicket { .. }));
        assert_mentions(&error, &["thread `", "`Debt`", "would run a frame"]);
    }
    drop(reading);
    assert_eq!(first_gold(&shared), 0);
}

#[test]
fn a_system_that_waits_for_its_own_frame_is_refused() {
    let (shared, errors) = (bank(), Arc::new(Mutex::new(Vec::new())));
    let (handle, found) = (shared.clone(), errors.clone());
    let meddle = move |_: WriteStorage<Gold>| {
        let mut found = found.lock().unwrap();
        found.push(handle.ticket::<ReadStorage<Gold>>().wait().unwrap_err());
        found.push(handle.exclusive().wait().unwrap_err());
    };
    let mut schedule = Schedule::builder().add(Stage::Update, meddle).build().unwrap();
    // Later frames find the system cheap, and take another path.
    (0..4).for_each(|_| schedule.run_shared(&shared).unwrap());
    let errors = errors.lock().unwrap();
    assert_eq!(errors.len(), 8);
    for pair in errors.chunks(2) {
        assert_mentions(&pair[0], &["`Gold` is held by"]);
        assert_mentions(&pair[1], &["the frame is held by thread"]);
    }
}

/// Keeps every warning of the process.
struct Warnings(Mutex<Vec<String>>, Condvar);

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
        self.1.notify_all();
    }

    fn flush(&self) {}
}

impl Warnings {
    fn wait_for(&self, start: &str) -> String {
        let is_wanted = |line: &&String| line.starts_with(start) && line.contains("`hoarder`");
        let lacking = |lines: &mut Vec<String>| !lines.iter().any(|line| is_wanted(&line));
        // The limit only turns a hang into a failure.
        let waited =
            self.1.wait_timeout_while(self.0.lock().unwrap(), Duration::from_secs(300), lacking);
        waited.unwrap().0.iter().find(is_wanted).expect("the wait was never logged").clone()
    }
}

#[test]
fn long_waits_log_who_holds_what() {
    static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()), Condvar::new());
    log::set_logger(&WARNINGS).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    let shared = bank();
    thread::scope(|scope| {
        let write_gold = || shared.ticket::<WriteStorage<Gold>>().wait().unwrap();
        while_held("hoarder", write_gold, || {
            scope.spawn(|| first_gold(&shared));
            scope.spawn(|| lending_dispatcher().dispatch_shared(&shared).unwrap());
            for waiter in ["a ticket is still waiting", "system `lend` is still waiting"] {
                assert_mentions(
                    &WARNINGS.wait_for(waiter),
                    &["`Gold` is held by thread `hoarder`"],
                );
            }
        });
    });
    assert_eq!(first_gold(&shared), 1);
}

#[test]
fn a_panic_frees_the_turn() {
    let shared = bank();
    assert!(panics(|| {
        let turn = shared.ticket::<WriteStorage<Gold>>().wait().unwrap();
        let (_gold, _behind) = (turn.data(), shared.exclusive());
        panic_if(true);
    }));
    assert!(panics(|| {
        let _world = shared.exclusive().try_wait().unwrap();
        panic_if(true);
    }));
    let mut first_run = true;
    let fail_once = move |_: WriteStorage<Gold>| panic_if(std::mem::take(&mut first_run));
    let mut schedule =
        Schedule::builder().add(Stage::Update, (fail_once, lend).chain()).build().unwrap();
    assert!(panics(|| schedule.run_shared(&shared).unwrap()));
    assert!(shared.exclusive().try_wait().is_ok());
    schedule.run_shared(&shared).unwrap();
    assert_eq!(first_gold(&shared), 1);
}

#[test]
fn systems_that_need_other_data_run_while_a_turn_is_held() {
    struct Report(mpsc::Sender<()>);

    impl<'a> System<'a> for Report {
        type SystemData = Entities<'a>;

        fn run(&mut self, _: Entities) {
            self.0.send(()).unwrap();
        }
    }

    let (shared, (ran, has_run)) = (&bank(), mpsc::channel());
    thread::scope(|scope| {
        let reading = shared.ticket::<ReadStorage<Gold>>().wait().unwrap();
        scope.spawn(move || {
            let builder = DispatcherBuilder::new().with(Lend, "lend", &[]);
            builder.with(Report(ran), "report", &[]).build().dispatch_shared(shared).unwrap();
        });
        has_run.recv().unwrap();
        assert!(reading.data().join().all(|gold| gold.0 == 0));
    });
    assert_eq!(first_gold(shared), 1);
}

#[test]
fn frames_follow_a_world_that_was_replaced() {
    let shared = bank();
    let (mut schedule, mut dispatcher) = (lending_schedule(), lending_dispatcher());
    for _ in 0..2 {
        schedule.run_shared(&shared).unwrap();
        schedule.run_shared_for(&shared, MOMENT).unwrap();
        dispatcher.dispatch_shared(&shared).unwrap();
        assert_eq!(first_gold(&shared), 3);
        *shared.exclusive().wait().unwrap() = bank().into_inner().unwrap();
    }
}

#[test]
fn only_the_last_handle_gives_the_world_back() {
    let shared = bank();
    let other = shared.clone().into_inner().err().expect("another handle is alive");
    drop(shared);
    assert_eq!(other.into_inner().unwrap().read_storage::<Gold>().count(), 100);
}

/// Draws one random ticket, and returns how many loans it made.
fn visit(shared: &SharedWorld, rng: &mut fastrand::Rng) -> i64 {
    let (manner, fails, mut loans) = (rng.u8(..5), rng.u8(..8) == 0, 0);
    macro_rules! turn {
        ($ticket:expr) => {
            match manner {
                0 => $ticket.try_wait().ok(),
                1 => $ticket.wait_timeout(MOMENT / 10).ok(),
                2 => Some($ticket).and(None),
                _ => Some($ticket.wait().unwrap()),
            }
        };
    }
    panics(|| match rng.u8(..5) {
        0 => {
            let Some(mut world) = turn!(shared.exclusive()) else { return };
            world.run(audit);
            let account = world.spawn((Gold(7), Debt(7)));
            panic_if(fails);
            world.delete_entity(account).unwrap();
        }
        1 => {
            type Data<'a> = (WriteStorage<'a, Debt>, WriteStorage<'a, Gold>);
            let Some(turn) = turn!(shared.ticket::<Data>()) else { return };
            let (debt, gold) = turn.data();
            lend(gold, debt);
            loans += 1;
            panic_if(fails);
        }
        2 => {
            let Some(turn) = turn!(shared.ticket::<WriteStorage<Gold>>()) else { return };
            for change in [1000, -1000] {
                (&mut turn.data()).join().for_each(|gold| gold.0 += change);
                thread::yield_now();
            }
            panic_if(fails);
        }
        _ => {
            type Data<'a> = (ReadStorage<'a, Gold>, ReadStorage<'a, Debt>);
            let Some(turn) = turn!(shared.ticket::<Data>()) else { return };
            let (gold, debt) = turn.data();
            audit(gold, debt);
            panic_if(fails);
        }
    });
    loans
}

/// Counts the loans that frames make.
#[derive(Default)]
struct Loans(i64);

fn stress_schedule() -> Schedule {
    let counted_loan =
        |gold: WriteStorage<Gold>, debt: WriteStorage<Debt>, mut loans: Write<Loans>| {
            lend(gold, debt);
            loans.0 += 1;
        };
    let open_account = |mut commands: Commands| _ = commands.spawn((Gold(3), Debt(3)));
    let mut rng = fastrand::Rng::with_seed(0);
    let fail = move |_: ReadStorage<Gold>| panic_if(rng.u8(..8) == 0);
    let systems = (audit, open_account, counted_loan, fail, audit);
    Schedule::builder().add(Stage::Update, systems.chain()).build().unwrap()
}

#[test]
fn eight_threads_and_running_frames_keep_two_storages_in_step() {
    const FRAMES: i64 = 150;
    let shared = &bank();
    let (visitors_loans, failed_frames) = thread::scope(|scope| {
        let visitor = |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            scope.spawn(move || (0..400).map(|_| visit(shared, &mut rng)).sum::<i64>())
        };
        let visitors: Vec<_> = (0..8).map(visitor).collect();
        scope.spawn(|| {
            let mut dispatcher = lending_dispatcher();
            (0..FRAMES).for_each(|_| dispatcher.dispatch_shared(shared).unwrap());
        });
        let mut schedule = stress_schedule();
        let failed =
            (0..FRAMES).filter(|_| panics(|| schedule.run_shared(shared).unwrap())).count();
        (visitors.into_iter().map(|visitor| visitor.join().unwrap()).sum::<i64>(), failed)
    });
    assert!(failed_frames > 0);
    let gold = first_gold(shared);
    let mut world = shared.exclusive().try_wait().expect("every ticket is back");
    world.run(audit);
    assert_eq!(gold, visitors_loans + FRAMES + world.fetch::<Loans>().0);
}
