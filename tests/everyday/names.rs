use turnstile_ecs::{CommandError, check_replay, prelude::*};

use crate::schedule;

mod own {
    #[derive(turnstile_ecs::Component, Clone, serde::Serialize, serde::Deserialize)]
    #[turnstile(saved)]
    pub struct Name(pub u32);
}

#[test]
fn a_name_is_cloned_rewound_and_saved_beside_a_games_own() {
    let mut world = World::new();
    let hero = world.spawn((Name::new("hero"), own::Name(7)));
    let twin = world.clone_entity(hero).unwrap();
    let snapshot = Snapshot::take(&mut world, []).unwrap();
    *world.component_mut::<Name>(twin).unwrap() = Name::new("villain");
    snapshot.restore(&mut world, []).unwrap();
    let bytes = Save::of(&mut world, []).unwrap().to_bytes().unwrap();

    let mut other = World::new();
    other.register::<own::Name>();
    Load::in_place(&mut other, []).from_bytes(&bytes).unwrap();
    assert!(other.read_storage::<Name>().index::<Name>().get("hero").iter().eq([hero, twin]));
    assert_eq!(other.component::<own::Name>(hero).unwrap().0, 7);
    assert!(other.inspect().to_string().ends_with("1 \"hero\""));
}

#[test]
fn a_skipped_command_names_the_entity_that_has_died_in_its_own_world() {
    let mut worlds = ["orc", "elf"].map(|name| {
        let mut world = World::new();
        let victim = world.spawn(Name::new(name));
        world.delete_entity(victim).unwrap();
        (world, victim, name)
    });
    for (world, victim, name) in &mut worlds {
        let victim = *victim;
        let strike = move |mut commands: Commands| commands.insert(victim, own::Name(1));
        let tell = |errors: EventReader<CommandError>, mut text: Write<String>| {
            text.extend(errors.iter().map(CommandError::to_string));
        };
        let mut game = schedule(Stage::Update, (strike, tell));
        (0..2).for_each(|_| game.run(world).unwrap());
        assert!(world.fetch::<String>().contains(&format!("{victim:?} \"{name}\"")));
    }
}

#[test]
fn a_cycle_names_its_entities() {
    let mut world = World::new();
    let [hen, egg] = ["hen", "egg"].map(|name| world.spawn(Name::new(name)));
    world.link(egg, ChildOf, hen).unwrap();
    let error = world.link(hen, ChildOf, egg).unwrap_err().to_string();
    assert!(error.contains(&format!("{hen:?} \"hen\" -> {egg:?} \"egg\"")), "{error}");
}

#[test]
fn a_divergence_names_its_entity() {
    let mut calls = 0;
    let drift = move |mut numbers: WriteStorage<own::Name>| {
        calls += 1;
        (&mut numbers).join().for_each(|number| number.0 = calls);
    };
    let (mut world, mut game) = (World::new(), schedule(Stage::Update, drift));
    world.spawn((Name::new("drifter"), own::Name(0)));
    let error = check_replay(&mut world, [&mut game], |world, [it]| it.run(world)).unwrap_err();
    assert!(error.to_string().contains("\"drifter\", after system"), "{error}");
}
