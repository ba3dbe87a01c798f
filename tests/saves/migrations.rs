//! Types that have been added, dropped, renamed and changed since a save was made.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{Decoder, prelude::*};

use crate::formats::{FORMATS, Format, assert_says, entity, json};

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, name = "hp")]
struct First(u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, name = "hp", version = 2)]
enum Second {
    Left(u16),
}

#[derive(Component, Clone, Debug, PartialEq, Portable)]
#[turnstile(saved, name = "health", version = 3)]
struct Health {
    now: u32,
    healer: Option<Entity>,
}

fn latest() -> World {
    let mut world = World::new();
    world.declare::<Health>(|it| {
        it.migrate("hp", 1, |old: First| Second::Left(u16::from(old.0) * 10)).migrate(
            "hp",
            2,
            |Second::Left(now)| Health { now: now.into(), healer: None },
        )
    });
    world
}

fn saved(format: Format, bundle: impl Bundle) -> Vec<u8> {
    let mut world = World::new();
    world.spawn(bundle);
    format.save(&mut world)
}

fn healths(world: &World) -> Vec<u32> {
    world.read_storage::<Health>().join().map(|it| it.now).collect()
}

#[test]
fn a_chain_leads_from_each_version() {
    for format in FORMATS {
        for (bytes, now) in [(saved(format, First(7)), 70), (saved(format, Second::Left(9)), 9)] {
            let mut world = latest();
            format.load(&mut world, &bytes).unwrap();
            assert_eq!(healths(&world), [now]);
        }
    }
}

#[test]
fn one_file_may_mix_versions() {
    let entities = r#""2v1": {"hp": 1}, "1v1": {"health@3": {"now": 5, "healer": null}},
        "0v1": {"hp@2": {"Left": 3}, "@disabled": ["hp"]}"#;
    let mut world = latest();
    Format::Json.load(&mut world, &json(entities, "")).unwrap();
    assert!(world.write_storage::<Health>().enable(entity(0, 1)));
    assert_eq!(healths(&world), [3, 5, 10]);
}

#[test]
fn a_version_that_cannot_be_reached_is_refused_by_name() {
    for format in FORMATS {
        let (mut old, mut new, mut broken) = (World::new(), World::new(), World::new());
        old.register::<First>();
        new.register::<Second>();
        broken.declare::<Health>(|it| it.migrate("hp", 1, |old: First| Second::Left(old.0.into())));
        let [first, second] = [saved(format, First(1)), saved(format, Second::Left(1))];
        assert_says(format.load(&mut old, &second), &["version 2 of the component `hp`", "newer"]);
        assert_says(format.load(&mut new, &first), &["version 1 of the component `hp`", "migrate"]);
        assert_says(format.load(&mut broken, &first), &["`hp`", "`Second`", "oldest first"]);
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Number<T>(T);

impl<T: Clone + Send + Sync + 'static> Relation for Number<T> {}

/// A number in every role. Each frame adds the events to the `Local`, and that to the resource.
fn numbers<T>(name: &'static str) -> (World, Schedule)
where
    T: Copy
        + Default
        + From<u8>
        + std::ops::AddAssign
        + Serialize
        + for<'a> Deserialize<'a>
        + Send
        + Sync
        + 'static,
{
    let count =
        |seen: EventReader<Number<T>>, mut sum: Local<Number<T>>, mut total: Write<Number<T>>| {
            seen.iter().for_each(|event| sum.0 += event.0);
            total.0 += sum.0;
        };
    let (mut world, widen) = (World::new(), |old: Number<u8>| Number(T::from(old.0)));
    world.declare_resource::<Number<T>>(|it| it.saved(name).migrate("old", 1, widen));
    world.declare_event::<Number<T>>(|it| it.saved(name).migrate("old", 1, widen));
    world.declare_local::<Number<T>>(|it| it.saved(name).migrate("old", 1, widen));
    world.declare_relation::<Number<T>>(|it| it.saved(name).migrate("old", 1, widen));
    (world, Schedule::builder().add(Stage::Update, count.label("count")).build().unwrap())
}

#[test]
fn every_role_migrates() {
    for format in FORMATS {
        let (mut world, mut schedule) = numbers::<u8>("old");
        let [a, b] = [(); 2].map(|()| world.spawn(()));
        world.link(a, Number(9_u8), b).unwrap();
        world.send_event(Number(1_u8));
        schedule.run(&mut world).unwrap();
        world.send_event(Number(10_u8));
        let bytes = format.write(Save::of(&mut world, [&mut schedule]).unwrap());

        let (mut world, mut schedule) = numbers::<f64>("new");
        let save = format.read(&Decoder::of(&mut world), &bytes).unwrap();
        Load::in_place(&mut world, [&mut schedule]).from_save(save).unwrap();
        schedule.run(&mut world).unwrap();
        assert_eq!(world.fetch::<Number<f64>>().0, 12.0);
        assert_eq!(world.links::<Number<f64>>().targets(a).with_data().next().unwrap().1.0, 9.0);
    }
}

#[test]
fn an_unknown_type_is_an_error_or_is_skipped_and_reported() {
    for format in FORMATS {
        let mut world = numbers::<u8>("odd@2").0;
        world.insert(Number(1_u8));
        world.declare::<Foreign<u8>>(|it| it.saved("mp"));
        let both = world.spawn((Foreign(4_u8), Health { now: 6, healer: None }));
        world.write_storage::<Foreign<u8>>().disable(both);
        let bytes = format.save(&mut world);
        format.load(&mut world, &bytes).unwrap();

        let mut world = World::new();
        world.register::<Health>();
        assert_says(
            format.load(&mut world, &bytes),
            &["component `mp`", "#[turnstile(saved)]", "skip_unknown"],
        );
        let save = format.read(&Decoder::of(&mut world).skip_unknown(), &bytes).unwrap();
        let report = Load::in_place(&mut world, []).from_save(save).unwrap();
        assert_eq!(report.skipped, ["component `mp`", "resource `odd@2`"]);
        assert_eq!(healths(&world), [6]);
    }
}

#[test]
fn added_types_and_systems_start_afresh() {
    let bytes = saved(Format::Postcard, First(1));
    let (mut world, mut schedule) = numbers::<u8>("added");
    world.register::<First>();
    world.send_event(Number(5_u8));
    schedule.run(&mut world).unwrap();
    world.send_event(Number(20_u8));
    Load::in_place(&mut world, [&mut schedule]).from_bytes(&bytes).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(world.fetch::<Number<u8>>().0, 5);
}
