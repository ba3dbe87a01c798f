//! Shepherds walk along a road, shear the sheep that they pass, and carry the bales until dawn.
//!
//! No rule depends on the order of handles, which differs between runs that unload cells at other frames.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{IndexKey, prelude::*};
use turnstile_gpu::{Mirrored, mirrored};
use turnstile_net::{
    ClientId, Inputs, Interpolate, Outbox, Owner, SeenByAll, SpawnKey, To, input, interpolated,
    reliable, replicated,
};
use turnstile_scene::{
    Bounds, Cell, Driver, DriverBuilder, Hits, Observer, PersistentId, SpatialIndex, Streamed,
};

pub const CELL: i32 = 16;
pub const ROAD: i32 = 12 * CELL;
pub const LAST_FRAME: u32 = 240;
pub const BRANDS: u32 = 4;
const SHEEP_IN_A_CELL: u64 = 4;

/// Along the road, from the parent.
#[derive(Component, Mirrored, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[storage(WatchedStorage)]
#[turnstile(saved, with(replicated, interpolated))]
pub struct Place(#[gpu] pub i32);

impl Interpolate for Place {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        Self(self.0 + ((next.0 - self.0) as f32 * share) as i32)
    }
}

#[derive(Component, Mirrored, Portable, Clone, Copy, Debug, PartialEq)]
#[turnstile(saved, with(replicated))]
pub struct Sheep {
    #[gpu]
    pub keeper: Option<Entity>,
    #[gpu]
    pub pace: i32,
    #[gpu]
    pub shearings: u32,
    #[gpu(once)]
    pub brand: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Brand(pub u32);

impl IndexKey<Sheep> for Brand {
    fn of(sheep: &Sheep) -> Self {
        Self(sheep.brand)
    }
}

#[derive(Component, Mirrored, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
#[storage(DenseVecStorage)]
pub struct Wool(#[gpu] pub u32);

/// For so many more frames.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
#[storage(DenseVecStorage)]
pub struct Grazing(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[storage(HashMapStorage)]
#[turnstile(saved, with(replicated))]
pub enum Kind {
    Shepherd,
    Dog { runs_for: u32 },
    Bell,
    Bale,
    Wolf,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Time {
    Day,
    Night,
    Over,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub frames: u32,
    pub grown: u32,
    pub taken: u32,
    pub eaten: u32,
    pub carried: u32,
    pub dogs_home: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Steer {
    pub way: i32,
    pub whistles: bool,
}

/// Aimed at a bell, by this shepherd.
struct Shear(Entity);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shorn(pub PersistentId);

pub fn box_at(x: f32) -> Bounds {
    Bounds::around([x, 0.5, 0.5], [0.25; 3])
}

fn at(x: i32) -> (Place, Bounds) {
    (Place(x), box_at(x as f32))
}

/// A world with the types and the observer that server and clients share.
pub fn new_world() -> World {
    let mut world = World::new();
    world.register::<Place>();
    world.register::<Sheep>();
    world.register::<Wool>();
    world.register::<Grazing>();
    world.register::<Kind>();
    world.declare::<Bounds>(mirrored);
    world.declare::<PersistentId>(replicated);
    world.declare::<DeleteOnExit<Time>>(|it| it.saved("DeleteOnExit"));
    world.declare_relation::<ChildOf>(replicated);
    world.declare_resource::<State<Time>>(|it| replicated(it.saved("Time")));
    world.declare_resource::<Tally>(|it| replicated(it.saved("Tally")));
    world.declare_event::<Shorn>(|it| reliable(it.saved("Shorn")));
    world.declare_event::<Steer>(|it| input(it.stable_name("Steer")));
    world.observe(give_a_box);
    world
}

pub fn set_up_server(world: &mut World) {
    world.register::<SeenByAll>();
    world.register::<SpawnKey>();
    world.observe(shear);
    world.observe(weigh);
    world.on_enter(Time::Night, loose_the_wolf);
    world.on_exit(Time::Night, drop_bales);
}

pub fn spawn_shepherd(world: &mut World, client: ClientId) -> Entity {
    let (place, sight) = (at(4 + 90 * client.0 as i32), Observer::new(10.0, 28.0, 2.0));
    world.spawn((Kind::Shepherd, PersistentId(client.0), place, sight, Owner(client), SeenByAll))
}

pub fn generate(world: &mut World, Cell([cell, ..]): Cell) {
    if !(0..ROAD).contains(&(cell * CELL)) {
        return;
    }
    for nth in 0..SHEEP_IN_A_CELL {
        let (id, x) = (100 * (1 + cell as u64) + 10 * nth, cell * CELL + 4 * nth as i32);
        let pace = if nth % 2 == 0 { 1 } else { -1 };
        let sheep = Sheep { keeper: None, pace, shearings: 0, brand: nth as u32 % BRANDS };
        let clapper = Children([PersistentId(id + 2)]);
        let bell = (Kind::Bell, PersistentId(id + 1), Place(1), at(x + 1).1, clapper);
        world.spawn((sheep, Wool(2), PersistentId(id), at(x), Streamed, Children([bell])));
    }
}

pub fn server_phases() -> DriverBuilder {
    let rules = (
        keep_time,
        count_dogs,
        walk,
        wander.run_if(in_state(Time::Day)),
        feed.run_if(in_state(Time::Day)),
        graze,
        hunt,
    );
    let reach = reach_out.run_if(in_state(Time::Day));
    Driver::builder()
        .simulate_a(|it| it.with_state(Time::Day).add(Stage::Update, rules.chain()))
        .simulate_a(|it| it.add(Stage::First, reach))
        .simulate_b(|it| it.add(Stage::Update, fit_boxes))
        .harvest(announce)
}

pub fn predicted_schedule() -> Schedule {
    Schedule::builder().add(Stage::Update, walk).build().unwrap()
}

pub fn client_phases() -> DriverBuilder {
    Driver::builder().simulate_b(|it| it.add(Stage::Update, fit_boxes))
}

fn give_a_box(placed: OnInsert<Place>, mut boxes: WriteStorage<Bounds>) {
    if !boxes.contains(placed.entity()) {
        // The entity may have gone again.
        _ = boxes.insert(placed.entity(), box_at(0.0));
    }
}

fn fit_boxes(mut boxes: Propagate<Place, Bounds>) {
    boxes.run(|parent, place| box_at(parent.map_or(0.0, |it| it.centre().x) + place.0 as f32));
}

fn keep_time(mut tally: Write<Tally>, mut commands: Commands) {
    tally.frames = LAST_FRAME.min(tally.frames + 1);
    commands.set_state(match tally.frames {
        LAST_FRAME => Time::Over,
        frame if frame % 40 < 30 => Time::Day,
        _ => Time::Night,
    });
}

/// Server and clients both run it.
fn walk(
    (entities, inputs): (Entities, Read<Inputs<Steer>>),
    time: Option<Read<State<Time>>>,
    (owners, mut kinds): (ReadStorage<Owner>, WriteStorage<Kind>),
    mut places: WriteStorage<Place>,
    mut commands: Commands,
) {
    let speed = time.map_or(0, |time| match time.get() {
        Time::Day => 2,
        Time::Night => 1,
        Time::Over => 0,
    });
    for (entity, &owner, kind, mut place) in (&entities, &owners, &mut kinds, &mut places).join() {
        match (kind, inputs.get(owner.0)) {
            (Kind::Dog { runs_for: 0 }, _) => commands.delete(entity),
            (Kind::Dog { runs_for }, _) => (*runs_for, place.0) = (*runs_for - 1, place.0 + 1),
            (_, Some(steer)) if speed > 0 => {
                place.0 = (place.0 + speed * steer.way).clamp(0, ROAD);
                if steer.whistles {
                    let id = PersistentId(10_000 + 10 * u64::from(inputs.tick()) + owner.0.0);
                    let dog = Kind::Dog { runs_for: 12 };
                    commands.spawn((dog, id, *place, owner, SpawnKey(inputs.tick())));
                }
            }
            _ => {}
        }
    }
}

fn count_dogs(kinds: ReadStorage<Kind>, mut tally: Write<Tally>) {
    tally.dogs_home += kinds.join().filter(|&&it| it == Kind::Dog { runs_for: 0 }).count() as u32;
}

fn wander(
    mut steps: Local<u32>,
    mut sheep: WriteStorage<Sheep>,
    mut places: WriteStorage<Place>,
    grazing: ReadStorage<Grazing>,
) {
    *steps += 1;
    for (sheep, mut place, ()) in (&mut sheep, &mut places, !&grazing).join() {
        if steps.is_multiple_of(17) || !(0..ROAD).contains(&(place.0 + sheep.pace)) {
            sheep.pace = -sheep.pace;
        } else if steps.is_multiple_of(2) {
            place.0 += sheep.pace;
        }
    }
}

fn feed(sheep: ReadStorage<Sheep>, tally: Read<Tally>, mut commands: Commands) {
    if tally.frames.is_multiple_of(3) {
        let brand = Brand(tally.frames / 3 % BRANDS);
        for hungry in sheep.index::<Brand>().get(&brand).iter() {
            commands.insert(hungry, Grazing(3));
        }
    }
}

fn graze(mut flock: Group<(Wool, Grazing)>, mut tally: Write<Tally>, mut commands: Commands) {
    for (sheep, (wool, grazing)) in flock.iter_mut_with_entities() {
        (wool.0, grazing.0, tally.grown) = (wool.0 + 1, grazing.0 - 1, tally.grown + 1);
        if grazing.0 == 0 {
            commands.remove::<Grazing>(sheep);
        }
    }
}

fn reach_out(
    (entities, links): (Entities, ReadLinks<ChildOf>),
    (kinds, boxes): (ReadStorage<Kind>, ReadStorage<Bounds>),
    mut commands: Commands,
) {
    let (index, mut hits) = (SpatialIndex::of(&boxes), Hits::default());
    for (shepherd, _, area) in
        (&entities, &kinds, &boxes).join().filter(|it| *it.1 == Kind::Shepherd)
    {
        index.in_sphere(area.centre(), 3.0, &mut hits);
        for (_, found, kind) in (hits.mask(), &entities, &kinds).join() {
            if *kind == Kind::Bell {
                commands.bubble::<ChildOf>(found, Shear(shepherd));
            } else if *kind == Kind::Bale && links.target(found).is_none() {
                commands.insert(found, (Place(-1), Link(ChildOf, shepherd)));
            }
        }
    }
}

fn shear(
    shearing: On<Shear>,
    (ids, places): (ReadStorage<PersistentId>, ReadStorage<Place>),
    (mut flock, mut wool): (WriteStorage<Sheep>, WriteStorage<Wool>),
    mut commands: Commands,
) {
    let entity = shearing.entity();
    let (Some(&sheep), Some(Wool(3..))) = (flock.get(entity), wool.get(entity)) else { return };
    let (id, x) = (*ids.get(entity).unwrap(), places.get(entity).unwrap().0);
    let (shearings, brand) = (sheep.shearings + 1, (sheep.brand + 1) % BRANDS);
    flock.insert(entity, Sheep { keeper: Some(shearing.0), shearings, brand, ..sheep }).unwrap();
    wool.remove(entity);
    commands.insert(entity, Wool(0));
    commands.spawn((Kind::Bale, PersistentId(1000 * id.0 + u64::from(shearings)), at(x), Streamed));
    commands.send_event(Shorn(id));
}

fn weigh(_: OnRemove<Wool>, wool: Old<Wool>, mut tally: Write<Tally>) {
    tally.taken += wool.0;
}

fn loose_the_wolf(
    (kinds, places): (ReadStorage<Kind>, ReadStorage<Place>),
    mut commands: Commands,
) {
    let (_, prey) = (&kinds, &places).join().find(|it| *it.0 == Kind::Shepherd).unwrap();
    let eyes = Children([1, 2].map(|nth| (PersistentId(50 + nth), Place(nth as i32))));
    commands.spawn((Kind::Wolf, PersistentId(50), *prey, DeleteOnExit(Time::Night), eyes));
}

fn hunt(
    (entities, ids): (Entities, ReadStorage<PersistentId>),
    (sheep, kinds): (ReadStorage<Sheep>, ReadStorage<Kind>),
    mut tally: Write<Tally>,
    mut commands: Commands,
) {
    let has_come = kinds.join().any(|&it| it == Kind::Wolf);
    let last = (&entities, &ids, &sheep).join().max_by_key(|it| it.1);
    if let Some((victim, ..)) = last.filter(|_| has_come && tally.frames % 10 == 5) {
        tally.eaten += 1;
        commands.delete(victim);
    }
}

fn drop_bales(
    (links, places): (ReadLinks<ChildOf>, ReadStorage<Place>),
    (entities, kinds): (Entities, ReadStorage<Kind>),
    mut tally: Write<Tally>,
    mut commands: Commands,
) {
    for (bale, _) in (&entities, &kinds).join().filter(|it| *it.1 == Kind::Bale) {
        let Some(shepherd) = links.target(bale) else { continue };
        tally.carried += 1;
        commands.unlink::<ChildOf>(bale, shepherd);
        commands.insert(bale, Place(places.get(shepherd).unwrap().0 - 6));
    }
}

fn announce(shearings: EventReader<Shorn>, mut outbox: Write<Outbox>) {
    for &shorn in &shearings {
        outbox.send(To::All, shorn);
    }
}
