//! What the server and the client share.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_gpu::Mirrored;
use turnstile_net::{Inputs, Owner, input, replicated};
use turnstile_scene::Bounds;

#[derive(Component, Mirrored, Clone, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Fish {
    #[gpu]
    pub grams: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Catch(pub u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Landed(pub u32);

#[derive(Serialize, Deserialize)]
pub struct Helm {
    pub throttle: i8,
    pub is_net_down: bool,
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.register::<Fish>();
    world.register::<Catch>();
    world.declare::<Bounds>(replicated);
    world.declare_relation::<ChildOf>(replicated);
    world.declare_resource::<Landed>(|it| replicated(it.saved("Landed")));
    world.declare_event::<Helm>(|it| input(it.stable_name("Helm")));
    world
}

pub fn sail(
    helms: Read<Inputs<Helm>>,
    owners: ReadStorage<Owner>,
    mut bounds: WriteStorage<Bounds>,
) {
    for (owner, hull) in (&owners, &mut bounds).join() {
        let throttle = helms.get(owner.0).map_or(0, |helm| helm.throttle.signum());
        *hull = hull.translated([2.0 * f32::from(throttle), 0.0, 0.0]);
    }
}

pub fn boat_position(world: &World) -> Option<f32> {
    let (owners, bounds) = (world.read_storage::<Owner>(), world.read_storage::<Bounds>());
    (&owners, &bounds).join().next().map(|(_, hull)| hull.centre().x)
}
