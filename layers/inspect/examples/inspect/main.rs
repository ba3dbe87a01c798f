//! Runs a small game with a planted bug, and the inspector around it.

#[expect(dead_code, reason = "this example takes no path")]
#[path = "../../../../examples/common/command_line.rs"]
mod command_line;
mod game;

use std::{
    error::Error,
    process::ExitCode,
    thread,
    time::{Duration, Instant},
};

use pico_args::Arguments;
use turnstile_ecs::prelude::*;
use turnstile_inspect::Inspector;

const USAGE: &str = "\
Runs a small game with a planted bug, and prints the address of its inspector.

  --address HOST:PORT  where to listen; port 0 picks one [127.0.0.1:0]
  --entities N         how many entities the game has [200]
  --frames N           print the checksum and exit after so many frames [never]
  --no-inspector       run the game alone";

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// A world has room for 2²⁴ indices, and `spawn` leaves one in sixteen to the view.
const MOST_ENTITIES: u32 = 15_000_000;

struct Options {
    address: Option<String>,
    entities: usize,
    frames: u64,
}

fn parse(arguments: &mut Arguments) -> Result<Options, String> {
    let address = arguments.opt_value_from_str("--address").map_err(|error| error.to_string())?;
    let frames = arguments.opt_value_from_str("--frames");
    let frames = frames.map_err(|error| format!("`--frames` takes a count: {error}"))?;
    let entities = command_line::count(arguments, "--entities")?.unwrap_or(200);
    if entities > MOST_ENTITIES {
        return Err(format!("`--entities` is at most {MOST_ENTITIES}"));
    }
    let address = address.unwrap_or_else(|| "127.0.0.1:0".to_owned());
    Ok(Options {
        address: (!arguments.contains("--no-inspector")).then_some(address),
        entities: entities as usize,
        frames: frames.unwrap_or(u64::MAX),
    })
}

fn run(&Options { ref address, entities, frames }: &Options) -> Result<(), Box<dyn Error>> {
    let new_game = move || game::new_game(entities);
    let (mut world, mut schedule) = new_game();
    let mut inspector = None;
    if let Some(address) = address {
        println!("{}", inspector.insert(Inspector::new(new_game)).listen_on(address)?);
    }

    let (mut frame, mut due) = (0, Instant::now());
    while frame < frames {
        if inspector.as_ref().is_none_or(|it| !it.is_paused()) && frame % 300 == 0 {
            world.insert(game::Wind { x: (frame / 300 % 5) as f32 - 2.0 });
        }
        frame = match &mut inspector {
            Some(inspector) => {
                inspector.run((&mut world, &mut schedule)).map(|()| inspector.frame())?
            }
            None => schedule.run(&mut world).map(|()| frame + 1)?,
        };
        due = Instant::now().max(due + FRAME);
        thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    println!("checksum: {:016x}", world.checksum());
    Ok(())
}

fn main() -> ExitCode {
    command_line::main(USAGE, parse, run)
}
