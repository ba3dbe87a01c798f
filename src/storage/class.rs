//! The process-wide list of component types, which lets a world reach storages it has no type for.
//!
//! The types are dealt into as many *classes* as a word has bits. Each word of entities notes the
//! classes it has components in, so a deletion visits a few storages however many there are.

use std::{
    any::TypeId,
    iter::successors,
    sync::{LazyLock, OnceLock},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::World;
use turnstile_storages::internal::{WORD_BITS, ones};

use super::{Component, MaskedStorage};
use crate::{
    Entity,
    world::{Editor, Inspect},
};

pub(crate) struct ComponentType {
    /// Drops whatever components of this type the entities have.
    pub(crate) erase: fn(&mut Editor<'_>, &[Entity]),
    pub(crate) inspect: fn(&World, Look<'_>),
    next_in_class: Link,
}

type Look<'a> = &'a mut dyn FnMut(&dyn Inspect);
type Link = OnceLock<Box<ComponentType>>;

static CLASSES: [Link; WORD_BITS] = [const { OnceLock::new() }; WORD_BITS];

/// The class of `T`, as a word with one bit set.
pub(crate) fn class_of<T: Component>() -> usize {
    let describe = || ComponentType {
        erase: |editor, entities| {
            if let Some(storage) = editor.existing::<MaskedStorage<T>>() {
                entities.iter().for_each(|entity| storage.drop(entity.id()));
            }
        },
        inspect: |world, look| {
            if let Some(storage) = world.try_fetch::<MaskedStorage<T>>() {
                look(&*storage);
            }
        },
        next_in_class: OnceLock::new(),
    };
    enrol(TypeId::of::<T>(), describe)
}

fn enrol(id: TypeId, describe: fn() -> ComponentType) -> usize {
    static KNOWN: LazyLock<Mutex<FxHashMap<TypeId, usize>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock();
    let class = known.len() % WORD_BITS;
    *known.entry(id).or_insert_with(|| {
        let mut end = &CLASSES[class];
        while let Some(member) = end.get() {
            end = &member.next_in_class;
        }
        end.get_or_init(|| Box::new(describe()));
        1 << class
    })
}

/// Visits the types in a set of classes.
#[inline]
pub(crate) fn types_in(classes: usize, mut visit: impl FnMut(&'static ComponentType)) {
    for class in ones(classes) {
        successors(CLASSES[class].get(), |member| member.next_in_class.get())
            .for_each(|member| visit(member));
    }
}
