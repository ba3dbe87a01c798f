//! Random schedules give the same world, handles included, on any number of threads.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use fastrand::Rng;
use turnstile_ecs::{CommandError, prelude::*, schedule::Systems};

use crate::{
    probe::{probe, stir},
    support::{A, B, C, Hp, pool},
};

trait Number: Component + Copy + Send + Sync {
    fn new(value: u64) -> Self;
    fn get(self) -> u64;
}

macro_rules! numbers {
    ($($name:ident)*) => {$(
        impl Number for $name {
            fn new(value: u64) -> Self {
                Self(value as u32)
            }

            fn get(self) -> u64 {
                self.0.into()
            }
        }
    )*};
}

numbers!(A B C Hp);

/// Notes how many systems have been running at once.
#[derive(Default)]
struct Crowd {
    now: AtomicUsize,
    most: AtomicUsize,
}

impl Crowd {
    fn linger(&self) {
        self.most.fetch_max(self.now.fetch_add(1, Relaxed) + 1, Relaxed);
        (0..fastrand::u8(..4)).for_each(|_| thread::yield_now());
        self.now.fetch_sub(1, Relaxed);
    }
}

/// Reads `R` and the events, and gives commands about `W` that depend on all it has seen.
fn commander<R: Number, W: Number>(mut state: u64) -> Systems {
    let system = move |entities: Entities,
                       source: ReadStorage<R>,
                       heard: EventReader<Entity>,
                       mut sent: EventWriter<Entity>,
                       crowd: Read<Crowd>,
                       mut commands: Commands| {
        state = heard.iter().map(|entity| entity.to_bits()).fold(state, stir);
        state = source.join().map(|number| number.get()).fold(state, stir);
        let mut rng = Rng::with_seed(state);
        for _ in 0..rng.u8(..12) {
            crowd.linger();
            match rng.u8(..4) {
                0 => _ = commands.spawn(W::new(rng.u64(..))),
                1 => sent.send(commands.spawn(W::new(rng.u64(..))).id()),
                2 => sent.send(commands.spawn((W::new(rng.u64(..)), Foreign(()))).id()),
                _ => {
                    let target = rng.choice(heard.iter());
                    target.into_iter().for_each(|&target| commands.insert(target, W::new(state)));
                }
            }
        }
        commands.par_for_each((&entities, &source).par_join(), |commands, (entity, number)| {
            match stir(number.get(), state) % 16 {
                0 | 1 => commands.delete(entity),
                2 => commands.remove::<R>(entity),
                3 => commands.spawn(W::new(entity.to_bits())),
                _ => {}
            }
        });
    };
    system.into_systems()
}

fn writer<R: Number, W: Number>(seed: u64) -> Systems {
    let system = move |source: ReadStorage<R>,
                       mut target: WriteStorage<W>,
                       entities: Entities,
                       changed: Changed<Hp>,
                       crowd: Read<Crowd>| {
        crowd.linger();
        let seed = changed.mask().join().map(u64::from).fold(seed, stir);
        for (entity, number) in (&entities, &source).join().filter(|(_, n)| n.get() % 3 == 0) {
            target.insert(entity, W::new(stir(number.get(), seed))).unwrap();
        }
    };
    system.into_systems()
}

fn random_systems(rng: &mut Rng, depth: u32) -> Systems {
    let makers = [
        commander::<A, B>,
        commander::<B, Hp>,
        commander::<Hp, C>,
        commander::<C, A>,
        writer::<A, Hp>,
        writer::<B, C>,
        writer::<Hp, A>,
    ];
    let member = |rng: &mut Rng| match rng.u8(..5) {
        0 if depth < 2 => workload(format!("{}", rng.u64(..)), random_systems(rng, depth + 1)),
        1 => rng.choice(makers).unwrap()(rng.u64(..))
            .run_if(|a: ReadStorage<A>| !a.count().is_multiple_of(3)),
        _ => rng.choice(makers).unwrap()(rng.u64(..)),
    };
    let mut members: Vec<_> = (0..rng.u8(2..5)).map(|_| member(rng)).collect();
    // Being `Long`, it keeps the run on tickets however cheap the others turn out to be.
    members.push(probe(&[], &[], |_| ()).into_systems());
    if rng.u8(..4) == 0 { members.chain() } else { members.into_systems() }
}

/// The state after each frame, and the most systems that ran at once.
fn history(seed: u64, threads: usize) -> (Vec<String>, usize) {
    let (mut rng, mut builder) = (Rng::with_seed(seed), Schedule::builder());
    for stage in [Stage::Fixed, Stage::Update] {
        builder =
            builder.add(stage, random_systems(&mut rng, 0).label("all").ambiguous_with("all"));
    }
    let note = |errors: EventReader<CommandError>, mut notes: Write<Vec<CommandError>>| {
        notes.extend(errors.iter().cloned());
    };
    let mut schedule = builder.add(Stage::Last, note).with_pool(pool(threads)).build().unwrap();
    let mut world = World::new();
    world.spawn_batch((0..100).map(|n| (A(n), B(n), C(n), Hp(n))));
    let states = (0..10).map(|_| {
        schedule.run(&mut world).unwrap();
        let (a, b, c, hp) = world
            .system_data::<(ReadStorage<A>, ReadStorage<B>, ReadStorage<C>, ReadStorage<Hp>)>();
        let entities = world.entities();
        let rows: Vec<_> =
            (&entities, a.maybe(), b.maybe(), c.maybe(), hp.maybe()).join().collect();
        format!("{rows:?} {:?}", *world.fetch::<Vec<CommandError>>())
    });
    (states.collect(), world.fetch::<Crowd>().most.load(Relaxed))
}

#[test]
fn random_schedules_give_the_same_world_on_any_number_of_threads() {
    let mut most_at_once = 0;
    for seed in 0..8 {
        let (expected, _) = history(seed, 1);
        for threads in [2, 8] {
            let (states, at_once) = history(seed, threads);
            let first_difference = states.iter().zip(&expected).position(|(x, y)| x != y);
            assert_eq!(first_difference, None, "seed {seed}, on {threads} threads");
            most_at_once = most_at_once.max(at_once);
        }
    }
    assert!(most_at_once > 1, "no systems overlapped, so this has shown nothing");
}
