//! Steps that create and delete entities, at once or lazily.

use super::{
    components::*,
    ecs::prelude::*,
    program::{Program, note, refused},
};

pub fn step(program: &mut Program) {
    let (entity, value) = (program.pick(), program.rng.u32(..1000));
    let Program { world, rng, handles } = program;
    let known = handles.len();
    match rng.u8(..16) {
        0 | 1 => {
            let builder = world.create_entity().with(Plain(value)).with(Flagged(value));
            handles.push(builder.maybe_with(rng.bool().then_some(Tag)).build());
        }
        2 => handles.push(world.entities().create()),
        3 => handles.extend(world.entities().create_iter().take(rng.usize(..4))),
        4 => handles.extend(world.create_iter().take(rng.usize(..4))),
        // Enough to fill whole words of the masks, where joins take their fast path.
        5 if rng.u8(..4) == 0 => handles.extend((0..rng.u32(60..140)).map(|n| {
            let builder = world.create_entity().with(Plain(n)).with(Dense(n + value));
            builder.with(Filled(n)).with(Flagged(n)).with(Touched(n)).build()
        })),
        5 => note(world, "unbuilt", world.create_entity_unchecked().with(Dense(value)).entity),
        6 => {
            let (entities, mut storage) = (world.entities(), world.write_storage());
            handles.push(entities.build_entity().with(Touched(value), &mut storage).build());
        }
        7 => {
            let lazy = world.read_resource::<LazyUpdate>();
            let builder = lazy.create_entity(&world.entities());
            handles.push(builder.with(Hashed(value)).with(Flagged(value)).build());
        }
        8 => {
            let result = world.delete_entity(entity).map_err(refused);
            note(world, "delete_entity", (entity, result));
        }
        9 => note(world, "delete", (entity, world.entities().delete(entity).map_err(refused))),
        10 => {
            let alive = (&world.entities()).join().collect::<Vec<_>>();
            let doomed: Vec<_> = alive.into_iter().rev().filter(|_| rng.u8(..16) == 0).collect();
            let result = world.delete_entities(&doomed);
            note(world, "delete_entities", (doomed, result));
        }
        11 => world.read_resource::<LazyUpdate>().exec_mut(move |world| {
            let made = world.create_entity().with(Sorted(value)).build();
            note(world, "lazy", (made, world.read_storage::<Flagged>().get(entity)));
            let lazy = world.read_resource::<LazyUpdate>();
            lazy.insert(made, Flagged(value));
            lazy.exec(move |world| note(world, "queued meanwhile", made));
        }),
        12 if rng.u8(..8) == 0 => {
            world.delete_all();
            note(world, "delete_all", ());
        }
        12 => note(world, "is_alive", (entity, world.entities().is_alive(entity))),
        _ => {
            world.maintain();
            note(world, "maintain", (entity, world.is_alive(entity)));
        }
    }
    if handles.len() > known {
        note(world, "created", &handles[known..]);
    }
}
