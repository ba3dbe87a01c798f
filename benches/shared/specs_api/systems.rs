//! Parallel joins and the dispatcher.

use bench_kit::{
    Routine,
    kernels::{LINKS, escape_time, link, mandelbrot_points},
    work::{Executor, SYSTEMS},
};
use specs::prelude::*;

use super::columns::{Col, InVec, col};

pub fn mandelbrot() -> Routine {
    let mut world = World::new();
    world.register::<Col<0>>();
    world.register::<Col<1, 1>>();
    for place in mandelbrot_points() {
        let mut point: Col<0> = col();
        point.0 = place;
        world.create_entity().with(point).with(col::<1, 1, InVec>()).build();
    }
    Routine::repeat(move || {
        let points = world.read_storage::<Col<0>>();
        let mut shades = world.write_storage::<Col<1, 1>>();
        (&points, &mut shades)
            .par_join()
            .for_each(|(point, shade)| shade.0 = [escape_time(point.0)]);
    })
}

fn frames(builder: DispatcherBuilder<'static, 'static>, executor: Executor) -> Routine {
    let (mut dispatcher, mut world) = (builder.build(), World::new());
    dispatcher.setup(&mut world);
    match executor {
        Executor::Sequential => Routine::repeat(move || dispatcher.dispatch_seq(&world)),
        _ => Routine::repeat(move || dispatcher.dispatch(&world)),
    }
}

struct Empty;

impl System<'_> for Empty {
    type SystemData = ();

    fn run(&mut self, (): ()) {}
}

pub fn empty(executor: Executor) -> Routine {
    let mut builder = DispatcherBuilder::new();
    (0..SYSTEMS).for_each(|i| builder.add(Empty, &format!("empty {i}"), &[]));
    frames(builder, executor)
}

#[derive(Default)]
struct Chain<const ID: usize>(u64);

struct Link<const ID: usize>(usize);

impl<'a, const ID: usize> System<'a> for Link<ID> {
    type SystemData = Write<'a, Chain<ID>>;

    fn run(&mut self, mut chain: Self::SystemData) {
        link(ID, self.0, &mut chain.0);
    }
}

pub fn chains() -> Routine {
    fn add<const ID: usize>(builder: &mut DispatcherBuilder, position: usize) {
        let name = |position| format!("link {position} of {ID}");
        let previous = position.checked_sub(1).map(name);
        builder.add(Link::<ID>(position), &name(position), previous.as_deref().as_slice());
    }
    let mut builder = DispatcherBuilder::new();
    for position in 0..LINKS {
        add::<0>(&mut builder, position);
        add::<1>(&mut builder, position);
    }
    frames(builder, Executor::Parallel)
}
