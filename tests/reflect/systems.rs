//! Systems that are made from names.

use turnstile_ecs::{
    CommandError, NamedAccess, ReflectError, Reflection, check_replay,
    prelude::*,
    schedule::{BuildError, Systems},
    snapshot::ReplayError,
};

use crate::{game::*, support::*};

fn build<M>(systems: impl IntoSystems<M>) -> Result<Schedule, BuildError> {
    Schedule::builder().add(Stage::Update, systems).build()
}

/// As a script's host would make it: one closure, whatever the name.
fn adder(
    access: &NamedAccess,
    name: &'static str,
    mut amount: impl FnMut() -> i64 + Send + 'static,
) -> Systems {
    access.system(move |view: Reflection| {
        let amount = amount();
        view.join(&[name], &[])?.into_iter().try_for_each(|(entity, values)| {
            view.set(entity, name, "", values[0].as_i64().unwrap() + amount)
        })
    })
}

#[test]
fn one_schedule_is_built_before_its_worlds() {
    let mut schedule =
        build(adder(&NamedAccess::new(&[HEAT], &[HEAT]).unwrap(), HEAT, || 1)).unwrap();
    let mut worlds = [world(), World::new()];
    let undefined = schedule.run(&mut worlds[1]).unwrap_err();
    assert_mentions(&undefined.to_string(), &["no such type", HEAT]);
    worlds[1].define_component(HEAT, 0).unwrap();
    let logs = worlds.each_mut().map(|world| spawn_hot(world, 10));
    [0, 1, 0].into_iter().for_each(|n| schedule.run(&mut worlds[n]).unwrap());
    assert_eq!([0, 1].map(|n| heat_of(&worlds[n], logs[n])), [Some(12), Some(11)]);
}

#[test]
fn a_view_gives_only_what_was_declared() {
    let mut world = world();
    let log = spawn_hot(&mut world, 1);
    world.insert_bundle(log, health(1)).unwrap();
    let access = NamedAccess::in_world(&world, &[HEAT, "Health"], &["Weather"]).unwrap();
    let system = access.system(move |view: Reflection| {
        assert!(view.read(HEAT).is_ok() && view.get(log, "Health", "now").is_ok());
        assert!(view.components_of(log).unwrap().iter().map(|it| it.name).eq(["Health", HEAT]));
        assert_mentions(&message(view.write(HEAT).map(drop)), &["writes", HEAT]);
        assert_mentions(&message(view.set(log, "Health", "now", 2)), &["writes", "`Health`"]);
        assert_mentions(&message(view.join(&[HEAT], &[WET])), &["reads", WET]);
        view.set_resource("Weather", "wind.0", 3)
    });
    build(system).unwrap().run(&mut world).unwrap();
    assert_eq!(world.fetch::<Weather>().wind, [3.0, 0.0]);

    let plain = world.run(|view: Reflection| view.get_resource("Weather", ""));
    assert!(matches!(plain, Err(ReflectError::Undeclared { .. })));
    assert_mentions(
        &message(NamedAccess::in_world(&world, &["Wether"], &[])),
        &["`Weather`", HEAT],
    );
    assert_mentions(&message(NamedAccess::new(&["Health"], &[])), &["`NamedAccess::in_world`"]);
}

#[test]
fn a_name_that_another_world_gives_to_another_type_is_not_reached() {
    let access = NamedAccess::in_world(&world(), &[], &["Health"]).unwrap();
    let mut other = World::new();
    other.declare::<Position>(|it| it.saved("Health"));
    let error = build(adder(&access, "Health", || 1)).unwrap().run(&mut other).unwrap_err();
    assert_mentions(&error.to_string(), &["has not declared", "`Health`"]);
}

#[test]
fn conflicts_are_found_and_named() {
    let world = world();
    let named =
        |reads: &[&str], writes: &[&str]| NamedAccess::in_world(&world, reads, writes).unwrap();
    let idle = |access: NamedAccess, label: &'static str| access.system(|| ()).label(label);
    let pair = || (idle(named(&[], &[HEAT]), "burn"), idle(named(&[HEAT], &[WET]), "dry"));
    assert_mentions(&build(pair()).err().unwrap().to_string(), &["`burn`", "`dry`", "`fire:Heat`"]);
    assert!(build(pair().chain()).is_ok());
    let mixed = (
        idle(named(&["Health", "Weather"], &[]), "a"),
        |_: WriteStorage<Health>, _: Write<Weather>| (),
    );
    assert_mentions(&build(mixed).err().unwrap().to_string(), &["Health", "Weather"]);
    let twice = build(named(&["Health"], &[]).system(|_: WriteStorage<Health>| ()));
    assert!(matches!(twice, Err(BuildError::SelfConflict { .. })));
}

