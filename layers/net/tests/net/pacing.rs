//! The client keeps in step with the server, and what it draws moves evenly.

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

fn walk(world: &mut World) {
    world.run(
        |inputs: Read<Inputs<Steer>>,
         owners: ReadStorage<Owner>,
         mut places: WriteStorage<Place>| {
            for (owner, mut place) in (&owners, &mut places).join() {
                place.0 += inputs.get(owner.0).map_or(0.0, |it| it.push.into());
            }
        },
    );
}

/// How the game's loop treats the client.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Loop {
    Plain,
    Smoothed,
    FollowsSpeed,
}

/// A player who holds a key, on a link of 150 ms with 5% loss.
struct Walker {
    kind: Loop,
    world: World,
    server: Server,
    network: SimulatedNetwork,
    player: (World, Client, SimulatedSocket),
    /// How much of the client's next tick has passed.
    due: f64,
    push: i8,
    /// Where the player is drawn, twice in each of its ticks if that is smoothed.
    trace: Vec<f32>,
}

const DELAY: u32 = 4;

impl Walker {
    fn new(kind: Loop) -> Self {
        let (mut world, mut screen, mut network) =
            (new_world(), new_world(), SimulatedNetwork::new(3));
        network.conditions = conditions(0.05, 0.0, DELAY, 1);
        let mut server = Server::new(&mut world, ServerConfig::default());
        server.on_new_player(|world, _| world.spawn(Place(0.0)));
        let client = Client::new(&mut screen, ClientConfig::default());
        let player = (screen, client, network.connect(FIRST));
        let mut walker =
            Self { kind, world, server, network, player, due: 0.0, push: 1, trace: Vec::new() };
        walker.run(200, true);
        walker.trace.clear();
        walker
    }

    fn run(&mut self, ticks: u32, is_served: bool) {
        let (world, client, socket) = &mut self.player;
        for _ in 0..ticks {
            if is_served {
                self.server.serve(&mut self.world, &mut self.network, walk).unwrap();
            }
            self.due += if self.kind == Loop::FollowsSpeed { client.speed() } else { 1.0 };
            while self.due >= 1.0 {
                self.due -= 1.0;
                client
                    .play(world, socket, |_| Steer { push: self.push, fires: false }, walk)
                    .unwrap();
                if self.kind != Loop::Smoothed {
                    self.trace.extend(world.read_storage::<Place>().join().map(|it| it.0));
                    continue;
                }
                for fraction in [0.0, 0.5] {
                    client.interpolate(world, fraction);
                    self.trace
                        .extend(world.read_storage::<Smoothed<Place>>().join().map(|it| it.0));
                }
            }
        }
    }

    fn lead(&self) -> u32 {
        self.player.0.fetch::<Inputs<Steer>>().tick() - self.server.tick()
    }

    /// The slowest and the fastest that the player was drawn, in steps for each tick.
    fn speeds(&self) -> (f32, f32) {
        let pictures = if self.kind == Loop::Smoothed { 2.0 } else { 1.0 };
        let speeds = self.trace.windows(2).map(|it| (it[1] - it[0]) * pictures);
        speeds.fold((f32::MAX, f32::MIN), |(least, most), it| (least.min(it), most.max(it)))
    }
}

#[test]
fn a_walking_player_never_stands_still_after_a_stall_of_the_host_or_a_spike() {
    for kind in [Loop::Plain, Loop::Smoothed, Loop::FollowsSpeed] {
        for is_stall in [true, false] {
            let mut walker = Walker::new(kind);
            let lead = walker.lead();
            if is_stall {
                // The link holds the client's packets for the host, as a socket would.
                walker.run(30, false);
            } else {
                walker.player.2.set_conditions(conditions(0.05, 0.0, DELAY + 12, 1));
                walker.run(12, true);
                walker.player.2.set_conditions(conditions(0.05, 0.0, DELAY, 1));
            }
            walker.run(if kind == Loop::Plain { 200 } else { 900 }, true);
            let (slowest, fastest) = walker.speeds();
            assert!(slowest >= 0.85 && fastest <= 2.0, "{kind:?}: from {slowest} to {fastest}");
            if kind == Loop::Plain {
                walker.run(900, true);
                // Half a second is too much to carry along, and a spike is not.
                let halts = walker.trace.windows(2).enumerate().filter(|it| it.1[1] <= it.1[0]);
                let halts = Vec::from_iter(halts.map(|it| it.0));
                assert!(is_stall || halts.is_empty(), "{halts:?}");
                let are_apart = halts.windows(2).all(|it| it[1] - it[0] >= 9);
                assert!(halts.len() <= 18 && are_apart, "{halts:?}");
                assert!(walker.lead() <= lead + 19, "{} ahead, and before {lead}", walker.lead());
                walker.push = 0;
                walker.run(120, true);
            }
            assert!(
                walker.lead().abs_diff(lead) <= 3,
                "{kind:?}: {} ahead, and before {lead}",
                walker.lead()
            );
        }
    }
}

