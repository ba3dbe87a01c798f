//! Pairs agree with their definition, worked out by brute force.

use turnstile_ecs::{PointsAt, prelude::*};

use crate::writes::*;

#[derive(Component, Clone)]
pub struct Portal(pub Option<Entity>);

impl PointsAt for Portal {
    fn target(&self) -> Option<Entity> {
        self.0
    }
}

type Slices = (Vec<[Entity; 2]>, Vec<Entity>, Vec<Entity>);

fn slices(world: &World) -> Slices {
    let portals = world.read_storage::<Portal>();
    let pairs = portals.pairs();
    (pairs.matched().to_vec(), pairs.conflicting().to_vec(), pairs.unmatched().to_vec())
}

fn by_definition(world: &World) -> Slices {
    let all = contents::<Portal>(world);
    let (mut matched, mut conflicting, mut unmatched) = Slices::default();
    for &(holder, Portal(target)) in &all {
        let other = all.iter().find(|&&(other, _)| Some(other) == target && other != holder);
        let has_rival = |other| {
            all.iter().any(|&(third, Portal(to))| to == target && third != holder && third != other)
        };
        match other {
            Some(&(other, Portal(back))) if back == Some(holder) => {
                matched.extend((holder.id() < other.id()).then_some([holder, other]));
            }
            Some(&(other, _)) if has_rival(other) => conflicting.push(holder),
            _ => unmatched.push(holder),
        }
    }
    (matched, conflicting, unmatched)
}

pub fn point(world: &World, from: Entity, to: Entity) {
    world.write_storage().insert(from, Portal(Some(to))).unwrap();
}

#[test]
fn random_writes_keep_the_slices_to_their_definition() {
    let mut seen = [0; 3];
    for seed in 0..12 {
        let (mut rng, mut world) = (fastrand::Rng::with_seed(seed), World::new());
        // It keeps the handles of the dead too.
        let mut targets =
            world.spawn_batch((0..[4, 12, 70][seed as usize % 3]).map(|_| Portal(None)));
        for _ in 0..300 {
            let chosen = choose(&world, &mut rng, 10);
            if let (&[a, b, ..], true) = (&*chosen, rng.bool()) {
                point(&world, a, b);
                point(&world, b, a);
            } else {
                targets.extend(choose(&world, &mut rng, 2));
                let target = rng.choice(&targets[targets.len().saturating_sub(8)..]).copied();
                let value = Portal(target.filter(|_| rng.u8(..8) > 0));
                write_any_way(&mut world, &mut rng, &chosen, value);
            }
            if rng.u8(..3) == 0 {
                let found = slices(&world);
                assert_eq!(found, by_definition(&world), "seed {seed}");
                seen = [seen[0] + found.0.len(), seen[1] + found.1.len(), seen[2] + found.2.len()];
            }
        }
    }
    assert!(seen.iter().all(|&count| count > 500), "{seen:?}");
}

#[test]
fn each_odd_case_has_its_slice() {
    let mut world = World::new();
    let [a, b, c, d] = [(); 4].map(|()| world.spawn(Portal(None)));
    [(a, b), (b, a), (c, c), (d, c)].into_iter().for_each(|(from, to)| point(&world, from, to));
    assert_eq!(slices(&world), (vec![[a, b]], vec![], vec![c, d]), "c is no rival of d");

    point(&world, c, a);
    assert_eq!(slices(&world), (vec![[a, b]], vec![c], vec![d]), "a third parts no pair");

    point(&world, a, a);
    assert_eq!(slices(&world), (vec![], vec![b, c], vec![a, d]), "two rivals");

    point(&world, a, b);
    world.write_storage::<Portal>().disable(a);
    assert_eq!(slices(&world), (vec![], vec![], vec![b, c, d]), "nobody contends for no holder");

    world.delete_entity(a).unwrap();
    let heir = world.spawn(Portal(Some(b)));
    assert_eq!(heir.id(), a.id());
    assert_eq!(slices(&world), (vec![], vec![], vec![heir, b, c, d]), "an heir inherits no pair");
}
