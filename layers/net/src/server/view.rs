//! What one client has been told, and what it is still owed.
//!
//! # The protocol
//!
//! State travels as [records](crate::wire::record), which may be lost, repeated or reordered. For each
//! row that a client sees, the server keeps a *baseline*: the tick of the newest record that the client
//! has acknowledged. A record of tick `t` has the value at `t` of every type that has changed since the
//! baseline. A row that enters or leaves the view, or whose meaning for this client changes, is *reset*:
//! until a record from after the reset is acknowledged, each record is whole, or says that the row is
//! gone. The client applies a record in one step, and only if it is newer than the row's last.
//!
//! *A row is always as the server had it at one tick.* A whole record needs nothing. When a delta of `t`
//! is applied, the client has the row as of some tick `s`. It has acknowledged the baseline `b`, and
//! never goes back, so `b <= s < t`. What differs between `s` and `t` changed after `b`, and is in the
//! record. A reset after `s` would have moved `b` past `s`.
//!
//! A large value may come as a [patch](super::edits) against the baseline, by the same argument.
//!
//! *It converges.* A row is due from a change or a reset until a record is sent, and again when that
//! record's packet is not acknowledged in time, unless a later record is on its way. So its last
//! record is repeated until it arrives.
//!
//! *Nothing leaks.* Records are cut only for visible rows, and a handle to any other row is replaced
//! before it is written. When a row enters or leaves, the rows that name it are reset.

use super::{
    interest::{Audiences, Filter, Hierarchy},
    shadow::Shadow,
};
use crate::{
    components::ClientId,
    rows::{Mask, Row, rows_in, split},
};

#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The baseline, or while the row is reset, the tick of the reset.
    pub since: u64,
    /// The tick of the last record.
    pub sent: u64,
    /// The tick at which it last entered or left.
    entered: u64,
}

#[derive(Clone, Default)]
pub(super) struct Word {
    /// The visible rows, and those that the client may not know to be gone.
    tracked: u64,
    pub reset: u64,
    /// The visible rows that the client is known to have.
    known: u64,
    /// The rows whose last occupant the client had, until it left.
    knew: u64,
    /// One for each tracked row, so a sparse view is small.
    pub slots: Vec<Slot>,
}

impl Word {
    #[inline]
    pub fn position(&self, row: Row) -> usize {
        match self.tracked {
            u64::MAX => row as usize % 64,
            tracked => (tracked & (split(row).1 - 1)).count_ones() as usize,
        }
    }
}

#[derive(Default)]
pub(super) struct View {
    pub words: Vec<Word>,
    pub visible: Mask,
    pub owned: Mask,
    /// Those whose owner-only values the client gets.
    pub trusted: Mask,
    /// Those that are `Predicted`.
    pub marked: Mask,
    /// The row and the type of each value whose handles have come to mean something else in this tick.
    pub reinterpreted: Vec<(Row, usize)>,
    /// Always tracked.
    pub due: Mask,
}

