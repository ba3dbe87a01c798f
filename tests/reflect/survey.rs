//! What a tool that shows a world asks of it, of its snapshots and of its profile.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use turnstile_ecs::{Value, hibitset::BitSetLike, prelude::*, reflect::Survey};

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
struct Cargo(Vec<u64>);

#[derive(Component, Clone)]
#[turnstile(rewound)]
struct Pennant;

#[derive(Relation, Clone, Portable)]
#[turnstile(saved)]
struct Tows(u8);

#[derive(Event, Clone, Portable)]
#[turnstile(saved)]
struct Horn(u8);

#[test]
fn disabled_and_dormant_components_are_listed_with_the_rest() {
    let mut world = World::new();
    let [plain, disabled, dormant] = [(); 3].map(|()| world.spawn(Pennant));
    world.spawn(());
    world.write_storage::<Pennant>().disable(disabled);
    world.set_dormant(dormant, true).unwrap();

    let survey = Survey::of(&world);
    assert!(survey.holders("Pennant").iter().eq([plain, disabled, dormant].map(Entity::id)));
    assert_eq!(survey.entities().iter().count(), 4);
    assert_eq!(survey.components_of(disabled), [("Pennant".into(), false)]);
    assert!(survey.holders("Anchor").is_empty());
    let listed = survey.types().into_iter().find(|it| it.name == "Pennant").unwrap();
    assert!(listed.is_rewound && !listed.is_saved);
}

#[test]
fn links_come_by_the_page_with_their_data() {
    let mut world = World::new();
    let tug = world.spawn(());
    let barges = [0, 1, 2].map(|rope| world.spawn(Link(Tows(rope), tug)));

    let survey = Survey::of(&world);
    let page = survey.sources("Tows", tug, 1..2);
    assert_eq!((page.total, page.links), (3, vec![(barges[1], Some(Value::from(1)))]));
    assert_eq!(survey.targets("Tows", barges[2], 0..9).links, [(tug, Some(Value::from(2)))]);
    assert!(survey.linked("Tows").iter().eq(barges.map(Entity::id)));
}

#[test]
fn the_latest_events_are_read_from_a_world_and_from_its_snapshot() {
    let mut world = World::new();
    (0..=255).chain(0..2).for_each(|pitch| world.send_event(Horn(pitch)));
    let kept = Snapshot::take(&mut world, []).unwrap().events_by_name("Horn", 3);

    assert_eq!(kept, Survey::of(&world).events("Horn", 3));
    let expected = [(255, 255), (256, 0), (257, 1)].map(|(nth, pitch)| (nth, Some(pitch.into())));
    assert!(kept.into_iter().map(|it| (it.number, it.value)).eq(expected));
}

#[test]
fn an_event_is_sent_by_name_unless_its_value_is_bad() {
    let mut world = World::new();
    world.send_event(Horn(1));
    world.send_by_name("Horn", 2).unwrap();
    assert!(world.send_by_name("Horn", 300).unwrap_err().to_string().contains("expected u8"));
    assert!(world.send_by_name("Bell", 3).unwrap_err().to_string().contains("there is `Horn`"));
    let sent = Survey::of(&world).events("Horn", 9);
    assert!(sent.into_iter().flat_map(|it| it.value).eq([1, 2].map(Value::from)));
}

#[test]
fn a_deep_size_counts_what_values_own() {
    let mut world = World::new();
    world.spawn_batch((0..100).map(|_| Cargo(vec![0; 1000])));
    let first = Snapshot::take(&mut world, []).unwrap();
    assert!(first.bytes_beyond(None) < 20_000);
    assert!((800_000..900_000).contains(&first.deep_bytes_beyond(None)));
    assert!(Snapshot::take(&mut world, []).unwrap().deep_bytes_beyond(Some(&first)) < 5_000);
}

#[test]
fn disabled_hooks_stay_quiet_whenever_they_were_declared() {
    let (mut world, calls) = (World::new(), Arc::new(AtomicU32::new(0)));
    let (early, late) = (calls.clone(), calls.clone());
    world.declare::<Pennant>(|it| it.on_insert(move |_, _| _ = early.fetch_add(1, Relaxed)));
    world.spawn(Pennant);
    world.disable_hooks();
    world.declare::<Cargo>(|it| it.on_insert(move |_, _| _ = late.fetch_add(1, Relaxed)));
    world.spawn((Pennant, Cargo(Vec::new())));
    assert_eq!(calls.load(Relaxed), 1);
}

#[test]
fn work_is_pending_until_maintain() {
    let mut world = World::new();
    world.observe(|_: OnInsert<Pennant>| {});
    let ship = world.spawn(());
    let queue: [&dyn Fn(&mut World); 3] = [
        &|world| _ = world.spawn(Pennant),
        &|world| world.fetch::<LazyUpdate>().exec(|_| {}),
        &|world| {
            world.entities().delete(ship).unwrap();
            assert!(world.entities().is_marked_for_deletion(ship));
        },
    ];
    for add_work in queue {
        world.maintain();
        assert!(!world.has_pending_work());
        add_work(&mut world);
        assert!(world.has_pending_work());
    }
}

#[test]
fn a_profile_has_each_run_in_the_order_of_time() {
    fn row(_: WriteStorage<Cargo>) {}
    fn steer(_: WriteStorage<Cargo>) {}

    let builder = Schedule::builder().add(Stage::Fixed, row).add(Stage::Update, steer);
    let (mut schedule, mut world) = (builder.build().unwrap(), World::new());
    schedule.set_profiling(true);
    schedule.run(&mut world).unwrap();
    schedule.run_for(&mut world, std::time::Duration::from_millis(55)).unwrap();

    let systems = schedule.profile().unwrap().systems;
    assert!(systems.iter().map(|it| it.turns.len()).eq([3, 1]));
    assert!(systems.iter().flat_map(|it| &it.turns).is_sorted_by_key(|it| it.start));
}
