//! The geometry arena, and meshes.

use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use super::{Assets, Geometry, Handle, Material, Mesh, handle::StoreId, store::Claim};
use crate::error::{GpuError, require};

impl Assets {
    /// Adds vertices, and three indices into them for each triangle.
    ///
    /// Types of vertex can share the arena: each geometry starts at a multiple of its own type's size.
    ///
    /// # Errors
    /// If there is no triangle or part of one, an index is out of range, or a vertex's size is no
    /// positive multiple of 4.
    pub fn add_geometry<Vertex: Pod>(
        &mut self,
        name: &str,
        vertices: &[Vertex],
        indices: &[u32],
    ) -> Result<Handle<Geometry>, GpuError> {
        let (it, size) = (self.admit(StoreId::Geometry, name)?, size_of::<Vertex>());
        let (vertex_count, index_count, stride) = (vertices.len(), indices.len(), size / 4);
        require!(
            size > 0 && size % 4 == 0,
            it,
            "a vertex has {size} bytes. Pad it to a multiple of 4"
        );
        require!(
            index_count > 0 && index_count % 3 == 0,
            it,
            "it has {index_count} indices. Give three for each of one or more triangles"
        );
        for (position, &index) in indices.iter().enumerate() {
            require!(
                (index as usize) < vertex_count,
                it,
                "the index at {position} is {index}. Keep it below its {vertex_count} vertices"
            );
        }
        let words = self.vertices.claim(&it, vertex_count * stride, stride, &self.limits)?;
        let places = self.indices.claim(&it, index_count, 1, &self.limits);
        let places = places.inspect_err(|_| self.vertices.free(words.clone()))?;
        self.vertices.table.write(words.start, bytemuck::cast_slice(vertices));
        self.indices.table.write(places.start, bytemuck::cast_slice(indices));

        let stride = stride as u32;
        let record =
            [places.start, index_count as u32, words.start / stride, vertex_count as u32, stride];
        let claims = vec![Claim::Vertices(words), Claim::Indices(places)];
        Ok(self.insert(name, claims, Vec::new(), record))
    }

    /// Adds a mesh that draws a range of a geometry's indices, or with `..` all of them.
    ///
    /// # Errors
    /// If the geometry or the material is gone, or the range is not of whole triangles in the geometry.
    pub fn add_mesh(
        &mut self,
        name: &str,
        geometry: Handle<Geometry>,
        indices: impl RangeBounds<u32>,
        material: Option<Handle<Material>>,
    ) -> Result<Handle<Mesh>, GpuError> {
        let it = self.admit(StoreId::Mesh, name)?;
        let (_, [first_index, index_count, base_vertex, ..]) = self.find(&it, geometry)?;
        material.map(|material| self.find(&it, material)).transpose()?;
        let start = match indices.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match indices.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => index_count,
        };
        require!(
            start < end && end <= index_count && start % 3 == 0 && end % 3 == 0,
            it,
            "its indices are {start}..{end}. Give whole triangles within 0..{index_count}"
        );
        let mut uses = vec![(StoreId::Geometry, geometry.index)];
        uses.extend(material.map(|material| (StoreId::Material, material.index)));
        let material = material.map_or(u32::MAX, Handle::index);
        let record = [first_index + start, end - start, base_vertex, geometry.index, material];
        Ok(self.insert(name, Vec::new(), uses, record))
    }

    /// Where a mesh lies in the arena, for a [`MeshTable`](turnstile_scene::MeshTable). It never moves.
    ///
    /// # Errors
    /// If it is gone.
    pub fn locate(&self, mesh: Handle<Mesh>) -> Result<turnstile_scene::MeshRange, GpuError> {
        let (_, [first, count, base_vertex, ..]) = self.find(&"a look-up", mesh)?;
        Ok(turnstile_scene::MeshRange::new(first..first + count, base_vertex as i32))
    }
}
