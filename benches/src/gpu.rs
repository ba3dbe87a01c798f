//! The GPU mirror, beside plain calls to wgpu. The clock runs from the first call to the submission's
//! return. Writing the rows and waiting for the GPU are not timed.

use std::sync::LazyLock;

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Routine, Work,
    random::Random,
    work::Dirty,
};
use turnstile_ecs::{prelude::*, specs::AccessMut};
use turnstile_gpu::{Gpu, Mirrored, bytemuck, wgpu};

const ROWS: usize = 1_000_000;

type Matrix = [[f32; 4]; 4];

#[derive(Component, Mirrored, Clone, Copy, Default)]
struct Plain(#[gpu] Matrix);

#[derive(Component, Mirrored, Clone, Copy, Default)]
#[storage(WatchedStorage)]
struct Watched(#[gpu] Matrix);

pub fn enter(work: Work) -> Vec<Entry> {
    let Work::Mirror(dirty) = work else { return Vec::new() };
    let ours = Turnstile.entry("turnstile", move || match dirty {
        Dirty::ScatteredWatched => flush(ROWS, dirty, Watched),
        _ => flush(ROWS, dirty, Plain),
    });
    let write = |name, ranges: fn(Dirty) -> Vec<(usize, usize)>| {
        Reference.entry(name, move || write_each(ranges(dirty)))
    };
    let whole = write("whole-upload", |_| vec![(0, ROWS)]);
    match dirty {
        Dirty::Nothing => {
            vec![ours, Reference.entry("turnstile-10k", move || flush(10_000, dirty, Plain))]
        }
        Dirty::ScatteredWatched => {
            let each = |dirty| rows(dirty).into_iter().map(|row| (row, 1)).collect();
            vec![ours, whole, write("write-each-row", each)]
        }
        Dirty::Together => vec![ours, write("one-write", |it| vec![(rows(it)[0], ROWS / 100)])],
        Dirty::Scattered | Dirty::All => vec![ours, whole],
    }
}

/// In ascending order.
fn rows(dirty: Dirty) -> Vec<usize> {
    let mut random = Random::default();
    match dirty {
        Dirty::Nothing => Vec::new(),
        Dirty::Scattered | Dirty::ScatteredWatched => {
            (0..ROWS).filter(|_| random.below(100) == 0).collect()
        }
        Dirty::Together => (ROWS / 3..).take(ROWS / 100).collect(),
        Dirty::All => (0..ROWS).collect(),
    }
}

/// All contestants share it, so that each waits for the others' work before its clock starts.
static DEVICE: LazyLock<(wgpu::Device, wgpu::Queue)> = LazyLock::new(|| {
    let options = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let adapter =
        pollster::block_on(wgpu::Instance::new(options).request_adapter(&Default::default()))
            .expect("there is no adapter. Install a Vulkan driver, such as `mesa-vulkan-drivers`");
    pollster::block_on(adapter.request_device(&Default::default())).unwrap()
});

fn wait() {
    DEVICE.0.poll(wgpu::PollType::wait_indefinitely()).unwrap();
}

fn flush<T: Mirrored + Copy + Send + Sync>(
    count: usize,
    dirty: Dirty,
    make: fn(Matrix) -> T,
) -> Routine {
    let (mut world, mut gpu) = (World::new(), Gpu::new(&DEVICE.0, &DEVICE.1).unwrap());
    let entities = world.spawn_batch(std::iter::repeat_n(make(Matrix::default()), count));
    gpu.flush(&world).unwrap();
    wait();
    let (rows, mut frame) = (rows(dirty), 0.0);
    if rows.is_empty() {
        return Routine::repeat(move || assert_eq!(gpu.flush(&world).unwrap().calls, 0));
    }
    let change = move |(world, _): &mut (World, Gpu)| {
        wait();
        frame += 1.0;
        let mut storage = world.write_storage::<T>();
        for &row in &rows {
            *storage.get_mut(entities[row]).unwrap().access_mut() = make([[frame; 4]; 4]);
        }
    };
    Routine::prepared((world, gpu), change, |(world, gpu)| _ = gpu.flush(world).unwrap())
}

/// One `write_buffer` for each first row and count.
fn write_each(ranges: Vec<(usize, usize)>) -> Routine {
    let (device, queue) = &*DEVICE;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (ROWS * size_of::<Matrix>()) as u64,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let (rows, mut frame) = (vec![[[1.0_f32; 4]; 4]; ROWS], 0.0);
    queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&rows));
    queue.submit([]);
    let change = move |(rows, ranges): &mut (Vec<Matrix>, Vec<(usize, usize)>)| {
        wait();
        frame += 1.0;
        ranges.iter().for_each(|&(first, count)| rows[first..][..count].fill([[frame; 4]; 4]));
    };
    Routine::prepared((rows, ranges), change, move |(rows, ranges)| {
        for &(first, count) in &*ranges {
            let offset = (first * size_of::<Matrix>()) as u64;
            queue.write_buffer(&buffer, offset, bytemuck::cast_slice(&rows[first..][..count]));
        }
        queue.submit([]);
    })
}
