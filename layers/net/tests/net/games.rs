//! Seeded random games over bad links, against a model of what each client should see.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::{Name, *};

/// What one tick does to these must be seen whole.
#[derive(Clone, Debug, PartialEq)]
struct Values {
    place: Option<(Place, bool)>,
    health: Option<(Health, bool)>,
    purse: Option<Purse>,
    cargo: Option<Cargo>,
    is_own: bool,
}

#[derive(Debug, PartialEq)]
struct Links {
    target: Option<Option<Name>>,
    parent: Option<Name>,
    debts: Vec<(Name, Owes)>,
}

type Sight = BTreeMap<Name, (Values, Links)>;

fn toggled<T: Component + Clone>(world: &World, entity: Entity) -> Option<(T, bool)> {
    let storage = world.read_storage::<T>();
    let disabled = || storage.disabled().lend_join().get(entity, &world.entities()).cloned();
    storage.get(entity).map(|it| (it.clone(), true)).or_else(|| Some((disabled()?, false)))
}

fn sight(
    world: &World,
    id: ClientId,
    sees: impl Fn(Entity) -> bool,
) -> (Sight, Option<(u32, Option<Name>)>) {
    let name_of = |entity| get::<Name>(world, entity).filter(|_| sees(entity));
    let describe = |entity| {
        let is_own = get(world, entity) == Some(Owner(id));
        let values = Values {
            place: toggled(world, entity),
            health: toggled(world, entity),
            purse: get(world, entity).filter(|_| is_own || get::<Room>(world, entity).is_none()),
            cargo: get(world, entity),
            is_own,
        };
        let debts = world.links::<Owes>();
        let debts = debts.targets(entity).with_data();
        let links = Links {
            target: get::<Target>(world, entity).map(|it| name_of(it.0)),
            parent: world.links::<ChildOf>().target(entity).and_then(name_of),
            debts: debts.filter_map(|(to, owes)| Some((name_of(to)?, owes.clone()))).collect(),
        };
        (values, links)
    };
    let all = world.entities().join().filter_map(|it| Some((name_of(it)?, describe(it)))).collect();
    (all, world.try_fetch::<Score>().map(|it| (it.0, it.1.and_then(name_of))))
}

struct Game {
    net: Net,
    dice: Rng,
    names: u32,
    entities: Vec<Entity>,
    interests: Vec<Interest>,
    snapshot: Option<Snapshot>,
    /// For each client, every state in which it could see each entity.
    allowed: Vec<BTreeMap<Name, Vec<Values>>>,
}

impl Game {
    fn any(&mut self) -> Entity {
        self.dice.choice(&self.entities).copied().unwrap_or(NOBODY)
    }

    fn act(&mut self) {
        let (entity, other, number) = (self.any(), self.any(), self.dice.u32(..1000));
        let (world, dice) = (&mut self.net.world, &mut self.dice);
        let client = dice.usize(..self.interests.len());
        match dice.u32(..100) {
            0..14 => {
                self.names += 1;
                let bundle = (name(self.names), Room(number % 3), Place(0.0), Health(number));
                self.entities.push(world.spawn(bundle));
            }
            14..20 => _ = world.delete_entity(entity),
            20..36 => {
                world
                    .write_storage::<Place>()
                    .get_mut(entity)
                    .into_iter()
                    .for_each(|mut it| it.0 += 1.0);
                world
                    .write_storage::<Health>()
                    .get_mut(entity)
                    .into_iter()
                    .for_each(|it| it.0 += 1);
            }
            36..42 => _ = world.insert_bundle(entity, Place(number as f32)),
            42..46 => _ = world.insert_bundle(entity, Health(number % 2)),
            46..48 => _ = world.remove_bundle::<Place>(entity),
            48..50 => _ = world.remove_bundle::<(Health, Target, Cargo)>(entity),
            50..52 => _ = world.write_storage::<Place>().disable(entity),
            52..54 => _ = world.write_storage::<Place>().enable(entity),
            54..56 => _ = world.write_storage::<Health>().disable(entity),
            56..58 => _ = world.write_storage::<Health>().enable(entity),
            58..63 => _ = world.insert_bundle(entity, Target(other)),
            63..68 => _ = world.link(entity, ChildOf, other),
            68..72 => _ = world.link(entity, Owes(number as u8), other),
            72..74 => {
                let (parent, creditor) =
                    (world.links::<ChildOf>().target(entity), world.links::<Owes>().target(entity));
                world.links_mut::<ChildOf>().unlink(entity, parent.unwrap_or(other));
                world.links_mut::<Owes>().unlink(entity, creditor.unwrap_or(other));
            }
            74..76 => {
                let creditor = world.links::<Owes>().target(entity).unwrap_or(other);
                world
                    .links_mut::<Owes>()
                    .get_mut(entity, creditor)
                    .into_iter()
                    .for_each(|it| it.0 ^= 1);
            }
            76..81 => _ = world.insert_bundle(entity, Room(number % 3)),
            81..84 => _ = world.insert_bundle(entity, Owner(ClientId(client as u64))),
            84..87 => _ = world.insert_bundle(entity, Purse(number)),
            87 => _ = world.remove_bundle::<(Owner, SeenByAll)>(entity),
            88 => _ = world.insert_bundle(entity, (SeenByAll, Priority(number as u8))),
            89..91 => {
                _ = world.insert_bundle(entity, Cargo(vec![number as u8; dice.usize(..1500)]))
            }
            91..94 => _ = world.set_dormant(entity, number % 3 == 0),
            94 => world.insert(Score(number, Some(entity))),
            95 if number < 200 => _ = world.remove::<Score>(),
            96 => self.snapshot = Some(Snapshot::take(world, []).unwrap()),
            97 if number < 400 => {
                self.snapshot.iter().for_each(|it| it.restore(world, []).unwrap())
            }
            98 => {
                self.interests[client] = match number % 4 {
                    0 => Interest::All,
                    1 => Interest::Mask((0..400).filter(|_| dice.bool()).collect()),
                    _ => Interest::Rooms(vec![dice.u32(..3), dice.u32(..3)]),
                };
                self.net
                    .server
                    .set_interest(ClientId(client as u64), self.interests[client].clone());
            }
            99 => self.entities = world.entities().join().chain([entity, other]).collect(),
            _ => {}
        }
    }

