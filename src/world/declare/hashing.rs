//! How the values of one type are hashed, in each role.
//!
//! A type's hash is the sum of its rows' hashes, each of which is seeded with the type's stable name.
//! So it does not depend on any order or on the size of a word, and a type with no rows adds nothing.

use std::any::{Any, type_name};

use hibitset::{BitSetLike, BitSetOr};
use shred::{Resource, ResourceId, World};
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::{
    Index,
    internal::{BlockNews, JournalCursor, WORD_BITS, Words, ones},
};

use super::{AsEvent, AsLocal, AsRelation, AsResource};
use crate::{
    entity::{EntitiesRes, fetch_entities, handle::Entity},
    event::{Event, Events},
    relation::{LinkTable, Relation},
    save::portable::{Portable, StableHasher},
    storage::{AsComponent, Component, Declaration, MaskedStorage},
    world::registry::{Coverage, Subject},
};

/// The hashes of the rows of one word, each with its entity.
pub(crate) type WordHashes = (usize, Vec<(Entity, u64)>);

/// One type's hash, kept up from its journal if it has one.
#[derive(Default)]
pub(crate) struct Sum {
    cursor: JournalCursor,
    words: Vec<u64>,
    total: u64,
    /// Where it is set, each word that is hashed is noted.
    pub(crate) log: Option<Vec<WordHashes>>,
}

/// Takes the hash of each row of a word.
type Rows<'a> = &'a mut dyn FnMut(Entity, u64);

impl Sum {
    pub(crate) fn with_log() -> Self {
        Self { log: Some(Vec::new()), ..Self::default() }
    }

    /// `read` is as `Journal::read`, and `hash_word` gives the sum of a word's rows.
    #[inline]
    fn update(
        &mut self,
        read: impl FnOnce(&mut JournalCursor, &mut dyn FnMut(BlockNews)) -> bool,
        in_use: impl BitSetLike,
        hash_word: impl Fn(usize, Option<Rows<'_>>) -> u64,
    ) -> u64 {
        // Taken, so that after a panic it starts afresh.
        let (mut cursor, mut due) = (std::mem::take(&mut self.cursor), Vec::new());
        let mut list = |news: BlockNews| {
            due.extend(ones(news.touched).map(|bit| news.block * WORD_BITS + bit));
        };
        if !read(&mut cursor, &mut list) {
            due.extend((0..self.words.len()).filter(|&word| self.words[word] != 0));
            due.extend(Words::new(in_use).map(|(word, _)| word));
        }
        for word in due {
            let mut rows = Vec::new();
            let mut note = |entity, hash| rows.push((entity, hash));
            let sum = hash_word(word, self.log.is_some().then_some(&mut note));
            self.words.resize(self.words.len().max(word + 1), 0);
            let old = std::mem::replace(&mut self.words[word], sum);
            self.total = self.total.wrapping_sub(old).wrapping_add(sum);
            if let Some(log) = &mut self.log {
                log.push((word, rows));
            }
        }
        self.cursor = cursor;
        self.total
    }

    /// The living handles, and which of them are dormant.
    pub(crate) fn of_entities(&mut self, entities: &EntitiesRes) -> u64 {
        let living = || BitSetOr(entities.mask(), entities.dormant());
        let hash = |index| {
            let mut hasher = StableHasher::new(entities.entity(index).to_bits());
            hasher.write_u64(entities.dormant().contains(index).into());
            hasher.finish()
        };
        self.update(
            |cursor, found| entities.read_journal(cursor, found),
            living(),
            |word, rows| {
                sum_word(word, living().layer0(word), hash, |index| entities.entity(index), rows)
            },
        )
    }
}

#[inline]
fn sum_word(
    word: usize,
    bits: usize,
    hash: impl Fn(Index) -> u64,
    owner: impl Fn(Index) -> Entity,
    mut rows: Option<Rows<'_>>,
) -> u64 {
    ones(bits).map(|bit| (word * WORD_BITS + bit) as Index).fold(0, |sum: u64, index| {
        let hash = hash(index);
        rows.iter_mut().for_each(|note| note(owner(index), hash));
        sum.wrapping_add(hash)
    })
}

#[inline]
fn finish<T: Portable>(mut hasher: StableHasher, value: &T) -> u64 {
    if let Err(error) = hasher.write(value) {
        panic!(
            "a `{}` has no checksum, since it cannot be serialized: {error}. Give the field \
             `#[serde(skip)]`, or declare the type as only `rewound`",
            short_name(type_name::<T>())
        );
    }
    hasher.finish()
}

#[derive(Clone, Copy)]
enum Hashing {
    InWorld(fn(&World, &ResourceId, StableHasher, &mut Sum) -> u64),
    Local(fn(&dyn Any, StableHasher) -> u64),
}

impl Subject {
    fn hashing(&self) -> Option<(Hashing, StableHasher)> {
        let is_simulated = !matches!(self.facts.coverage, Coverage::Outside);
        let (hashing, mut seed) =
            (*self.facts.extra().filter(|_| is_simulated)?, StableHasher::new(0));
        seed.write_str(self.role.noun());
        seed.write_str(self.facts.stable_name?);
        Some((hashing, seed))
    }

