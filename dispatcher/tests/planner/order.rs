//! A builder's stages and groups, beside shred's own listing of them.

use fastrand::Rng;
use shred::{Accessor, AccessorCow, DynamicSystemData, ResourceId, RunningTime, System, World};
use turnstile_dispatcher::DispatcherBuilder;

#[derive(Clone)]
struct Dynamic {
    reads: Vec<u64>,
    writes: Vec<u64>,
    time: RunningTime,
}

struct NoData;

fn ids(numbers: &[u64]) -> Vec<ResourceId> {
    numbers.iter().copied().map(ResourceId::new_with_dynamic_id::<NoData>).collect()
}

impl Accessor for Dynamic {
    fn try_new() -> Option<Self> {
        None
    }

    fn reads(&self) -> Vec<ResourceId> {
        ids(&self.reads)
    }

    fn writes(&self) -> Vec<ResourceId> {
        ids(&self.writes)
    }
}

impl DynamicSystemData<'_> for NoData {
    type Accessor = Dynamic;

    fn setup(_: &Dynamic, _: &mut World) {}

    fn fetch(_: &Dynamic, _: &World) -> Self {
        Self
    }
}

impl<'w> System<'w> for Dynamic {
    type SystemData = NoData;

    fn run(&mut self, _: NoData) {}

    fn running_time(&self) -> RunningTime {
        self.time
    }

    fn accessor<'s>(&'s self) -> AccessorCow<'w, 's, Self> {
        AccessorCow::Ref(self)
    }
}

#[test]
fn stages_and_groups_are_exactly_shreds() {
    use RunningTime::*;
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let (mut ours, mut theirs) = (DispatcherBuilder::new(), shred::DispatcherBuilder::new());
        let (resources, barrier_odds) = (rng.u64(2..12), rng.u8(3..));
        let names: Vec<_> = (0..rng.usize(..60)).map(|number| format!("s{number}")).collect();
        for (position, name) in names.iter().enumerate() {
            while rng.u8(..barrier_odds) == 0 {
                ours.add_barrier();
                theirs.add_barrier();
            }
            let count = rng.usize(..4);
            let (writes, reads) =
                rng.choose_multiple(0..resources, count).into_iter().partition(|_| rng.bool());
            let time = [VeryShort, Short, Average, Long, VeryLong][rng.usize(..5)];
            let after = names[..position].iter().map(String::as_str).filter(|_| rng.u8(..40) == 0);
            let (system, after) = (Dynamic { reads, writes, time }, Vec::from_iter(after));
            ours.add(system.clone(), name, &after);
            theirs.add(system, name, &after);
        }
        assert_eq!(format!("{ours:?}"), format!("{theirs:?}"), "seed {seed}");
    }
}
