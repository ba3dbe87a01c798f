//! A map of the city from above: its cells, the cameras, and what each of them sees.

use std::{error::Error, fs::File, io::BufWriter, path::Path};

use turnstile_ecs::prelude::*;
use turnstile_scene::{Bounds, Cells, Zone};

use crate::{
    model::{Aircraft, City},
    setup::Views,
};

const PIXELS: u32 = 800;

/// A position in `PALETTE`.
#[derive(Clone, Copy)]
enum Ink {
    Border,
    Outer,
    Margin,
    Inner,
    Unseen,
    FirstView,
    SecondView,
    Camera,
}

const PALETTE: [[u8; 3]; 8] = [
    [14, 17, 22],
    [26, 30, 38],
    [38, 56, 84],
    [44, 84, 76],
    [96, 140, 126],
    [255, 190, 64],
    [255, 112, 150],
    [255, 255, 255],
];

struct Map {
    inks: Vec<u8>,
    pixels_in_a_metre: f32,
}

impl Map {
    /// Covers at least one pixel.
    fn fill(&mut self, area: &Bounds, ink: Ink) {
        let span = |min: f32, max: f32| {
            let [first, end] = [min, max].map(|it| (it * self.pixels_in_a_metre).round() as i64);
            first.max(0)..end.max(first.saturating_add(1)).min(PIXELS.into())
        };
        let (min, max) = (area.min(), area.max());
        let columns = span(min.x, max.x);
        for row in span(min.z, max.z) {
            for column in columns.clone() {
                self.inks[(row * i64::from(PIXELS) + column) as usize] = ink as u8;
            }
        }
    }
}

fn draw(world: &World) -> Map {
    let (city, cells, grid) = (world.fetch::<City>(), world.fetch::<Cells>(), City::grid());
    let metres = city.width() / PIXELS as f32;
    let cell_at = |x: u32, z: u32| grid.cell_at([x as f32 * metres, 0.0, z as f32 * metres]);
    let ground = |pixel: u32| {
        let (x, z) = (pixel % PIXELS, pixel / PIXELS);
        let ink = match cells.zone(cell_at(x, z)) {
            _ if cell_at(x, z) != cell_at(x + 1, z + 1) => Ink::Border,
            Zone::Outer => Ink::Outer,
            Zone::Margin => Ink::Margin,
            Zone::Inner => Ink::Inner,
        };
        ink as u8
    };
    let inks = (0..PIXELS * PIXELS).map(ground).collect();
    let mut map = Map { inks, pixels_in_a_metre: metres.recip() };

    let bounds = world.read_storage::<Bounds>();
    bounds.join().for_each(|object| map.fill(object, Ink::Unseen));
    for (view, ink) in world.fetch::<Views>().0.iter().zip([Ink::FirstView, Ink::SecondView]) {
        (view.visible().mask(), &bounds).join().for_each(|(_, object)| map.fill(object, ink));
    }
    for aircraft in world.read_storage::<Aircraft>().join() {
        map.fill(&Bounds::around(aircraft.position(&city), [5.0 * metres; 3]), Ink::Camera);
    }
    map
}

pub fn write(world: &World, path: &Path) -> Result<(), Box<dyn Error>> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), PIXELS, PIXELS);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(PALETTE.as_flattened());
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&draw(world).inks)?;
    Ok(writer.finish()?)
}
