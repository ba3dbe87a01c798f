//! Writes the records that one client is owed, within its budget.

use std::{cmp::Reverse, collections::VecDeque, mem::take};

use turnstile_ecs::prelude::*;

use super::{
    draft::{Draft, Place, Record},
    grants::Grants,
    interest::Audiences,
    shadow::Shadow,
    view::View,
};
use crate::{
    components::{ClientId, Owner, Priority, SpawnKey},
    limits::STREAM_WINDOW,
    link::Link,
    rows::{Mask, RESOURCES, Row, rows_in, split},
    types::Schema,
    wire::{
        HIDDEN, message, put_number, put_tick,
        record::{DELTA, GONE, HAS_GRANT, HAS_MARK, IS_OWNED, IS_PREDICTED, Mark, Presence, WHOLE},
        section,
    },
};

/// What all clients' records are made from.
pub(super) struct Sources<'a> {
    pub schema: &'a Schema,
    pub shadow: &'a Shadow,
    pub audiences: &'a Audiences,
    pub owners: &'a ReadStorage<'a, Owner>,
    pub priorities: &'a ReadStorage<'a, Priority>,
    pub keys: &'a ReadStorage<'a, SpawnKey>,
    pub now: u64,
}

/// One client's side of the work.
pub(super) struct Recipient<'a> {
    pub id: ClientId,
    pub link: &'a mut Link,
    pub view: &'a mut View,
    pub grants: &'a Grants,
    /// A predicting client hears of the rows that it predicts even when they have not changed.
    pub predicts: bool,
    /// A record of more bytes goes by the stream.
    pub largest: usize,
}

/// One in so many of the rows that are due is queued, if that makes enough.
const QUEUED_SHARE: usize = 4;
const LEAST_QUEUED: usize = 1024;

type Claim = (Reverse<u64>, Row);

/// A row's claim is its priority times the ticks since its last record, which grows until it is sent.
fn claim(sources: &Sources<'_>, view: &View, row: Row) -> Claim {
    let entity = sources.shadow.occupants[row as usize].handle;
    let priority = match row == RESOURCES || view.owned.contains(row) || view.marked.contains(row) {
        true => u8::MAX,
        false => sources.priorities.get(entity).map_or(1, |it| it.0.max(1)),
    };
    let waited = view.slot(row).map_or(0, |slot| sources.now - slot.sent);
    (Reverse(u64::from(priority) * waited), row)
}

/// As many rows as the budget is likely to hold.
fn batch(link: &Link) -> usize {
    link.left() / 8 + 64
}

enum Outcome {
    Settled,
    Postponed,
    BudgetSpent,
}

#[derive(Default)]
pub(super) struct Records {
    draft: Draft,
    packer: Packer,
    /// The records in the stream: the offset at which each ends, its tick and its row.
    streamed: VecDeque<(u64, u64, Row)>,
    streaming: Mask,
    /// While far more rows are due than a budget holds, those whose turn is next, last first.
    queue: Vec<Row>,
    /// Bytes for each row that was due in the last tick that had any, if the budget held them all.
    recent_cost: Option<usize>,
}

#[derive(Default)]
struct Packer {
    is_ranked: bool,
    /// The row that has a gap of 0.
    next_row: Row,
    shape: Vec<u8>,
}

impl Packer {
    #[inline(always)]
    fn put(&mut self, link: &mut Link, row: Row, record: Record<'_>) -> bool {
        if !link.make_room(record.most_bytes()) {
            return false;
        }
        if link.rows.is_empty() {
            let sections = [section::ASCENDING_RECORDS, section::RANKED_RECORDS];
            link.out.push(sections[usize::from(self.is_ranked)]);
            self.next_row = 0;
            self.shape.clear();
        }
        // A call of `memcmp` would cost more than these few bytes.
        let is_same = self.shape.len() == record.shape.len()
            && self.shape.iter().zip(record.shape).all(|(old, new)| old == new);
        put_number(&mut link.out, u64::from(row - self.next_row) << 1 | u64::from(!is_same));
        if !is_same {
            record.shape.clone_into(&mut self.shape);
            link.out.extend_from_slice(record.shape);
        }
        link.out.extend_from_slice(record.body);
        link.rows.push(row);
        self.next_row = if self.is_ranked { 0 } else { row + 1 };
        count(link, record);
        true
    }
}

