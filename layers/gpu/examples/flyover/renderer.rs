//! Two passes: the sun's depths, and then the picture. All of this is lost with the device.

use turnstile_gpu::{Bindings, Gpu, GpuError, Key, Mirrored};
use turnstile_scene::Bounds;
use wgpu::{Device, RenderPass, TextureFormat, TextureUsages, TextureView};

use crate::{Outcome, cameras::Cameras, dressing::Look, shapes::Vertex};

pub const EYE: u32 = 0;
pub const SUN: u32 = 1;
pub const GROUND: &str = "ground";
pub const SIZE: [u32; 2] = [1280, 640];

const CAMERAS: &str = "cameras";
const COLOUR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
/// As in `city.wgsl`.
const HAZE: wgpu::Color = wgpu::Color { r: 0.72, g: 0.8, b: 0.9, a: 1.0 };
const SHADOW_BINDING: u32 = 9;

pub fn set_cameras(gpu: &mut Gpu, cameras: &Cameras) -> Result<Key, GpuError> {
    gpu.write_buffer(CAMERAS, 0, &[*cameras])
}

pub struct Renderer {
    shadows: Pipeline,
    objects: Pipeline,
    ground: Pipeline,
    shadow_map: TextureView,
    depths: TextureView,
    samples: TextureView,
    picture: TextureView,
    last_frame: Option<wgpu::SubmissionIndex>,
}

impl Renderer {
    pub fn new(device: &Device) -> Self {
        let source = Bounds::wgsl() + &Look::wgsl() + include_str!("city.wgsl");
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = |stage, keys: &[Key]| Pipeline::new(device, &module, stage, keys);
        let target = |[width, height]: [u32; 2], format, sample_count, usage| {
            let texture = device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            texture.create_view(&Default::default())
        };
        let (cameras, bounds, looks) =
            (Key::named(CAMERAS), Key::rows::<Bounds>(), Key::once_rows::<Look>());
        Self {
            shadows: pipeline("shadow", &[cameras, Key::instances(SUN), bounds]),
            objects: pipeline("object", &[cameras, Key::instances(EYE), bounds, looks]),
            ground: pipeline("ground", &[cameras, Key::named(GROUND)]),
            shadow_map: target([3072; 2], DEPTH, 1, TextureUsages::TEXTURE_BINDING),
            depths: target(SIZE, DEPTH, SAMPLES, TextureUsages::empty()),
            samples: target(SIZE, COLOUR, SAMPLES, TextureUsages::empty()),
            picture: target(SIZE, COLOUR, 1, TextureUsages::COPY_SRC),
            last_frame: None,
        }
    }

    pub fn picture(&self) -> &wgpu::Texture {
        self.picture.texture()
    }

    pub fn draw(&mut self, gpu: &Gpu) -> Outcome {
        let depths = |view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(1.0),
                ..Default::default()
            }),
            stencil_ops: None,
        };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(depths(&self.shadow_map)),
            ..Default::default()
        });
        self.shadows.set(gpu, &mut pass, None)?;
        gpu.draw(SUN, &mut pass)?;
        drop(pass);

        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.samples,
                depth_slice: None,
                resolve_target: Some(&self.picture),
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(HAZE), ..Default::default() },
            })],
            depth_stencil_attachment: Some(depths(&self.depths)),
            ..Default::default()
        });
        self.objects.set(gpu, &mut pass, Some(&self.shadow_map))?;
        gpu.draw(EYE, &mut pass)?;
        self.ground.set(gpu, &mut pass, Some(&self.shadow_map))?;
        gpu.regions(Key::named(GROUND))?.for_each(|(_, tiles)| pass.draw(0..6, tiles));
        drop(pass);

        // With no window to pace it, this keeps the CPU from running more than a frame ahead.
        let this_frame = gpu.queue().submit([encoder.finish()]);
        if let submission_index @ Some(_) = std::mem::replace(&mut self.last_frame, this_frame) {
            gpu.device().poll(wgpu::PollType::Wait { submission_index, timeout: None })?;
        }
        Ok(())
    }
}

struct Pipeline {
    pipeline: wgpu::RenderPipeline,
    bindings: Bindings,
}

impl Pipeline {
    fn new(device: &Device, module: &wgpu::ShaderModule, stage: &str, keys: &[Key]) -> Self {
        let (is_shaded, targets) = (stage != "shadow", [Some(COLOUR.into())]);
        let vertices = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Uint32],
        })];
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(stage),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(stage),
                compilation_options: Default::default(),
                buffers: if stage == "ground" { &[] } else { &vertices },
            },
            fragment: is_shaded.then(|| wgpu::FragmentState {
                module,
                entry_point: Some("shade"),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            primitive: wgpu::PrimitiveState {
                cull_mode: Some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: if is_shaded { SAMPLES } else { 1 },
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        });
        Self { pipeline, bindings: Bindings::new(keys.iter().copied()) }
    }

    fn set(
        &mut self,
        gpu: &Gpu,
        pass: &mut RenderPass,
        shadow_map: Option<&TextureView>,
    ) -> Result<(), GpuError> {
        let group = self.bindings.refresh(gpu, |entries| {
            let shadow_map = shadow_map.map(|view| wgpu::BindGroupEntry {
                binding: SHADOW_BINDING,
                resource: wgpu::BindingResource::TextureView(view),
            });
            gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.pipeline.get_bind_group_layout(0),
                entries: &Vec::from_iter(entries.iter().cloned().chain(shadow_map)),
            })
        })?;
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, group, &[]);
        pass.set_vertex_buffer(0, gpu.buffer(Key::VERTICES)?.slice(..));
        Ok(())
    }
}
