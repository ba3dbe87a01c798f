//! The traits that a subsystem implements.

use std::{any::Any, error::Error};

use turnstile_ecs::World;

use super::generated::Method;
use crate::phase::{Boundary, Harvest, SimulateA, SimulateB, Witness, WorldView};

/// What a hook returns. An error does not stop the frame.
pub type HookResult = Result<(), Box<dyn Error + Send + Sync>>;

/// A part of an engine that lives beside the world, such as audio or streaming. It implements only the
/// hooks that it needs. Each runs once in a frame, after its phase's schedule, on the calling thread.
///
/// No snapshot reaches its fields. Keep what the simulation depends on in the world.
///
/// ```
/// use turnstile_ecs::{Value, prelude::*};
/// use turnstile_scene::{Boundary, Driver, HookResult, Scene, Subsystem, Witness, methods};
///
/// #[derive(Default)]
/// struct Reaper {
///     marked: Vec<Entity>,
/// }
///
/// impl Subsystem for Reaper {
///     fn name(&self) -> &'static str {
///         "reaper"
///     }
///
///     fn boundary(&mut self, world: &mut World, _: Witness<Boundary>) -> HookResult {
///         Ok(world.delete_entity(self.marked.pop().ok_or("nothing is marked")?)?)
///     }
/// }
///
/// #[methods]
/// impl Reaper {
///     #[method]
///     fn mark(&mut self, world: &World, victim: Entity) -> Result<usize, &'static str> {
///         world.is_alive(victim).then(|| self.marked.push(victim)).ok_or("it is dead already")?;
///         Ok(self.marked.len())
///     }
/// }
///
/// let mut scene = Scene::new(World::new(), Driver::builder().build()?);
/// scene.subsystems.register(Reaper::default())?;
/// let orc = scene.world.spawn(());
///
/// assert_eq!(scene.call("reaper", "mark", &[orc.into()])?, Value::from(1));
/// scene.step()?;
/// assert!(!scene.world.is_alive(orc));
///
/// assert_eq!(
///     scene.call("reaper", "mrak", &[]).unwrap_err().to_string(),
///     "subsystem `reaper` has no method `mrak`. It has `reaper.mark(victim)`"
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a subsystem",
    note = "add `impl Subsystem for {Self}`, with its `name` and the hooks that it needs"
)]
#[expect(unused_variables, reason = "the names are for the reader")]
pub trait Subsystem: Methods + Any + Send {
    /// What orders, calls and errors know it by. It is asked once, on registration.
    fn name(&self) -> &'static str;

    /// The hook for gameplay.
    fn simulate_a(&mut self, world: &mut World, phase: Witness<'_, SimulateA>) -> HookResult {
        Ok(())
    }

    /// The hook for writing physics back.
    fn simulate_b(&mut self, world: &mut World, phase: Witness<'_, SimulateB>) -> HookResult {
        Ok(())
    }

    /// The hook for reading the frame's result.
    fn harvest(&mut self, view: &mut WorldView<'_>, phase: Witness<'_, Harvest>) -> HookResult {
        Ok(())
    }

    /// The hook for retiring, compacting and syncing.
    fn boundary(&mut self, world: &mut World, phase: Witness<'_, Boundary>) -> HookResult {
        Ok(())
    }
}

/// The methods of a [`Subsystem`] that can be called by name. [`#[methods]`](crate::methods) implements
/// it, and an empty `impl` says that there are none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say which of its methods can be called by name",
    note = "put `#[methods]` on an `impl {Self}` block, and `#[method]` on each of them",
    note = "if there are none, add `impl Methods for {Self} {{}}`"
)]
pub trait Methods {
    #[doc(hidden)]
    fn list_methods(_list: &mut Vec<Method>)
    where
        Self: Sized,
    {
    }
}
