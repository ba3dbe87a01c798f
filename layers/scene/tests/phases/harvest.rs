//! What harvest can read, and what it is refused at run time.

use turnstile_ecs::{OutputResource, prelude::*, read_only};
use turnstile_scene::*;

use crate::support::*;

#[derive(Component)]
#[storage(WatchedStorage)]
struct Hp(u32);

#[derive(Default)]
struct Report(Vec<String>);

impl OutputResource for Report {}

#[derive(Param)]
struct Wounded<'a> {
    entities: Entities<'a>,
    hp: ReadStorage<'a, Hp>,
    changed: Changed<'a, Hp>,
    parents: ReadLinks<'a, ChildOf>,
}

#[test]
fn harvest_reads_its_own_frame_from_the_first_on() {
    fn spawn(mut commands: Commands, mut cries: EventWriter<&'static str>) {
        let parent = commands.spawn(()).id();
        commands.spawn((Hp(3), Link(ChildOf, parent)));
        cries.send("born");
    }
    fn wounds(data: Wounded, mut report: Write<Report>) {
        for (entity, hp, ()) in (&data.entities, &data.hp, &data.changed).join() {
            report.0.push(format!("{} {}", hp.0, data.parents.ancestors(entity).count()));
        }
    }
    fn cries(cries: EventReader<&'static str>, mut report: Write<Report>) {
        report.0.extend(cries.iter().map(|cry| cry.to_string()));
    }
    fn count(mut frames: Local<u32>, step: Option<NonSend<u32>>, mut report: Write<Report>) {
        *frames += step.map_or(0, |step| *step);
        report.0.push(frames.to_string());
    }
    for builder in builders() {
        let builder = builder
            .simulate_a(|it| it.add(Stage::Startup, spawn))
            .harvest(read_only(count).after(cries).run_if(|paused: Read<bool>| !*paused))
            .harvest(read_only((wounds, cries)).chain());
        let mut scene = scene(builder);
        scene.world.insert_non_send(10_u32);
        (0..2).for_each(|_| scene.step().unwrap());
        scene.world.insert(true);
        scene.step().unwrap();
        assert_eq!(scene.world.fetch::<Report>().0, ["3 1", "born", "10", "20"]);
    }
}

type Misdeed = fn(&Entities, &ReadStorage<Hp>, &LazyUpdate);

const MISDEEDS: [(&str, Misdeed); 6] = [
    ("create an entity", |entities, _, _| _ = entities.create()),
    ("create an entity", |entities, _, _| _ = entities.build_entity().build()),
    ("create an entity", |_, hp, _| _ = hp.fetched_entities().create_iter().next()),
    ("delete an entity", |entities, _, _| {
        entities.par_join().for_each(|it| _ = entities.delete(it))
    }),
    ("queue a lazy update", |entities, _, lazy| lazy.remove::<Hp>(entities.entity(0))),
    ("queue a lazy update", |_, _, lazy| lazy.exec(|world| world.delete_all())),
];

#[test]
fn changes_through_a_shared_reference_are_refused_and_leave_no_trace() {
    type Data<'a> = (Entities<'a>, ReadStorage<'a, Hp>, Read<'a, LazyUpdate>);
    for builder in builders() {
        let mut scene =
            scene(builder.harvest(|data: Data, misdeed: Option<ReadExpect<Misdeed>>| {
                misdeed.iter().for_each(|misdeed| misdeed(&data.0, &data.1, &data.2));
            }));
        scene.world.spawn_batch((0..500).map(Hp));
        let before = scene.world.checksum();
        for (refusal, misdeed) in MISDEEDS {
            let refusal = format!("a read-only system cannot {refusal}");
            scene.world.insert(misdeed);
            assert!(panic_message(|| scene.step()).contains(&refusal));
            scene.world.remove::<Misdeed>();

            let Scene { world, subsystems, .. } = &mut scene;
            let driver = Driver::builder().build().unwrap();
            let mut frame = driver.simulate_a(world, subsystems).simulate_b().harvest();
            let by_view = || frame.parts().0.run(|data: Data| misdeed(&data.0, &data.1, &data.2));
            assert!(panic_message(by_view).contains(&refusal));
            frame.boundary().end().1.unwrap();

            scene.step().unwrap();
            assert_eq!(scene.world.checksum(), before);
            assert_eq!(scene.world.read_storage::<Hp>().count(), 500);
        }
    }
}

#[test]
fn work_that_simulate_b_left_is_done_before_harvest() {
    let count =
        |hp: ReadStorage<Hp>, mut report: Write<Report>| report.0.push(hp.count().to_string());
    let (mut world, driver, mut subsystems) = parts(scene(Driver::builder().harvest(count)));
    let mut frame = driver.simulate_a(&mut world, &mut subsystems).simulate_b();
    frame.parts().0.fetch::<LazyUpdate>().exec(|world| {
        world.fetch::<LazyUpdate>().create_entity(&world.entities()).with(Hp(1)).build();
    });
    frame.harvest().boundary().end().1.unwrap();
    assert_eq!(world.fetch::<Report>().0, ["1"]);
}
