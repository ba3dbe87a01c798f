//! Reading snapshots, comparing them, and forking a game from one.

use turnstile_ecs::{
    Value,
    prelude::*,
    snapshot::{Change, Item, Selection, SnapshotError},
};

use crate::game::{Game, uninterrupted};

#[derive(Component, Clone, Debug, PartialEq, Portable)]
#[storage(WatchedStorage)]
#[turnstile(saved, name = "coins")]
struct Coins(u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[turnstile(rewound)]
struct Mood(i8);

#[derive(Component, Clone)]
#[turnstile(rewound)]
struct Opaque(#[allow(dead_code)] u8);

#[derive(Resource, Clone, Debug, Default, PartialEq, Portable)]
#[turnstile(saved, name = "day")]
struct Day(u32);

#[derive(Relation, Clone, Debug, PartialEq)]
#[turnstile(many_targets, rewound)]
struct Owes(u32);

fn take(world: &mut World) -> Snapshot {
    Snapshot::take(world, []).unwrap()
}

fn changes(before: &Snapshot, world: &mut World) -> Vec<String> {
    before
        .diff(&take(world))
        .iter()
        .map(|it| it.to_string().replace(", Generation(1)", ""))
        .collect()
}

#[test]
fn a_snapshot_shows_what_joins_saw() {
    let mut world = World::new();
    world.insert(Day(3));
    let [rich, poor, hidden, asleep] = [9, 1, 2, 3].map(|it| world.spawn(Coins(it)));
    world.write_storage::<Coins>().disable(hidden);
    world.set_dormant(asleep, true).unwrap();
    world.link(poor, Owes(4), rich).unwrap();
    world.link(hidden, Owes(5), rich).unwrap();
    world.link(poor, ChildOf, rich).unwrap();
    let then = take(&mut world);
    world.delete_all();
    let stranger = world.spawn(Coins(0));

    let check = || {
        assert!(then.iter::<Coins>().eq([(rich, &Coins(9)), (poor, &Coins(1))]));
        let found = [rich, hidden, asleep, stranger].map(|it| then.get::<Coins>(it));
        assert_eq!(found, [Some(&Coins(9)), None, None, None]);
        assert!(then.entities().eq([rich, poor, hidden]));
        assert_eq!((then.get::<Mood>(rich), then.resource::<Day>()), (None, Some(&Day(3))));
        assert!(then.sources::<Owes>(rich).eq([(poor, &Owes(4)), (hidden, &Owes(5))]));
        assert!(then.targets::<ChildOf>(poor).map(|(it, _)| it).eq([rich]));
        assert_eq!(then.targets::<Owes>(stranger).count(), 0);
    };
    #[cfg(feature = "parallel")]
    std::thread::scope(|scope| _ = scope.spawn(check));
    check();
    assert_eq!(then.components_of(hidden).unwrap(), [("coins", Value::of(&Coins(2)).unwrap())]);
    assert_eq!(then.components_of(stranger).unwrap(), []);
    assert!(then.resources().unwrap().contains(&("day", Value::of(&Day(3)).unwrap())));
}

#[test]
#[should_panic = "does not hold `Tree`"]
fn a_type_that_it_does_not_hold_is_not_taken_for_absent() {
    #[derive(Component)]
    struct Tree;
    let mut world = World::new();
    let oak = world.spawn(Tree);
    take(&mut world).get::<Tree>(oak);
}

#[test]
fn each_kind_of_difference_is_listed() {
    let mut world = World::new();
    world.insert(Day(0));
    let all = world.spawn_batch((0..9).map(|it| (Coins(it), Mood(0))));
    let opaque = world.spawn(Opaque(0));
    all[1..4].iter().for_each(|&it| _ = world.link(it, Owes(1), all[0]).unwrap());
    let before = take(&mut world);
    (&mut world.write_storage::<Mood>()).join().for_each(|mood| mood.0 = 0);
    assert_eq!(changes(&before, &mut world), [""; 0]);

    world.write_storage::<Coins>().get_mut(all[0]).unwrap().0 = 50;
    world.write_storage::<Mood>().get_mut(all[1]).unwrap().0 = -1;
    world.write_storage::<Mood>().disable(all[2]);
    world.write_storage::<Mood>().remove(all[3]);
    world.write_storage::<Opaque>().get_mut(opaque);
    world.set_dormant(all[4], true).unwrap();
    world.delete_entity(all[5]).unwrap();
    world.link(all[1], Owes(2), all[0]).unwrap();
    world.links_mut::<Owes>().unlink(all[2], all[0]);
    world.insert(Day(1));
    let expected = [
        "Entity(4) was toggled",
        "Entity(5) was removed",
        "`Mood` of Entity(1) has changed",
        "`Mood` of Entity(2) was toggled",
        "`Mood` of Entity(3) was removed",
        "`Opaque` of Entity(64) may have changed",
        "`coins` of Entity(0) has changed",
        "the link `Owes` from Entity(1) to Entity(0) has changed",
        "the link `Owes` from Entity(2) to Entity(0) was removed",
        "the resource `day` has changed",
    ];
    assert_eq!(changes(&before, &mut world), expected);
}

#[test]
fn a_new_order_of_children_is_a_difference() {
    let mut world = World::new();
    let parent = world.spawn(());
    let [first, second] = [0, 1].map(|it| world.spawn((Mood(it), Link(ChildOf, parent))));
    let before = take(&mut world);
    world.links_mut::<ChildOf>().move_before(second, Some(first), parent);
    let found = before.diff(&take(&mut world));
    assert!(!found.is_empty() && found.iter().all(|it| it.change == Change::Reordered));
}

#[test]
fn a_comparison_finds_exactly_what_a_model_does() {
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(5));
    let mut living = world.spawn_batch((0..9000).map(|_| Mood(0)));
    let mut snapshots = vec![take(&mut world)];
    for _ in 0..20 {
        for _ in 0..rng.usize(..60) {
            let position = rng.usize(..living.len());
            match rng.u8(..4) {
                0 => living.push(world.spawn(Mood(0))),
                1 => world.delete_entity(living.swap_remove(position)).unwrap(),
                2 => _ = world.write_storage::<Mood>().remove(living[position]),
                _ => world.insert_bundle(living[position], Mood(rng.i8(0..2))).unwrap(),
            }
        }
        snapshots.push(take(&mut world));
        let [one, other] = [(); 2].map(|()| &snapshots[rng.usize(..snapshots.len())]);
        let differs = |&it: &Entity| {
            one.contains(it) != other.contains(it) || one.get::<Mood>(it) != other.get::<Mood>(it)
        };
        let mut expected = Vec::from_iter(one.entities().chain(other.entities()).filter(differs));
        let mut found = Vec::from_iter(one.diff(other).into_iter().map(|it| match it.item {
            Item::Entity(entity) | Item::Component { entity, .. } => entity,
            other => panic!("{other:?}"),
        }));
        expected.sort();
        expected.dedup();
        found.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_fork_has_the_frames_of_its_original() {
    for seed in 0..3 {
        let (expected, mut game) = (uninterrupted(seed, 30), Game::new(seed));
        (0..15).for_each(|frame| game.run_frame(frame));
        let snapshot = Snapshot::take(&mut game.world, [&mut game.schedule]).unwrap();
        // One has not begun, and one has had another game.
        for frames in [0, 9] {
            let mut fork = Game::new(seed + 100);
            (0..frames).for_each(|frame| fork.run_frame(frame));
            snapshot.restore(&mut fork.world, [&mut fork.schedule]).unwrap();
            for frame in 15..30 {
                fork.run_frame(frame);
                fork.assert_is(&expected[frame + 1], (seed, frames, frame));
            }
        }
    }
}

#[test]
fn an_empty_world_meets_the_types_of_a_snapshot() {
    #[derive(Clone, Debug, PartialEq)]
    struct Weather(u8);
    let mut world = World::new();
    world.declare_resource::<Weather>(|it| it.rewound());
    world.insert(Weather(2));
    world.define_component("mod:Luck", 7).unwrap();
    let parent = world.spawn(Mood(1));
    let child = world.spawn((Coins(4), Link(ChildOf, parent)));
    world.insert_by_name(child, "mod:Luck", 8).unwrap();
    let mut schedule = Schedule::builder().add(Stage::Update, || ()).build().unwrap();
    let snapshot = Snapshot::take(&mut world, [&mut schedule]).unwrap();

    let mut fork = World::new();
    snapshot.restore(&mut fork, []).unwrap();
    assert_eq!((fork.checksum(), &*fork.fetch::<Weather>()), (world.checksum(), &Weather(2)));
    assert_eq!(fork.reflect().get(child, "mod:Luck", "").unwrap(), 8.into());
    assert_eq!(fork.spawn(Coins(0)), world.spawn(Coins(0)));
    fork.delete_entity(parent).unwrap();
    assert_eq!((fork.is_alive(child), world.is_alive(child)), (false, true));
}

#[test]
fn a_fork_does_not_go_without_what_snapshots_leave_out() {
    #[derive(Component)]
    struct Wall;
    let [mut world, mut alike] = [(); 2].map(|()| World::new());
    let [wall, _] = [&mut world, &mut alike].map(|it| it.spawn(Wall));
    let snapshot = take(&mut world);
    let lacking = SnapshotError::NotHeld(vec!["component `Wall`".into()]);
    assert_eq!(snapshot.restore(&mut World::new(), []), Err(lacking));
    snapshot.restore(&mut alike, []).unwrap();
    assert!(alike.read_storage::<Wall>().contains(wall));
}

#[test]
fn a_partial_restore_takes_a_schedule_back_with_what_it_writes() {
    #[derive(Event, Clone)]
    #[turnstile(rewound)]
    struct Paid(u32);

    fn pay(mut turn: Local<u32>, time: Read<Time>, mut paid: EventWriter<Paid>) {
        *turn += 1;
        paid.send(Paid(*turn * 100 + time.frame() as u32));
    }
    fn add_up(paid: EventReader<Paid>, mut day: Write<Day>) {
        day.0 += paid.iter().map(|it| it.0).sum::<u32>();
    }
    let mut schedule = Schedule::builder().add(Stage::Update, (pay, add_up)).build().unwrap();
    let mut world = World::new();
    let [own, other] = [world.spawn(Mood(0)), world.spawn(Mood(0))];
    schedule.run(&mut world).unwrap();
    let confirmed = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    for _ in 0..3 {
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        (&mut world.write_storage::<Mood>()).join().for_each(|mood| mood.0 += 1);
        assert_eq!(world.fetch::<Day>().0, 101 + 202);
        let selection = Selection::default().entities([own]);
        confirmed.restore_part_with(&mut world, [&mut schedule], &selection).unwrap();
    }
    assert_eq!([own, other].map(|it| world.read_storage::<Mood>().get(it).unwrap().0), [0, 3]);
}

#[test]
fn a_partial_restore_is_a_change_only_where_a_value_differs() {
    let mut world = World::new();
    let [same, spent] = [world.spawn(Coins(5)), world.spawn(Coins(5))];
    let (before, mut reader) = (take(&mut world), turnstile_ecs::ChangeReader::<Coins>::default());
    world.write_storage::<Coins>().get_mut(spent).unwrap().0 = 0;
    reader.read(&world.read_storage());
    before.restore_part(&mut world, &Selection::default()).unwrap();
    let changed = reader.read(&world.read_storage()).changed;
    assert_eq!([same, spent].map(|it| changed.contains(it)), [false, true]);
}

#[test]
fn a_long_backlog_of_events_is_shared_and_comes_back_whole() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    struct Step(u32);
    impl Clone for Step {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Relaxed);
            Self(self.0)
        }
    }
    let send = |mut next: Local<u32>, mut steps: EventWriter<Step>| {
        steps.extend((*next..*next + 100).map(Step));
        *next += 100;
    };
    let read = |steps: EventReader<Step>| assert!(steps.iter().map(|it| it.0).eq(0..20_000));
    let systems = (send, read.run_if(resource_exists::<Day>));
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    let (mut world, mut history) = (World::new(), History::new(8));
    world.declare_event::<Step>(|it| it.rewound());
    for _ in 0..200 {
        for _ in 0..3 {
            schedule.run(&mut world).unwrap();
            history.record(&mut world, [&mut schedule]).unwrap();
        }
        history.undo(2, &mut world, [&mut schedule]).unwrap();
    }
    assert!(CLONES.load(Relaxed) < 800 * 400, "{CLONES:?}");
    world.insert(Day(0));
    schedule.run(&mut world).unwrap();
}
