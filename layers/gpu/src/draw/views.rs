//! What each view draws.

use std::collections::BTreeMap;

use turnstile_scene::{DrawIndexedIndirect, DrawList};
use wgpu::{Backend, Features};

use crate::{
    device::Kernels,
    error::{GpuError, require},
    gpu::Gpu,
    key::Key,
    upload::Uploader,
};

/// The source of a view's buffers.
pub(super) enum View {
    Harvested {
        draws: Vec<DrawIndexedIndirect>,
        instances: Vec<u32>,
    },
    /// `input` is laid out as in `cull.wgsl`.
    Culled {
        input: Vec<u32>,
        levels: u32,
        indices_needed: u64,
    },
}

#[derive(Default)]
pub(crate) struct Views {
    /// Only those whose buffers were filled without an error, on this device or the last.
    sources: BTreeMap<u32, View>,
    pub(super) culling: Option<Kernels>,
}

impl Views {
    pub(super) fn set(
        &mut self,
        uploader: &mut Uploader,
        number: u32,
        view: View,
    ) -> Result<(), GpuError> {
        self.sources.remove(&number);
        self.fill(uploader, number, &view)?;
        self.sources.insert(number, view);
        Ok(())
    }

    fn fill(&mut self, uploader: &mut Uploader, number: u32, view: &View) -> Result<(), GpuError> {
        match view {
            View::Harvested { draws, instances } => {
                overwrite(uploader, Key::draws(number), draws)?;
                overwrite(uploader, Key::instances(number), instances)?;
                overwrite(uploader, Key::draw_count(number), &[draws.len() as u32])?;
            }
            View::Culled { input, levels, .. } => self.cull(uploader, number, input, *levels)?,
        }
        uploader.link.submit()
    }

    pub(crate) fn rebuild(&mut self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let sources = std::mem::take(self).sources.into_iter();
        sources.map(|(number, view)| self.set(uploader, number, view)).fold(Ok(()), Result::and)
    }
}

/// Puts `items` at the start of a buffer.
pub(super) fn overwrite<T: bytemuck::Pod>(
    Uploader { link, registry, .. }: &mut Uploader,
    key: Key,
    items: &[T],
) -> Result<wgpu::Buffer, GpuError> {
    let buffer = registry.reserve(link, key, items.len() as u64, size_of::<T>() as u64)?;
    let bytes = bytemuck::cast_slice(items);
    link.write(&key, &buffer, 0, bytes.len() as u64, |mut out| out.copy_from_slice(bytes))?;
    Ok(buffer)
}

impl Gpu {
    /// Fills a view's [instances](Key::instances), [draws](Key::draws) and [count](Key::draw_count) from
    /// the scene's harvest, at once. A view is any number that you choose.
    ///
    /// # Errors
    /// If the device is lost, or a buffer does not fit. The view then has nothing to draw.
    pub fn upload_draws(&mut self, view: u32, list: &DrawList) -> Result<(), GpuError> {
        let (draws, instances) = (list.draws().to_vec(), list.instances().to_vec());
        self.views.set(&mut self.uploader, view, View::Harvested { draws, instances })
    }

