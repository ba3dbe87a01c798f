//! The server's side of one client: its packets, in and out.

use super::{
    grants::Grants,
    inputs::InputQueue,
    interest::{Filter, Hierarchy, Interest},
    mail::{Addressed, Mail},
    records::{self, Recipient, Records, Sources},
    shadow::Shadow,
    view::View,
};
use crate::{
    components::ClientId,
    limits::{
        COST_OF_A_REPEAT, MAX_BACKLOG_BYTES, MAX_LEAD, MAX_PIECE_BYTES, MESSAGES_PER_TICK,
        PACKET_BURST, PACKETS_PER_TICK,
    },
    link::{Link, Section},
    outbox::Peer,
    reason::Reason,
    types::{Manifest, Schema},
    wire::{message, put_number, put_tick, section},
};

const ACK_BYTES: usize = 48;
/// The most that a packet's header, acknowledgements and clock take.
const FIXED_BYTES: usize = 96;
/// For how many ticks the types may differ, since a world often meets some in its first frame.
const FIRST_GRACE: u32 = 8;
/// The same after the handshake, when one side has met a type later than the other.
const LATER_GRACE: u32 = 120;
/// The same while the client has yet to answer the server's list, which an outage may hold up.
const OFFER_GRACE: u32 = 1200;

/// How far the two sides agree on their types.
#[derive(Default)]
pub(super) struct Handshake {
    pub manifest: Option<Manifest>,
    /// The version of the schema that the manifest was last found to match.
    pub agreed: Option<usize>,
    /// Where the server's own list ends in the stream. Records wait until it has come.
    list_end: u64,
    ticks_apart: u32,
    /// The version of the schema that was last offered.
    offered: Option<usize>,
    /// Where that offer ends in the stream, until it is answered.
    open_offer: Option<u64>,
}

impl Handshake {
    /// The client has listed its types, and has had this much of the stream.
    pub fn start_over(&mut self, delivered: u64) {
        self.agreed = None;
        if self.open_offer.take_if(|end| *end <= delivered).is_some() {
            self.ticks_apart = 0;
        }
    }
}

pub(super) struct Connection {
    pub id: ClientId,
    pub link: Link,
    pub handshake: Handshake,
    /// The tick at which it began.
    pub connected: u64,
    pub has_joined: bool,
    /// Why it ends, and for how many ticks the client has been told.
    pub ending: Option<(Reason, u32)>,
    pub is_reported: bool,
    pub budget: usize,
    pub filter: Filter,
    pub view: View,
    pub grants: Grants,
    pub records: Records,
    pub mail: Mail,
    /// The unreliable messages that have come since the last update.
    pub inbox: Vec<Vec<u8>>,
    pub inputs: InputQueue,
    packet_allowance: u32,
}

impl Connection {
    pub fn new(id: ClientId, interest: Interest, budget: usize, now: u64) -> Self {
        let (link, handshake, view, grants, records, mail, inbox, inputs) = Default::default();
        Self {
            id,
            link,
            handshake,
            connected: now,
            has_joined: false,
            ending: None,
            is_reported: false,
            budget,
            filter: Filter::new(interest),
            view,
            grants,
            records,
            mail,
            inbox,
            inputs,
            packet_allowance: PACKET_BURST,
        }
    }

    pub fn is_playing(&self) -> bool {
        self.has_joined && self.ending.is_none()
    }

    /// The first reason stands.
    pub fn end(&mut self, reason: Reason) {
        self.ending.get_or_insert((reason, 0));
    }

    pub fn receive(&mut self, packet: &[u8], now: u64) -> Result<(), Reason> {
        let opened = self.link.open(packet)?;
        let cost = if opened.is_some() { 1 } else { COST_OF_A_REPEAT };
        self.packet_allowance = self.packet_allowance.checked_sub(cost).ok_or(Reason::Flooding)?;
        let Some((_, mut reader)) = opened else { return Ok(()) };
        while let Some(section) =
            self.link.next_section(&mut reader, |tick, rows| self.view.acknowledge(tick, rows))?
        {
            match section {
                Section::Message(bytes) if self.inbox.len() < MESSAGES_PER_TICK => {
                    self.inbox.push(bytes.to_vec());
                }
                Section::Message(_) => {}
                Section::Farewell(reason) => return Err(reason),
                Section::Other(section::INPUTS) => self.inputs.read(&mut reader, now)?,
                Section::Other(_) => return Err(Reason::malformed("it has an unknown section")),
            }
        }
        Ok(())
    }

