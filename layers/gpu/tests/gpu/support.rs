//! Devices, components and comparisons.

use std::sync::{Arc, LazyLock};

use bytemuck::Pod;
use turnstile_ecs::prelude::*;
use turnstile_gpu::{Gpu, GpuError, Key, Mirrored};

#[derive(Component, Mirrored, Clone, Copy, Debug, Default)]
#[turnstile(rewound)]
pub struct Plain(#[gpu] pub [[f32; 4]; 4]);

#[derive(Component, Mirrored, Clone, Copy, Debug, Default)]
#[storage(WatchedStorage)]
#[turnstile(rewound)]
pub struct Watched(#[gpu] pub [[f32; 4]; 4]);

#[derive(Component, Mirrored, Clone, Debug, Default)]
#[storage(DenseVecStorage)]
#[turnstile(rewound)]
pub struct Sprite {
    #[gpu]
    pub frame: u32,
    pub name: String,
    #[gpu(once)]
    pub atlas: u32,
}

pub fn matrix(value: u32) -> [[f32; 4]; 4] {
    std::array::from_fn(|column| {
        std::array::from_fn(|row| (value + 4 * column as u32) as f32 / (1 + row) as f32)
    })
}

static ADAPTER: LazyLock<wgpu::Adapter> =
    LazyLock::new(|| adapter(wgpu::Backends::PRIMARY.with_env()));

pub fn adapter(backends: wgpu::Backends) -> wgpu::Adapter {
    let options = wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    };
    pollster::block_on(wgpu::Instance::new(options).request_adapter(&Default::default()))
        .expect("there is no adapter. Install drivers, such as `mesa-vulkan-drivers` and `libegl1`")
}

/// A device on which any error that nobody catches is a panic.
pub fn device_with(features: wgpu::Features, limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let wishes = wgpu::DeviceDescriptor {
        required_features: features,
        required_limits: limits,
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(ADAPTER.request_device(&wishes)).unwrap();
    device.on_uncaptured_error(Arc::new(|error| panic!("wgpu: {error}")));
    (device, queue)
}

pub fn device() -> (wgpu::Device, wgpu::Queue) {
    device_with(wgpu::Features::empty(), wgpu::Limits::default())
}

pub fn gpu_with(features: wgpu::Features, limits: wgpu::Limits) -> Gpu {
    let (device, queue) = device_with(features, limits);
    Gpu::new(&device, &queue).unwrap()
}

pub fn gpu() -> Gpu {
    gpu_with(wgpu::Features::empty(), wgpu::Limits::default())
}

pub fn gpu_binding(bytes: u64) -> Gpu {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: bytes, ..Default::default() };
    gpu_with(wgpu::Features::empty(), limits)
}

pub fn lose_and_rebuild(gpu: &mut Gpu, world: &World) {
    gpu.device().destroy();
    let (device, queue) = device_with(gpu.device().features(), gpu.device().limits());
    gpu.rebuild(&device, &queue, world).unwrap();
}

/// Flushes until the GPU has finished with all that was released.
pub fn settle(gpu: &mut Gpu, world: &World) {
    gpu.flush(world).unwrap();
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    gpu.flush(world).unwrap();
}

pub fn read<T: Pod>(gpu: &mut Gpu, key: Key) -> Vec<T> {
    gpu.read_back(key).unwrap()
}

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(outcome: Result<T, GpuError>, words: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[track_caller]
pub fn assert_mirrored<T: Mirrored>(gpu: &mut Gpu, world: &World) {
    let storage = world.read_storage::<T>();
    let presence = read::<u32>(gpu, Key::presence::<T>());
    let indices = 0..32 * presence.len() as u32;
    let present = indices.filter(|index| presence[*index as usize / 32] >> (index % 32) & 1 == 1);
    assert!(present.eq(storage.mask().join()), "presence of {}", std::any::type_name::<T>());

    let rows = gpu.read_back::<u8>(Key::rows::<T>()).unwrap();
    for (index, value) in (storage.mask(), &storage).join() {
        let found = &rows[index as usize * size_of::<T::Row>()..][..size_of::<T::Row>()];
        assert_eq!(found, bytemuck::bytes_of(&value.row()), "row {index}");
    }
}

#[track_caller]
pub fn assert_generations(gpu: &mut Gpu, world: &World) {
    let found = (0..).zip(read::<i32>(gpu, Key::GENERATIONS)).filter(|&(_, it)| it != 0);
    let entities = world.entities();
    assert!(found.eq(entities.join().map(|it| (it.id(), it.generation().id()))));
}

/// Runs a shader's `main` once, with the keys as its bindings.
pub fn compute(gpu: &Gpu, source: &str, keys: &[Key]) {
    let device = gpu.device();
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let mut bindings = turnstile_gpu::Bindings::new(keys.iter().copied());
    let group = bindings.refresh(gpu, |entries| {
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, group.unwrap(), &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
}
