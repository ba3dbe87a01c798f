//! The city: a grid of blocks, each made from its position when the flight comes near.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_gpu::Mirrored;
use turnstile_scene::{Bounds, MeshClass};

use crate::shapes::{BLOCK, CAR, HOUSE, TOWER, TREE};

/// A cell's side, in metres. Half a road runs along each edge.
const CELL: f32 = 64.0;
/// How far from the focus cells are loaded.
pub const REACH: f32 = 900.0;
const OBJECTS_IN_A_CELL: u32 = 32;

const WALLS: [u32; 6] = [0xe9dfcc, 0xd9a97e, 0xbf6f52, 0xf2efe8, 0xcbbd9f, 0x9fb1b8];
const GLASS: [u32; 4] = [0x8fb4cc, 0xdfe5e8, 0x6f93ad, 0xc9c2b4];
const LEAVES: [u32; 5] = [0x4f8a3c, 0x6aa145, 0x3d7540, 0x86ad48, 0xd19a3a];
const CARS: [u32; 5] = [0xd83a2e, 0xf4c430, 0xf5f5f5, 0x2f6fd0, 0x23262b];

#[derive(Component, Mirrored)]
pub struct Look {
    /// sRGB, as `0xrrggbb`.
    #[gpu(once)]
    colour: u32,
}

/// A car's step in each frame, along one side of its cell.
#[derive(Component)]
pub struct Driving {
    axis: usize,
    step: f32,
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

pub fn drive(cars: ReadStorage<Driving>, mut bounds: WriteStorage<Bounds>) {
    (&cars, &mut bounds).join().for_each(|(car, bounds)| {
        let (mut offset, centre): (_, [f32; 3]) = ([0.0; 3], bounds.centre().into());
        let along = centre[car.axis].rem_euclid(CELL);
        offset[car.axis] = (along + car.step).rem_euclid(CELL) - along;
        *bounds = bounds.translated(offset);
    });
}

pub struct City {
    cells_across: i32,
    loaded: BTreeMap<[i32; 3], Vec<Entity>>,
}

impl City {
    pub fn new(objects: u32) -> Self {
        let cells_across = objects.div_ceil(OBJECTS_IN_A_CELL).isqrt() as i32;
        Self { cells_across, loaded: BTreeMap::new() }
    }

    pub fn width(&self) -> f32 {
        self.cells_across as f32 * CELL
    }

    /// Loads and unloads cells. Returns each that came with its ground, and each that went with none.
    pub fn stream(
        &mut self,
        world: &mut World,
        focus: [f32; 3],
    ) -> Vec<([i32; 3], Option<Vec<Tile>>)> {
        let distance = |[x, _, z]: [i32; 3]| {
            ((x as f32 + 0.5) * CELL - focus[0]).hypot((z as f32 + 0.5) * CELL - focus[2])
        };
        let mut news = Vec::new();
        self.loaded.retain(|&cell, entities| {
            let stays = distance(cell) <= REACH + CELL;
            if !stays {
                world.delete_entities(entities).expect("only their cell deletes them");
                news.push((cell, None));
            }
            stays
        });
        let near = |at: f32| {
            ((at - REACH) / CELL).max(0.0) as i32
                ..self.cells_across.min(((at + REACH) / CELL) as i32 + 1)
        };
        for cell in near(focus[0]).flat_map(|x| near(focus[2]).map(move |z| [x, 0, z])) {
            if distance(cell) <= REACH && !self.loaded.contains_key(&cell) {
                let Block { entities, ground, .. } = Block::build(world, cell);
                self.loaded.insert(cell, entities);
                news.push((cell, Some(ground)));
            }
        }
        news
    }
}

/// One cell while it is built. Positions are relative to its corner.
struct Block<'w> {
    world: &'w mut World,
    corner: [f32; 2],
    rng: Rng,
    entities: Vec<Entity>,
    ground: Vec<Tile>,
}

