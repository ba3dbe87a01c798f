//! Mistakes and extremes that users of this lineage have met.

use std::sync::Mutex;

use turnstile_ecs::{
    ChangeReader, hibitset::BitSetNot, prelude::*, schedule::BuildError, specs::Tracked,
};

use crate::{
    dispatcher::on_every_pool,
    samples::{InDerefFlagged, InFlagged, InWatched, Sample},
    support::{A, B, Hp, WORD, assert_mentions, panic_of},
};

const LIMIT: u32 = WORD.pow(4);

#[test]
fn a_handle_to_an_index_without_an_owner_takes_no_component() {
    let mut world = World::new();
    let [loose, placed] = [world.create_entity().build(), world.spawn(A(1))];
    world.delete_entities(&[loose, placed]).unwrap();
    let by_index = [loose.id(), placed.id(), 1, 9999, LIMIT - 1, LIMIT, u32::MAX]
        .map(|index| world.entities().entity(index));
    // The handles that the next owners will get.
    let future = [loose, placed].map(|old| Entity::from_bits(old.to_bits() + (1 << 32)).unwrap());
    for dead in by_index.into_iter().chain(future).chain([loose, placed]) {
        assert!(!world.is_alive(dead) && !world.entities().is_alive(dead));
        assert!(world.write_storage().insert(dead, A(2)).is_err());
        assert!(world.write_storage::<A>().entry(dead).is_err());
        assert!(world.insert_bundle(dead, A(2)).is_err());
        assert!(world.entities().delete(dead).is_err());
        assert!(world.delete_entity(dead).is_err());
        assert!(world.components_of(dead).is_err());
        world.run(|mut commands: Commands| commands.insert(dead, A(2)));
        world.fetch::<LazyUpdate>().insert(dead, A(2));
        world.maintain();
    }
    let mut a = world.write_storage::<A>();
    assert_mentions(
        &panic_of(|| a.entry_inner(loose.id()).replace(A(2))),
        &["no entity has that index"],
    );
    assert!(a.is_empty());
}

#[test]
fn a_stale_handle_does_not_reach_the_next_owner_of_its_index() {
    let mut world = World::new();
    let old = world.create_entity().build();
    // The mark must die with the entity.
    world.entities().delete(old).unwrap();
    world.delete_entity(old).unwrap();
    world.register::<A>();
    let new = world.create_entity().with(A(1)).build();
    assert_eq!(new.id(), old.id());

    let error = world.delete_entity(old).unwrap_err();
    assert_eq!((error.entity, error.actual_gen), (old, new.generation()));
    assert!(world.entities().delete(old).is_err());
    assert!(world.remove_bundle::<A>(old).is_none());
    world.run(|mut a: WriteStorage<A>, mut commands: Commands, lazy: Read<LazyUpdate>| {
        assert!(a.get(old).is_none() && a.get_mut(old).is_none() && a.remove(old).is_none());
        assert!(!a.contains(old) && !a.disable(old) && a.get_many_mut([old]).is_err());
        assert!(a.restrict().join().all(|item| item.get_other(old).is_none()));
        commands.remove::<A>(old);
        commands.delete(old);
        lazy.remove::<A>(old);
    });
    world.maintain();
    assert_eq!(world.read_storage().get(new), Some(&A(1)));
}

#[test]
fn one_entity_more_than_a_mask_holds_is_refused_and_the_world_goes_on() {
    #[derive(Component)]
    #[storage(NullStorage)]
    struct Last;

    let mut world = World::new();
    world.register::<Last>();
    let last = world.create_iter().nth(LIMIT as usize - 1).unwrap();
    let ways: [fn(&mut World); 6] = [
        |world| _ = world.create_entity().build(),
        |world| _ = world.entities().create(),
        |world| _ = world.spawn(A(0)),
        |world| _ = world.spawn_batch([A(0)]),
        |world| world.run(|mut commands: Commands| _ = commands.spawn(A(0))),
        |world| world.run(|mut commands: Commands| _ = commands.spawn(A(0)).id()),
    ];
    let spare = world.entities().entity(5);
    for (position, create) in ways.into_iter().enumerate() {
        assert_mentions(&panic_of(|| create(&mut world)), &[&LIMIT.to_string()]);
        // A handle for a command comes only from a word of its own kind, and there is none.
        if position < 5 {
            let spare = world.entities().entity(spare.id());
            world.delete_entity(spare).unwrap();
            create(&mut world);
            world.maintain();
        }
    }
    world.insert_bundle(last, Last).unwrap();
    let (entities, tags) = world.system_data::<(Entities, ReadStorage<Last>)>();
    assert_eq!(last.id(), LIMIT - 1);
    assert!((&entities, &tags).join().map(|(entity, _)| entity).eq([last]));
    #[cfg(feature = "parallel")]
    assert_eq!((&entities, &tags).par_join().count(), 1);
}

