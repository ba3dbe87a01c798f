//! Which cells are wanted: observers, their hysteresis, and pins.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use super::{Cell, Cells, Grid, StreamError, Zone, dormancy::get_anyway};
use crate::spatial::Bounds;

/// A component that brings in the cells around its entity's [`Bounds`]. Distances are from that box to
/// the nearest point of a cell.
///
/// A dormant observer sees nothing, so do not make it [`Streamed`](crate::Streamed).
///
/// Make the margin at least a cell wide, so that what walks out of the Inner cells stops without a read and
/// a write. With a NaN, or more than [`MAX_CELLS`](Self::MAX_CELLS) in range, the update fails and the
/// same cells stay wanted.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[storage(HashMapStorage)]
#[turnstile(saved, name = "turnstile_scene::Observer")]
#[non_exhaustive]
pub struct Observer {
    /// Cells this near become Inner.
    pub inner: f32,
    /// Cells this near become at least Margin. It is no less than `inner`.
    pub margin: f32,
    /// How much further a cell must be before it leaves either zone again.
    pub hysteresis: f32,
}

impl Observer {
    /// The most cells that may lie in an observer's box, once that has grown by `margin + hysteresis`.
    pub const MAX_CELLS: u32 = 1 << 16;

    /// An observer with these distances.
    pub fn new(inner: f32, margin: f32, hysteresis: f32) -> Self {
        Self { inner, margin, hysteresis }
    }

    fn zone_at(&self, distance: f64, before: Zone) -> Zone {
        let holds = |zone: Zone, range: f32| {
            let band = if before >= zone { self.hysteresis } else { 0.0 };
            (distance <= f64::from(range) + f64::from(band)).then_some(zone)
        };
        holds(Zone::Inner, self.inner).or(holds(Zone::Margin, self.margin)).unwrap_or_default()
    }
}

/// A component that holds a cell in a zone, or further in, wherever the observers are. A dormant one
/// holds nothing.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[storage(HashMapStorage)]
#[turnstile(saved, name = "turnstile_scene::CellPin")]
pub struct CellPin(pub Cell, pub Zone);

#[derive(Clone, Copy)]
pub(super) struct Want {
    pub(super) zone: Zone,
    /// From the nearest observer, which decides what is read first.
    pub(super) distance: f64,
}

/// The cells that should be in memory.
pub(super) fn survey(world: &World, grid: Grid) -> Result<BTreeMap<Cell, Want>, StreamError> {
    let (cells, mut wants) = (world.fetch::<Cells>(), BTreeMap::new());
    let mut want = |cell: Cell, zone: Zone, distance: f64| {
        if zone != Zone::Outer {
            let known = wants.entry(cell).or_insert(Want { zone, distance });
            *known = Want { zone: known.zone.max(zone), distance: known.distance.min(distance) };
        }
    };
    let (observers, bounds) = (world.read_storage::<Observer>(), world.read_storage::<Bounds>());
    for (entity, observer) in (&world.entities(), &observers).join() {
        let &Observer { inner, margin, hysteresis } = observer;
        let is_ordered = 0.0 <= inner && inner <= margin && 0.0 <= hysteresis;
        let area = get_anyway(&bounds, entity).filter(|area| is_ordered && !area.is_empty());
        let area = area.ok_or(StreamError::BadObserver(entity))?;
        let near =
            grid.around(area, f64::from(margin) + f64::from(hysteresis), Observer::MAX_CELLS);
        for (cell, distance) in near.ok_or(StreamError::TooManyCells(entity))? {
            want(cell, observer.zone_at(distance, cells.status(cell).wanted), distance);
        }
    }
    world.read_storage::<CellPin>().join().for_each(|&CellPin(cell, zone)| want(cell, zone, 0.0));
    Ok(wants)
}