#[cfg(feature = "parallel")]
#[test]
fn writers_of_different_types_run_side_by_side() {
    let rendezvous = Rendezvous::of(2);
    let writer = |name: &'static str| {
        let rendezvous = rendezvous.clone();
        let hold = move |view: Reflection| view.write(name).map(|_guard| rendezvous.meet());
        NamedAccess::new(&[AIM], &[name]).unwrap().system(hold)
    };
    let builder = Schedule::builder().with_pool(pool(2));
    let mut schedule = builder.add(Stage::Update, (writer(HEAT), writer(WET))).build().unwrap();
    schedule.run(&mut world()).unwrap();
    assert!(rendezvous.is_over());
}

#[test]
fn commands_are_checked_at_once_and_apply_in_order() {
    let mut world = world();
    let mut listener =
        build(|errors: EventReader<CommandError>, mut seen: Write<Vec<CommandError>>| {
            seen.extend(errors.iter().cloned())
        })
        .unwrap();
    listener.setup(&mut world);
    let doomed = world.spawn(());
    let spawned = world.run(|mut commands: Commands| {
        let spawned = commands.spawn(health(1)).id();
        assert_mentions(&message(commands.insert_by_name(spawned, HEAT, "hot")), &["an integer"]);
        assert_mentions(&message(commands.remove_by_name(spawned, "Helth")), &["`Health`"]);
        commands.insert_by_name(spawned, HEAT, 7).unwrap();
        commands.insert_by_name(spawned, "game.position", 2).unwrap();
        commands.remove_by_name(spawned, "Health").unwrap();
        commands.delete(doomed);
        commands.insert_by_name(doomed, HEAT, 1).unwrap();
        spawned
    });
    assert_eq!(world.components_of(spawned).unwrap(), [HEAT, "game.position"]);
    assert_eq!(report(&world, HEAT).count, 1);
    listener.run(&mut world).unwrap();
    let errors = world.fetch::<Vec<CommandError>>();
    assert!(errors.iter().map(|it| it.entity).eq([doomed]));
    assert!(errors[0].to_string().contains(HEAT));
}

/// So many commands are shared among the threads.
#[cfg(feature = "parallel")]
#[test]
fn a_flood_of_commands_gives_one_world_on_any_number_of_threads() {
    let checksums = [1, 3].map(|threads| {
        let flood = |mut commands: Commands| {
            for n in 0..3000 {
                let entity = commands.spawn(Position(n)).id();
                match n % 3 {
                    0 => commands.remove_by_name(entity, "game.position")?,
                    _ => commands.insert_by_name(entity, HEAT, n)?,
                }
                (n % 3 == 1).then(|| commands.delete(entity));
            }
            Ok::<(), ReflectError>(())
        };
        let (builder, mut world) = (Schedule::builder().with_pool(pool(threads)), world());
        builder.add(Stage::Update, flood).build().unwrap().run(&mut world).unwrap();
        assert_eq!([HEAT, "game.position"].map(|name| report(&world, name).count), [1000; 2]);
        world.checksum()
    });
    assert_eq!(checksums[0], checksums[1]);
}

#[test]
fn the_replay_check_and_snapshots_see_what_they_write() {
    let mut world = world();
    let log = spawn_hot(&mut world, 0);
    let (access, mut runs) = (NamedAccess::new(&[], &[HEAT]).unwrap(), 0);
    let mut honest = build(adder(&access, HEAT, || 1)).unwrap();
    let before = Snapshot::take(&mut world, [&mut honest]).unwrap();
    check_replay(&mut world, [&mut honest], |world, [it]| it.run(world)).unwrap();
    assert_eq!(heat_of(&world, log), Some(1));
    before.restore(&mut world, [&mut honest]).unwrap();
    assert_eq!(heat_of(&world, log), Some(0));

    let count = move || {
        runs += 1;
        runs
    };
    let mut fickle = build(adder(&access, HEAT, count).label("script")).unwrap();
    let outcome = check_replay(&mut world, [&mut fickle], |world, [it]| it.run(world));
    let Err(ReplayError::Diverged(found)) = outcome else { panic!("{outcome:?}") };
    let blamed = (found.system.as_deref(), &*found.data, found.entity);
    assert_eq!(blamed, (Some("script"), "component `fire:Heat`", Some(log)));
}
