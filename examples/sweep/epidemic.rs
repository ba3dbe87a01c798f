//! One run: people wander through a town, and the sick infect those whom they meet.

use std::{error::Error, time::Duration};

use turnstile_ecs::prelude::*;

pub const PEOPLE: usize = 500;
const FIRST_CASES: usize = 5;
const TOWN_WIDTH: i32 = 32;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
struct Place(i32, i32);

#[derive(Component)]
struct Susceptible;

#[derive(Component)]
struct Sick(Timer);

/// The chance that one meeting passes the disease on.
struct Contagiousness(f64);

pub struct Outcome {
    pub contagiousness: f64,
    pub infected: usize,
    pub days: u64,
}

fn fall_sick(random: &mut Random) -> Sick {
    Sick(Timer::once(DAY * random.range(6..=12)))
}

fn populate(mut random: Write<Random>, mut commands: Commands) {
    for number in 0..PEOPLE {
        let place = Place(random.range(0..TOWN_WIDTH), random.range(0..TOWN_WIDTH));
        if number < FIRST_CASES {
            commands.spawn((place, fall_sick(&mut random)));
        } else {
            commands.spawn((place, Susceptible));
        }
    }
}

fn wander(mut places: WriteStorage<Place>, mut random: Write<Random>) {
    let mut step = |from: i32| (from + random.range(-2..=2)).rem_euclid(TOWN_WIDTH);
    (&mut places).join().for_each(|place| *place = Place(step(place.0), step(place.1)));
}

fn infect(
    entities: Entities,
    (places, sick, susceptible): (ReadStorage<Place>, ReadStorage<Sick>, ReadStorage<Susceptible>),
    contagiousness: ReadExpect<Contagiousness>,
    mut random: Write<Random>,
    mut commands: Commands,
) {
    let by_place = places.index::<Place>();
    for (person, place, _) in (&entities, &places, &susceptible).join() {
        if (by_place.get(place), &sick).join().any(|_| random.chance(contagiousness.0)) {
            commands.remove::<Susceptible>(person);
            commands.insert(person, fall_sick(&mut random));
        }
    }
}

fn recover(
    time: Read<Time>,
    entities: Entities,
    mut sick: WriteStorage<Sick>,
    mut commands: Commands,
) {
    for (person, illness) in (&entities, &mut sick).join() {
        if illness.0.tick(time.delta()) {
            commands.remove::<Sick>(person);
        }
    }
}

/// Runs a frame for each day, until nobody is sick.
pub fn run(contagiousness: f64, random: Random) -> Result<Outcome, Box<dyn Error + Send + Sync>> {
    let mut schedule = Schedule::builder()
        .add(Stage::Startup, populate)
        .add(Stage::Update, (wander, infect, recover).in_order())
        .build()?;
    let mut world = World::new();
    world.insert(Contagiousness(contagiousness));
    world.insert(random);
    loop {
        schedule.run_for(&mut world, DAY)?;
        if world.read_storage::<Sick>().is_empty() {
            let infected = PEOPLE - world.read_storage::<Susceptible>().count();
            return Ok(Outcome { contagiousness, infected, days: world.fetch::<Time>().frame() });
        }
    }
}
