//! Systems that are marked to stay on the calling thread.

use std::thread::{ThreadId, current};

use turnstile_ecs::{
    RunningTime, SameFrameReader,
    prelude::*,
    schedule::{Cause, Systems},
};

use crate::{Log, builders, note, support::*, take_log};

/// Makes the planner draw tickets and call workers.
struct Heavy;

impl System<'_> for Heavy {
    type SystemData = ();

    fn run(&mut self, (): ()) {}

    fn running_time(&self) -> RunningTime {
        RunningTime::VeryLong
    }
}

#[test]
fn every_sort_of_system_can_be_marked() {
    type Threads = Vec<ThreadId>;
    struct Declared;
    impl<'a> System<'a> for Declared {
        type SystemData = Write<'a, Threads>;

        fn run(&mut self, mut threads: Self::SystemData) {
            threads.push(current().id());
        }
    }
    for builder in builders() {
        let plain = |mut threads: Write<Threads>| threads.push(current().id());
        let condition = |mut threads: Write<Threads>| {
            threads.push(current().id());
            true
        };
        let exclusive = |world: &mut World| world.fetch_mut::<Threads>().push(current().id());
        let staged =
            two_stage(|desk| desk.write_resource::<Threads>(), |mut all| all.push(current().id()));
        let marked = (plain.run_if(condition), Declared, staged, exclusive).chain();
        let all = ((Heavy, Heavy), marked.on_calling_thread(), (Heavy, Heavy)).chain();
        let (mut schedule, mut world) =
            (builder.add(Stage::Update, all).build().unwrap(), World::new());
        (0..40).for_each(|_| schedule.run(&mut world).unwrap());
        assert_eq!(*world.fetch::<Threads>(), [current().id(); 200]);
    }
}

#[test]
fn the_mark_changes_no_handle_and_nothing_that_a_system_sees() {
    fn play(builder: ScheduleBuilder, mark: fn(Systems) -> Systems) -> Vec<u32> {
        let spawn = |step: u32| {
            move |mut n: Local<u32>, mut commands: Commands, mut ids: EventWriter<u32>| {
                *n += step;
                ids.extend((0..*n % 90).map(|n| commands.spawn(A(n)).id().id()));
            }
        };
        let look = || {
            |all: ReadStorage<A>, ids: SameFrameReader<u32>, mut seen: Write<Vec<u32>>| {
                seen.extend(ids.iter().copied().chain([all.count() as u32]));
            }
        };
        let marked = |step| mark(spawn(step).into_systems());
        let spawners = (Heavy, spawn(7), marked(11), Heavy, spawn(13));
        let (early, late) = (mark(look().into_systems()), workload("late", marked(17)));
        let all = (spawners, early, look(), late, look()).chain();
        let (mut schedule, mut world) =
            (builder.add(Stage::Update, all).build().unwrap(), World::new());
        (0..20).for_each(|_| schedule.run(&mut world).unwrap());
        world.remove().unwrap()
    }
    let expected = play(Schedule::builder(), |systems| systems);
    assert!(expected.len() > 5000);
    for builder in builders() {
        assert!(play(builder, Systems::on_calling_thread) == expected);
    }
}

#[test]
fn its_error_is_returned() {
    fn fail() -> Result<(), &'static str> {
        Err("no device")
    }
    for builder in builders() {
        let all = (fail.on_calling_thread(), note("rest"));
        let (mut schedule, mut world) =
            (builder.add(Stage::Update, all).build().unwrap(), World::new());
        let error = schedule.run(&mut world).unwrap_err();
        assert_eq!(error.to_string(), "system `fail` failed: no device");
        assert_eq!(take_log(&mut world), ["rest"]);
    }
}

#[test]
fn at_startup_it_runs_once_whoever_panics() {
    fn crash(mut log: Write<Log>) {
        log.push("crash");
        panic!("crashed");
    }
    for builder in builders() {
        let marked = (note("a"), crash, note("b")).chain().on_calling_thread();
        let builder = builder.add(Stage::Startup, (crash.label("first"), marked).chain());
        let (mut schedule, mut world) = (builder.build().unwrap(), World::new());
        (0..2).for_each(|_| assert_eq!(panic_of(|| schedule.run(&mut world)), "crashed"));
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        assert_eq!(take_log(&mut world), ["crash", "a", "crash", "b"]);
    }
}

#[test]
fn the_graph_and_the_profile_show_it_as_one_system() {
    let all = (note("draw").on_calling_thread(), Heavy);
    let mut schedule = Schedule::builder().add(Stage::Update, all).build().unwrap();
    schedule.set_profiling(true);
    schedule.run(&mut World::new()).unwrap();
    assert_eq!(schedule.graph().edges[0].causes, [Cause::CallingThread]);
    let runs = schedule.profile().unwrap().systems.into_iter().map(|it| (it.name, it.runs));
    assert_eq!(Vec::from_iter(runs), [("draw".into(), 1), ("Heavy".into(), 1)]);
}
