//! Random dispatchers, whose systems report the order in which they reached each resource.

use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::ecs::{
    AccessorCow, BatchController, RunningTime,
    prelude::*,
    rayon::ThreadPoolBuilder,
    shred::{DynamicSystemData, Fetch, FetchMut},
};

const RESOURCES: u64 = 6;

/// The systems that have written a resource, in order.
#[derive(Debug, Default)]
struct Writers(Vec<usize>);

fn id(number: u64) -> ResourceId {
    ResourceId::new_with_dynamic_id::<Writers>(number)
}

struct Chosen {
    reads: Vec<ResourceId>,
    writes: Vec<ResourceId>,
}

impl Accessor for Chosen {
    fn try_new() -> Option<Self> {
        None
    }

    fn reads(&self) -> Vec<ResourceId> {
        self.reads.clone()
    }

    fn writes(&self) -> Vec<ResourceId> {
        self.writes.clone()
    }
}

struct Data<'a>(Vec<Fetch<'a, Writers>>, Vec<FetchMut<'a, Writers>>);

impl<'a> DynamicSystemData<'a> for Data<'a> {
    type Accessor = Chosen;

    fn setup(_: &Chosen, _: &mut World) {}

    fn fetch(chosen: &Chosen, world: &'a World) -> Self {
        let read = |id: &ResourceId| world.try_fetch_by_id(id.clone()).unwrap();
        let write = |id: &ResourceId| world.try_fetch_mut_by_id(id.clone()).unwrap();
        Self(chosen.reads.iter().map(read).collect(), chosen.writes.iter().map(write).collect())
    }
}

/// For each run of a system: its number, and how many writes it saw in each resource.
type Sightings = Arc<Mutex<Vec<(usize, Vec<usize>)>>>;

struct Witness {
    number: usize,
    chosen: Chosen,
    time: RunningTime,
    sightings: Sightings,
}

impl<'a> System<'a> for Witness {
    type SystemData = Data<'a>;

    fn run(&mut self, Data(reads, mut writes): Data<'a>) {
        let seen = reads.iter().map(|writers| writers.0.len()).collect();
        self.sightings.lock().unwrap().push((self.number, seen));
        writes.iter_mut().for_each(|writers| writers.0.push(self.number));
    }

    fn running_time(&self) -> RunningTime {
        self.time
    }

    fn accessor<'b>(&'b self) -> AccessorCow<'a, 'b, Self> {
        AccessorCow::Ref(&self.chosen)
    }
}

struct Twice;

impl<'a, 'b, 'c> BatchController<'a, 'b, 'c> for Twice {
    type BatchSystemData = ();

    fn run(&mut self, world: &'c World, dispatcher: &mut Dispatcher<'a, 'b>) {
        dispatcher.dispatch(world);
        dispatcher.dispatch(world);
    }
}

fn witness(rng: &mut Rng, number: usize, sightings: &Sightings) -> Witness {
    let mut chosen = Chosen { reads: Vec::new(), writes: Vec::new() };
    for resource in (0..RESOURCES).map(id) {
        match rng.u8(..7) {
            0 => chosen.writes.push(resource),
            1 => chosen.reads.push(resource),
            _ => {}
        }
    }
    let times = [RunningTime::VeryShort, RunningTime::Average, RunningTime::VeryLong];
    Witness { number, chosen, time: times[rng.usize(..3)], sightings: sightings.clone() }
}

pub fn trace(seed: u64) -> Vec<String> {
    let (mut rng, sightings) = (Rng::with_seed(seed), Sightings::default());
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(rng.usize(1..4)).build().unwrap());
    let mut builder = DispatcherBuilder::new().with_pool(pool.clone());
    let mut names: Vec<String> = Vec::new();
    for number in (0..rng.usize(2..24)).map(|n| n * 10) {
        let after: Vec<_> =
            names.iter().map(String::as_str).filter(|_| rng.u8(..14) == 0).collect();
        let name = number.to_string();
        match rng.u8(..16) {
            0 => builder.add_barrier(),
            1 => builder.add_thread_local(witness(&mut rng, number, &sightings)),
            2 => {
                let mut batch = DispatcherBuilder::new().with_pool(pool.clone());
                (1..4).for_each(|n| batch.add(witness(&mut rng, number + n, &sightings), "", &[]));
                builder.add_batch(Twice, batch, &name, &after);
                names.push(name);
            }
            _ => {
                builder.add(witness(&mut rng, number, &sightings), &name, &after);
                names.push(name);
            }
        }
    }

    let mut world = World::new();
    (0..RESOURCES).for_each(|number| world.insert_by_id(id(number), Writers::default()));
    let mut dispatcher = builder.build();
    dispatcher.setup(&mut world);
    dispatcher.dispatch(&world);
    dispatcher.dispatch_seq(&world);
    dispatcher.dispatch_par(&world);
    dispatcher.dispatch_thread_local(&world);
    dispatcher.dispatch(&world);

    // Systems that share no data finish in any order, but each one's own runs stay in theirs.
    let mut sightings = sightings.lock().unwrap();
    sightings.sort_by_key(|(number, _)| *number);
    let writers = (0..RESOURCES).map(|n| world.try_fetch_by_id::<Writers>(id(n)).unwrap());
    let written = writers.map(|writers| format!("{:?}", *writers));
    written.chain(sightings.iter().map(|sighting| format!("{sighting:?}"))).collect()
}
