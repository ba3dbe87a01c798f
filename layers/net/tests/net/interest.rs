//! Who sees what.

use turnstile_ecs::prelude::*;
use turnstile_net::*;
use turnstile_scene::Bounds;

use crate::support::*;

#[test]
fn a_hidden_entity_is_named_by_nothing_until_it_comes_into_view() {
    let mut net = Net::new(1);
    net.server.set_interest(FIRST, Interest::Rooms(vec![1]));
    let spy = net.world.spawn((name(1), Room(2)));
    net.world.spawn((name(2), Room(1), Target(spy), Link(ChildOf, spy)));
    let parent =
        |net: &Net| net.players[0].world.links::<ChildOf>().target(net.players[0].find(2).unwrap());
    for _ in 0..2 {
        set(&net.world, spy, Room(2));
        net.run(1);
        assert_eq!((net.players[0].replicas(), net.players[0].get(2)), (1, Some(Target(NOBODY))));
        assert!(parent(&net).is_none() && !net.players[0].world.is_alive(NOBODY));

        set(&net.world, spy, Room(1));
        net.run(1);
        let seen = net.players[0].find(1).unwrap();
        assert_eq!((net.players[0].get(2), parent(&net)), (Some(Target(seen)), Some(seen)));
    }
}

#[test]
fn what_happens_out_of_sight_changes_no_byte() {
    let [quiet, busy] = [false, true].map(|is_busy| {
        let (mut net, mut packets) = (Net::new(1), Vec::new());
        net.server.set_interest(FIRST, Interest::Rooms(vec![1]));
        let spy = net.world.spawn((name(1), Room(2), Health(0)));
        let seen = net.world.spawn((name(2), Room(1), Target(spy), Purse(0), Owner(SECOND)));
        net.world.link(seen, Owes(1), spy).unwrap();
        for tick in 0..10 {
            if is_busy {
                net.world.spawn((name(3), Room(2), Link(ChildOf, seen)));
                set(&net.world, spy, Health(tick));
                set(&net.world, seen, Purse(tick));
                outbox(&mut net.world).send(To::All, Spark(tick, Some(spy)));
            }
            // A reliable event arrives, but tells nothing of whom it names.
            outbox(&mut net.world)
                .send(To::All, Chat("psst".into(), Some(if is_busy { spy } else { NOBODY })));
            net.run(1);
            packets.append(&mut net.players[0].packets);
        }
        packets
    });
    assert_eq!(quiet, busy);
}

#[test]
fn owner_only_components_follow_the_owner() {
    let mut net = Net::new(2);
    let chest = net.world.spawn((name(1), Purse(9), Owner(FIRST)));
    let purses = |net: &Net| [0, 1].map(|it| net.players[it].get::<Purse>(1));
    net.run(1);
    assert_eq!(purses(&net), [Some(Purse(9)), None]);
    set(&net.world, chest, Owner(SECOND));
    net.run(1);
    assert_eq!(purses(&net), [None, Some(Purse(9))]);
    assert_eq!([0, 1].map(|it| net.players[it].get(1)), [None, Some(Owner(SECOND))]);
}

#[test]
fn by_distance_an_entity_enters_close_and_leaves_far() {
    let at = |x| Bounds::around([x, 0.0, 0.0], [0.0; 3]);
    let mut net = Net::new(1);
    let (camera, bird) = (net.world.spawn(at(0.0)), net.world.spawn((name(1), at(99.0))));
    for (x, is_seen) in
        [(15.0, false), (9.0, true), (15.0, true), (21.0, false), (15.0, false), (9.0, true)]
    {
        // Setting it again forgets nothing.
        net.server.set_interest(FIRST, Interest::Near { centre: camera, enter: 10.0, leave: 20.0 });
        set(&net.world, bird, at(x));
        net.run(1);
        assert_eq!(net.players[0].find(1).is_some(), is_seen, "at {x}");
    }
    // The next owner of its index starts outside.
    net.world.delete_entity(bird).unwrap();
    net.world.spawn((name(2), at(15.0)));
    net.run(1);
    assert_eq!(net.players[0].replicas(), 0);
    set(&net.world, camera, at(14.0));
    net.run(1);
    assert!(net.players[0].find(2).is_some());
    net.world.delete_entity(camera).unwrap();
    net.run(1);
    assert_eq!(net.players[0].replicas(), 0);
}

#[test]
fn by_distance_an_entity_brings_its_ancestors_and_its_children_without_a_box() {
    let at = |x| Bounds::around([x, 0.0, 0.0], [0.0; 3]);
    let mut net = Net::new(1);
    let fleet = net.world.spawn(name(1));
    let ship = net.world.spawn((name(2), at(50.0), Link(ChildOf, fleet)));
    let bow = net.world.spawn((name(3), at(5.0), Link(ChildOf, ship)));
    let chest = net.world.spawn((name(4), Link(ChildOf, bow), Children([name(5)])));
    net.world.spawn((name(6), at(60.0), Link(ChildOf, chest)));
    net.world.spawn((name(7), Link(ChildOf, ship)));
    let centre = net.world.spawn(at(0.0));
    net.server.set_interest(FIRST, Interest::Near { centre, enter: 10.0, leave: 10.0 });
    net.run(1);
    assert!((1..=7).filter(|&it| net.players[0].find(it).is_some()).eq(1..=5));
    set(&net.world, centre, at(-20.0));
    net.run(1);
    assert_eq!(net.players[0].replicas(), 0);
}
