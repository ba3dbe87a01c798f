//! Systems that take a group.

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Routine,
    kernels::{advance, escape_time, mandelbrot_points},
    work::{Join, Storage},
};
use turnstile_ecs::prelude::*;

use super::{
    columns::{DENSE_EDITS, InDense, PLAIN_EDITS, Plain},
    frame::{after_history, repeated, scheduled},
    joins,
};

/// The reference is a join in the default storage.
pub fn join(case: Join) -> Vec<Entry> {
    let timed = move |frame| after_history(case.population, DENSE_EDITS, frame);
    vec![
        Turnstile.entry("turnstile", move || timed(scheduled(advance_each))),
        Turnstile.entry("turnstile-slices", move || timed(scheduled(advance_slices))),
        Reference.entry("turnstile-join", move || {
            joins::join(Join { storage: Storage::Default, ..case })
        }),
    ]
}

pub fn regroup(count: usize) -> Vec<Entry> {
    vec![
        Turnstile.entry("turnstile", move || {
            joins::regroup(count, DENSE_EDITS, InDense::<1>, scheduled(advance_each))
        }),
        Reference.entry("turnstile-join", move || {
            joins::regroup(count, PLAIN_EDITS, Plain::<1>, scheduled(joins::advance_each))
        }),
    ]
}

fn advance_each(mut group: Group<(InDense<0>, InDense<1>)>) {
    group.iter_mut().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

fn advance_slices(mut group: Group<(InDense<0>, InDense<1>)>) {
    let (a, b) = group.slices_mut();
    a.iter_mut().zip(b).for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

pub fn mandelbrot() -> Routine {
    #[derive(Component)]
    #[storage(DenseVecStorage)]
    struct Shade(f32);
    fn paint(mut group: Group<(InDense<0>, Shade)>) {
        group.par_iter_mut().for_each(|(point, shade)| shade.0 = escape_time(point.0));
    }
    let mut world = World::new();
    world.spawn_batch(mandelbrot_points().map(|point| (InDense::<0>(point), Shade(1.0))));
    repeated(world, scheduled(paint))
}
