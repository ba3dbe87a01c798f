//! Observers, pins, dormancy, budgets and generation.

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_scene::{Zone::*, *};

use crate::support::*;

#[test]
fn a_game_walks_away_and_comes_back() {
    #[derive(Default)]
    struct Heard(Vec<(Zone, Zone)>);

    fn listen(transitions: EventReader<Transition>, mut heard: Write<Heard>) {
        heard
            .0
            .extend(transitions.iter().filter(|it| it.cell == cell(0)).map(|it| (it.from, it.to)));
    }

    let driver = Driver::builder().simulate_a(|it| it.add(Stage::Update, listen)).build().unwrap();
    let (mut scene, folder) = (Scene::new(World::new(), driver), tempfile::tempdir().unwrap());
    let store = FolderStore::open(folder.path()).unwrap();
    let streaming = Streaming::new(&mut scene.world, grid(), store).unwrap();
    scene.subsystems.register(streaming.waiting()).unwrap();
    let player = scene.world.spawn((at(5.0), observer()));
    scene.world.spawn((at(3.0), coin(1), Streamed));

    let mut walk_to = |x: f32| {
        scene.world.insert_bundle(player, at(x)).unwrap();
        scene.step().unwrap();
        (awake(&scene.world).len(), coins(&scene.world).len())
    };
    assert_eq!(
        [5.0, 15.0, 25.0, 5.0, 5.0].map(&mut walk_to),
        [(1, 1), (0, 1), (0, 0), (1, 1), (1, 1)]
    );
    let (arrival, departure) =
        ([(Outer, Margin), (Margin, Inner)], [(Inner, Margin), (Margin, Outer)]);
    assert_eq!(scene.world.fetch::<Heard>().0, [arrival, departure, arrival].concat());
}

#[test]
fn a_flight_through_empty_space_leaves_nothing_behind() {
    let (disk, fresh) = (Disk::default(), &mut Road::in_memory());
    let mut road = Road::on(disk.clone());
    (0..50).for_each(|x| road.visit(x as f32 * 10.0));
    assert_eq!(disk.size(), 0);
    [&mut road, fresh].into_iter().for_each(|it| it.visit(-505.0));
    assert_eq!(road.world.checksum(), fresh.world.checksum());
}

#[test]
fn a_cell_that_has_not_changed_is_not_written_again() {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    #[turnstile(saved)]
    struct Stock(std::collections::HashMap<u32, u32>);

    let (disk, mut rng) = (Disk::default(), Rng::with_seed(2));
    let mut road = Road::on(disk.clone());
    let mut last = road.eye;
    for number in 0..300 {
        let stock = rng.bool().then(|| Stock((0..9).map(|it| (it, number)).collect()));
        let entity = road.drop_coin(number, rng.f32() * 100.0);
        let id = (number % 7 == 0).then_some(PersistentId(number.into()));
        road.world.insert_bundle(entity, (stock, id, Aim(road.eye))).unwrap();
        match rng.u32(..4) {
            0 => _ = road.world.link(entity, Trades(number), last).unwrap(),
            1 if last != road.eye => _ = road.world.link(entity, ChildOf, last).unwrap(),
            _ => {}
        }
        last = entity;
    }
    let mut walk = |road: &mut Road| {
        (0..30).for_each(|_| road.visit(rng.f32() * 100.0));
        road.visit(505.0);
    };
    road.visit(505.0);
    disk.take_bytes_written();
    walk(&mut road);
    assert_eq!(disk.take_bytes_written(), 0);

    // Nor after a flush has found it awake, or a load has brought it.
    road.visit(55.0);
    road.flush().unwrap();
    road.save("here").unwrap();
    road.load("here").unwrap();
    disk.take_bytes_written();
    walk(&mut road);
    assert_eq!(disk.take_bytes_written(), 0);
}

#[test]
fn a_disabled_box_still_says_where_its_entity_is() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    let hidden = [(1, 5.0), (2, 505.0)].map(|(number, x)| road.drop_coin(number, x));
    for entity in hidden.into_iter().chain([road.eye]) {
        road.world.write_storage::<Bounds>().disable(entity);
    }
    road.streaming.catch_up(&mut road.world).unwrap();
    assert_eq!((road.present(), road.awake()), (vec![1], vec![1]));
    road.flush().unwrap();
    drop(road);

    let mut road = Road::on(store);
    assert_eq!(road.census(), [(1, 0), (2, 0)]);
    assert_eq!(road.world.read_storage::<Bounds>().disabled().join().count(), 2);
}

