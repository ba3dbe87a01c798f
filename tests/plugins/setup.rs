//! What a schedule does once to each world.

use turnstile_ecs::prelude::*;

use crate::{Log, builders, first_frame, note, support::*, take_log};

fn mark(name: &'static str) -> impl Fn(&mut World) {
    move |world| world.entry().or_insert_with(Log::new).push(name)
}

fn hooks(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.on_setup(mark("hook")).on_setup(mark("observer"))
}

#[test]
fn setups_run_as_written_and_before_those_of_the_systems() {
    struct Declared;
    impl System<'_> for Declared {
        type SystemData = ();

        fn run(&mut self, (): ()) {}

        fn setup(&mut self, world: &mut World) {
            mark("system")(world);
        }
    }
    for builder in builders() {
        let builder = builder.add(Stage::Startup, (Declared, note("startup")));
        let builder = builder.on_setup(mark("a")).add_plugin(hooks).on_setup(mark("b"));
        let expected = ["a", "hook", "observer", "b", "system", "startup"];
        assert_eq!(first_frame(builder.add_plugin(hooks)), expected);
    }
}

#[test]
fn each_world_is_set_up_once_in_any_order_of_runs() {
    let build = |name| Schedule::builder().add_plugin(hooks).on_setup(mark(name)).build().unwrap();
    let (mut one, mut other) = (build("one"), build("other"));
    let [mut a, mut b] = [World::new(), World::new()];
    other.setup(&mut b);
    for _ in 0..3 {
        for schedule in [&mut one, &mut other] {
            schedule.run(&mut a).unwrap();
            schedule.run(&mut b).unwrap();
        }
    }
    drop((one, other));
    build("third").run(&mut a).unwrap();
    assert_eq!(take_log(&mut a), ["hook", "observer", "one", "other", "third"]);
    assert_eq!(take_log(&mut b), ["hook", "observer", "other", "one"]);
}

#[test]
fn a_resource_that_the_world_has_is_kept() {
    let mut schedule =
        Schedule::builder().with_resource(1_u8).with_resource(2_u16).build().unwrap();
    let mut world = World::new();
    world.insert(7_u8);
    schedule.setup(&mut world);
    assert_eq!((*world.fetch::<u8>(), *world.fetch::<u16>()), (7, 2));
}

#[test]
fn a_replaced_world_is_set_up_anew() {
    let restart = |world: &mut World, done: &mut bool| {
        if !std::mem::replace(done, true) {
            *world = World::new();
        }
    };
    let mut done = false;
    let restart = move |world: &mut World| restart(world, &mut done);
    let mut schedule =
        Schedule::builder().add_plugin(hooks).add(Stage::Last, restart).build().unwrap();
    let mut world = World::new();
    schedule.run(&mut world).unwrap();
    assert!(take_log(&mut world).is_empty());
    (0..2).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(take_log(&mut world), ["hook", "observer"]);
}

#[test]
fn after_a_panic_the_others_run_once_whichever_schedule_comes_next() {
    fn faulty(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.on_setup(mark("a")).on_setup(|_| panic!("no device")).on_setup(mark("b"))
    }
    for order in [[0, 1], [1, 0]] {
        let build = || Schedule::builder().add_plugin(faulty).add(Stage::Startup, note("startup"));
        let (mut schedules, mut world) = ([(); 2].map(|()| build().build().unwrap()), World::new());
        assert_eq!(panic_of(|| schedules[0].run(&mut world)), "no device");
        order.into_iter().for_each(|which| schedules[which].run(&mut world).unwrap());
        assert_eq!(take_log(&mut world), ["a", "b", "startup", "startup"]);
    }
}

#[test]
fn a_setup_may_run_a_schedule_that_has_its_plugin() {
    fn nested(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.on_setup(|world| {
            mark("once")(world);
            Schedule::builder().add_plugin(nested).build().unwrap().run(world).unwrap();
        })
    }
    assert_eq!(first_frame(Schedule::builder().add_plugin(nested)), ["once"]);
}

#[test]
fn a_setup_may_not_replace_the_world() {
    fn loader(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.on_setup(|world| *world = World::new())
    }
    let message = panic_of(|| first_frame(Schedule::builder().add_plugin(loader)));
    assert_mentions(&message, &["the plugin `loader` replaced the world", "exclusive system"]);
}

#[test]
fn other_settings_in_another_schedule_are_refused() {
    #[derive(PartialEq)]
    struct Gravity(u32);
    impl Plugin for Gravity {
        fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
            let strength = self.0;
            builder.on_setup(move |world| world.insert(strength)).on_setup(|_| {})
        }

        fn is_same(&self, other: &Self) -> bool {
            self == other
        }
    }
    let mut world = World::new();
    let mut run = |strength| {
        let mut schedule = Schedule::builder().add_plugin(Gravity(strength)).build().unwrap();
        [(); 2].map(|()| schedule.run(&mut world).err().map(|error| error.to_string()))
    };
    assert_eq!([run(10), run(10)], [[None, None], [None, None]]);
    run(2).into_iter().for_each(|it| assert_mentions(&it.unwrap(), &["`Gravity`", "is_same"]));
    assert_eq!(*world.fetch::<u32>(), 10);
}

#[cfg(feature = "parallel")]
#[test]
fn a_plugin_can_open_a_device_in_a_shared_world() {
    use std::{cell::Cell, rc::Rc};

    use turnstile_ecs::NonSend;

    fn sound(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder
            .on_setup(|world| world.insert_non_send(Rc::new(Cell::new(0_u32))))
            .add(Stage::Last, |device: NonSend<Rc<Cell<u32>>>| device.set(device.get() + 1))
    }
    for builder in builders() {
        let mut schedule = builder.add_plugin(sound).build().unwrap();
        let shared = SharedWorld::new(World::new());
        (0..3).for_each(|_| schedule.run_shared(&shared).unwrap());
        assert_eq!(shared.exclusive().wait().unwrap().non_send::<Rc<Cell<u32>>>().get(), 3);
    }
}
