//! A bind group that knows when it has gone stale.

use wgpu::{BindGroup, BindGroupEntry};

use crate::{error::GpuError, gpu::Gpu, key::Key};

/// A bind group over some keys. It goes *stale* when one of them gets another buffer or texture: by
/// growth, by a repair, or by a rebuild.
///
/// ```
/// use turnstile_gpu::{Bindings, Gpu, GpuError, Key};
///
/// fn set_up(gpu: &mut Gpu) -> Result<Bindings, GpuError> {
///     let lights = gpu.write_buffer("lights", 0, &[[0.0_f32, 9.0, 0.0, 1.0]])?;
///     let tiles = gpu.reserve_buffer("lit tiles", 1 << 16)?;
///     Ok(Bindings::new([Key::GENERATIONS, lights, tiles]))
/// }
///
/// fn bind(
///     (gpu, bindings): (&Gpu, &mut Bindings),
///     layout: &wgpu::BindGroupLayout,
///     pass: &mut wgpu::ComputePass,
/// ) -> Result<(), GpuError> {
///     let group = bindings.refresh(gpu, |entries| {
///         gpu.device().create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
///     })?;
///     pass.set_bind_group(0, group, &[]);
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Bindings {
    keys: Vec<Key>,
    /// With the version of each key at the time.
    built: Option<(BindGroup, Vec<Option<u64>>)>,
}

impl Bindings {
    /// The keys get the bindings 0, 1, 2 and so on. It starts stale.
    pub fn new(keys: impl IntoIterator<Item = Key>) -> Self {
        Self { keys: keys.into_iter().collect(), built: None }
    }

    /// Whether the group has to be made again.
    pub fn is_stale(&self, gpu: &Gpu) -> bool {
        self.built.as_ref().is_none_or(|(_, then)| !self.versions(gpu).eq(then.iter().copied()))
    }

    /// The group, which `create` makes from the keys' entries if it is stale. That is the place to add
    /// entries of your own, such as a sampler.
    ///
    /// # Errors
    /// If the registry lacks a key.
    pub fn refresh(
        &mut self,
        gpu: &Gpu,
        create: impl FnOnce(&[BindGroupEntry<'_>]) -> BindGroup,
    ) -> Result<&BindGroup, GpuError> {
        let is_stale = self.is_stale(gpu);
        let built = match self.built.take() {
            Some(built) if !is_stale => built,
            _ => {
                let entries = self.keys.iter().zip(0..).map(|(&key, binding)| {
                    Ok(BindGroupEntry { binding, resource: gpu.binding(key)? })
                });
                let entries = entries.collect::<Result<Vec<_>, GpuError>>()?;
                (create(&entries), self.versions(gpu).collect())
            }
        };
        Ok(&self.built.insert(built).0)
    }

    fn versions(&self, gpu: &Gpu) -> impl Iterator<Item = Option<u64>> {
        self.keys.iter().map(|&key| gpu.uploader.registry.version(key))
    }
}
