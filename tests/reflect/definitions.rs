//! Which definitions a world takes, and what a template lets through.

use turnstile_ecs::{ReflectError, Value, prelude::*, reflect::RuntimeComponent};

use crate::{
    game::*,
    support::{assert_mentions, panic_of},
};

#[test]
fn a_definition_may_be_repeated_but_not_changed() {
    #[derive(Component, Clone, Portable)]
    #[turnstile(saved, name = "game:Taken")]
    struct Taken;
    let mut world = world();
    let log = spawn_hot(&mut world, 5);
    world.define_component(HEAT, 20).unwrap();
    world.define_component(AIM, map([("range", 1.5.into()), ("at", ().into())])).unwrap();
    (0..2).for_each(|_| world.define_component("odd:nan", f64::NAN).unwrap());
    assert_mentions(&message(world.define_component(HEAT, 20.0)), &[HEAT, "another template"]);
    assert_eq!(heat_of(&world, log), Some(5));
    world.register::<Taken>();
    assert_mentions(&message(world.define_component("game:Taken", ())), &["a Rust type"]);
}

#[test]
fn names_and_types_are_limited() {
    let mut world = World::new();
    let longest = format!("a:{}", "b".repeat(RuntimeComponent::MAX_NAME_BYTES - 2));
    for bad in ["", "Health", ":", "a:", ":b", "a::b", "a:b c", "a:\n", &format!("{longest}b")] {
        let outcome = world.define_component(bad, ());
        assert!(matches!(outcome, Err(ReflectError::BadName { .. })), "{bad}");
    }
    world.define_component(&longest, ()).unwrap();
    let entity = world.spawn(());
    for n in 1..RuntimeComponent::MAX_TYPES {
        let name = format!("my-mod:été/{n}");
        world.define_component(&name, n).unwrap();
        world.insert_by_name(entity, &name, ()).unwrap();
    }
    assert_mentions(&message(world.define_component("one:more", ())), &["`one:more`", "1024"]);
    world.define_component(&longest, ()).unwrap();
    assert_eq!(world.components_of(entity).unwrap()[0], "my-mod:été/1");
    world.delete_entity(entity).unwrap();
    assert!(world.inspect().storages.iter().all(|storage| storage.count == 0));
}

#[test]
fn a_template_gives_defaults_and_catches_mistakes() {
    let stats = |speed: Value| map([("speed", speed), ("lives", 3.into())]);
    let template = map([("stats", stats(1.0.into())), ("tags", Value::List(vec![]))]);
    let mut world = World::new();
    world.define_component("m:Unit", template.clone()).unwrap();
    let orc = world.spawn(());
    world.insert_by_name(orc, "m:Unit", ()).unwrap();
    for (wrong, parts) in [
        (
            map([("stats", map([("sped", 1.into())]))]),
            ["at `stats`: there is no `sped`", "`speed`"],
        ),
        (map([("stats", map([("lives", 0.5.into())]))]), ["`stats.lives`", "an integer"]),
        (map([("tags", vec![1].into()), ("tags", vec![2].into())]), ["`tags`", "twice"]),
        ("text".into(), ["a string", "a map"]),
    ] {
        assert_mentions(&message(world.insert_by_name(orc, "m:Unit", wrong.clone())), &parts);
        assert_mentions(&message(world.reflect().set(orc, "m:Unit", "", wrong)), &parts);
    }
    assert_mentions(&message(world.reflect().set(orc, "m:Unit", "stats.speed", true)), &["a bool"]);
    assert_eq!(world.reflect().get(orc, "m:Unit", ""), Ok(template));

    let given = map([("tags", vec!["big"].into()), ("stats", map([("speed", 2.into())]))]);
    world.insert_by_name(orc, "m:Unit", given).unwrap();
    let whole = map([("stats", stats(2.0.into())), ("tags", vec!["big"].into())]);
    assert_eq!(world.reflect().get(orc, "m:Unit", ""), Ok(whole));
}

#[test]
fn a_value_that_nests_too_deep_is_refused() {
    let deep = (0..=Value::MAX_DEPTH).fold(Value::Unit, |inner, _| vec![inner].into());
    let mut world = world();
    let orc = world.spawn(());
    world.insert_by_name(orc, WET, ()).unwrap();
    assert_mentions(&message(world.define_component("m:Deep", deep.clone())), &["deep"]);
    assert_mentions(&message(world.insert_by_name(orc, WET, deep.clone())), &["deep"]);
    assert_mentions(&message(world.reflect().set(orc, WET, "", deep)), &["deep"]);
    world.define_component("m:Deep", ()).unwrap();
}

#[test]
fn the_wrapper_is_no_component_of_its_own() {
    let panic = panic_of(|| world().spawn(RuntimeComponent(1.into())));
    assert_mentions(&panic, &["`RuntimeComponent`", "`insert_by_name`"]);
}
