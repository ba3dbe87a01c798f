//! Finding who has changed a value, by running a frame again with a callback.

use turnstile_ecs::{
    OnInsert,
    prelude::*,
    specs::{DispatcherBuilder, System},
    system::{Actor, trace},
};

#[derive(Component, Clone)]
#[turnstile(rewound)]
struct Health(i32);

#[derive(Component, Clone)]
#[turnstile(rewound)]
struct Cursed;

fn hurt(healths: &mut WriteStorage<Health>, amount: i32) {
    healths.join().for_each(|health| health.0 -= amount);
}

fn poison(mut healths: WriteStorage<Health>) {
    hurt(&mut healths, 1);
}

fn never(mut healths: WriteStorage<Health>) {
    hurt(&mut healths, 1000);
}

fn curse(entities: Entities, mut commands: Commands) {
    for victim in entities.join() {
        commands.insert(victim, Cursed);
        commands.modify(victim, |health: &mut Health| health.0 -= 2);
    }
}

fn wither(_: OnInsert<Cursed>, mut healths: WriteStorage<Health>) {
    hurt(&mut healths, 4);
}

fn smite(world: &mut World) {
    hurt(&mut world.write_storage(), 8);
}

fn burn(mut healths: WriteStorage<Health>, lazy: Read<LazyUpdate>) {
    hurt(&mut healths, 16);
    lazy.exec_mut(|world| hurt(&mut world.write_storage(), 32));
}

/// Each actor that changes the hero's health in `frame`, with the amount.
fn blows(world: &mut World, hero: Entity, frame: impl FnOnce(&mut World)) -> Vec<(String, i32)> {
    let health = |world: &World| world.read_storage::<Health>().get(hero).unwrap().0;
    let (mut before, mut blows) = (health(world), Vec::new());
    trace(world, frame, |world, actor| {
        let lost = std::mem::replace(&mut before, health(world)) - health(world);
        blows.extend((lost != 0).then(|| (actor.to_string(), lost)));
    });
    blows
}

#[test]
fn each_change_is_put_down_to_whoever_made_it() {
    let systems = (poison, never.run_if(|| false), curse, smite, burn.on_calling_thread());
    let mut schedule = Schedule::builder().add(Stage::Update, systems.in_order()).build().unwrap();
    let mut world = World::new();
    world.observe(wither);
    let hero = world.spawn(Health(100));
    let before = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(world.read_storage::<Health>().get(hero).unwrap().0, 37);

    before.restore(&mut world, [&mut schedule]).unwrap();
    let expected = [
        ("system `poison`", 1),
        ("the commands of `curse`", 2),
        ("observer `wither`", 4),
        ("system `smite`", 8),
        ("system `burn`", 16),
        ("the commands of `burn`", 32),
    ];
    let found = blows(&mut world, hero, |world| schedule.run(world).unwrap());
    assert_eq!(found, expected.map(|(actor, lost)| (actor.to_owned(), lost)));
}

#[test]
fn a_dispatchers_systems_are_traced_too() {
    struct Trap(i32);
    impl<'a> System<'a> for Trap {
        type SystemData = WriteStorage<'a, Health>;

        fn run(&mut self, mut healths: Self::SystemData) {
            hurt(&mut healths, self.0);
        }
    }
    let mut dispatcher =
        DispatcherBuilder::new().with(Trap(1), "pit", &[]).with(Trap(2), "dart", &["pit"]).build();
    let mut world = World::new();
    let hero = world.spawn(Health(9));
    let found = blows(&mut world, hero, |world| dispatcher.dispatch(world));
    assert_eq!(found, [("system `pit`".to_owned(), 1), ("system `dart`".to_owned(), 2)]);
}

#[test]
fn a_lazy_update_counts_for_the_system_that_queued_it() {
    struct Curse(Option<i32>);
    impl<'a> System<'a> for Curse {
        type SystemData = Read<'a, LazyUpdate>;

        fn run(&mut self, lazy: Self::SystemData) {
            if let Some(amount) = self.0 {
                lazy.exec(move |world| hurt(&mut world.write_storage(), amount));
            }
        }
    }
    let mut dispatcher = DispatcherBuilder::new()
        .with(Curse(Some(1)), "witch", &[])
        .with(Curse(None), "cat", &["witch"])
        .with(Curse(Some(2)), "ghost", &["cat"])
        .build();
    let mut world = World::new();
    let hero = world.spawn(Health(9));
    world.fetch::<LazyUpdate>().exec(|world| hurt(&mut world.write_storage(), 3));
    let found = blows(&mut world, hero, |world| {
        dispatcher.dispatch(world);
        world.maintain();
    });
    let expected = [("upkeep", 3), ("the commands of `witch`", 1), ("the commands of `ghost`", 2)];
    assert_eq!(found, expected.map(|(actor, amount)| (actor.to_owned(), amount)));
}

#[test]
fn conditions_skipped_systems_and_other_worlds_are_left_out() {
    let systems = (poison.run_if(|| true), never.run_if(|| false)).in_order();
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    let mut seen = Vec::new();
    let frames = |world: &mut World| [world, &mut World::new()].map(|it| schedule.run(it).unwrap());
    trace(&mut World::new(), frames, |_, actor| {
        seen.extend((actor != Actor::Upkeep).then(|| actor.to_string()));
    });
    assert_eq!(seen, ["system `poison`"]);
}

#[test]
fn traces_nest_and_end_with_a_panic() {
    let mut schedule = Schedule::builder().add(Stage::Update, poison).build().unwrap();
    let (mut world, mut calls) = (World::new(), 0);
    let frames = |world: &mut World| {
        let inner = || trace(world, |world| schedule.run(world), |_, _| panic!("the callback"));
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(inner)).unwrap_err();
        trace(world, |world| schedule.run(world), |_, _| ()).unwrap();
    };
    trace(&mut world, frames, |_, actor| calls += u32::from(actor == Actor::System("poison")));
    schedule.run(&mut world).unwrap();
    assert_eq!(calls, 1);
}
