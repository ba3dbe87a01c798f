//! The conflict check, beside one that tries every pair.

use std::collections::BTreeSet;

use turnstile_ecs::{
    SameFrameReader,
    prelude::*,
    schedule::{BuildError, Systems},
};

use crate::{builder, support::*};

fn system(role: usize) -> Systems {
    match role {
        0 => (|_: WriteStorage<A>| {}).into_systems(),
        1 => (|_: ReadStorage<A>| {}).into_systems(),
        2 => (|_: ReadStorage<A>, _: Write<u8>| {}).into_systems(),
        3 => (|_: EventWriter<u32>| {}).into_systems(),
        4 => (|_: SameFrameReader<u32>| {}).into_systems(),
        _ => (|_: EventReader<u32>| {}).into_systems(),
    }
}

fn clash(one: usize, other: usize) -> bool {
    matches!((one.min(other), one.max(other)), (0, 0..=2) | (2, 2) | (3, 4))
}

#[test]
fn it_finds_the_pairs_that_clash_and_have_no_order() {
    let mut outcomes = BTreeSet::new();
    for seed in 0..120 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = if seed < 20 { rng.usize(80..170) } else { rng.usize(2..16) };
        let roles: Vec<_> = (0..count).map(|_| rng.usize(..6)).collect();
        // Groups are runs of neighbours, and every order points back, so there is no cycle.
        let size = rng.usize(1..13);
        let mut ahead = vec![BTreeSet::new(); count];
        let (mut systems, mut allowed) = (Vec::new(), BTreeSet::new());
        for (me, &role) in roles.iter().enumerate() {
            let group = me / size;
            let mut system = system(role).label(me.to_string()).label(format!("g{group}"));
            let mut earlier = Vec::new();
            if group > 0 && rng.u8(..32) > 0 {
                system = system.after(format!("g{}", group - 1));
                earlier.extend((group - 1) * size..group * size);
            }
            for other in (group * size..me).filter(|_| rng.u8(..3) > 0) {
                system = system.after(other.to_string());
                earlier.push(other);
            }
            if rng.u8(..4) == 0 {
                let other = rng.usize(..count) / size;
                system = system.ambiguous_with(format!("g{other}"));
                allowed.insert((me, other));
            }
            let inherited = earlier.iter().flat_map(|&other| ahead[other].iter().copied());
            ahead[me] = inherited.chain(earlier.iter().copied()).collect();
            systems.push(system);
        }
        rng.shuffle(&mut systems);

        let pairs = (0..count).flat_map(|late| (0..late).map(move |early| [early, late]));
        let expected: BTreeSet<_> = pairs
            .filter(|&[a, b]| clash(roles[a], roles[b]) && !ahead[b].contains(&a))
            .filter(|&[a, b]| {
                !allowed.contains(&(a, b / size)) && !allowed.contains(&(b, a / size))
            })
            .collect();
        let found: Vec<_> = match builder().add(Stage::Update, systems).build() {
            Ok(_) => Vec::new(),
            Err(BuildError::Ambiguous { conflicts, .. }) => {
                conflicts.into_iter().map(|conflict| conflict.systems).collect()
            }
            Err(error) => panic!("{error}"),
        };
        assert_eq!(found.len(), expected.len().min(100), "seed {seed}");
        let pair = |names: &[String; 2]| {
            let [a, b] = names.clone().map(|name| name.parse::<usize>().unwrap());
            [a.min(b), a.max(b)]
        };
        let distinct: BTreeSet<_> = found.iter().map(pair).collect();
        assert!(distinct.len() == found.len() && distinct.is_subset(&expected), "seed {seed}");
        outcomes.insert(found.len().min(3));
    }
    assert_eq!(outcomes.len(), 4);
}

#[test]
fn an_order_counts_the_bearers_in_its_own_stage() {
    let say = |word| move |mut said: Write<String>| said.push(word);
    let game =
        builder().add(Stage::First, say('a').label("x")).add(Stage::Last, say('e').label("x"));
    let update = (say('d').after("x"), say('c').label("x"), say('b').before("x"));
    let mut world = World::new();
    game.add(Stage::Update, update).build().unwrap().run(&mut world).unwrap();
    assert_eq!(*world.fetch::<String>(), "abcde");

    let game =
        builder().add(Stage::First, say('a').after("x")).add(Stage::Last, say('b').label("x"));
    assert!(matches!(game.build(), Err(BuildError::AcrossStages { .. })));
}
