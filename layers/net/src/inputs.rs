//! The players' inputs for one tick.

use std::collections::BTreeMap;

use turnstile_ecs::{Portable, Value, World, save::ValueError, snapshot::RecordedInput};

use crate::{components::ClientId, wire};

/// The resource that holds the [`input`](crate::input)s for the tick that is being simulated.
///
/// On the server it has every client's, and on a client its own. So one system serves both.
#[derive(Clone, Debug)]
pub struct Inputs<I> {
    pub(crate) tick: u32,
    pub(crate) is_replay: bool,
    pub(crate) by_client: BTreeMap<ClientId, I>,
}

impl<I> Default for Inputs<I> {
    fn default() -> Self {
        Self { tick: 0, is_replay: false, by_client: BTreeMap::new() }
    }
}

impl<I> Inputs<I> {
    /// A client's input. If that is late, it is the server's [guess](crate::Server::guess_inputs), or none.
    pub fn get(&self, client: ClientId) -> Option<&I> {
        self.by_client.get(&client)
    }

    /// Every client's that there is, in the order of the clients' ids.
    pub fn iter(&self) -> impl Iterator<Item = (ClientId, &I)> {
        self.by_client.iter().map(|(&client, input)| (client, input))
    }

    /// The server's tick that is being simulated. It wraps.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// Whether a client has simulated this tick before, so that a sound should not play again.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }
}

impl<I: Portable + Send + Sync + 'static> Inputs<I> {
    /// Recordings hold this form: the tick, `is_replay`, and then each client's id and input.
    pub(crate) const RECORDED: RecordedInput = RecordedInput {
        take: |world| world.try_fetch::<Self>()?.to_value().ok(),
        give: |world, value| Self::from_value(value).map(|inputs| world.insert(inputs)),
    };

    fn to_value(&self) -> Result<Value, ValueError> {
        let mut parts = vec![Value::of(&self.tick)?, Value::of(&self.is_replay)?];
        for (client, input) in self.iter() {
            parts.extend([Value::of(&client.0)?, Value::of(input)?]);
        }
        Ok(Value::List(parts))
    }

    fn from_value(value: &Value) -> Result<Self, ValueError> {
        let (tick, is_replay) = (value.get("0")?.to()?, value.get("1")?.to()?);
        let pairs = value.as_list().unwrap_or_default().chunks_exact(2).skip(1);
        let by_client = pairs.map(|it| Ok((ClientId(it[0].to()?), it[1].to()?)));
        Ok(Self { tick, is_replay, by_client: by_client.collect::<Result<_, ValueError>>()? })
    }

    /// Keeps a tick's inputs for a replay in another world.
    pub(crate) fn copy(world: &World) -> impl Fn(&mut World) + use<I> {
        let kept = world.fetch::<Self>().duplicate();
        move |copy| copy.insert(kept.duplicate())
    }

    fn duplicate(&self) -> Self {
        let by_client =
            self.iter().filter_map(|(client, input)| Some((client, wire::copy(input)?)));
        Self { by_client: by_client.collect(), ..*self }
    }
}