impl View {
    pub fn follow(
        &mut self,
        (shadow, audiences, links): (&Shadow, &Audiences, Hierarchy<'_>),
        (client, filter): (ClientId, &mut Filter),
        now: u64,
    ) {
        let doubtful = &mut filter.doubtful;
        if std::mem::take(&mut filter.is_new) {
            (0..shadow.pages.len()).for_each(|word| doubtful.add(word as Row));
        }
        doubtful.add_all(&shadow.reshaped);
        doubtful.add_all(&audiences.changed);
        filter.find_relatives((shadow, audiences, links), client);
        let mut holders = Vec::new();
        for word in filter.doubtful.iter().map(|word| word as usize) {
            let (live, was_visible) = (shadow.live.word(word), self.visible.word(word));
            let owned = live & audiences.owned_by(client, word);
            let (private, withheld) = audiences.private(client, word);
            let trusted = owned | live & private;
            let visible = live & filter.admits(audiences, word) & !withheld | trusted;
            let (marked, born) = (visible & audiences.predicted(word), shadow.born.word(word));
            let flipped = visible ^ was_visible | visible & born;
            let reset = flipped
                | owned ^ self.owned.word(word)
                | trusted ^ self.trusted.word(word)
                | marked ^ self.marked.word(word);
            if let Some(state) = self.words.get_mut(word) {
                state.knew = (state.knew | state.known & flipped) & !born;
            }
            if reset != 0 {
                self.visible.set_word(word, visible);
                self.owned.set_word(word, owned);
                self.trusted.set_word(word, trusted);
                self.marked.set_word(word, marked);
                self.enter_or_leave(word, flipped, now);
                rows_in(word, reset).for_each(|row| self.reset(row, now));
                holders.extend(rows_in(word, flipped));
            }
        }
        filter.doubtful.clear();
        self.reinterpreted.clear();
        for (holder, number) in holders.into_iter().flat_map(|row| shadow.holders_of(row)) {
            if self.visible.contains(holder) {
                self.reset(holder, now);
                self.reinterpreted.push((holder, number));
            }
        }
        self.due.add_common(&shadow.changed, &self.visible);
    }

    fn enter_or_leave(&mut self, word: usize, rows: u64, now: u64) {
        self.words.resize(self.words.len().max(word + 1), Word::default());
        let state = &mut self.words[word];
        for row in rows_in(word, rows) {
            let at = state.position(row);
            if state.tracked & split(row).1 == 0 {
                state.slots.insert(at, Slot { since: now, sent: now - 1, entered: now });
                state.tracked |= split(row).1;
            }
            state.slots[at].entered = now;
        }
        state.known &= !rows;
    }

    /// The row is tracked.
    pub fn reset(&mut self, row: Row, now: u64) {
        let (word, bit) = split(row);
        let state = &mut self.words[word];
        let at = state.position(row);
        state.slots[at].since = now;
        state.reset |= bit;
        self.due.add(row);
    }

    /// Whether every reset has been acknowledged.
    pub fn is_settled(&self) -> bool {
        self.words.iter().rev().all(|state| state.reset == 0)
    }

    pub fn is_known(&self, row: Row) -> bool {
        let (word, bit) = split(row);
        self.words.get(word).is_some_and(|state| state.known & bit != 0)
    }

    /// Whether the client had the entity that has left a row, which no other has taken since.
    pub fn knew(&self, row: Row) -> bool {
        let (word, bit) = split(row);
        self.words.get(word).is_some_and(|state| state.knew & bit != 0)
    }

    /// When a visible row came into view.
    pub fn entered(&self, row: Row) -> Option<u64> {
        self.slot(row).filter(|_| self.visible.contains(row)).map(|slot| slot.entered)
    }

    pub fn slot(&self, row: Row) -> Option<&Slot> {
        let (word, bit) = split(row);
        let state = self.words.get(word).filter(|state| state.tracked & bit != 0)?;
        Some(&state.slots[state.position(row)])
    }

    pub fn acknowledge(&mut self, tick: u64, rows: &[Row]) {
        for &row in rows {
            let (word, bit) = split(row);
            let state = &mut self.words[word];
            if state.tracked & bit == 0 {
                continue;
            }
            let at = state.position(row);
            let slot = &mut state.slots[at];
            let (is_baseline, has_arrived) = (tick >= slot.since, tick >= slot.entered);
            slot.since = slot.since.max(tick);
            if state.reset & bit == 0 || !has_arrived {
                continue;
            }
            if !self.visible.contains(row) {
                state.slots.remove(at);
                (state.tracked, state.reset) = (state.tracked & !bit, state.reset & !bit);
                self.due.remove_bits(word, bit);
            } else {
                state.known |= bit;
                state.reset &= if is_baseline { !bit } else { !0 };
            }
        }
    }

    pub fn lose(&mut self, tick: u64, rows: &[Row]) {
        for &row in rows {
            if self.slot(row).is_some_and(|slot| slot.sent <= tick) {
                self.due.add(row);
            }
        }
    }
}
