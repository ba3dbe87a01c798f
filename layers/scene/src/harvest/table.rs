//! MeshRange classes and their levels of detail.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use turnstile_ecs::Component;

use super::{Camera, HarvestError};
use crate::spatial::Extent;

/// What an entity is drawn as: the position of a class in a [`MeshTable`]. It is saved, rewound and
/// cloned with its entity.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[turnstile(saved, name = "turnstile_scene::MeshClass")]
pub struct MeshClass(pub u32);

/// Where a mesh lies in the renderer's index and vertex buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeshRange {
    /// Its first position in the index buffer.
    pub first_index: u32,
    /// How many indices it has.
    pub index_count: u32,
    /// What is added to each of them.
    pub base_vertex: i32,
}

impl MeshRange {
    /// The mesh with this part of the index buffer.
    pub fn new(indices: Range<u32>, base_vertex: i32) -> Self {
        Self { first_index: indices.start, index_count: indices.len() as u32, base_vertex }
    }
}

/// What the limits of a class's levels measure.
///
/// Along a class's levels, distances rise and sizes fall. End with an infinite distance, or a size of 0,
/// to draw it always. Turning a camera changes no level, and only sizes follow its zoom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// A level serves up to a distance, from the eye to the nearest point of the box.
    ByDistance,
    /// A level serves down to a size: the box's diagonal, at that distance, over the view's height.
    ByProjectedSize,
}

/// The classes that entities can be drawn as, each with its levels of detail.
///
/// ```
/// # use turnstile_scene::{Detail, MeshRange, MeshClass, MeshTable};
/// let mut table = MeshTable::default();
/// let (fine, coarse) = (MeshRange::new(0..900, 0), MeshRange::new(900..936, 300));
/// let tree = table.add(Detail::ByDistance, [(fine, 50.0), (coarse, f32::INFINITY)])?;
/// assert_eq!(tree, MeshClass(0));
/// # Ok::<(), turnstile_scene::HarvestError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MeshTable {
    pub(super) classes: Vec<Class>,
    /// Those of every class, in order. Each is a bucket.
    pub(super) levels: Vec<Level>,
}

#[derive(Clone, Debug)]
pub(super) struct Class {
    detail: Detail,
    levels: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub(super) class: MeshClass,
    pub(super) number: usize,
    pub(super) mesh: MeshRange,
    /// A size is negated, so that limits always rise.
    limit: f32,
}

impl MeshTable {
    /// Adds a class, and returns its number. Its levels come finest first, each with its limit.
    ///
    /// An entity gets the first level whose limit it is within or on. Past the last, it is not drawn.
    ///
    /// # Errors
    /// If there is no level, or one that could never be chosen. The table is then unchanged.
    pub fn add(
        &mut self,
        detail: Detail,
        levels: impl IntoIterator<Item = (MeshRange, f32)>,
    ) -> Result<MeshClass, HarvestError> {
        let class = MeshClass(self.classes.len() as u32);
        let mut checked: Vec<Level> = Vec::new();
        for (number, (mesh, given)) in levels.into_iter().enumerate() {
            let limit = if detail == Detail::ByDistance { given } else { -given };
            if !(given >= 0.0 && checked.last().is_none_or(|finer| finer.limit < limit)) {
                return Err(HarvestError::BadLimit { level: number, limit: given });
            }
            checked.push(Level { class, number, mesh, limit });
        }
        if checked.is_empty() {
            return Err(HarvestError::NoLevels);
        }
        let first = self.levels.len();
        self.levels.extend(checked);
        self.classes.push(Class { detail, levels: first..self.levels.len() });
        Ok(class)
    }

    /// Each class in order, as it was [added](Self::add). It is for culling elsewhere, as on a GPU.
    pub fn classes(
        &self,
    ) -> impl Iterator<Item = (Detail, impl Iterator<Item = (MeshRange, f32)>)> {
        self.classes.iter().map(|class| {
            let levels = self.levels[class.levels.clone()].iter();
            (class.detail, levels.map(|level| (level.mesh, level.limit.abs())))
        })
    }

    /// The position among all levels of the one to draw, if any.
    #[inline(always)]
    pub(super) fn choose(&self, class: &Class, camera: &Camera, extent: &Extent) -> Option<usize> {
        let measure = match class.detail {
            Detail::ByDistance => camera.distance(extent),
            Detail::ByProjectedSize => -camera.projected_size(extent),
        };
        let passed = self.levels[class.levels.clone()].iter().filter(|it| it.limit < measure);
        class.levels.clone().nth(passed.count())
    }
}
