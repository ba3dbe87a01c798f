//! Steps that join several storages.

use super::{
    components::*,
    ecs::prelude::*,
    program::{Program, note},
};

pub fn step(program: &mut Program) {
    let picked: Vec<_> = (0..6).map(|_| program.pick()).collect();
    let Program { world, rng, .. } = program;
    let (entities, tags) = (world.entities(), world.read_storage::<Tag>());
    let (mut plain, mut dense) = (world.write_storage::<Plain>(), world.write_storage::<Dense>());
    let mut flagged = world.write_storage::<Flagged>();
    match rng.u8(..11) {
        0 => note(world, "join", (&entities, &plain, &dense).join().collect::<Vec<_>>()),
        1 => {
            let nested = (&entities, (dense.maybe(), !&tags), &flagged);
            note(world, "nested", nested.join().collect::<Vec<_>>());
        }
        2 => (&mut plain, &dense).join().for_each(|(plain, dense)| *plain += dense.0),
        3 => {
            for (flagged, plain) in
                (&mut flagged, (&mut plain).maybe()).join().take(rng.usize(..90))
            {
                *flagged += plain.map_or(1, |plain| std::mem::replace(&mut plain.0, 2));
            }
        }
        4 => (&mut flagged, &dense).join().for_each(|(flagged, dense)| *flagged += dense.0),
        5 => {
            let chosen: BitSet = picked.iter().map(|entity| entity.id()).collect();
            let either = (&chosen | tags.mask(), &entities, plain.maybe());
            note(world, "bitsets", either.join().collect::<Vec<_>>());
        }
        6 => {
            let mut changes: ChangeSet<u32> = picked.iter().map(|&e| (e, rng.u32(..9))).collect();
            changes.add(picked[0], 100);
            (&changes, &mut plain).join().for_each(|(change, plain)| *plain += *change);
            note(world, "changes", (&entities, changes).join().collect::<Vec<_>>());
        }
        7 => {
            (&mut dense, &plain).par_join().for_each(|(dense, plain)| *dense += plain.0);
            let mut seen: Vec<_> = (&entities, &dense).par_join().map(|(e, d)| (e, d.0)).collect();
            seen.sort();
            note(world, "par_join", seen);
        }
        8 => {
            for mut pair in (&mut flagged.restrict_mut()).join() {
                if pair.get().0 % 5 == 0 {
                    *pair.get_mut() += 1;
                }
            }
        }
        9 => (&mut world.write_storage::<Touched>(), &plain).lend_join().for_each(|(mut t, p)| {
            if (t.0 ^ p.0) % 3 == 0 {
                *t += 1;
            }
        }),
        _ => {
            let mut join = (&mut flagged, dense.maybe(), !&tags).lend_join();
            for entity in picked {
                note(world, "get", join.get(entity, &entities));
            }
        }
    }
}

pub fn note_everything(world: &World) {
    fn note_all<C: Number>(world: &World) {
        let (entities, storage) = (world.entities(), world.read_storage::<C>());
        note(world, "all", (&entities, storage.maybe()).join().collect::<Vec<_>>());
    }
    note_all::<Plain>(world);
    note_all::<Dense>(world);
    note_all::<Filled>(world);
    note_all::<Hashed>(world);
    note_all::<Sorted>(world);
    note_all::<Flagged>(world);
    note_all::<Touched>(world);
}
