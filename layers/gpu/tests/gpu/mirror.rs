//! The mirror, a feature at a time.

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Gpu, Key, Mirrored, mirrored_as};
use turnstile_scene::{Driver, Scene};

use crate::support::*;

#[derive(Component, Mirrored)]
struct Missile {
    #[gpu]
    position: [f32; 3],
    #[gpu]
    is_armed: bool,
    #[gpu]
    target: Option<Entity>,
    #[gpu(cast = [u32; 2])]
    serial: u64,
    #[gpu(once)]
    colour: [f32; 4],
}

#[test]
fn the_derive_gives_the_wgsl_structs() {
    let expected = "struct Missile { position: vec3f, is_armed: u32, target_: vec2u, serial: vec2u, } \
                    struct MissileOnce { colour: vec4f, }";
    assert!(Missile::wgsl().split_whitespace().eq(expected.split_whitespace()));
    assert_eq!(size_of::<<Missile as Mirrored>::Row>(), 32);
}

#[test]
#[ignore = "needs an adapter"]
fn a_step_of_the_scene_flushes_it() {
    fn fall(mut bodies: WriteStorage<Plain>) {
        (&mut bodies).join().for_each(|body| body.0[3][1] -= 1.0);
    }
    let driver = Driver::builder().simulate_a(|it| it.add(Stage::Update, fall)).build().unwrap();
    let mut scene = Scene::new(World::new(), driver);
    scene.subsystems.register(gpu()).unwrap();
    scene.step().unwrap();
    let apple = scene.world.spawn(Plain::default());
    (0..3).for_each(|_| scene.step().unwrap());

    let gpu = scene.subsystems.get_mut::<Gpu>().unwrap();
    let rows = read::<[[f32; 4]; 4]>(gpu, Key::rows::<Plain>());
    assert_eq!(rows[apple.id() as usize][3][1], -3.0);
    assert_eq!(gpu.last_flush().bytes, 64);

    gpu.device().destroy();
    assert!(scene.step().unwrap_err().to_string().contains("gpu"));
}

#[test]
#[ignore = "needs an adapter"]
fn a_shader_reads_the_fields_and_rejects_stale_handles() {
    let (mut world, mut gpu) = (World::new(), gpu());
    let [alive, replaced, disabled, dormant, deleted] =
        [1, 2, 3, 4, 5].map(|frame| world.spawn(Sprite { frame, ..Default::default() }));
    gpu.flush(&world).unwrap();
    world.delete_entity(replaced).unwrap();
    world.maintain();
    let heir = world.spawn(Sprite { frame: 6, ..Default::default() });
    assert_eq!(heir.id(), replaced.id());
    world.delete_entity(deleted).unwrap();
    world.write_storage::<Sprite>().disable(disabled);
    world.set_dormant(dormant, true).unwrap();
    let targets = [alive, replaced, disabled, dormant, deleted, heir].map(Some);
    let missiles = world.spawn_batch(targets.into_iter().chain([None]).map(|target| Missile {
        position: [0.0, 0.0, 100.0],
        is_armed: true,
        target,
        serial: 20 << 32,
        colour: [0.0, 300.0, 0.0, 0.0],
    }));
    let found = gpu.reserve_buffer("found", 4 * 256).unwrap();
    gpu.flush(&world).unwrap();

    let shader = Missile::wgsl()
        + &Sprite::wgsl()
        + "@group(0) @binding(0) var<storage> missiles: array<Missile>;
        @group(0) @binding(1) var<storage> paint: array<MissileOnce>;
        @group(0) @binding(2) var<storage> sprites: array<Sprite>;
        @group(0) @binding(3) var<storage> presence: array<u32>;
        @group(0) @binding(4) var<storage> generations: array<u32>;
        @group(0) @binding(5) var<storage, read_write> found: array<u32>;
        @compute @workgroup_size(1) fn main() {
            for (var i = 0u; i < arrayLength(&missiles); i++) {
                let it = missiles[i];
                let index = it.target_.x;
                if it.target_.y != 0u && generations[index] == it.target_.y
                    && ((presence[index / 32u] >> (index % 32u)) & 1u) == 1u {
                    found[i] = sprites[index].frame * it.is_armed + it.serial.y
                        + u32(it.position.z + paint[i].colour.y);
                }
            }
        }";
    let (sprites, presence) = (Key::rows::<Sprite>(), Key::presence::<Sprite>());
    let [rows, once] = [Key::rows::<Missile>(), Key::once_rows::<Missile>()];
    compute(&gpu, &shader, &[rows, once, sprites, presence, Key::GENERATIONS, found]);
    let found = read::<u32>(&mut gpu, found);
    let found = Vec::from_iter(missiles.iter().map(|missile| found[missile.id() as usize]));
    assert_eq!(found, [421, 0, 0, 0, 0, 426, 0]);
}

