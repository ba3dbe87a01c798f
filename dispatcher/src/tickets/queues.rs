//! The ticket queues: first come, first served, one queue for each slot.
//!
//! Nothing here blocks. The queues sit behind one mutex, which makes every draw atomic.

use std::{collections::VecDeque, sync::Arc};

use super::{Claim, Slot, ThreadKey, holder::Holder};
use crate::sync::Pulse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TicketId(usize);

#[derive(Default)]
struct Queue {
    /// Each waiting ticket, and whether it writes.
    waiting: VecDeque<(TicketId, bool)>,
    readers: usize,
    written: bool,
}

impl Queue {
    fn admit(&mut self, writes: bool) -> bool {
        let fits = !self.written && (!writes || self.readers == 0);
        if fits {
            self.written = writes;
            self.readers += usize::from(!writes);
        }
        fits
    }
}

struct Entry {
    /// Empty while the entry is unused.
    claims: Vec<Claim>,
    /// How many claims are in their queues. Before the gate is passed, only the first is.
    queued: usize,
    /// How many of those still wait.
    waiting: usize,
    serial: u64,
    holder: Holder,
    pulse: Option<Pulse>,
}

#[derive(Default)]
pub(crate) struct Queues {
    queues: Vec<Queue>,
    tickets: Vec<Entry>,
    unused: Vec<TicketId>,
    /// The tickets that threads hold, which are few beside those that a plan may have drawn.
    of_threads: Vec<TicketId>,
    drawn: u64,
    /// Steps whose tickets have become due, until their run collects them.
    pub(crate) due_steps: Vec<usize>,
    /// Reaches the run in flight, for when a thread outside it makes one of its tickets due.
    pub(crate) planner: Option<Pulse>,
}

impl Queues {
    /// Draws a ticket for a step of the frame in flight, which has passed the gate already.
    pub(crate) fn draw_for_step(
        &mut self,
        step: usize,
        name: &Arc<str>,
        claims: &[Claim],
    ) -> TicketId {
        let (id, entry) = self.new_entry();
        entry.claims.extend_from_slice(claims);
        entry.holder = Holder::System { step, name: name.clone() };
        self.enqueue(id, claims.len());
        self.advance(id);
        id
    }

    /// Draws a ticket for this thread. With a `gate`, the claims join their queues once it is passed.
    #[inline]
    pub(crate) fn draw_for_thread(&mut self, gate: Option<Claim>, claims: &[Claim]) -> TicketId {
        let (id, entry) = self.new_entry();
        entry.claims.extend(gate);
        entry.claims.extend_from_slice(claims);
        entry.holder.become_current_thread();
        self.of_threads.push(id);
        self.enqueue(id, if gate.is_some() { 1 } else { claims.len() });
        self.advance(id);
        id
    }

    #[inline]
    pub(crate) fn is_due(&self, id: TicketId) -> bool {
        self.tickets[id.0].waiting == 0
    }

    /// Asks for a pulse when the ticket becomes due.
    pub(crate) fn listen(&mut self, id: TicketId, pulse: Pulse) {
        self.tickets[id.0].pulse = Some(pulse);
    }

    /// Ends the ticket's turn, or gives up its place.
    pub(crate) fn give_back(&mut self, id: TicketId) {
        let Entry { queued, waiting, .. } = self.tickets[id.0];
        // The gate goes last, so that those let in by it find the other slots free.
        for position in (0..queued).rev() {
            let claim = self.tickets[id.0].claims[position];
            let queue = &mut self.queues[claim.slot.index()];
            let place =
                (waiting > 0).then(|| queue.waiting.iter().position(|(other, _)| *other == id));
            match place.flatten() {
                Some(place) => drop(queue.waiting.remove(place)),
                None if claim.writes() => queue.written = false,
                None => queue.readers -= 1,
            }
            if !queue.waiting.is_empty() {
                self.serve(claim.slot);
            }
        }
        let entry = &mut self.tickets[id.0];
        entry.claims.clear();
        entry.pulse = None;
        if matches!(entry.holder, Holder::Thread { .. }) {
            self.of_threads.retain(|&other| other != id);
        }
        self.unused.push(id);
    }

