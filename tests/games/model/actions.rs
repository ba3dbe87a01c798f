//! What can be done to the game, whichever way it is done.

use fastrand::Rng;
use turnstile_ecs::Entity;

use super::reference::{Model, Thing};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bond {
    Child,
    Like,
    Guard,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Spawn(Thing, Option<Entity>),
    SetGold(Entity, u32),
    TakeGold(Entity),
    SwitchGold(Entity, bool),
    Restyle(Entity, u32, u8),
    /// Points two portals at each other.
    Connect(Entity, Entity),
    Link(Bond, Entity, Entity, u32),
    Unlink(Bond, Entity, Entity),
    Delete(Entity),
    SetDormant(Entity, bool),
    Instantiate(Entity, Option<u32>),
    Enter(u8),
    Shout(Entity),
}

impl Action {
    pub fn random(rng: &mut Rng, model: &Model) -> Self {
        let (number, small) = (rng.u32(..40), rng.u8(..3));
        let bond = [Bond::Child, Bond::Child, Bond::Like, Bond::Guard][rng.usize(..4)];
        let mut handle = || match rng.u8(..12) {
            0 if !model.dead.is_empty() => rng.choice(&model.dead).copied(),
            _ => rng.choice(model.things.keys()).copied(),
        };
        let (Some(e), Some(other)) = (handle(), handle()) else {
            return Self::Spawn(Thing::default(), None);
        };
        match rng.u8(..30) {
            0..6 => {
                let thing = Thing {
                    gold: rng.bool().then_some(number),
                    offset: rng.bool().then_some(number % 7),
                    skin: rng.bool().then_some(small),
                    portal: rng.bool().then_some(other),
                    level: (rng.u8(..5) == 0).then_some(small),
                    ..Thing::default()
                };
                // The child of a dead parent would be gone before the model could learn its handle.
                Self::Spawn(thing, (rng.bool() && model.things.contains_key(&e)).then_some(e))
            }
            6..10 => Self::SetGold(e, number),
            10 => Self::TakeGold(e),
            11 => Self::SwitchGold(e, small == 0),
            12..14 => Self::Restyle(e, number % 7, small),
            14 => Self::Connect(e, other),
            15..20 => Self::Link(bond, e, other, number),
            20 => match rng.choice(&model.links) {
                Some(link) => Self::Unlink(link.bond, link.source, link.target),
                None => Self::Unlink(bond, e, other),
            },
            21..23 => Self::SetDormant(e, small == 0),
            23..25 if model.things.len() < 60 => Self::Instantiate(e, rng.bool().then_some(number)),
            25 => Self::Enter(small),
            26 => Self::Shout(e),
            _ => Self::Delete(e),
        }
    }
}
