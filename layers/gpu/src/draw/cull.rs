//! Culling on the GPU, against the mirrored bounds.

use turnstile_scene::{Bounds, Camera, Detail, DrawIndexedIndirect, MeshClass, MeshTable};

use super::views::{View, Views, overwrite};
use crate::{
    device::Kernels,
    error::{GpuError, require},
    gpu::Gpu,
    key::{Key, Kind},
    upload::Uploader,
};

/// Where `Input::entities` lies in `cull.wgsl`, in words.
const ENTITIES_AT: usize = 35;

impl Gpu {
    /// Does on the GPU what [`MeshTable::harvest`] and [`upload_draws`](Self::upload_draws) do, on the
    /// world as of the last flush. [`Bounds`] and [`MeshClass`] must be [`mirrored`](crate::mirrored).
    ///
    /// It keeps all that the harvest keeps. It may also keep a box that misses a plane by 10⁻⁵ of the
    /// summed sizes of the terms in the plane's equation, or a level's limit by 10⁻⁵ of that limit. A
    /// draw's instances are in no fixed order, and an entity of an unknown class is left out.
    ///
    /// That margin is a few centimetres, 2 km from the origin. A box that is over 10¹⁸ wide or away may get
    /// a finer level too. It tests every mirrored box, in three passes, and takes 8 bytes for each entity
    /// index and view.
    ///
    /// # Errors
    /// If those components are not mirrored, the device is lost or binds fewer than 8 storage buffers,
    /// or a buffer does not fit. The view then has nothing to draw.
    pub fn cull(&mut self, view: u32, table: &MeshTable, camera: &Camera) -> Result<(), GpuError> {
        // WGSL has no infinities.
        let bits = |number: f32| number.clamp(f32::MIN, f32::MAX).to_bits();
        let (mut classes, mut levels, mut indices_needed) = (Vec::new(), Vec::new(), 0);
        for (detail, meshes) in table.classes() {
            let first = levels.len() as u32;
            for (mesh, limit) in meshes {
                let end = u64::from(mesh.first_index) + u64::from(mesh.index_count);
                indices_needed = end.max(indices_needed);
                levels.push([
                    bits(limit),
                    mesh.index_count,
                    mesh.first_index,
                    mesh.base_vertex as u32,
                ]);
            }
            classes.push([first, levels.len() as u32, u32::from(detail != Detail::ByDistance), 0]);
        }
        let (eye, at_eye) = (camera.eye(), camera.height_at(0.0));
        let heights = [at_eye, camera.height_at(1.0) - at_eye];
        // A flat matrix has an infinite height, in which every box is too small to see.
        let heights = if heights[1].is_nan() { [f32::MAX, 0.0] } else { heights };

        let planes = camera.frustum().planes().into_iter().flat_map(<[f32; 4]>::from);
        let numbers = planes.chain([eye.x, eye.y, eye.z, camera.detail()]).chain(heights);
        let mut input = Vec::from_iter(numbers.map(bits));
        input.extend([camera.layers(), classes.len() as u32, levels.len() as u32, 0, 0, 0]);
        input.extend(classes.iter().chain(&levels).flatten());
        // The binding needs one entry.
        input.extend([0; 4]);
        let source = View::Culled { input, levels: levels.len() as u32, indices_needed };
        self.views.set(&mut self.uploader, view, source)
    }
}

impl Views {
    pub(super) fn cull(
        &mut self,
        uploader: &mut Uploader,
        view: u32,
        input: &[u32],
        levels: u32,
    ) -> Result<(), GpuError> {
        let find = |key| uploader.registry.buffer(key).cloned();
        let (bounds, has_bounds) = (find(Key::rows::<Bounds>())?, find(Key::presence::<Bounds>())?);
        let classes = find(Key::rows::<MeshClass>())?;
        let has_class = find(Key::presence::<MeshClass>())?;
        require!(
            bounds.size().is_multiple_of(size_of::<Bounds>() as u64),
            "culling",
            "`Bounds` has a row of another size. Declare it `mirrored`, not `mirrored_as`"
        );
        let entities = (bounds.size() / size_of::<Bounds>() as u64).min(classes.size() / 4);
        let mut input = input.to_vec();
        input[ENTITIES_AT] = entities as u32;
        let input = overwrite(uploader, Key(Kind::CullInput(view)), &input)?;

        let Uploader { link, registry, .. } = uploader;
        let (levels, record) = (u64::from(levels), size_of::<DrawIndexedIndirect>() as u64);
        let work = registry.reserve(link, Key::draw_count(view), 2 + levels + entities, 4)?;
        let draws = registry.reserve(link, Key::draws(view), levels, record)?;
        let instances = registry.reserve(link, Key::instances(view), entities, 4)?;
        let culling = match &mut self.culling {
            Some(culling) => culling,
            unmade => {
                let (source, steps) = (include_str!("cull.wgsl"), ["route", "lay_out", "place"]);
                unmade.insert(Kernels::new(link, "culling", source, &steps, [5, 3])?)
            }
        };
        link.record().clear_buffer(&work, 0, Some(4 * (1 + levels)));
        link.record().clear_buffer(&draws, 0, None);
        let buffers =
            [&input, &bounds, &has_bounds, &classes, &has_class, &work, &draws, &instances];
        culling.run(link, &buffers, &[entities, 1, entities])
    }
}