impl<'w> Block<'w> {
    fn build(world: &'w mut World, [x, _, z]: [i32; 3]) -> Self {
        let rng = Rng::with_seed((x as u64) << 32 | z as u64);
        let corner = [x as f32 * CELL, z as f32 * CELL];
        let mut block = Self { world, corner, rng, entities: Vec::new(), ground: Vec::new() };
        let [x, z] = [x as f32, z as f32];
        // From 0 in the suburbs to 1 downtown.
        let density = (0.5 + 0.5 * (x * 0.45).sin() * (z * 0.37 + 1.0).sin()).powi(2);
        block.streets();
        if block.rng.f32() < 0.13 {
            block.park()
        } else {
            block.buildings(density)
        }
        block
    }

    fn tile(&mut self, [x, z]: [f32; 2], size: [f32; 2], height: f32, colour: u32) {
        self.ground.push(Tile {
            corner: [self.corner[0] + x, self.corner[1] + z],
            size,
            height,
            colour,
        });
    }

    fn stand(
        &mut self,
        class: MeshClass,
        [x, z]: [f32; 2],
        size: [f32; 3],
        colours: &[u32],
    ) -> Entity {
        let centre = [self.corner[0] + x, size[1] / 2.0, self.corner[1] + z];
        let look = Look { colour: colours[self.rng.usize(..colours.len())] };
        let entity =
            self.world.spawn((Bounds::around(centre, size.map(|it| it / 2.0)), class, look));
        self.entities.push(entity);
        entity
    }

    fn tree(&mut self, at: [f32; 2], width: f32) {
        let width = width * (0.8 + 0.4 * self.rng.f32());
        self.stand(TREE, at, [width, 1.5 * width, width], &LEAVES);
    }

    fn streets(&mut self) {
        self.tile([0.0; 2], [CELL; 2], 0.0, 0x565a62);
        self.tile([6.0; 2], [CELL - 12.0; 2], 0.15, 0xc4c0b6);
        for along in [10.0, 22.0, 34.0, 46.0] {
            self.tile([along, 0.0], [6.0, 0.4], 0.1, 0xe8e6dc);
            self.tile([0.0, along], [0.4, 6.0], 0.1, 0xe8e6dc);
            self.tree([along + 4.0, 8.0], 4.5);
            self.tree([8.0, along + 4.0], 4.5);
        }
        for (axis, lane, step) in
            [(0, 3.0, 0.4), (0, CELL - 3.0, -0.4), (2, 3.0, -0.3), (2, CELL - 3.0, 0.3)]
        {
            for half in [0.0, CELL / 2.0] {
                let along = half + self.rng.f32() * 24.0;
                let (at, size) = if axis == 0 {
                    ([along, lane], [4.8, 1.7, 2.1])
                } else {
                    ([lane, along], [2.1, 1.7, 4.8])
                };
                let car = self.stand(CAR, at, size, &CARS);
                self.world.insert_bundle(car, Driving { axis, step }).expect("it was just spawned");
            }
        }
    }

    fn park(&mut self) {
        self.tile([10.0; 2], [CELL - 19.0; 2], 0.3, 0x8ab55c);
        self.tile([24.0, 28.0], [18.0, 12.0], 0.45, 0x5ea3c9);
        for step in 0..22 {
            let (sin, cos) = (step as f32 * 0.29).sin_cos();
            let radius = 15.0 + 6.0 * self.rng.f32();
            self.tree([32.5 + radius * cos, 32.5 + radius * sin], 6.5);
        }
    }

    fn buildings(&mut self, density: f32) {
        let lots = if density + 0.3 * self.rng.f32() > 0.42 { 2 } else { 3 };
        let side = 45.0 / lots as f32;
        if lots == 3 {
            self.tile([10.0; 2], [CELL - 18.0; 2], 0.3, 0x9dba74);
        }
        for lot in 0..lots * lots {
            let at = [lot % lots, lot / lots].map(|it| 11.0 + (it as f32 + 0.5) * side);
            let [width, depth] = [(); 2].map(|()| side * (0.62 + 0.26 * self.rng.f32()));
            let height = 12.0 + self.rng.f32().powi(2) * (12.0 + 105.0 * density);
            match lots {
                3 if lot == 4 => self.tree(at, 8.0),
                3 => _ = self.stand(HOUSE, at, [width, 6.0 + height / 4.0, depth], &WALLS),
                _ if height > 45.0 => _ = self.stand(TOWER, at, [width, height, depth], &GLASS),
                _ => _ = self.stand(BLOCK, at, [width, height, depth], &WALLS),
            }
        }
    }
}
