//! Where things are. Roads run east along the even rows of tiles, and towers stand on the odd ones.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{IndexKey, prelude::*};

pub const TILE: i32 = 100;
pub const COLUMNS: i32 = 48;
pub const ROADS: i32 = 32;

/// From the parent, or from the map's corner.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved, requires(Position))]
pub struct Offset {
    pub x: i32,
    pub y: i32,
}

/// From the map's corner. Only `place` writes it.
#[derive(Component, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Position {
    x: i32,
    y: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tile {
    pub column: i32,
    pub row: i32,
}

impl IndexKey<Position> for Tile {
    fn of(position: &Position) -> Self {
        Self { column: position.x.div_euclid(TILE), row: position.y.div_euclid(TILE) }
    }
}

impl Tile {
    pub fn centre(self) -> Offset {
        Offset { x: self.column * TILE + TILE / 2, y: self.row * TILE + TILE / 2 }
    }

    /// The six tiles of road that pass a tower on this one, the easternmost first.
    pub fn roadside(self) -> impl Iterator<Item = Self> {
        [(1, -1), (1, 1), (0, -1), (0, 1), (-1, -1), (-1, 1)]
            .into_iter()
            .map(move |(east, south)| Self { column: self.column + east, row: self.row + south })
    }
}

/// Comes after the step's commands, so the next step meets nothing that is not yet placed.
#[derive(Label)]
struct Placing;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.add_stage_after(Placing, Stage::Fixed).add_to(Placing, place)
}

fn place(mut positions: Propagate<Offset, Position>) {
    positions.run(|parent, offset| {
        let origin = parent.copied().unwrap_or_default();
        Position { x: origin.x + offset.x, y: origin.y + offset.y }
    });
}
