//! The model: a map of things and a list of links, searched from end to end.

use std::collections::{BTreeMap, BTreeSet};

use turnstile_ecs::Entity;

use super::actions::{Action, Bond};
use crate::hooks::Call;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Thing {
    pub gold: Option<u32>,
    pub is_gold_disabled: bool,
    pub offset: Option<u32>,
    pub skin: Option<u8>,
    pub portal: Option<Entity>,
    pub level: Option<u8>,
    pub is_dormant: bool,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub bond: Bond,
    pub source: Entity,
    pub target: Entity,
    pub data: u32,
}

#[derive(Default)]
pub struct Model {
    pub things: BTreeMap<Entity, Thing>,
    pub dead: Vec<Entity>,
    /// Oldest first.
    pub links: Vec<Link>,
    level: Option<u8>,
    /// Those that got their gold while dormant.
    untold: BTreeSet<Entity>,
    pub hooked: Vec<Call>,
    pub observed: Vec<Call>,
    pub reached: Vec<Entity>,
}

impl Model {
    /// The handles of `newcomers`, parents first, are all that it takes from the real world.
    pub fn apply(&mut self, action: Action, newcomers: &[Entity]) {
        match action {
            Action::Spawn(thing, parent) => {
                self.add(newcomers[0], thing);
                parent.into_iter().for_each(|it| self.link(Bond::Child, newcomers[0], it, 0));
            }
            Action::SetGold(e, gold) => self.set_gold(e, Some(gold)),
            Action::TakeGold(e) => self.set_gold(e, None),
            Action::SwitchGold(e, is_on) => self.edit(e, |thing| {
                if thing.gold.is_some() && !thing.is_dormant {
                    thing.is_gold_disabled = !is_on;
                }
            }),
            Action::Restyle(e, offset, skin) => {
                self.edit(e, |thing| (thing.offset, thing.skin) = (Some(offset), Some(skin)));
            }
            Action::Connect(a, b) => {
                self.edit(a, |thing| thing.portal = Some(b));
                self.edit(b, |thing| thing.portal = Some(a));
            }
            Action::Link(bond, source, target, data) => self.link(bond, source, target, data),
            Action::Unlink(bond, source, target) => {
                self.links.retain(|it| (it.bond, it.source, it.target) != (bond, source, target));
            }
            Action::Delete(e) => self.delete(&[e]),
            Action::SetDormant(root, is_dormant) => {
                for e in self.tree(root) {
                    self.edit(e, |thing| thing.is_dormant = is_dormant);
                    if !is_dormant && self.untold.remove(&e) {
                        self.observed.push(Call::Insert(e, 0));
                    }
                }
            }
            Action::Instantiate(root, gold) => self.instantiate(root, gold, newcomers),
            Action::Enter(level) => {
                let left = self.level.replace(level).filter(|&left| left != level);
                let scoped = self.things.iter().filter(|it| left.is_some() && it.1.level == left);
                self.delete(&Vec::from_iter(scoped.map(|it| *it.0)));
            }
            Action::Shout(e) => self.reached.extend(self.way_up(e)),
        }
    }

    pub fn links_of(&self, bond: Bond) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.bond == bond)
    }

    fn way_up(&self, from: Entity) -> Vec<Entity> {
        let parent =
            |e: &Entity| Some(self.links_of(Bond::Child).find(|it| it.source == *e)?.target);
        std::iter::successors(Some(from), parent).collect()
    }

    fn tree(&self, root: Entity) -> Vec<Entity> {
        let children = self.links_of(Bond::Child).filter(|link| link.target == root);
        let own = self.things.contains_key(&root).then_some(root);
        own.into_iter().chain(children.flat_map(|link| self.tree(link.source))).collect()
    }

    fn edit(&mut self, e: Entity, change: impl FnOnce(&mut Thing)) {
        self.things.get_mut(&e).map(change);
    }

    fn add(&mut self, e: Entity, thing: Thing) {
        self.things.insert(e, Thing { gold: None, ..thing });
        self.set_gold(e, thing.gold);
        self.edit(e, |added| *added = thing);
    }

    fn set_gold(&mut self, e: Entity, new: Option<u32>) {
        let Some(thing) = self.things.get_mut(&e) else { return };
        thing.is_gold_disabled = false;
        let (hooked, observed) = match (std::mem::replace(&mut thing.gold, new), new) {
            (None, None) => return,
            // An observer is not given the new value.
            (None, Some(new)) => (Call::Insert(e, new), Call::Insert(e, 0)),
            (Some(old), Some(new)) => (Call::Replace(e, old, new), Call::Replace(e, old, 0)),
            (Some(old), None) => (Call::Remove(e, old), Call::Remove(e, old)),
        };
        self.hooked.push(hooked);
        let is_untold = match observed {
            Call::Insert(..) => thing.is_dormant && self.untold.insert(e),
            Call::Replace(..) => self.untold.contains(&e),
            Call::Remove(..) => self.untold.remove(&e),
        };
        self.observed.extend((!is_untold).then_some(observed));
    }

    fn link(&mut self, bond: Bond, source: Entity, target: Entity, data: u32) {
        let closes_a_cycle = bond == Bond::Child && self.way_up(target).contains(&source);
        if closes_a_cycle || [source, target].iter().any(|e| !self.things.contains_key(e)) {
            return;
        }
        let is_own = |link: &Link| link.bond == bond && link.source == source;
        if let Some(link) = self.links.iter_mut().find(|it| is_own(it) && it.target == target) {
            link.data = data;
            return;
        }
        self.links.retain(|link| bond == Bond::Like || !is_own(link));
        self.links.push(Link { bond, source, target, data });
    }

    fn delete(&mut self, roots: &[Entity]) {
        let tree = BTreeSet::from_iter(roots.iter().flat_map(|&root| self.tree(root)));
        let is_left_behind = |it: &&Link| tree.contains(&it.target) && !tree.contains(&it.source);
        let held = self.links.iter().filter(|it| it.bond == Bond::Guard).find(is_left_behind);
        if let Some(kept) = held.map(|link| self.way_up(link.target)) {
            return self
                .delete(&Vec::from_iter(roots.iter().copied().filter(|it| !kept.contains(it))));
        }
        self.links.retain(|link| !tree.contains(&link.source) && !tree.contains(&link.target));
        for e in tree {
            self.set_gold(e, None);
            self.things.remove(&e);
            self.dead.push(e);
        }
    }

    fn instantiate(&mut self, root: Entity, gold: Option<u32>, copies: &[Entity]) {
        let tree = self.tree(root);
        assert_eq!(tree.len(), copies.len());
        let map = |e| tree.iter().position(|&it| it == e).map_or(e, |position| copies[position]);
        for &original in &tree {
            let mut thing = self.things[&original];
            (thing.portal, thing.is_dormant) = (thing.portal.map(map), false);
            if original == root && gold.is_some() {
                (thing.gold, thing.is_gold_disabled) = (gold, false);
            }
            self.add(map(original), thing);
        }
        for link in self.links.clone().into_iter().filter(|link| tree.contains(&link.source)) {
            self.links.push(Link { source: map(link.source), target: map(link.target), ..link });
        }
    }
}
