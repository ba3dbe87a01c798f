//! The bytes and calls of a flush, at a million rows of 64 bytes.

use std::ops::Range;

use turnstile_ecs::{prelude::*, specs::AccessMut};
use turnstile_gpu::{Gpu, Mirrored, Transfers};

use crate::support::*;

const ROWS: usize = 1_000_000;
const WHOLE: u64 = 64 * ROWS as u64;
/// Eight writes and a submission.
const MOST_CALLS: u32 = 9;

struct Rig<T> {
    world: World,
    gpu: Gpu,
    entities: Vec<Entity>,
    make: fn([[f32; 4]; 4]) -> T,
}

impl<T: Mirrored + Copy + Send + Sync> Rig<T> {
    fn new(make: fn([[f32; 4]; 4]) -> T) -> Self {
        let (mut world, mut gpu) = (World::new(), gpu());
        let entities = world.spawn_batch(std::iter::repeat_n(make(matrix(0)), ROWS));
        gpu.flush(&world).unwrap();
        Self { world, gpu, entities, make }
    }

    fn change(&mut self, rows: impl IntoIterator<Item = usize>) -> Transfers {
        let (mut storage, value) = (self.world.write_storage::<T>(), (self.make)(matrix(1)));
        for row in rows {
            *storage.get_mut(self.entities[row]).unwrap().access_mut() = value;
        }
        drop(storage);
        let traffic = self.gpu.flush(&self.world).unwrap();
        assert!(traffic.calls <= MOST_CALLS, "{traffic:?}");
        traffic
    }

    /// One write is cheaper than one for each stretch between the indices that are kept for the view.
    fn bytes_across(&self, rows: Range<usize>) -> u64 {
        64 * u64::from(self.entities[rows.end - 1].id() + 1 - self.entities[rows.start].id())
    }

    fn check_shared_targets(&mut self) {
        assert_eq!(self.change([]), Transfers::default());
        let together = self.change(500_007..510_007);
        assert!(
            together.bytes <= self.bytes_across(500_007..510_007) * 102 / 100
                && together.calls == 2,
            "{together:?}"
        );
        for (step, length) in [(200_000, 1), (50_000, 2000), (3000, 1), (130, 1)] {
            self.change((0..ROWS - length).step_by(step).flat_map(|first| first..first + length));
        }
        let all = self.change(0..ROWS);
        assert_eq!((all.bytes, all.calls), (self.bytes_across(0..ROWS), 2));
        assert_eq!(self.change([]), Transfers::default());
    }
}

fn scattered() -> impl Iterator<Item = usize> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..ROWS).filter(move |_| rng.u8(..100) == 0)
}

#[test]
#[ignore = "needs an adapter"]
fn a_watched_component_sends_its_changed_rows() {
    let mut rig = Rig::new(Watched);
    let (traffic, own) = (rig.change(scattered()), 64 * scattered().count() as u64);
    assert!(traffic.bytes <= own * 13 / 10, "{traffic:?} for {own}");
    assert_mirrored::<Watched>(&mut rig.gpu, &rig.world);
    rig.check_shared_targets();
}

#[test]
#[ignore = "needs an adapter"]
fn a_plain_component_sends_the_rows_that_were_taken_or_the_words_of_a_join() {
    let mut rig = Rig::new(Plain);
    let (traffic, own) = (rig.change(scattered()), 64 * scattered().count() as u64);
    assert!(traffic.bytes <= own * 13 / 10, "{traffic:?} for {own}");
    assert_mirrored::<Plain>(&mut rig.gpu, &rig.world);

    let chosen = BitSet::from_iter(scattered().map(|row| rig.entities[row].id()));
    (&chosen, &mut rig.world.write_storage::<Plain>()).join().for_each(|(_, it)| it.0 = matrix(2));
    let traffic = rig.gpu.flush(&rig.world).unwrap();
    assert!(traffic.bytes <= WHOLE * 7 / 10, "{traffic:?}");
    // That is more words than one dispatch has threads.
    assert_mirrored::<Plain>(&mut rig.gpu, &rig.world);
    rig.check_shared_targets();
}
