//! Short ways to build a schedule, to read a world, and to delete.

use turnstile_ecs::{CommandError, prelude::*};

use crate::log::Log;

pub fn each_frame<M>(systems: impl IntoSystems<M>) -> Schedule {
    Schedule::builder().add(Stage::Update, systems).build().unwrap()
}

pub fn on_threads(_threads: usize) -> ScheduleBuilder {
    #[cfg(feature = "parallel")]
    return Schedule::builder().with_pool(crate::support::pool(_threads));
    #[cfg(not(feature = "parallel"))]
    Schedule::builder()
}

pub fn get<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.read_storage::<T>().get(entity).cloned()
}

pub fn all<T: Component + Clone>(world: &World) -> Vec<(Entity, T)> {
    (&world.entities(), &world.read_storage::<T>()).join().map(|(e, it)| (e, it.clone())).collect()
}

pub fn awake(world: &World) -> Vec<Entity> {
    world.entities().join().collect()
}

pub fn blanks<const N: usize>(world: &mut World) -> [Entity; N] {
    [(); N].map(|()| world.spawn(()))
}

/// The commands that were skipped in `work`.
pub fn skipped_in(world: &mut World, work: impl FnOnce(&mut World)) -> Vec<CommandError> {
    let log = Log::default();
    let writer = log.clone();
    let mut listener = each_frame(move |errors: EventReader<CommandError>| {
        errors.iter().for_each(|error| writer.push(error.clone()));
    });
    listener.setup(world);
    work(world);
    listener.run(world).unwrap();
    log.take()
}

pub struct WayToDelete {
    pub name: &'static str,
    pub delete: fn(&mut World, Entity),
}

pub fn ways_to_delete() -> Vec<WayToDelete> {
    let way = |name, delete| WayToDelete { name, delete };
    vec![
        way("delete_entity", |world, e| _ = world.delete_entity(e)),
        way("delete_entities", |world, e| _ = world.delete_entities(&[e])),
        way("spawner", |world, e| _ = world.spawner().delete(e)),
        way("deferred", |world, e| {
            world.entities().delete(e).unwrap();
            world.maintain();
        }),
        way("lazy", |world, e| {
            world.fetch::<LazyUpdate>().exec(move |world| _ = world.delete_entity(e));
            world.maintain();
        }),
        way("state", |world, e| {
            world.insert_bundle(e, turnstile_ecs::DeleteOnExit("doomed")).unwrap();
            world.set_state("doomed");
            world.set_state("over");
            world.maintain();
        }),
        way("try_delete", |world, e| _ = world.try_delete(e)),
        way("commands", |world, e| world.run(|mut commands: Commands| commands.delete(e))),
    ]
}
