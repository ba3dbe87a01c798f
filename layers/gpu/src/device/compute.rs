//! The layer's own compute passes.

use std::fmt::Display;

use wgpu::{BindGroupLayout, Buffer, ComputePipeline};

use super::Link;
use crate::error::GpuError;

/// The threads in a workgroup of each shader here.
const WORKGROUP: u32 = 64;

/// The entry points of one shader, which share a list of storage buffers.
pub(crate) struct Kernels {
    name: &'static str,
    layout: BindGroupLayout,
    pipelines: Vec<ComputePipeline>,
}

impl Link {
    pub(super) fn check_compute(
        &self,
        subject: &dyn Display,
        buffers: u32,
    ) -> Result<(), GpuError> {
        macro_rules! check {
            ($($limit:ident >= $needed:expr),*) => {$(
                let limit = (stringify!($limit), self.limits.$limit.into());
                GpuError::check_limit(subject, u64::from($needed), limit)?;
            )*};
        }
        check!(
            max_bind_groups >= 1_u32,
            max_bindings_per_bind_group >= buffers,
            max_storage_buffers_per_shader_stage >= buffers,
            max_compute_invocations_per_workgroup >= WORKGROUP,
            max_compute_workgroup_size_x >= WORKGROUP,
            max_compute_workgroup_size_y >= 1_u32,
            max_compute_workgroup_size_z >= 1_u32,
            max_compute_workgroups_per_dimension >= 1_u32
        );
        Ok(())
    }
}

impl Kernels {
    /// The shader binds buffers that it only reads, and then those that it writes.
    pub(crate) fn new(
        link: &mut Link,
        name: &'static str,
        source: &'static str,
        entry_points: &[&str],
        [read, written]: [u32; 2],
    ) -> Result<Self, GpuError> {
        link.check_compute(&name, read + written)?;
        let entries =
            Vec::from_iter((0..read + written).map(|binding| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage { read_only: binding < read },
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            }));
        let label = Some(name);
        link.call(&name, 0, |device, _| {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            let module =
                device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
            let layout = wgpu::BindGroupLayoutDescriptor { label, entries: &entries };
            let layout = device.create_bind_group_layout(&layout);
            let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: 0,
            });
            let pipelines = entry_points.iter().map(|&entry_point| {
                device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label,
                    layout: Some(&pipeline_layout),
                    module: &module,
                    entry_point: Some(entry_point),
                    compilation_options: Default::default(),
                    cache: None,
                })
            });
            Self { name, pipelines: pipelines.collect(), layout }
        })
    }

    /// Records each entry point in turn, with so many items. A shader strides over what its threads
    /// cannot take at once.
    pub(crate) fn run(
        &self,
        link: &mut Link,
        buffers: &[&Buffer],
        items: &[u64],
    ) -> Result<(), GpuError> {
        let entries = Vec::from_iter(buffers.iter().zip(0..).map(|(buffer, binding)| {
            wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
        }));
        let (label, layout) = (Some(self.name), &self.layout);
        let group = wgpu::BindGroupDescriptor { label, layout, entries: &entries };
        let group = link.call(&self.name, 0, |device, _| device.create_bind_group(&group))?;
        let most = link.limits.max_compute_workgroups_per_dimension.min(u16::MAX.into());
        for (pipeline, items) in self.pipelines.iter().zip(items) {
            let pass = wgpu::ComputePassDescriptor { label, timestamp_writes: None };
            let mut pass = link.record().begin_compute_pass(&pass);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(
                items.div_ceil(WORKGROUP.into()).min(most.into()) as u32,
                1,
                1,
            );
        }
        Ok(())
    }
}
