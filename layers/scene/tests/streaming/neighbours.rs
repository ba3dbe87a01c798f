//! Streaming beside the rest of the core: states, requirements, reactions, the view and serde.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Sky {
    Night,
    Day,
}

#[test]
fn leaving_a_state_deletes_its_entities_wherever_they_are() {
    let at_night = |store: &MemoryStore| {
        let mut road = Road::on(store.clone());
        road.world.declare::<DeleteOnExit<Sky>>(|it| it.saved("scope"));
        road.world.set_state(Sky::Night);
        road
    };
    for restarts in [false, true] {
        let store = MemoryStore::default();
        let mut road = at_night(&store);
        for (number, x) in [(1, 5.0), (2, 15.0), (3, 505.0)] {
            let wolf = (coin(number), DeleteOnExit(Sky::Night), Children([coin(number + 10)]));
            road.world.spawn((wolf, at(x), Streamed));
        }
        road.world.spawn((coin(4), DeleteOnExit(Sky::Day), at(505.0), Streamed));
        road.visit(5.0);
        if restarts {
            drop(road);
            road = at_night(&store);
            road.visit(5.0);
        }
        road.world.set_state(Sky::Day);
        assert_eq!(road.census(), [(4, 0)]);

        // Nor does it help that the state has come again.
        road.visit(5.0);
        [Sky::Night, Sky::Day].into_iter().for_each(|it| road.world.set_state(it));
        assert_eq!(road.census(), []);
    }
}

#[test]
fn a_requirement_is_met_unless_the_cell_knows_better() {
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    #[turnstile(saved)]
    struct Loot;

    #[derive(Component, Default)]
    #[turnstile(outside_simulation)]
    struct Shine;

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved, requires(Loot, Shine))]
    struct Chest;

    let mut road = Road::in_memory();
    for id in [None, Some(PersistentId(1))] {
        let chest = road.world.spawn((Chest, at(5.0), Streamed, id));
        road.world.remove_bundle::<Loot>(chest).unwrap();
    }
    [505.0, 5.0].into_iter().for_each(|x| road.visit(x));
    let world = &road.world;
    assert_eq!(
        (world.read_storage::<Loot>().count(), world.read_storage::<Shine>().count()),
        (0, 2)
    );
}

#[test]
fn a_removed_requirement_stays_removed_in_worlds_that_have_never_had_one() {
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    #[turnstile(saved, name = "neighbours.lock")]
    struct Lock;

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved, name = "neighbours.door", requires(Lock))]
    struct Door;

    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    let door = road.world.spawn((Door, coin(1), at(5.0), Streamed));
    road.world.remove_bundle::<Lock>(door).unwrap();
    road.visit(5.0);
    for value in 1..=2 {
        drop(road);
        road = Road::on(store.clone());
        road.visit(5.0);
        road.set_value(1, value);
        road.visit(505.0);
    }
    road.visit(5.0);
    road.world.register::<Lock>();
    assert_eq!(get::<Coin>(&road.world, road.holder(1)).unwrap().value, 2);
    assert!(road.world.read_storage::<Lock>().is_empty());
}

#[test]
fn systems_hear_of_an_entity_once_however_often_it_returns() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[storage(WatchedStorage)]
    #[turnstile(saved)]
    struct Wolf(u32);

    #[derive(Default)]
    struct Heard {
        added: Vec<u32>,
        inserted: usize,
        removed: usize,
    }

    fn listen(
        added: Added<Wolf>,
        removed: Removed<Wolf>,
        wolves: ReadStorage<Wolf>,
        mut heard: Write<Heard>,
    ) {
        heard.added.extend((&added, &wolves).join().map(|it| it.1.0));
        heard.removed += removed.iter().count();
    }

    let mut road = Road::in_memory();
    let mut schedule = Schedule::builder().add(Stage::Update, listen).build().unwrap();
    schedule.run(&mut road.world).unwrap();
    road.world.observe(|_: OnInsert<Wolf>, mut heard: Write<Heard>| heard.inserted += 1);
    for (number, x) in [(1, 5.0), (2, 15.0), (3, 505.0)] {
        let id = (number == 2).then_some(PersistentId(2));
        road.world.spawn((Wolf(number), at(x), Streamed, id, Children([Wolf(number + 10)])));
    }
    for x in [5.0, 15.0, 505.0].repeat(3) {
        road.visit(x);
        schedule.run(&mut road.world).unwrap();
    }
    let heard = &mut *road.world.fetch_mut::<Heard>();
    heard.added.sort_unstable();
    assert_eq!((&*heard.added, heard.inserted, heard.removed), (&[1, 2, 3, 11, 12, 13][..], 6, 0));
}

