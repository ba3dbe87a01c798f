//! The kinds of monster, which a file describes.

use std::path::Path;

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use super::{
    damage::Health,
    looks::Look,
    monsters::Monster,
    physics::{Body, MAX_RADIUS},
};
use crate::Outcome;

/// When and how often a template is copied.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved, left_out_of_clones)]
pub struct Spawning {
    pub from_threat: f32,
    pub weight: u8,
    pub pack: u8,
}

/// The templates. They are dormant entities, so no join sees them.
#[derive(Resource, Clone, Default, Portable)]
#[turnstile(saved)]
pub struct Bestiary(Vec<Entity>);

impl Bestiary {
    pub fn load(world: &mut World, file: &Path) -> Outcome<Self> {
        let templates = Load::merge(world).from_file(file)?.handles;
        for &(key, template) in &templates {
            if let Some(fault) = fault_of(world, template) {
                let key = format!("{}v{}", key.id(), key.generation().id());
                return Err(format!("in {}, the enemy {key} {fault}", file.display()).into());
            }
            world.set_dormant(template, true)?;
        }
        Ok(Self(templates.into_iter().map(|(_, template)| template).collect()))
    }

    /// One of the kinds that this threat allows, by their weights, and how many of it come together.
    pub fn choose(
        &self,
        threat: f32,
        spawnings: &ReadStorage<Spawning>,
        random: &mut Random,
    ) -> Option<(Entity, u8)> {
        let mut lots = Vec::new();
        for &template in &self.0 {
            if let Some(it) = spawnings.get_dormant(template).filter(|it| it.from_threat <= threat)
            {
                lots.extend((0..it.weight).map(|_| (template, it.pack)));
            }
        }
        random.choose(&lots).copied()
    }
}

/// The load has checked each value's type. This checks what only the game knows.
fn fault_of(world: &World, template: Entity) -> Option<&'static str> {
    if world.component::<Monster>(template).is_none() {
        Some("needs a `Monster`")
    } else if world.component::<Look>(template).is_none() {
        Some("needs a `Look`")
    } else if world.component::<Health>(template).is_none_or(|it| it.is_spent()) {
        Some("needs a `Health` above 0")
    } else if !world
        .component::<Body>(template)
        .is_some_and(|it| (0.1..=MAX_RADIUS).contains(&it.radius()))
    {
        Some("needs a `Body` with a radius from 0.1 to 3")
    } else if world.component::<Spawning>(template).is_none_or(|it| it.pack == 0) {
        Some("needs a `Spawning` with a `pack` of 1 or more")
    } else {
        None
    }
}
