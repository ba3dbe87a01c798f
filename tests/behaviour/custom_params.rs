//! A parameter that is written by hand, on the public traits alone.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use turnstile_ecs::{prelude::*, schedule::BuildError, system::custom::*};

use crate::support::A;

/// Reads `A`, and has prizes paid once the world is free.
struct Jury<'a> {
    entries: ReadStorage<'a, A>,
    unpaid: &'a mut Vec<u32>,
}

#[derive(Default)]
struct Ledger {
    unpaid: Vec<u32>,
    entries: (),
}

#[derive(Default)]
struct Paid(Vec<u32>);

#[derive(Default)]
struct Turns(std::sync::Mutex<String>);

impl Param for Jury<'_> {
    type State = Ledger;
    type Item<'w> = Jury<'w>;

    fn declare(uses: &mut Uses) {
        ReadStorage::<A>::declare(uses);
        uses.read::<Turns>();
    }

    fn init(ledger: &mut Ledger, world: &mut World) {
        ReadStorage::<A>::init(&mut ledger.entries, world);
        world.entry().or_insert_with(Paid::default);
        world.entry().or_insert_with(Turns::default);
    }

    fn fetch<'w>(Ledger { unpaid, entries }: &'w mut Ledger, scope: Scope<'w>) -> Jury<'w> {
        Jury { entries: <ReadStorage<A> as Param>::fetch(entries, scope), unpaid }
    }

    fn parts(ledger: &mut Ledger, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Turn(ledger));
        visit(Part::Deferred(ledger));
    }
}

fn note(world: &World, mark: char) {
    world.fetch::<Turns>().0.lock().unwrap().push(mark);
}

impl Turn for Ledger {
    fn before(&mut self, world: &World) {
        note(world, '(');
    }

    fn after(&mut self, world: &World) {
        note(world, ')');
    }

    fn skipped(&mut self, world: &World) {
        note(world, '-');
    }
}

impl PerWorld for Ledger {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(&mut self.unpaid);
    }
}

impl Deferred for Ledger {
    fn pending(&self) -> usize {
        self.unpaid.len()
    }

    fn apply(&mut self, editor: &mut Editor<'_>) {
        assert!(!self.unpaid.contains(&13), "an unlucky prize");
        editor.world().fetch_mut::<Paid>().0.append(&mut self.unpaid);
    }

    fn discard(&mut self) {
        self.unpaid.clear();
    }
}

fn award(jury: Jury) {
    jury.unpaid.extend(jury.entries.join().map(|entry| entry.0));
}

fn world_with(entry: u32) -> World {
    let mut world = World::new();
    world.spawn(A(entry));
    world
}

#[test]
fn it_works_in_stages_observers_and_single_runs() {
    let mut world = world_with(7);
    let mut schedule = Schedule::builder()
        .with_fixed_step(Duration::from_secs(1))
        .add(Stage::Fixed, award)
        .add(Stage::Update, award.run_if(|| false))
        .build()
        .unwrap();
    schedule.run_for(&mut world, Duration::from_secs(2)).unwrap();
    world.run(award);
    world.observe(|_: OnInsert<A>, jury: Jury| award(jury));
    world.spawn(A(8));
    world.maintain();
    assert_eq!(world.fetch::<Paid>().0, [7, 7, 7, 7, 8]);
    assert_eq!(*world.fetch::<Turns>().0.lock().unwrap(), "()()-()()");
}

#[test]
fn what_it_declares_conflicts() {
    let systems = (award, |_: WriteStorage<A>| ());
    let built = Schedule::builder().add(Stage::Update, systems).build();
    assert!(matches!(built, Err(BuildError::Ambiguous { .. })));
}

#[test]
fn work_that_a_panic_leaves_stays_with_its_world() {
    let trip = |entries: ReadStorage<A>| assert!(entries.join().all(|entry| entry.0 != 0));
    let systems = (award, trip).chain();
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    let (mut first, mut second) = (world_with(0), world_with(2));
    assert!(catch_unwind(AssertUnwindSafe(|| schedule.run(&mut first))).is_err());
    schedule.run(&mut second).unwrap();
    assert_eq!(second.fetch::<Paid>().0, [2]);

    (&mut first.write_storage::<A>()).join().for_each(|entry| entry.0 = 1);
    schedule.run(&mut first).unwrap();
    assert_eq!(first.fetch::<Paid>().0, [0, 1]);
}

#[test]
fn a_single_run_ends_though_its_work_always_panics() {
    let mut world = world_with(13);
    assert!(catch_unwind(AssertUnwindSafe(|| world.run(award))).is_err());
    assert!(world.fetch::<Paid>().0.is_empty());
}
