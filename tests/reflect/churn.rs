//! Random changes by name agree with a map, across restores.

use std::collections::BTreeMap;

use turnstile_ecs::{Value, prelude::*};

use crate::game::*;

const NAMES: [&str; 3] = [HEAT, WET, "game.position"];

#[derive(Clone, Default)]
struct Thing {
    is_dormant: bool,
    /// For each name, the value and whether it is enabled.
    parts: [Option<(i64, bool)>; 3],
}

type Model = BTreeMap<Entity, Thing>;

fn change(world: &mut World, model: &mut Model, rng: &mut fastrand::Rng) {
    let Some(&entity) = rng.choice(model.keys()).filter(|_| rng.u8(..6) > 0) else {
        model.insert(world.spawn(()), Thing::default());
        return;
    };
    let (n, value) = (rng.usize(..NAMES.len()), rng.i64(..));
    let (name, thing) = (NAMES[n], model.get_mut(&entity).unwrap());
    match rng.u8(..12) {
        0 | 1 => {
            world.delete_entity(entity).unwrap();
            model.remove(&entity);
        }
        2 => {
            let copy = Thing { is_dormant: false, ..thing.clone() };
            model.insert(world.clone_entity(entity).unwrap(), copy);
        }
        3 => {
            thing.is_dormant = rng.u8(..3) == 0;
            world.set_dormant(entity, thing.is_dormant).unwrap();
        }
        4 => assert_eq!(world.remove_by_name(entity, name), Ok(thing.parts[n].take().is_some())),
        5 if n < 2 && !thing.is_dormant => {
            world.reflect().write(name).unwrap().disable(entity);
            thing.parts[n].iter_mut().for_each(|part| part.1 = false);
        }
        6 | 7 => {
            let outcome = world.reflect().set(entity, name, "", value);
            assert_eq!(outcome.is_ok(), thing.parts[n].is_some());
            thing.parts[n].iter_mut().for_each(|part| part.0 = value);
        }
        _ => {
            world.insert_by_name(entity, name, value).unwrap();
            thing.parts[n] = Some((value, true));
        }
    }
}

fn compare(world: &World, model: &Model) {
    let view = world.reflect();
    for (n, name) in NAMES.into_iter().enumerate() {
        let (other, mut expected) = ((n + 1) % NAMES.len(), Vec::new());
        for (&entity, thing) in model {
            let value = thing.parts[n].map(|part| Value::from(part.0));
            assert_eq!(view.get(entity, name, "").ok(), value);
            let is_seen = |n: usize| !thing.is_dormant && thing.parts[n].is_some_and(|part| part.1);
            if is_seen(n) && !is_seen(other) {
                expected.push((entity, Vec::from_iter(value)));
            }
        }
        expected.sort_by_key(|row| row.0.id());
        assert_eq!(view.join(&[name], &[NAMES[other]]).unwrap(), expected);
    }
}

#[test]
fn a_long_game_agrees_with_the_model() {
    for seed in 0..3 {
        let (mut world, mut model) = (world(), Model::new());
        let (mut rng, mut saved) = (fastrand::Rng::with_seed(seed), Vec::new());
        for round in 0..80 {
            (0..150).for_each(|_| change(&mut world, &mut model, &mut rng));
            if round % 3 == 0 {
                saved.push((
                    Snapshot::take(&mut world, []).unwrap(),
                    world.checksum(),
                    model.clone(),
                ));
            } else if round % 7 == 0 {
                let (snapshot, checksum, then) = rng.choice(&saved).unwrap();
                snapshot.restore(&mut world, []).unwrap();
                assert_eq!(world.checksum(), *checksum);
                model.clone_from(then);
            }
            compare(&world, &model);
        }
    }
}