#[test]
fn a_correction_is_blended_out_while_the_player_walks_on() {
    let mut walker = Walker::new(Loop::Smoothed);
    (&mut walker.world.write_storage::<Place>()).join().for_each(|mut it| it.0 -= 4.0);
    walker.run(40, true);
    let (slowest, fastest) = walker.speeds();
    assert!((slowest - 0.5).abs() < 0.1 && fastest < 1.2, "from {slowest} to {fastest}");
    let real = walker.player.0.read_storage::<Place>().join().next().unwrap().0;
    assert!((real - walker.trace.last().unwrap() - 0.5).abs() < 1.0);
}

#[test]
fn a_late_input_is_repeated_only_if_it_was_held_or_the_game_says_how() {
    let applied = |pushes: [i8; 2], guess: Option<fn(Steer) -> Option<Steer>>| {
        let mut net = Net::new(1);
        guess.into_iter().for_each(|it| net.server.guess_inputs(it));
        let hero = net.world.spawn((Place(0.0), Owner(FIRST)));
        for push in [0; 20].into_iter().chain(pushes) {
            net.tick_with(walk, |it| {
                it.client.predict(&mut it.world, || Steer { push, fires: false }, walk).unwrap()
            });
        }
        (0..50).for_each(|_| net.tick_with(walk, |it| it.up.conditions.loss = 1.0));
        get::<Place>(&net.world, hero).unwrap().0
    };
    assert_eq!([applied([0, 1], None), applied([1, 1], None)], [1.0, 32.0]);
    assert_eq!([applied([0, 1], Some(Some)), applied([1, 1], Some(|_| None))], [31.0, 2.0]);
}

#[test]
fn a_stall_of_the_server_is_no_flood_by_its_clients() {
    let mut net = Net::new(1);
    let Player { world, client, up, .. } = &mut net.players[0];
    for _ in 0..590 {
        outbox(world).send(To::Server, Spark(0, None));
        client.update(world);
        client.send(world, |packet| up.send(packet));
    }
    net.run(10);
    assert_eq!(
        (net.players[0].client.status(), &net.notices[..]),
        (&Status::Joined(FIRST), &[][..])
    );
}

#[test]
fn a_player_who_stops_makes_up_the_lead_though_a_ball_rolls_on() {
    fn roll(world: &mut World) {
        walk(world);
        world.run(|balls: ReadStorage<Predicted>, mut places: WriteStorage<Place>| {
            (&balls, &mut places).join().for_each(|(_, mut place)| place.0 += 1.0);
        });
    }

    let mut net = Net::new(1);
    net.world.spawn((Place(0.0), Owner(FIRST)));
    net.world.spawn((Place(0.0), Predicted));
    let mut lead_after = |delay, push| {
        net.players[0].set_link(conditions(0.0, 0.0, delay, 0));
        for _ in 0..230 {
            let steer = || Steer { push, fires: false };
            net.tick_with(roll, |it| it.client.predict(&mut it.world, steer, roll).unwrap());
        }
        net.players[0].world.fetch::<Inputs<Steer>>().tick() - net.server.tick()
    };
    let (long, kept) = (lead_after(8, 1), [lead_after(1, 1), lead_after(1, 1)]);
    assert_eq!(kept, [long; 2]);
    assert!(lead_after(1, 0) <= 5);
}