#[test]
fn a_join_of_only_negated_or_optional_terms_warns() {
    struct Warnings(Mutex<Vec<String>>);

    impl log::Log for Warnings {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            // Other tests log too.
            if record.args().to_string().contains("Rare") {
                self.0.lock().unwrap().push(record.args().to_string());
            }
        }

        fn flush(&self) {}
    }

    #[derive(Component)]
    struct Rare;

    static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));
    log::set_logger(&WARNINGS).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    World::new().run(|entities: Entities, rare: ReadStorage<Rare>, a: ReadStorage<A>| {
        drop((&entities, !&a, rare.maybe()).join());
        assert!(WARNINGS.0.lock().unwrap().is_empty());
        drop(rare.maybe().join());
        drop((!&a, (rare.maybe(), BitSetNot(a.mask()))).join());
        drop((!&a, rare.maybe()).lend_join());
        #[cfg(feature = "parallel")]
        drop((!&a, rare.maybe()).par_join());
    });
    let warnings = WARNINGS.0.lock().unwrap();
    assert_eq!(warnings.len(), 3 + usize::from(cfg!(feature = "parallel")));
    assert_mentions(&warnings[0], &["every possible index", "&entities"]);
}

struct Heal;

impl<'a> System<'a> for Heal {
    type SystemData = (WriteStorage<'a, Hp>, Read<'a, String>);

    fn run(&mut self, (mut hp, _): Self::SystemData) {
        (&mut hp).join().for_each(|mut hp| hp.0 += 1);
    }
}

#[test]
fn a_forgotten_guard_is_a_panic_that_names_the_data_and_the_system() {
    let plain = || DispatcherBuilder::new().with(Heal, "healer", &[]);
    let staged = || {
        let system = two_stage(|w| (w.write::<Hp>(), w.read_resource::<String>()), |_| ());
        DispatcherBuilder::new().with_two_stage(system, "healer", &[])
    };
    for mut dispatcher in on_every_pool(plain).into_iter().chain(on_every_pool(staged)) {
        let mut world = World::new();
        dispatcher.setup(&mut world);
        // The first frames run by tickets, and the later ones in order, being cheap.
        for _ in 0..3 {
            let guard = world.read_storage::<Hp>();
            assert_mentions(&panic_of(|| dispatcher.dispatch(&world)), &["`Hp`", "`healer`"]);
            assert_mentions(&panic_of(|| dispatcher.dispatch_seq(&world)), &["`Hp`", "`healer`"]);
            drop(guard);
            let guard = world.write_resource::<String>();
            assert_mentions(&panic_of(|| dispatcher.dispatch(&world)), &["`String`", "`healer`"]);
            drop(guard);
            dispatcher.dispatch(&world);
        }
    }
}

#[test]
fn a_system_that_asks_twice_for_what_it_writes_is_refused_before_it_runs() {
    #[derive(SystemData)]
    struct Nested<'a> {
        _hp: ReadStorage<'a, Hp>,
    }

    struct Greedy;

    impl<'a> System<'a> for Greedy {
        type SystemData = (WriteStorage<'a, Hp>, (ReadStorage<'a, A>, Nested<'a>));

        fn run(&mut self, _: Self::SystemData) {}
    }

    fn greedy(_: WriteStorage<Hp>, _: (ReadStorage<B>, WriteStorage<Hp>)) {}

    assert_mentions(
        &panic_of(|| DispatcherBuilder::new().with(Greedy, "", &[])),
        &["Greedy", "`Hp`"],
    );
    assert_mentions(&panic_of(|| World::new().run(greedy)), &["greedy", "`Hp`"]);
    for (system, name) in [(Greedy.into_systems(), "Greedy"), (greedy.into_systems(), "greedy")] {
        let error = Schedule::builder().add(Stage::Update, system).build().unwrap_err();
        assert!(matches!(error, BuildError::SelfConflict { .. }));
        assert_mentions(&error.to_string(), &[name, "`Hp`"]);
    }

    let fickle = two_stage(|w| (w.read::<Hp>(), w.write::<Hp>()), |_| unreachable!());
    let mut dispatcher = DispatcherBuilder::new().with_two_stage(fickle, "fickle", &[]).build();
    assert_mentions(&panic_of(|| dispatcher.dispatch(&World::new())), &["fickle", "`Hp`"]);
}

#[test]
fn an_unregistered_storage_is_a_panic_that_gives_the_remedy() {
    assert_mentions(&panic_of(|| World::new().read_storage::<Hp>().count()), &["register::<Hp>"]);
}

#[test]
fn every_way_of_emptying_a_tracked_storage_reports_each_component_once() {
    fn check<T: Sample<Storage: Tracked>>() {
        for empty in ways::<T>() {
            let mut world = World::new();
            let all = world.spawn_batch((0..100).map(T::new));
            let mut reader = world.write_storage::<T>().register_reader();
            world.write_storage::<T>().disable(all[0]);
            empty(&mut world);
            let storage = world.read_storage::<T>();
            let events = storage.channel().read(&mut reader).copied();
            assert!(events.eq((0..100).map(ComponentEvent::Removed)));
        }
    }

    fn ways<T: Sample>() -> [fn(&mut World); 4] {
        [
            |world| world.write_storage::<T>().clear(),
            |world| world.write_storage::<T>().drain().join().for_each(drop),
            World::delete_all,
            |world| {
                world.entities().join().for_each(|e| world.entities().delete(e).unwrap());
                world.maintain();
            },
        ]
    }

    check::<InFlagged>();
    check::<InDerefFlagged>();
    for empty in ways::<InWatched>() {
        let (mut world, mut reader) = (World::new(), ChangeReader::<InWatched>::default());
        let all = world.spawn_batch((0..100).map(InWatched::new));
        reader.read(&world.read_storage());
        empty(&mut world);
        assert!(reader.read(&world.read_storage()).removed.iter().eq(all));
    }
}
