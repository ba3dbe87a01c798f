//! An account of who has drawn and who is in a turn, kept apart from the queues that it checks.

use std::sync::Mutex;

use super::pause;

/// The data that a ticket covers, with one bit for each resource.
#[derive(Clone, Copy, Debug)]
pub(super) struct Needs {
    reads: u8,
    writes: u8,
}

pub(super) const LEFT: u8 = 1;
pub(super) const RIGHT: u8 = 2;
pub(super) const SUM: u8 = 4;

impl Needs {
    pub(super) const EVERYTHING: Self = Self::new(0, !0);

    pub(super) const fn new(reads: u8, writes: u8) -> Self {
        Self { reads, writes }
    }

    fn conflicts_with(self, other: Self) -> bool {
        self.writes & (other.reads | other.writes) != 0 || self.reads & other.writes != 0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It may or may not have a place in the queues.
    Unsure,
    InLine,
    InTurn,
    Gone,
}

/// Its lock is std's, so that keeping the account never lets another thread in.
#[derive(Default)]
pub(super) struct Ledger(Mutex<Vec<(Needs, State)>>);

/// One ticket's line in the ledger. Drop it just before the ticket.
pub(super) struct Record<'a> {
    ledger: &'a Ledger,
    line: usize,
    /// The conflicting tickets that were in line before this one's draw began.
    ahead: Vec<usize>,
}

impl Ledger {
    /// Records the ticket that `draw` returns.
    pub(super) fn draw<T>(&self, needs: Needs, draw: impl FnOnce() -> T) -> (Record<'_>, T) {
        let ahead = self.conflicting(needs, State::InLine);
        let record = self.add(needs, ahead);
        let ticket = draw();
        record.set(State::InLine);
        (record, ticket)
    }

    /// Records a system's turn, whose draw is out of sight.
    pub(super) fn turn(&self, needs: Needs) -> Record<'_> {
        let record = self.add(needs, Vec::new());
        record.begin();
        record
    }

    fn add(&self, needs: Needs, ahead: Vec<usize>) -> Record<'_> {
        let mut lines = self.0.lock().unwrap();
        lines.push((needs, State::Unsure));
        Record { ledger: self, line: lines.len() - 1, ahead }
    }

    fn conflicting(&self, needs: Needs, state: State) -> Vec<usize> {
        let lines = self.0.lock().unwrap();
        let conflicts =
            |&line: &usize| lines[line].1 == state && lines[line].0.conflicts_with(needs);
        (0..lines.len()).filter(conflicts).collect()
    }
}

impl Record<'_> {
    /// The ticket is about to be used in a way that may give up its place.
    pub(super) fn may_leave(&self) {
        self.set(State::Unsure);
    }

    /// Checks that the turn may begin, and lets other threads find it under way.
    pub(super) fn begin(&self) {
        let needs = self.ledger.0.lock().unwrap()[self.line].0;
        let beside = self.ledger.conflicting(needs, State::InTurn);
        assert!(beside.is_empty(), "exclusion: {needs:?} began beside a conflicting turn");
        let in_line = self.ledger.conflicting(needs, State::InLine);
        let overtook = self.ahead.iter().any(|line| in_line.contains(line));
        assert!(!overtook, "order: {needs:?} overtook an earlier ticket");
        self.set(State::InTurn);
        pause();
    }

    fn set(&self, state: State) {
        self.ledger.0.lock().unwrap()[self.line].1 = state;
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        self.set(State::Gone);
    }
}
