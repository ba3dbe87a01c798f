//! What the `city` example's model lacks for a picture: shapes, colours and ground.

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_gpu::Mirrored;
use turnstile_scene::{Bounds, Cell, MeshClass};

use crate::{
    model::City,
    shapes::{BLOCK, HOUSE, TOWER, TREE},
};

const GRASS: u32 = 0x9dba74;
const WALLS: &[u32] = &[0xe9dfcc, 0xd9a97e, 0xbf6f52, 0xf2efe8, 0xcbbd9f, 0x9fb1b8];
const GLASS: &[u32] = &[0x8fb4cc, 0xdfe5e8, 0x6f93ad, 0xc9c2b4];
const LEAVES: &[u32] = &[0x4f8a3c, 0x6aa145, 0x3d7540, 0x86ad48, 0xd19a3a];
const CARS: &[u32] = &[0xd83a2e, 0xf4c430, 0xf5f5f5, 0x2f6fd0, 0x23262b];

#[derive(Component, Mirrored, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Look {
    /// sRGB, as `0xrrggbb`.
    #[gpu(once)]
    colour: u32,
}

/// Gives a look to each object that has none yet, and tells its buildings apart by height.
pub fn dress(
    entities: Entities,
    (mut bounds, mut classes): (WriteStorage<Bounds>, WriteStorage<MeshClass>),
    mut looks: WriteStorage<Look>,
) {
    let undressed = (&entities, &mut bounds, &mut classes, !&looks).join();
    let dressed = Vec::from_iter(undressed.map(|(entity, bounds, class, ())| {
        let (centre, height) = (bounds.centre(), bounds.max().y);
        let colours;
        (*class, colours) = match *class {
            BLOCK if height > 40.0 => (TOWER, GLASS),
            BLOCK if height < 12.0 => (HOUSE, WALLS),
            BLOCK => (BLOCK, WALLS),
            TREE => {
                *bounds = Bounds::around(
                    [centre.x, height, centre.z],
                    [0.7 * height, height, 0.7 * height],
                );
                (TREE, LEAVES)
            }
            car => (car, CARS),
        };
        let seed = u64::from(centre.x.to_bits()) << 32 | u64::from(centre.z.to_bits());
        (entity, Look { colour: colours[Rng::with_seed(seed).usize(..colours.len())] })
    }));
    for (entity, look) in dressed {
        looks.insert(entity, look).expect("a join finds only the living");
    }
}

/// A flat rectangle. These are no entities: they lie in their cell's region of a shared buffer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tile {
    corner: [f32; 2],
    size: [f32; 2],
    height: f32,
    colour: u32,
}

pub fn ground(city: &City, cell: Cell) -> Vec<Tile> {
    let area = City::grid().bounds_of(cell);
    let (corner, side) = ([area.min().x, area.min().z], area.max().x - area.min().x);
    let tile = |[x, z]: [f32; 2], size, height, colour| Tile {
        corner: [corner[0] + x, corner[1] + z],
        size,
        height,
        colour,
    };
    let square =
        |inset: f32, height, colour| tile([inset; 2], [side - 2.0 * inset; 2], height, colour);
    if !corner.iter().all(|at| (0.0..city.width()).contains(at)) {
        return vec![square(0.0, 0.0, GRASS)];
    }
    let mut tiles =
        vec![square(0.0, 0.0, 0x565a62), square(6.0, 0.15, 0xc4c0b6), square(9.0, 0.3, GRASS)];
    for along in (1..10).map(|dash| dash as f32 * side / 10.0 - 3.0) {
        tiles.push(tile([along, 0.0], [6.0, 0.4], 0.1, 0xe8e6dc));
        tiles.push(tile([0.0, along], [0.4, 6.0], 0.1, 0xe8e6dc));
    }
    tiles
}
