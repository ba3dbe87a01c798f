//! Two cameras fly over a streamed city, which is never in memory as a whole. Start reading at `setup.rs`.
//!
//! ```sh
//! cargo run --release -p turnstile-scene --example city -- --picture city.png
//! ```
//!
//! The last line is a checksum of what each camera saw in each frame. It is the same with `--scalar`, and
//! on any number of threads. The line before it hashes what is in memory at the end, and is the same whether
//! or not the flight was interrupted by `--save` and `--load`.

#[path = "../../../../examples/common/command_line.rs"]
mod command_line;
mod model;
mod options;
mod picture;
mod setup;

use std::{error::Error, process::ExitCode};

use indicatif::ProgressBar;
use turnstile_ecs::prelude::*;
use turnstile_scene::{Cells, FolderStore, Streaming, Zone};

use crate::{
    model::City,
    options::{Options, USAGE},
    setup::Views,
};

fn main() -> ExitCode {
    command_line::main(USAGE, Options::from_arguments, run)
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let temporary;
    let store = FolderStore::open(match &options.cells {
        Some(folder) => folder,
        None => {
            temporary = tempfile::tempdir()?;
            temporary.path()
        }
    })?;
    let city = City::new(options.objects);
    let mut scene = setup::scene(city, store, options.load.as_deref(), options.scalar)?;

    let (mut tally, progress) = (Tally::default(), ProgressBar::new(options.frames.into()));
    for _ in 0..options.frames {
        scene.step()?;
        tally.add_frame(&scene.world, scene.subsystems.get().expect("it is registered"));
        progress.inc(1);
    }
    progress.finish_and_clear();

    if let Some(slot) = &options.save {
        scene.save_slot(slot)?;
    }
    if let Some(path) = &options.picture {
        picture::write(&scene.world, path)
            .map_err(|error| format!("{} could not be written: {error}", path.display()))?;
    }
    let objects = scene.world.fetch::<City>().objects;
    let state = scene.world.checksum();
    scene.close()?;

    let Tally { loads, unloads, most_cells, drawn, checksum } = tally;
    println!("objects: {objects}, of which a frame drew {}", drawn / u64::from(options.frames));
    println!(
        "cells: {loads} loaded and {unloads} unloaded in flight, at most {most_cells} in memory"
    );
    println!("state: {state:016x}");
    println!("checksum: {checksum:016x}");
    Ok(())
}

#[derive(Default)]
struct Tally {
    loads: usize,
    unloads: usize,
    most_cells: usize,
    drawn: u64,
    checksum: u64,
}

impl Tally {
    fn add_frame(&mut self, world: &World, streaming: &Streaming) {
        self.loads += streaming.transitions().iter().filter(|it| it.from == Zone::Outer).count();
        self.unloads += streaming.transitions().iter().filter(|it| it.to == Zone::Outer).count();
        self.most_cells = self.most_cells.max(world.fetch::<Cells>().iter().count());
        for view in &world.fetch::<Views>().0 {
            self.drawn += view.instances().len() as u64;
            let draws = bytemuck::cast_slice(view.draws());
            for &word in draws.iter().chain(view.instances()).chain(&[u32::MAX]) {
                let mixed = self.checksum.rotate_left(5) ^ u64::from(word);
                self.checksum = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            }
        }
    }
}
