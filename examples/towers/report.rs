//! What is printed when the game ends.

use std::io::{self, Write as _};

use turnstile_ecs::prelude::*;

use crate::{
    creeps::Score,
    pause::Clock,
    shop::{Gold, Tower},
};

pub fn print(world: &mut World) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let (steps, entities) = (world.fetch::<Clock>().0, world.inspect().entities);
    writeln!(out, "steps: {steps}, ending with {entities} entities")?;
    let (towers, gold) = (world.read_storage::<Tower>().count(), world.fetch::<Gold>().0);
    writeln!(out, "towers: {towers}, with {gold} gold left")?;
    let Score { waves, slain, escaped } = *world.fetch::<Score>();
    writeln!(out, "waves: {waves}, with {slain} creeps slain and {escaped} escaped")?;
    writeln!(out, "checksum: {:016x}", world.checksum())
}
