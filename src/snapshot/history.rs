//! The latest snapshots, for rollback and for undo.

use std::collections::VecDeque;

use shred::World;

use super::{Snapshot, SnapshotError};
use crate::schedule::Schedule;

/// A ring of one world's latest [`Snapshot`]s, which share what did not change.
///
/// Record after each frame for rollback, or after each edit for undo. The *current* snapshot is the
/// one that was last recorded or restored.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component, Clone)] #[turnstile(rewound)] struct Wall;
/// let (mut world, mut history) = (World::new(), History::new(100));
/// history.record(&mut world, [])?;
/// let wall = world.spawn(Wall);
/// history.record(&mut world, [])?;
///
/// history.undo(1, &mut world, [])?;
/// assert!(!world.is_alive(wall));
/// history.redo(1, &mut world, [])?;
/// assert!(world.is_alive(wall));
/// # Ok::<(), turnstile_ecs::snapshot::SnapshotError>(())
/// ```
#[derive(Clone, Debug)]
pub struct History {
    /// Oldest first.
    snapshots: VecDeque<Snapshot>,
    current: usize,
    steps: usize,
}

impl History {
    /// An empty one that can go back as many as `steps`.
    pub fn new(steps: usize) -> Self {
        Self { snapshots: VecDeque::new(), current: 0, steps }
    }

    /// Takes a snapshot, which becomes the current one. What had been undone is forgotten.
    pub fn record<'s>(
        &mut self,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<(), SnapshotError> {
        let snapshot = Snapshot::take(world, schedules)?;
        self.snapshots.truncate(self.current + 1);
        self.snapshots.push_back(snapshot);
        self.snapshots.drain(..(self.snapshots.len() - 1).saturating_sub(self.steps));
        self.current = self.snapshots.len() - 1;
        Ok(())
    }

    /// Restores the snapshot `steps` before the current one, or else the oldest, and returns how many
    /// steps that was. With 0 it only drops the changes that were not recorded.
    ///
    /// ```rust
    /// use turnstile_ecs::{History, prelude::*};
    ///
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Position(i32);
    ///
    /// #[derive(Default)]
    /// struct Input(i32);
    ///
    /// fn walk(input: Read<Input>, mut positions: WriteStorage<Position>) {
    ///     (&mut positions).join().for_each(|position| position.0 += input.0);
    /// }
    ///
    /// let mut schedule = Schedule::builder().add(Stage::Update, walk).build()?;
    /// let (mut world, mut history) = (World::new(), History::new(60));
    /// let hero = world.spawn(Position(0));
    ///
    /// history.record(&mut world, [&mut schedule])?;
    /// for guess in [1, 1, 1] {
    ///     world.insert(Input(guess));
    ///     schedule.run(&mut world)?;
    ///     history.record(&mut world, [&mut schedule])?;
    /// }
    ///
    /// // The last two guesses were wrong.
    /// history.undo(2, &mut world, [&mut schedule])?;
    /// for input in [-5, 0] {
    ///     world.insert(Input(input));
    ///     schedule.run(&mut world)?;
    ///     history.record(&mut world, [&mut schedule])?;
    /// }
    /// assert_eq!(world.read_storage::<Position>().get(hero).unwrap().0, -4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn undo<'s>(
        &mut self,
        steps: usize,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<usize, SnapshotError> {
        self.go_to(self.current.saturating_sub(steps), world, schedules)
    }

    /// Restores the snapshot `steps` after the current one, or else the newest, and returns how many
    /// steps that was. If nothing has been undone, it does nothing.
    pub fn redo<'s>(
        &mut self,
        steps: usize,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<usize, SnapshotError> {
        match steps.min(self.redoable()) {
            0 => Ok(0),
            steps => self.go_to(self.current + steps, world, schedules),
        }
    }

    fn go_to<'s>(
        &mut self,
        position: usize,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<usize, SnapshotError> {
        let Some(snapshot) = self.snapshots.get(position) else { return Ok(0) };
        snapshot.restore(world, schedules)?;
        Ok(std::mem::replace(&mut self.current, position).abs_diff(position))
    }

    /// The snapshot `steps` before the current one.
    pub fn get(&self, steps: usize) -> Option<&Snapshot> {
        self.snapshots.get(self.current.checked_sub(steps)?)
    }

    /// How many steps can be undone.
    pub fn undoable(&self) -> usize {
        self.current
    }

    /// How many steps can be redone.
    pub fn redoable(&self) -> usize {
        self.snapshots.len().saturating_sub(self.current + 1)
    }
}