#[inline]
fn count(link: &mut Link, record: Record<'_>) {
    record.sizes.iter().for_each(|&(number, bytes)| link.count(number as usize, bytes as usize));
}

impl Records {
    pub fn acknowledge_streamed(&mut self, delivered: u64, view: &mut View) {
        while let Some(&(_, tick, row)) = self.streamed.front().filter(|it| it.0 <= delivered) {
            self.streamed.pop_front();
            self.streaming.remove(row);
            view.acknowledge(tick, &[row]);
            // It may have changed meanwhile.
            view.lose(u64::MAX, &[row]);
        }
    }

    pub fn write(&mut self, sources: &Sources<'_>, to: &mut Recipient<'_>) {
        if to.predicts {
            to.view.due.add_all(&to.view.owned);
            to.view.due.add_all(&to.view.marked);
        }
        let mut due = take(&mut to.view.due);
        if !self.queue.is_empty() && !self.write_queued(sources, to, &mut due) {
            to.view.due = due;
            return;
        }
        let (count, left) = (due.len(), to.link.left());
        if count > 0 {
            // Ascending rows are shorter, so they are ranked only if some may have to wait.
            self.packer.is_ranked =
                self.recent_cost.is_none_or(|cost| count * (2 * cost + 4) > left);
            match self.packer.is_ranked {
                true => self.write_all_ranked(sources, to, &mut due),
                false => self.write_ascending(sources, to, &mut due),
            }
            self.recent_cost = due.is_empty().then(|| (left - to.link.left()) / count);
        }
        to.view.due = due;
    }

    fn write_ascending(&mut self, sources: &Sources<'_>, to: &mut Recipient<'_>, due: &mut Mask) {
        for (word, mut rows) in Vec::from_iter(due.words()) {
            let state = &mut to.view.words[word];
            let mut ordinary = sources.shadow.changed.word(word) & !state.reset;
            let granted = to.grants.0.range(word as Row * 64..(word as Row + 1) * 64);
            granted.for_each(|(&row, _)| ordinary &= !split(row).1);
            let mut settled = 0;
            while rows != 0 {
                let state = &mut to.view.words[word];
                for row in rows_in(word, rows) {
                    let (at, bit) = (state.position(row), split(row).1);
                    let slot = &mut state.slots[at];
                    if ordinary & bit != 0
                        && let Some(record) = sources.shadow.shared_delta(row, slot.since)
                        && record.most_bytes() <= to.largest
                        && self.packer.put(to.link, row, record)
                    {
                        (slot.sent, settled, rows) = (sources.now, settled | bit, rows & !bit);
                    } else {
                        break;
                    }
                }
                let Some(row) = rows_in(word, rows).next() else { break };
                rows &= rows - 1;
                match self.write_row(sources, to, row) {
                    Outcome::Settled => settled |= split(row).1,
                    Outcome::Postponed => {}
                    Outcome::BudgetSpent => {
                        return due.remove_bits(word, settled);
                    }
                }
            }
            due.remove_bits(word, settled);
        }
    }

    /// Ranking every row in each tick would make a long wait cost its square. So then a share of them is
    /// queued, and the next ticks rank only what is urgent.
    fn write_all_ranked(&mut self, sources: &Sources<'_>, to: &mut Recipient<'_>, due: &mut Mask) {
        let mut claims = Vec::from_iter(due.iter().map(|row| claim(sources, to.view, row)));
        let count = claims.len() / QUEUED_SHARE;
        if count > to.link.left().max(LEAST_QUEUED) {
            claims.select_nth_unstable(count);
            claims.truncate(count);
            claims.sort_unstable();
            self.queue.extend(claims.iter().rev().map(|it| it.1));
        }
        self.write_ranked(sources, to, due, &mut claims);
    }

