//! The checksum follows what a world holds, and nothing else.

use turnstile_ecs::prelude::*;

use crate::game::{Fate, Game, Gold, Hp, Likes, Name, Portal, Sprite};

/// Its handles are the same at any size of word.
fn small_world() -> (World, [Entity; 3]) {
    let mut world = World::new();
    world.insert(Fate(1));
    world.declare_resource::<Fate>(|it| it.saved("fate"));
    world.declare_relation::<Likes>(|it| it.saved("likes"));
    let all @ [a, b, c] = [(); 3].map(|()| world.create_entity().build());
    world.insert_bundle(a, (Hp(1), Name("a".into()), Link(Likes(2), b))).unwrap();
    world.insert_bundle(b, (Hp(2), Link(ChildOf, a))).unwrap();
    world.insert_bundle(c, (Portal(a), Link(ChildOf, a))).unwrap();
    (world, all)
}

#[test]
fn it_is_this_number_everywhere() {
    assert_eq!(small_world().0.checksum(), 4_504_618_153_682_909_865);
}

#[test]
fn each_difference_counts() {
    let changes: [fn(&mut World, [Entity; 3]); 9] = [
        |_, _| (),
        |world, [a, ..]| world.write_storage::<Hp>().get_mut(a).unwrap().0 = 5,
        |world, [a, b, _]| {
            [(a, 2), (b, 1)]
                .into_iter()
                .for_each(|(it, hp)| world.insert_bundle(it, Hp(hp)).unwrap())
        },
        |world, [a, ..]| assert!(world.write_storage::<Hp>().disable(a)),
        |world, [.., c]| world.set_dormant(c, true).unwrap(),
        |world, [a, b, c]| assert!(world.links_mut::<ChildOf>().move_before(c, Some(b), a)),
        |world, [a, b, _]| world.links_mut::<Likes>().get_mut(a, b).unwrap().0 = 9,
        |world, _| world.insert(Fate(2)),
        |world, _| _ = world.entities().create(),
    ];
    let mut sums = changes.map(|change| {
        let [(mut kept_up, all), (mut fresh, _)] = [(); 2].map(|()| small_world());
        kept_up.checksum();
        [&mut kept_up, &mut fresh].into_iter().for_each(|world| change(world, all));
        assert_eq!(kept_up.checksum(), fresh.checksum());
        fresh.checksum()
    });
    sums.sort_unstable();
    assert!(sums.is_sorted_by(|a, b| a < b));
}

#[test]
fn history_empty_storages_and_what_is_outside_do_not_count() {
    let (mut world, [a, b, c]) = small_world();
    let before = world.checksum();
    world.register::<Gold>();
    world.insert_bundle(a, Sprite).unwrap();
    let passer_by = world.spawn((Hp(1), Link(Likes(0), c)));
    world.links_mut::<Likes>().unlink(a, b);
    world.link(b, Likes(0), passer_by).unwrap();
    world.link(a, Likes(2), b).unwrap();
    world.delete_entity(passer_by).unwrap();
    assert_eq!(world.checksum(), before);
}

#[test]
fn kept_up_through_frames_and_restores_it_is_that_of_a_fresh_count() {
    let fresh = |frames| {
        let mut game = Game::new(4);
        (0..frames).for_each(|frame| game.run_frame(frame));
        game.world.checksum()
    };
    let (mut game, mut kept) = (Game::new(4), Vec::new());
    for frame in 0..24 {
        game.run_frame(frame);
        kept.push((
            Snapshot::take(&mut game.world, [&mut game.schedule]).unwrap(),
            game.world.checksum(),
        ));
    }
    assert_eq!([kept[7].1, kept[23].1], [fresh(8), fresh(24)]);
    fastrand::Rng::with_seed(4).shuffle(&mut kept);
    for (snapshot, checksum) in kept {
        snapshot.restore(&mut game.world, [&mut game.schedule]).unwrap();
        assert_eq!(game.world.checksum(), checksum);
    }
}
