//! Buying towers, which are copies of one template.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::{
    guns::Gun,
    map::{COLUMNS, Offset, Position, ROADS, Tile},
    pause::Mode,
};

const PRICE: u64 = 100;
const TRIES_IN_A_STEP: usize = 20;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Tower;

#[derive(Resource, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Gold(pub u64);

#[derive(Resource, Clone, Portable)]
#[turnstile(saved)]
struct Catalogue {
    tower: Entity,
}

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder
        .with_resource(Gold(150 * PRICE))
        .add(Stage::Startup, design_tower)
        .add(Stage::Fixed, buy_towers.run_if(in_state(Mode::Paused)))
}

fn design_tower(mut commands: Commands) {
    let crossbow = (Gun::new(12, 3), Offset { x: -20, y: 0 });
    let cannon = (Gun::new(90, 20), Offset { x: 20, y: 0 });
    let tower = commands.spawn((Tower, Children([crossbow, cannon]))).id();
    commands.set_dormant(tower, true);
    commands.run(move |world| world.insert(Catalogue { tower }));
}

fn buy_towers(
    catalogue: ReadExpect<Catalogue>,
    positions: ReadStorage<Position>,
    mut gold: WriteExpect<Gold>,
    mut random: Write<Random>,
    mut commands: Commands,
) {
    let occupants = positions.index::<Tile>();
    // These have no position until the commands apply.
    let mut bought = Vec::new();
    for _ in 0..TRIES_IN_A_STEP {
        let plot =
            Tile { column: random.range(0..COLUMNS), row: random.range(0..ROADS - 1) * 2 + 1 };
        if gold.0 >= PRICE && occupants.get(&plot).is_empty() && !bought.contains(&plot) {
            gold.0 -= PRICE;
            bought.push(plot);
            commands.instantiate(catalogue.tower, plot.centre());
        }
    }
}
