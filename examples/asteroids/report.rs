//! What is printed when the game ends.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write as _},
    time::Duration,
};

use turnstile_ecs::prelude::*;

use crate::{components::*, score::Score};

pub fn print(world: &mut World, schedule: &Schedule, mut times: Vec<Duration>) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let contents = world.inspect();
    if let Some(profile) = schedule.profile() {
        writeln!(out, "{profile}\n\n{contents}\n")?;
    }
    writeln!(out, "{} frames, ending with {} entities", times.len(), contents.entities)?;
    times.sort();
    if let Some(slowest) = times.last() {
        let [median, high] = [50, 99].map(|percent| times[times.len() * percent / 100]);
        writeln!(
            out,
            "frame time: median {median:.2?}, 99th percentile {high:.2?}, slowest {slowest:.2?}"
        )?;
    }
    let Score { points, rocks_broken, ships_lost, .. } = *world.fetch::<Score>();
    writeln!(out, "score: {points}, with {rocks_broken} rocks broken and {ships_lost} ships lost")?;
    writeln!(out, "checksum: {:016x}", world.run(checksum))
}

/// Covers the handles too, which must not depend on the number of threads either.
fn checksum(
    entities: Entities,
    (positions, velocities): (ReadStorage<Position>, ReadStorage<Velocity>),
    rocks: ReadStorage<Rock>,
    hulls: ReadStorage<Hull>,
    lifetimes: ReadStorage<Lifetime>,
    score: Read<Score>,
) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (entity, Position(at), Velocity(speed), rock, hull, lifetime) in
        (&entities, &positions, &velocities, rocks.maybe(), hulls.maybe(), lifetimes.maybe()).join()
    {
        entity.to_bits().hash(&mut hasher);
        [at.x, at.y, speed.x, speed.y].map(f32::to_bits).hash(&mut hasher);
        rock.map(|rock| rock.splits_left).hash(&mut hasher);
        hull.map(|hull| hull.0).hash(&mut hasher);
        lifetime.map(|lifetime| lifetime.0).hash(&mut hasher);
    }
    score.hash(&mut hasher);
    hasher.finish()
}
