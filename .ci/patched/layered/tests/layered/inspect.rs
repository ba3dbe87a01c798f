use serde::{Deserialize, Serialize};
use specs::{Component, prelude::*};
use turnstile_ecs::world::WorldOps;
use turnstile_inspect::Inspector;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Depth(u32);

struct Dive;

impl<'a> System<'a> for Dive {
    type SystemData = WriteStorage<'a, Depth>;

    fn run(&mut self, mut depths: Self::SystemData) {
        (&mut depths).join().for_each(|depth| depth.0 += 3);
    }
}

fn new_game() -> (World, Dispatcher<'static, 'static>) {
    let (mut world, mut dispatcher) =
        (World::new(), DispatcherBuilder::new().with(Dive, "dive", &[]).build());
    dispatcher.setup(&mut world);
    world.declare::<Depth>(|it| it.saved("Depth"));
    world.create_entity().with(Depth(0)).build();
    (world, dispatcher)
}

#[test]
fn the_inspector_names_the_system_that_changed_a_value() {
    let (mut game, mut inspector) = (new_game(), Inspector::new(new_game));
    (0..2).for_each(|_| inspector.run(&mut game).unwrap());
    let request = r#"{"jsonrpc": "2.0", "id": 1, "method": "history.who_changed",
        "params": {"entity": "0v1", "component": "Depth"}}"#;
    let answer = inspector.call(&mut game, request);
    assert!(
        answer.contains(r#""name":"dive","change":"changed","before":3,"after":6"#),
        "{answer}"
    );
}
