//! Holds the real world against the model.

use std::{collections::BTreeMap, fmt::Debug};

use turnstile_ecs::prelude::*;

use super::{
    actions::Bond,
    game::{Gold, Grouped, Offset, Portal},
    reference::{Model, Thing},
};
use crate::{
    dormancy::Skin,
    propagation::{Total, assert_propagated},
    relations::{Guards, Likes},
    tools::awake,
};

/// The entities that the model has not met, which form one tree at most. Parents come first.
pub fn newcomers(world: &World, model: &Model) -> Vec<Entity> {
    let (links, is_new) = (world.links::<ChildOf>(), |e| !model.things.contains_key(&e));
    let root =
        awake(world).into_iter().find(|&e| is_new(e) && !links.target(e).is_some_and(is_new));
    root.into_iter().flat_map(|root| [root].into_iter().chain(links.descendants(root))).collect()
}

pub fn assert_alike(world: &World, model: &Model, context: &str) {
    let entities = world.entities();
    assert!(model.dead.iter().all(|&e| !entities.is_alive(e)), "{context}");
    for (&e, thing) in &model.things {
        assert!(entities.is_alive(e) && entities.is_dormant(e) == thing.is_dormant, "{context}");
    }
    let mut visible = model.things.clone();
    visible.retain(|_, thing| !thing.is_dormant);
    assert_eq!(things(world), visible, "{context}");
    assert_lookups(world, &visible, context);
    assert_links::<ChildOf>(world, model, Bond::Child, |_| None, context);
    assert_links::<Likes>(world, model, Bond::Like, |it| Some(it.0), context);
    assert_links::<Guards>(world, model, Bond::Guard, |it| Some(it.0), context);
    let (offsets, totals) = (world.read_storage::<Offset>(), world.read_storage::<Total>());
    assert_eq!((&offsets, !&totals).join().count(), 0, "{context}");
    assert_propagated::<Offset>(world, |offset| offset.0);
}

/// It goes by index, so that it would find a component that has outlived its entity.
fn things(world: &World) -> BTreeMap<Entity, Thing> {
    fn read<T: Component>(
        world: &World,
        all: &mut BTreeMap<Entity, Thing>,
        set: fn(&mut Thing, &T),
    ) {
        let (entities, storage) = (world.entities(), world.read_storage::<T>());
        for (index, value) in (storage.mask(), &storage).join() {
            set(all.entry(entities.entity(index)).or_default(), value);
        }
    }
    let mut all: BTreeMap<_, _> = awake(world).into_iter().map(|e| (e, Thing::default())).collect();
    read::<Gold>(world, &mut all, |thing, it| thing.gold = Some(it.0));
    read::<Offset>(world, &mut all, |thing, it| thing.offset = Some(it.0));
    read::<Skin>(world, &mut all, |thing, it| thing.skin = Some(it.0));
    read::<Portal>(world, &mut all, |thing, it| thing.portal = Some(it.0));
    read::<DeleteOnExit<u8>>(world, &mut all, |thing, it| thing.level = Some(it.0));
    for (e, gold) in (&world.entities(), world.read_storage::<Gold>().disabled()).join() {
        all.entry(e).and_modify(|it| (it.gold, it.is_gold_disabled) = (Some(gold.0), true));
    }
    all
}

#[track_caller]
fn assert_same_set<T: Ord + Debug>(
    found: impl Iterator<Item = T>,
    expected: impl Iterator<Item = T>,
    context: &str,
) {
    let mut lists: [Vec<_>; 2] = [found.collect(), expected.collect()];
    lists.iter_mut().for_each(|list| list.sort());
    assert_eq!(lists[0], lists[1], "{context}");
}

fn assert_lookups(world: &World, visible: &BTreeMap<Entity, Thing>, context: &str) {
    let assert_finds = |found: &mut dyn Iterator<Item = Entity>,
                        wanted: &dyn Fn(&Thing) -> bool| {
        assert_same_set(found, visible.iter().filter(|it| wanted(it.1)).map(|it| *it.0), context);
    };
    let gold_of = |thing: &Thing| thing.gold.filter(|_| !thing.is_gold_disabled);
    let (gold, skins) = (world.read_storage::<Gold>(), world.read_storage::<Skin>());
    let sorted = gold.sorted_index::<Gold>();
    assert_finds(&mut sorted.range(Gold(10)..).iter(), &|it| gold_of(it) >= Some(10));
    for n in 0..3 {
        let hashed = gold.index::<Gold>();
        assert_finds(&mut hashed.get(&Gold(n.into())).iter(), &|it| gold_of(it) == Some(n.into()));
        assert_finds(&mut skins.with_value(&Skin(n)).iter(), &|it| it.skin == Some(n));
    }
    let is_grouped = |it: &Thing| gold_of(it).is_some() && it.portal.is_some();
    assert_finds(&mut world.fetch::<Grouped>().0.iter().copied(), &is_grouped);

    let exit = |e| visible.get(&e)?.portal;
    let pairs = visible.keys().filter_map(|&a| Some([a, exit(a)?]));
    let matched = pairs.filter(|&[a, b]| a.id() < b.id() && exit(b) == Some(a));
    let portals = world.read_storage::<Portal>();
    assert_same_set(portals.pairs().matched().iter().copied(), matched, context);
}

fn assert_links<R: Relation>(
    world: &World,
    model: &Model,
    bond: Bond,
    data: fn(&R) -> Option<u32>,
    context: &str,
) {
    let links = world.links::<R>();
    for &e in model.things.keys() {
        let own = model.links_of(bond).filter(|link| link.source == e);
        let own = own.map(|link| (link.target, (bond != Bond::Child).then_some(link.data)));
        assert!(links.targets(e).with_data().map(|(to, it)| (to, data(it))).eq(own), "{context}");
        let sources = model.links_of(bond).filter(|link| link.target == e).map(|link| link.source);
        match bond {
            Bond::Child => assert!(links.sources(e).eq(sources), "{context}"),
            // Copies reach a target outside their tree in the order of that tree.
            _ => assert_same_set(links.sources(e), sources, context),
        }
    }
    let awake_sources = model.links_of(bond).filter(|link| !model.things[&link.source].is_dormant);
    assert_same_set(links.outgoing().join().flatten(), awake_sources.map(|it| it.target), context);
}