    fn expected(&self, client: usize) -> (Sight, Option<(u32, Option<Name>)>) {
        let (world, id) = (&self.net.world, ClientId(client as u64));
        sight(world, id, |entity| {
            let is_chosen = match &self.interests[client] {
                Interest::Rooms(rooms) => {
                    get::<Room>(world, entity).is_some_and(|it| rooms.contains(&it.0))
                }
                Interest::Mask(mask) => mask.contains(entity.id()),
                _ => true,
            };
            is_chosen
                || get(world, entity) == Some(Owner(id))
                || get::<SeenByAll>(world, entity).is_some()
        })
    }

    fn tick(&mut self) {
        for client in 0..self.interests.len() {
            for (name, (values, _)) in self.expected(client).0 {
                let states = self.allowed[client].entry(name).or_default();
                states.extend(Some(values).filter(|it| states.last() != Some(it)));
            }
        }
        self.net.run(1);
        for (player, allowed) in self.net.players.iter().zip(&self.allowed) {
            let sent = player.packets.iter().flat_map(|packet| packet.windows(8));
            // A name that is cut in two by the stream has other bytes after it.
            for bytes in sent.filter(|it| it.starts_with(b"NAME") && it[6..] == [0, 0]) {
                assert!(
                    allowed.contains_key(&Name(bytes.try_into().unwrap())),
                    "a name has leaked"
                );
            }
            for (name, (values, _)) in sight(&player.world, player.id, |_| true).0 {
                assert!(
                    allowed[&name].contains(&values),
                    "{values:?} was never so, or never in view"
                );
            }
        }
    }
}

fn play(seed: u64) {
    let (mut dice, mut config) = (Rng::with_seed(seed), ServerConfig::default());
    config.first_tick = u32::MAX - dice.u32(..150);
    config.budget = [256, 700, 8192][seed as usize % 3];
    config.interest = Interest::Rooms(vec![0]);
    let interests = vec![config.interest.clone(); 2];
    let net = Net { seed, ..Net::with(config) };
    let (entities, allowed) = (Vec::new(), vec![BTreeMap::new(); 2]);
    let mut game = Game { net, dice, names: 0, entities, interests, snapshot: None, allowed };
    (0..2).for_each(|_| game.net.join(new_world()));
    let own = Vec::from_iter(game.net.players.iter_mut().map(|it| it.world.spawn(Health(7))));
    for _ in 0..3 {
        for _ in 0..4 {
            for player in &mut game.net.players {
                let loss = [0.0, 0.2, 0.5, 0.5, 1.0][game.dice.usize(..5)];
                player.set_link(conditions(loss, 0.2, game.dice.u32(..4), game.dice.u32(..9)));
            }
            for _ in 0..game.dice.u32(5..30) {
                (0..game.dice.u32(..12)).for_each(|_| game.act());
                game.tick();
            }
        }
        game.net.players.iter_mut().for_each(|it| it.set_link(Conditions::default()));
        game.net.settle();
        // Whatever is still on its way must change nothing.
        game.net.run(15);
        for (client, player) in game.net.players.iter().enumerate() {
            let expected = game.expected(client);
            assert_eq!(player.replicas(), expected.0.len(), "seed {seed}");
            let found = sight(&player.world, player.id, |_| true);
            for name in BTreeSet::from_iter(found.0.keys().chain(expected.0.keys())) {
                assert_eq!(found.0.get(name), expected.0.get(name), "seed {seed}, {name:?}");
            }
            assert_eq!(found.1, expected.1, "seed {seed}");
            assert_eq!(get(&player.world, own[client]), Some(Health(7)));
        }
    }
}

#[test]
fn every_client_converges_and_sees_only_whole_states_that_it_may() {
    (0..6).for_each(play);
}

#[test]
#[ignore = "slow"]
fn many_more_games() {
    (6..300).for_each(play);
}

#[test]
fn a_long_outage_heals() {
    let mut net = Net::new(1);
    let entities = net.world.spawn_batch((0..50).map(|n| (name(n), Health(0))));
    net.run(3);
    net.players[0].set_link(conditions(1.0, 0.0, 0, 0));
    for tick in 0..550 {
        set(&net.world, entities[tick % 50], Health(tick as u32));
        net.run(1);
    }
    assert!(net.players[0].bytes() < 20, "only keep-alives are sent into silence");
    net.world.delete_entity(entities[0]).unwrap();
    net.players[0].set_link(Conditions::default());
    net.settle();
    assert_eq!((net.players[0].replicas(), net.players[0].get(49)), (49, Some(Health(549))));
}
