//! Clients that misbehave, and what is reported of those that do not.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

/// Why the first client is dropped after `offend`. The second must not notice.
fn dropped_after(offend: impl FnOnce(&mut Net)) -> Reason {
    let mut net = Net::new(2);
    offend(&mut net);
    net.world.spawn(name(1));
    net.run(20);
    assert!(net.server.clients().eq([SECOND]) && net.players[1].find(1).is_some());
    let reason = net.reason(FIRST).unwrap().clone();
    assert_eq!(net.players[0].client.status(), &Status::Ended(reason.clone()));
    reason
}

#[test]
fn a_bad_client_is_dropped_with_a_reason() {
    assert!(matches!(
        dropped_after(|net| net.server.receive(FIRST, &[99, 0, 0, 0, 0, 200])),
        Reason::Malformed(_)
    ));
    assert!(matches!(dropped_after(|net| net.server.receive(FIRST, &[])), Reason::Malformed(_)));
    assert_eq!(dropped_after(|net| net.server.receive(FIRST, &[0; 1201])), Reason::Oversized);
    let flood = |net: &mut Net| (0..600).for_each(|_| net.server.receive(FIRST, &[0; 5]));
    assert_eq!(dropped_after(flood), Reason::Flooding);
}

#[test]
fn a_silent_client_times_out_or_is_dropped_for_its_backlog() {
    let silent = |net: &mut Net| {
        net.players[0].up.conditions.loss = 1.0;
        net.run(600);
    };
    assert_eq!(dropped_after(silent), Reason::TimedOut);
    let swamped = |net: &mut Net| {
        (0..11).for_each(|_| {
            outbox(&mut net.world).send(To::Client(FIRST), Chat("x".repeat(100_000), None))
        });
    };
    assert_eq!(dropped_after(swamped), Reason::Backlog);
}

#[test]
fn an_honest_burst_is_paced_and_not_punished() {
    let mut net = Net::new(1);
    let mut heard = listen::<Received<Chat>>(&mut net.world);
    (0..3000).for_each(|_| {
        outbox(&mut net.players[0].world).send(To::Server, Chat(String::new(), None))
    });
    net.run(30);
    assert_eq!((heard(&net.world).len(), &net.notices[..]), (3000, &[][..]));
}

#[derive(Clone, Serialize, Deserialize)]
struct Chain(Option<Box<Chain>>);

/// Why a client is dropped that sends these bytes as an `E`, which its own `send` would refuse.
fn dropped_for<E: Serialize + for<'a> Deserialize<'a> + Send + Sync + 'static>(
    value: &[u8],
) -> String {
    let reason = dropped_after(|net| {
        for world in net.players.iter_mut().map(|it| &mut it.world).chain([&mut net.world]) {
            world.declare_event::<E>(|it| unreliable(it.stable_name("Trap")));
        }
        net.run(4);
        let types = net.players[0].client.traffic().bytes_by_type;
        let number = types.iter().position(|it| it.0 == "Trap").unwrap() as u8;
        let length = value.len() + 2;
        let start = [99, 0, 0, 0, 0, 2, length as u8 | 0x80, (length >> 7) as u8, 2, number];
        net.server.receive(FIRST, &[&start, value].concat());
    });
    reason.to_string()
}

/// The length of a list, whose items need no bytes.
const ENDLESS: [u8; 6] = [0xff, 0xff, 0xff, 0xff, 0xff, 0x1f];

#[test]
fn a_value_cannot_hang_the_server_or_overflow_its_stack() {
    assert!(dropped_for::<Vec<()>>(&ENDLESS).contains("Vec<()>` is invalid"));
    assert!(dropped_for::<Chain>(&[&[1; 900][..], &[0]].concat()).contains("Chain` is invalid"));
}

#[test]
fn traffic_is_reported() {
    let mut net = Net::new(1);
    net.players[0].set_link(conditions(0.0, 0.0, 4, 0));
    net.players[0].down.conditions.loss = 0.25;
    net.run(500);
    let traffic = net.server.traffic(FIRST).unwrap();
    assert!(
        (8.5..10.0).contains(&traffic.round_trip) && (0.1..0.4).contains(&traffic.loss),
        "{traffic:?}"
    );
    assert!(traffic.bytes_sent > net.players[0].client.traffic().bytes_received);
}

#[test]
fn a_packet_has_one_list_of_acknowledgements() {
    let packet = [99, 0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 0];
    let reason = dropped_after(|net| net.server.receive(FIRST, &packet));
    assert!(reason.to_string().contains("two lists"), "{reason}");
}

#[test]
fn padding_buys_a_value_no_more_memory() {
    let items = [0x80, 0x80, 0x06];
    assert!(dropped_for::<Vec<()>>(&[&items[..], &[0; 1000]].concat()).contains("is invalid"));
}

#[test]
fn a_value_that_takes_far_more_memory_than_bytes_disconnects_nobody() {
    #[derive(Component, Clone, Portable)]
    #[turnstile(saved, with(replicated))]
    struct Hollow(Entity, Vec<()>);

    let mut net = Net::new(1);
    net.world.spawn((name(1), Hollow(NOBODY, vec![(); 200_000])));
    net.settle();
    assert_eq!(
        (net.players[0].get::<Hollow>(1).unwrap().1.len(), &net.notices[..]),
        (200_000, &[][..])
    );
}