    /// Returns whether any budget is left.
    fn write_queued(
        &mut self,
        sources: &Sources<'_>,
        to: &mut Recipient<'_>,
        due: &mut Mask,
    ) -> bool {
        let mut rows = Vec::from_iter(to.view.owned.iter().chain(to.view.marked.iter()));
        for (word, changed) in sources.shadow.changed.words() {
            rows.extend(rows_in(word, changed & sources.audiences.with_priority(word)));
        }
        rows.push(RESOURCES);
        self.packer.is_ranked = true;
        while !self.queue.is_empty() {
            let count = self.queue.len().min(batch(to.link));
            rows.extend(&self.queue[self.queue.len() - count..]);
            rows.retain(|&row| due.contains(row));
            rows.sort_unstable();
            rows.dedup();
            let mut claims = Vec::from_iter(rows.drain(..).map(|row| claim(sources, to.view, row)));
            let has_room = self.write_ranked(sources, to, due, &mut claims);
            let mut taken = self.queue.split_off(self.queue.len() - count);
            if !has_room {
                taken.retain(|&row| due.contains(row));
                self.queue.append(&mut taken);
                return false;
            }
        }
        true
    }

    /// Returns whether any budget is left. The first in rank always fits, so none starves.
    fn write_ranked(
        &mut self,
        sources: &Sources<'_>,
        to: &mut Recipient<'_>,
        due: &mut Mask,
        mut claims: &mut [Claim],
    ) -> bool {
        while !claims.is_empty() {
            let count = claims.len().min(batch(to.link));
            claims.select_nth_unstable(count - 1);
            let best = claims.split_off_mut(..count).expect("there are so many");
            best.sort_unstable();
            for &(_, row) in &*best {
                match self.write_row(sources, to, row) {
                    Outcome::Settled => due.remove(row),
                    Outcome::Postponed => {}
                    Outcome::BudgetSpent => return false,
                }
            }
        }
        true
    }

    #[inline(never)]
    fn write_row(&mut self, sources: &Sources<'_>, to: &mut Recipient<'_>, row: Row) -> Outcome {
        if !draft_record(&mut self.draft, sources, to, row) {
            return Outcome::Settled;
        }
        let record = self.draft.between(Place::default(), self.draft.end());
        if record.most_bytes() <= to.largest {
            if !self.packer.put(to.link, row, record) {
                return Outcome::BudgetSpent;
            }
        } else if self.streaming.contains(row) {
            return Outcome::Settled;
        } else if to.link.outgoing.backlog() >= STREAM_WINDOW.min(64 * to.largest) {
            return Outcome::Postponed;
        } else {
            let mut bytes = vec![message::RECORD];
            put_tick(&mut bytes, sources.now);
            put_number(&mut bytes, u64::from(row) << 1 | 1);
            bytes.extend(record.shape.iter().chain(record.body));
            self.streamed.push_back((to.link.outgoing.push(&bytes), sources.now, row));
            self.streaming.add(row);
            count(to.link, record);
        }
        let state = &mut to.view.words[split(row).0];
        let at = state.position(row);
        state.slots[at].sent = sources.now;
        Outcome::Settled
    }
}

/// Whether a visible row that is not reset has no news since its baseline.
pub(super) fn is_acknowledged(
    (schema, shadow): (&Schema, &Shadow),
    (view, grants): (&View, &Grants),
    row: Row,
) -> bool {
    let baseline = view.slot(row).map_or(0, |slot| slot.since);
    shadow.pages_of(split(row).0).iter().all(|page| {
        page.cells[row as usize % 64].changed <= baseline
            || schema.types[page.number].is_owner_only && !view.trusted.contains(row)
            || grants.0.get(&row).is_some_and(|it| it.types.contains_key(&page.number))
    })
}

