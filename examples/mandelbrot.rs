//! Renders `mandelbrot.png` with one entity for each of its 1.7 million pixels.
//!
//! ```sh
//! cargo run --release --example mandelbrot
//! ```

use std::{error::Error, fs::File, io::BufWriter, time::Instant};

use indicatif::ProgressBar;
use turnstile_ecs::prelude::*;

const WIDTH: u32 = 1600;
const HEIGHT: u32 = 1080;
const MAX_STEPS: u32 = 500;
const PATH: &str = "mandelbrot.png";

#[derive(Component)]
struct Pixel {
    column: u32,
    row: u32,
}

#[derive(Component)]
struct Colour([u8; 3]);

/// The steps until the pixel's orbit escapes, with a fraction that smooths the bands away.
fn escape_time(pixel: &Pixel) -> Option<f64> {
    let scale = 2.4 / f64::from(HEIGHT);
    let real = (f64::from(pixel.column) - f64::from(WIDTH) / 2.0) * scale - 0.7;
    let imaginary = (f64::from(pixel.row) - f64::from(HEIGHT) / 2.0) * scale;
    let (mut x, mut y) = (0.0_f64, 0.0_f64);
    (0..MAX_STEPS).find_map(|step| {
        (x, y) = (x * x - y * y + real, 2.0 * x * y + imaginary);
        let square = x * x + y * y;
        (square > 65_536.0).then(|| f64::from(step) + 3.0 - square.log2().log2())
    })
}

fn shade(time: f64) -> [u8; 3] {
    let glow = 1.0 - (-time.max(0.0) / 24.0).exp();
    [glow.powf(1.6), glow.powf(1.1), 0.15 + 2.4 * glow * (1.0 - glow)].map(|c| (c * 255.0) as u8)
}

/// Some pixels cost a hundred times what others do, and `par_join` balances the threads all the same.
fn paint(pixels: ReadStorage<Pixel>, mut colours: WriteStorage<Colour>) {
    let progress = ProgressBar::new(HEIGHT.into());
    (&pixels, &mut colours).par_join().for_each(|(pixel, colour)| {
        colour.0 = escape_time(pixel).map_or([0; 3], shade);
        if pixel.column == 0 {
            progress.inc(1);
        }
    });
    progress.finish_and_clear();
}

fn save(pixels: ReadStorage<Pixel>, colours: ReadStorage<Colour>) -> Result<(), Box<dyn Error>> {
    let mut image = vec![[0; 3]; (WIDTH * HEIGHT) as usize];
    for (pixel, colour) in (&pixels, &colours).join() {
        image[(pixel.row * WIDTH + pixel.column) as usize] = colour.0;
    }
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(PATH)?), WIDTH, HEIGHT);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.as_flattened())?;
    Ok(writer.finish()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    let pixels = (0..WIDTH * HEIGHT).map(|n| Pixel { column: n % WIDTH, row: n / WIDTH });
    let count = world.spawn_batch(pixels.map(|pixel| (pixel, Colour([0; 3])))).len();

    let start = Instant::now();
    world.run(paint);
    println!("painted {count} entities in {:.2?}", start.elapsed());

    world.run(save).map_err(|error| format!("cannot write {PATH}: {error}"))?;
    println!("wrote {PATH}");
    Ok(())
}