    /// Records a view's draws, with [`Key::INDICES`] as the index buffer. The pass is yours: it is on
    /// this device, and has its pipeline, bind groups and vertex buffers.
    ///
    /// Bind [`Key::instances`]. The vertex shader finds its entity at `instances[instance_index]`, and that entity's
    /// rows in the mirror. Fill a view after the flush and before recording its pass, and submit that pass before
    /// filling the view again.
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    /// use turnstile_gpu::{Gpu, GpuError, mirrored};
    /// use turnstile_scene::{Bounds, Camera, DrawList, MeshClass, MeshRange, MeshTable};
    ///
    /// const PLAYER: u32 = 0;
    /// const SHADOW: u32 = 1;
    ///
    /// fn load(gpu: &mut Gpu, world: &mut World) -> Result<MeshRange, GpuError> {
    ///     world.declare::<Bounds>(mirrored); // `cull` needs these two.
    ///     world.declare::<MeshClass>(mirrored);
    ///
    ///     let assets = gpu.assets_mut();
    ///     let corners = [[0.0_f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    ///     let geometry = assets.add_geometry("gable", &corners, &[0, 1, 2])?;
    ///     let mesh = assets.add_mesh("gable", geometry, .., None)?;
    ///     assets.locate(mesh) // For the `MeshTable`.
    /// }
    ///
    /// fn prepare(gpu: &mut Gpu, harvested: &DrawList, table: &MeshTable, sun: &Camera) -> Result<(), GpuError> {
    ///     gpu.upload_draws(PLAYER, harvested)?;
    ///     gpu.cull(SHADOW, table, sun)
    /// }
    ///
    /// fn record(gpu: &Gpu, pass: &mut wgpu::RenderPass) -> Result<(), GpuError> {
    ///     // Set the pipeline, bind groups and vertex buffers first.
    ///     gpu.draw(PLAYER, pass)
    /// }
    /// ```
    ///
    /// | The device lacks | Then |
    /// |---|---|
    /// | `MULTI_DRAW_INDIRECT_COUNT` | A culled view has one draw for each level, and the spare ones are empty |
    /// | `INDIRECT_FIRST_INSTANCE` | A harvested view is drawn directly, and a culled one is an error |
    ///
    /// On Direct3D, a harvested view is drawn directly too, and a culled one has a draw for each level. That
    /// needs wgpu's flag `VALIDATION_INDIRECT_CALL`, which is on by default.
    ///
    /// # Errors
    /// If the view was not filled, or has a mesh beyond the indices that were flushed. Nothing is recorded.
    pub fn draw(&self, view: u32, pass: &mut wgpu::RenderPass<'_>) -> Result<(), GpuError> {
        let (registry, features) = (&self.uploader.registry, self.device().features());
        let subject = format!("drawing view {view}");
        let Some(source) = self.views.sources.get(&view) else {
            let reason = "it is not filled. Call `upload_draws` or `cull` for it";
            return Err(GpuError::refused(subject, reason));
        };
        let (indices, records) =
            (registry.buffer(Key::INDICES)?, registry.buffer(Key::draws(view))?);
        let (count, needed) = match source {
            View::Culled { levels, indices_needed, .. } => (*levels, *indices_needed),
            View::Harvested { draws, .. } => {
                let ends =
                    draws.iter().map(|it| u64::from(it.first_index) + u64::from(it.index_count));
                (draws.len() as u32, ends.max().unwrap_or(0))
            }
        };
        require!(
            needed <= indices.size() / 4,
            subject,
            "a mesh ends at index {needed}, beyond the arena. Take meshes from `Assets::locate`, and flush"
        );
        let is_culled = matches!(source, View::Culled { .. });
        let Some(call) = Call::choose(is_culled, features, self.uploader.link.backend) else {
            let features = Features::INDIRECT_FIRST_INSTANCE;
            return Err(GpuError::MissingFeatures {
                subject: subject + ", which was culled,",
                features,
            });
        };
        let counter = registry.buffer(Key::draw_count(view))?;
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        match source {
            _ if count == 0 => {}
            View::Harvested { draws, .. } if call == Call::Direct => {
                for draw in draws {
                    let indices = draw.first_index..draw.first_index + draw.index_count;
                    let instances = draw.first_instance..draw.first_instance + draw.instance_count;
                    pass.draw_indexed(indices, draw.base_vertex, instances);
                }
            }
            _ if call == Call::Counted => {
                pass.multi_draw_indexed_indirect_count(records, 0, counter, 0, count);
            }
            _ => pass.multi_draw_indexed_indirect(records, 0, count),
        }
        Ok(())
    }
}

/// How a view's draws are recorded.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Direct,
    Indirect,
    Counted,
}

impl Call {
    fn choose(is_culled: bool, features: Features, backend: Backend) -> Option<Self> {
        // Direct3D leaves `first_instance` out of `instance_index`. wgpu mends that as it validates an
        // indirect draw, which can be switched off, and which it never does for a counted one.
        let is_direct3d = backend == Backend::Dx12;
        let has_first_instance = features.contains(Features::INDIRECT_FIRST_INSTANCE);
        if !is_culled {
            return Some(if has_first_instance && !is_direct3d {
                Self::Indirect
            } else {
                Self::Direct
            });
        }
        let can_count = features.contains(Features::MULTI_DRAW_INDIRECT_COUNT) && !is_direct3d;
        has_first_instance.then_some(if can_count { Self::Counted } else { Self::Indirect })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn direct3d_gets_only_calls_that_keep_the_first_instance() {
        let all = Features::INDIRECT_FIRST_INSTANCE | Features::MULTI_DRAW_INDIRECT_COUNT;
        let calls = |backend| [false, true].map(|is_culled| Call::choose(is_culled, all, backend));
        assert_eq!(calls(Backend::Dx12), [Some(Call::Direct), Some(Call::Indirect)]);
        assert_eq!(calls(Backend::Vulkan), [Some(Call::Indirect), Some(Call::Counted)]);
    }
}
