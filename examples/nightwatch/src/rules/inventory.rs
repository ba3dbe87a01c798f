//! Loot: dropping it, picking it up and using it.

use std::f32::consts::TAU;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::{Inputs, Owner, Sender, To, owner_only, replicated};
use turnstile_scene::Streamed;

use super::{
    controls::Controls,
    damage::{Explosive, Health, Lifetime},
    guns::{Gun, MAX_LEVEL},
    heroes::Hero,
    looks::{Effect, Look},
    night::is_running,
    physics::{Body, Pose, Velocity, placed},
};

/// How many medkits a hero can carry, and how many bombs.
pub const POCKETS: u8 = 4;
const MAGNET_RANGE: f32 = 4.0;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder
        .on_setup(|world| world.observe(drop_loot))
        .add(Stage::Update, (collect, upgrade_guns, use_items).in_order().run_if(is_running))
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    Ember,
    Medkit,
    Bomb,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated, owner_only))]
pub struct Inventory {
    pub embers: u16,
    pub medkits: u8,
    pub bombs: u8,
}

impl Default for Inventory {
    fn default() -> Self {
        Self { embers: 0, medkits: 1, bombs: 2 }
    }
}

impl Inventory {
    /// The same with one more of an item, if there is room.
    pub fn with(mut self, item: Item) -> Option<Self> {
        match item {
            Item::Ember => self.embers = self.embers.saturating_add(1),
            Item::Medkit if self.medkits < POCKETS => self.medkits += 1,
            Item::Bomb if self.bombs < POCKETS => self.bombs += 1,
            _ => return None,
        }
        Some(self)
    }
}

/// The embers that take a gun from this level to the next.
pub fn upgrade_cost(level: u8) -> u16 {
    12 + 16 * u16::from(level)
}

/// What an entity leaves behind: some embers, and by chance a medkit or a bomb.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Loot {
    pub embers: u8,
    pub item_chance: f64,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Pickup(pub Item);

fn drop_loot(
    it: BeforeDelete<Loot>,
    (loot, poses): (ReadStorage<Loot>, ReadStorage<Pose>),
    mut random: Write<Random>,
    mut commands: Commands,
) {
    let (Some(loot), Some(pose)) = (loot.get(it.entity()), poses.get(it.entity())) else { return };
    let mut items = vec![Item::Ember; loot.embers.into()];
    if random.chance(loot.item_chance) {
        items.extend(random.choose(&[Item::Medkit, Item::Bomb]));
    }
    for item in items {
        let scatter = Vec2::from_angle(random.range(0.0..TAU)) * random.range(1.0..6.0);
        let fades = (item == Item::Ember).then_some(Lifetime(1800));
        let motion = (placed(pose.at, 0.0), Velocity::of(scatter), Streamed);
        commands.spawn((Pickup(item), Look::Pickup(item), motion, fades));
    }
}

/// Draws each pickup to the nearest hero who has room for it.
fn collect(
    (entities, pickups): (Entities, ReadStorage<Pickup>),
    (heroes, poses): (ReadStorage<Hero>, ReadStorage<Pose>),
    mut velocities: WriteStorage<Velocity>,
    mut inventories: WriteStorage<Inventory>,
    mut effects: Sender<Effect>,
    mut commands: Commands,
) {
    for (entity, &Pickup(item), pose, velocity) in
        (&entities, &pickups, &poses, &mut velocities).join()
    {
        let takers = (&heroes, &poses, &mut inventories).join().filter(|it| it.0.is_up());
        let nearest = takers
            .filter_map(|(_, hero, has)| Some((hero.at - pose.at, has.with(item)?, has)))
            .min_by(|one, other| one.0.length().total_cmp(&other.0.length()));
        match nearest {
            Some((way, filled, inventory)) if way.length() < 0.7 => {
                *inventory = filled;
                effects.send(To::All, Effect::Collected(pose.at, item));
                commands.delete(entity);
            }
            Some((way, ..)) if way.length() < MAGNET_RANGE => {
                velocity.linear = velocity.linear.lerp(way.normalize() * 14.0, 0.15);
            }
            _ => velocity.linear = velocity.linear.move_towards(Vec2::ZERO, 0.3),
        }
    }
}

fn upgrade_guns(
    poses: ReadStorage<Pose>,
    mut inventories: WriteStorage<Inventory>,
    mut guns: WriteStorage<Gun>,
    mut effects: Sender<Effect>,
) {
    for (pose, inventory, gun) in (&poses, &mut inventories, &mut guns).join() {
        if gun.level < MAX_LEVEL && inventory.embers >= upgrade_cost(gun.level) {
            inventory.embers -= upgrade_cost(gun.level);
            gun.level += 1;
            effects.send(To::All, Effect::Upgraded(pose.at));
        }
    }
}

fn use_items(
    inputs: Read<Inputs<Controls>>,
    (owners, poses): (ReadStorage<Owner>, ReadStorage<Pose>),
    mut inventories: WriteStorage<Inventory>,
    mut healths: WriteStorage<Health>,
    mut effects: Sender<Effect>,
    mut commands: Commands,
) {
    for (owner, pose, inventory, health) in (&owners, &poses, &mut inventories, &mut healths).join()
    {
        let Some(controls) = inputs.get(owner.0).filter(|_| !health.is_spent()) else { continue };
        match controls.uses {
            Some(Item::Medkit) if inventory.medkits > 0 && health.lost > 0 => {
                inventory.medkits -= 1;
                health.lost = health.lost.saturating_sub(50);
                effects.send(To::All, Effect::Healed(pose.at));
            }
            Some(Item::Bomb) if inventory.bombs > 0 => {
                inventory.bombs -= 1;
                let aim = controls.aim_direction();
                let motion = (placed(pose.at + aim * 0.8, 0.0), Velocity::of(aim * 26.0));
                commands.spawn((
                    Look::Bomb,
                    Explosive,
                    Lifetime(40),
                    Body::Ball { radius: 0.28 },
                    motion,
                ));
            }
            _ => {}
        }
    }
}
