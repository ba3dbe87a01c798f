//! A specs-style system whose data is chosen at run time, and whose body is a closure.

use turnstile_ecs::{
    RunningTime,
    prelude::*,
    shred::DynamicSystemData,
    specs::{Accessor, AccessorCow},
};

/// One of a world's numbered resources.
#[derive(Default)]
pub struct Cell<const N: usize>(pub u64);

pub const CELLS: usize = 4;

pub fn cell_id(cell: usize) -> ResourceId {
    use ResourceId as Id;
    [Id::new::<Cell<0>>, Id::new::<Cell<1>>, Id::new::<Cell<2>>, Id::new::<Cell<3>>][cell]()
}

pub fn world_with_cells() -> World {
    let mut world = World::new();
    world.setup::<(Read<Cell<0>>, Read<Cell<1>>, Read<Cell<2>>, Read<Cell<3>>)>();
    world
}

macro_rules! by_number {
    ($cell:expr, $visit:ident) => {
        [$visit::<0>, $visit::<1>, $visit::<2>, $visit::<3>][$cell]
    };
}

pub fn read_cell(world: &World, cell: usize) -> u64 {
    fn read<const N: usize>(world: &World) -> u64 {
        world.fetch::<Cell<N>>().0
    }
    by_number!(cell, read)(world)
}

/// Folds `value` into a cell, in a way that depends on the order.
pub fn stir_cell(world: &World, cell: usize, value: u64) {
    fn write<const N: usize>(world: &World, value: u64) {
        let mut cell = world.fetch_mut::<Cell<N>>();
        // Gives a thread that should be waiting its chance to barge in.
        std::thread::yield_now();
        cell.0 = stir(cell.0, value);
    }
    by_number!(cell, write)(world, value);
}

pub fn stir(state: u64, value: u64) -> u64 {
    (state ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_add(1)
}

#[derive(Clone, Default)]
pub struct Claims {
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
}

impl Accessor for Claims {
    fn try_new() -> Option<Self> {
        None
    }

    fn reads(&self) -> Vec<ResourceId> {
        self.reads.iter().copied().map(cell_id).collect()
    }

    fn writes(&self) -> Vec<ResourceId> {
        self.writes.iter().copied().map(cell_id).collect()
    }
}

pub struct WholeWorld<'a>(&'a World);

impl<'a> DynamicSystemData<'a> for WholeWorld<'a> {
    type Accessor = Claims;

    fn setup(_: &Claims, _: &mut World) {}

    fn fetch(_: &Claims, world: &'a World) -> Self {
        Self(world)
    }
}

pub struct Probe<'p> {
    pub claims: Claims,
    pub time: RunningTime,
    pub body: Box<dyn FnMut(&World) + Send + 'p>,
}

/// A system that reads and writes these cells. It is `Long`, so it may wait for another.
pub fn probe<'p>(
    reads: &[usize],
    writes: &[usize],
    body: impl FnMut(&World) + Send + 'p,
) -> Probe<'p> {
    let claims = Claims { reads: reads.to_vec(), writes: writes.to_vec() };
    Probe { claims, time: RunningTime::Long, body: Box::new(body) }
}

impl<'a> System<'a> for Probe<'_> {
    type SystemData = WholeWorld<'a>;

    fn run(&mut self, world: WholeWorld<'a>) {
        (self.body)(world.0);
    }

    fn running_time(&self) -> RunningTime {
        self.time
    }

    fn accessor<'b>(&'b self) -> AccessorCow<'a, 'b, Self> {
        AccessorCow::Ref(&self.claims)
    }
}
