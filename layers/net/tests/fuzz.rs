//! Both decoders, fed seeded mutations of real packets under a cap on memory.

#[expect(dead_code)]
#[path = "net/support.rs"]
mod support;

use std::{
    alloc::{GlobalAlloc, Layout, System as SystemAllocator},
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use fastrand::Rng;
use support::{Name, *};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

const CAP: usize = 24 << 20;

struct Capped(AtomicUsize);

// SAFETY: it passes every call on, or fails as an allocator may.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if self.0.fetch_add(layout.size(), Relaxed) + layout.size() > CAP {
            return std::ptr::null_mut();
        }
        // SAFETY: the contracts are the same.
        unsafe { SystemAllocator.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the contracts are the same.
        unsafe { SystemAllocator.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Capped = Capped(AtomicUsize::new(0));

fn mutated(packet: &[u8], dice: &mut Rng) -> Vec<u8> {
    let mut bytes = packet.to_vec();
    for _ in 0..dice.u32(1..3) {
        let at = dice.usize(..bytes.len().max(1));
        let end = dice.usize(at..=bytes.len().min(at + 12));
        match dice.u32(..8) {
            0..3 if at < bytes.len() => bytes[at] ^= 1 << dice.u32(..8),
            3 | 4 if at < bytes.len() => {
                bytes[at] = dice.choice([0, 1, 2, 5, 0x7f, 0x80, 0xff]).unwrap()
            }
            5 => _ = bytes.splice(at..at, vec![0xff; dice.usize(1..9)]),
            6 => bytes.extend_from_within(at..end),
            _ => _ = bytes.drain(at..end),
        }
    }
    bytes
}

/// Plays a game that uses every kind of packet, and spoils those of the first client in one direction.
fn play(seed: u64, spoils_server: bool) -> Option<Reason> {
    let (mut net, mut dice) = (Net::new(0), Rng::with_seed(seed));
    (0..2).for_each(|_| net.join(new_world()));
    let hero =
        net.world.spawn((name(0), Place(0.0), Health(1), Purse(1), Owner(FIRST), SpawnKey(1)));
    net.server.grant::<Health>(hero, FIRST);
    let start = dice.u32(..9);
    for tick in 0..20 {
        let shot = net.world.spawn((
            name(tick + 1),
            Target(hero),
            Link(ChildOf, hero),
            Link(Owes(1), hero),
        ));
        set(&net.world, hero, Place(tick as f32));
        // Most of these travel as patches, some of which change the length.
        let mut cargo = vec![1; if tick == 9 { 1200 } else { 30 + tick as usize / 3 }];
        cargo[tick as usize] = 2;
        set(&net.world, hero, Cargo(cargo));
        let dart =
            (name(100 + tick), Owner(FIRST), SpawnKey(tick + 2), Children([name(200 + tick)]));
        if tick % 5 == 0 {
            net.world.spawn((dart, Predicted));
        }
        net.world.insert(Score(tick, Some(shot)));
        if tick % 3 == 0 {
            net.world.remove_bundle::<Name>(shot);
            let oldest = net.world.links::<ChildOf>().sources(hero).next();
            net.world.delete_entity(oldest.unwrap()).unwrap();
        }
        outbox(&mut net.world).send(To::All, Spark(tick, Some(hero)));
        outbox(&mut net.world).call(Peer::Client(FIRST), Double(1), 5);

        let Player { up, down, .. } = &mut net.players[0];
        let (link, mut packets) = (if spoils_server { up } else { down }, Vec::new());
        link.conditions.delay = 0;
        link.tick(|packet| packets.push(packet.to_vec()));
        for packet in packets {
            link.send(&if tick >= start && dice.bool() {
                mutated(&packet, &mut dice)
            } else {
                packet
            });
        }
        // The server's packets then wait in the link until the next turn of this loop.
        link.conditions.delay = u32::from(!spoils_server);
        let act = |player: &mut Player| {
            let own = player.find(0).filter(|_| player.id == FIRST);
            own.into_iter().for_each(|own| set(&player.world, own, Health(tick)));
            outbox(&mut player.world).send(To::Server, Chat("hi".into(), own));
            outbox(&mut player.world).send(To::Server, Spark(tick, own));
            outbox(&mut player.world).call(Peer::Server, Double(2), 5);
            if player.id == FIRST {
                player.client.predict(&mut player.world, Steer::default, |_| ()).unwrap();
                player.client.interpolate(&player.world, 0.5);
            }
        };
        let look_back = |past: Past<Place>| past.seen_by(FIRST).iter().count();
        net.tick_with(|world| _ = world.run(look_back), act);
    }
    assert_eq!(net.players[1].get(0), Some(Place(19.0)), "the other client has noticed");
    net.reason(FIRST).cloned()
}

fn fuzz(seeds: std::ops::Range<u64>) {
    for spoils_server in [true, false] {
        let reasons = seeds.clone().map(|seed| play(seed, spoils_server).map(|it| it.to_string()));
        assert!(BTreeSet::from_iter(reasons).len() > 6, "the mutations reach too little");
    }
}

fn a_silent_client_costs_bounded_memory() {
    let mut config = ServerConfig::default();
    config.timeout_ticks = u32::MAX;
    let mut net = Net::with(config);
    net.join(new_world());
    net.settle();
    net.players.clear();
    let mut used = Vec::new();
    for tick in 0..2000 {
        let shot = net.world.spawn((name(tick), Place(0.0)));
        outbox(&mut net.world).send(To::All, Spark(tick, None));
        net.run(1);
        net.world.delete_entity(shot).unwrap();
        used.extend((tick % 1000 == 999).then(|| ALLOCATOR.0.load(Relaxed)));
    }
    assert!(used[1] <= used[0] + 1024 && net.server.clients().eq([FIRST]), "{used:?}");
}

/// It is one test, since the allocator counts for the whole process.
#[test]
fn no_peer_causes_a_panic_or_takes_much_memory() {
    a_silent_client_costs_bounded_memory();
    fuzz(0..std::env::var("FUZZ_GAMES").map_or(80, |games| games.parse().unwrap()));
}
