//! The timing. In each round every contestant runs one short slice.

use std::time::{Duration, Instant};

use super::cache::Evictor;
use crate::{Routine, case::Slice};

const SLICE: Duration = Duration::from_millis(3);
/// An iteration this long refills the caches in a small part of its time.
const NEEDS_NO_WARM_UP: Duration = Duration::from_millis(50);
/// A case overruns its time to reach the first, and never stops short of the second.
const ENOUGH_ROUNDS: usize = 40;
const FEWEST_ROUNDS: usize = 5;
const MOST_OVERRUN: f64 = 3.0;

struct Iterations {
    warm_up: usize,
    timed: usize,
}

/// For each routine, the nanoseconds of one iteration in each round.
pub fn play(routines: &mut [Routine], slice: Slice, seconds: f64) -> Vec<Vec<f64>> {
    let evictor = matches!(slice, Slice::Cold).then(Evictor::new);
    let plans: Vec<_> = routines.iter_mut().map(|routine| plan(routine, slice)).collect();
    let mut samples = vec![Vec::new(); routines.len()];
    let start = Instant::now();
    let mut round = 0;
    while !is_over(round, start.elapsed().as_secs_f64() / seconds) {
        for position in order(routines.len(), round) {
            let (routine, plan) = (&mut routines[position], &plans[position]);
            match &evictor {
                Some(evictor) => evictor.evict(),
                None => _ = routine.run(plan.warm_up),
            }
            samples[position].push(routine.run(plan.timed).as_nanos() as f64 / plan.timed as f64);
        }
        round += 1;
    }
    samples
}

fn is_over(rounds: usize, share_of_time: f64) -> bool {
    (rounds >= ENOUGH_ROUNDS && share_of_time >= 1.0)
        || (rounds >= FEWEST_ROUNDS && share_of_time >= MOST_OVERRUN)
}

/// Rotates with each round, and runs backwards in every other lap, so that neither a contestant's
/// place nor its predecessor is fixed.
fn order(count: usize, round: usize) -> impl Iterator<Item = usize> {
    let is_backwards = !(round / count).is_multiple_of(2);
    (0..count).map(move |turn| (round + if is_backwards { count - turn } else { turn }) % count)
}

fn plan(routine: &mut Routine, slice: Slice) -> Iterations {
    // The first iteration pays for lazy set-up.
    routine.run(1);
    match slice {
        Slice::Calibrated => calibrate(routine),
        Slice::Counted { warm_up, timed } => Iterations { warm_up, timed },
        Slice::Cold => Iterations { warm_up: 0, timed: 1 },
    }
}

/// Goes by the wall clock, since untimed preparation lengthens a slice too.
fn calibrate(routine: &mut Routine) -> Iterations {
    let mut count = 1;
    loop {
        let start = Instant::now();
        routine.run(count);
        let elapsed = start.elapsed();
        if elapsed >= SLICE {
            let timed = (count as f64 * SLICE.div_duration_f64(elapsed)).ceil() as usize;
            let is_long = count == 1 && elapsed >= NEEDS_NO_WARM_UP;
            return Iterations { warm_up: if is_long { 0 } else { timed.div_ceil(3) }, timed };
        }
        count *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_laps_put_each_contestant_in_each_place_twice() {
        for count in 1..8 {
            let mut visits = vec![vec![0; count]; count];
            for round in 0..2 * count {
                order(count, round).enumerate().for_each(|(place, who)| visits[who][place] += 1);
            }
            assert_eq!(visits, vec![vec![2; count]; count]);
        }
    }
}
