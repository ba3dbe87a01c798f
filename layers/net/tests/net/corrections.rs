//! A correction changes only what was wrong.

use std::collections::BTreeSet;

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::{Name, *};

/// Neither replicated nor saved.
#[derive(Component, Clone, Debug, PartialEq)]
#[turnstile(rewound)]
struct Flight {
    from: f32,
    barrel: Entity,
}

#[derive(Component)]
#[turnstile(outside_simulation)]
struct Sprite;

/// How often an observer has been told that a shot came, and that one went.
#[derive(Resource, Default)]
#[turnstile(outside_simulation)]
struct Told([u32; 2]);

/// A hero has a `Purse`, and aims at its last shot. A shot has a fuse and two children, one of which has its own.
fn guns(world: &mut World) {
    world.run(
        |entities: Entities,
         inputs: Read<Inputs<Steer>>,
         (owners, purses, places): (ReadStorage<Owner>, ReadStorage<Purse>, ReadStorage<Place>),
         mut fuses: WriteStorage<Health>,
         mut commands: Commands| {
            for (hero, owner, purse, place) in (&entities, &owners, &purses, &places).join() {
                if inputs.get(owner.0).is_some_and(|it| it.fires) {
                    let shot =
                        commands.spawn((*owner, SpawnKey(inputs.tick()), Health(purse.0))).id();
                    let barrel =
                        commands.spawn((name(5), Link(ChildOf, shot), Children([name(6)]))).id();
                    commands.spawn((name(7), Link(ChildOf, shot)));
                    commands.insert(shot, Flight { from: place.0, barrel });
                    commands.insert(hero, Target(shot));
                }
            }
            for (shot, _, fuse) in (&entities, &owners, &mut fuses).join() {
                fuse.0 -= 1;
                if fuse.0 == 0 {
                    commands.delete(shot);
                }
            }
        },
    );
}

struct Game {
    net: Net,
    hero: Entity,
    step: fn(&mut World),
}

impl Game {
    fn new(step: fn(&mut World), fuse: u32) -> Self {
        let mut net = Net::new(1);
        net.players[0].set_link(conditions(0.0, 0.0, 4, 0));
        let world = &mut net.players[0].world;
        world.observe(|_: OnInsert<Health>, mut told: Write<Told>| told.0[0] += 1);
        world.observe(|_: OnRemove<Health>, mut told: Write<Told>| told.0[1] += 1);
        let hero = net.world.spawn((name(1), Owner(FIRST), Purse(fuse), Place(0.0)));
        let mut game = Self { net, hero, step };
        game.play(100, false);
        game
    }

    fn play(&mut self, ticks: u32, fires: bool) {
        let (step, steer) = (self.step, || Steer { push: 0, fires });
        for _ in 0..ticks {
            self.net.tick_with(step, |it| it.client.predict(&mut it.world, steer, step).unwrap());
        }
    }

    fn push_hero(&mut self) {
        self.net.world.component_mut::<Place>(self.hero).unwrap().0 += 1.0;
    }

    fn player(&self) -> &Player {
        &self.net.players[0]
    }

    fn handles(&self) -> Vec<Entity> {
        self.player().world.entities().join().collect()
    }

    fn told(&self) -> [u32; 2] {
        self.player().world.fetch::<Told>().0
    }
}

