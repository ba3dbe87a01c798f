//! One game that uses the core and all three layers at once. Its server is rolled back, saved and loaded
//! at random frames while two clients play, and at the end every copy of the world agrees.

mod copies;
mod game;
mod host;
mod player;

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_gpu::Gpu;
use turnstile_net::{ClientId, Inputs, Interest, Notice, Replica, Server};
use turnstile_scene::PersistentId;

use self::{
    copies::{Census, assert_followers_agree},
    game::{LAST_FRAME, Steer, Tally},
    host::{Host, SavedGame},
    player::{Heard, Player},
};

const CLIENTS: [ClientId; 2] = [ClientId(0), ClientId(1)];
/// The first client sees everything, and the second this far.
const SIGHT: f32 = 14.0;
/// Long enough for the last dogs to go, and for predictions to be corrected.
const QUIET_TICKS: usize = 24;

struct Match {
    host: Host,
    server: Server,
    players: [Player; 2],
    dice: Rng,
    /// The true inputs of each frame.
    log: Vec<Inputs<Steer>>,
    /// How many of the latest frames were run without them.
    wrong_frames: usize,
    saves: Vec<SavedGame>,
    rollbacks: u32,
    loads: u32,
}

fn new_game(unloads_in_a_frame: usize) -> (Host, [Entity; 2]) {
    let mut host = Host::new(unloads_in_a_frame);
    let shepherds = CLIENTS.map(|client| game::spawn_shepherd(&mut host.scene.world, client));
    (host, shepherds)
}

impl Match {
    fn new(seed: u64, unloads_in_a_frame: usize, gpu: fn() -> Option<Gpu>) -> Self {
        let ((mut host, [_, centre]), mut dice) =
            (new_game(unloads_in_a_frame), Rng::with_seed(seed));
        let mut server = Server::new(&mut host.scene.world, Default::default());
        CLIENTS.into_iter().for_each(|client| server.connect(client));
        server
            .set_interest(CLIENTS[1], Interest::Near { centre, enter: SIGHT, leave: SIGHT + 4.0 });
        let mut players = CLIENTS.map(|client| Player::new(client, &mut dice));
        for scene in players.iter_mut().map(|it| &mut it.scene).chain([&mut host.scene]) {
            gpu().into_iter().for_each(|gpu| scene.subsystems.register(gpu).unwrap());
        }
        host.begin_history();
        let (log, wrong_frames, saves, rollbacks, loads) = Default::default();
        Self { host, server, players, dice, log, wrong_frames, saves, rollbacks, loads }
    }

    fn tick(&mut self) {
        for player in &mut self.players {
            player.up.tick(|packet| self.server.receive(player.id, packet));
        }
        let notices = self.server.update(&mut self.host.scene.world);
        assert!(notices.iter().all(|it| matches!(it, Notice::Joined(_))), "{notices:?}");
        if self.server.clients().eq(CLIENTS) {
            self.log.push(Inputs::clone(&self.host.scene.world.fetch()));
            self.simulate();
        }
        let (world, players) = (&mut self.host.scene.world, &mut self.players);
        self.server.send(world, |to, packet| players[to.0 as usize].down.send(packet));
        players.iter_mut().for_each(Player::tick);
    }

    fn is_over(&self) -> bool {
        self.log.len() > LAST_FRAME as usize
    }

    /// The links stay bad to the end.
    fn play_to_the_end(&mut self) {
        let mut quiet_ticks = 0;
        for tick in 0..3 * LAST_FRAME {
            self.tick();
            let is_quiet = self.is_over() && CLIENTS.iter().all(|&it| self.server.is_caught_up(it));
            quiet_ticks = if is_quiet { quiet_ticks + 1 } else { 0 };
            if quiet_ticks == QUIET_TICKS {
                return self.assert_followers_agree();
            } else if tick % 10 == 9 {
                self.assert_followers_agree();
            }
        }
        panic!("the clients do not catch up");
    }

