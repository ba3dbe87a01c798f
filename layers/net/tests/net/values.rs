//! Every serde type is carried, and a large one by its changed bytes.

use std::{
    collections::{HashMap, HashSet},
    fmt::Debug,
};

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::*;

pub trait Data:
    Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data
    for T
{
}

fn declare<T: Data>(world: &mut World) {
    world.declare::<Foreign<T>>(|it| replicated(it.saved("Value")));
    world.declare_event::<T>(|it| reliable(it.stable_name("Value")));
}

fn net_of<T: Data>(clients: usize) -> Net {
    let mut net = Net::new(clients);
    net.players.iter_mut().map(|it| &mut it.world).chain([&mut net.world]).for_each(declare::<T>);
    net.run(4);
    net
}

/// As a component, as an event and as a granted write.
#[track_caller]
fn assert_carried<T: Data>(values: &[T]) {
    let mut net = net_of::<T>(1);
    let (entity, mut heard) =
        (net.world.spawn(name(1)), listen::<Received<T>>(&mut net.players[0].world));
    for value in values {
        set(&net.world, entity, Foreign(value.clone()));
        outbox(&mut net.world).send(To::All, value.clone());
        net.run(3);
        assert_eq!(net.players[0].get::<Foreign<T>>(1).map(|it| it.0).as_ref(), Some(value));
        assert_eq!(&heard(&net.players[0].world)[0].event, value);
    }
    net.server.grant::<Foreign<T>>(entity, FIRST);
    net.run(3);
    for value in values {
        set(&net.players[0].world, net.players[0].find(1).unwrap(), Foreign(value.clone()));
        net.run(2);
        assert_eq!(&get::<Foreign<T>>(&net.world, entity).unwrap().0, value);
    }
    assert_eq!(net.notices, []);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Bag {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gold: Option<u8>,
    items: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Spell {
    Bolt { power: u8, amount: Amount },
    Pack(Flat),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Amount {
    Fixed(i64),
    Named(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    bag: Bag,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Gait {
    Stand,
    #[serde(skip)]
    #[expect(dead_code)]
    Debug,
    Run,
    Fly,
}

#[test]
fn serdes_attributes_change_no_value() {
    let bags = [None, Some(2), None].map(|gold| Bag { gold, items: vec![1, 7] });
    assert_carried(&bags);
    let bolts = [Amount::Fixed(-1), Amount::Named("all".into())]
        .map(|amount| Spell::Bolt { power: 1, amount });
    assert_carried(&[&bolts[..], &bags.map(|bag| Spell::Pack(Flat { bag }))].concat());
    assert_carried(&[Some(Gait::Run), Some(Gait::Stand), Some(Gait::Fly)]);
    assert_carried(&[vec![(); 3000], vec![]]);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Percent(u8);

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(value: u8) -> Result<Self, Self::Error> {
        if value <= 100 { Ok(Self(value)) } else { Err("over 100") }
    }
}

#[test]
fn a_value_that_no_client_could_read_is_reported_once_and_holds_up_nothing() {
    let mut net = net_of::<Percent>(1);
    let tank = net.world.spawn((name(1), Foreign(Percent(50)), Health(0)));
    net.run(1);
    for health in 1..5 {
        net.world.insert_bundle(tank, (Foreign(Percent(101)), Health(health))).unwrap();
        net.run(1);
    }
    let [Notice::NotSent(error)] = &net.notices[..] else { panic!("{:?}", net.notices) };
    assert!(
        (error.entity, error.type_name) == (Some(tank), "Value")
            && error.cause.contains("over 100")
    );
    let player = &net.players[0];
    assert_eq!(
        (player.get::<Foreign<Percent>>(1).unwrap().0, player.get(1)),
        (Percent(50), Some(Health(4)))
    );
}

#[test]
fn a_value_that_is_too_large_holds_up_no_other() {
    let mut net = Net::new(1);
    for world in [&mut net.world, &mut net.players[0].world] {
        world.declare_resource::<Vec<u8>>(|it| replicated(it.saved("Map")));
    }
    let old = net.world.spawn((name(1), Cargo(vec![])));
    net.settle();
    net.world.delete_entity(old).unwrap();
    net.world.maintain();
    let new = net.world.spawn((name(2), Cargo(vec![0; 300_000])));
    net.world.insert(vec![0_u8; 512 * 512]);
    net.world.insert(Score(7, None));
    net.run(2);
    let player = &net.players[0];
    assert!(old.id() == new.id() && player.find(1).is_none() && player.find(2).is_some());
    assert_eq!(player.world.fetch::<Score>().0, 7);
    let reported = net.notices.iter().map(|it| match it {
        Notice::NotSent(error) => (error.entity, error.type_name),
        _ => panic!("{it:?}"),
    });
    assert_eq!(Vec::from_iter(reported), [(Some(new), "Cargo"), (None, "Map")]);
}

type Sets = HashMap<u32, HashSet<u32>>;

fn sets() -> Sets {
    (0..12).map(|key| (key, (0..key).collect())).collect()
}

#[test]
fn the_order_of_a_hash_map_is_no_change_and_no_correction() {
    let mut net = net_of::<Sets>(2);
    let hero = net.world.spawn((name(1), Foreign(sets()), Owner(FIRST)));
    for tick in 0..60 {
        set(&net.world, hero, Foreign(sets()));
        net.tick_with(
            |_| (),
            |it| it.client.predict(&mut it.world, Steer::default, |_| ()).unwrap(),
        );
        assert!(tick < 5 || net.players[1].bytes() < 20);
    }
    assert_eq!(net.players[0].client.corrections(), 0);
}

#[test]
fn every_granted_write_to_a_hash_map_arrives() {
    let mut net = net_of::<Sets>(1);
    net.players[0].set_link(conditions(0.0, 0.0, 3, 0));
    let hero = net.world.spawn((name(1), Foreign(sets())));
    net.server.grant::<Foreign<Sets>>(hero, FIRST);
    net.run(20);
    for item in 0..50 {
        let replica = net.players[0].find(1).unwrap();
        net.players[0]
            .world
            .component_mut::<Foreign<Sets>>(replica)
            .unwrap()
            .0
            .entry(0)
            .or_default()
            .insert(item);
        net.run(1);
    }
    net.run(10);
    assert_eq!(
        (get::<Foreign<Sets>>(&net.world, hero).unwrap().0[&0].len(), &net.notices[..]),
        (50, &[][..])
    );
}

/// Like a UUID, it refuses any other length.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Serial(Vec<u8>);

impl<'de> Deserialize<'de> for Serial {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = std::ffi::CString::deserialize(deserializer)?.into_bytes();
        if bytes.len() == 16 {
            Ok(Self(bytes))
        } else {
            Err(serde::de::Error::custom("not 16 bytes"))
        }
    }
}

#[test]
fn a_field_that_differs_behind_a_choosy_one_is_found_at_the_handshake() {
    let (mut net, mut world) = (Net::new(0), new_world());
    declare::<(Serial, u32)>(&mut net.world);
    declare::<(Serial, i32)>(&mut world);
    net.join(world);
    net.run(20);
    assert!(
        matches!(net.reason(FIRST), Some(Reason::TypesDiffer(it)) if it.contains("other fields"))
    );
}

/// The bytes that go down while 200 entities of 16 fields change for 100 ticks, on a link of 150 ms with 5% loss.
fn bytes_for<T: Data>(first: T, change: impl Fn(&mut [T; 16], u32)) -> u64 {
    let mut net = net_of::<[T; 16]>(1);
    net.server.set_budget(FIRST, 1 << 20);
    net.players[0].set_link(conditions(0.05, 0.0, 9, 0));
    net.world.spawn_batch((0..200).map(|_| Foreign([(); 16].map(|()| first.clone()))));
    net.run(100);
    let before = net.server.traffic(FIRST).unwrap().bytes_sent;
    for tick in 1..=100 {
        (&mut net.world.write_storage::<Foreign<[T; 16]>>())
            .join()
            .for_each(|it| change(&mut it.0, tick));
        net.run(1);
    }
    let bytes = net.server.traffic(FIRST).unwrap().bytes_sent - before;
    net.settle();
    let all = |world: &World| {
        Vec::from_iter(world.read_storage::<Foreign<[T; 16]>>().join().map(|it| it.0.clone()))
    };
    assert_eq!(all(&net.players[0].world), all(&net.world));
    bytes
}

#[test]
fn one_field_of_sixteen_costs_under_three_tenths_of_the_whole() {
    fn ratio<T: Data>(value: fn(u32) -> T) -> f64 {
        let one = bytes_for(value(0), |fields, tick| fields[9] = value(tick));
        one as f64 / bytes_for(value(0), |fields, tick| fields.fill(value(tick))) as f64
    }

    // The last has fields whose length changes on the way.
    let ratios = [ratio(|it| 1.7 + it as f32 * 0.37), ratio(|it| it as u8), ratio(|it| it * 300)];
    assert!(ratios.iter().all(|&it| it <= 0.3), "{ratios:?}");
}

#[test]
fn a_large_list_travels_by_what_has_changed() {
    let mut net = Net::new(1);
    let ship = net.world.spawn((name(1), Cargo((0..20_000).map(|it| (it % 251) as u8).collect())));
    net.settle();
    let changes: [fn(&mut Vec<u8>); 3] =
        [|it| it[7000] = 255, |it| it.push(1), |it| _ = it.remove(500)];
    for change in changes {
        change(&mut net.world.component_mut::<Cargo>(ship).unwrap().0);
        net.run(1);
        assert!(
            net.players[0].bytes() < 40 && net.players[0].get::<Cargo>(1) == get(&net.world, ship)
        );
        net.run(3);
    }
}
