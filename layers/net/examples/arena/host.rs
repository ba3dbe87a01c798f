//! The server's loop. The host plays too.

use std::collections::BTreeMap;

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::{
    Outcome,
    game::{self, Ammo, Hello, Kind, Position, Round, SIZE, Steer},
    pace::{Pace, TICKS_PER_SECOND},
};

const PELLETS: usize = 400;
const COUNTDOWN_TICKS: u32 = 45;
const CATCH_UP_TICKS: u32 = 30 * TICKS_PER_SECOND;

/// The players who have said hello, and whether each sees all.
#[derive(Resource, Default)]
#[turnstile(outside_simulation)]
struct Players(BTreeMap<ClientId, bool>);

fn greet(
    hellos: EventReader<Received<Hello>>,
    notices: EventReader<Notice>,
    mut players: Write<Players>,
) {
    // A hero stays when its player goes, and is there when the player comes back.
    for notice in &notices {
        if let Notice::Left(id, reason) = notice {
            players.0.remove(id).inspect(|_| println!("{id} has left: {reason}"));
        }
    }
    for hello in &hellos {
        if let Peer::Client(id) = hello.sender {
            players.0.insert(id, hello.event.sees_all);
        }
    }
}

fn anywhere(dice: &mut fastrand::Rng) -> Position {
    Position([(); 2].map(|()| dice.i16(0..SIZE)))
}

struct Host<T> {
    world: World,
    rules: Schedule,
    server: Server,
    socket: T,
    player: Box<dyn FnMut(&World) -> Steer>,
    pace: Pace,
}

impl<T: ServerTransport> Host<T> {
    fn players(&self) -> Vec<ClientId> {
        self.world.fetch::<Players>().0.keys().copied().collect()
    }

    fn tick(&mut self) -> Outcome<()> {
        let Self { world, rules, server, socket, player, pace } = self;
        pace.wait(1.0);
        server.play(world, socket, player, rules)?;
        server.interpolate(world, 0.5);
        for (&id, &sees_all) in &world.fetch::<Players>().0 {
            let hero = world.fetch::<Characters>().get(id);
            let room = hero.and_then(|it| Some(world.component::<Position>(it)?.room().0));
            let interest =
                if sees_all { Interest::All } else { Interest::Rooms(Vec::from_iter(room)) };
            server.set_interest(id, interest);
        }
        Ok(())
    }

    fn report(&self) {
        for (id, traffic) in
            self.players().into_iter().filter_map(|id| Some((id, self.server.traffic(id)?)))
        {
            let by_type = traffic.bytes_by_type.iter().filter(|it| it.1 > 0);
            let by_type = Vec::from_iter(by_type.map(|(name, bytes)| format!("{name} {bytes}")));
            println!(
                "{id}: round trip {:.1} ticks, loss {:.0}%, {} bytes sent ({})",
                traffic.round_trip,
                100.0 * traffic.loss,
                traffic.bytes_sent,
                by_type.join(", ")
            );
        }
    }
}

fn assign_rooms(
    entities: Entities,
    moved: Changed<Position>,
    positions: ReadStorage<Position>,
    mut rooms: WriteStorage<Room>,
) {
    for (entity, (), position) in (&entities, &moved, &positions).join() {
        rooms.insert(entity, position.room()).unwrap();
    }
}

/// Waits for the clients, plays, and lets them catch up. Returns the checksum.
pub fn serve(socket: impl ServerTransport, clients: usize, frames: u32) -> Outcome<u64> {
    let (mut world, mut config) = (game::new_world(), ServerConfig::default());
    config.interest = Interest::Rooms(Vec::new());
    let (mut server, mut dice) = (Server::new(&mut world, config), fastrand::Rng::with_seed(1));
    world.insert(Players::default());
    world.spawn_batch((0..PELLETS).map(|_| (Kind::Pellet, anywhere(&mut dice))));
    world.spawn((Kind::Ball, anywhere(&mut dice), Predicted, SeenByAll));
    server.on_new_player(move |world, _| {
        world.spawn((Kind::Hero, anywhere(&mut dice), Ammo(1000), Priority(8)))
    });
    server.guess_inputs(|last: Steer| Some(Steer { fires: false, ..last }));
    let rules = Schedule::builder()
        .add(Stage::Update, (game::act, game::collide).in_order().run_if(game::is_running))
        .add(Stage::Last, (assign_rooms, greet))
        .build()?;
    let (player, pace) = (Box::new(game::player()), Pace::start());
    let mut host = Host { world, rules, server, socket, player, pace };

    while host.players().len() < clients {
        host.tick()?;
    }
    let start = host.server.tick().wrapping_add(COUNTDOWN_TICKS);
    host.world.insert(Round { start, frames, pellets_eaten: 0 });
    (0..COUNTDOWN_TICKS.saturating_add(frames)).try_for_each(|_| host.tick())?;
    for _ in 0..CATCH_UP_TICKS {
        host.tick()?;
        if host.players().into_iter().all(|id| host.server.is_caught_up(id)) {
            break;
        }
    }

    println!("{frames} frames, {} pellets eaten", host.world.fetch::<Round>().pellets_eaten);
    host.report();
    let checksum = game::checksum(&host.world, false);
    let clients = Vec::from_iter(host.server.clients());
    host.world.insert(Players::default());
    clients.iter().for_each(|&id| host.server.disconnect(id, crate::GAME_OVER));
    while clients.iter().any(|&id| host.server.is_in_touch(id)) {
        host.tick()?;
    }
    Ok(checksum)
}
