//! Change detection, as systems see it.

use turnstile_ecs::{ChangeReader, prelude::*, schedule::Systems};

use crate::support::{A, Hp};

/// The indices that were added, changed and removed in the latest run of `watch`.
#[derive(Default)]
struct Seen([Vec<u32>; 3]);

fn watch(added: Added<Hp>, changed: Changed<Hp>, removed: Removed<Hp>, mut seen: Write<Seen>) {
    let removed = removed.iter().map(Entity::id).collect();
    seen.0 = [added.mask().join().collect(), changed.mask().join().collect(), removed];
}

struct Game {
    world: World,
    schedule: Schedule,
    all: Vec<Entity>,
}

impl Game {
    /// A world of `count` entities, which the systems have seen.
    fn new(count: u32, systems: Systems) -> Self {
        let mut world = World::new();
        let all = world.spawn_batch((0..count).map(Hp));
        let schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
        let everything = Vec::from_iter(all.iter().map(|entity| entity.id()));
        let mut game = Self { world, schedule, all };
        assert_eq!(game.frame(), [everything.clone(), everything, vec![]]);
        game
    }

    fn frame(&mut self) -> [Vec<u32>; 3] {
        self.schedule.run(&mut self.world).unwrap();
        std::mem::take(&mut self.world.fetch_mut::<Seen>().0)
    }
}

const NOTHING: [Vec<u32>; 3] = [const { Vec::new() }; 3];

#[test]
fn walking_a_thousand_and_writing_three_marks_three() {
    fn hurt(mut hp: turnstile_ecs::Mut<&mut Hp>) {
        if [3, 64, 959].contains(&hp.0) {
            hp.0 += 0;
        }
    }

    let walks: &[fn(&mut WriteStorage<Hp>)] = &[
        |hp| hp.join().for_each(hurt),
        |hp| hp.join().collect::<Vec<_>>().into_iter().for_each(hurt),
        |hp| hp.lend_join().for_each(hurt),
        |hp| (&mut hp.restrict_mut()).join().for_each(|mut hp| hurt(hp.get_mut())),
        |hp| (hp.mask().clone(), hp.maybe()).join().for_each(|(_, hp)| hurt(hp.unwrap())),
        #[cfg(feature = "parallel")]
        |hp| hp.par_join().for_each(hurt),
    ];
    let mut game = Game::new(1000, watch.into_systems());
    for walk in walks {
        walk(&mut game.world.write_storage());
        assert_eq!(game.frame(), [vec![], vec![3, 64, 959], vec![]]);
        assert_eq!(game.frame(), NOTHING);
    }
}

#[test]
fn a_system_sees_writes_and_spawns_whether_it_runs_before_or_after_them() {
    fn act(mut hp: WriteStorage<Hp>, mut frame: Local<u32>, mut commands: Commands) {
        *frame += 1;
        if *frame == 2 {
            (&mut hp).join().next().unwrap().0 = 9;
            commands.spawn(Hp(0));
        }
    }

    let news = [vec![5], vec![0, 5], vec![]];
    let mut game = Game::new(5, (workload("act", act), watch).chain());
    assert_eq!([game.frame(), game.frame()], [news.clone(), NOTHING]);
    let mut game = Game::new(5, (watch, act).chain());
    assert_eq!([game.frame(), game.frame(), game.frame()], [NOTHING, news, NOTHING]);
}

#[test]
fn a_system_misses_nothing_while_it_is_skipped() {
    // The second reader keeps the log moving.
    let eager = |_: Changed<Hp>, _: Removed<Hp>| ();
    let mut game =
        Game::new(200, (watch.run_if(|paused: Read<bool>| !*paused), eager).into_systems());
    game.world.insert(true);
    for index in 0..50 {
        game.world.write_storage::<Hp>().get_mut(game.all[index]).unwrap().0 = 0;
        game.world.remove_bundle::<Hp>(game.all[100 + index]).unwrap();
        assert_eq!(game.frame(), NOTHING);
    }
    game.world.spawn(Hp(0));
    game.world.insert(false);
    let changed = (0..50).chain([200]).collect();
    assert_eq!(game.frame(), [vec![200], changed, (100..150).collect()]);
}

#[test]
fn a_system_does_not_see_its_own_writes_again() {
    fn double(changed: Changed<Hp>, mut hp: WriteStorage<Hp>) {
        (&changed, &mut hp).join().for_each(|((), mut hp)| hp.0 *= 2);
    }

    let mut game = Game::new(3, (double, watch).chain());
    assert_eq!(game.frame(), NOTHING);
    assert!(game.world.read_storage::<Hp>().join().map(|hp| hp.0).eq([0, 2, 4]));
}

#[test]
fn removed_joins_the_living_and_lists_the_deleted_too() {
    let (mut world, mut reader) = (World::new(), ChangeReader::<Hp>::default());
    let all = world.spawn_batch((0..4).map(|n| (Hp(n), A(n))));
    reader.read(&world.read_storage());
    world.delete_entity(all[2]).unwrap();
    world.remove_bundle::<Hp>(all[0]).unwrap();
    world.write_storage::<Hp>().disable(all[3]);
    let heir = world.spawn((Hp(9), A(9)));
    assert_eq!(heir.id(), all[2].id());

    let (changes, a) = (reader.read(&world.read_storage()), world.read_storage::<A>());
    assert!(changes.removed.iter().eq([all[2], all[0], all[3]]));
    assert!((&changes.removed, &a).join().map(|((), a)| a.0).eq([0, 3]));
    assert!((&changes.added, &a).join().map(|((), a)| a.0).eq([9]));
    #[cfg(feature = "parallel")]
    assert_eq!((&changes.changed, &a).par_join().map(|((), a)| a.0).sum::<u32>(), 9);
}

#[test]
fn a_reader_that_meets_another_world_starts_afresh() {
    let mut reader = ChangeReader::<Hp>::default();
    for count in [100, 3] {
        let mut world = World::new();
        world.spawn_batch((0..count).map(Hp));
        let mut added = || reader.read(&world.read_storage()).added.join().count();
        assert_eq!([added(), added()], [count as usize, 0]);
    }
}
