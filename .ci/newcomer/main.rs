//! One frame of a game that is written for specs.

use specs::{Component, prelude::*};

#[derive(Component)]
#[storage(VecStorage)]
struct Height(u32);

struct Grow;

impl<'a> System<'a> for Grow {
    type SystemData = WriteStorage<'a, Height>;

    fn run(&mut self, mut heights: Self::SystemData) {
        (&mut heights).join().for_each(|height| height.0 += 1);
    }
}

fn main() {
    let mut world = World::new();
    let mut dispatcher = DispatcherBuilder::new().with(Grow, "grow", &[]).build();
    dispatcher.setup(&mut world);
    let tree = world.create_entity().with(Height(1)).build();
    dispatcher.dispatch(&world);
    assert_eq!(world.read_storage::<Height>().get(tree).unwrap().0, 2);
    println!("one frame ran on {}", std::any::type_name::<Entity>());
}
