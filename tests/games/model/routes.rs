//! Each action by each API that has it.

use fastrand::Rng;
use turnstile_ecs::prelude::*;

use super::{
    actions::{Action, Bond},
    game::{Gold, Offset, Portal, Shout},
    reference::Thing,
};
use crate::{
    dormancy::Skin,
    relations::{Guards, Likes},
};

#[derive(Clone, Copy, Debug)]
pub enum Route {
    World,
    Commands,
    Guards,
    Lazy,
}

impl Route {
    pub fn random(rng: &mut Rng) -> Self {
        [Self::World, Self::Commands, Self::Guards, Self::Lazy][rng.usize(..4)]
    }

    pub fn is_deferred(self) -> bool {
        matches!(self, Self::Commands | Self::Lazy)
    }

    pub fn take(self, action: Action, world: &mut World) {
        match self {
            Self::World => by_world(action, world),
            Self::Commands => world.insert(Some(action)),
            Self::Guards => by_guards(action, world),
            Self::Lazy => lazily(action, world),
        }
    }
}

fn bundle(thing: Thing, parent: Option<Entity>) -> impl Bundle + Send {
    let Thing { gold, offset, skin, portal, level, .. } = thing;
    let scope = (level.map(DeleteOnExit), parent.map(|parent| Link(ChildOf, parent)));
    (gold.map(Gold), offset.map(Offset), skin.map(Skin), portal.map(Portal), scope)
}

/// Without the gold, whose hook may panic.
fn build(builder: impl Builder, thing: Thing) -> Entity {
    let builder = builder.maybe_with(thing.offset.map(Offset)).maybe_with(thing.skin.map(Skin));
    builder.maybe_with(thing.portal.map(Portal)).maybe_with(thing.level.map(DeleteOnExit)).build()
}

fn by_world(action: Action, world: &mut World) {
    match action {
        Action::Spawn(thing, parent) => _ = world.spawn(bundle(thing, parent)),
        Action::SetGold(e, gold) => _ = world.insert_bundle(e, Gold(gold)),
        Action::TakeGold(e) => _ = world.remove_bundle::<Gold>(e),
        Action::SwitchGold(e, true) => _ = world.write_storage::<Gold>().enable(e),
        Action::SwitchGold(e, false) => _ = world.write_storage::<Gold>().disable(e),
        Action::Restyle(e, offset, skin) => {
            _ = world.insert_bundle(e, (Offset(offset), Skin(skin)))
        }
        Action::Connect(a, b) => {
            _ = [(a, b), (b, a)].map(|(e, to)| world.insert_bundle(e, Portal(to)))
        }
        Action::Link(Bond::Child, a, b, _) => _ = world.link(a, ChildOf, b),
        Action::Link(Bond::Like, a, b, data) => _ = world.link(a, Likes(data), b),
        Action::Link(Bond::Guard, a, b, data) => _ = world.links_mut().link(a, Guards(data), b),
        Action::Unlink(Bond::Child, a, b) => _ = world.links_mut::<ChildOf>().unlink(a, b),
        Action::Unlink(Bond::Like, a, b) => _ = world.links_mut::<Likes>().unlink(a, b),
        Action::Unlink(Bond::Guard, a, b) => _ = world.links_mut::<Guards>().unlink(a, b),
        Action::Delete(e) => _ = world.try_delete(e),
        Action::SetDormant(e, is_dormant) => _ = world.set_dormant(e, is_dormant),
        Action::Instantiate(e, gold) => _ = world.instantiate(e, gold.map(Gold)),
        Action::Enter(level) => world.set_state(level),
        Action::Shout(e) => world.bubble::<ChildOf>(e, Shout),
    }
}

fn by_guards(action: Action, world: &mut World) {
    match action {
        Action::Spawn(thing, parent) => {
            let e = build(world.create_entity(), thing);
            parent.map(|parent| world.link(e, ChildOf, parent));
            thing.gold.map(|gold| world.write_storage().insert(e, Gold(gold)));
        }
        Action::SetGold(e, gold) => _ = world.write_storage().insert(e, Gold(gold)),
        Action::TakeGold(e) => _ = world.write_storage::<Gold>().remove(e),
        Action::Restyle(e, offset, skin) => {
            _ = world.write_storage().insert(e, Offset(offset));
            _ = world.write_storage().insert(e, Skin(skin));
        }
        Action::Delete(e) => _ = world.delete_entity(e),
        _ => by_world(action, world),
    }
}

fn lazily(action: Action, world: &World) {
    let (entities, lazy) = (world.entities(), world.fetch::<LazyUpdate>());
    match action {
        Action::Spawn(thing, parent) => {
            let e = build(lazy.create_entity(&entities).maybe_with(thing.gold.map(Gold)), thing);
            lazy.exec(move |world| _ = parent.map(|parent| world.link(e, ChildOf, parent)));
        }
        Action::SetGold(e, gold) => lazy.insert(e, Gold(gold)),
        Action::TakeGold(e) => lazy.remove::<Gold>(e),
        Action::Connect(a, b) => lazy.insert_all([(a, Portal(b)), (b, Portal(a))]),
        Action::Delete(e) => _ = entities.delete(e),
        _ => lazy.exec(move |world| by_guards(action, world)),
    }
}

pub fn obey(mut order: Write<Option<Action>>, mut commands: Commands) {
    let Some(action) = order.take() else { return };
    match action {
        Action::Spawn(thing, None) => _ = commands.spawn(bundle(thing, None)).id(),
        Action::Spawn(thing, parent) => _ = commands.spawn(bundle(thing, parent)),
        Action::SetGold(e, gold) => commands.insert(e, Gold(gold)),
        Action::TakeGold(e) => commands.remove::<Gold>(e),
        Action::Restyle(e, offset, skin) => commands.insert(e, (Offset(offset), Skin(skin))),
        Action::Link(Bond::Child, a, b, _) => commands.link(a, ChildOf, b),
        Action::Link(Bond::Like, a, b, data) => commands.link(a, Likes(data), b),
        Action::Unlink(Bond::Child, a, b) => commands.unlink::<ChildOf>(a, b),
        Action::Delete(e) => commands.delete(e),
        Action::SetDormant(e, is_dormant) => commands.set_dormant(e, is_dormant),
        Action::Instantiate(e, None) => _ = commands.instantiate(e, ()).id(),
        Action::Instantiate(e, Some(gold)) => _ = commands.instantiate(e, Gold(gold)),
        Action::Enter(level) => commands.set_state(level),
        Action::Shout(e) => commands.bubble::<ChildOf>(e, Shout),
        _ => commands.run(move |world| by_world(action, world)),
    }
}
