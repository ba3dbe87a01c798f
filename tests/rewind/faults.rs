//! What is reported, and what a panic leaves.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use turnstile_ecs::{
    MaskedStorage,
    prelude::*,
    snapshot::{Selection, SnapshotError},
};

use crate::{
    game::{Gold, Hp},
    support::assert_mentions,
};

#[derive(Component, Clone)]
struct Ammo(u32);

#[derive(Clone, Default)]
struct Score(u32);

#[derive(Clone, Default)]
struct Scratch;

#[derive(Clone)]
struct Boom;

fn schedule_of<M>(systems: impl IntoSystems<M>) -> Schedule {
    Schedule::builder().add(Stage::Update, systems).build().unwrap()
}

#[test]
fn what_systems_write_and_nothing_covers_is_named() {
    fn play(
        _: Write<Score>,
        _: Read<u8>,
        _: Local<Scratch>,
        _: EventReader<Boom>,
        _: NonSendMut<u8>,
    ) {
    }
    let (mut world, mut schedule) = (World::new(), schedule_of(play));
    world.insert_non_send(0_u8);
    let error = Snapshot::take(&mut world, [&mut schedule]).unwrap_err();
    let names = ["event `Boom`", "local `Scratch`", "resource `Score`"];
    assert_eq!(error, SnapshotError::Uncovered(names.map(String::from).into()));
    assert_mentions(&error.to_string(), &["resource `Score`", "rewound", "outside_simulation"]);

    world.declare_resource::<Score>(|it| it.outside_simulation());
    world.declare_event::<Boom>(|it| it.rewound());
    world.declare_local::<Scratch>(|it| it.outside_simulation());
    let snapshot = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    world.insert(Score(5));
    snapshot.restore(&mut world, [&mut schedule]).unwrap();
    assert_eq!(world.fetch::<Score>().0, 5);
}

#[test]
fn a_component_is_named_once_it_changes_and_nothing_is_restored() {
    let mut world = World::new();
    let gun = world.spawn((Ammo(6), Hp(1)));
    let snapshot = Snapshot::take(&mut world, []).unwrap();
    snapshot.restore(&mut world, []).unwrap();

    world.insert_bundle(gun, (Ammo(5), Hp(2))).unwrap();
    let named = vec!["component `Ammo`".to_owned()];
    assert_eq!(snapshot.restore(&mut world, []), Err(SnapshotError::Uncovered(named.clone())));
    assert_eq!(
        Snapshot::take(&mut world, []).unwrap_err(),
        SnapshotError::Uncovered(named.clone())
    );
    world.declare::<Ammo>(|it| it.rewound());
    assert_eq!(snapshot.restore(&mut world, []), Err(SnapshotError::NotHeld(named)));
    assert_eq!(world.read_storage::<Hp>().get(gun), Some(&Hp(2)));
    assert_eq!(world.read_storage::<Ammo>().get(gun).unwrap().0, 5);
}

#[test]
fn a_resource_that_is_declared_after_the_snapshot_is_named() {
    let mut world = World::new();
    world.insert(Score(1));
    let gun = world.spawn(Hp(1));
    let snapshot = Snapshot::take(&mut world, []).unwrap();
    world.declare_resource::<Score>(|it| it.rewound());
    world.insert(Score(2));
    world.insert_bundle(gun, Hp(2)).unwrap();

    let named = Err(SnapshotError::NotHeld(vec!["resource `Score`".into()]));
    assert_eq!(snapshot.restore(&mut world, []), named);
    assert_eq!(
        snapshot.restore_part(&mut world, &Selection::default().resource::<Score>()).map(drop),
        named
    );
    assert_eq!(world.read_storage::<Hp>().get(gun), Some(&Hp(2)));

    snapshot.restore_part(&mut world, &Selection::default()).unwrap();
    assert_eq!(world.read_storage::<Hp>().get(gun), Some(&Hp(1)));
    assert_eq!(world.fetch::<Score>().0, 2);
}

#[test]
fn a_component_is_named_if_its_whole_storage_goes() {
    for is_replaced in [false, true] {
        let mut world = World::new();
        world.spawn(Ammo(6));
        let snapshot = Snapshot::take(&mut world, []).unwrap();
        world.remove::<MaskedStorage<Ammo>>();
        if is_replaced {
            world.register::<Ammo>();
        }
        let named = SnapshotError::Uncovered(vec!["component `Ammo`".into()]);
        assert_eq!(snapshot.restore(&mut world, []), Err(named));
    }
}

