//! What is printed when the game ends.

use std::{
    io::{self, Write as _},
    time::Duration,
};

use turnstile_ecs::prelude::*;

use crate::score::Score;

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
    writeln!(out, "checksum: {:016x}", world.checksum())
}