    #[inline]
    fn new_entry(&mut self) -> (TicketId, &mut Entry) {
        let id = self.unused.pop().unwrap_or_else(|| {
            let (claims, holder) = (Vec::new(), Holder::Nobody);
            self.tickets.push(Entry {
                claims,
                queued: 0,
                waiting: 0,
                serial: 0,
                holder,
                pulse: None,
            });
            TicketId(self.tickets.len() - 1)
        });
        self.drawn += 1;
        let entry = &mut self.tickets[id.0];
        (entry.queued, entry.waiting, entry.serial) = (0, 0, self.drawn);
        (id, entry)
    }

    /// Puts the ticket's claims up to `end` into their queues.
    #[inline]
    fn enqueue(&mut self, id: TicketId, end: usize) {
        let entry = &mut self.tickets[id.0];
        for claim in &entry.claims[entry.queued..end] {
            if self.queues.len() <= claim.slot.index() {
                self.queues.resize_with(claim.slot.index() + 1, Queue::default);
            }
            let queue = &mut self.queues[claim.slot.index()];
            if !(queue.waiting.is_empty() && queue.admit(claim.writes())) {
                queue.waiting.push_back((id, claim.writes()));
                entry.waiting += 1;
            }
        }
        entry.queued = end;
    }

    /// Takes a ticket that waits for nothing through the gate, or announces that it is due.
    #[inline]
    fn advance(&mut self, id: TicketId) {
        if self.is_due(id) {
            self.enqueue(id, self.tickets[id.0].claims.len());
        }
        match &self.tickets[id.0] {
            Entry { waiting: 0, holder: Holder::System { step, .. }, .. } => {
                self.due_steps.push(*step)
            }
            Entry { waiting: 0, pulse: Some(pulse), .. } => pulse.send(),
            _ => {}
        }
    }

    fn serve(&mut self, slot: Slot) {
        loop {
            let queue = &mut self.queues[slot.index()];
            let Some(&(id, writes)) = queue.waiting.front() else { return };
            if !queue.admit(writes) {
                return;
            }
            queue.waiting.pop_front();
            self.tickets[id.0].waiting -= 1;
            self.advance(id);
        }
    }
}

/// What stands in a ticket's way, for refusals and for the log.
impl Queues {
    /// Lists the earlier tickets that conflict with `id`, as "`data` is held by holder".
    pub(crate) fn obstacles(&self, id: TicketId) -> String {
        let mine = &self.tickets[id.0];
        let mut obstacles = Vec::new();
        for claim in &mine.claims[..mine.queued] {
            let waiting = &self.queues[claim.slot.index()].waiting;
            let place_of = |id| waiting.iter().position(|&(other, _)| other == id);
            let Some(my_place) = place_of(id) else { continue };
            for (other_id, other) in self.entries() {
                let mut claims = other.claims[..other.queued].iter();
                let is_ahead = place_of(other_id).is_none_or(|place| place < my_place);
                if is_ahead && claims.any(|theirs| theirs.conflicts_with(*claim)) {
                    let verb = if other.waiting == 0 { "held" } else { "awaited" };
                    let data =
                        if claim.slot.id().is_some() { quoted(claim.slot) } else { other.data() };
                    obstacles.push(format!("{data} is {verb} by {}", other.holder));
                }
            }
        }
        obstacles.join("; ")
    }

    /// Describes a ticket of `thread` that was drawn before `id`, or at all if `id` is a frame's.
    pub(crate) fn held_by(&self, thread: ThreadKey, before: Option<TicketId>) -> Option<String> {
        let limit = before.map_or(u64::MAX, |id| self.tickets[id.0].serial);
        let mut entries = self.of_threads.iter().map(|id| &self.tickets[id.0]);
        let held = entries.find(|entry| entry.serial < limit && entry.holder.is_thread(thread))?;
        Some(format!("{} holds a ticket for {}", held.holder, held.data()))
    }

    fn entries(&self) -> impl Iterator<Item = (TicketId, &Entry)> {
        let entries = self.tickets.iter().enumerate().map(|(id, entry)| (TicketId(id), entry));
        entries.filter(|(_, entry)| !entry.claims.is_empty())
    }
}

impl Entry {
    fn data(&self) -> String {
        let telling =
            self.claims.iter().filter(|claim| claim.writes() || claim.slot.id().is_some());
        let names: Vec<_> = telling.map(|claim| quoted(claim.slot)).collect();
        if names.is_empty() { "a place in the world".to_owned() } else { names.join(", ") }
    }
}

fn quoted(slot: Slot) -> String {
    if slot.id().is_some() { format!("`{}`", slot.name()) } else { slot.name() }
}
