//! Trees arrive whole and in order.

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::{Name, *};

fn children(world: &World, parent: Entity) -> Vec<Name> {
    world.links::<ChildOf>().sources(parent).filter_map(|it| get(world, it)).collect()
}

fn seen(player: &Player) -> Vec<u32> {
    (0..10).filter(|&it| player.find(it).is_some()).collect()
}

#[test]
fn a_parent_that_has_nothing_else_arrives_and_goes_with_its_last_child() {
    let mut net = Net::new(1);
    let group = net.world.spawn(Children([name(1)]));
    net.run(1);
    let child = net.players[0].find(1).unwrap();
    assert!(net.players[0].world.links::<ChildOf>().target(child).is_some());
    let child = net.world.links::<ChildOf>().sources(group).next().unwrap();
    net.world.links_mut::<ChildOf>().unlink(child, group);
    net.run(1);
    assert_eq!(net.players[0].replicas(), 1);
}

#[test]
fn children_keep_the_servers_order_whatever_either_side_does() {
    for seed in 0..8 {
        let (mut net, mut dice) = (Net { seed, ..Net::new(0) }, Rng::with_seed(seed));
        net.join(new_world());
        net.players[0].set_link(conditions(0.3, 0.1, 1, 4));
        let parents = [0, 1].map(|it| net.world.spawn(name(it)));
        let mut all = vec![NOBODY];
        for number in 2..150 {
            let [one, other] = [(); 2].map(|()| *dice.choice(&all).unwrap());
            let parent = parents[dice.usize(..2)];
            match dice.u32(..8) {
                0 => all.push(net.world.spawn((name(number), Link(ChildOf, parent)))),
                1 => all.push(net.world.spawn((name(number), Health(0), Link(ChildOf, parent)))),
                2 if number % 3 == 0 => _ = net.world.delete_entity(one),
                2 => _ = net.world.link(one, ChildOf, parent),
                3 => {
                    let Some(parent) = net.players[0].find(0) else { continue };
                    let mut links = net.players[0].world.links_mut::<ChildOf>();
                    let first = links.sources(parent).next();
                    first.map(|it| links.move_before(it, None, parent));
                }
                _ => {
                    _ = net.world.links_mut::<ChildOf>().move_before(
                        one,
                        Some(other).filter(|&it| it != NOBODY),
                        parent,
                    )
                }
            }
            net.run(dice.usize(..2));
        }
        net.settle();
        for (number, parent) in (0..).zip(parents) {
            let replica = net.players[0].find(number).unwrap();
            assert_eq!(
                children(&net.players[0].world, replica),
                children(&net.world, parent),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_child_that_moves_costs_one_record() {
    let mut net = Net::new(1);
    let parent = net.world.spawn(name(0));
    let all = net.world.spawn_batch((1..500).map(|it| (name(it), Link(ChildOf, parent))));
    net.settle();
    for (child, before) in [(498, Some(all[0])), (0, None), (200, Some(all[100]))] {
        net.world.links_mut::<ChildOf>().move_before(all[child], before, parent);
        net.run(1);
        assert!(net.players[0].bytes() < 24);
        assert_eq!(
            children(&net.players[0].world, net.players[0].find(0).unwrap()),
            children(&net.world, parent)
        );
    }
}

#[test]
fn an_entity_brings_its_relatives_under_any_interest() {
    for way in 0..4 {
        let mut net = Net::new(1);
        let fleet = net.world.spawn((name(0), Children([name(1)])));
        let ship = net.world.spawn((
            name(2),
            Link(ChildOf, fleet),
            Children([(name(3), Children([name(4)]))]),
        ));
        net.world.spawn((name(5), Room(9), Link(ChildOf, ship), Children([name(6)])));
        net.server.set_interest(FIRST, Interest::Rooms(vec![1]));
        net.run(2);
        assert!(seen(&net.players[0]).is_empty());
        match way {
            0 => set(&net.world, ship, Room(1)),
            1 => set(&net.world, ship, Owner(FIRST)),
            2 => set(&net.world, ship, SeenByAll),
            _ => net.server.set_interest(FIRST, Interest::Mask([ship.id()].into_iter().collect())),
        }
        net.run(1);
        assert_eq!(seen(&net.players[0]), [0, 2, 3, 4], "way {way}");

        let turret = net.world.links::<ChildOf>().sources(ship).next().unwrap();
        net.world.link(turret, ChildOf, fleet).unwrap();
        net.run(1);
        assert_eq!(seen(&net.players[0]), [0, 2], "way {way}");
    }
}

#[test]
fn a_private_tree_is_one_clients_and_is_not_predicted() {
    let mut net = Net::new(2);
    let hero = net.world.spawn(name(1));
    let hand = net.world.spawn((
        name(2),
        Purse(3),
        Private(FIRST),
        Link(ChildOf, hero),
        Children([name(3)]),
    ));
    net.run(1);
    assert_eq!((seen(&net.players[0]), seen(&net.players[1])), (vec![1, 2, 3], vec![1]));
    for coins in 4..40 {
        set(&net.world, hand, Purse(coins));
        net.tick_with(
            |_| (),
            |it| it.client.predict(&mut it.world, Steer::default, |_| ()).unwrap(),
        );
        assert_eq!(
            (net.players[0].get(2), net.players[0].get::<Owner>(2)),
            (Some(Purse(coins)), None)
        );
    }
    assert_eq!(net.players[0].client.corrections(), 0);
    set(&net.world, hand, Private(SECOND));
    net.run(1);
    assert_eq!((seen(&net.players[0]), seen(&net.players[1])), (vec![1], vec![1, 2, 3]));
}