#[test]
fn the_view_dresses_what_returns_and_is_never_stored() {
    #[derive(Component)]
    #[turnstile(outside_simulation)]
    struct HealthBar;

    let (disk, mut plain) = (Disk::default(), Road::in_memory());
    let mut road = Road::on(disk.clone());
    road.world.observe(|it: OnAppear<Coin>, mut view: ViewCommands| {
        view.spawn((HealthBar, Link(ChildOf, it.entity())));
    });
    for road in [&mut road, &mut plain] {
        road.drop_coin(1, 5.0);
        road.world.spawn((coin(2), at(5.0), Streamed, PersistentId(2)));
    }
    for (x, bars) in [(5.0, 2), (505.0, 0)].repeat(3) {
        [&mut road, &mut plain].into_iter().for_each(|it| it.visit(x));
        road.world.update_view().unwrap();
        assert_eq!(road.world.entities().join().filter(|it| it.is_view()).count(), bars);
        assert_eq!(road.world.checksum(), plain.world.checksum());
    }
}

#[test]
fn a_scene_updates_the_view_in_each_frame_and_after_a_load() {
    #[derive(Component)]
    #[turnstile(outside_simulation)]
    struct Sprite;

    let mut scene = crate::rollback::game(MemoryStore::default());
    scene.world.observe(|it: OnAppear<Observer>, mut view: ViewCommands| {
        view.insert(it.entity(), Sprite);
    });
    scene.save_slot("start").unwrap();
    for _ in 0..2 {
        scene.step().unwrap();
        assert_eq!(scene.world.read_storage::<Sprite>().count(), 1);
        scene.load_slot("start").unwrap();
    }
}

#[test]
fn a_cell_and_a_slot_hold_any_serde_type() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Price {
        Coins(u32),
        Barter(String),
    }

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Lock {
        Open,
        Key { number: u8 },
    }

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[turnstile(saved)]
    struct Stall {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        loot: Option<u8>,
        prices: HashMap<(u8, u8), Price>,
        lock: Lock,
        #[serde(flatten)]
        notes: BTreeMap<String, u32>,
    }

    let prices = HashMap::from([((0, 1), Price::Coins(3)), ((1, 0), Price::Barter("egg".into()))]);
    let notes = BTreeMap::from([("age".to_owned(), 3)]);
    let full = Stall { loot: Some(1), prices, lock: Lock::Key { number: 2 }, notes };
    let empty =
        Stall { loot: None, prices: HashMap::new(), lock: Lock::Open, notes: BTreeMap::new() };
    let mut road = Road::new(MemoryStore::default(), |it| it);
    for stall in [full, empty] {
        for (number, x) in [(1, 5.0), (2, 505.0)] {
            road.world.spawn((coin(number), stall.clone(), at(x), Streamed));
        }
        road.visit(5.0);
        road.flush().unwrap();
        road.save("market").unwrap();
        road.load("market").unwrap();
        road.census();
        for holder in [1, 2].map(|it| road.holder(it)) {
            assert_eq!(get(&road.world, holder), Some(stall.clone()));
            road.world.delete_entity(holder).unwrap();
        }
    }
}

#[test]
fn a_cell_that_takes_far_more_memory_than_bytes_loads_again() {
    type Block = [[u64; 32]; 16];

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved)]
    struct Voxels(Vec<Option<Block>>);

    // 280 MB, of which only the tags are ever touched.
    let mut road = Road::in_memory();
    road.world.spawn((coin(1), Voxels(vec![None; 70_000]), at(505.0), Streamed));
    road.visit(5.0);
    assert!(road.present().is_empty());
    road.visit(505.0);
    assert_eq!(road.world.read_storage::<Voxels>().get(road.holder(1)).unwrap().0.len(), 70_000);
}
