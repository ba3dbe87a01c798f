//! Random flights with edits, against a plain map of what there should be.

use std::{collections::BTreeMap, sync::atomic::Ordering::SeqCst};

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

const LENGTH: f32 = 200.0;

/// Returns the world's last checksum.
fn fly(seed: u64, configure: fn(Streaming) -> Streaming, has_faults: bool) -> u64 {
    let (mut rng, disk) = (Rng::with_seed(seed), Disk::default());
    let (mut road, mut expected, mut x) =
        (Road::new(disk.clone(), configure), BTreeMap::new(), 5.0);
    for number in 0..250 {
        let present = Vec::from_iter(coins(&road.world));
        assert!(present.iter().all(|(number, it)| expected[number] == it.1), "seed {seed}");
        let [chosen, other] = [(); 2].map(|()| rng.choice(&present).map(|it| (it.0, it.1.0)));
        match (rng.u32(..12), chosen.zip(other)) {
            (0 | 1, Some(((_, entity), _))) => road.put(entity, rng.f32() * LENGTH),
            (2 | 3, Some(((edited, entity), _))) => {
                road.world.insert_bundle(entity, Coin { number: edited, value: number }).unwrap();
                expected.insert(edited, number);
            }
            (4, Some(((_, entity), _))) => {
                road.world.delete_entity(entity).unwrap();
                let gone = present.iter().filter(|it| !road.world.is_alive(it.1.0));
                gone.for_each(|it| _ = expected.remove(&it.0));
            }
            (5, Some(((_, child), (_, parent)))) => _ = road.world.link(child, ChildOf, parent),
            (6, Some(((_, child), _))) => _ = road.world.remove_bundle::<Link<ChildOf>>(child),
            _ => {
                road.drop_coin(number, if rng.bool() { x } else { rng.f32() * LENGTH });
                expected.insert(number, 0);
            }
        }
        x = if rng.u32(..15) == 0 { rng.f32() * LENGTH } else { x + 8.0 * (rng.f32() - 0.5) };
        x = x.clamp(0.0, LENGTH);
        road.put(road.eye, x);
        disk.is_full.store(has_faults && rng.u32(..6) == 0, SeqCst);
        disk.is_unreadable.store(has_faults && rng.u32(..6) == 0, SeqCst);
        let outcome = match rng.u32(..30) {
            0 => road.flush(),
            1..4 => road.try_visit(x),
            _ => road.update(),
        };
        assert!(has_faults || outcome.is_ok(), "seed {seed}: {outcome:?}");
    }
    disk.is_full.store(false, SeqCst);
    disk.is_unreadable.store(false, SeqCst);
    road.flush().unwrap();

    let mut later = Road::new(Disk::with(disk.contents()), |it| it);
    later.world.insert_bundle(later.eye, Observer::new(LENGTH, LENGTH, 0.0)).unwrap();
    later.visit(5.0);
    let found = BTreeMap::from_iter(coins(&later.world).into_iter().map(|it| (it.0, it.1.1)));
    assert_eq!(found, expected, "seed {seed}");
    assert_eq!(later.awake(), later.present(), "seed {seed}");
    road.world.checksum()
}

#[test]
fn nothing_is_lost_or_doubled_off_the_frame() {
    (0..6).for_each(|seed| _ = fly(seed, |it| it.with_budget(2, 2), false));
}

#[test]
fn nothing_is_lost_or_doubled_on_a_failing_disk() {
    (10..14).for_each(|seed| _ = fly(seed, |it| it, true));
    (14..18).for_each(|seed| _ = fly(seed, Streaming::waiting, true));
}

#[test]
fn waiting_makes_a_flight_repeatable() {
    for seed in 20..23 {
        let [first, second] =
            [(); 2].map(|()| fly(seed, |it| it.with_budget(2, 1).waiting(), false));
        assert_eq!(first, second);
    }
}
