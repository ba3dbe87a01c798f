//! Events that are read in the frame that sends them.

use bench_kit::{
    Routine,
    kernels::{Payload, tally},
    work::Sending,
};
use turnstile_ecs::{SameFrameReader, prelude::*};

use crate::own_api::{
    events::sender,
    frame::{repeated, scheduled},
};

pub fn same_frame(sending: Sending) -> Routine {
    let read = |reader: SameFrameReader<Payload>| tally(reader.iter());
    repeated(World::new(), scheduled((sender(sending), read).chain()))
}
