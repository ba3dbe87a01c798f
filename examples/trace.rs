//! Writes `trace.json`, which Perfetto shows with a track for each thread.
//!
//! ```sh
//! cargo run --release --example trace --features tracing
//! ```

use std::{error::Error, fs::File};

use tracing_chrome::{ChromeLayerBuilder, EventOrSpan};
use tracing_subscriber::{
    fmt::{FormattedFields, format::DefaultFields},
    prelude::*,
};
use turnstile_ecs::prelude::*;

const PATH: &str = "trace.json";

#[derive(Component)]
struct Heat(f32);

#[derive(Component)]
struct Phase(f32);

#[derive(Component)]
struct Glow(f32);

fn cool(mut heats: WriteStorage<Heat>) {
    (&mut heats).join().for_each(|heat| heat.0 = heat.0.powf(0.99));
}

fn swing(mut phases: WriteStorage<Phase>) {
    (&mut phases).join().for_each(|phase| phase.0 += 0.1 + 0.05 * phase.0.sin());
}

fn shine(heats: ReadStorage<Heat>, phases: ReadStorage<Phase>, mut glows: WriteStorage<Glow>) {
    (&heats, &phases, &mut glows)
        .join()
        .for_each(|(heat, phase, glow)| glow.0 = heat.0 * phase.0.cos());
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = File::create(PATH).map_err(|error| format!("cannot write {PATH}: {error}"))?;
    // Every span is called `system`, and has the system's name in a field. The `fmt` layer keeps
    // each span's fields as text, from which a slice takes its title.
    let (chrome, flush) = ChromeLayerBuilder::new()
        .writer(file)
        .name_fn(Box::new(|traced| match traced {
            EventOrSpan::Event(event) => event.metadata().name().to_owned(),
            EventOrSpan::Span(span) => {
                let extensions = span.extensions();
                let fields = extensions.get::<FormattedFields<DefaultFields>>();
                let name = fields.and_then(|fields| fields.strip_prefix("name="));
                name.unwrap_or(span.name()).trim_matches('"').to_owned()
            }
        }))
        .build();
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_ansi(false))
        .with(chrome)
        .try_init()?;

    let mut world = World::new();
    world.spawn_batch((0..200_000).map(|n| (Heat(n as f32), Phase(n as f32), Glow(0.0))));
    // `cool` and `swing` share no data, so they run side by side.
    let mut schedule =
        Schedule::builder().add(Stage::Update, (cool, swing, shine).in_order()).build()?;
    for _ in 0..30 {
        schedule.run(&mut world)?;
    }

    drop(flush);
    println!("wrote {PATH}; open it at https://ui.perfetto.dev");
    Ok(())
}
