//! Resources that are not `Send`.

use std::{cell::RefCell, rc::Rc};

use turnstile_ecs::prelude::*;

use crate::{builders, refusal, support::*};

#[derive(Default)]
struct Window {
    is_open: bool,
    frames: Vec<u32>,
    handle: Rc<()>,
}

fn open_window() -> Window {
    Window { is_open: true, ..Window::default() }
}

fn draw(all: ReadStorage<A>, mut window: NonSendMut<Window>) {
    window.frames.push(all.join().map(|a| a.0).sum());
}

fn is_open(window: NonSend<Window>) -> bool {
    window.is_open
}

fn drawing() -> Schedule {
    Schedule::builder().add(Stage::Last, draw).build().unwrap()
}

#[test]
fn a_game_draws_to_its_window_on_any_number_of_threads() {
    #[derive(Param)]
    struct Input<'a> {
        window: NonSend<'a, Window>,
        commands: Commands<'a>,
    }
    fn click(mut input: Input) {
        input.commands.spawn(A(input.window.frames.len() as u32));
    }
    fn grow(mut all: WriteStorage<A>) {
        (&mut all).join().for_each(|a| a.0 += 10);
    }
    fn close(world: &mut World) {
        let mut window = world.non_send_mut::<Window>();
        window.is_open = window.frames.len() < 3;
    }
    for builder in builders() {
        let game = builder
            .add(Stage::First, click)
            .add(Stage::Update, grow)
            .add(Stage::Last, (draw.run_if(is_open), close.on_calling_thread()).chain());
        let (mut game, mut world) = (game.build().unwrap(), World::new());
        world.insert_non_send(open_window());
        (0..50).for_each(|_| game.run(&mut world).unwrap());
        assert!(!world.run(is_open));
        assert_eq!(world.remove_non_send::<Window>().unwrap().frames, [10, 31, 63]);
        assert!(world.remove_non_send::<Window>().is_none());
    }
}

#[test]
fn each_world_has_its_own() {
    let (mut schedule, mut worlds) = (drawing(), [World::new(), World::new()]);
    for (number, world) in (1..).zip(&mut worlds) {
        world.spawn(A(number));
        world.insert_non_send(open_window());
    }
    [0, 1, 0].into_iter().for_each(|which| schedule.run(&mut worlds[which]).unwrap());
    assert_eq!(worlds[0].non_send::<Window>().frames, [1, 1]);
    assert_eq!(worlds[1].non_send::<Window>().frames, [2]);
    assert!(World::new().run(|window: Option<NonSend<Window>>| window.is_none()));
    assert!(worlds[0].run(|window: Option<NonSendMut<Window>>| window.is_some()));
}

#[test]
fn its_users_conflict_as_those_of_any_resource_do() {
    fn look(_: NonSend<Window>) {}
    let unordered = Schedule::builder().add(Stage::Last, (draw, look));
    assert_mentions(&refusal(unordered), &["`draw` and `look` conflict on `Window`"]);
    let twice =
        Schedule::builder().add(Stage::Last, |_: NonSend<Window>, _: NonSendMut<Window>| {});
    assert_mentions(&refusal(twice), &["asks for `Window` twice"]);
    assert!(Schedule::builder().add(Stage::Last, (look, look.run_if(is_open))).build().is_ok());
}

#[test]
fn a_missing_one_is_named_with_its_system_and_the_remedy() {
    fn audit(world: &mut World) {
        world.non_send::<Window>();
    }
    let parts = ["`Window` is not in the world", "insert_non_send"];
    for builder in builders() {
        let mut schedule = builder.add(Stage::Last, draw).build().unwrap();
        let message = panic_of(|| schedule.run(&mut World::new()));
        assert_mentions(&message, &["system `draw`", parts[0], parts[1]]);
    }
    let mut schedule = Schedule::builder().add(Stage::Last, audit).build().unwrap();
    assert_mentions(&panic_of(|| schedule.run(&mut World::new())), &parts);
    assert_mentions(&panic_of(|| World::new().run(is_open)), &["system `is_open`", parts[0]]);
}

#[test]
fn its_guards_exclude_each_other_as_any_others_do() {
    let mut world = World::new();
    world.insert_non_send(open_window());
    let (one, other) = (world.non_send::<Window>(), world.non_send::<Window>());
    assert!(one.is_open && other.is_open);
    assert_mentions(&panic_of(|| world.non_send_mut::<Window>()), &["already immutably borrowed"]);
    drop((one, other));
    assert!(world.non_send_mut::<Window>().is_open);
}

#[test]
fn it_survives_a_panic_of_its_system() {
    fn crash(mut window: NonSendMut<Window>) {
        window.frames.push(7);
        assert!(window.frames.len() > 1, "crashed");
    }
    for builder in builders() {
        let (mut schedule, mut world) =
            (builder.add(Stage::Last, crash).build().unwrap(), World::new());
        world.insert_non_send(open_window());
        assert_eq!(panic_of(|| schedule.run(&mut world)), "crashed");
        schedule.run(&mut world).unwrap();
        assert_eq!(world.non_send::<Window>().frames, [7, 7]);
    }
}

