//! The meshes. Each fills the unit cube, and the shader stretches it over an entity's bounds.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use turnstile_gpu::{Assets, Cluster};
use turnstile_scene::{Detail, MeshClass, MeshRange, MeshTable};

use crate::Outcome;

// The model's own classes are the first three: buildings, trees and cars.
pub const BLOCK: MeshClass = MeshClass(0);
pub const TREE: MeshClass = MeshClass(1);
pub const TOWER: MeshClass = MeshClass(3);
pub const HOUSE: MeshClass = MeshClass(4);

/// As in `city.wgsl`.
#[derive(Clone, Copy)]
enum Surface {
    Paint,
    Facade,
    Tiles,
    Dark,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    position: [f32; 3],
    surface: u32,
}

#[derive(Default)]
struct Shape {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl Shape {
    /// Adds a solid with so many sides, through rings of a height and a width each. Its top is closed.
    fn solid(mut self, sides: u32, surface: Surface, rings: &[(f32, f32)]) -> Self {
        let (first, top) = (self.vertices.len() as u32, (rings[rings.len() - 1].0, 0.0));
        // Four sides reach the cube's corners.
        let stretch = if sides == 4 { 0.5_f32.sqrt() } else { 0.5 };
        for &(height, width) in rings.iter().chain([&top]) {
            self.vertices.extend((0..sides).map(|side| {
                let (sin, cos) = ((side as f32 + 0.5) * TAU / sides as f32).sin_cos();
                let position = [0.5 + stretch * width * cos, height, 0.5 + stretch * width * sin];
                Vertex { position, surface: surface as u32 }
            }));
        }
        for ring in (0..rings.len() as u32).map(|ring| first + ring * sides) {
            for [a, b] in (0..sides).map(|side| [ring + side, ring + (side + 1) % sides]) {
                self.indices.extend([a, a + sides, b, b, a + sides, b + sides]);
            }
        }
        self
    }

    fn cuboid(self, surface: Surface, [bottom, top]: [f32; 2], width: f32) -> Self {
        self.solid(4, surface, &[(bottom, width), (top, width)])
    }

    /// The meshlets are for a renderer with mesh shaders. This one draws whole meshes.
    fn add_to(self, assets: &mut Assets, name: &str) -> Outcome<MeshRange> {
        let geometry = assets.add_geometry(name, &self.vertices, &self.indices)?;
        let mesh = assets.add_mesh(name, geometry, .., None)?;
        // These shapes are small enough to be one meshlet each. A real mesh is split by a tool.
        let vertices = Vec::from_iter(0..self.vertices.len() as u32);
        let corners = self.indices.iter().map(|&vertex| u8::try_from(vertex));
        let corners = corners.collect::<Result<Vec<_>, _>>()?;
        let meshlets = assets.add_meshlets(name, mesh, [(&*vertices, &*corners)])?;
        assets.add_clusters(name, meshlets, &[Cluster::new(0..1, [0.5; 3], 0.87)])?;
        Ok(assets.locate(mesh)?)
    }
}

/// Fills the stores, and lists the classes in the order of their numbers.
pub fn load(assets: &mut Assets) -> Outcome<MeshTable> {
    use Surface::{Dark, Facade, Paint, Tiles};
    let new = Shape::default;
    let block = new().cuboid(Facade, [0.0, 0.92], 1.0).cuboid(Paint, [0.92, 1.0], 0.35);
    let tower = new().cuboid(Facade, [0.0, 0.7], 1.0).cuboid(Facade, [0.7, 0.93], 0.76).cuboid(
        Paint,
        [0.93, 1.0],
        0.3,
    );
    let house = new().cuboid(Facade, [0.0, 0.65], 0.9).solid(4, Tiles, &[(0.65, 1.0), (1.0, 0.15)]);
    let crown = [(0.25, 0.45), (0.45, 1.0), (0.75, 0.9), (1.0, 0.35)];
    let tree = new().cuboid(Dark, [0.0, 0.3], 0.12).solid(7, Paint, &crown);
    let far_tree = new().solid(5, Paint, &[(0.25, 1.0), (1.0, 0.4)]);
    let car = new()
        .cuboid(Paint, [0.0, 0.6], 1.0)
        .solid(4, Dark, &[(0.6, 0.7), (0.95, 0.5)])
        .cuboid(Paint, [0.95, 1.0], 0.5);

    let mut table = MeshTable::default();
    for (name, levels) in [
        ("block", vec![(block, f32::INFINITY)]),
        ("tree", vec![(tree, 500.0), (far_tree, 1100.0)]),
        ("car", vec![(car, 800.0)]),
        ("tower", vec![(tower, f32::INFINITY)]),
        ("house", vec![(house, f32::INFINITY)]),
    ] {
        let levels =
            levels.into_iter().map(|(shape, limit)| Ok((shape.add_to(assets, name)?, limit)));
        table.add(Detail::ByDistance, levels.collect::<Outcome<Vec<_>>>()?)?;
    }
    Ok(table)
}