    /// The hash of what the world has of a saved type of the simulation. `sum` is asked for only then.
    pub(crate) fn hash<'s>(&self, world: &World, sum: impl FnOnce() -> &'s mut Sum) -> Option<u64> {
        let (Hashing::InWorld(hash), seed) = self.hashing()? else { return None };
        Some(hash(world, &self.id, seed, sum()))
    }

    /// The hash of the value of a `Local` of this type.
    pub(crate) fn hash_local(&self, value: &dyn Any) -> Option<u64> {
        let (Hashing::Local(hash), seed) = self.hashing()? else { return None };
        Some(hash(value, seed))
    }
}

/// A role in which a `T` can be hashed.
pub trait Hashed<T>: Sized {
    fn hash(declaration: &mut Declaration<T, Self>);
}

impl<T: Component + Portable> Hashed<T> for AsComponent {
    fn hash(declaration: &mut Declaration<T, Self>) {
        declaration.facts.set_extra(Hashing::InWorld(of_storage::<T>));
    }
}

fn of_storage<T: Component + Portable>(
    world: &World,
    id: &ResourceId,
    seed: StableHasher,
    sum: &mut Sum,
) -> u64 {
    let Some(storage) = world.try_fetch_by_id::<MaskedStorage<T>>(id.clone()) else { return 0 };
    let (rows, entities) = (&storage.rows, fetch_entities(world));
    let hash = |index: Index| {
        let mut hasher = seed;
        hasher.write_u64(u64::from(index) << 1 | u64::from(rows.is_switched_off(index)));
        rows.get_filled(index).map_or(0, |value| finish(hasher, value))
    };
    sum.update(
        |cursor, found| rows.read_journal(cursor, found),
        rows.filled(),
        |word, noted| {
            sum_word(word, rows.filled().layer0(word), hash, |index| entities.entity(index), noted)
        },
    )
}

impl<R: Relation + Portable> Hashed<R> for AsRelation {
    fn hash(declaration: &mut Declaration<R, Self>) {
        declaration.facts.set_extra(Hashing::InWorld(of_table::<R>));
    }
}

/// A link's number plays no part, since a load gives out others. Its place in each list does.
fn of_table<R: Relation + Portable>(
    world: &World,
    _: &ResourceId,
    seed: StableHasher,
    sum: &mut Sum,
) -> u64 {
    let Some(table) = world.try_fetch::<LinkTable<R>>() else { return 0 };
    let (rows, source) = (&table.rows, |link| table.row(link).ends[0]);
    let hash = |link| {
        let mut hasher = seed;
        let ends = table.row(link).ends.into_iter().map(Some).chain(table.predecessors(link));
        ends.for_each(|end| hasher.write_u64(end.map_or(0, Entity::to_bits)));
        finish(hasher, &table.row(link).data)
    };
    sum.update(
        |cursor, found| rows.read_journal(cursor, found),
        rows.mask(),
        |word, noted| sum_word(word, rows.mask().layer0(word), hash, source, noted),
    )
}

impl<T: Resource + Portable> Hashed<T> for AsResource {
    fn hash(declaration: &mut Declaration<T, Self>) {
        declaration.facts.set_extra(Hashing::InWorld(|world, _, seed, _| {
            world.try_fetch::<T>().map_or(0, |resource| finish(seed, &*resource))
        }));
    }
}

impl<E: Event + Portable> Hashed<E> for AsEvent {
    fn hash(declaration: &mut Declaration<E, Self>) {
        declaration.facts.set_extra(Hashing::InWorld(|world, _, seed, _| {
            let Some(events) = world.try_fetch::<Events<E>>() else { return 0 };
            events.between(0..u64::MAX).iter().fold(0, |earlier, event| {
                let mut hasher = seed;
                hasher.write_u64(earlier);
                finish(hasher, event)
            })
        }));
    }
}

impl<T: Portable + 'static> Hashed<T> for AsLocal {
    fn hash(declaration: &mut Declaration<T, Self>) {
        declaration.facts.set_extra(Hashing::Local(|value, seed| {
            finish(seed, value.downcast_ref::<T>().expect("facts are kept by type"))
        }));
    }
}
