//! The entities that prediction has spawned, by which the server's and those of a replay are recognised.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use turnstile_ecs::{JournalReader, prelude::*};

use crate::{
    components::{NOBODY, Owner, Predicted, SpawnKey},
    rows::Row,
    wire::record::{Mark, part_of_child},
};

/// What tells a spawn from the others of its tick.
#[derive(Clone, Copy, PartialEq)]
enum Identity {
    Marked(Mark),
    /// Its root has no key. That is the `nth` of those with the same components.
    Unmarked {
        components: u64,
        nth: usize,
        part: u32,
    },
}

pub(super) struct Guess {
    identity: Identity,
    pub entity: Entity,
    pub birth: u64,
    /// The tick in which prediction deleted it.
    pub death: Option<u64>,
    /// If not, it is the client's own, such as a spark, and only a replay's copy of it is of concern.
    pub is_expected: bool,
    /// Where the server has confirmed it.
    pub row: Option<Row>,
}

/// A resource with the open guesses, for the next connection to delete.
pub(super) struct Unconfirmed(pub Vec<Entity>);

/// An entity that a step has spawned although it was there already.
pub(super) struct Double {
    pub entity: Entity,
    /// It may be dead.
    pub original: Entity,
}

#[derive(Default)]
pub(super) struct Guesses {
    /// Oldest first.
    pub all: Vec<Guess>,
    journal: JournalReader,
    /// The handles of each word of indices when it was last looked at.
    known: FxHashMap<u32, Vec<Entity>>,
}

impl Guesses {
    /// Those that the server should confirm, and has not yet.
    pub fn open(&self) -> impl Iterator<Item = &Guess> {
        self.all.iter().filter(|it| it.is_expected && it.row.is_none())
    }

    pub fn expects(&self, entity: Entity) -> bool {
        self.open().any(|it| it.entity == entity)
    }

    /// Finds what the server has spawned at or before `tick`.
    pub fn confirm(&mut self, mark: Mark, row: Row, tick: u64) -> Option<&Guess> {
        let is_it = |it: &&mut Guess| {
            it.identity == Identity::Marked(mark) && it.row.is_none() && it.birth <= tick
        };
        let guess = self.all.iter_mut().find(is_it)?;
        guess.row = Some(row);
        Some(guess)
    }

    /// Notes a replica that was not foreseen, since a replay may yet spawn it.
    pub fn add_replica(&mut self, mark: Mark, row: Row, entity: Entity, birth: u64) {
        let identity = Identity::Marked(mark);
        self.all.push(Guess {
            identity,
            entity,
            birth,
            death: None,
            is_expected: true,
            row: Some(row),
        });
    }

    /// The entities that have come since the last call.
    pub fn newborn(&mut self, world: &World) -> Vec<Entity> {
        let (entities, mut born) = (world.entities(), Vec::new());
        for indices in self.journal.read(&entities).words() {
            let known =
                self.known.entry(indices.start).or_insert_with(|| vec![NOBODY; indices.len()]);
            for (known, entity) in known.iter_mut().zip(indices.map(|index| entities.entity(index)))
            {
                let entity = if entities.is_alive(entity) { entity } else { NOBODY };
                if std::mem::replace(known, entity) != entity
                    && entity != NOBODY
                    && !entity.is_view()
                {
                    born.push(entity);
                }
            }
        }
        born
    }

    /// Takes in what a step has spawned and deleted.
    pub fn follow_step(&mut self, world: &World, tick: u64, is_replay: bool) -> Vec<Double> {
        let (born, mut doubles) = (self.newborn(world), Vec::new());
        let entities = world.entities();
        for (entity, identity, is_expected) in identify(world, &born) {
            let is_it = |it: &&mut Guess| {
                let is_taken = matches!(identity, Identity::Marked(_))
                    && entities.is_alive(it.entity)
                    && (it.row.is_some() || entities.is_dormant(it.entity));
                it.identity == identity && (is_replay && it.birth == tick || is_taken)
            };
            match self.all.iter_mut().find(is_it) {
                Some(it) if it.is_expected && it.row.is_none() && !entities.is_alive(it.entity) => {
                    it.entity = entity;
                }
                Some(it) => {
                    it.birth = if is_replay { tick } else { it.birth };
                    doubles.push(Double { entity, original: it.entity });
                }
                None => {
                    self.all.push(Guess {
                        identity,
                        entity,
                        birth: tick,
                        death: None,
                        is_expected,
                        row: None,
                    });
                }
            }
        }
        for it in &mut self.all {
            it.death = if entities.is_alive(it.entity) { None } else { it.death.or(Some(tick)) };
        }
        doubles
    }

    /// Forgets those from before `first`, but for the living replicas. Returns the ones that the server has had
    /// time to confirm, and has not.
    pub fn expire(&mut self, world: &World, first: u64, newest: u64) -> Vec<Guess> {
        let is_over = |it: &mut Guess| match (it.row, it.identity) {
            (Some(_), _) => it.birth < first && !world.is_alive(it.entity),
            // The server's own has come, and cannot be recognised.
            (None, Identity::Unmarked { .. }) if it.is_expected && world.is_alive(it.entity) => {
                it.birth <= newest
            }
            (None, _) => it.birth < first,
        };
        self.all.extract_if(.., is_over).filter(|it| it.is_expected && it.row.is_none()).collect()
    }
}

impl Guess {
    pub fn is_root(&self) -> bool {
        let (Identity::Marked(Mark { part, .. }) | Identity::Unmarked { part, .. }) = self.identity;
        part == 0
    }
}

/// Each new entity, parents first, with its identity and whether the server is expected to have it too.
fn identify(world: &World, born: &[Entity]) -> Vec<(Entity, Identity, bool)> {
    let mut all = Vec::new();
    if born.is_empty() {
        return all;
    }
    let (keys, links) = (world.read_storage::<SpawnKey>(), world.links::<ChildOf>());
    let (owners, predicted) = (world.read_storage::<Owner>(), world.read_storage::<Predicted>());
    let (is_new, mut counts) =
        (FxHashSet::from_iter(born.iter().copied()), FxHashMap::<_, usize>::default());
    let is_root =
        |it: Entity| keys.contains(it) || links.target(it).is_none_or(|it| !is_new.contains(&it));
    for root in born.iter().copied().filter(|&it| is_root(it)) {
        let is_owned = owners.contains(root);
        let is_expected = is_owned || keys.contains(root) || predicted.contains(root);
        let identity = match keys.get(root) {
            Some(key) => Identity::Marked(Mark { key: key.0, is_owned, part: 0 }),
            None => {
                let components =
                    FxBuildHasher.hash_one(world.components_of(root).unwrap_or_default());
                let count = counts.entry(components).or_default();
                *count += 1;
                Identity::Unmarked { components, nth: *count, part: 0 }
            }
        };
        let mut open = vec![(root, 0)];
        while let Some((entity, part)) = open.pop() {
            let identity = match identity {
                Identity::Marked(mark) => Identity::Marked(Mark { part, ..mark }),
                Identity::Unmarked { components, nth, .. } => {
                    Identity::Unmarked { components, nth, part }
                }
            };
            all.push((entity, identity, is_expected));
            let children = links.sources(entity).enumerate();
            let children = children.filter(|&(_, it)| is_new.contains(&it) && !is_root(it));
            open.extend(children.map(|(position, child)| (child, part_of_child(part, position))));
        }
    }
    all
}