#[test]
fn a_flush_keeps_an_entity_that_has_lost_its_place_but_no_template() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    let [boxless, nowhere, held, far] =
        [(1, 5.0), (2, 5.0), (3, 5.0), (4, 505.0)].map(|(number, x)| road.drop_coin(number, x));
    road.world.spawn((coin(5), Link(ChildOf, boxless), Link(Trades(0), far)));
    road.world.spawn((coin(6), Streamed));
    road.visit(5.0);
    road.world.remove_bundle::<Bounds>(boxless);
    road.put(nowhere, f32::NAN);
    road.world.write_storage::<Streamed>().disable(held);
    road.flush().unwrap();
    drop(road);

    for _ in 0..2 {
        let mut road = Road::on(store.clone());
        road.visit(505.0);
        assert!([1, 2, 4, 5].iter().all(|it| road.awake().contains(it)));
        assert_eq!(road.world.links::<Trades>().target(road.holder(5)), Some(road.holder(4)));
        assert_eq!(road.census().len(), 5);
    }
}

#[test]
fn an_entity_that_waits_to_be_deleted_is_not_stored() {
    let mut road = Road::in_memory();
    let doomed = road.drop_coin(1, 505.0);
    road.world.entities().delete(doomed).unwrap();
    road.visit(5.0);
    assert_eq!(road.census(), []);
}

#[test]
fn jitter_on_any_border_causes_no_transition() {
    let mut rng = Rng::with_seed(1);
    for border in [0.0, 2.0, 3.0, 7.0, 8.0, 10.0] {
        let mut road = Road::in_memory();
        [-0.45, 0.45].into_iter().for_each(|side| road.visit(border + side));
        for _ in 0..100 {
            road.put(road.eye, border + 0.9 * (rng.f32() - 0.5));
            road.update().unwrap();
            assert_eq!(road.streaming.transitions(), [], "at {border}");
        }
    }
}

#[test]
fn the_nearest_observer_or_a_pin_decides() {
    let mut road = Road::in_memory();
    road.world.spawn((Bounds::new([23.0, 0.0, 0.0], [37.0, 0.0, 0.0]), observer()));
    let pins = [CellPin(cell(6), Inner), CellPin(cell(7), Margin), CellPin(cell(0), Margin)];
    let pins = road.world.spawn_batch(pins);
    road.visit(5.0);
    let zones = [Inner, Margin, Inner, Inner, Margin, Outer, Inner, Margin];
    assert_eq!([0, 1, 2, 3, 4, 5, 6, 7].map(|x| road.zone(x)), zones);

    road.world.delete_entities(&pins).unwrap();
    road.visit(5.0);
    assert_eq!([0, 6, 7].map(|x| road.zone(x)), [Inner, Outer, Outer]);
}

#[test]
fn a_bad_observer_is_named_and_changes_nothing() {
    let mut road = Road::in_memory();
    road.visit(5.0);
    let huge = [1e9, f32::MAX, f32::INFINITY].map(|it| Bounds::new([-it; 3], [it; 3]));
    for area in huge {
        road.world.insert_bundle(road.eye, area).unwrap();
        assert!(matches!(road.update(), Err(StreamError::TooManyCells(it)) if it == road.eye));
    }
    let (nan, backwards) = (Observer::new(1.0, f32::NAN, 0.0), Observer::new(2.0, 1.0, 0.0));
    for bad in [(at(f32::NAN), observer()), (at(0.0), nan), (at(0.0), backwards)] {
        road.world.insert_bundle(road.eye, bad).unwrap();
        assert!(matches!(road.update(), Err(StreamError::BadObserver(it)) if it == road.eye));
    }
    assert_eq!(road.zone(0), Inner);

    road.world.insert_bundle(road.eye, observer()).unwrap();
    road.visit(f32::MAX);
    assert_eq!(road.zone(0), Outer);
}

#[test]
fn templates_and_toggles_come_back_as_they_were() {
    let mut road = Road::in_memory();
    let template = road.drop_coin(1, 5.0);
    road.world.spawn((coin(2), at(5.0), Streamed, Children([coin(3), coin(4)])));
    let (spare, hidden) = (road.holder(4), road.drop_coin(5, 5.0));
    road.world.write_storage::<Coin>().disable(hidden);
    [template, spare].into_iter().for_each(|it| road.world.set_dormant(it, true).unwrap());
    for away in [15.0, 500.0] {
        road.visit(away);
        assert!(road.awake().is_empty());
        road.visit(5.0);
        assert_eq!((road.awake(), road.present()), (vec![2, 3], vec![1, 2, 3, 4]));
        assert_eq!(road.world.read_storage::<Coin>().disabled().join().count(), 1);
    }
}

