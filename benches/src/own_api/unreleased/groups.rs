//! Systems that take a group.

use bench_kit::{
    Routine,
    kernels::{advance, escape_time, mandelbrot_points},
};
use turnstile_ecs::{Group, prelude::*};

use crate::own_api::{
    columns::Plain,
    frame::{repeated, scheduled},
};

pub fn advance_each(mut group: Group<(Plain<0>, Plain<1>)>) {
    group.iter_mut().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

pub fn advance_slices(mut group: Group<(Plain<0>, Plain<1>)>) {
    let (a, b) = group.slices_mut();
    a.iter_mut().zip(b).for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

pub fn mandelbrot() -> Routine {
    #[derive(Component)]
    struct Shade(f32);
    fn paint(mut group: Group<(Plain<0>, Shade)>) {
        group.par_iter_mut().for_each(|(point, shade)| shade.0 = escape_time(point.0));
    }
    let mut world = World::new();
    world.spawn_batch(mandelbrot_points().map(|point| (Plain::<0>(point), Shade(1.0))));
    repeated(world, scheduled(paint))
}
