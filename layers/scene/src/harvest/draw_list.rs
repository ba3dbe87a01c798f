//! Culling, and sorting what is left into buckets.

use std::{fmt, ops::Deref};

use bytemuck::{Pod, Zeroable};
use turnstile_ecs::{
    MaskedStorage, entity::Index, join::Join, rayon::prelude::*, storage::Storage,
};

use super::{Camera, HarvestError, MeshClass, MeshTable, table::Level};
use crate::spatial::{Hits, SpatialIndex};

/// One indexed, instanced draw, laid out as wgpu's `DrawIndexedIndirectArgs` and as the same record of
/// Vulkan, Metal and Direct3D. Those fix its fields, so it will never have more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct DrawIndexedIndirect {
    /// How many indices the mesh has.
    pub index_count: u32,
    /// How many entities are drawn.
    pub instance_count: u32,
    /// The mesh's first position in the index buffer.
    pub first_index: u32,
    /// What is added to each index.
    pub base_vertex: i32,
    /// Where the entities start in [`DrawList::instances`].
    pub first_instance: u32,
}

/// The entities that one camera draws with one mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bucket<'a> {
    /// Their class.
    pub class: MeshClass,
    /// Their level of detail, counted from 0 for the finest.
    pub level: usize,
    /// Their indices, in ascending order.
    pub instances: &'a [Index],
}

/// What one camera draws, and the buffers in which that is worked out.
#[derive(Clone, Default)]
pub struct DrawList {
    visible: Hits,
    instances: Vec<Index>,
    draws: Vec<DrawIndexedIndirect>,
    /// The class and the level of each draw.
    labels: Vec<(MeshClass, usize)>,
    /// Each entity to draw, with the position of its level in the table.
    routed: Vec<(Index, u32)>,
    /// For each level of the table, a count, and then where its next instance goes.
    cursors: Vec<u32>,
    error: Option<HarvestError>,
}

impl DrawList {
    /// One record for each bucket that is not empty, in order of class and then of level.
    ///
    /// They use `first_instance`, for which wgpu needs the feature `INDIRECT_FIRST_INSTANCE`.
    pub fn draws(&self) -> &[DrawIndexedIndirect] {
        &self.draws
    }

    /// The indices of the entities to draw, bucket after bucket. A shader finds its entity at
    /// `instances[instance_index]`.
    pub fn instances(&self) -> &[Index] {
        &self.instances
    }

    /// What each of the [`draws`](Self::draws) stands for.
    pub fn buckets(&self) -> impl ExactSizeIterator<Item = Bucket<'_>> {
        self.draws.iter().zip(&self.labels).map(|(draw, &(class, level))| {
            let rest = &self.instances[draw.first_instance as usize..];
            Bucket { class, level, instances: &rest[..draw.instance_count as usize] }
        })
    }

    /// Everything that the camera sees, drawn or not: lights and sounds, say.
    pub fn visible(&self) -> &Hits {
        &self.visible
    }

    fn route(
        &mut self,
        table: &MeshTable,
        index: &SpatialIndex<'_>,
        classes: &Storage<'_, MeshClass, impl Deref<Target = MaskedStorage<MeshClass>>>,
        camera: &Camera,
    ) {
        let Self { visible, routed, error, .. } = self;
        index.on_layers(camera.layers).in_frustum(&camera.frustum, visible);
        routed.clear();
        *error = None;
        (visible.mask(), classes).join().for_each(|(entity, &class)| {
            let Some(known) = table.classes.get(class.0 as usize) else {
                let (entity, classes) =
                    (classes.fetched_entities().entity(entity), table.classes.len());
                error.get_or_insert(HarvestError::UnknownClass { entity, class, classes });
                return;
            };
            if let Some(level) = table.choose(known, camera, &index.extent(entity)) {
                routed.push((entity, level as u32));
            }
        });
    }

    /// A counting sort, which keeps each bucket in ascending order.
    fn fill_buckets(&mut self, levels: &[Level]) {
        let Self { instances, draws, labels, routed, cursors, .. } = self;
        cursors.clear();
        cursors.resize(levels.len(), 0);
        routed.iter().for_each(|&(_, level)| cursors[level as usize] += 1);

        draws.clear();
        labels.clear();
        let mut first_instance = 0;
        for (cursor, level) in cursors.iter_mut().zip(levels).filter(|(count, _)| **count > 0) {
            let instance_count = std::mem::replace(cursor, first_instance);
            draws.push(DrawIndexedIndirect {
                index_count: level.mesh.index_count,
                instance_count,
                first_index: level.mesh.first_index,
                base_vertex: level.mesh.base_vertex,
                first_instance,
            });
            labels.push((level.class, level.number));
            first_instance += instance_count;
        }

        instances.resize(routed.len(), 0);
        for &(entity, level) in routed.iter() {
            instances[cursors[level as usize] as usize] = entity;
            cursors[level as usize] += 1;
        }
    }
}

