//! A small game with a planted bug. Three heroes hold a camp against goblins, and one of them keeps
//! losing health with no enemy near. The README hunts the bug down, so do not mend it.
//!
//! The inspector can give any field any value, so no system here trusts one.

use turnstile_ecs::prelude::*;

/// The arena reaches this far from the camp, on both axes.
const REACH: f32 = 100.0;
const MELEE: f32 = 6.0;

macro_rules! saved {
    ($derive:ident: $($item:item)*) => {$(
        #[derive($derive, Clone, Portable)]
        #[turnstile(saved)]
        $item
    )*};
}

saved! { Component:
    pub struct Position { pub x: f32, pub y: f32 }
    pub struct Velocity { pub x: f32, pub y: f32 }
    pub struct Health { pub now: u32, pub most: u32 }
    pub struct Hero { class: Class, kills: u32, target: Option<Entity> }
    pub struct Goblin;
    pub struct Weapon { damage: u32 }
    pub struct Shield { blocks: u32 }
    pub struct Torch { fuel: u32 }
    pub struct Poisoned { frames: u32 }
}

#[derive(Clone, Portable)]
enum Class {
    Knight,
    Ranger,
    Healer,
}

/// It has no serde, so the inspector lists it by name.
#[derive(Component)]
#[turnstile(outside_simulation)]
struct Footsteps;

saved! { Relation:
    struct Guards { distance: f32 }
}

saved! { Event:
    struct Slain { goblin: Entity, by: Entity }
}

saved! { Resource:
    #[derive(Default)]
    struct Score { slain: u32, gold: u32 }
    /// The game's input, which the main loop sets before each frame.
    #[derive(Default)]
    pub struct Wind { pub x: f32 }
}

#[derive(States, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[turnstile(saved)]
enum Sky {
    Day,
    Night,
}

impl Position {
    fn is_near(&self, other: &Self) -> bool {
        (self.x - other.x).abs() < MELEE && (self.y - other.y).abs() < MELEE
    }
}

fn goblin(random: &mut Random) -> (Goblin, Position, Velocity, Health) {
    let [x, y] = [REACH; 2].map(|most| random.range(-most..most));
    let velocity = Velocity { x: random.range(-9.0..9.0), y: random.range(-9.0..9.0) };
    (Goblin, Position { x, y }, velocity, Health { now: 20, most: 20 })
}

/// With `entities` of them, but never fewer than the heroes and their gear.
pub fn new_game(entities: usize) -> (World, Schedule) {
    let (mut world, mut random) = (World::new(), Random::new(7));
    let hero = |name, class, x, y, most| {
        let hero = Hero { class, kills: 0, target: None };
        (Name::new(name), hero, Position { x, y }, Health { now: most, most }, Footsteps)
    };
    // Ada keeps watch on a tower, beyond the goblins' reach.
    let ada = world.spawn(hero("Ada", Class::Knight, 0.0, REACH + 20.0, 300));
    let bran = world.spawn(hero("Bran", Class::Ranger, -20.0, 0.0, 120));
    let cleo = world
        .spawn((hero("Cleo", Class::Healer, 20.0, 0.0, 90), Link(Guards { distance: 40.0 }, bran)));
    for (name, damage, owner) in [("Sword", 9, ada), ("Bow", 7, bran), ("Staff", 4, cleo)] {
        world.spawn((Name::new(name), Weapon { damage }, Link(ChildOf, owner)));
    }
    world.spawn((Name::new("Torch"), Torch { fuel: 100 }, Link(ChildOf, ada)));
    world.insert_bundle(bran, Shield { blocks: 2 }).expect("Bran is alive");
    world.write_storage::<Shield>().disable(bran);
    let goblins = (1..=entities.saturating_sub(7))
        .map(|nth| (Name::new(format!("Goblin {nth}")), goblin(&mut random)));
    world.spawn_batch(goblins);
    world.insert(random);
    world.insert(Wind::default());
    world.observe(reward);

    let schedule = Schedule::builder()
        .with_state(Sky::Day)
        .add(Stage::First, turn_sky)
        .add(
            Stage::Update,
            (wander, aim, strike, bite, poison, regenerate, burn_torches).in_order(),
        )
        .add(Stage::Last, (bury, count_slain))
        .build();
    (world, schedule.expect("the systems are in order"))
}

fn turn_sky(time: Read<Time>, mut commands: Commands) {
    commands.set_state(if time.frame() % 1200 < 600 { Sky::Day } else { Sky::Night });
}

