//! The server's loop.

use std::collections::BTreeMap;

use turnstile_ecs::{prelude::*, shrev::EventChannel};
use turnstile_net::*;

use crate::{
    Outcome,
    game::{self, Ammo, Hello, Kind, Position, Round, SIZE},
    pace::{Pace, TICKS_PER_SECOND},
};

const PELLETS: usize = 400;
const COUNTDOWN_TICKS: u32 = 45;
const CATCH_UP_TICKS: u32 = 30 * TICKS_PER_SECOND;

struct Player {
    hero: Entity,
    sees_all: bool,
}

struct Host {
    world: World,
    schedule: Schedule,
    server: Server,
    socket: UdpServer,
    hellos: ReaderId<Received<Hello>>,
    players: BTreeMap<ClientId, Player>,
    dice: fastrand::Rng,
    pace: Pace,
}

impl Host {
    fn anywhere(&mut self) -> Position {
        Position([(); 2].map(|()| self.dice.i16(0..SIZE)))
    }

    fn tick(&mut self) -> Outcome<()> {
        self.pace.wait();
        self.socket.receive(&mut self.server)?;
        for notice in self.server.update(&mut self.world) {
            // A hero stays when its player goes, so that all end with the same world.
            if let Notice::Left(id, reason) = notice {
                self.players.remove(&id).inspect(|_| println!("{id} has left: {reason}"));
            }
        }
        self.welcome();
        self.schedule.run(&mut self.world)?;
        for (&id, player) in &self.players {
            let room = self.world.read_storage::<Position>().get(player.hero).map(|it| it.room().0);
            let interest =
                if player.sees_all { Interest::All } else { Interest::Rooms(Vec::from_iter(room)) };
            self.server.set_interest(id, interest);
        }
        self.server.send(&mut self.world, |id, packet| self.socket.send(id, packet));
        Ok(())
    }

    fn welcome(&mut self) {
        let channel = self.world.fetch::<EventChannel<Received<Hello>>>();
        let hellos =
            Vec::from_iter(channel.read(&mut self.hellos).map(|it| (it.sender, it.event.sees_all)));
        drop(channel);
        for (sender, sees_all) in hellos {
            if let Peer::Client(id) = sender
                && !self.players.contains_key(&id)
            {
                let bundle = (Kind::Hero, self.anywhere(), Ammo(1000), Owner(id), Priority(8));
                self.players.insert(id, Player { hero: self.world.spawn(bundle), sees_all });
            }
        }
    }

    fn report(&self) {
        for (id, traffic) in
            self.players.keys().filter_map(|&id| Some((id, self.server.traffic(id)?)))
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
pub fn serve(socket: UdpServer, clients: usize, frames: u32) -> Outcome<u64> {
    let (mut world, mut config) = (game::new_world(), ServerConfig::default());
    config.interest = Interest::Rooms(Vec::new());
    let server = Server::new(&mut world, config);
    let hellos = world.entry().or_insert_with(EventChannel::new).register_reader();
    let schedule = Schedule::builder()
        .add(Stage::Update, (game::act, game::collide).in_order().run_if(game::is_running))
        .add(Stage::Last, assign_rooms)
        .build()?;
    let (players, dice, pace) = (BTreeMap::new(), fastrand::Rng::with_seed(1), Pace::start());
    let mut host = Host { world, schedule, server, socket, hellos, players, dice, pace };
    for _ in 0..PELLETS {
        let position = host.anywhere();
        host.world.spawn((Kind::Pellet, position));
    }

    while host.players.len() < clients {
        host.tick()?;
    }
    let start = host.server.tick().wrapping_add(COUNTDOWN_TICKS);
    host.world.insert(Round { start, frames, pellets_eaten: 0 });
    (0..COUNTDOWN_TICKS.saturating_add(frames)).try_for_each(|_| host.tick())?;
    for _ in 0..CATCH_UP_TICKS {
        host.tick()?;
        if host.players.keys().all(|&id| host.server.is_caught_up(id)) {
            break;
        }
    }

    println!("{frames} frames, {} pellets eaten", host.world.fetch::<Round>().pellets_eaten);
    host.report();
    let checksum = game::checksum(&host.world, false);
    let clients = Vec::from_iter(host.server.clients());
    host.players.clear();
    clients.iter().for_each(|&id| host.server.disconnect(id, crate::GAME_OVER));
    while clients.iter().any(|&id| host.server.is_in_touch(id)) {
        host.tick()?;
    }
    Ok(checksum)
}