impl MeshTable {
    /// Works out what each camera draws, side by side on rayon's threads, and leaves one list for each
    /// in `lists`. Pass the same lists in every frame, and they stop allocating.
    ///
    /// An entity is drawn if the index finds it and it has a class. The result is the same on any
    /// number of threads, and with a [scalar](SpatialIndex::scalar) index.
    ///
    /// Each camera costs one frustum query, two passes over what it sees, and one over the table's levels.
    ///
    /// ```
    /// use turnstile_ecs::prelude::*;
    /// use turnstile_scene::{Bounds, Camera, DepthRange, Detail, MeshRange, MeshTable, SpatialIndex};
    ///
    /// let mut table = MeshTable::default();
    /// let (fine, coarse) = (MeshRange::new(0..900, 0), MeshRange::new(900..936, 300));
    /// let tree = table.add(Detail::ByDistance, [(fine, 50.0), (coarse, 500.0)]).unwrap();
    ///
    /// let mut world = World::new();
    /// let [near, far, _too_far, _behind] =
    ///     [-10.0, -200.0, -900.0, 10.0].map(|z| world.spawn((Bounds::around([0.0, 0.0, z], [1.0; 3]), tree)));
    ///
    /// // By columns. It looks down -z from the origin, with reversed depth and no far plane.
    /// let view_projection = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, -1.0], [0.0, 0.0, 0.1, 0.0]];
    /// let cameras = [Camera::new(view_projection, DepthRange::ZeroToOne, [0.0; 3])];
    ///
    /// let (bounds, mut lists) = (world.read_storage::<Bounds>(), Vec::new());
    /// table.harvest(&SpatialIndex::of(&bounds), &world.read_storage(), &cameras, &mut lists).unwrap();
    ///
    /// assert_eq!(lists[0].instances(), [near.id(), far.id()]);
    /// let draw = lists[0].draws()[1];
    /// assert_eq!((draw.first_index, draw.index_count, draw.first_instance, draw.instance_count), (900, 36, 1, 1));
    /// ```
    ///
    /// # Errors
    /// If a camera sees an entity whose class is not in the table. The error names the first such entity
    /// of the first such camera. The lists are complete but for those entities.
    pub fn harvest(
        &self,
        index: &SpatialIndex<'_>,
        classes: &Storage<'_, MeshClass, impl Deref<Target = MaskedStorage<MeshClass>> + Sync>,
        cameras: &[Camera],
        lists: &mut Vec<DrawList>,
    ) -> Result<(), HarvestError> {
        lists.resize_with(cameras.len(), DrawList::default);
        lists.par_iter_mut().zip(cameras).for_each(|(list, camera)| {
            list.route(self, index, classes, camera);
            list.fill_buckets(&self.levels);
        });
        lists.iter().find_map(|list| list.error).map_or(Ok(()), Err)
    }
}

impl fmt::Debug for DrawList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.buckets()).finish()
    }
}
