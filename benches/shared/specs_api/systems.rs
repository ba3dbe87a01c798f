//! Parallel joins and the dispatcher.

use bench_kit::{
    Routine,
    kernels::{LINKS, advance, escape_time, link, mandelbrot_points},
    work::{Executor, SYSTEMS, TINY_MATCHES},
};
use specs::prelude::*;

use super::columns::{Col, InDense, InVec, col, dense_world, edits, spawn_dense};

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

fn frames(
    builder: DispatcherBuilder<'static, 'static>,
    mut world: World,
    executor: Executor,
) -> Routine {
    let mut dispatcher = builder.build();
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
    frames(builder, World::new(), executor)
}

/// It matches the bundle that has column `ID`.
struct Tiny<const ID: usize>;

impl<'a, const ID: usize> System<'a> for Tiny<ID> {
    type SystemData = (WriteStorage<'a, Col<ID, 2, InDense>>, ReadStorage<'a, Col<0, 2, InDense>>);

    fn run(&mut self, (mut a, b): Self::SystemData) {
        for (a, b) in (&mut a, &b).join() {
            advance(&mut a.0, [&b.0]);
        }
    }
}

pub fn tiny() -> Routine {
    fn add<const ID: usize>(builder: &mut DispatcherBuilder, name: &str) {
        builder.add(Tiny::<ID>, name, &[]);
    }
    let adders =
        [add::<6>, add::<7>, add::<8>, add::<9>, add::<10>, add::<11>, add::<12>, add::<13>];
    let mut builder = DispatcherBuilder::new();
    (0..SYSTEMS).for_each(|i| adders[i % adders.len()](&mut builder, &format!("tiny {i}")));
    let mut world = dense_world();
    edits(spawn_dense).spawn_each_bundle(&mut world, TINY_MATCHES);
    frames(builder, world, Executor::Sequential)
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
    frames(builder, World::new(), Executor::Parallel)
}
