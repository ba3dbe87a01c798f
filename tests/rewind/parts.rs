//! Restores that are limited to some entities and types.

use turnstile_ecs::{
    prelude::*,
    snapshot::{Selection, SnapshotError},
};

use crate::game::{Fate, Game, Gold, Hp, Likes, Sprite};

fn values(world: &World, entity: Entity) -> (Option<u32>, Option<u64>) {
    let (hp, gold) = (world.read_storage::<Hp>(), world.read_storage::<Gold>());
    (hp.get(entity).map(|hp| hp.0), gold.get(entity).map(|gold| gold.0))
}

#[test]
fn only_the_selected_types_of_the_selected_entities_go_back() {
    let mut world = World::new();
    world.insert(Fate(1));
    world.declare_resource::<Fate>(|it| it.rewound());
    let [own, other] = [(); 2].map(|()| world.spawn((Hp(1), Gold(1))));
    let before = Snapshot::take(&mut world, []).unwrap();
    [own, other].into_iter().for_each(|it| world.insert_bundle(it, (Hp(2), Gold(2))).unwrap());
    world.write_storage::<Hp>().disable(own);
    world.insert(Fate(2));

    before
        .restore_part(&mut world, &Selection::default().entities([own]).component::<Hp>())
        .unwrap();
    assert_eq!(
        [values(&world, own), values(&world, other)],
        [(Some(1), Some(2)), (Some(2), Some(2))]
    );
    before.restore_part(&mut world, &Selection::default().component::<Gold>()).unwrap();
    assert_eq!(
        [values(&world, own), values(&world, other)],
        [(Some(1), Some(1)), (Some(2), Some(1))]
    );
    assert_eq!(world.fetch::<Fate>().0, 2);
    before.restore_part(&mut world, &Selection::default().entities([]).resource::<Fate>()).unwrap();
    assert_eq!((world.fetch::<Fate>().0, values(&world, other).0), (1, Some(2)));

    let refusal = before.restore_part(&mut world, &Selection::default().component::<Sprite>());
    assert_eq!(refusal, Err(SnapshotError::NotHeld(vec!["component `Sprite`".into()])));
}

#[test]
fn whole_entities_come_back_and_go_with_their_links() {
    let mut world = World::new();
    let [parent, friend] = [(); 2].map(|()| world.spawn(()));
    let own = world.spawn((Hp(1), Gold(1), Link(ChildOf, parent), Link(Likes(4), friend)));
    let before = Snapshot::take(&mut world, []).unwrap();
    world.delete_entity(own).unwrap();
    let squatter = world.spawn((Hp(2), Gold(2), Link(ChildOf, friend), Link(Likes(0), parent)));
    let bystander = world.spawn(Link(ChildOf, squatter));
    assert_eq!(squatter.id(), own.id());

    let refusal =
        before.restore_part(&mut world, &Selection::default().entities([own])).unwrap_err();
    assert!(matches!(refusal, SnapshotError::IndexTaken { by, .. } if by == squatter));
    before
        .restore_part(&mut world, &Selection::default().skip_lost_links().entities([own, squatter]))
        .unwrap();
    assert_eq!([own, squatter, bystander].map(|it| world.is_alive(it)), [true, false, true]);
    assert_eq!(values(&world, own), (Some(1), Some(1)));
    assert_eq!(
        [own, bystander].map(|it| world.links::<ChildOf>().target(it)),
        [Some(parent), None]
    );
    assert!(world.links::<Likes>().targets(own).eq([friend]));
    assert_ne!(
        world.spawn((Hp(3), Gold(3), Link(ChildOf, own), Link(Likes(0), own))).id(),
        own.id()
    );
}

