//! A bad network, for tests.

use std::collections::BTreeMap;

/// How bad a [`SimulatedLink`] is. The default is perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The share of packets that are lost, from 0 to 1.
    pub loss: f32,
    /// The share of the others that arrive twice.
    pub duplication: f32,
    /// The ticks that every packet takes.
    pub delay: u32,
    /// The most ticks that a packet takes beyond that, so that others overtake it.
    pub jitter: u32,
}

/// One direction of a network that loses, repeats, delays and reorders packets. The same seed gives
/// the same fates.
#[derive(Clone, Debug)]
pub struct SimulatedLink {
    /// They may change at any time.
    pub conditions: Conditions,
    dice: fastrand::Rng,
    now: u64,
    by_arrival: BTreeMap<u64, Vec<Vec<u8>>>,
}

impl SimulatedLink {
    /// A perfect link.
    pub fn new(seed: u64) -> Self {
        let (conditions, now, by_arrival) = Default::default();
        Self { conditions, dice: fastrand::Rng::with_seed(seed), now, by_arrival }
    }

    /// Takes a packet.
    pub fn send(&mut self, packet: &[u8]) {
        let Conditions { loss, duplication, delay, jitter } = self.conditions;
        let copies = 1 + u32::from(self.dice.f32() < duplication);
        for _ in 0..if self.dice.f32() < loss { 0 } else { copies } {
            let arrival = self.now + u64::from(delay) + u64::from(self.dice.u32(..=jitter));
            self.by_arrival.entry(arrival).or_default().push(packet.to_vec());
        }
    }

    /// Hands over the packets that arrive now, and lets one tick pass.
    pub fn tick(&mut self, mut deliver: impl FnMut(&[u8])) {
        let arrivals = self.by_arrival.remove(&self.now).unwrap_or_default();
        arrivals.iter().for_each(|packet| deliver(packet));
        self.now += 1;
    }
}
