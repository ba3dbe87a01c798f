//! What a reader of the guide writes, and its likely slips.

use turnstile_ecs::{LoadError, prelude::*, save::LoadReport};

#[derive(Component, Clone, Portable)]
#[turnstile(saved, name = "guide.awning")]
struct Awning(u32);

fn merge(world: &mut World, sections: &str) -> Result<LoadReport, LoadError> {
    let text = format!("(format: 2, {sections})");
    let mut deserializer = ron::Deserializer::from_str(&text).unwrap();
    Load::merge(world).dormant().from_deserializer(&mut deserializer)
}

#[test]
fn a_state_derives_portable_and_may_hold_a_handle() {
    #[derive(States, Clone, PartialEq, Debug, Portable)]
    #[turnstile(saved)]
    enum Talk {
        Silent,
        With(Entity),
    }

    let mut world = World::new();
    let smith = world.spawn(());
    let bubble = world.spawn(DeleteOnExit(Talk::With(smith)));
    world.set_state(Talk::With(smith));
    let bytes = Save::of(&mut world, []).unwrap().to_bytes().unwrap();

    let mut later = World::new();
    Load::in_place(&mut later, []).from_bytes(&bytes).unwrap();
    assert_eq!(**later.read_resource::<State<Talk>>(), Talk::With(smith));
    later.set_state(Talk::Silent);
    later.maintain();
    assert!(later.is_alive(smith) && !later.is_alive(bubble));

    let report = Load::merge(&mut world).from_bytes(&bytes).unwrap();
    let [smith, bubble] = [smith, bubble].map(|it| report.handle_of(it).unwrap());
    assert_eq!(world.component::<DeleteOnExit<Talk>>(bubble).unwrap().0, Talk::With(smith));
}

#[test]
fn a_local_is_declared_on_its_type() {
    #[derive(Local, Clone, Default, Portable)]
    #[turnstile(saved)]
    struct Strokes(u32);

    #[derive(Local, Default)]
    #[turnstile(outside_simulation)]
    struct Scratch;

    fn row(mut strokes: Local<Strokes>, _: Local<Scratch>, mut awnings: WriteStorage<Awning>) {
        strokes.0 += 1;
        (&mut awnings).join().for_each(|it| it.0 = strokes.0);
    }

    let new_game = || (World::new(), Schedule::builder().add(Stage::Update, row).build().unwrap());
    let (mut world, mut schedule) = new_game();
    let boat = world.spawn(Awning(0));
    assert_eq!(schedule.check_declarations(&mut world), Ok(()));
    schedule.run(&mut world).unwrap();
    let snapshot = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    schedule.run(&mut world).unwrap();
    snapshot.restore(&mut world, [&mut schedule]).unwrap();
    let bytes = Save::of(&mut world, [&mut schedule]).unwrap().to_bytes().unwrap();

    let (mut world, mut schedule) = new_game();
    Load::in_place(&mut world, [&mut schedule]).from_bytes(&bytes).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(world.component::<Awning>(boat).unwrap().0, 2);
}

#[test]
fn the_remedy_for_a_local_of_the_games_own_is_the_derive() {
    #[derive(Default)]
    struct Oar;

    let mut world = World::new();
    world.spawn(Awning(0));
    let mut schedule = Schedule::builder().add(Stage::Update, |_: Local<Oar>| {}).build().unwrap();
    let missing = schedule.check_declarations(&mut world).unwrap_err();
    assert!(
        missing.lines[0].starts_with("local `Oar`: add `#[derive(Local)] #[turnstile(saved)]`")
    );
}

#[test]
fn a_prefab_file_gives_children_as_links() {
    let mut world = World::new();
    let stall = r#"
        entities: { "0v1": { "turnstile::Name": "Stall" }, "1v1": { "guide.awning": (1) }, "2v1": { "guide.awning": (2) } },
        links: { "ChildOf": [((source: "2v1", target: "0v1"), ()), ((source: "1v1", target: "0v1"), ())] },
    "#;
    let template = merge(&mut world, stall).unwrap().handles[0].1;
    let stall = world.instantiate(template, ()).unwrap();
    let (links, awnings) = (world.links::<ChildOf>(), world.read_storage::<Awning>());
    assert_eq!(Vec::from_iter(links.sources(stall).map(|it| awnings.get(it).unwrap().0)), [2, 1]);
}

#[test]
fn an_unknown_name_is_met_with_the_likely_one_even_from_main() {
    for (name, hint) in [
        ("Random", "It knows the resource `turnstile::Random`. "),
        ("Awning", "It knows the component `guide.awning`. "),
        ("ChildOf", "It knows the relation `ChildOf`, whose links go in the section `links`. "),
        ("Nonesuch", "does not know. Mend the spelling"),
    ] {
        let sections = format!(r#"entities: {{ "0v1": {{ "{name}": () }} }}"#);
        let error = merge(&mut World::new(), &sections).unwrap_err();
        assert!(error.to_string().contains(hint), "{error}");
        assert_eq!(format!("{error:?}"), error.to_string());
    }
}