#[test]
fn a_predicted_tree_is_born_once_and_keeps_its_handles() {
    for is_pushed in [false, true] {
        let mut game = Game::new(guns, 60);
        game.push_hero();
        game.play(1, true);
        let (handles, Target(shot)) = (game.handles(), game.player().get(1).unwrap());
        set(
            &game.player().world,
            shot,
            Flight { from: 0.0, barrel: game.player().find(5).unwrap() },
        );
        game.net.players[0].world.insert_bundle(shot, Sprite).unwrap();
        for _ in 0..40 {
            if is_pushed {
                game.push_hero();
            }
            game.play(1, false);
            assert_eq!(
                (game.handles(), game.player().get(1)),
                (handles.clone(), Some(Target(shot)))
            );
        }
        let (player, [barrel, sight, stock]) =
            (game.player(), [5, 6, 7].map(|it| game.player().find(it).unwrap()));
        assert_eq!((handles.len(), player.replicas(), game.told()), (5, 5, [1, 0]));
        assert!(player.world.links::<ChildOf>().descendants(shot).eq([barrel, sight, stock]));
        assert!(player.world.read_storage::<Sprite>().contains(shot));
        // What only the client has is as the last replay spawned it.
        let flight = get::<Flight>(&player.world, shot).unwrap();
        assert!(flight.barrel == barrel && flight.from >= 1.0, "{flight:?}");
        assert!(is_pushed || player.client.corrections() == 1);
    }
}

#[test]
fn a_shot_that_is_over_before_the_server_tells_of_it_is_not_seen_again() {
    for is_pushed in [false, true] {
        let mut game = Game::new(guns, 4);
        let mut seen = BTreeSet::new();
        for tick in 0..60 {
            if is_pushed {
                game.push_hero();
            }
            game.play(1, tick == 0);
            assert_eq!(game.handles().len(), if tick < 4 { 5 } else { 1 }, "tick {tick}");
            seen.extend(game.handles());
        }
        assert_eq!((seen.len(), game.told()), (5, [1, 1]));
        assert!(is_pushed || game.player().client.corrections() == 0);
    }
}

#[test]
fn rapid_fire_with_nothing_unforeseen_needs_no_correction() {
    let mut game = Game::new(guns, 14);
    (0..120).for_each(|tick| game.play(1, tick % 3 == 0));
    game.play(40, false);
    assert_eq!(
        (game.player().client.corrections(), game.told(), game.handles().len()),
        (0, [40, 40], 1)
    );
}

/// Firing destroys a hero without `Cargo`, and picks up the coin named 9 unless the server guards that.
fn risks(world: &mut World) {
    world.run(
        |entities: Entities,
         inputs: Read<Inputs<Steer>>,
         (owners, names, cargo): (ReadStorage<Owner>, ReadStorage<Name>, ReadStorage<Cargo>),
         mut commands: Commands| {
            if inputs.get(FIRST).is_some_and(|it| it.fires) {
                let is_doomed =
                    |it: &(Entity, &Name, ())| owners.contains(it.0) || *it.1 == name(9);
                (&entities, &names, !&cargo)
                    .join()
                    .filter(is_doomed)
                    .for_each(|it| commands.delete(it.0));
            }
        },
    );
}

#[test]
fn a_wrongly_predicted_death_brings_back_the_whole_ship() {
    let mut game = Game::new(risks, 1);
    game.net.world.spawn((name(2), Link(ChildOf, game.hero), Children([name(3)])));
    game.play(20, false);
    let handles = game.handles();
    set(&game.net.world, game.hero, Cargo(vec![]));
    game.play(1, true);
    assert_eq!(game.handles(), []);
    game.play(5, false);
    let [ship, turret, barrel] = [1, 2, 3].map(|it| game.player().find(it).unwrap());
    assert!(game.player().world.links::<ChildOf>().descendants(ship).eq([turret, barrel]));
    assert_eq!(game.handles(), handles);
}

#[test]
fn a_predicted_pick_up_stands_until_the_server_has_had_its_say() {
    for is_refused in [false, true] {
        let mut game = Game::new(risks, 1);
        set(&game.net.world, game.hero, Cargo(vec![]));
        let coin = game.net.world.spawn(name(9));
        game.play(20, false);
        let replica = game.player().find(9);
        if is_refused {
            set(&game.net.world, coin, Cargo(vec![]));
        }
        let mut shown = Vec::new();
        for tick in 0..60 {
            game.play(1, tick == 0);
            shown.push(game.player().find(9));
        }
        shown.dedup();
        assert_eq!(shown, if is_refused { vec![None, replica] } else { vec![None] });
    }
}

