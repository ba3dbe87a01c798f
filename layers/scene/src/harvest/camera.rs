//! One view of the world.

use mint::{ColumnMatrix4, Point3};

use crate::spatial::{DepthRange, Extent, Frustum, Point};

/// A view to [harvest](crate::MeshTable::harvest): a player's, a mirror's or a light's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub(super) frustum: Frustum,
    pub(super) layers: u32,
    eye: Point,
    detail: f32,
    /// The length that fills the view's height: at a distance of 1, or everywhere if it is orthographic.
    height: f32,
    is_orthographic: bool,
}

impl Camera {
    /// A camera that sees every layer, within the [`Frustum`] of a matrix. Levels of detail go by the
    /// distance from `eye`, so give a shadow's view the eye of the player's. With a NaN there, it sees
    /// nothing.
    pub fn new(
        view_projection: impl Into<ColumnMatrix4<f32>>,
        depth: DepthRange,
        eye: impl Into<Point3<f32>>,
    ) -> Self {
        let (matrix, eye) = (view_projection.into(), Point::new(eye.into().into()));
        let up = length([matrix.x.y, matrix.y.y, matrix.z.y]);
        let forward = length([matrix.x.w, matrix.y.w, matrix.z.w]);
        let is_orthographic = forward == 0.0;
        Self {
            frustum: Frustum::new(
                if eye.is_some() { matrix } else { [f32::NAN; 16].into() },
                depth,
            ),
            layers: u32::MAX,
            eye: eye.unwrap_or_default(),
            detail: 1.0,
            height: 2.0 * if is_orthographic { matrix.w.w } else { forward } / up,
            is_orthographic,
        }
    }

    /// The same camera, seeing only what is on one of these layers.
    #[must_use]
    pub fn on_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// The same camera, choosing levels as if everything were `factor` times as near. It starts at 1.
    ///
    /// # Panics
    /// Unless the factor is positive and finite.
    #[must_use]
    #[track_caller]
    pub fn with_detail(self, factor: f32) -> Self {
        assert!(
            factor > 0.0 && factor.is_finite(),
            "a camera's detail must be positive, not {factor}"
        );
        Self { detail: factor, ..self }
    }

    /// What it sees.
    pub fn frustum(&self) -> &Frustum {
        &self.frustum
    }

    /// The layers that it sees.
    pub fn layers(&self) -> u32 {
        self.layers
    }

    /// Where distances are measured from.
    pub fn eye(&self) -> Point3<f32> {
        self.eye.0.into()
    }

    /// The factor by which distances are divided.
    pub fn detail(&self) -> f32 {
        self.detail
    }

    /// The length that fills the view's height at a distance. It is the same at each distance if the
    /// camera is orthographic.
    pub fn height_at(&self, distance: f32) -> f32 {
        if self.is_orthographic { self.height } else { self.height * distance }
    }

    #[inline(always)]
    pub(super) fn distance(&self, extent: &Extent) -> f32 {
        extent.distance_to(&self.eye) / self.detail
    }

    /// The box's diagonal as a share of the view's height. It is infinite from inside the box.
    #[inline(always)]
    pub(super) fn projected_size(&self, extent: &Extent) -> f32 {
        let distance = if self.is_orthographic { 1.0 / self.detail } else { self.distance(extent) };
        let size = length(extent.size()) / (self.height * distance);
        if size.is_nan() { f32::INFINITY } else { size }
    }
}

#[inline(always)]
fn length([x, y, z]: [f32; 3]) -> f32 {
    (x * x + y * y + z * z).sqrt()
}
