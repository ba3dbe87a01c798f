//! Whatever a client does to a replica, it ends as the server has it.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

#[test]
fn writes_insertions_removals_and_toggles_are_undone() {
    let mut net = Net::new(1);
    let chest = net.world.spawn((name(1), Health(5), Place(1.0), Cargo(vec![1])));
    net.world.spawn((name(2), Link(ChildOf, chest), Link(Owes(3), chest)));
    net.world.insert(Score(1, Some(chest)));
    net.settle();
    let [chest, lid] = [1, 2].map(|it| net.players[0].find(it).unwrap());
    let world = &mut net.players[0].world;
    world.component_mut::<Health>(chest).unwrap().0 = 99;
    world.write_storage::<Place>().disable(chest);
    world.remove_bundle::<Cargo>(chest);
    world.insert_bundle(chest, (Purse(1000), Foreign("its own"))).unwrap();
    world.links_mut::<ChildOf>().unlink(lid, chest);
    world.link(lid, Owes(0), chest).unwrap();
    world.set_dormant(lid, true).unwrap();
    world.remove::<Score>();
    net.run(1);

    let player = &net.players[0];
    assert_eq!((player.get(1), player.get(1)), (Some(Health(5)), Some(Place(1.0))));
    assert_eq!((player.get(1), player.get::<Purse>(1)), (Some(Cargo(vec![1])), None));
    assert!(player.get::<Foreign<&str>>(1).is_some() && player.find(2) == Some(lid));
    assert_eq!(player.world.links::<ChildOf>().target(lid), Some(chest));
    assert_eq!(player.world.links::<Owes>().get(lid, chest), Some(&Owes(3)));
    assert_eq!(*player.world.fetch::<Score>(), Score(1, Some(chest)));
}

#[test]
fn a_deleted_replica_comes_back_with_its_children_and_what_names_it() {
    let mut net = Net::new(1);
    let ship = net.world.spawn((name(1), Health(5), Children([name(2), name(3)])));
    net.world.spawn((name(4), Target(ship), Link(Owes(1), ship)));
    net.settle();
    let seen = net.players[0].find(1).unwrap();
    net.players[0].world.delete_entity(seen).unwrap();
    set(&net.world, ship, Health(6));
    net.run(1);

    let player = &net.players[0];
    let [ship, bow, stern, hunter] = [1, 2, 3, 4].map(|it| player.find(it).unwrap());
    assert_eq!((player.get(1), player.get(4)), (Some(Health(6)), Some(Target(ship))));
    assert!(player.world.links::<ChildOf>().sources(ship).eq([bow, stern]));
    assert!(player.world.links::<Owes>().targets(hunter).eq([ship]) && player.replicas() == 4);
}

#[test]
fn what_the_server_has_removed_is_not_added_for_a_requirement() {
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    #[turnstile(saved, with(replicated))]
    struct Armour;

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved, with(replicated), requires(Armour))]
    struct Knight;

    let mut net = Net::new(0);
    let knight = net.world.spawn((name(1), Knight));
    net.world.remove_bundle::<Armour>(knight);
    net.join(new_world());
    for _ in 0..20 {
        net.tick_with(|_| (), |it| it.world.maintain());
        assert!(net.players[0].find(1).is_none() || net.players[0].get::<Armour>(1).is_none());
    }
    assert!(net.players[0].get::<Knight>(1).is_some());
}

#[test]
fn a_state_runs_its_transitions_on_a_client() {
    #[derive(States, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[turnstile(saved, with(replicated))]
    enum Phase {
        Lobby,
        Match,
    }

    let mut net = Net::new(1);
    let world = &mut net.players[0].world;
    world.on_exit(Phase::Lobby, |mut log: Write<Vec<&'static str>>| log.push("left the lobby"));
    world.on_enter(Phase::Match, |mut log: Write<Vec<&'static str>>| log.push("began"));
    let menu = world.spawn(DeleteOnExit(Phase::Lobby));
    for phase in [Phase::Lobby, Phase::Match] {
        net.world.set_state(phase.clone());
        net.world.maintain();
        net.run(10);
        assert_eq!(net.players[0].world.fetch::<State<Phase>>().get(), &phase);
    }
    let world = &net.players[0].world;
    assert!(*world.fetch::<Vec<&str>>() == ["left the lobby", "began"] && !world.is_alive(menu));
}

#[test]
fn entities_follow_the_server_when_prediction_stops() {
    let mut net = Net::new(1);
    let hero = net.world.spawn((name(1), Owner(FIRST), Health(1)));
    for _ in 0..20 {
        net.tick_with(
            |_| (),
            |it| it.client.predict(&mut it.world, Steer::default, |_| ()).unwrap(),
        );
    }
    set(&net.world, hero, Health(2));
    net.run(10);
    assert_eq!(net.players[0].get(1), Some(Health(2)));
}
