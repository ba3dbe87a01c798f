//! The inspector around a specs dispatcher, and around a scene.

use serde_json::json;
use turnstile_ecs::prelude::*;
use turnstile_scene::{Driver, Scene};

use crate::{
    shop::{self, OWNER, Purse},
    support::{Rig, column},
};

#[test]
fn a_dispatchers_systems_are_named() {
    struct Pay(i64);

    impl<'a> System<'a> for Pay {
        type SystemData = WriteStorage<'a, Purse>;

        fn run(&mut self, mut purses: Self::SystemData) {
            (&mut purses).join().for_each(|purse| purse.gold += self.0);
        }
    }

    let mut rig = Rig::new(|| {
        let mut world = shop::new_game().0;
        let mut dispatcher = DispatcherBuilder::new()
            .with(Pay(5), "wage", &[])
            .with(Pay(-2), "rent", &["wage"])
            .build();
        dispatcher.setup(&mut world);
        (world, dispatcher)
    });
    rig.run(3);
    let story =
        rig.story(json!({ "entity": OWNER, "component": "Purse", "path": "gold", "frame": 2 }));
    assert_eq!(story, ["system wage changed 3 8", "system rent changed 8 6"]);
    assert_eq!(
        column(&rig.call("schedule.profile", json!({}))["systems"], "name"),
        json!(["wage", "rent"])
    );
    rig.inspector.recording().unwrap().replay(&mut rig.game).unwrap();
}

#[test]
fn a_scenes_phases_make_one_frame() {
    fn earn(mut purses: WriteStorage<Purse>) {
        (&mut purses).join().for_each(|purse| purse.gold += 5);
    }

    fn double(mut purses: WriteStorage<Purse>) {
        (&mut purses).join().for_each(|purse| purse.gold *= 2);
    }

    fn draw(_: ReadStorage<Purse>) {}

    let mut rig = Rig::new(|| {
        let driver = Driver::builder().simulate_a(|it| it.add(Stage::Fixed, earn)).harvest(draw);
        Scene::new(
            shop::new_game().0,
            driver.boundary(|it| it.add(Stage::Update, double)).build().unwrap(),
        )
    });
    rig.run(3);
    let story =
        rig.story(json!({ "entity": OWNER, "component": "Purse", "path": "gold", "frame": 2 }));
    assert_eq!(story, ["system earn changed 10 15", "system double changed 15 30"]);
    let names = json!(["earn", "draw", "double"]);
    assert_eq!(column(&rig.call("schedule.graph", json!({}))["nodes"], "name"), names);
    assert_eq!(column(&rig.call("schedule.profile", json!({}))["systems"], "name"), names);
}

#[test]
fn systems_that_run_at_once_are_on_different_threads_of_the_timeline() {
    struct Meet(std::sync::Arc<std::sync::Barrier>);

    impl System<'_> for Meet {
        type SystemData = ();

        fn run(&mut self, (): ()) {
            self.0.wait();
        }

        fn running_time(&self) -> turnstile_ecs::RunningTime {
            turnstile_ecs::RunningTime::VeryLong
        }
    }

    let mut rig = Rig::new(|| {
        let pool = turnstile_ecs::rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let (builder, both) = (
            DispatcherBuilder::new().with_pool(pool.into()),
            std::sync::Arc::new(std::sync::Barrier::new(2)),
        );
        (
            World::new(),
            builder.with(Meet(both.clone()), "one", &[]).with(Meet(both), "other", &[]).build(),
        )
    });
    rig.run(1);
    let runs = column(&rig.call("schedule.profile", json!({}))["systems"], "runs");
    assert_ne!(runs[0][0]["worker"], runs[1][0]["worker"], "{runs}");
}
