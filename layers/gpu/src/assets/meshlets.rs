//! Meshlets, and clusters of them.

use std::ops::Range;

use super::{Assets, Clusters, Handle, Mesh, Meshlets, handle::StoreId, store::Claim};
use crate::error::{GpuError, require};

/// The most vertices, and the most triangles, that every API for mesh shaders allows in a meshlet.
const MOST_IN_A_MESHLET: usize = 256;

/// Some meshlets that are drawn or dropped together: one node in a hierarchy of detail.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cluster {
    /// Its positions in the list of meshlets.
    pub meshlets: Range<u32>,
    /// The centre of a sphere around it.
    pub centre: [f32; 3],
    /// That sphere's radius.
    pub radius: f32,
    /// How far it strays from the finest surface.
    pub error: f32,
    /// The position of the coarser cluster that can stand in for it, which comes later in the list.
    pub parent: Option<u32>,
}

impl Cluster {
    /// A cluster with no error and no parent.
    pub fn new(meshlets: Range<u32>, centre: [f32; 3], radius: f32) -> Self {
        Self { meshlets, centre, radius, error: 0.0, parent: None }
    }
}

impl Assets {
    /// Adds a mesh's meshlets, in meshoptimizer's form: each has indices into the geometry's vertices,
    /// and three positions in those for each triangle.
    ///
    /// # Errors
    /// If the mesh is gone, there is no meshlet, one has no triangle or over 256 triangles or vertices,
    /// or an index is out of range.
    pub fn add_meshlets<'a>(
        &mut self,
        name: &str,
        mesh: Handle<Mesh>,
        meshlets: impl IntoIterator<Item = (&'a [u32], &'a [u8])>,
    ) -> Result<Handle<Meshlets>, GpuError> {
        let it = self.admit(StoreId::Meshlets, name)?;
        let (_, [_, _, base_vertex, geometry, _]) = self.find(&it, mesh)?;
        let [.., vertex_count, _] = self.store(StoreId::Geometry).record(geometry);
        let meshlets = Vec::from_iter(meshlets);
        require!(!meshlets.is_empty(), it, "it is empty. Give at least one meshlet");

        let mut words = vec![0; 4 * meshlets.len()];
        for (number, &(vertices, corners)) in meshlets.iter().enumerate() {
            let (count, (triangles, rest)) = (vertices.len(), corners.as_chunks::<3>());
            require!(
                rest.is_empty()
                    && !triangles.is_empty()
                    && count.max(triangles.len()) <= MOST_IN_A_MESHLET,
                it,
                "meshlet {number} has {count} vertices and {} corners. Give whole triangles, and 1 to \
                 {MOST_IN_A_MESHLET} of each",
                corners.len()
            );
            require!(
                vertices.iter().all(|&vertex| vertex < vertex_count),
                it,
                "meshlet {number} names a vertex past the geometry's. Keep them below {vertex_count}"
            );
            require!(
                corners.iter().all(|&corner| usize::from(corner) < count),
                it,
                "meshlet {number} has a corner past its own vertices. Keep them below {count}"
            );
            let header = [words.len(), count, words.len() + count, triangles.len()];
            words[4 * number..][..4].copy_from_slice(&header.map(|word| word as u32));
            words.extend(vertices);
            words.extend(triangles.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])));
        }
        let data = self.put_data(it, &words)?;
        let record = [data.start, meshlets.len() as u32, base_vertex, mesh.index, 0];
        Ok(self.insert(name, vec![Claim::Data(data)], vec![(StoreId::Mesh, mesh.index)], record))
    }

    /// Adds clusters over a list of meshlets, the finest first.
    ///
    /// # Errors
    /// If the meshlets are gone, there is no cluster, or one has no range within the meshlets, a size
    /// that is negative or not finite, or a parent that is not later and at least as coarse.
    pub fn add_clusters(
        &mut self,
        name: &str,
        meshlets: Handle<Meshlets>,
        clusters: &[Cluster],
    ) -> Result<Handle<Clusters>, GpuError> {
        let it = self.admit(StoreId::Clusters, name)?;
        let (_, [_, count, ..]) = self.find(&it, meshlets)?;
        require!(!clusters.is_empty(), it, "it is empty. Give at least one cluster");

        let mut words = Vec::new();
        for (number, cluster) in clusters.iter().enumerate() {
            let Cluster { meshlets: Range { start, end }, centre, radius, error, parent } =
                *cluster;
            let numbers = [centre[0], centre[1], centre[2], radius, error];
            require!(
                start < end && end <= count,
                it,
                "cluster {number} has the meshlets {start}..{end}. Give some within 0..{count}"
            );
            require!(
                numbers.iter().all(|it| it.is_finite()) && radius >= 0.0 && error >= 0.0,
                it,
                "cluster {number} has the centre {centre:?}, radius {radius} and error {error}. Keep \
                 them finite, and the last two at 0 or more"
            );
            require!(
                parent.map(|parent| parent as usize).is_none_or(|parent| {
                    parent > number && clusters.get(parent).is_some_and(|it| it.error >= error)
                }),
                it,
                "cluster {number} has a bad parent. Name a later cluster whose error is no smaller"
            );
            words.extend(numbers.map(f32::to_bits));
            words.extend([parent.unwrap_or(u32::MAX), start, end - start]);
        }
        let data = self.put_data(it, &words)?;
        let record = [data.start, clusters.len() as u32, meshlets.index, 0, 0];
        let uses = vec![(StoreId::Meshlets, meshlets.index)];
        Ok(self.insert(name, vec![Claim::Data(data)], uses, record))
    }
}
