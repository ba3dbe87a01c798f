//! Types that their definitions declare, with no call on any world.

use std::{collections::BTreeMap, marker::PhantomData, rc::Rc, sync::Arc};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{LoadError, prelude::*};

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, name = "derived.tally", version = 2)]
struct Tally(u32);

#[derive(Resource, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
struct Verdict;

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
struct Knocked(u32);

#[derive(Relation, Clone, Serialize, Deserialize)]
#[turnstile(saved, many_targets, acyclic, on_delete = DeleteSources)]
struct Leans;

#[derive(States, Clone, PartialEq, Serialize, Deserialize)]
#[turnstile(saved)]
enum Act {
    First,
    Second,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
struct Prop(u8);

fn open(mut commands: Commands) {
    commands.spawn((Prop(1), DeleteOnExit(Act::First)));
}

fn knock(mut knocks: EventWriter<Knocked>) {
    knocks.send(Knocked(2));
}

fn count(knocks: EventReader<Knocked>, mut tally: Write<Tally>) {
    (&knocks).into_iter().for_each(|it| tally.0 += it.0);
}

fn play() -> Schedule {
    let builder = Schedule::builder().with_state(Act::First).add(Stage::Startup, open);
    builder.add(Stage::Update, (count, knock).in_order()).build().unwrap()
}

#[test]
fn every_role_is_saved_and_loaded() {
    let (mut world, mut schedule) = (World::new(), play());
    assert_eq!(schedule.check_declarations(&mut world), Ok(()));
    let [ladder, wall, floor] = [(); 3].map(|()| world.spawn(()));
    world.link(ladder, Leans, wall).unwrap();
    world.link(ladder, Leans, floor).unwrap();
    assert!(world.link(wall, Leans, ladder).is_err());
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    let bytes = Save::of(&mut world, [&mut schedule]).unwrap().to_bytes().unwrap();
    schedule.run(&mut world).unwrap();

    let (mut later, mut schedule) = (World::new(), play());
    Load::in_place(&mut later, [&mut schedule]).from_bytes(&bytes).unwrap();
    schedule.run(&mut later).unwrap();
    assert_eq!(later.fetch::<Tally>().0, 6);
    assert_eq!(later.checksum(), world.checksum());
    assert_eq!(later.links::<Leans>().targets(ladder).count(), 2);
    later.delete_entity(wall).unwrap();
    assert!(!later.is_alive(ladder));
    assert_eq!(later.read_storage::<Prop>().count(), 1);
    later.set_state(Act::Second);
    later.maintain();
    assert_eq!(later.read_storage::<Prop>().count(), 0);
}

#[test]
fn going_back_takes_away_a_resource_that_came_later() {
    let mut world = World::new();
    world.insert(Tally(1));
    let snapshot = Snapshot::take(&mut world, []).unwrap();
    let text = serde_json::to_string(&Save::of(&mut world, []).unwrap()).unwrap();
    assert!(text.contains("derived.tally@2"), "{text}");

    world.insert(Verdict);
    world.insert(Tally(5));
    snapshot.restore(&mut world, []).unwrap();
    assert_eq!((world.has_value::<Verdict>(), world.fetch::<Tally>().0), (false, 1));

    world.insert(Verdict);
    load(&mut world, &text).unwrap();
    assert!(!world.has_value::<Verdict>());

    let mut newer = World::new();
    newer.insert(Verdict);
    load(&mut newer, &text).unwrap();
    assert!(newer.has_value::<Verdict>());
}

#[test]
fn a_resource_that_the_writer_did_not_know_stays() {
    let mut world = World::new();
    let text = serde_json::to_string(&Save::of(&mut world, []).unwrap()).unwrap();
    world.insert(Verdict);
    load(&mut world, &text.replace(r#""Verdict""#, r#""Retired""#)).unwrap();
    load(&mut world, r#"{"format": 1, "entities": {}, "progress": {}}"#).unwrap();
    assert!(world.has_value::<Verdict>());
}

#[test]
fn a_resource_that_a_setup_inserts_outlasts_a_save_from_before_it_existed() {
    let old = Save::of(&mut World::new(), []).unwrap();
    let (mut world, mut game) = (World::new(), play());
    Schedule::builder().build().unwrap().run(&mut world).unwrap();
    Load::in_place(&mut world, [&mut game]).from_save(old).unwrap();
    (0..2).for_each(|_| game.run(&mut world).unwrap());
    assert_eq!(world.fetch::<Tally>().0, 2);
}

fn load(world: &mut World, text: &str) -> Result<(), LoadError> {
    let mut from = serde_json::Deserializer::from_str(text);
    Load::in_place(world, []).from_deserializer(&mut from).map(drop)
}

#[test]
fn two_types_of_one_name_are_an_error_only_for_a_world_that_has_met_neither() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved, name = "twin")]
    struct Castor(u8);

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved, name = "twin")]
    struct Pollux(u8);

    let text =
        r#"{"format": 1, "entities": {"0v1": {"twin": 7, "Prop": 1, "@disabled": ["Prop"]}}}"#;
    let mut world = World::new();
    let message = load(&mut world, text).unwrap_err().to_string();
    assert!(message.contains("Castor") && message.contains("Pollux"), "{message}");
    assert!(world.reflect().types().iter().all(|it| it.name != "Prop"));
    world.register::<Pollux>();
    load(&mut world, text).unwrap();
    assert!(world.read_storage::<Pollux>().join().map(|it| it.0).eq([7]));
}