#[test]
fn other_schedules_are_refused() {
    fn idle() {}
    let (mut world, mut schedule) = (World::new(), schedule_of(idle));
    let snapshot = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    assert_eq!(snapshot.restore(&mut world, []), Err(SnapshotError::OtherSchedules));
    assert_eq!(
        snapshot.restore(&mut world, [&mut schedule_of(|| ())]),
        Err(SnapshotError::OtherSchedules)
    );
    assert_eq!(snapshot.restore(&mut world, [&mut schedule_of(idle)]), Ok(()));
}

#[test]
fn a_restore_recovers_from_a_frame_that_panicked() {
    fn crash(
        mut commands: Commands,
        entities: Entities,
        lazy: Read<LazyUpdate>,
        doomed: Read<bool>,
    ) {
        let born = commands.spawn(Hp(1)).id();
        lazy.insert(born, Gold(1));
        lazy.insert(entities.create(), Gold(2));
        assert!(!*doomed);
    }
    let (mut world, mut schedule) = (World::new(), schedule_of(crash));
    let start = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    schedule.run(&mut world).unwrap();
    let expected = Vec::from_iter(world.entities().join());

    world.insert(true);
    catch_unwind(AssertUnwindSafe(|| schedule.run(&mut world))).unwrap_err();
    assert_eq!(
        Snapshot::take(&mut world, [&mut schedule]).unwrap_err(),
        SnapshotError::UnfinishedFrame
    );
    start.restore(&mut world, [&mut schedule]).unwrap();
    world.insert(false);
    schedule.run(&mut world).unwrap();
    assert!(world.entities().join().eq(expected));
    assert_eq!(world.read_storage::<Gold>().count(), 2);
}

#[test]
fn a_clone_that_panics_spoils_no_later_snapshot_or_restore() {
    static IS_BRITTLE: AtomicBool = AtomicBool::new(false);

    #[derive(Component)]
    #[turnstile(rewound)]
    struct Brittle(String);

    impl Clone for Brittle {
        fn clone(&self) -> Self {
            assert!(!IS_BRITTLE.swap(false, Relaxed));
            Self(self.0.clone())
        }
    }

    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(|n| (Brittle(n.to_string()), Hp(n))));
    let texts = |world: &World| {
        Vec::from_iter(world.read_storage::<Brittle>().join().map(|it| it.0.clone()))
    };
    let (start, expected) = (Snapshot::take(&mut world, []).unwrap(), texts(&world));
    world.delete_entities(&all[..70]).unwrap();
    (&mut world.write_storage::<Brittle>()).join().for_each(|it| it.0.push('!'));

    IS_BRITTLE.store(true, Relaxed);
    catch_unwind(AssertUnwindSafe(|| Snapshot::take(&mut world, []))).unwrap_err();
    let (later, changed) = (Snapshot::take(&mut world, []).unwrap(), texts(&world));
    IS_BRITTLE.store(true, Relaxed);
    catch_unwind(AssertUnwindSafe(|| start.restore(&mut world, []))).unwrap_err();
    assert_eq!(world.read_storage::<Hp>().count(), 200);
    for (snapshot, expected) in [(start, expected), (later, changed)] {
        snapshot.restore(&mut world, []).unwrap();
        assert_eq!(texts(&world), expected);
    }
}

#[test]
fn an_exclusive_system_can_restore_and_later_spawns_still_get_free_indices() {
    fn first(_: Entities) {}
    fn spawn(mut commands: Commands) {
        (0..50).for_each(|n| _ = commands.spawn(Hp(n)).id());
    }
    let mut world = World::new();
    world.spawn_batch((0..100).map(Hp));
    let start = Snapshot::take(&mut world, []).unwrap();
    let undo = move |world: &mut World| {
        start.restore(world, [])?;
        world.spawn_batch((0..200).map(Hp));
        Ok::<_, SnapshotError>(())
    };
    let mut schedule = schedule_of((first, undo, spawn).chain());
    for _ in 0..4 {
        schedule.run(&mut world).unwrap();
        assert_eq!((&world.entities(), &world.read_storage::<Hp>()).join().count(), 350);
    }
}

#[test]
fn an_observer_is_refused() {
    let mut world = World::new();
    world.observe(|_: OnInsert<Hp>, mut commands: Commands| {
        commands.run(|world| {
            let refusal = Snapshot::take(world, []).unwrap_err();
            world.insert(refusal);
        });
    });
    world.spawn(Hp(1));
    world.maintain();
    assert_eq!(*world.fetch::<SnapshotError>(), SnapshotError::InsideObserver);
}
