//! After every flush of a random game, what is read back equals the world.

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_gpu::Key;

use crate::support::*;

fn sprite(rng: &mut Rng) -> Sprite {
    Sprite { frame: rng.u32(..), atlas: rng.u32(..), name: String::new() }
}

fn act(world: &mut World, known: &mut Vec<Entity>, rng: &mut Rng) {
    let count = 1 << rng.u32(..9);
    let some = Vec::from_iter((0..count).filter_map(|_| rng.choice(&*known).copied()));
    let (value, switch) = (matrix(rng.u32(..9999)), rng.bool());
    match rng.u8(..14) {
        0 | 1 => {
            let bundles = (0..8 * count).map(|row| (Plain(matrix(row)), Watched(value)));
            known.extend(world.spawn_batch(bundles));
        }
        2 => known.extend(world.spawn_batch((0..count).map(|_| sprite(rng)))),
        3 => some.iter().for_each(|&entity| _ = world.delete_entity(entity)),
        4 => some.iter().for_each(|&entity| _ = world.set_dormant(entity, switch)),
        5 => some.iter().for_each(|&it| _ = world.insert_bundle(it, (sprite(rng), Watched(value)))),
        6 => some.iter().for_each(|&it| _ = world.remove_bundle::<(Sprite, Plain)>(it)),
        7 => world.run(|mut watched: WriteStorage<Watched>, mut sprites: WriteStorage<Sprite>| {
            for &it in &some {
                match switch {
                    true => _ = (watched.enable(it), sprites.enable(it)),
                    false => _ = (watched.disable(it), sprites.disable(it)),
                }
            }
        }),
        8 | 9 => world.run(|mut watched: WriteStorage<Watched>, mut plain: WriteStorage<Plain>| {
            for &entity in &some {
                watched.get_mut(entity).into_iter().for_each(|mut it| it.0 = value);
                plain.get_mut(entity).into_iter().for_each(|it| it.0 = value);
            }
        }),
        10 => (&mut world.write_storage::<Plain>(), &mut world.write_storage::<Watched>())
            .par_join()
            .for_each(|(plain, mut watched)| (plain.0[1], watched.0[2]) = (value[0], value[1])),
        11 => {
            (&mut world.write_storage::<Plain>()).join().for_each(|it| it.0[0][0] += 1.0);
            for it in world.write_storage::<Sprite>().as_mut_slice() {
                it.frame ^= count;
            }
        }
        12 => world.run(|mut commands: Commands| known.push(commands.spawn(Watched(value)).id())),
        _ => world.maintain(),
    }
}

#[test]
#[ignore = "needs an adapter"]
fn what_is_read_back_equals_the_world() {
    for seed in 0..3 {
        let (mut world, mut gpu, mut rng) = (World::new(), gpu(), Rng::with_seed(seed));
        let mut known = vec![world.spawn((Plain::default(), Watched::default(), sprite(&mut rng)))];
        let mut snapshots = Vec::new();
        for _ in 0..60 {
            (0..rng.u8(..4)).for_each(|_| act(&mut world, &mut known, &mut rng));
            match rng.u8(..20) {
                0..3 => snapshots.push(Snapshot::take(&mut world, []).unwrap()),
                3..6 if !snapshots.is_empty() => {
                    snapshots[rng.usize(..snapshots.len())].restore(&mut world, []).unwrap();
                    act(&mut world, &mut known, &mut rng);
                }
                6 => {
                    gpu.device().destroy();
                    _ = gpu.flush(&world);
                    lose_and_rebuild(&mut gpu, &world);
                }
                _ => {}
            }
            gpu.flush(&world).unwrap();
            assert_generations(&mut gpu, &world);
            assert_mirrored::<Plain>(&mut gpu, &world);
            assert_mirrored::<Watched>(&mut gpu, &world);
            assert_mirrored::<Sprite>(&mut gpu, &world);
            let atlases = read::<u32>(&mut gpu, Key::once_rows::<Sprite>());
            let sprites = world.read_storage::<Sprite>();
            assert!(
                (sprites.mask(), &sprites).join().all(|(at, it)| atlases[at as usize] == it.atlas)
            );
        }
    }
}
