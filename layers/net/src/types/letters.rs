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
    outbox::{Answered, Asked, Call, CallError, CallId, Peer, Received, declare_arrivals, deliver},
    reason::Reason,
    wire::{MapHandle, Reader, copy, put_value},
};

type Encode = fn(&mut dyn Any, MapHandle<'_>, &mut Vec<u8>) -> Result<(), ValueError>;
pub(super) type Translate = fn(&[u8], MapHandle<'_>, &mut Vec<u8>) -> bool;
type EachLog = fn(&mut World, &mut dyn FnMut(&mut dyn Log));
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

/// A log of what has arrived, with its type erased.
pub(crate) trait Log {
    fn age(&mut self);
    fn set_paused(&mut self, is_paused: bool);
    fn reading_progress(&self) -> u64;
}

impl<E: Event> Log for Events<E> {
    fn age(&mut self) {
        Events::age(self);
    }

    fn set_paused(&mut self, is_paused: bool) {
        Events::set_paused(self, is_paused);
    }

    fn reading_progress(&self) -> u64 {
        Events::reading_progress(self)
    }
}

fn visit_log<E: Event>(world: &mut World, visit: &mut dyn FnMut(&mut dyn Log)) {
    world.get_mut::<Events<E>>().into_iter().for_each(|log| visit(log));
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
    pub each_log: EachLog,
    pub encode: Encode,
    pub translate: Translate,
    pub deliver: Deliver,
    /// Only a call has them.
    pub reply: Option<ReplyOps>,
}

impl LetterOps {
    pub(super) fn of_event<E: Event + Portable>() -> Self {
        Self {
            set_up: |world| {
                declare_arrivals(world, |it: &Received<E>| {
                    Some(Received { event: copy(&it.event)?, ..*it })
                });
            },
            each_log: visit_log::<Received<E>>,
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
                declare_arrivals(world, |it: &Asked<C>| {
                    Some(Asked { request: copy(&it.request)?, ..*it })
                });
                declare_arrivals(world, |it: &Answered<C>| {
                    let reply = match &it.reply {
                        Ok(reply) => Ok(copy(reply)?),
                        Err(error) => Err(*error),
                    };
                    Some(Answered { reply, ..*it })
                });
            },
            each_log: |world, visit| {
                visit_log::<Asked<C>>(world, visit);
                visit_log::<Answered<C>>(world, visit);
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
