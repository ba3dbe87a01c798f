//! The latest frames, within a limit on their number and on their memory.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use turnstile_ecs::{
    Snapshot,
    schedule::{Profile, SystemProfile, SystemRun},
    snapshot::FrameInputs,
};

use crate::{
    fault::{Code, Outcome},
    inputs::Inputs,
};

/// What is kept of one frame. The first of all is frame 1, and "frame 0" is the world before it.
#[derive(Default)]
pub(crate) struct Frame {
    pub(crate) number: u64,
    pub(crate) is_origin: bool,
    /// With whatever the main loop did after the frame before. Without it, there is no replay.
    pub(crate) before: Option<Snapshot>,
    pub(crate) after: Option<Snapshot>,
    pub(crate) inputs: Inputs,
    /// Those that live only in memory, such as what each player saw.
    pub(crate) declared_inputs: FrameInputs,
    /// The world as the inspector left it, if that changed it just before this frame.
    pub(crate) edited: Option<Snapshot>,
    /// A frame that did not run here has none.
    pub(crate) took: Option<Duration>,
    pub(crate) profiles: Vec<Profile>,
}

impl Frame {
    /// Only the state that a history begins with.
    pub(crate) fn origin(number: u64, state: Snapshot) -> Self {
        Self { number, is_origin: true, after: Some(state), ..Self::default() }
    }

    pub(crate) fn end(&self) -> Outcome<&Snapshot> {
        self.after.as_ref().ok_or_else(|| {
            Code::NoPast.because(format!("the history has no snapshot of frame {}", self.number))
        })
    }

    pub(crate) fn start(&self) -> Outcome<&Snapshot> {
        self.before.as_ref().ok_or_else(|| {
            let number = self.number;
            Code::NoPast.because(match self.after {
                _ if self.is_origin => format!(
                    "the history begins at the end of frame {number}, so only later frames can be replayed"
                ),
                Some(_) => format!(
                    "frame {number} cannot be replayed, since it began with work waiting that no snapshot \
                     holds, such as a lazy update. Call `world.maintain()` before `Inspector::run`"
                ),
                None => format!("the history does not have the start of frame {number}"),
            })
        })
    }

    fn own_bytes(&self) -> usize {
        let of_system = |it: &SystemProfile| {
            size_of_val(it) + it.name.len() + it.turns.len() * size_of::<SystemRun>()
        };
        let systems = self.profiles.iter().flat_map(|profile| &profile.systems);
        size_of::<Self>() + systems.map(of_system).sum::<usize>()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) frames: usize,
    pub(crate) bytes: usize,
}

impl Limits {
    const USUAL_FRAMES: usize = 600;
}

impl Default for Limits {
    fn default() -> Self {
        Self { frames: Self::USUAL_FRAMES, bytes: 512 << 20 }
    }
}

#[derive(Default)]
pub(crate) struct History {
    pub(crate) limits: Limits,
    /// Why no snapshots are taken, if none are.
    pub(crate) note: Option<String>,
    /// Each with the bytes that it takes to go back from it to the one before.
    frames: VecDeque<(Arc<Frame>, usize)>,
    /// The sum of those.
    steps_bytes: usize,
    estimate: Estimate,
}

/// The figures that take too long to work out in every frame.
#[derive(Default)]
struct Estimate {
    /// The whole of the latest snapshot.
    latest: usize,
    /// What the values of one step own on the heap.
    owned: usize,
    frames_left: usize,
}

impl History {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.steps_bytes + self.estimate.latest
    }

    /// Returns the frames that made room, to be dropped outside the lock.
    #[must_use]
    pub(crate) fn push(&mut self, frame: Frame) -> Vec<Arc<Frame>> {
        let bytes = self.weigh(&frame);
        self.steps_bytes += bytes;
        self.frames.push_back((Arc::new(frame), bytes));
        // Without snapshots, the frames' times are still kept.
        let most = if self.limits.frames == 0 { Limits::USUAL_FRAMES } else { self.limits.frames };
        let mut dropped = Vec::new();
        while self.frames.len() - 1 > most
            || self.frames.len() > 2 && self.bytes() > self.limits.bytes
        {
            dropped.extend(self.frames.pop_front().map(|(frame, bytes)| {
                self.steps_bytes -= bytes;
                frame
            }));
        }
        dropped
    }

    fn weigh(&mut self, frame: &Frame) -> usize {
        let previous = self.frames.back().and_then(|(it, _)| it.after.as_ref());
        let states = Vec::from_iter(previous.into_iter().chain(&frame.before).chain(&frame.after));
        let steps = |weigh: fn(&Snapshot, Option<&Snapshot>) -> usize| -> usize {
            states.windows(2).map(|pair| weigh(pair[0], Some(pair[1]))).sum()
        };
        let shallow = steps(Snapshot::bytes_beyond);
        // A frame that replaces much of the world may also have made it much larger.
        let is_due = self.estimate.frames_left == 0 || shallow > 2 * self.estimate.latest;
        if is_due && let Some(latest) = &frame.after {
            let owned = steps(Snapshot::deep_bytes_beyond) - shallow;
            // The more the values own, the longer it takes to find out.
            let frames_left = if states.len() < 2 { 0 } else { (owned >> 12).clamp(16, 1024) };
            self.estimate = Estimate { latest: latest.deep_bytes_beyond(None), owned, frames_left };
        }
        self.estimate.frames_left = self.estimate.frames_left.saturating_sub(1);
        shallow + self.estimate.owned + frame.own_bytes()
    }

    /// Forgets the frames after this one.
    pub(crate) fn end_at(&mut self, number: u64) {
        let kept = self.frames.partition_point(|(it, _)| it.number <= number);
        self.steps_bytes -= self.frames.drain(kept..).map(|(_, bytes)| bytes).sum::<usize>();
    }

    pub(crate) fn frames(&self) -> impl DoubleEndedIterator<Item = &Arc<Frame>> {
        self.frames.iter().map(|(frame, _)| frame)
    }

    /// The first and the last frame that can be looked at.
    pub(crate) fn reach(&self) -> Option<[u64; 2]> {
        let held = || self.frames().filter(|it| it.after.is_some());
        Some([held().next()?.number, held().next_back()?.number])
    }

    pub(crate) fn find(&self, number: u64) -> Option<Arc<Frame>> {
        let position = self.frames.binary_search_by_key(&number, |(it, _)| it.number).ok()?;
        Some(self.frames[position].0.clone())
    }

    /// A frame that can be looked at: this one, or else the latest.
    pub(crate) fn get(&self, number: Option<u64>) -> Outcome<Arc<Frame>> {
        let Some([first, last]) = self.reach() else {
            return Err(
                Code::NoPast.because(self.note.as_deref().unwrap_or("no frame has run yet"))
            );
        };
        let number = number.unwrap_or(last);
        self.find(number).ok_or_else(|| {
            Code::NoPast
                .because(format!("the history has frames {first} to {last}, and not {number}"))
        })
    }
}
