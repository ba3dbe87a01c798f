//! How space is cut into cells.

use std::{array, fmt};

use mint::{Point3, Vector3};
use serde::{Deserialize, Serialize};

use crate::spatial::Bounds;

/// A cell of a [`Grid`], by its place along x, y and z. `Cell([0, 0, 0])` begins at the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell(pub [i32; 3]);

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(f, "cell ({x}, {y}, {z})")
    }
}

/// Cells of one size that fill space.
///
/// ```
/// # use turnstile_scene::{Cell, Grid};
/// let columns = Grid::new([64.0, f32::INFINITY, 64.0]);
/// assert_eq!(columns.cell_at([64.0, 900.0, -1.0]), Cell([1, 0, -1]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub(super) cell_size: [f32; 3],
}

impl Grid {
    /// An infinite size leaves that axis undivided, as a landscape or a 2D game wants.
    ///
    /// # Panics
    /// Unless each size is above 0.
    #[track_caller]
    pub fn new(cell_size: impl Into<Vector3<f32>>) -> Self {
        let cell_size: [f32; 3] = cell_size.into().into();
        assert!(
            cell_size.iter().all(|&size| size > 0.0),
            "a cell's size must be above 0 on each axis, not {cell_size:?}. To leave an axis \
             undivided, give it `f32::INFINITY`"
        );
        Self { cell_size }
    }

    /// The cell that has this point. A border belongs to the higher cell, and all that is beyond the
    /// range of `i32` to the last.
    #[inline]
    pub fn cell_at(&self, point: impl Into<Point3<f32>>) -> Cell {
        self.cell_at_exactly(<[f32; 3]>::from(point.into()).map(f64::from))
    }

    /// The space that a cell covers.
    pub fn bounds_of(&self, cell: Cell) -> Bounds {
        let corner = |end: usize| [0, 1, 2].map(|axis| self.ends(cell, axis)[end] as f32);
        Bounds::new(corner(0), corner(1))
    }

    #[inline]
    fn cell_at_exactly(&self, point: [f64; 3]) -> Cell {
        Cell(array::from_fn(|axis| (point[axis] / f64::from(self.cell_size[axis])).floor() as i32))
    }

    fn ends(&self, cell: Cell, axis: usize) -> [f64; 2] {
        let (size, place) = (f64::from(self.cell_size[axis]), f64::from(cell.0[axis]));
        match size.is_finite() {
            true => [place * size, (place + 1.0) * size],
            false => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }

    /// Each cell in a box that has grown by `reach`, with its distance from the box itself. `None` if
    /// there are more than `limit`.
    pub(super) fn around(
        self,
        area: &Bounds,
        reach: f64,
        limit: u32,
    ) -> Option<impl Iterator<Item = (Cell, f64)> + use<>> {
        let [min, max] = [area.min(), area.max()].map(|it| <[f32; 3]>::from(it).map(f64::from));
        let Cell(first) = self.cell_at_exactly(min.map(|it| it - reach));
        let Cell(last) = self.cell_at_exactly(max.map(|it| it + reach));
        let count = |axis: usize| u128::from(first[axis].abs_diff(last[axis])) + 1;
        let along = move |axis: usize| first[axis]..=last[axis];
        let measure = move |cell: Cell| {
            let gap = |axis: usize| {
                let [start, end] = self.ends(cell, axis);
                (start - max[axis]).max(min[axis] - end).max(0.0)
            };
            (cell, (0..3).map(gap).map(|gap| gap * gap).sum::<f64>().sqrt())
        };
        let rows = along(0).flat_map(move |x| along(1).map(move |y| (x, y)));
        let cells = rows.flat_map(move |(x, y)| along(2).map(move |z| Cell([x, y, z])));
        ((0..3).map(count).product::<u128>() <= limit.into()).then(|| cells.map(measure))
    }
}
