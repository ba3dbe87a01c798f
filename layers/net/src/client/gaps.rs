//! The ticks from which a packet is missing. That the server has said nothing of those proves nothing, until it
//! has had time to send their records again.

use std::collections::VecDeque;

/// By how many ticks the server's patience may differ from the client's.
const SLACK: u64 = 4;
/// How often records may be lost before they are no longer waited for.
const ATTEMPTS: u64 = 3;

/// Packets are missing between one of tick `before` and one of tick `after`.
struct Gap {
    before: u64,
    after: u64,
    /// The tick by which their records should have come again.
    deadline: u64,
}

#[derive(Default)]
pub(super) struct Gaps {
    /// Oldest first.
    open: VecDeque<Gap>,
    newest: u64,
}

impl Gaps {
    /// Notes a packet's tick, and whether any before it were skipped. `patience` is how long the server waits
    /// before it takes a packet as lost.
    pub fn note(&mut self, tick: u64, has_skipped: bool, patience: u64) {
        let (before, after) = (self.newest, self.newest.max(tick));
        self.newest = after;
        if has_skipped && before != 0 {
            let deadline = after + patience + SLACK;
            // What is missing now may be the second attempt.
            for gap in &mut self.open {
                if gap.before + patience <= after + SLACK && before < gap.deadline {
                    gap.deadline = deadline.min(gap.after + ATTEMPTS * (patience + SLACK));
                }
            }
            if self.open.back().is_none_or(|it| (it.before, it.after) != (before, after)) {
                self.open.push_back(Gap { before, after, deadline });
            }
        }
        self.open.retain(|it| after < it.deadline);
    }

    /// The newest tick up to which nothing is missing.
    pub fn complete(&self) -> u64 {
        self.open.front().map_or(self.newest, |it| it.before)
    }

    /// Whether a packet of this tick may be missing.
    pub fn covers(&self, tick: u64) -> bool {
        self.open.iter().any(|it| (it.before..=it.after).contains(&tick))
    }
}
