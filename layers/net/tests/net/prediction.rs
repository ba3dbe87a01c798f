//! Prediction and interpolation.

use std::collections::BTreeSet;

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

const WALL: f32 = 40.0;

/// Heroes have a `Purse`. Shots have a `Health`, which is their fuse.
fn step(world: &mut World) {
    world.run(
        |entities: Entities,
         inputs: Read<Inputs<Steer>>,
         (owners, purses): (ReadStorage<Owner>, ReadStorage<Purse>),
         (mut places, mut fuses): (WriteStorage<Place>, WriteStorage<Health>),
         mut commands: Commands| {
            for (owner, _, mut place) in (&owners, &purses, &mut places).join() {
                let steer = inputs.get(owner.0).copied().unwrap_or_default();
                place.0 = (place.0 + f32::from(steer.push)).min(WALL);
                if steer.fires {
                    commands.spawn((*owner, SpawnKey(inputs.tick()), *place, Health(30)));
                }
            }
            for (shot, _, fuse, mut place) in (&entities, &owners, &mut fuses, &mut places).join() {
                (fuse.0, place.0) = (fuse.0 - 1, place.0 + 2.0);
                if fuse.0 == 0 {
                    commands.delete(shot);
                }
            }
        },
    );
}

fn hero_over(conditions: Conditions) -> (Net, Entity) {
    let mut config = ServerConfig::default();
    config.first_tick = u32::MAX - 100;
    let mut net = Net::with(config);
    net.join(new_world());
    net.players[0].set_link(conditions);
    let hero = net.world.spawn((name(1), Owner(FIRST), Purse(0), Place(0.0)));
    play(&mut net, 70, Steer::default);
    (net, hero)
}

fn play(net: &mut Net, ticks: usize, mut input: impl FnMut() -> Steer) {
    for _ in 0..ticks {
        net.tick_with(step, |it| it.client.predict(&mut it.world, &mut input, step).unwrap());
    }
}

fn random(seed: u64) -> impl FnMut() -> Steer {
    let mut dice = Rng::with_seed(seed);
    move || Steer { push: dice.i8(-3..5), fires: dice.u8(..9) == 0 }
}

fn shots(net: &Net) -> Vec<Entity> {
    let world = &net.players[0].world;
    (&world.entities(), &world.read_storage::<Health>()).join().map(|it| it.0).collect()
}

#[test]
fn with_no_loss_and_no_other_player_there_is_no_correction() {
    for delay in [0, 1, 4, 9] {
        let mut config = ServerConfig::default();
        config.first_tick = u32::MAX - 80;
        let mut net = Net::with(config);
        net.join(new_world());
        net.players[0].set_link(conditions(0.0, 0.0, delay, 0));
        let hero = net.world.spawn((name(1), Owner(FIRST), Purse(0), Place(0.0)));
        play(&mut net, 150, random(delay.into()));
        play(&mut net, 60, Steer::default);
        assert_eq!(net.players[0].client.corrections(), 0, "delay {delay}");
        assert!(get::<Place>(&net.world, hero).unwrap().0 > 20.0 && shots(&net).is_empty());
        assert_eq!(net.players[0].get::<Place>(1), get(&net.world, hero));
    }
}

#[test]
fn an_input_acts_at_once_and_a_predicted_spawn_keeps_its_handle() {
    let (mut net, hero) = hero_over(conditions(0.0, 0.0, 5, 0));
    play(&mut net, 1, || Steer { push: 3, fires: true });
    assert_eq!(
        (net.players[0].get(1), get(&net.world, hero)),
        (Some(Place(3.0)), Some(Place(0.0)))
    );
    let mut handles = BTreeSet::new();
    for _ in 0..20 {
        handles.insert(shots(&net));
        play(&mut net, 1, Steer::default);
    }
    assert!(handles.len() == 1 && shots(&net).len() == 1);
    assert!(net.players[0].world.read_storage::<Replica>().contains(shots(&net)[0]));
}

#[test]
fn a_correction_replays_the_inputs_since() {
    let (mut net, hero) = hero_over(conditions(0.0, 0.0, 5, 0));
    let walk = || Steer { push: 1, fires: false };
    play(&mut net, 10, walk);
    net.world.write_storage::<Place>().get_mut(hero).unwrap().0 -= 100.0;
    play(&mut net, 10, walk);
    assert_eq!(
        (net.players[0].get(1), net.players[0].client.corrections()),
        (Some(Place(-80.0)), 1)
    );
}

