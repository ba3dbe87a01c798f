//! One client's inputs, from their arrival until their ticks have passed.

use std::collections::BTreeMap;

use turnstile_ecs::World;

use crate::{
    components::ClientId,
    limits::{INPUTS_PER_PACKET, MAX_GUESSES, MAX_INPUT_BYTES, MAX_LEAD},
    past::Lag,
    reason::Reason,
    wire::{Reader, widen},
};

/// Finds a client's last input in the world's `Inputs`, and puts a guess in its place.
pub(super) type Guess = Box<dyn FnMut(&World, ClientId) + Send + Sync>;

/// The input to use for a tick.
pub(super) struct Input<'a> {
    pub bytes: &'a [u8],
    pub lag: Lag,
    /// If so, this is the newest of an earlier tick.
    pub is_late: bool,
    /// Whether it is the same as the one before it, as when a key is held.
    pub is_held: bool,
}

#[derive(Default)]
pub(super) struct InputQueue {
    by_tick: BTreeMap<u64, (Lag, Vec<u8>)>,
    /// The newest input's tick, and the server's when it came.
    pub newest: Option<(u64, u64)>,
}

impl InputQueue {
    /// They come newest first.
    pub fn read(&mut self, reader: &mut Reader<'_>, now: u64) -> Result<(), Reason> {
        let newest = widen(reader.tick()?, now);
        for tick in (0..=newest).rev().take(reader.at_most(INPUTS_PER_PACKET)?) {
            let (lag, bytes) = (Lag::read(reader)?, reader.bytes(MAX_INPUT_BYTES)?);
            if (now - MAX_GUESSES..=now + MAX_LEAD).contains(&tick) {
                self.by_tick.entry(tick).or_insert_with(|| (lag, bytes.to_vec()));
            }
        }
        if newest <= now + MAX_LEAD && self.newest.is_none_or(|(known, _)| known < newest) {
            self.newest = Some((newest, now));
        }
        Ok(())
    }

    pub fn at(&mut self, now: u64) -> Option<Input<'_>> {
        // One more is kept, to tell whether the oldest was held.
        while let Some(old) =
            self.by_tick.first_entry().filter(|it| it.key() + MAX_GUESSES + 1 < now)
        {
            old.remove();
        }
        let (&tick, (lag, bytes)) = self.by_tick.range(now - MAX_GUESSES..=now).next_back()?;
        let is_held = self.by_tick.get(&(tick - 1)).is_some_and(|before| before.1 == *bytes);
        Some(Input { bytes, lag: *lag, is_late: tick < now, is_held })
    }
}
