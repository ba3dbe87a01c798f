//! The handshake, and clients that come late or again.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
struct Mana(u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, name = "Mana", with(replicated))]
struct WiderMana(u16);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
struct Ammo(u8);

#[test]
fn a_late_client_gets_the_world_within_its_budget() {
    let mut net = Net::new(0);
    net.world.spawn_batch((0..1000).map(|n| (name(n), Health(n))));
    net.run(5);
    net.join(new_world());
    net.server.set_budget(FIRST, 1000);
    let mut ticks = 0;
    while !net.server.is_caught_up(FIRST) {
        net.run(1);
        assert!(net.players[0].bytes() <= 1000);
        ticks += 1;
    }
    assert!((12..25).contains(&ticks), "{ticks}");
    assert_eq!((net.players[0].replicas(), &net.notices[..]), (1000, &[Notice::Joined(FIRST)][..]));
}

#[test]
fn a_returning_client_starts_afresh() {
    let mut net = Net::new(1);
    let [old, _] = [1, 2].map(|n| net.world.spawn(name(n)));
    net.settle();
    net.players[0].client.disconnect("back soon");
    net.run(2);
    assert_eq!(net.reason(FIRST), Some(&Reason::Closed("back soon".into())));
    net.world.delete_entity(old).unwrap();
    let world = net.players.remove(0).world;
    net.join(world);
    net.settle();
    assert!(net.players[0].replicas() == 1 && net.players[0].find(2).is_some());
}

#[test]
fn a_returning_client_loses_only_the_resources_that_a_server_gave_it() {
    let mut net = Net::new(1);
    net.world.insert(Score(1, None));
    net.settle();
    let (returning, mut fresh) = (net.players.remove(0).world, new_world());
    assert!(returning.has_value::<Score>());
    fresh.insert(Score(0, None));

    let mut net = Net::new(0);
    [returning, fresh].into_iter().for_each(|world| net.join(world));
    net.settle();
    assert!(net.players.iter().map(|it| it.world.has_value::<Score>()).eq([false, true]));
}

fn refusal(on_server: fn(&mut World), on_client: fn(&mut World)) -> String {
    let (mut net, mut world) = (Net::new(0), new_world());
    net.world.spawn(name(1));
    on_server(&mut net.world);
    on_client(&mut world);
    net.join(world);
    net.run(40);
    let [Notice::Left(FIRST, reason)] = &net.notices[..] else { panic!("{:?}", net.notices) };
    assert_eq!(net.players[0].client.status(), &Status::Ended(reason.clone()));
    assert!(net.players[0].replicas() == 0 && !net.server.is_in_touch(FIRST));
    let Reason::TypesDiffer(difference) = reason else { panic!("{reason}") };
    difference.clone()
}

/// No derive declares it, so the other side cannot find it.
fn declare_charm(world: &mut World) {
    world.declare::<Foreign<u8>>(|it| replicated(it.saved("Charm")));
}

#[test]
fn other_types_are_refused_by_name() {
    assert_eq!(
        refusal(declare_charm, |world| world
            .declare::<Foreign<u8>>(|it| replicated(it.saved("Hex")))),
        "component `Charm` is only on the server, component `Hex` is only on the client"
    );
    assert_eq!(
        refusal(World::register::<Mana>, World::register::<WiderMana>),
        "component `Mana` has other fields"
    );
    assert_eq!(
        refusal(|world| world.declare::<Health>(owner_only), |_| ()),
        "component `Health` is owner-only on one side"
    );
}

#[test]
fn types_may_be_met_late_and_in_any_order() {
    let mut net = Net::new(2);
    net.world.spawn((name(1), Mana(3)));
    net.players[0].world.register::<Ammo>();
    net.run(10);
    net.world.spawn((name(2), Ammo(4)));
    net.players[0].world.register::<Mana>();
    declare_charm(&mut net.world);
    declare_charm(&mut net.players[0].world);
    net.run(130);
    assert_eq!((net.players[0].get(1), net.players[0].get(2)), (Some(Mana(3)), Some(Ammo(4))));
    assert!(matches!(net.notices[..], [Notice::Left(SECOND, Reason::TypesDiffer(_))]));
}

#[test]
#[should_panic = "has no stable name"]
fn a_type_needs_a_name() {
    let mut world = World::new();
    world.declare::<Foreign<u8>>(replicated);
    Server::new(&mut world, ServerConfig::default());
}

#[test]
fn another_version_of_the_protocol_is_refused_by_name() {
    let mut net = Net::new(0);
    net.server.connect(FIRST);
    // The first packet of version 1, from a client that has no types.
    net.server.receive(FIRST, &[0, 1, 0, 0, 0, 1, 0, 4, 3, 0, 1, 0]);
    net.run(1);
    let reason = net.reason(FIRST).unwrap().to_string();
    assert!(
        reason.contains("version 2 of turnstile-net's protocol, and the other version 1"),
        "{reason}"
    );
}