#[test]
fn it_is_dropped_when_it_is_replaced_and_with_its_world() {
    let (handle, mut world) = (Rc::new(()), World::new());
    for _ in 0..2 {
        world.insert_non_send(Window { handle: handle.clone(), ..open_window() });
        assert_eq!(Rc::strong_count(&world.non_send::<Window>().handle), 2);
    }
    // A value whose `Drop` comes back for another.
    let mut outer = World::new();
    outer.insert_non_send(RefCell::new(world));
    drop(outer);
    assert_eq!(Rc::strong_count(&handle), 1);
}

#[cfg(feature = "parallel")]
mod threads {
    use std::{
        sync::mpsc::{Sender, channel},
        thread::{self, ThreadId},
    };

    use super::*;

    /// Tells where it is dropped.
    struct Device(Sender<ThreadId>, #[expect(dead_code)] Rc<()>);

    impl Drop for Device {
        fn drop(&mut self) {
            self.0.send(thread::current().id()).unwrap();
        }
    }

    fn on_thread<R: Send>(name: &str, work: impl FnOnce() -> R + Send) -> R {
        let builder = thread::Builder::new().name(name.into());
        thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
    }

    #[test]
    fn the_wrong_thread_is_refused_and_harms_nothing() {
        let (mut schedule, mut world) = (drawing(), World::new());
        world.insert_non_send(open_window());
        let message = on_thread("stranger", || panic_of(|| schedule.run(&mut world)));
        assert_mentions(&message, &["system `draw`", "`Window` belongs to", "`stranger`. Insert"]);
        let message = on_thread("stranger", || panic_of(|| world.remove_non_send::<Window>()));
        assert_mentions(&message, &["`Window` belongs to"]);
        schedule.run(&mut world).unwrap();
        assert_eq!(world.non_send::<Window>().frames, [0]);
    }

    #[test]
    fn an_exclusive_system_in_a_pool_is_told_of_the_mark() {
        fn audit(world: &mut World) {
            world.non_send::<Window>();
        }
        let schedule = Schedule::builder().with_pool(pool(2)).add(Stage::Last, audit);
        let (mut schedule, mut world) = (schedule.build().unwrap(), World::new());
        world.insert_non_send(open_window());
        let message = panic_of(|| schedule.run(&mut world));
        assert_mentions(&message, &["`Window`", "`.on_calling_thread()`"]);
    }

    #[test]
    fn a_world_that_is_dropped_elsewhere_leaves_it_to_its_own_thread() {
        let mut plain = Schedule::builder().add(Stage::Update, || {}).build().unwrap();
        let ((sender, drops), mut other) = (channel(), World::new());
        plain.run(&mut other).unwrap();
        let worlds = [(); 3].map(|()| {
            let mut world = World::new();
            world.insert_non_send(Device(sender.clone(), Rc::default()));
            world
        });
        on_thread("stranger", || drop(worlds));
        assert_eq!(drops.try_iter().count(), 0);
        plain.run(&mut other).unwrap();
        assert_eq!(Vec::from_iter(drops.try_iter()), [thread::current().id(); 3]);
    }

    #[test]
    fn it_ends_with_its_thread() {
        let ((sender, drops), mut world) = (channel(), World::new());
        let owner = on_thread("loader", || {
            world.insert_non_send(Device(sender, Rc::default()));
            thread::current().id()
        });
        assert_eq!(drops.recv(), Ok(owner));
        let message = panic_of(|| world.non_send::<Device>());
        assert_mentions(&message, &["`Device` was dropped when its thread `loader` ended"]);
    }

    #[test]
    fn a_shared_frame_keeps_it_on_the_caller_and_takes_turns() {
        fn count(mut pair: Write<(u32, u32)>, mut window: NonSendMut<Window>) {
            pair.0 += 1;
            window.frames.push(pair.0);
            pair.1 += 1;
        }
        for builder in builders() {
            let mut schedule = builder.add(Stage::Update, count).build().unwrap();
            let mut world = World::new();
            world.insert_non_send(open_window());
            schedule.setup(&mut world);
            let shared = SharedWorld::new(world);
            thread::scope(|scope| {
                scope.spawn(|| {
                    for _ in 0..200 {
                        let pair = *shared.ticket::<Read<(u32, u32)>>().wait().unwrap().data();
                        assert_eq!(pair.0, pair.1);
                    }
                });
                (0..200).for_each(|_| schedule.run_shared(&shared).unwrap());
            });
            let world = shared.exclusive().wait().unwrap();
            assert!(world.non_send::<Window>().frames.iter().copied().eq(1..=200));
        }
    }
}
