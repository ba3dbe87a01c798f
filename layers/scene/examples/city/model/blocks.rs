//! What stands in the city. Each cell is one block, and is made from its position alone.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_scene::{
    Bounds, Cell, Detail, Grid, HarvestError, MeshClass, MeshRange, MeshTable, Streamed,
};

use super::VIEW_DISTANCE;

/// A block's side, in metres. Half a road runs along each edge.
pub const BLOCK: f32 = 128.0;
const HALF_ROAD: f32 = 8.0;

const BUILDING: MeshClass = MeshClass(0);
const TREE: MeshClass = MeshClass(1);
const CAR: MeshClass = MeshClass(2);

/// A square of blocks that starts at the origin, with y up.
#[derive(Resource, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved, name = "city::City")]
pub struct City {
    pub objects: u32,
    pub objects_in_a_block: u32,
}

/// A car's step in each frame.
#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, name = "city::Driving")]
pub struct Driving([f32; 3]);

impl City {
    pub fn new(objects: u32) -> Self {
        Self { objects, objects_in_a_block: 256 }
    }

    pub fn grid() -> Grid {
        Grid::new([BLOCK, f32::INFINITY, BLOCK])
    }

    pub fn width(&self) -> f32 {
        self.blocks_across() as f32 * BLOCK
    }

    fn blocks_across(&self) -> u32 {
        self.objects.div_ceil(self.objects_in_a_block).saturating_sub(1).isqrt() + 1
    }

    /// Spreads the objects evenly, so that they add up exactly.
    fn objects_in(&self, Cell([x, _, z]): Cell) -> u32 {
        let across = self.blocks_across();
        let place = |it: i32| u32::try_from(it).ok().filter(|&it| it < across);
        let Some((x, z)) = place(x).zip(place(z)) else { return 0 };
        let blocks = across * across;
        self.objects / blocks + u32::from(z * across + x < self.objects % blocks)
    }

    /// The generator for [`Streaming`](turnstile_scene::Streaming).
    pub fn build_block(&self, world: &mut World, cell: Cell) {
        let (Cell([x, _, z]), count) = (cell, self.objects_in(cell));
        let mut rng = Rng::with_seed(u64::from(x as u32) << 32 | u64::from(z as u32));
        let stand = |[along_x, along_z]: [f32; 2], size: [f32; 3]| {
            let centre = [x as f32 * BLOCK + along_x, size[1] / 2.0, z as f32 * BLOCK + along_z];
            Bounds::around(centre, size.map(|it| it / 2.0))
        };

        let cars = count / 8;
        world.spawn_batch((0..cars).map(|_| {
            let (along, speed) = (rng.f32() * BLOCK, 0.2 + 0.3 * rng.f32());
            let (lane, step) = if rng.bool() { (3.0, speed) } else { (BLOCK - 3.0, -speed) };
            let (bounds, step) = match rng.bool() {
                true => (stand([along, lane], [4.5, 1.6, 2.0]), [step, 0.0, 0.0]),
                false => (stand([lane, along], [2.0, 1.6, 4.5]), [0.0, 0.0, step]),
            };
            (bounds, CAR, Driving(step), Streamed)
        }));

        let lots_across = (count - cars).saturating_sub(1).isqrt() + 1;
        let lot = (BLOCK - 2.0 * HALF_ROAD) / lots_across as f32;
        let (share_of_trees, tallest) = (rng.f32().powi(3), 10.0 + 70.0 * rng.f32().powi(4));
        world.spawn_batch((0..count - cars).map(|nth| {
            let at = [nth % lots_across, nth / lots_across];
            let at = at.map(|it| HALF_ROAD + (it as f32 + 0.5) * lot);
            let [width, depth] = [(); 2].map(|()| lot * (0.4 + 0.4 * rng.f32()));
            match rng.f32() < share_of_trees {
                true => (stand(at, [3.0, 4.0 + 4.0 * rng.f32(), 3.0]), TREE, Streamed),
                false => (stand(at, [width, 4.0 + tallest * rng.f32(), depth]), BUILDING, Streamed),
            }
        }));
    }
}

/// Cars go from block to block, and turn back at the edge of the city.
pub fn drive(
    city: ReadExpect<City>,
    mut cars: WriteStorage<Driving>,
    mut bounds: WriteStorage<Bounds>,
) {
    let inside = 0.0..city.width();
    for (Driving(step), bounds) in (&mut cars, &mut bounds).join() {
        let next = bounds.translated(*step);
        if inside.contains(&next.centre().x) && inside.contains(&next.centre().z) {
            *bounds = next;
        } else {
            *step = step.map(|it| -it);
        }
    }
}

/// A fine and a coarse mesh for each class, where a renderer would have put them.
pub fn meshes() -> Result<MeshTable, HarvestError> {
    let (mut table, cube) = (MeshTable::default(), MeshRange::new(0..36, 0));
    for (class, indices) in [(BUILDING, 36..636), (TREE, 636..936), (CAR, 936..1836)] {
        let levels = [(MeshRange::new(indices, 0), VIEW_DISTANCE / 2.0), (cube, f32::INFINITY)];
        assert_eq!(table.add(Detail::ByDistance, levels)?, class);
    }
    Ok(table)
}