    /// Compares the types, and answers with the server's if they match. Returns whether they do.
    pub fn shake_hands(&mut self, schema: &Schema) -> Result<bool, Reason> {
        let handshake = &mut self.handshake;
        let Some(manifest) = &mut handshake.manifest else { return Ok(false) };
        if handshake.agreed == Some(schema.version) {
            return Ok(true);
        }
        manifest.resolve(schema);
        if let Some(difference) = manifest.difference(schema) {
            if handshake.offered != Some(schema.version) && manifest.lacks_any_of(schema) {
                let mut offer = Manifest::write(schema);
                offer[0] = message::OFFER;
                handshake.open_offer = Some(self.link.outgoing.push(&offer));
                handshake.offered = Some(schema.version);
            }
            handshake.ticks_apart += 1;
            let grace = match handshake.open_offer {
                Some(_) => OFFER_GRACE,
                None if self.has_joined => LATER_GRACE,
                None => FIRST_GRACE,
            };
            let has_time = handshake.ticks_apart < grace;
            return if has_time { Ok(false) } else { Err(Reason::TypesDiffer(difference)) };
        }
        let mut welcome = Manifest::write(schema);
        welcome.extend(self.id.0.to_le_bytes());
        handshake.list_end = self.link.outgoing.push(&welcome);
        (handshake.agreed, handshake.ticks_apart) = (Some(schema.version), 0);
        Ok(true)
    }

    /// Moves the view on to this tick, and posts the letters that are meant for the client.
    pub fn follow(&mut self, sources: &Sources<'_>, links: Hierarchy<'_>, letters: &[Addressed]) {
        let (shadow, now, view) = (sources.shadow, sources.now, &mut self.view);
        self.records.acknowledge_streamed(self.link.outgoing.delivered(), view);
        self.mail.review(view, now);
        let is_meant = |it: &&Addressed| {
            it.to.includes(Peer::Client(self.id))
                && it.connection.is_none_or(|began| began == self.connected)
        };
        let letters = letters.iter().filter(is_meant);
        let letters = Vec::from_iter(letters.map(|it| (it, it.unknown_dead(view))));
        view.follow((shadow, sources.audiences, links), (self.id, &mut self.filter), now);
        self.grants.review((sources.schema, shadow), view, now);
        letters.into_iter().for_each(|(letter, hidden)| self.mail.post(letter, hidden, view, now));
    }

    pub fn is_caught_up(&self, sources: (&Schema, &Shadow)) -> bool {
        let has_mail = self.link.outgoing.backlog() + self.mail.held_bytes > 0;
        let is_current = |row| records::is_acknowledged(sources, (&self.view, &self.grants), row);
        !has_mail
            && !self.filter.is_new
            && self.view.is_settled()
            && self.view.visible.iter().all(is_current)
    }

    pub fn write_packets(&mut self, sources: &Sources<'_>) {
        let (link, now) = (&mut self.link, sources.now);
        self.packet_allowance = PACKET_BURST.min(self.packet_allowance + PACKETS_PER_TICK);
        if link.outgoing.backlog() + self.mail.held_bytes > MAX_BACKLOG_BYTES {
            self.ending.get_or_insert((Reason::Backlog, 0));
        }
        link.begin(now, self.budget, |tick, rows| self.view.lose(tick, rows));
        if let Some((reason, ticks)) = &mut self.ending {
            *ticks += 1;
            return link.write_farewell(reason);
        }
        link.write_acks(ACK_BYTES);
        let input = self.inputs.newest.filter(|(_, arrival)| now - arrival < MAX_LEAD);
        if let Some((tick, arrival)) = input {
            link.out.push(section::CLOCK);
            put_tick(&mut link.out, tick);
            put_number(&mut link.out, now - arrival);
        }
        if link.is_stalled() {
            return;
        }
        let handshake = &self.handshake;
        if handshake.agreed != Some(sources.schema.version)
            || link.outgoing.delivered() < handshake.list_end
        {
            return link.write_messages(&mut Vec::new(), 0);
        }
        // Messages and records each have a right to half of the budget.
        let share = (self.budget - FIXED_BYTES) / 2;
        let largest = MAX_PIECE_BYTES.min(share - 16);
        self.mail.release(link, largest);
        let reserve = if self.view.due.is_empty() && input.is_none() { 0 } else { share };
        link.write_messages(&mut self.mail.ready, reserve);
        let (view, grants, predicts) = (&mut self.view, &self.grants, input.is_some());
        self.records
            .write(sources, &mut Recipient { id: self.id, link, view, grants, predicts, largest });
    }
}