#[test]
fn a_kill_stands_however_long_ago_the_victim_was_first_hurt() {
    fn poison(world: &mut World) {
        world.run(
            |entities: Entities,
             inputs: Read<Inputs<Steer>>,
             mut healths: WriteStorage<Health>,
             mut commands: Commands| {
                let Some(steer) = inputs.get(FIRST) else { return };
                for (victim, health) in (&entities, &mut healths).join() {
                    health.0 += steer.push as u32;
                    if steer.fires {
                        commands.delete(victim);
                    }
                }
            },
        );
    }

    for wait in [5, 20, 25] {
        let mut game = Game::new(poison, 1);
        game.net.world.spawn((name(9), Health(1)));
        game.play(20, false);
        for tick in 0..60 {
            let steer = || Steer { push: (tick == 0).into(), fires: tick == wait };
            game.net
                .tick_with(poison, |it| it.client.predict(&mut it.world, steer, poison).unwrap());
            assert_eq!(game.player().find(9).is_some(), tick < wait, "{wait}, {tick}");
        }
    }
}

/// Fires once on a slow link that loses the server's packets of some ticks. Returns each change of what the client has.
fn with_losses(
    mut game: Game,
    lost: &[u32],
    is_pushed: bool,
    look: impl Fn(&Game) -> Vec<Entity>,
) -> Vec<Vec<Entity>> {
    game.net.players[0].set_link(conditions(0.0, 0.0, 6, 0));
    game.play(60, false);
    let mut shown = Vec::new();
    for tick in 0..90 {
        game.net.players[0].down.conditions.loss = f32::from(lost.contains(&tick));
        if is_pushed && tick % 4 == 0 {
            game.push_hero();
        }
        game.play(1, tick == 0);
        shown.push(look(&game));
    }
    shown.dedup();
    shown
}

/// The server plays the shot's tick at about 9, and sends what was lost again at about 32.
const LOSSES: [&[u32]; 2] = [&[7, 8, 9, 10, 11], &[7, 8, 9, 10, 11, 29, 30, 31, 32, 33, 34]];

#[test]
fn a_predicted_pick_up_stands_though_the_servers_word_is_lost() {
    for (lost, is_pushed) in LOSSES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut game = Game::new(risks, 1);
        set(&game.net.world, game.hero, Cargo(vec![]));
        game.net.world.spawn(name(9));
        let shown = with_losses(game, lost, is_pushed, |it| Vec::from_iter(it.player().find(9)));
        assert_eq!(shown, [[]], "{lost:?}, {is_pushed}");
    }
}

#[test]
fn a_predicted_tree_is_seen_once_though_its_birth_or_its_end_is_lost() {
    let end: &[u32] = &[37, 38, 39, 40, 41];
    for (lost, fuse) in [(LOSSES[0], 70), (LOSSES[1], 70), (end, 30)] {
        for is_pushed in [false, true] {
            let shown = with_losses(Game::new(guns, fuse), lost, is_pushed, Game::handles);
            assert!(shown.iter().map(Vec::len).eq([5, 1]), "{lost:?}, {is_pushed}: {shown:?}");
        }
    }
}

#[test]
fn a_correction_of_one_component_marks_no_other_as_changed() {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    #[storage(WatchedStorage)]
    #[turnstile(saved, with(replicated))]
    struct Stamina(u32);

    let mut game = Game::new(guns, 1);
    let other = game.net.world.spawn((name(2), Owner(SECOND), Purse(0), Place(0.0), Stamina(0)));
    game.net.world.insert_bundle(game.hero, Stamina(5)).unwrap();
    game.play(60, false);
    let count = |changed: Changed<Stamina>, owners: ReadStorage<Owner>, mut told: Write<Told>| {
        told.0[0] += (&changed, &owners).join().count() as u32;
    };
    let mut hud = Schedule::builder().add(Stage::Update, count).build().unwrap();
    for tick in 0..40 {
        game.push_hero();
        set(&game.net.world, other, Stamina(tick));
        game.play(1, false);
        hud.run(&mut game.net.players[0].world).unwrap();
    }
    assert!(game.told()[0] == 1 && game.player().client.corrections() > 20, "{:?}", game.told());
}

