//! What a frame reads from outside the simulation, and so has to be given again in a replay.

use std::fmt;

use shred::World;

#[cfg(feature = "save")]
use crate::save::portable::{Value, ValueError};
use crate::world::WorldOps;

type Give = Box<dyn Fn(&mut World) + Send + Sync>;

/// Says how to copy something that frames read and snapshots leave out, such as what a network has delivered.
///
/// [Attach](crate::storage::Declaration::attach) it to the declaration of the type that holds that. A tool that
/// replays frames in another world, as the inspector does, then finds it through [`FrameInputs`]. It costs nothing
/// until then.
///
/// ```
/// use turnstile_ecs::{prelude::*, snapshot::{FrameInput, FrameInputs}};
///
/// struct Throttle(u32);
///
/// let mut world = World::new();
/// world.insert(Throttle(3));
/// let input = FrameInput::new(|world| {
///     let throttle = world.fetch::<Throttle>().0;
///     move |copy: &mut World| copy.insert(Throttle(throttle))
/// });
/// world.declare_resource::<Throttle>(|it| it.outside_simulation().attach(input));
///
/// let (inputs, mut copy) = (FrameInputs::of(&world), World::new());
/// inputs.give_to(&mut copy);
/// assert_eq!(copy.fetch::<Throttle>().0, 3);
/// ```
pub struct FrameInput(Box<dyn Fn(&World) -> Give + Send + Sync>);

impl FrameInput {
    /// `take` is called before a frame. It returns a function that gives another world the same input.
    pub fn new<G: Fn(&mut World) + Send + Sync + 'static>(
        take: impl Fn(&World) -> G + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(move |world| Box::new(take(world))))
    }
}

/// Says how to write an input down, so that a recording can hold it. A [`FrameInput`] lives only in memory.
///
/// [Attach](crate::storage::Declaration::attach) it to the declaration of a type that has a stable name. The
/// inspector then keeps the input of each frame under that name.
#[cfg(feature = "save")]
#[derive(Clone, Copy, Debug)]
pub struct RecordedInput {
    /// Reads the input before a frame, if the world has one.
    pub take: fn(&World) -> Option<Value>,
    /// Gives what `take` has read to a world that replays the frame, perhaps in another process.
    pub give: fn(&mut World, &Value) -> Result<(), ValueError>,
}

/// Every [`FrameInput`] of a world, as it was before one frame.
#[derive(Default)]
pub struct FrameInputs(Vec<Give>);

impl FrameInputs {
    /// Takes them. Call it just before the frame, beside [`Snapshot::take`](super::Snapshot::take).
    pub fn of(world: &World) -> Self {
        Self(world.attached::<FrameInput>().map(|(_, input)| input.0(world)).collect())
    }

    /// Gives them to another world, into which that snapshot has just been restored.
    pub fn give_to(&self, copy: &mut World) {
        self.0.iter().for_each(|give| give(copy));
    }
}

impl fmt::Debug for FrameInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FrameInput").finish_non_exhaustive()
    }
}

impl fmt::Debug for FrameInputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FrameInputs").field("count", &self.0.len()).finish()
    }
}
