//! Where rocks come from, and how they break.

use turnstile_ecs::prelude::*;

use crate::{components::*, score::RockBroken, vector::Vector};

const ROCKS: usize = 94_000;
const SPARKS_PER_ROCK: usize = 5;

fn adrift(random: &mut Random) -> Body {
    Body::new(Vector::anywhere(random), Vector::within(1.0, random))
}

pub fn scatter_rocks(mut random: Write<Random>, mut commands: Commands) {
    for _ in 0..ROCKS {
        let rock = Rock { splits_left: random.range(0..=Rock::LARGEST.splits_left) };
        commands.spawn((adrift(&mut random), rock));
    }
}

pub fn split_rocks(
    entities: Entities,
    struck: ReadStorage<Struck>,
    rocks: ReadStorage<Rock>,
    positions: ReadStorage<Position>,
    mut random: Write<Random>,
    mut broken: EventWriter<RockBroken>,
    mut commands: Commands,
) {
    for (entity, _, rock, position) in (&entities, &struck, &rocks, &positions).join() {
        commands.delete(entity);
        broken.send(RockBroken { splits_left: rock.splits_left });
        if let Some(splits_left) = rock.splits_left.checked_sub(1) {
            let apart = Vector::within(1.5, &mut random);
            for velocity in [apart, apart * -1.0] {
                commands.spawn((Body::new(position.0, velocity), Rock { splits_left }));
            }
        }
        for _ in 0..SPARKS_PER_ROCK {
            let lifetime = Lifetime(random.range(15..30));
            commands.spawn((
                Body::new(position.0, Vector::within(2.5, &mut random)),
                Spark,
                lifetime,
            ));
        }
    }
}

pub fn replenish_rocks(
    rocks: ReadStorage<Rock>,
    mut random: Write<Random>,
    mut commands: Commands,
) {
    for _ in rocks.count()..ROCKS {
        commands.spawn((adrift(&mut random), Rock::LARGEST));
    }
}
