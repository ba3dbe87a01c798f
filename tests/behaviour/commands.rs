//! When commands apply, and in which order.

use turnstile_ecs::{CommandError, prelude::*, schedule::Systems};

use crate::support::{A, B, assert_mentions};

fn spawn_a(mut commands: Commands) {
    commands.spawn(A(0));
}

fn count_a(a: ReadStorage<A>, mut counts: Write<Vec<usize>>) {
    counts.push(a.count());
}

fn world_after(systems: Systems, frames: usize) -> World {
    let mut world = World::new();
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    (0..frames).for_each(|_| schedule.run(&mut world).unwrap());
    world
}

#[test]
fn commands_apply_at_the_end_of_their_workload_or_else_of_the_stage() {
    let inner = workload("inner", (spawn_a, count_a)).chain();
    let outer = workload("outer", (spawn_a, inner, count_a)).chain();
    let world = world_after((spawn_a, outer, count_a).chain(), 3);
    assert_eq!(*world.fetch::<Vec<usize>>(), [0, 1, 2, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn commands_apply_in_schedule_order_and_then_as_they_were_given() {
    let say = |letters: &'static str| {
        let system = move |mut commands: Commands, _: Read<String>| {
            letters.chars().for_each(|c| commands.run(move |w| w.fetch_mut::<String>().push(c)));
        };
        system.label(letters)
    };
    let world = world_after((say("cd").after("ab"), say("ab"), say("ef")).into_systems(), 1);
    assert_eq!(*world.fetch::<String>(), "abcdef");
}

#[test]
fn a_spawned_handle_can_be_used_at_once_and_is_joined_later() {
    let mut world = World::new();
    let [kept, dropped] = world.run(|entities: Entities, mut commands: Commands| {
        let [kept, dropped] = [commands.spawn(A(1)).id(), commands.spawn(A(2)).id()];
        commands.insert(kept, B(3));
        commands.remove::<A>(kept);
        commands.delete(dropped);
        assert!(entities.is_alive(kept) && entities.join().next().is_none());
        [kept, dropped]
    });
    assert!(world.entities().join().eq([kept]) && !world.entities().is_alive(dropped));
    assert_eq!(world.components_of(kept).unwrap(), ["B"]);
}

#[test]
fn commands_on_a_dead_entity_are_reported_as_events() {
    fn misuse(mut commands: Commands, mut is_done: Local<bool>) {
        if !std::mem::replace(&mut *is_done, true) {
            let entity = commands.spawn(A(0)).id();
            commands.delete(entity);
            commands.insert(entity, B(0));
            commands.remove::<A>(entity);
            commands.delete(entity);
            commands.spawn(A(1));
        }
    }

    fn listen(errors: EventReader<CommandError>, mut heard: Write<Vec<CommandError>>) {
        heard.extend(errors.iter().cloned());
    }

    let world = world_after((misuse, listen).into_systems(), 3);
    let heard = world.fetch::<Vec<CommandError>>();
    assert_eq!(heard.len(), 3);
    for (error, action) in heard.iter().zip(["`insert(", "`remove(", "`delete("]) {
        assert_mentions(&error.to_string(), &[action]);
    }
    assert_mentions(&heard[0].to_string(), &[&format!("{:?}", heard[0].entity), "B"]);
    assert!(world.read_storage::<A>().join().eq([&A(1)]));
}

#[test]
fn a_command_can_run_a_system_that_has_commands_of_its_own() {
    fn outer(mut commands: Commands) {
        let before = commands.spawn(A(1)).id();
        commands.run(|world| world.run(|mut inner: Commands| _ = inner.spawn(A(2)).id()));
        assert_ne!(commands.spawn(A(3)).id(), before);
    }

    let world = world_after(outer.into_systems(), 100);
    assert_eq!(world.read_storage::<A>().join().map(|a| a.0).sum::<u32>(), 600);
}

#[cfg(feature = "parallel")]
#[test]
fn commands_from_a_parallel_join_keep_the_order_of_its_items() {
    for threads in [1, 2, 8] {
        let mut world = World::new();
        world.spawn_batch((0..3000).map(A));
        let system = |entities: Entities, a: ReadStorage<A>, mut commands: Commands| {
            commands.spawn(B(0));
            commands.par_for_each((&entities, &a).par_join(), |commands, (entity, a)| {
                commands.spawn(B(a.0 + 1));
                match a.0 % 3 {
                    0 => commands.insert(entity, A(0)),
                    _ => commands.remove::<A>(entity),
                }
            });
            commands.spawn(B(3001));
        };
        crate::support::pool(threads).install(|| world.run(system));
        assert!(world.read_storage::<B>().join().map(|b| b.0).eq(0..=3001));
        assert!(world.read_storage::<A>().join().eq([&A(0); 1000]));
    }
}
