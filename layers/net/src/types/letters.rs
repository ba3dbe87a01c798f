//! Events, calls and inputs, with their types erased.

use std::any::Any;

use turnstile_ecs::{
    Portable, World,
    event::{Event, Events},
    save::ValueError,
    snapshot::FrameInput,
    world::WorldOps,
};

use super::column::translate;
use crate::{
    components::ClientId,
    inputs::Inputs,
    outbox::{Answered, Asked, Call, CallError, CallId, Peer, Received, deliver},
    reason::Reason,
    wire::{MapHandle, Reader, put_value},
};

type Encode = fn(&mut dyn Any, MapHandle<'_>, &mut Vec<u8>) -> Result<(), ValueError>;
pub(super) type Translate = fn(&[u8], MapHandle<'_>, &mut Vec<u8>) -> bool;
/// The number is the tick at which the sender's connection began.
type Deliver =
    fn(&mut World, Peer, (CallId, u64), &mut Reader<'_>, MapHandle<'_>) -> Result<(), Reason>;

fn encode<T: Portable + Any>(
    value: &mut dyn Any,
    map: MapHandle<'_>,
    out: &mut Vec<u8>,
) -> Result<(), ValueError> {
    let value: &mut T = value.downcast_mut().expect("operations are found by type");
    value.map_portable(map);
    put_value(out, value)
}

fn age<E: Event>(world: &mut World) {
    world.get_mut().into_iter().for_each(Events::<E>::age);
}

#[derive(Clone, Copy)]
pub(crate) struct ReplyOps {
    pub encode: Encode,
    pub translate: Translate,
    pub deliver: Deliver,
    pub fail: fn(&mut World, Peer, CallId, CallError),
}

#[derive(Clone, Copy)]
pub(crate) struct LetterOps {
    pub set_up: fn(&mut World),
    pub age: fn(&mut World),
    pub encode: Encode,
    pub translate: Translate,
    pub deliver: Deliver,
    /// Only a call has them.
    pub reply: Option<ReplyOps>,
}

impl LetterOps {
    pub(super) fn of_event<E: Event + Portable>() -> Self {
        Self {
            set_up: |world| world.declare_event::<Received<E>>(|it| it.outside_simulation()),
            age: age::<Received<E>>,
            encode: encode::<E>,
            translate: translate::<E>,
            deliver: |world, sender, _, reader, map| {
                reader.mapped::<E>(map).map(|event| deliver(world, Received { sender, event }))
            },
            reply: None,
        }
    }

    pub(super) fn of_call<C: Call>() -> Self {
        let reply = ReplyOps {
            encode: encode::<C::Reply>,
            translate: translate::<C::Reply>,
            deliver: |world, sender, (id, _), reader, map| {
                deliver(world, Answered::<C> { sender, id, reply: Ok(reader.mapped(map)?) });
                Ok(())
            },
            fail: |world, sender, id, error| {
                deliver(world, Answered::<C> { sender, id, reply: Err(error) });
            },
        };
        Self {
            set_up: |world| {
                world.declare_event::<Asked<C>>(|it| it.outside_simulation());
                world.declare_event::<Answered<C>>(|it| it.outside_simulation());
            },
            age: |world| {
                age::<Asked<C>>(world);
                age::<Answered<C>>(world);
            },
            encode: encode::<C>,
            translate: translate::<C>,
            deliver: |world, sender, (id, connection), reader, map| {
                reader
                    .mapped::<C>(map)
                    .map(|request| deliver(world, Asked { sender, request, id, connection }))
            },
            reply: Some(reply),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct InputOps {
    pub set_up: fn(&mut World),
    /// Empties the resource, for a tick that is or is not a replay.
    pub begin: fn(&World, u32, bool),
    pub put: fn(&World, ClientId, &[u8], MapHandle<'_>) -> Result<(), Reason>,
}

impl InputOps {
    pub(super) fn of<I: Event + Portable>() -> Self {
        Self {
            set_up: |world| {
                world.entry().or_insert_with(Inputs::<I>::default);
                let copy = FrameInput::new(Inputs::<I>::copy);
                world.declare_resource::<Inputs<I>>(|it| it.outside_simulation().attach(copy));
            },
            begin: |world, tick, is_replay| {
                *world.fetch_mut() = Inputs::<I> { tick, is_replay, ..Inputs::default() };
            },
            put: |world, client, bytes, map| {
                let input = Reader(bytes).mapped(map)?;
                world.fetch_mut::<Inputs<I>>().by_client.insert(client, input);
                Ok(())
            },
        }
    }
}
