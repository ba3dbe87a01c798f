//! A seeded game that uses every feature, and folds all that its systems see into one number.

use std::{fmt::Debug, time::Duration};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{OnDelete, PointsAt, SameFrameReader, SharedStorage, prelude::*};

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[storage(WatchedStorage)]
#[turnstile(saved)]
pub struct Hp(pub u32);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[turnstile(saved, requires(Height))]
#[storage(DenseVecStorage)]
pub struct Lift(pub u32);

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[storage(VecStorage)]
#[turnstile(saved)]
pub struct Height(pub u32);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[turnstile(saved)]
#[storage(DenseVecStorage)]
pub struct Poison(pub u32);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Name(pub String);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[storage(SharedStorage)]
#[turnstile(saved)]
pub struct Team(pub u8);

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[storage(NullStorage)]
#[turnstile(saved)]
pub struct Frozen;

#[derive(Component, Clone, Debug, Portable)]
#[storage(HashMapStorage)]
#[turnstile(saved)]
pub struct Portal(pub Entity);

impl PointsAt for Portal {
    fn target(&self) -> Option<Entity> {
        Some(self.0)
    }
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[storage(PagedStorage)]
#[turnstile(saved)]
pub struct Gold(pub u64);

#[derive(Component, Clone)]
#[turnstile(outside_simulation)]
pub struct Sprite;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Likes(pub u32);

impl Relation for Likes {
    const MANY_TARGETS: bool = true;
    const ON_DELETE: OnDelete = OnDelete::Unlink;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Weather {
    Calm,
    Storm,
}

#[derive(Clone, Debug, Portable)]
pub struct Hurt(pub Entity, pub u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tick(pub u64);

pub struct Poke(u32);

/// Both the source of chance and the record of what was seen, so any difference spreads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fate(pub u64);

impl Fate {
    fn note(&mut self, seen: impl Debug) {
        let fold = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.0 = format!("{seen:?}").bytes().fold(self.0, fold);
    }

    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (self.0 >> 33) as usize % end
    }

    fn one_of(&mut self, all: &[Entity]) -> Option<Entity> {
        all.get(self.below(all.len().max(1))).copied()
    }
}

/// Dormant entities, which no join finds.
#[derive(Clone, Debug, Default, Portable)]
pub struct Sleepers(pub Vec<Entity>);

#[derive(Clone, Debug, Default, Portable)]
pub struct Memory(pub Vec<Entity>);

fn populate(mut commands: Commands) {
    (0..90).for_each(|n| _ = commands.spawn((Hp(20 + n), Lift(n), Sprite)));
}

fn breed(mut fate: Write<Fate>, entities: Entities, mut runs: Local<u32>, mut commands: Commands) {
    *runs += 1;
    let all: Vec<_> = entities.join().collect();
    for _ in 0..[0, 2, 5, 70][fate.below(if all.len() < 150 { 4 } else { 2 })] {
        let (n, parent) = (fate.below(40) as u32 + *runs % 3, fate.one_of(&all));
        let child = parent.map(|parent| Link(ChildOf, parent));
        let born = match fate.below(5) {
            0 => commands.spawn((Hp(n), Lift(n), child)).id(),
            1 => commands.spawn((Lift(n), Poison(1), Name(format!("n{n}")), Sprite)).id(),
            2 => commands
                .spawn((Team(n as u8 % 3), Gold(n.into()), DeleteOnExit(Weather::Storm)))
                .id(),
            3 => entities.create(),
            _ => {
                parent.map_or_else(|| entities.create(), |it| commands.instantiate(it, Frozen).id())
            }
        };
        fate.note(born);
    }
}

/// It follows a creator, so its handles come from a stock.
fn mint(mut fate: Write<Fate>, mut memory: Local<Memory>, mut commands: Commands) {
    for _ in 0..fate.below(4) {
        memory.0.push(commands.spawn((Gold(1), Hp(3))).id());
    }
    fate.note(&memory.0);
    let forgotten = memory.0.len().saturating_sub(3);
    memory.0.drain(..forgotten);
}

fn meddle(
    mut fate: Write<Fate>,
    entities: Entities,
    mut sleepers: Write<Sleepers>,
    mut commands: Commands,
) {
    let all: Vec<_> = entities.join().collect();
    for _ in 0..all.len() / 12 {
        let (Some(one), Some(other)) = (fate.one_of(&all), fate.one_of(&all)) else { return };
        match fate.below(14) {
            0..4 => commands.delete(one),
            4 => commands.insert(one, (Poison(2), Lift(1))),
            5 => commands.remove::<Poison>(one),
            6 => commands.link(one, Likes(fate.below(9) as u32), other),
            7 => commands.link(one, ChildOf, other),
            8 => [(one, other), (other, one)]
                .into_iter()
                .for_each(|(a, b)| commands.insert(a, Portal(b))),
            9 => commands.bubble::<ChildOf>(one, Poke(3)),
            10 => commands.insert(one, (Team(7), Hp(9))),
            11 => {
                sleepers.0.push(one);
                commands.set_dormant(one, true);
            }
            _ => sleepers
                .0
                .pop()
                .into_iter()
                .for_each(|sleeper| commands.set_dormant(sleeper, false)),
        }
    }
    if fate.below(6) == 0 {
        commands.set_state([Weather::Calm, Weather::Storm][fate.below(2)].clone());
    }
}

fn toggle(
    mut fate: Write<Fate>,
    entities: Entities,
    mut hp: WriteStorage<Hp>,
    mut likes: WriteLinks<Likes>,
) {
    let all: Vec<_> = entities.join().collect();
    for _ in 0..4 {
        let Some(one) = fate.one_of(&all) else { return };
        _ = hp.disable(one) || hp.enable(one);
        let liked: Vec<_> = likes.targets(one).collect();
        let lost = fate.one_of(&liked).and_then(|target| likes.unlink(one, target));
        fate.note(lost.map(|likes| likes.0));
    }
}

fn sicken(mut sick: Group<(Lift, Poison)>, mut fate: Write<Fate>, mut hurts: EventWriter<Hurt>) {
    for (entity, (lift, poison)) in sick.iter_mut_with_entities() {
        lift.0 += poison.0;
        fate.note(entity);
        hurts.send(Hurt(entity, poison.0));
    }
}

fn suffer(hurts: EventReader<Hurt>, mut hp: WriteStorage<Hp>) {
    for &Hurt(entity, amount) in &hurts {
        if let Some(mut hp) = hp.get_mut(entity) {
            hp.0 = hp.0.saturating_sub(amount);
        }
    }
}

fn witness(hurts: SameFrameReader<Hurt>, ticks: EventReader<Tick>, mut fate: Write<Fate>) {
    fate.note((Vec::from_iter(hurts.iter()), Vec::from_iter(ticks.iter().map(|tick| tick.0))));
}

fn tick(hurts: EventReader<Hurt>, mut ticks: EventWriter<Tick>, mut fate: Write<Fate>) {
    fate.note(hurts.iter().count());
    ticks.send(Tick(fate.0 % 100));
}

fn watch(added: Added<Hp>, changed: Changed<Hp>, removed: Removed<Hp>, mut fate: Write<Fate>) {
    fate.note((&added, &changed, &removed, Vec::from_iter(removed.iter())));
}

fn stack(mut heights: Propagate<Lift, Height>) {
    heights.run(|parent, lift| Height(parent.map_or(0, |parent| parent.0) + lift.0));
}

fn look_up(
    hp: ReadStorage<Hp>,
    teams: ReadStorage<Team>,
    portals: ReadStorage<Portal>,
    mut fate: Write<Fate>,
) {
    fate.note(Vec::from_iter(hp.sorted_index::<Hp>().range(..Hp(9)).iter()));
    fate.note(Vec::from_iter(teams.by_value().map(|(team, all)| (team, all.len()))));
    fate.note(portals.pairs().matched());
}

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
}

impl Game {
    pub fn new(seed: u64) -> Self {
        let mut world = World::new();
        world.insert(Fate(seed));
        world.declare_resource::<Fate>(|it| it.saved("fate"));
        world.declare_resource::<Sleepers>(|it| it.saved("sleepers"));
        world.declare_event::<Hurt>(|it| it.saved("hurt"));
        world.declare_event::<Tick>(|it| it.saved("tick"));
        world.declare_local::<Memory>(|it| it.saved("memory"));
        world.declare_relation::<Likes>(|it| it.saved("likes"));
        world.declare_resource::<State<Weather>>(|it| it.saved("weather"));
        world.declare::<DeleteOnExit<Weather>>(|it| it.saved("scope"));
        world.observe(|on: OnInsert<Poison>, mut calls: Local<u64>, mut fate: Write<Fate>| {
            *calls += 1;
            fate.note((on, *calls));
        });
        world.observe(|_: OnRemove<Name>, name: Old<Name>, mut fate: Write<Fate>| fate.note(name));
        world.observe(|poke: On<Poke>, mut hurts: EventWriter<Hurt>| {
            hurts.send(Hurt(poke.entity(), poke.0))
        });
        world.on_enter(Weather::Storm, |mut storms: Local<u32>, mut fate: Write<Fate>| {
            *storms += 1;
            fate.note(*storms);
        });
        let lagging = watch.label("lagging").run_if(in_state(Weather::Storm));
        let systems =
            (watch, breed, mint, meddle, toggle, suffer, sicken, witness, stack, look_up, lagging);
        let schedule = Schedule::builder()
            .with_state(Weather::Calm)
            .with_fixed_step(Duration::from_millis(10))
            .add(Stage::Startup, populate)
            .add(Stage::Fixed, tick)
            .add(Stage::Update, systems.chain());
        Self { world, schedule: schedule.build().unwrap() }
    }

