//! Sending and reading events.

use bench_kit::{
    Routine,
    kernels::{Payload, tally},
    work::{EVENTS, Sending},
};
use turnstile_ecs::{SameFrameReader, prelude::*};

use super::frame::{repeated, scheduled};

fn sender(sending: Sending) -> impl FnMut(EventWriter<Payload>) + Send + Sync {
    move |mut writer: EventWriter<Payload>| {
        let hits = (0..EVENTS).map(Payload::new);
        match sending {
            Sending::OneByOne => hits.for_each(|hit| writer.send(hit)),
            Sending::Batch => writer.extend(hits),
        }
    }
}

pub fn next_frame(sending: Sending) -> Routine {
    let read = |reader: EventReader<Payload>| tally(reader.iter());
    // In a chain, as bevy's pair is, so that the two cannot overlap.
    repeated(World::new(), scheduled((sender(sending), read).chain()))
}

pub fn same_frame(sending: Sending) -> Routine {
    let read = |reader: SameFrameReader<Payload>| tally(reader.iter());
    repeated(World::new(), scheduled((sender(sending), read).chain()))
}
