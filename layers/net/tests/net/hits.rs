//! Lag compensation.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;
use turnstile_scene::{Bounds, Ray};

use crate::support::conditions;

/// A shot along the y axis, and whether it is meant to hit.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Aim(Option<(f32, bool)>);

/// By whether they were meant to hit, the shots and the hits.
#[derive(Default)]
struct Tally([[u32; 2]; 2]);

const HALF_WIDTH: f32 = 0.1;

fn new_world() -> World {
    let mut world = World::new();
    world.declare::<Bounds>(|it| interpolated(replicated(it)));
    world.declare_event::<Aim>(|it| input(it.stable_name("Aim")));
    world
}

/// It flies several times its width in a tick, and turns.
fn fly(inputs: Read<Inputs<Aim>>, mut boxes: WriteStorage<Bounds>) {
    let x = 60.0 * (inputs.tick() as f32 / 100.0).sin();
    (&mut boxes).join().for_each(|it| *it = Bounds::around([x, 10.0, 0.0], [HALF_WIDTH; 3]));
}

fn shoot(inputs: Read<Inputs<Aim>>, past: Past<Bounds>, mut tally: Write<Tally>) {
    for (player, (x, is_meant)) in inputs.iter().filter_map(|(player, aim)| Some((player, aim.0?)))
    {
        let seen = past.seen_by(player);
        let hits = seen.all_hits(&Ray::new([x, 0.0, 0.0], [0.0, 1.0, 0.0]));
        let hit = Vec::from_iter(hits.iter().map(|it| it.0));
        assert_eq!(seen.in_sphere([x, 10.0, 0.0], 0.001), hit);
        assert_eq!(seen.in_box(&Bounds::around([x, 10.0, 0.0], [0.001; 3])), hit);
        assert_eq!(
            Vec::from_iter(
                seen.iter().filter(|it| it.1.distance_to([x, 10.0, 0.0]) == 0.0).map(|it| it.0)
            ),
            hit
        );
        let [shots, hits] = &mut tally.0[usize::from(is_meant)];
        (*shots, *hits) = (*shots + 1, *hits + hit.len() as u32);
    }
}

/// Every other shot goes just beside what is on the screen.
fn aim(world: &World, tick: u32) -> Aim {
    let shown = world.read_storage::<Smoothed<Bounds>>().join().next().map(|it| it.centre().x);
    let beside = [0.0, 1.5, 0.0, -1.5][tick as usize % 4] * HALF_WIDTH;
    Aim(shown.filter(|_| tick >= 150).map(|x| (x + beside, beside == 0.0)))
}

fn range(config: ServerConfig) -> (World, Server, Schedule) {
    let mut world = new_world();
    let server = Server::new(&mut world, config);
    world.spawn(Bounds::around([0.0; 3], [HALF_WIDTH; 3]));
    (world, server, Schedule::builder().add(Stage::Update, (fly, shoot).chain()).build().unwrap())
}

fn tally(link: Conditions, config: ServerConfig, client_config: ClientConfig) -> [[u32; 2]; 2] {
    let ((mut world, mut server, mut rules), mut network) =
        (range(config), SimulatedNetwork::new(5));
    network.conditions = link;
    let (mut screen, mut socket) = (new_world(), network.connect(ClientId(1)));
    let (mut client, mut dice) =
        (Client::new(&mut screen, client_config), fastrand::Rng::with_seed(2));
    for tick in 0..1000 {
        server.serve(&mut world, &mut network, &mut rules).unwrap();
        client
            .play(&mut screen, &mut socket, |world| aim(world, tick), |_: &mut World| ())
            .unwrap();
        client.interpolate(&screen, dice.f32());
    }
    world.fetch::<Tally>().0
}

#[test]
fn a_shot_hits_what_the_screen_showed_and_nothing_beside_it() {
    // 150 ms there and back, and 150 ms each way.
    for (delay, jitter) in [(4, 1), (9, 0)] {
        let link = conditions(0.05, 0.0, delay, jitter);
        let [[beside, stray], [aimed, hits]] =
            tally(link, ServerConfig::default(), ClientConfig::default());
        assert!(
            beside > 400 && stray == 0 && hits * 100 >= aimed * 99,
            "{hits} of {aimed}, and {stray} beside"
        );
    }
}

#[test]
fn a_client_that_claims_an_older_picture_is_not_believed_beyond_the_bound() {
    let mut liar = ClientConfig::default();
    liar.interpolation_delay = 25;
    for (bound, is_believed) in [(32, true), (20, false)] {
        let mut config = ServerConfig::default();
        config.max_rewind_ticks = bound;
        let [_, [aimed, hits]] = tally(Conditions::default(), config, liar.clone());
        assert!(if is_believed { hits == aimed } else { hits * 20 < aimed }, "{hits} of {aimed}");
    }
}

#[test]
fn the_host_hits_what_its_own_screen_showed() {
    let (mut world, mut server, mut rules) = range(ServerConfig::default());
    for tick in 0..250 {
        server.play(&mut world, &mut Offline, |world| aim(world, tick), &mut rules).unwrap();
        server.interpolate(&world, tick as f32 % 7.0 / 7.0);
    }
    assert_eq!(world.fetch::<Tally>().0, [[50, 0], [50, 50]]);
}

#[test]
fn a_value_that_is_not_interpolated_is_as_the_client_last_heard_of_it() {
    use crate::support::{FIRST, Health, Net, Steer, name, set};

    let mut net = Net::new(1);
    net.players[0].set_link(conditions(0.0, 0.0, 5, 0));
    let [orc, hero] =
        [net.world.spawn((name(1), Health(0))), net.world.spawn((Health(0), Owner(FIRST)))];
    let mut checks = 0;
    for tick in 0..100 {
        let check = |inputs: Read<Inputs<Steer>>, past: Past<Health>| {
            let seen = past.seen_by(FIRST);
            let steer = inputs.get(FIRST).filter(|_| tick > 70)?;
            assert_eq!(
                [seen.get(orc), seen.get(hero)],
                [steer.push as u32, tick - 1].map(|it| Some(Health(it)))
            );
            Some(())
        };
        let serve = |world: &mut World| {
            checks += u32::from(world.run(check).is_some());
            [orc, hero].into_iter().for_each(|it| set(world, it, Health(tick)));
        };
        net.tick_with(serve, |it| {
            let push = it.get::<Health>(1).map_or(0, |it| it.0 as i8);
            it.client.predict(&mut it.world, || Steer { push, fires: false }, |_| ()).unwrap();
        });
    }
    assert_eq!(checks, 29);
}