#[test]
#[ignore = "needs an adapter"]
fn a_once_field_is_sent_on_insertion_only() {
    let (mut world, mut gpu) = (World::new(), gpu());
    let sprite = |atlas| Sprite { atlas, ..Default::default() };
    let atlases = |gpu: &mut Gpu, world: &World| {
        gpu.flush(world).unwrap();
        read::<u32>(gpu, Key::once_rows::<Sprite>())[..3].to_vec()
    };
    let [first, second, third] = [1, 2, 3].map(|atlas| world.spawn(sprite(atlas)));
    assert_eq!(atlases(&mut gpu, &world), [1, 2, 3]);

    world.write_storage::<Sprite>().get_mut(second).unwrap().atlas = 99;
    world.write_storage().insert(first, sprite(4)).unwrap();
    world.write_storage::<Sprite>().remove(third);
    world.write_storage().insert(third, sprite(5)).unwrap();
    assert_eq!(atlases(&mut gpu, &world), [4, 2, 5]);

    lose_and_rebuild(&mut gpu, &world);
    assert_eq!(atlases(&mut gpu, &world), [4, 2, 5]);
}

#[test]
#[ignore = "needs an adapter"]
fn a_handle_that_recurs_brings_its_own_rows() {
    let (mut world, mut gpu) = (World::new(), gpu());
    let bundle = |it| (Sprite { frame: it, atlas: it, name: "orc".into() }, Watched(matrix(it)));
    let empty = Snapshot::take(&mut world, []).unwrap();
    let orc = world.spawn(bundle(1));
    let first_future = Snapshot::take(&mut world, []).unwrap();
    let mut check = |world: &World, atlas| {
        gpu.flush(world).unwrap();
        assert_mirrored::<Sprite>(&mut gpu, world);
        assert_mirrored::<Watched>(&mut gpu, world);
        assert_eq!(read::<u32>(&mut gpu, Key::once_rows::<Sprite>())[0], atlas);
    };
    check(&world, 1);
    empty.restore(&mut world, []).unwrap();
    assert_eq!(world.spawn(bundle(2)), orc);
    check(&world, 2);
    first_future.restore(&mut world, []).unwrap();
    check(&world, 1);
    assert_eq!(world.read_storage::<Sprite>().get(orc).unwrap().name, "orc");
}

#[test]
#[ignore = "needs an adapter"]
fn a_foreign_type_is_mirrored_once_it_is_declared() {
    type Pair = Foreign<[u16; 2]>;
    let (mut world, mut gpu) = (World::new(), gpu());
    world.spawn(Foreign([7_u16, 8]));
    gpu.flush(&world).unwrap();
    assert_says(gpu.buffer(Key::rows::<Pair>()), &["Foreign", "`declare`", "the generations"]);

    world.declare::<Pair>(|it| mirrored_as(it, |pair| pair.0));
    gpu.flush(&world).unwrap();
    assert_eq!(read::<[u16; 2]>(&mut gpu, Key::rows::<Pair>()), [[7, 8]]);

    world.declare::<Pair>(|it| mirrored_as(it, |pair| pair.0.map(u32::from)));
    gpu.flush(&world).unwrap();
    assert_eq!(read::<[u32; 2]>(&mut gpu, Key::rows::<Pair>()), [[7, 8]]);
}

#[test]
#[ignore = "needs an adapter"]
fn it_follows_a_dispatcher_and_then_another_world() {
    struct Spawn;
    impl<'a> System<'a> for Spawn {
        type SystemData = (Entities<'a>, WriteStorage<'a, Plain>);

        fn run(&mut self, (entities, mut plain): Self::SystemData) {
            plain.insert(entities.create(), Plain(matrix(3))).unwrap();
        }
    }
    let mut gpu = gpu();
    for frames in [70, 2] {
        let (mut world, mut dispatcher) =
            (World::new(), DispatcherBuilder::new().with(Spawn, "spawn", &[]).build());
        dispatcher.setup(&mut world);
        for _ in 0..frames {
            dispatcher.dispatch_seq(&world);
            gpu.flush(&world).unwrap();
        }
        assert_mirrored::<Plain>(&mut gpu, &world);
        assert_generations(&mut gpu, &world);
    }
}
