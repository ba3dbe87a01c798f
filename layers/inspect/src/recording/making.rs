//! Turns frames of the history into a recording, which the twin plays as it is made.

use std::{ops::RangeBounds, sync::Arc};

use turnstile_ecs::{
    prelude::*,
    snapshot::{Change, Item},
};

use super::{Contents, RecordedFrame, Recording, RecordingError, player::load};
use crate::{
    fault::{Code, Outcome},
    history::Frame,
    inputs::Inputs,
    service::Service,
    twin::Twin,
};

impl Recording {
    /// Of the latest frames in that range that all have a snapshot.
    pub(crate) fn of_history(service: &Service, range: impl RangeBounds<u64>) -> Outcome<Self> {
        let history = service.history.lock();
        history.get(None)?;
        let chosen = history.frames().rev().filter(|it| range.contains(&it.number));
        let held = chosen.skip_while(|it| it.after.is_none()).take_while(|it| it.after.is_some());
        let mut frames = Vec::from_iter(held.cloned());
        drop(history);
        frames.reverse();
        service.in_twin(move |twin| record(twin, &frames))
    }
}

fn record(twin: &mut Twin, frames: &[Arc<Frame>]) -> Outcome<Recording> {
    let origin = frames
        .first()
        .ok_or_else(|| Code::NoPast.because("the history has none of those frames"))?;
    // Whoever plays the recording lacks the inputs that replays have left here.
    twin.forget_game();
    let checksums = frames.iter().map(|frame| Ok(twin.go_to(frame.end()?)?.checksum()));
    let checksums = checksums.collect::<Outcome<Vec<u64>>>()?;

    let mut saver = Saver::default();
    let save = saver.save(twin, origin.end()?, &origin.inputs)?;
    load(twin.game(), &save)?;
    let mut contents =
        Contents { origin: origin.number, save, checksum: checksums[0], frames: Vec::new() };
    let mut bytes = size_of_encoded(&contents)?;
    for (pair, &checksum) in frames.windows(2).zip(&checksums[1..]) {
        let recorded = record_frame(twin, &mut saver, pair[0].end()?, &pair[1], checksum)?;
        bytes += size_of_encoded(&recorded)?;
        if bytes > Recording::MAX_BYTES - HEADROOM {
            return Err(RecordingError::TooLarge.into());
        }
        contents.frames.push(recorded);
    }
    Ok(Recording(contents))
}

/// For the head and the tail of the file.
const HEADROOM: usize = 64;

fn size_of_encoded(part: &impl serde::Serialize) -> Outcome<usize> {
    let size = postcard::serialize_with_flavor(part, postcard::ser_flavors::Size::default());
    size.map_err(|error| Code::Refused.because(error))
}

/// Takes the smallest of three forms that gives the frame's outcome. The twin has played the frames
/// before it, and has played this one too afterwards.
fn record_frame(
    twin: &mut Twin,
    saver: &mut Saver,
    previous: &Snapshot,
    frame: &Frame,
    checksum: u64,
) -> Outcome<RecordedFrame> {
    let plays = |twin: &mut Twin, it: &RecordedFrame| {
        it.prepare(twin.game()).and_then(|()| it.run(twin.game())).unwrap_or(false)
    };
    let mut recorded =
        RecordedFrame { inputs: frame.inputs.clone(), checksum, ..RecordedFrame::default() };
    if let Some(before) = &frame.before {
        if let Some(inputs) =
            with_outside_changes(frame.inputs.clone(), [previous, before], twin.game().world())
        {
            let plain = RecordedFrame { inputs, checksum, ..RecordedFrame::default() };
            if plays(twin, &plain) {
                return Ok(plain);
            }
        }
        recorded.start = Some(saver.save(twin, before, &frame.inputs)?);
        if plays(twin, &recorded) {
            return Ok(recorded);
        }
    }
    recorded.end = Some(saver.save(twin, frame.end()?, &frame.inputs)?);
    recorded.prepare(twin.game())?;
    match recorded.run(twin.game())? {
        true => Ok(recorded),
        false => Err(Code::Refused.because(format!(
            "a save of frame {} loads with another checksum. Look for a type whose serde does not give \
             back what it was given",
            frame.number
        ))),
    }
}

/// Makes the saves of one recording, in their order.
#[derive(Default)]
struct Saver {
    #[cfg(feature = "scene")]
    cells: turnstile_scene::CellPacker,
}

impl Saver {
    fn save(&mut self, twin: &mut Twin, state: &Snapshot, inputs: &Inputs) -> Outcome<Vec<u8>> {
        inputs.give_to(twin.go_to(state)?)?;
        let (world, schedules) = twin.game().simulation();
        #[cfg_attr(not(feature = "scene"), expect(unused_mut))]
        let mut save = Save::of(world, schedules).map_err(|error| Code::Refused.because(error))?;
        #[cfg(feature = "scene")]
        self.cells.pack(&mut save).map_err(|error| Code::Refused.because(error))?;
        save.to_bytes().map_err(|error| Code::Refused.because(error))
    }
}

/// Adds what the main loop did between two frames, unless that was more than inputs can express.
fn with_outside_changes(
    mut inputs: Inputs,
    [previous, before]: [&Snapshot; 2],
    world: &World,
) -> Option<Inputs> {
    for difference in previous.diff(before) {
        match (difference.item, difference.change) {
            (Item::Resource { name }, Change::Changed) => {
                inputs
                    .resources
                    .push((name.to_string().into(), before.resource_by_name(&name).ok()??));
            }
            // It has no serde, so no save holds it either.
            (_, Change::MaybeChanged) => {}
            _ => return None,
        }
    }
    inputs.events = Inputs::events_between(world, [previous, before])?;
    Some(inputs)
}
