//! Writes by clients.

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

fn granted() -> (Net, Entity) {
    let mut net = Net::new(2);
    let kite = net.world.spawn((name(1), Place(0.0), Health(5)));
    net.server.grant::<Place>(kite, FIRST);
    net.run(2);
    (net, kite)
}

fn write<T: Component>(net: &Net, player: usize, value: T) {
    set(&net.players[player].world, net.players[player].find(1).unwrap(), value);
}

fn places(net: &Net, kite: Entity) -> [f32; 3] {
    [get::<Place>(&net.world, kite), net.players[0].get(1), net.players[1].get(1)]
        .map(|it| it.unwrap().0)
}

fn causes(net: &Net, kite: Entity) -> Vec<Refusal> {
    let cause = |notice: &Notice| match *notice {
        Notice::WriteRefused { client: FIRST, entity, component: "Place", cause, .. }
            if entity == kite =>
        {
            cause
        }
        _ => panic!("{notice:?}"),
    };
    net.notices.iter().map(cause).collect()
}

#[test]
fn only_what_is_granted_is_written() {
    let (mut net, kite) = granted();
    write(&net, 0, Place(3.0));
    write(&net, 0, Health(999));
    write(&net, 1, Place(-1.0));
    net.run(3);
    assert_eq!((places(&net, kite), get(&net.world, kite)), ([3.0; 3], Some(Health(5))));
    assert_eq!(net.notices, []);
}

#[test]
fn a_write_after_the_grant_has_ended_is_dropped_and_reported() {
    let (mut net, kite) = granted();
    write(&net, 0, Place(3.0));
    net.run(1);
    net.server.grant::<Place>(kite, SECOND);
    net.run(3);
    assert_eq!((places(&net, kite), causes(&net, kite)), ([0.0; 3], vec![Refusal::NoAuthority]));
    write(&net, 1, Place(4.0));
    net.run(3);
    net.server.revoke::<Place>(kite);
    write(&net, 1, Place(5.0));
    net.run(3);
    assert_eq!(places(&net, kite), [4.0; 3]);
}

#[test]
fn an_invalid_write_is_undone() {
    let (mut net, kite) = granted();
    net.server.validate::<Place>(|world, _, entity, new| {
        (new.0 - get::<Place>(world, entity).unwrap().0).abs() < 5.0
    });
    for (place, expected) in [(4.0, 4.0), (100.0, 4.0), (8.0, 8.0)] {
        write(&net, 0, Place(place));
        net.run(4);
        assert_eq!(places(&net, kite), [expected; 3]);
    }
    assert_eq!(causes(&net, kite), [Refusal::Invalid]);
}

#[test]
fn both_sides_may_write_over_a_bad_link_and_still_agree() {
    for seed in 0..30 {
        let ((mut net, kite), mut dice) = (granted(), fastrand::Rng::with_seed(seed));
        net.server.validate::<Place>(|_, _, _, new| new.0 < 90.0);
        net.players.iter_mut().for_each(|it| it.set_link(conditions(0.4, 0.2, 1, 5)));
        for _ in 0..dice.u32(20..80) {
            let place = Place(dice.u8(..100).into());
            match dice.u32(..20) {
                0 => set(&net.world, kite, place),
                1 => net.server.grant::<Place>(kite, ClientId(dice.u64(..2))),
                2 => net.server.grant::<Health>(kite, FIRST),
                3 => set(&net.world, kite, Owner(ClientId(dice.u64(..2)))),
                _ if net.players[0].replicas() == 1 => write(&net, 0, place),
                _ => {}
            }
            net.run(1);
        }
        net.players.iter_mut().for_each(|it| it.set_link(Conditions::default()));
        net.server.grant::<Place>(kite, FIRST);
        net.run(100);
        let places = places(&net, kite);
        assert_eq!(places, [places[0]; 3], "seed {seed}");
    }
}

#[test]
fn a_grant_of_a_stale_handle_does_not_leave_the_client_wrong() {
    let mut net = Net::new(1);
    let stale = net.world.spawn(name(1));
    net.world.delete_entity(stale).unwrap();
    net.world.maintain();
    let orc = net.world.spawn((name(2), Health(1)));
    assert_eq!(orc.id(), stale.id());
    net.server.grant::<Health>(orc, FIRST);
    net.settle();
    net.server.grant::<Health>(stale, FIRST);
    set(&net.world, orc, Health(2));
    net.settle();
    assert_eq!(net.players[0].get(2), Some(Health(2)));
}

#[test]
fn a_write_keeps_the_handles_that_the_client_cannot_see() {
    #[derive(Component, Clone, Debug, PartialEq, Portable)]
    #[turnstile(saved, with(replicated))]
    struct Route(u32, Vec<Entity>);

    let mut net = Net::new(1);
    net.server.set_interest(FIRST, Interest::Rooms(vec![1]));
    let [near, far, farther] = [1, 2, 3].map(|it| net.world.spawn((name(10 + it), Room(it))));
    let cart = net.world.spawn((name(1), Room(1), Route(0, vec![far, near, farther])));
    net.run(6);
    net.server.grant::<Route>(cart, FIRST);
    let drive = |net: &mut Net, change: fn(&mut Route)| {
        net.run(3);
        let replica = net.players[0].find(1).unwrap();
        change(net.players[0].world.component_mut::<Route>(replica).unwrap());
        net.run(2);
        get::<Route>(&net.world, cart).unwrap()
    };
    assert_eq!(drive(&mut net, |it| it.0 = 5), Route(5, vec![far, near, farther]));
    assert_eq!(drive(&mut net, |it| _ = it.1.remove(1)), Route(5, vec![far, farther]));
    set(&net.world, far, Room(1));
    assert_eq!(drive(&mut net, |it| it.0 = 6), Route(6, vec![far, farther]));
}

#[test]
fn a_predicting_client_follows_the_swap_of_a_granted_entity() {
    let mut net = Net::new(1);
    let old = net.world.spawn((name(2), Health(0), Cargo(vec![]), Owner(FIRST)));
    let hero = net.world.spawn((name(1), Target(old), Owner(FIRST)));
    net.server.grant::<Health>(old, FIRST);
    for tick in 0..40 {
        if tick == 20 {
            net.world.delete_entity(old).unwrap();
            net.world.maintain();
            let new = net.world.spawn((name(3), Health(0), Cargo(vec![0; 20_000]), Owner(FIRST)));
            set(&net.world, hero, Target(new));
        }
        net.tick_with(
            |_| (),
            |it| it.client.predict(&mut it.world, Steer::default, |_| ()).unwrap(),
        );
    }
    assert_eq!(
        (net.players[0].get(1), net.players[0].replicas()),
        (net.players[0].find(3).map(Target), 2)
    );
}