/// How the client may know an entity that it has spawned too.
fn mark_of(sources: &Sources<'_>, to: &Recipient<'_>, row: Row) -> Option<Mark> {
    let entity = sources.shadow.occupants[row as usize].handle;
    let (key, owner, part) = match sources.keys.get(entity) {
        Some(key) => (key.0, sources.owners.get(entity).map(|it| it.0), 0),
        None => sources.shadow.parts.get(&row).map(|it| (it.key, it.owner, it.part))?,
    };
    owner.is_none_or(|it| it == to.id).then_some(Mark { key, is_owned: owner.is_some(), part })
}

/// Returns whether there is anything to say.
fn draft_record(draft: &mut Draft, sources: &Sources<'_>, to: &Recipient<'_>, row: Row) -> bool {
    let (Sources { schema, shadow, .. }, view, (word, bit)) = (sources, &*to.view, split(row));
    draft.truncate(Place::default());
    if !view.visible.contains(row) {
        draft.shape.extend([GONE, 0]);
        return true;
    }
    let (state, is_owned, grant) =
        (&view.words[word], view.owned.contains(row), to.grants.0.get(&row));
    let (is_trusted, is_marked) = (view.trusted.contains(row), view.marked.contains(row));
    let (is_whole, baseline) = (state.reset & bit != 0, state.slots[state.position(row)].since);
    draft.shape.push(if is_whole { WHOLE } else { DELTA });
    if is_whole {
        let (occupant, body) = (shadow.occupants[row as usize], &mut draft.body);
        let mark = mark_of(sources, to, row);
        put_number(body, occupant.incarnation.into());
        let flags = [
            (is_owned, IS_OWNED),
            (is_marked, IS_PREDICTED),
            (mark.is_some(), HAS_MARK),
            (grant.is_some(), HAS_GRANT),
        ];
        body.push(flags.iter().map(|&(is_set, flag)| u8::from(is_set) * flag).sum());
        if let Some(Mark { key, is_owned, part }) = mark {
            put_number(body, key.into());
            put_number(body, u64::from(part) << 1 | u64::from(is_owned));
        }
        if let Some(grant) = grant {
            put_tick(body, grant.epoch);
            put_number(body, grant.types.len() as u64);
            grant.types.keys().for_each(|&number| put_number(body, number as u64));
        }
    }
    for page in shadow.pages_of(word) {
        let (cell, number) = (&page.cells[row as usize % 64], page.number);
        let is_news =
            || cell.changed > baseline && !grant.is_some_and(|it| it.types.contains_key(&number));
        if !(is_whole || is_news()) || schema.types[number].is_owner_only && !is_trusted {
            continue;
        }
        let (bytes, start) = (shadow.bytes(row, number, cell), draft.body.len());
        let is_hidden = |&named: &Row| !view.visible.contains(named);
        let mut presence = cell.presence;
        if page.naming & bit == 0 || !shadow.named_by(row, number).iter().any(is_hidden) {
            if !is_whole {
                shadow.put_news(draft, (row, page), baseline);
                continue;
            }
            draft.body.extend_from_slice(bytes);
        } else {
            let hide = &mut |handle: Entity| if is_hidden(&handle.id()) { HIDDEN } else { handle };
            let column = schema.types[number].column().expect("only columns have pages");
            if presence == Presence::Absent || !column.translate(bytes, hide, &mut draft.body) {
                presence = Presence::Absent;
            }
        }
        if !is_whole || presence != Presence::Absent {
            draft.close_value(number, Some(presence), start);
        }
    }
    draft.shape.push(0);
    is_whole || !draft.sizes.is_empty() || to.predicts && (is_owned || is_marked)
}
