//! Finds the rocks near a point.

use std::iter::successors;

use turnstile_ecs::prelude::*;

use crate::{
    components::{Position, Rock},
    vector::{FIELD, Vector},
};

const CELL: f32 = 96.0;
const CELLS_ACROSS: i32 = (FIELD / CELL) as i32;
const END: u32 = u32::MAX;

pub struct Occupant {
    pub rock: Entity,
    pub position: Vector,
    radius: f32,
    next_in_cell: u32,
}

/// Each cell heads a list that is threaded through `occupants`, so refilling allocates nothing.
#[derive(Resource)]
#[turnstile(outside_simulation)]
pub struct Grid {
    first_in_cell: Vec<u32>,
    occupants: Vec<Occupant>,
}

impl Default for Grid {
    fn default() -> Self {
        Self { first_in_cell: vec![END; CELLS_ACROSS.pow(2) as usize], occupants: Vec::new() }
    }
}

impl Grid {
    /// The rocks that overlap a circle.
    pub fn touching(&self, centre: Vector, radius: f32) -> impl Iterator<Item = &Occupant> {
        let reach = radius + Rock::LARGEST.radius();
        let lines = move |at: f32| line_of(at - reach)..=line_of(at + reach);
        lines(centre.y)
            .flat_map(move |row| lines(centre.x).map(move |column| cell_at(column, row)))
            .flat_map(|cell| {
                let first = self.occupants.get(self.first_in_cell[cell] as usize);
                successors(first, |occupant| self.occupants.get(occupant.next_in_cell as usize))
            })
            .filter(move |rock| centre.way_to(rock.position).length() < radius + rock.radius)
    }
}

/// Shifted by a whole field, so that truncation rounds down even past the near edges.
fn line_of(coordinate: f32) -> i32 {
    ((coordinate + FIELD) / CELL) as i32
}

fn cell_at(column: i32, row: i32) -> usize {
    (row % CELLS_ACROSS * CELLS_ACROSS + column % CELLS_ACROSS) as usize
}

pub fn fill_grid(
    entities: Entities,
    positions: ReadStorage<Position>,
    rocks: ReadStorage<Rock>,
    mut grid: Write<Grid>,
) {
    let Grid { first_in_cell, occupants } = &mut *grid;
    first_in_cell.fill(END);
    occupants.clear();
    (&entities, &positions, &rocks).join().for_each(|(entity, &Position(position), rock)| {
        let first = &mut first_in_cell[cell_at(line_of(position.x), line_of(position.y))];
        let next_in_cell = std::mem::replace(first, occupants.len() as u32);
        occupants.push(Occupant { rock: entity, position, radius: rock.radius(), next_in_cell });
    });
}