    fn simulate(&mut self) {
        let roll = if self.is_over() { 100 } else { self.dice.u32(..100) };
        let host = &mut self.host;
        match (self.wrong_frames, roll) {
            // Clients and the GPU get these frames too, before they are taken back.
            (0, 0..8) | (1..5, 0..70) => {
                self.wrong_frames += 1;
                return host.step(Inputs::default());
            }
            (1.., _) | (0, 8..12) => {
                host.roll_back(self.wrong_frames + self.dice.usize(..4));
                (self.wrong_frames, self.rollbacks) = (0, self.rollbacks + 1);
            }
            (0, 12..15) => self.saves.push(host.save()),
            (0, 15..18) if !self.saves.is_empty() => {
                host.load(self.saves.last().unwrap());
                host.begin_history();
                self.loads += 1;
            }
            _ => {}
        }
        host.catch_up(&self.log);
    }

    fn assert_followers_agree(&mut self) {
        assert_followers_agree(&mut self.host.scene);
        self.players.iter_mut().for_each(|player| assert_followers_agree(&mut player.scene));
    }

    fn assert_clients_agree(&self) {
        let truth = Census::of(&self.host.scene.world);
        let [far, near] = self.players.each_ref().map(|player| {
            let census = Census::of(&player.scene.world);
            player.assert_shows_each_place();
            assert_eq!(player.scene.world.read_storage::<Replica>().count(), census.records.len());
            assert_eq!(player.scene.world.entities().join().count(), census.records.len());
            census
        });
        far.assert_is(&truth, "the client that sees all");
        near.assert_is_part_of(&truth, "the client that sees what is near");
        assert!(near.records.len() < truth.records.len());
        let centre = truth.records[&PersistentId(CLIENTS[1].0)].area.unwrap().centre();
        for (id, record) in &truth.records {
            let is_due = match record.area {
                Some(area) => area.distance_to(centre) <= SIGHT,
                None => near.records.contains_key(&record.parent.unwrap()),
            };
            assert!(!is_due || near.records.contains_key(id), "{id:?} is near, and unseen");
        }
    }

    fn assert_everything_happened(&self, road: &Census) {
        let Tally { frames, grown, taken, eaten, carried, dogs_home } = road.resources.1;
        assert_eq!(frames, LAST_FRAME);
        assert_eq!(eaten, LAST_FRAME / 40, "the wolf comes for each night, and only then");
        assert!(![grown, taken, carried, dogs_home].contains(&0), "{:?}", road.resources);
        assert!(self.rollbacks > 0 && self.loads > 0);
        let shorn = Vec::from_iter(road.records.iter().filter(|it| it.1.keeper.is_some()));
        assert!(shorn.len() > 10 && shorn.iter().all(|it| it.1.keeper != Some(None)));
        for player in &self.players {
            let heard = player.scene.world.fetch::<Heard>();
            assert!(shorn.iter().all(|it| heard.0.contains(it.0)));
            assert!(player.has_foreseen_a_dog && player.client.corrections() > 0);
            assert!(player.client.traffic().loss > 0.0);
        }
    }
}

fn play(seed: u64, unloads: bool, gpu: fn() -> Option<Gpu>) {
    println!("seed {seed}, unloads: {unloads}");
    let budget = if unloads { 8 } else { 0 };
    let mut played = Match::new(seed, budget, gpu);
    played.play_to_the_end();
    played.assert_clients_agree();
    assert_eq!(played.host.unloads > 0, unloads);

    let checksum = played.host.scene.world.checksum();
    let road = Census::of(played.host.whole_road());
    played.assert_everything_happened(&road);

    // Neither has a server or a snapshot.
    let (straight, mut loaded) = (new_game(budget).0, played.host.twin(budget));
    loaded.load(played.dice.choice(&played.saves).unwrap());
    for (mut host, copy) in [(straight, "a straight run"), (loaded, "a loaded game")] {
        host.catch_up(&played.log);
        assert_followers_agree(&mut host.scene);
        let has_that_checksum = host.scene.world.checksum() == checksum;
        Census::of(host.whole_road()).assert_is(&road, copy);
        assert!(has_that_checksum, "the checksum of {copy}");
    }
}

#[test]
fn every_copy_agrees() {
    for (seed, unloads) in [(1, true), (2, false)] {
        play(seed, unloads, || None);
    }
}

#[test]
#[ignore = "needs an adapter"]
fn every_copy_agrees_on_the_gpu_too() {
    play(3, true, || Some(crate::support::gpu()));
}
