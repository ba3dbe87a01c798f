//! Without `parallel`, components and resources need not be `Send`.

use std::{cell::Cell, rc::Rc};

use specs::prelude::*;

struct Sprite(Rc<Cell<u32>>);

impl Component for Sprite {
    type Storage = VecStorage<Self>;
}

#[derive(Default)]
struct Canvas(Rc<Cell<u32>>);

struct Draw;

impl<'a> System<'a> for Draw {
    type SystemData = (ReadStorage<'a, Sprite>, Write<'a, Canvas>);

    fn run(&mut self, (sprites, canvas): Self::SystemData) {
        canvas.0.set(sprites.join().map(|sprite| sprite.0.get()).sum());
    }
}

#[test]
fn shared_pointers_go_through_builders_lazy_work_and_systems() {
    let mut world = World::new();
    let mut dispatcher = DispatcherBuilder::new().with(Draw, "draw", &[]).build();
    dispatcher.setup(&mut world);
    let size = Rc::new(Cell::new(4));
    world.create_entity().with(Sprite(size.clone())).build();
    world.fetch::<LazyUpdate>().create_entity(&world.entities()).with(Sprite(size.clone())).build();
    world.fetch::<LazyUpdate>().exec(move |_| size.set(5));
    world.maintain();
    dispatcher.dispatch(&world);
    assert_eq!(world.fetch::<Canvas>().0.get(), 10);
}