#[test]
fn setting_up_lists_all_that_is_missing() {
    #[derive(Component)]
    struct Heat;
    #[derive(Default)]
    struct Fuel;
    struct Spark;

    fn burn(_: WriteStorage<Heat>, _: Write<Fuel>, _: EventWriter<Spark>, _: Local<Vec<u8>>) {}

    let mut schedule = Schedule::builder().add(Stage::Update, burn).build().unwrap();
    let mut world = World::new();
    assert_eq!(schedule.check_declarations(&mut world), Ok(()));
    world.insert(Tally(0));
    assert_eq!(
        schedule.check_declarations(&mut world).unwrap_err().lines,
        [
            r#"component `Heat`: add `#[turnstile(saved)]`, or call `world.declare::<Heat>(|it| it.saved("Heat"))`"#,
            r#"event `Spark`: add `#[derive(Event)] #[turnstile(saved)]`, or call `world.declare_event::<Spark>(|it| it.saved("Spark"))`"#,
            r#"local `Vec<u8>`: call `world.declare_local::<Vec<u8>>(|it| it.saved("Vec<u8>"))`"#,
            r#"resource `Fuel`: add `#[derive(Resource)] #[turnstile(saved)]`, or call `world.declare_resource::<Fuel>(|it| it.saved("Fuel"))`"#,
        ]
    );
}

#[test]
fn a_saved_state_makes_it_a_game_that_saves() {
    #[derive(States, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[turnstile(saved)]
    struct Chapter(u8);
    #[derive(Component)]
    struct Prop;

    let mut schedule =
        Schedule::builder().add(Stage::Update, |_: WriteStorage<Prop>| ()).build().unwrap();
    let mut world = World::new();
    world.spawn((Name::new("stage"), DeleteOnExit(0_u8)));
    world.insert(Random::new(1));
    world.set_state(0_u8);
    world.maintain();
    assert_eq!(schedule.check_declarations(&mut world), Ok(()));
    world.set_state(Chapter(1));
    world.maintain();
    assert!(schedule.check_declarations(&mut world).unwrap_err().to_string().contains("`Prop`"));
}

#[test]
fn a_components_handles_follow_a_clone_unless_its_own_impl_says_otherwise() {
    type Aim = Option<Entity>;

    #[derive(Component, Clone, Debug, PartialEq)]
    enum Wired {
        To(Aim, [Entity; 1], Vec<(u8, Entity)>, BTreeMap<Entity, Entity>),
        Loose { shared: Arc<Entity>, kind: PhantomData<fn(Rc<Entity>)> },
    }

    #[derive(Component, Clone, Copy)]
    #[repr(C, packed)]
    struct Tight(u8, Entity);

    #[derive(Component, Clone)]
    struct Origin(Entity);

    impl MapEntities for Origin {
        fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}
    }

    let wired = |it| Wired::To(Some(it), [it], vec![(0, it)], BTreeMap::from([(it, it)]));
    let mut world = World::new();
    let model = world.spawn(());
    world.insert_bundle(model, (wired(model), Tight(0, model), Origin(model))).unwrap();
    let copy = world.clone_entity(model).unwrap();
    assert_eq!(world.read_storage::<Wired>().get(copy), Some(&wired(copy)));
    assert_eq!({ world.read_storage::<Tight>().get(copy).unwrap().1 }, copy);
    assert_eq!(world.read_storage::<Origin>().get(copy).unwrap().0, model);

    let loose = |it: Entity| Wired::Loose { shared: it.into(), kind: PhantomData };
    world.insert_bundle(model, loose(model)).unwrap();
    let copy = world.clone_entity(model).unwrap();
    assert_eq!(world.read_storage::<Wired>().get(copy), Some(&loose(copy)));
}
