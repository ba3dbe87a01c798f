//! Any split of the same fixed steps into frames gives the same game.

use turnstile_ecs::{SameFrameReader, prelude::*};

use crate::{STEP, builder, schedule, support::*, take};

struct Hit(Entity, u32);
struct Died(Entity);

fn breed(mut step: Local<u32>, deaths: EventReader<Died>, mut commands: Commands) {
    *step += 1;
    for n in 0..(*step % 7) * (*step % 5) + deaths.iter().count() as u32 / 4 {
        let child = commands.spawn((Hp(3 + n % 4), B(n))).id();
        commands.send_event(Hit(child, n % 2));
    }
}

fn stray(entities: Entities, changed: Changed<Hp>, lazy: Read<LazyUpdate>) {
    for _ in 0..changed.join().count() % 3 {
        lazy.insert(entities.create(), Hp(2));
    }
}

fn strike(entities: Entities, hp: ReadStorage<Hp>, mut hits: EventWriter<Hit>) {
    hits.extend((&entities, &hp).join().map(|(entity, _)| Hit(entity, 1 + entity.id() % 2)));
}

fn suffer(hits: SameFrameReader<Hit>, mut hp: WriteStorage<Hp>, mut deaths: EventWriter<Died>) {
    for &Hit(entity, damage) in &hits {
        if let Some(mut hp) = hp.get_mut(entity).filter(|hp| hp.0 > 0) {
            hp.0 = hp.0.saturating_sub(damage);
            deaths.extend((hp.0 == 0).then_some(Died(entity)));
        }
    }
}

fn bury(deaths: EventReader<Died>, mut commands: Commands) {
    deaths.iter().for_each(|died| commands.delete(died.0));
}

fn chronicle(added: Added<Hp>, gone: Removed<Hp>, all: Entities, mut log: Write<Vec<Entity>>) {
    log.extend((&all, &added).join().map(|(entity, ())| entity).chain(gone.iter()));
}

fn play(builder: ScheduleBuilder, mut quarter_steps: impl FnMut() -> u32) -> Vec<Entity> {
    let fight = (stray, strike, suffer, chronicle).chain();
    let mut game = builder.add(Stage::Fixed, (fight, breed, bury)).build().unwrap();
    let (mut world, mut left) = (World::new(), 4 * 240);
    while left > 0 {
        let quarters = quarter_steps().min(left);
        game.run_for(&mut world, STEP * quarters / 4).unwrap();
        left -= quarters;
    }
    take(&mut world)
}

#[test]
fn a_game_is_the_same_at_any_frame_rate() {
    let expected = play(builder(), || 4);
    assert!(expected.len() > 2000);
    for quarters in [1, 8, 16, 32] {
        assert!(play(builder(), || quarters) == expected, "{quarters} quarters of a step");
    }
    for (seed, _threads) in [1, 2, 8].into_iter().enumerate() {
        let (mut rng, builder) = (fastrand::Rng::with_seed(seed as u64), builder());
        #[cfg(feature = "parallel")]
        let builder = builder.with_pool(pool(_threads));
        assert!(play(builder, || rng.u32(..=32)) == expected, "seed {seed}");
    }
}

#[test]
fn senders_are_ordered_by_step_and_then_by_place() {
    let send = |place| {
        move |mut step: Local<u32>, mut events: EventWriter<u32>| {
            events.send(2 * *step + place);
            *step += 1;
        }
    };
    let note = |events: EventReader<u32>, mut seen: Write<Vec<u32>>| seen.extend(&events);
    for steps in [1, 2, 4, 8] {
        let (mut game, mut world) = (schedule(Stage::Fixed, (send(0), send(1))), World::new());
        let mut reader = schedule(Stage::Update, note);
        reader.setup(&mut world);
        (0..240 / steps).for_each(|_| game.run_for(&mut world, STEP * steps).unwrap());
        reader.run(&mut world).unwrap();
        assert!(take::<u32>(&mut world).into_iter().eq(0..480));
    }
}
