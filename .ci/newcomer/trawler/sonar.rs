//! Adds up the mirrored fish in a compute shader.

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Bindings, Gpu, Key, Mirrored};

use crate::{Outcome, rules::Fish};

const SHADER: &str = "
@group(0) @binding(0) var<storage> fish: array<Fish>;
@group(0) @binding(1) var<storage> presence: array<u32>;
@group(0) @binding(2) var<storage, read_write> total: u32;

@compute @workgroup_size(1)
fn weigh() {
    total = 0u;
    for (var index = 0u; index < min(arrayLength(&fish), 32u * arrayLength(&presence)); index++) {
        total += fish[index].grams * ((presence[index / 32u] >> (index % 32u)) & 1u);
    }
}";

pub struct Sonar {
    gpu: Gpu,
    total: Key,
}

impl Sonar {
    pub fn new() -> Outcome<Self> {
        let instance = wgpu::Instance::default();
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let mut gpu = Gpu::new(&device, &queue)?;
        Ok(Self { total: gpu.reserve_buffer("total", 4)?, gpu })
    }

    pub fn follow(&mut self, world: &World) -> Outcome {
        self.gpu.flush(world)?;
        Ok(())
    }

    pub fn weigh(&mut self) -> Outcome<u32> {
        let device = self.gpu.device();
        let source = wgpu::ShaderSource::Wgsl((Fish::wgsl() + SHADER).into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let layout = &pipeline.get_bind_group_layout(0);
        let mut bindings =
            Bindings::new([Key::rows::<Fish>(), Key::presence::<Fish>(), self.total]);
        let group = bindings.refresh(&self.gpu, |entries| {
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        })?;

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        self.gpu.queue().submit([encoder.finish()]);
        Ok(self.gpu.read_back::<u32>(self.total)?[0])
    }
}
