//! What reaches a client, and what does not.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

#[test]
fn each_change_arrives_in_its_own_tick() {
    let mut net = Net::new(1);
    let own = net.players[0].world.spawn(Health(99));
    let orc = net.world.spawn((name(1), Health(5)));
    let bow = net.world.spawn((name(2), Target(orc), Link(ChildOf, orc)));
    net.run(1);
    let [seen_orc, seen_bow] = [1, 2].map(|it| net.players[0].find(it).unwrap());
    assert_eq!(net.players[0].get(2), Some(Target(seen_orc)));
    assert_eq!(net.players[0].world.links::<ChildOf>().target(seen_bow), Some(seen_orc));

    net.world.write_storage::<Health>().disable(orc);
    net.world.remove_bundle::<Target>(bow);
    net.run(1);
    assert_eq!((net.players[0].get::<Health>(1), net.players[0].get::<Target>(2)), (None, None));
    assert!(net.players[0].world.read_storage::<Health>().disabled().join().eq([&Health(5)]));

    net.world.delete_entity(orc).unwrap();
    net.run(1);
    assert_eq!(net.players[0].replicas(), 0);
    assert_eq!(get(&net.players[0].world, own), Some(Health(99)));
}

#[test]
fn an_idle_world_sends_only_keep_alives() {
    let mut net = Net::new(1);
    net.world.spawn_batch((0..200).map(|n| (name(n), Health(n), Place(0.0))));
    net.world.insert(Score(1, None));
    net.settle();
    for _ in 0..20 {
        // Borrowing, and writing the same value, are no change.
        (&mut net.world.write_storage::<Health>()).join().for_each(|_| ());
        (&mut net.world.write_storage::<Place>()).join().for_each(|mut it| it.0 = 0.0);
        net.run(1);
        assert!(net.players[0].packets.len() == 1 && net.players[0].bytes() <= 12);
    }
}

#[test]
fn a_delta_costs_one_byte_beside_its_value() {
    let mut net = Net::new(1);
    net.world.spawn_batch((0..200).map(|n| (name(n), Health(n), Place(0.0))));
    net.settle();
    let before = net.server.traffic(FIRST).unwrap().bytes_by_type;
    (&mut net.world.write_storage::<Place>()).join().for_each(|mut it| it.0 += 1.0);
    net.run(1);
    assert!(net.players[0].bytes() <= 200 * 5 + 20);
    let after = net.server.traffic(FIRST).unwrap().bytes_by_type;
    let grown = after.iter().zip(before).map(|(new, old)| (new.0, new.1 - old.1));
    assert!(grown.filter(|it| it.1 > 0).eq([("Place", 800)]));
}

#[derive(Component, Debug, PartialEq, Clone)]
#[turnstile(name = "Height", with(replicated_as::<_, Decimetres>))]
struct Height(f32);

#[derive(Serialize, Deserialize)]
struct Decimetres(u8);

impl From<&Height> for Decimetres {
    fn from(height: &Height) -> Self {
        Self((height.0 * 10.0).round() as u8)
    }
}

impl From<Decimetres> for Height {
    fn from(height: Decimetres) -> Self {
        Self(f32::from(height.0) / 10.0)
    }
}

#[test]
fn a_type_can_have_its_own_encoding() {
    let mut net = Net::new(1);
    net.players[0].world.register::<Height>();
    let tree = net.world.spawn((name(1), Height(1.52)));
    net.settle();
    assert_eq!(net.players[0].get(1), Some(Height(1.5)));
    set(&net.world, tree, Height(1.53));
    net.run(3);
    assert!(net.server.traffic(FIRST).unwrap().bytes_by_type.contains(&("Height", 1)));
}

#[test]
fn a_handle_that_comes_again_after_a_restore_is_another_entity() {
    let mut net = Net::new(1);
    let snapshot = Snapshot::take(&mut net.world, []).unwrap();
    let first = net.world.spawn(name(1));
    net.run(1);
    let replica = net.players[0].find(1).unwrap();
    snapshot.restore(&mut net.world, []).unwrap();
    assert_eq!(net.world.spawn(name(1)), first);
    net.run(1);
    assert!(net.players[0].find(1).is_some() && !net.players[0].world.is_alive(replica));
}

#[test]
fn a_value_beyond_a_packet_arrives_whole_and_one_beyond_the_limit_is_reported() {
    let mut net = Net::new(1);
    net.players[0].set_link(conditions(0.3, 0.1, 1, 3));
    let ship = net.world.spawn((name(1), Cargo(vec![7; 100_000])));
    while !net.server.is_caught_up(FIRST) || net.players[0].replicas() == 0 {
        net.run(1);
        assert!(net.players[0].bytes() <= 8192);
        assert!(net.players[0].get::<Cargo>(1).is_none_or(|it| it.0.len() == 100_000));
    }
    set(&net.world, ship, Cargo(vec![8; 300_000]));
    net.run(2);
    let [Notice::NotSent(error)] = &net.notices[..] else { panic!("{:?}", net.notices) };
    assert_eq!((error.entity, error.type_name), (Some(ship), "Cargo"));
    set(&net.world, ship, Cargo(vec![9]));
    net.settle();
    assert_eq!(net.players[0].get(1), Some(Cargo(vec![9])));
}

#[test]
fn a_specs_dispatcher_can_run_the_game() {
    struct Heal;

    impl<'a> System<'a> for Heal {
        type SystemData = (Entities<'a>, WriteStorage<'a, Health>, Write<'a, Outbox>);

        fn run(&mut self, (entities, mut healths, mut outbox): Self::SystemData) {
            (&mut healths).join().for_each(|it| it.0 += 1);
            let born = entities.build_entity().with(Health(0), &mut healths).build();
            outbox.send(To::All, Chat("born".into(), Some(born)));
        }
    }

    let (mut net, mut dispatcher) =
        (Net::new(1), DispatcherBuilder::new().with(Heal, "", &[]).build());
    let mut heard = listen::<Received<Chat>>(&mut net.players[0].world);
    dispatcher.setup(&mut net.world);
    for _ in 0..3 {
        net.tick_with(|world| dispatcher.dispatch(world), |_| ());
        net.world.maintain();
    }
    net.settle();
    let world = &net.players[0].world;
    let born =
        heard(world).into_iter().map(|it| get::<Health>(world, it.event.1.unwrap()).unwrap().0);
    assert!(born.eq([2, 1, 0]));
}

#[test]
fn many_clients_get_the_same_on_threads() {
    let mut net = Net::new(30);
    net.world.spawn_batch((0..400).map(|n| (name(n), Cargo(vec![0; 12]))));
    for round in 1..5 {
        (&mut net.world.write_storage::<Cargo>()).join().for_each(|it| it.0 = vec![round; 18]);
        net.run(1);
    }
    net.settle();
    assert!(net.players.iter().all(|it| it.get(399) == Some(Cargo(vec![4; 18]))));
}

#[test]
fn a_server_may_have_millions_of_entities_that_are_not_replicated() {
    let mut net = Net::new(1);
    net.world.spawn_batch((0..2_200_000).map(|_| ()));
    net.world.spawn(name(1));
    net.run(2);
    assert!(net.players[0].find(1).is_some());
}
