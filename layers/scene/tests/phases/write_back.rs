//! Several systems that write one component, deferred.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use turnstile_ecs::{CommandError, prelude::*};

use crate::support::*;

#[derive(Component)]
struct Position(u32);

#[derive(Component)]
#[storage(WatchedStorage)]
struct Speed(u32);

/// Appends its digit to the position of each entity whose index that divides.
fn solver(digit: u32) -> impl FnMut(Entities, ReadStorage<Position>, Commands) {
    move |entities, positions, mut commands| {
        commands.par_for_each((&entities, &positions).par_join(), |commands, (entity, _)| {
            if entity.id() % digit == 0 {
                commands.modify(entity, move |it: &mut Position| it.0 = it.0 * 10 + digit);
            }
        });
    }
}

#[test]
fn writers_need_no_order_and_apply_in_that_of_the_schedule() {
    for builder in builders() {
        let mut scene =
            scene(builder.simulate_b(|it| it.add(Stage::Fixed, (solver(3), solver(2)))));
        assert!(scene.driver.schedules()[1].graph().edges.is_empty());
        let all = scene.world.spawn_batch((0..12_000).map(|_| Position(0)));
        scene.step().unwrap();
        let positions = scene.world.read_storage::<Position>();
        for entity in all {
            let expected = [32, 0, 2, 3, 2, 0][entity.id() as usize % 6];
            assert_eq!(positions.get(entity).unwrap().0, expected);
        }
    }
}

#[test]
fn a_write_sees_the_commands_before_it_in_a_long_queue() {
    fn churn(entities: Entities, mut commands: Commands) {
        for entity in entities.join() {
            commands.insert(entity, Position(1));
            if entity.id() % 2 == 0 {
                commands.remove::<Position>(entity);
            }
            commands.modify(entity, |it: &mut Position| it.0 += 1);
        }
    }
    for builder in builders() {
        let mut scene = scene(builder.simulate_b(|it| it.add(Stage::Fixed, churn)));
        scene.world.spawn_batch((0..5000).map(|_| ()));
        scene.step().unwrap();
        assert!(scene.world.read_storage::<Position>().join().map(|it| it.0).eq([2; 2500]));
    }
}

#[test]
fn it_is_a_write_in_place_of_what_is_there() {
    let mut world = World::new();
    let hooks = Arc::new(AtomicU32::new(0));
    let counter = hooks.clone();
    world.declare::<Speed>(|it| it.on_replace(move |_, _, _| _ = counter.fetch_add(1, Relaxed)));
    let [moving, _still, disabled, dormant, dead] = [0; 5].map(|speed| world.spawn(Speed(speed)));
    let bare = world.spawn(());
    world.write_storage::<Speed>().disable(disabled);
    world.set_dormant(dormant, true).unwrap();
    world.delete_entity(dead).unwrap();
    // It takes the dead one's index.
    world.spawn(Speed(0));

    let push = move |mut commands: Commands| {
        for entity in [moving, disabled, dormant, dead, bare] {
            commands.modify(entity, |it: &mut Speed| it.0 += 1);
        }
    };
    let watch = |changed: Changed<Speed>,
                 errors: EventReader<CommandError>,
                 mut seen: Write<(usize, Vec<Entity>)>| {
        *seen = (changed.join().count(), errors.iter().map(|it| it.entity).collect());
    };
    let builder = turnstile_scene::Driver::builder()
        .simulate_b(|it| it.add(Stage::Fixed, push))
        .boundary(|it| it.add(Stage::Update, watch));
    let mut scene = turnstile_scene::Scene::new(world, builder.build().unwrap());
    (0..2).for_each(|_| scene.step().unwrap());

    assert_eq!(*scene.world.fetch::<(usize, Vec<Entity>)>(), (1, vec![dead]));
    scene.world.set_dormant(dormant, false).unwrap();
    scene.world.write_storage::<Speed>().enable(disabled);
    let speeds = scene.world.read_storage::<Speed>();
    assert_eq!(speeds.join().map(|it| it.0).sum::<u32>(), 2);
    assert_eq!((speeds.contains(bare), hooks.load(Relaxed)), (false, 0));
}

#[test]
fn the_writes_behind_one_that_panics_apply_in_the_next_frame() {
    fn solve(entities: Entities, mut commands: Commands) {
        let entity = entities.join().next().unwrap();
        commands.modify(entity, |_: &mut Position| panic!("broken"));
        commands.modify(entity, |it: &mut Position| it.0 += 1);
    }
    for builder in builders() {
        let mut scene = scene(builder.simulate_b(|it| it.add(Stage::Startup, solve)));
        let entity = scene.world.spawn(Position(0));
        assert!(panic_message(|| scene.step()).contains("broken"));
        scene.step().unwrap();
        assert_eq!(scene.world.read_storage::<Position>().get(entity).unwrap().0, 1);
    }
}
