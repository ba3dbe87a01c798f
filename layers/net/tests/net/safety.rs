//! Clients that misbehave, and what is reported of those that do not.

use serde::{Deserialize, Serialize, Serializer, ser::SerializeSeq};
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

/// It claims 2⁴⁰ items, none of which has a byte.
#[derive(Clone, Deserialize)]
struct Endless(#[expect(dead_code)] Vec<()>);

impl Serialize for Endless {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_seq(Some(usize::MAX >> 24))?.end()
    }
}

fn dropped_for<E: Serialize + for<'a> Deserialize<'a> + Send + Sync + 'static>(event: E) -> String {
    let reason = dropped_after(|net| {
        for world in net.players.iter_mut().map(|it| &mut it.world).chain([&mut net.world]) {
            world.declare_event::<E>(|it| reliable(it.stable_name("Trap")));
        }
        outbox(&mut net.players[0].world).send(To::Server, event);
    });
    reason.to_string()
}

#[test]
fn a_value_cannot_hang_the_server_or_overflow_its_stack() {
    assert!(dropped_for(Endless(Vec::new())).contains("too many parts"));
    let chain = (0..200).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
    assert!(dropped_for(chain).contains("nests too deeply"));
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

/// It is followed by bytes that are never read.
#[derive(Clone, Deserialize)]
struct Padded(Vec<()>);

impl Serialize for Padded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.0, "x".repeat(400)).serialize(serializer)
    }
}

#[test]
fn padding_buys_a_value_no_more_parts() {
    assert!(dropped_for(Padded(vec![(); 3000])).contains("too many parts"));
}

#[test]
fn a_value_of_too_many_parts_does_not_panic_the_server_that_has_it() {
    #[derive(Component, Clone, Portable)]
    #[turnstile(saved, with(replicated, owner_only))]
    struct Hollow(Entity, Vec<()>);

    let reason = dropped_after(|net| {
        net.players.iter_mut().for_each(|it| it.world.register::<Hollow>());
        net.world.spawn((Hollow(NOBODY, vec![(); 3000]), Owner(FIRST)));
    });
    assert!(reason.to_string().contains("too many parts"), "{reason}");
}
