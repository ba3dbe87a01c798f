//! One side of a connection: numbered packets, their acknowledgements, and the reliable stream.
//!
//! ```text
//! packet = number, tick (4 bytes), section...
//! ```

mod arrivals;
mod stream;

use std::{collections::VecDeque, mem::take, ops::Range};

use self::{
    arrivals::Arrivals,
    stream::{Incoming, Outgoing},
};
use crate::{
    limits::{
        MAX_PACKET_BYTES, MAX_PACKETS_IN_FLIGHT, MAX_PIECE_BYTES, MAX_REASON_BYTES, MAX_ROUND_TRIP,
        STREAM_WINDOW,
    },
    reason::Reason,
    rows::Row,
    wire::{Reader, put_bytes, put_number, put_tick, section},
};

const HEADER_BYTES: usize = 12;
const STREAM_HEADER_BYTES: usize = 11;

/// What has passed over one connection, as one side has seen it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// The recent ticks from sending a packet to learning that it came. It is 0 until one has.
    pub round_trip: f32,
    /// The share of recent packets that were not acknowledged in time, from 0 to 1.
    pub loss: f32,
    /// The bytes of all packets that were sent.
    pub bytes_sent: u64,
    /// The bytes of all packets that came.
    pub bytes_received: u64,
    /// The bytes of the values that were sent, by the stable name of their type.
    pub bytes_by_type: Vec<(&'static str, u64)>,
}

struct Sent {
    tick: u64,
    is_acknowledged: bool,
    stream: Vec<Range<u64>>,
    rows: Vec<Row>,
}

/// A section that the link leaves to its user.
pub(crate) enum Section<'a> {
    Message(&'a [u8]),
    Farewell(Reason),
    Other(u8),
}

#[derive(Default)]
pub(crate) struct Link {
    pub outgoing: Outgoing,
    pub incoming: Incoming,
    arrivals: Arrivals,
    /// The tick of the latest packets.
    now: u64,
    /// The packets from number `oldest` on. Those below `judged` are acknowledged or taken as lost.
    log: VecDeque<Sent>,
    oldest: u64,
    judged: u64,
    pub silent_ticks: u32,
    ticks_unanswered: u64,
    /// Whether the packet that is being read has had its acknowledgements.
    has_read_acks: bool,
    pub traffic: Traffic,
    /// By the number of the type.
    pub bytes_by_type: Vec<u64>,

    /// This tick's packets, end to end. The last one is open.
    pub out: Vec<u8>,
    starts: Vec<usize>,
    budget: usize,
    /// How long `out` may grow within the open packet and the budget.
    limit: usize,
    /// The rows that have a record in the open packet.
    pub rows: Vec<Row>,
}