#[test]
fn a_game_survives_random_partial_restores_and_a_whole_one_is_still_exact() {
    let (mut game, mut rng) = (Game::new(9), fastrand::Rng::with_seed(9));
    (0..5).for_each(|frame| game.run_frame(frame));
    let before = Snapshot::take(&mut game.world, [&mut game.schedule]).unwrap();
    let (expected, old) = (game.describe(), Vec::from_iter(game.world.entities().join()));
    for frame in 0..30 {
        game.run_frame(frame);
        let some = old.iter().copied().filter(|_| rng.u8(..8) == 0);
        let selection = Selection::default()
            .entities(some.flat_map(|it| [it, game.world.entities().entity(it.id())]));
        before.restore_part(&mut game.world, &selection.clone().skip_lost_links()).unwrap();
        let (entities, links) = (game.world.entities(), game.world.links::<ChildOf>());
        assert!(entities.join().filter_map(|it| links.target(it)).all(|it| entities.is_alive(it)));
    }
    before.restore_part(&mut game.world, &Selection::default()).unwrap();
    assert!(game.world.entities().join().eq(old));
    before.restore(&mut game.world, [&mut game.schedule]).unwrap();
    assert_eq!(game.describe(), expected);
}

#[test]
fn entities_beyond_a_word_that_nobody_has_used_come_back() {
    // A large kind claims several words at once, and the next kind's word lies beyond them.
    for count in (1000..5000).step_by(250) {
        let mut world = World::new();
        let _first = Snapshot::take(&mut world, []).unwrap();
        world.spawn_batch((0..count).map(Hp));
        let last = world.spawn(Gold(7));
        let before = Snapshot::take(&mut world, []).unwrap();
        world.delete_entity(last).unwrap();
        before.restore_part(&mut world, &Selection::default()).unwrap();
        assert_eq!(values(&world, last), (None, Some(7)), "after {count}");
    }
}

#[derive(Clone)]
struct Needs;

impl Relation for Needs {
    const MANY_TARGETS: bool = true;
    const ACYCLIC: bool = true;
}

#[test]
fn links_come_back_into_a_deep_graph_without_a_search_for_each() {
    // With those searches, this would take hundreds of millions of steps.
    let mut world = World::new();
    let all = world.spawn_batch((0..20_000).map(Hp));
    for next in all.windows(3).rev() {
        next[1..].iter().for_each(|&target| _ = world.link(next[0], Needs, target).unwrap());
    }
    let before = Snapshot::take(&mut world, []).unwrap();
    all.windows(3).for_each(|next| _ = world.links_mut::<Needs>().unlink(next[0], next[2]));

    before.restore_part(&mut world, &Selection::default().relation::<Needs>()).unwrap();
    let links = world.links::<Needs>();
    assert!(all.windows(3).all(|next| links.targets(next[0]).eq([next[1], next[2]])));
}

#[test]
fn a_link_does_not_come_back_if_it_would_close_a_cycle() {
    let mut world = World::new();
    let [hen, egg] = [(); 2].map(|()| world.spawn(()));
    world.link(hen, Needs, egg).unwrap();
    let before = Snapshot::take(&mut world, []).unwrap();
    world.links_mut::<Needs>().unlink(hen, egg);
    world.link(egg, Needs, hen).unwrap();
    let targets = |world: &World| [hen, egg].map(|it| world.links::<Needs>().target(it));

    before
        .restore_part(&mut world, &Selection::default().skip_lost_links().entities([hen]))
        .unwrap();
    assert_eq!(targets(&world), [None, Some(hen)]);
    before.restore_part(&mut world, &Selection::default()).unwrap();
    assert_eq!(targets(&world), [Some(egg), None]);
}

#[test]
fn a_revived_index_never_hands_out_a_generation_twice() {
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(1));
    let (mut known, mut kept) = (vec![world.spawn(())], Vec::new());
    for _ in 0..600 {
        let some = known[rng.usize(..known.len())];
        match rng.u8(..6) {
            0 => kept.push((Snapshot::take(&mut world, []).unwrap(), known.len())),
            1 | 2 => world.delete_all(),
            3 if !kept.is_empty() => {
                let (snapshot, _) = &kept[rng.usize(..kept.len())];
                _ = snapshot.restore_part(&mut world, &Selection::default().entities([some]));
            }
            // What came after the snapshot has then never been.
            4 if !kept.is_empty() && rng.bool() => {
                let (snapshot, count) = &kept[kept.len() - 1];
                snapshot.restore(&mut world, []).unwrap();
                known.truncate(*count);
            }
            _ => {
                let new = if rng.bool() { world.spawn(()) } else { world.create_entity().build() };
                assert!(!known.contains(&new), "{new:?} came twice");
                known.push(new);
            }
        }
    }
}