#[test]
fn an_entity_takes_the_zone_of_the_cell_that_it_enters() {
    let mut road = Road::in_memory();
    road.drop_coin(1, 505.0);
    let walker = road.drop_coin(2, 5.0);
    road.visit(5.0);
    for (x, awake, present) in [(15.0, 0, 1), (9.0, 1, 1), (f32::NAN, 1, 1), (505.0, 0, 0)] {
        road.put(walker, x);
        road.visit(5.0);
        assert_eq!((road.awake().len(), road.present().len()), (awake, present), "at {x}");
    }
    road.visit(505.0);
    assert_eq!(road.awake(), [1, 2]);
}

#[test]
fn an_entity_that_is_no_longer_streamed_wakes_and_stays() {
    let mut road = Road::in_memory();
    let keeper = road.drop_coin(1, 15.0);
    road.visit(5.0);
    road.world.write_storage::<Streamed>().remove(keeper);
    road.visit(500.0);
    assert_eq!(road.awake(), [1]);
}

#[test]
fn the_budget_holds_and_the_nearest_cell_comes_first() {
    let mut road = Road::new(MemoryStore::default(), |it| it.with_budget(1, 2).waiting());
    road.update().unwrap();
    assert!(road.world.fetch::<Cells>().iter().eq([(cell(0), Inner)]));
    road.visit(5.0);
    road.put(road.eye, 505.0);
    road.update().unwrap();
    let moves = road.streaming.transitions();
    assert_eq!(moves.iter().filter(|it| it.from == Outer).count(), 1);
    assert_eq!(moves.iter().filter(|it| it.to == Outer).count(), 2);
}

#[test]
fn frames_go_on_while_the_store_stands_still_and_an_edit_meanwhile_is_kept() {
    let disk = Disk::default();
    let mut road = Road::new(disk.clone(), |it| it);
    let edited = road.drop_coin(1, 5.0);
    road.visit(5.0);

    let brake = disk.brake.lock().unwrap();
    road.put(road.eye, 505.0);
    (0..5).for_each(|_| road.update().unwrap());
    assert_eq!((road.zone(0), road.zone(50)), (Margin, Outer));
    road.world.insert_bundle(edited, Coin { number: 1, value: 7 }).unwrap();
    drop(brake);

    road.visit(505.0);
    assert!(road.present().is_empty());
    road.visit(5.0);
    assert_eq!(coins(&road.world)[&1].1, 7);
}

#[test]
fn a_cell_is_generated_once_and_only_when_it_is_wanted() {
    let mint = |world: &mut World, Cell([x, ..]): Cell| {
        world.spawn((coin(x.unsigned_abs()), at(x as f32 * 10.0), Streamed));
    };
    let mut road = Road::new(MemoryStore::default(), |it| it.with_generator(mint));
    road.drop_coin(1000, 505.0);
    road.visit(25.0);
    assert_eq!(road.present(), [1, 2, 3]);
    road.world.delete_entity(road.holder(2)).unwrap();
    road.visit(505.0);
    assert_eq!((road.awake(), road.present()), (vec![50, 1000], vec![49, 50, 51, 1000]));
    road.visit(25.0);
    assert_eq!(road.present(), [1, 3]);
}

#[test]
fn observers_see_what_is_generated_before_it_falls_dormant() {
    fn count(minted: OnInsert<Coin>, coins: ReadStorage<Coin>, mut seen: Write<Vec<u32>>) {
        seen.extend(coins.get(minted.entity()).map(|coin| coin.number));
        seen.sort_unstable();
    }

    let mint = |world: &mut World, Cell([x, ..]): Cell| {
        world.spawn((coin(x.unsigned_abs()), at(x as f32 * 10.0), Streamed));
    };
    let mut road = Road::new(MemoryStore::default(), |it| it.with_generator(mint));
    road.world.observe(count);
    road.visit(25.0);
    road.world.maintain();
    assert_eq!((road.awake(), &*road.world.fetch::<Vec<u32>>()), (vec![2], &vec![1, 2, 3]));
}