    /// Some frames have no fixed step, and some have two.
    pub fn elapsed(frame: usize) -> Duration {
        Duration::from_millis([3, 16, 4, 9][frame % 4])
    }

    pub fn run_frame(&mut self, frame: usize) {
        self.schedule.run_for(&mut self.world, Self::elapsed(frame)).unwrap();
    }

    #[track_caller]
    pub fn assert_is(&mut self, expected: &[String], context: impl Debug) {
        for (line, (found, expected)) in self.describe().iter().zip(expected).enumerate() {
            let same = found.bytes().zip(expected.bytes()).take_while(|(a, b)| a == b).count();
            let [found, expected] =
                [found, expected].map(|it| &it[same.saturating_sub(80)..it.len().min(same + 80)]);
            assert_eq!(found, expected, "{context:?}, line {line}");
        }
    }

    /// All that the simulation holds, a line for each type.
    pub fn describe(&mut self) -> Vec<String> {
        fn column<T: Component + Debug>(world: &mut World) -> String {
            world.run(|entities: Entities, all: ReadStorage<T>, sleepers: Read<Sleepers>| {
                let asleep = Vec::from_iter(sleepers.0.iter().map(|&it| all.get_dormant(it)));
                let disabled = Vec::from_iter((&entities, all.disabled()).join());
                format!("{:?}", (Vec::from_iter((&entities, &all).join()), disabled, asleep))
            })
        }
        fn links<R: Relation + Debug>(world: &mut World) -> String {
            world.run(|entities: Entities, links: ReadLinks<R>| {
                let both = |it| {
                    [links.targets(it), links.sources(it)]
                        .map(|all| Vec::from_iter(all.with_data()))
                };
                format!("{:?}", Vec::from_iter(entities.join().map(both)))
            })
        }
        let rest = |world: &mut World| {
            let state = world.try_fetch::<State<Weather>>().map(|state| (*state).clone());
            let entities = Vec::from_iter(world.entities().join());
            format!("{:?}", (state, &*world.fetch::<Fate>(), entities))
        };
        let parts: [fn(&mut World) -> String; 13] = [
            column::<Hp>,
            column::<Lift>,
            column::<Height>,
            column::<Poison>,
            column::<Name>,
            column::<Team>,
            column::<Frozen>,
            column::<Portal>,
            column::<Gold>,
            column::<DeleteOnExit<Weather>>,
            links::<ChildOf>,
            links::<Likes>,
            rest,
        ];
        parts.map(|part| part(&mut self.world)).into()
    }
}

/// The description before the first frame, and after each.
pub fn uninterrupted(seed: u64, frames: usize) -> Vec<Vec<String>> {
    let mut game = Game::new(seed);
    let mut all = vec![game.describe()];
    for frame in 0..frames {
        game.run_frame(frame);
        all.push(game.describe());
    }
    all
}