fn wander(
    time: Read<Time>,
    wind: Read<Wind>,
    mut positions: WriteStorage<Position>,
    velocities: ReadStorage<Velocity>,
) {
    let wrap = |at: f32| if at.abs() > REACH { -REACH.copysign(at) } else { at };
    (&mut positions, &velocities).join().for_each(|(position, velocity)| {
        position.x = wrap(position.x + (velocity.x + wind.x) * time.delta_secs());
        position.y = wrap(position.y + velocity.y * time.delta_secs());
    });
}

fn aim(
    entities: Entities,
    mut heroes: WriteStorage<Hero>,
    positions: ReadStorage<Position>,
    goblins: ReadStorage<Goblin>,
) {
    for (hero, own) in (&mut heroes, &positions).join() {
        let mut enemies = (&entities, &positions, &goblins).join();
        hero.target = enemies.find(|(_, at, _)| at.is_near(own)).map(|(goblin, ..)| goblin);
    }
}

fn strike(
    time: Read<Time>,
    entities: Entities,
    heroes: ReadStorage<Hero>,
    (gear, weapons): (ReadLinks<ChildOf>, ReadStorage<Weapon>),
    mut healths: WriteStorage<Health>,
    mut slain: EventWriter<Slain>,
) {
    for (by, hero) in (&entities, &heroes).join().filter(|_| time.frame().is_multiple_of(15)) {
        let damage = gear.sources(by).filter_map(|it| weapons.get(it)).map(|it| it.damage).max();
        let Some((goblin, health)) = hero.target.and_then(|it| Some((it, healths.get_mut(it)?)))
        else {
            continue;
        };
        health.now = health.now.saturating_sub(damage.unwrap_or(1));
        if health.now == 0 {
            slain.send(Slain { goblin, by });
        }
    }
}

fn bite(
    time: Read<Time>,
    entities: Entities,
    (heroes, shields): (ReadStorage<Hero>, ReadStorage<Shield>),
    mut healths: WriteStorage<Health>,
    mut commands: Commands,
) {
    for (bitten, hero, health, shield) in (&entities, &heroes, &mut healths, shields.maybe()).join()
    {
        if hero.target.is_some() && time.frame().is_multiple_of(40) {
            health.now =
                health.now.saturating_sub(3_u32.saturating_sub(shield.map_or(0, |it| it.blocks)));
            commands.insert(bitten, Poisoned { frames: 30 });
        }
    }
}

fn poison(
    entities: Entities,
    mut poisoned: WriteStorage<Poisoned>,
    mut healths: WriteStorage<Health>,
    mut commands: Commands,
) {
    for (victim, poisoned, health) in (&entities, &mut poisoned, &mut healths).join() {
        poisoned.frames = poisoned.frames.saturating_sub(1);
        if poisoned.frames == 0 {
            health.now = health.now.saturating_sub(1);
            commands.remove::<Poisoned>(victim);
        }
    }
}

fn regenerate(time: Read<Time>, heroes: ReadStorage<Hero>, mut healths: WriteStorage<Health>) {
    for (_, health) in (&heroes, &mut healths).join().filter(|_| time.frame().is_multiple_of(10)) {
        health.now = health.now.saturating_add(1).min(health.most);
    }
}

fn burn_torches(
    time: Read<Time>,
    entities: Entities,
    torches: ReadStorage<Torch>,
    gear: ReadLinks<ChildOf>,
    mut commands: Commands,
) {
    for (torch, _) in (&entities, &torches).join().filter(|_| time.frame().is_multiple_of(30)) {
        commands.modify(torch, |torch: &mut Torch| {
            torch.fuel = torch.fuel.checked_sub(1).unwrap_or(100)
        });
        // The bug: the flame is meant for the holder's enemies.
        if let Some(holder) = gear.target(torch) {
            commands
                .modify(holder, |health: &mut Health| health.now = health.now.saturating_sub(5));
        }
    }
}

fn bury(
    entities: Entities,
    (goblins, healths): (ReadStorage<Goblin>, ReadStorage<Health>),
    mut random: Write<Random>,
    mut commands: Commands,
) {
    for (dead, ..) in (&entities, &goblins, &healths).join().filter(|(.., health)| health.now == 0)
    {
        commands.delete(dead);
        commands.spawn((Name::new("Goblin recruit"), goblin(&mut random)));
    }
}

fn count_slain(slain: EventReader<Slain>, mut heroes: WriteStorage<Hero>, mut score: Write<Score>) {
    for Slain { by, .. } in slain.iter() {
        score.slain = score.slain.saturating_add(1);
        heroes.get_mut(*by).into_iter().for_each(|hero| hero.kills = hero.kills.saturating_add(1));
    }
}

fn reward(_: OnRemove<Goblin>, mut score: Write<Score>) {
    score.gold = score.gold.saturating_add(5);
}