#[test]
fn what_the_server_never_did_is_undone() {
    let (mut net, _) = hero_over(conditions(0.0, 0.0, 2, 0));
    net.players[0].up.conditions.loss = 1.0;
    play(&mut net, 1, || Steer { push: 3, fires: true });
    assert_eq!(shots(&net).len(), 1);
    play(&mut net, 10, Steer::default);
    net.players[0].up.conditions.loss = 0.0;
    play(&mut net, 16, Steer::default);
    assert_eq!((net.players[0].get(1), shots(&net).len()), (Some(Place(0.0)), 0));
}

#[test]
fn a_deletion_that_was_wrongly_predicted_is_undone() {
    let (mut net, _) = hero_over(conditions(0.0, 0.0, 4, 0));
    let shot = net.world.spawn((name(2), Owner(FIRST), Place(0.0), Health(25)));
    net.world.spawn((name(3), Target(shot)));
    play(&mut net, 22, Steer::default);
    assert_eq!(shots(&net), []);
    set(&net.world, shot, Health(100));
    play(&mut net, 8, Steer::default);
    assert_eq!(net.players[0].get(3), Some(Target(net.players[0].find(2).unwrap())));
}

#[test]
fn redundancy_hides_a_lost_input() {
    let ((mut net, _), mut input) = (hero_over(conditions(0.0, 0.0, 2, 0)), random(1));
    for tick in 0..90 {
        net.players[0].up.conditions.loss = if tick % 3 == 0 { 0.0 } else { 1.0 };
        play(&mut net, 1, &mut input);
    }
    assert_eq!(net.players[0].client.corrections(), 0);
}

#[test]
fn the_clock_follows_a_delay_that_changes() {
    let (mut net, _) = hero_over(Conditions::default());
    for delay in [8, 1] {
        net.players[0].set_link(conditions(0.0, 0.0, delay, 0));
        play(&mut net, 120, Steer::default);
        let corrections = net.players[0].client.corrections();
        play(&mut net, 20, random(2));
        assert_eq!(net.players[0].client.corrections(), corrections);
        let lead =
            net.players[0].world.fetch::<Inputs<Steer>>().tick().wrapping_sub(net.server.tick());
        assert!((delay + 1..=delay + 4).contains(&lead), "{lead} ahead with a delay of {delay}");
    }
}

#[test]
fn after_a_bad_link_the_prediction_agrees_with_the_server() {
    for seed in 0..4 {
        let (mut net, hero) = hero_over(conditions(0.4, 0.2, 2, 6));
        for round in 0..6 {
            net.players[0].set_link(conditions(if round == 3 { 1.0 } else { 0.4 }, 0.2, 2, 6));
            play(
                &mut net,
                if round == 3 { 40 * seed as usize } else { 15 },
                random(seed * 9 + round),
            );
            net.world.write_storage::<Place>().get_mut(hero).unwrap().0 -= 50.0;
        }
        net.players[0].set_link(Conditions::default());
        play(&mut net, 90, Steer::default);
        assert_eq!(net.players[0].get::<Place>(1), get(&net.world, hero), "seed {seed}");
        assert_eq!(net.players[0].world.entities().join().count(), 1, "seed {seed}");
    }
}

#[test]
fn a_replay_keeps_what_the_client_has_authority_over() {
    let (mut net, hero) = hero_over(conditions(0.0, 0.0, 4, 0));
    set(&net.world, hero, Cargo(vec![]));
    net.server.grant::<Cargo>(hero, FIRST);
    play(&mut net, 20, Steer::default);
    set(&net.world, hero, Place(-5.0));
    play(&mut net, 2, Steer::default);
    set(&net.players[0].world, net.players[0].find(1).unwrap(), Cargo(vec![1]));
    play(&mut net, 20, Steer::default);
    assert_eq!(
        (net.players[0].get(1), get(&net.world, hero)),
        (Some(Place(-5.0)), Some(Cargo(vec![1])))
    );
    assert_eq!(net.players[0].get(1), Some(Cargo(vec![1])));
}

#[test]
fn other_entities_move_smoothly_through_loss() {
    let mut net = Net::new(1);
    let bird = net.world.spawn((name(1), Place(0.0)));
    net.run(30);
    let mut shown = Vec::new();
    for tick in 1..60 {
        net.players[0].down.conditions.loss = if tick % 3 == 0 { 1.0 } else { 0.0 };
        set(&net.world, bird, Place(tick as f32));
        net.run(1);
        for fraction in [0.0, 0.5] {
            net.players[0].client.interpolate(&net.players[0].world, fraction);
            shown.push(net.players[0].get::<Smoothed<Place>>(1).unwrap().0);
        }
    }
    assert!(shown.is_sorted() && shown[0] == 0.0);
    assert!(shown[12..].windows(2).all(|it| (it[1] - it[0] - 0.5).abs() < 0.05), "{shown:?}");
    assert!((shown.last().unwrap() - 56.5).abs() < 0.1);
}