#[test]
fn a_replay_restores_resources_and_locals_and_leaves_what_the_step_does_not_write() {
    #[derive(Resource, Clone, Default)]
    #[turnstile(rewound)]
    struct Cooldown(u32);

    #[derive(Resource, Clone, Default)]
    #[turnstile(rewound)]
    struct Volume(u32);

    fn count(
        inputs: Read<Inputs<Steer>>,
        mut cooldown: Write<Cooldown>,
        mut first: Local<u32>,
        mut runs: Local<u32>,
    ) {
        *first = if *runs == 0 { inputs.tick() } else { *first };
        (cooldown.0, *runs) = (cooldown.0 + 1, *runs + 1);
        assert_eq!([cooldown.0, *runs], [inputs.tick() - *first + 1; 2]);
    }

    let (mut net, mut schedule) =
        (Net::new(1), Schedule::builder().add(Stage::Update, count).build().unwrap());
    net.players[0].set_link(conditions(0.0, 0.0, 1, 0));
    let hero = net.world.spawn((Owner(FIRST), Health(0)));
    for tick in 0..60 {
        set(&net.world, hero, Health(tick));
        net.tick_with(
            |_| (),
            |it| {
                it.world.insert(Volume(tick));
                it.client.predict_with(&mut it.world, |_| Steer::default(), &mut schedule).unwrap();
                assert_eq!(it.world.fetch::<Volume>().0, tick);
            },
        );
    }
    assert!(net.players[0].client.corrections() > 40);
}

#[test]
fn a_ball_that_nobody_owns_is_predicted_by_everybody() {
    fn kick(world: &mut World) {
        world.run(
            |inputs: Read<Inputs<Steer>>,
             balls: ReadStorage<Predicted>,
             mut places: WriteStorage<Place>| {
                let kicks: f32 = inputs.iter().map(|it| f32::from(it.1.push)).sum();
                (&balls, &mut places).join().for_each(|(_, mut place)| place.0 += kicks);
            },
        );
    }

    let mut net = Net::new(2);
    net.players.iter_mut().for_each(|it| it.set_link(conditions(0.0, 0.0, 4, 0)));
    net.world.spawn((name(1), Place(0.0), Predicted));
    for tick in 0..130 {
        net.tick_with(kick, |it| {
            let push = if tick == 100 && it.id == FIRST { 5 } else { 0 };
            it.client.predict(&mut it.world, || Steer { push, fires: false }, kick).unwrap();
        });
        assert_eq!(net.players[0].get::<Place>(1).is_some_and(|it| it.0 == 5.0), tick >= 100);
    }
    assert_eq!(net.players[1].get(1), Some(Place(5.0)));
    assert_eq!([0, 1].map(|it| net.players[it].client.corrections()), [0, 1]);
}

#[test]
fn a_spawn_without_a_key_is_not_doubled_by_replays() {
    fn sparks(world: &mut World) {
        world.run(|inputs: Read<Inputs<Steer>>, mut commands: Commands| {
            if inputs.get(FIRST).is_some_and(|it| it.fires) {
                commands.spawn((Health(1), Owner(FIRST)));
                commands.spawn(Sprite);
            }
        });
    }

    let mut game = Game::new(sparks, 1);
    for tick in 0..40 {
        game.push_hero();
        game.play(1, tick == 0);
        assert_eq!(game.handles().len(), 3, "tick {tick}");
    }
    assert_eq!(game.player().replicas(), 2);
}
