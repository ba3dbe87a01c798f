//! The game as a guest runs it: a mirror of what is near its hero, in which that hero is predicted.

use turnstile_ecs::prelude::*;
use turnstile_net::{Client, ClientConfig, ClientTransport, Status};

use crate::{
    Outcome,
    rules::{self, controls::Controls},
};

pub struct Guest {
    pub world: World,
    pub client: Client,
    rules: Schedule,
}

impl Guest {
    pub fn new() -> Outcome<Self> {
        let mut world = World::new();
        let client = Client::new(&mut world, ClientConfig::default());
        Ok(Self { world, client, rules: Schedule::builder().add_plugin(rules::predicted).build()? })
    }

    /// Fails once the connection is over, and says why.
    pub fn tick(
        &mut self,
        transport: &mut dyn ClientTransport,
        controls: impl FnMut(&World) -> Controls,
    ) -> Outcome {
        self.client.play(&mut self.world, transport, controls, &mut self.rules)?;
        match self.client.status() {
            Status::Ended(reason) => Err(reason.clone().into()),
            _ => Ok(()),
        }
    }
}