impl Link {
    /// The packet's tick and its sections, unless it has come before.
    pub fn open<'a>(&mut self, packet: &'a [u8]) -> Result<Option<(u32, Reader<'a>)>, Reason> {
        if packet.len() > MAX_PACKET_BYTES {
            return Err(Reason::Oversized);
        }
        self.traffic.bytes_received += packet.len() as u64;
        let mut reader = Reader(packet);
        let (number, tick) = (reader.number()?, reader.tick()?);
        if number >> 55 != 0 {
            return Err(Reason::malformed("its number is too high to acknowledge"));
        }
        if !self.arrivals.admit(number) {
            return Ok(None);
        }
        (self.silent_ticks, self.has_read_acks) = (0, false);
        Ok(Some((tick, reader)))
    }

    /// Reads on to the next section that is not the link's own. `arrived` gets the tick and the rows of
    /// each packet that is acknowledged.
    pub fn next_section<'a>(
        &mut self,
        reader: &mut Reader<'a>,
        mut arrived: impl FnMut(u64, &[Row]),
    ) -> Result<Option<Section<'a>>, Reason> {
        while !reader.is_empty() {
            match reader.byte()? {
                section::ACKS => self.read_acks(reader, &mut arrived)?,
                section::STREAM => {
                    self.incoming.put(reader.number()?, reader.bytes(MAX_PACKET_BYTES)?)?;
                }
                section::MESSAGE => {
                    return Ok(Some(Section::Message(reader.bytes(MAX_PIECE_BYTES)?)));
                }
                section::FAREWELL => {
                    let reason = Reason::from_wire(reader.byte()?, reader.bytes(MAX_REASON_BYTES)?);
                    return Ok(Some(Section::Farewell(reason)));
                }
                other => return Ok(Some(Section::Other(other))),
            }
        }
        Ok(None)
    }

    fn read_acks(
        &mut self,
        reader: &mut Reader<'_>,
        arrived: &mut impl FnMut(u64, &[Row]),
    ) -> Result<(), Reason> {
        // Each list can cost a walk of the whole log, for four bytes.
        if std::mem::replace(&mut self.has_read_acks, true) {
            return Err(Reason::malformed("it has two lists of acknowledgements"));
        }
        let unsent = || {
            Reason::malformed(
                "it acknowledges a packet that was never sent. Each connection needs a new `Client`",
            )
        };
        let (mut end, mut newest) = (reader.number()?, None);
        if end > self.next_number() {
            return Err(unsent());
        }
        loop {
            let start = end.checked_sub(reader.number()?).ok_or_else(unsent)?;
            for number in start.max(self.oldest)..end {
                let sent = &mut self.log[(number - self.oldest) as usize];
                if !std::mem::replace(&mut sent.is_acknowledged, true) {
                    newest = newest.max(Some(sent.tick));
                    take(&mut sent.stream).iter().for_each(|it| self.outgoing.acknowledge(it));
                    arrived(sent.tick, &take(&mut sent.rows));
                }
            }
            match reader.number()? {
                0 => break,
                gap => end = start.checked_sub(gap).ok_or_else(unsent)?,
            }
        }
        if let Some(tick) = newest {
            let (sample, mean) = ((self.now + 1 - tick) as f32, &mut self.traffic.round_trip);
            *mean += (sample - *mean) * if *mean == 0.0 { 1.0 } else { 0.125 };
            self.ticks_unanswered = 0;
        }
        Ok(())
    }

    /// The number of the packet that should come next.
    pub fn awaited_number(&self) -> u64 {
        self.arrivals.end()
    }

    pub fn next_number(&self) -> u64 {
        self.oldest + self.log.len() as u64
    }

    /// After so many ticks, a packet is taken as lost.
    pub fn patience(&self) -> u64 {
        match self.traffic.round_trip {
            0.0 => 12,
            round_trip => (round_trip * 1.5) as u64 + 3,
        }
    }

    /// Whether the other side has stopped acknowledging, so that keep-alives are all that is worth sending.
    pub fn is_stalled(&self) -> bool {
        self.ticks_unanswered > 2 * self.patience() + 16
    }

    /// Opens the tick's first packet. `lost` gets the tick and the rows of each packet that is now taken as lost.
    pub fn begin(&mut self, now: u64, budget: usize, mut lost: impl FnMut(u64, &[Row])) {
        (self.now, self.budget) = (now, budget);
        self.silent_ticks = self.silent_ticks.saturating_add(1);
        self.ticks_unanswered += 1;
        let (patience, excess) =
            (self.patience(), self.log.len().saturating_sub(MAX_PACKETS_IN_FLIGHT));
        let kept = self.oldest + excess as u64;
        while let Some(sent) = self.log.get_mut((self.judged - self.oldest) as usize)
            && (sent.is_acknowledged || now - sent.tick > patience || self.judged < kept)
        {
            sent.stream.iter().for_each(|it| self.outgoing.lose(it));
            lost(sent.tick, &sent.rows);
            self.traffic.loss += (f32::from(!sent.is_acknowledged) - self.traffic.loss) / 64.0;
            self.judged += 1;
        }
        // A lost packet stays for a while, since its acknowledgement may only be late.
        while self.oldest < self.judged
            && let sent = &self.log[0]
            && (sent.is_acknowledged || now - sent.tick > MAX_ROUND_TRIP || self.oldest < kept)
        {
            self.log.pop_front();
            self.oldest += 1;
        }
        self.out.clear();
        self.starts.clear();
        self.open_packet();
    }

    fn open_packet(&mut self) {
        self.close_packet();
        let (number, tick) = (self.next_number(), self.now);
        self.starts.push(self.out.len());
        self.limit = self.budget.min(self.out.len() + MAX_PACKET_BYTES);
        put_number(&mut self.out, number);
        put_tick(&mut self.out, tick);
        self.log.push_back(Sent { tick, is_acknowledged: false, stream: vec![], rows: vec![] });
    }

    fn close_packet(&mut self) {
        if let Some(sent) = self.log.back_mut().filter(|_| !self.rows.is_empty()) {
            sent.rows = self.rows.clone();
            self.rows.clear();
        }
    }

    /// What is left of the budget.
    pub fn left(&self) -> usize {
        self.budget.saturating_sub(self.out.len())
    }

    /// Whether `bytes` may be written now, in a new packet if need be.
    #[inline]
    pub fn make_room(&mut self, bytes: usize) -> bool {
        self.out.len() + bytes <= self.limit || self.make_room_in_new_packet(bytes)
    }

    #[inline(never)]
    fn make_room_in_new_packet(&mut self, bytes: usize) -> bool {
        let fits = bytes + HEADER_BYTES <= self.left().min(MAX_PACKET_BYTES);
        if fits {
            self.open_packet();
        }
        fits
    }

    /// Puts a message in the stream, or among the `unreliable`. One of those that has over `largest` bytes
    /// goes by the stream too, unless that is busy.
    pub fn post(
        &mut self,
        bytes: &[u8],
        is_reliable: bool,
        largest: usize,
        unreliable: &mut Vec<Vec<u8>>,
    ) {
        if !is_reliable && bytes.len() <= largest {
            unreliable.push(bytes.to_vec());
        } else if is_reliable || self.outgoing.backlog() < STREAM_WINDOW {
            self.outgoing.push(bytes);
        }
    }

    pub fn write_acks(&mut self, room: usize) {
        self.arrivals.write(&mut self.out, room);
    }

    /// Writes unreliable messages and the stream, until only `reserve` is left of the budget. Each has
    /// a right to half of that room. The messages that do not fit are dropped.
    pub fn write_messages(&mut self, unreliable: &mut Vec<Vec<u8>>, reserve: usize) {
        if !unreliable.is_empty() {
            self.write_stream(reserve + self.left().saturating_sub(reserve) / 2);
        }
        for message in unreliable.drain(..) {
            let bytes = message.len() + 3;
            if self.left() >= reserve + bytes + HEADER_BYTES && self.make_room(bytes) {
                self.out.push(section::MESSAGE);
                put_bytes(&mut self.out, &message);
            }
        }
        self.write_stream(reserve);
    }

    fn write_stream(&mut self, reserve: usize) {
        const LEAST: usize = STREAM_HEADER_BYTES + 8;
        while self.left() >= reserve + HEADER_BYTES + LEAST
            && self.outgoing.next_due(1).is_some()
            && self.make_room(LEAST)
        {
            let room = (self.limit - self.out.len()).min(self.left() - reserve);
            let Some((offset, count)) = self.outgoing.next_due(room - STREAM_HEADER_BYTES) else {
                return;
            };
            let offsets = offset..offset + count as u64;
            self.out.push(section::STREAM);
            put_number(&mut self.out, offset);
            put_number(&mut self.out, count as u64);
            self.outgoing.send(&offsets, &mut self.out);
            self.log.back_mut().expect("a packet is open").stream.push(offsets);
        }
    }

    pub fn write_farewell(&mut self, reason: &Reason) {
        let (code, text) = reason.to_wire();
        let room = MAX_REASON_BYTES.min(self.left() - 4);
        self.out.extend([section::FAREWELL, code]);
        put_bytes(&mut self.out, &text.as_bytes()[..text.len().min(room)]);
    }

    pub fn count(&mut self, number: usize, bytes: usize) {
        if number >= self.bytes_by_type.len() {
            self.bytes_by_type.resize(number + 1, 0);
        }
        self.bytes_by_type[number] += bytes as u64;
    }

    /// Closes the open packet, and hands over all those of the tick.
    pub fn finish(&mut self, mut emit: impl FnMut(&[u8])) {
        self.close_packet();
        self.traffic.bytes_sent += self.out.len() as u64;
        self.starts.push(self.out.len());
        self.starts.windows(2).for_each(|ends| emit(&self.out[ends[0]..ends[1]]));
    }
}
