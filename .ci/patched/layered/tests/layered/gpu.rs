use physics::{Movement, Position, Velocity};
use specs::{Component, prelude::*};
use turnstile_ecs::world::WorldOps;
use turnstile_gpu::{Gpu, Key, Mirrored, mirrored, mirrored_as};

use crate::frame;

#[derive(Component, Mirrored)]
struct Fuse(#[gpu] i32);

struct Burn;

impl<'a> System<'a> for Burn {
    type SystemData = (Entities<'a>, WriteStorage<'a, Fuse>);

    fn run(&mut self, (entities, mut fuses): Self::SystemData) {
        for (entity, fuse) in (&entities, &mut fuses).join() {
            fuse.0 -= 1;
            if fuse.0 == 0 {
                entities.delete(entity).unwrap();
            }
        }
    }
}

fn new_gpu() -> Gpu {
    let options = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let adapter =
        pollster::block_on(wgpu::Instance::new(options).request_adapter(&Default::default()))
            .expect("there is no adapter. Install a Vulkan driver, such as `mesa-vulkan-drivers`");
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    Gpu::new(&device, &queue).unwrap()
}

fn first_words<const N: usize>(gpu: &mut Gpu, key: Key) -> [i32; N] {
    gpu.read_back(key).unwrap()[..N].try_into().unwrap()
}

#[test]
fn the_mirror_follows_systems_and_a_librarys_component() {
    let mut dispatcher =
        DispatcherBuilder::new().with(Movement, "", &[]).with(Burn, "", &[]).build();
    let (mut world, mut gpu) = (World::new(), new_gpu());
    dispatcher.setup(&mut world);
    world.declare::<Fuse>(mirrored);
    world.declare::<Position>(|it| mirrored_as(it, |position| position.0));
    for (speed, fuse) in [(1, 9), (-2, 5), (3, 2)] {
        world.create_entity().with(Position(0)).with(Velocity(speed)).with(Fuse(fuse)).build();
    }
    for _ in 0..3 {
        frame(&mut dispatcher, &mut world);
        gpu.flush(&world).unwrap();
    }
    assert_eq!(first_words(&mut gpu, Key::presence::<Position>()), [0b011]);
    assert_eq!(first_words(&mut gpu, Key::rows::<Position>()), [3, -6]);
    assert_eq!(first_words(&mut gpu, Key::rows::<Fuse>()), [6, 2]);
}
