//! What differs between two snapshots.

use std::{any::Any, fmt, sync::Arc};

use turnstile_dispatcher::internal::short_name;
use turnstile_storages::internal::{WORD_BITS, ones};

use super::{Snapshot, image::Image, whole::Contents};
use crate::{
    entity::handle::Entity,
    world::registry::{Coverage, Held, Images, Subject, Unshared},
};

/// One line of [`Snapshot::diff`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// What differs.
    pub item: Item,
    /// How it does.
    pub change: Change,
}

/// Something that a snapshot holds. A `name` is the type's stable name, or else its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants explain their fields")]
pub enum Item {
    /// An entity. One that is added or removed stands for its components too.
    Entity(Entity),
    /// A component of an entity that is in both snapshots.
    Component { entity: Entity, name: Arc<str> },
    /// A link.
    Link { source: Entity, target: Entity, name: Arc<str> },
    /// A resource or a state.
    Resource { name: Arc<str> },
}

/// How an [`Item`] differs in the second of two snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Only the second has it.
    Added,
    /// Only the first has it.
    Removed,
    /// It has another value.
    Changed,
    /// It may have, but its type has no [comparison](crate::storage::Declaration::compared_by).
    MaybeChanged,
    /// A component was enabled or disabled, or an entity woken or made dormant.
    Toggled,
    /// Of the links that both have, another follows it at one of its ends.
    Reordered,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.item {
            Item::Entity(entity) => write!(f, "{entity:?}"),
            Item::Component { entity, name } => write!(f, "`{name}` of {entity:?}"),
            Item::Link { source, target, name } => {
                write!(f, "the link `{name}` from {source:?} to {target:?}")
            }
            Item::Resource { name } => write!(f, "the resource `{name}`"),
        }?;
        f.write_str(match self.change {
            Change::Added => " was added",
            Change::Removed => " was removed",
            Change::Changed => " has changed",
            Change::MaybeChanged => " may have changed",
            Change::Toggled => " was toggled",
            Change::Reordered => " was reordered",
        })
    }
}

impl Snapshot {
    /// The entities, components, links and resources that are otherwise in `other`. The entities come
    /// first, and then each type in index order.
    ///
    /// Two snapshots of one world share what was not written between them, so it takes time only for
    /// what was. Those of two worlds are compared in full.
    ///
    /// An entity that came or went is listed without its components. A `saved` type is compared by what
    /// it serializes, and a `rewound` one by its `PartialEq`. A type with neither is listed as
    /// `MaybeChanged` wherever it may have been written.
    ///
    /// A snapshot needs no world to be read or compared, so another thread can do that while the game
    /// goes on.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq)]
    /// #[turnstile(rewound)]
    /// struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// let [_, thief] = [world.spawn(Gold(5)), world.spawn(Gold(0))];
    /// let before = Snapshot::take(&mut world, [])?;
    /// world.write_storage::<Gold>().get_mut(thief).unwrap().0 += 1;
    ///
    /// let found = before.diff(&Snapshot::take(&mut world, [])?);
    /// assert_eq!(found.len(), 1);
    /// assert_eq!(found[0].to_string(), "`Gold` of Entity(1, Generation(1)) has changed");
    /// # Ok::<(), turnstile_ecs::snapshot::SnapshotError>(())
    /// ```
    ///
    /// ```rust
    /// use turnstile_ecs::{prelude::*, snapshot::{Change, Item}};
    ///
    /// #[derive(Component, Clone, PartialEq)]
    /// #[turnstile(rewound)]
    /// struct Altitude(u32);
    ///
    /// let mut world = World::new();
    /// let [balloon, rock] = [world.spawn(Altitude(10)), world.spawn(Altitude(0))];
    /// let before = Snapshot::take(&mut world, [])?;
    /// world.write_storage::<Altitude>().get_mut(balloon).unwrap().0 += 5;
    /// let after = Snapshot::take(&mut world, [])?;
    ///
    /// assert_eq!(before.get::<Altitude>(balloon).unwrap().0, 10);
    /// assert!(after.iter::<Altitude>().map(|(entity, it)| (entity, it.0)).eq([(balloon, 15), (rock, 0)]));
    ///
    /// let [difference] = &before.diff(&after)[..] else { panic!() };
    /// assert!(matches!(difference.item, Item::Component { entity, .. } if entity == balloon));
    /// assert_eq!(difference.change, Change::Changed);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn diff(&self, other: &Self) -> Vec<Difference> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Vec::new();
        }
        let mut diff = Diff { sides: [&self.0, &other.0], found: Vec::new() };
        diff.entities();
        let is_new = |it: &&Subject| self.0.subjects.iter().all(|known| known.id != it.id);
        let subjects = self.0.subjects.iter().chain(other.0.subjects.iter().filter(is_new));
        subjects.enumerate().for_each(|(position, subject)| diff.subject(position, subject));
        diff.found
    }
}

struct Diff<'a> {
    sides: [&'a Contents; 2],
    found: Vec<Difference>,
}

impl Diff<'_> {
    fn entities(&mut self) {
        for words in Image::unshared_words(self.sides.map(|it| &it.entities.generations)) {
            for bit in ones(words[0].filled | words[1].filled) {
                let [old, new] = words.each_ref().map(|word| word.entity(bit));
                let is_toggled = (words[0].switched_off ^ words[1].switched_off) >> bit & 1 == 1;
                let changes = match old == new {
                    true => [(old.filter(|_| is_toggled), Change::Toggled), (None, Change::Added)],
                    false => [(old, Change::Removed), (new, Change::Added)],
                };
                for (entity, change) in changes {
                    self.found
                        .extend(entity.map(|it| Difference { item: Item::Entity(it), change }));
                }
            }
        }
    }

    fn subject(&mut self, position: usize, subject: &Subject) {
        let Coverage::Rewound(rewinding) = subject.facts.coverage else { return };
        let images = Images(self.sides.map(|it| it.image_of(subject, position).flatten()));
        let mut known_name = None;
        let mut name = || {
            let name = || {
                subject
                    .facts
                    .stable_name
                    .map_or_else(|| short_name(subject.rust_name).into(), Arc::from)
            };
            Arc::<str>::clone(known_name.get_or_insert_with(name))
        };
        rewinding.compare(images, &mut |unshared| {
            let (values, is_reordered) = match unshared {
                Unshared::Component { values, .. } | Unshared::Resource(values) => (values, false),
                Unshared::Link { values, is_reordered, .. } => (values, is_reordered),
            };
            let changes = changes(subject, values).into_iter().flatten();
            for change in changes.chain(is_reordered.then_some(Change::Reordered)) {
                let item = match unshared {
                    Unshared::Component { index, .. } => {
                        let (word, bit) = (index as usize / WORD_BITS, index as usize % WORD_BITS);
                        let owners =
                            self.sides.map(|it| it.entities.generations.word(word).entity(bit));
                        let Some(entity) = owners[0].filter(|_| owners[0] == owners[1]) else {
                            return;
                        };
                        Item::Component { entity, name: name() }
                    }
                    Unshared::Link { ends: [source, target], .. } => {
                        Item::Link { source, target, name: name() }
                    }
                    Unshared::Resource(_) => Item::Resource { name: name() },
                };
                self.found.push(Difference { item, change });
            }
        });
    }
}

fn changes(subject: &Subject, values: [Option<Held<'_>>; 2]) -> [Option<Change>; 2] {
    match values {
        [None, None] => [None, None],
        [None, Some(_)] => [Some(Change::Added), None],
        [Some(_), None] => [Some(Change::Removed), None],
        [Some(old), Some(new)] => [
            change_of_value(subject, old.value, new.value),
            (old.is_switched_off != new.is_switched_off).then_some(Change::Toggled),
        ],
    }
}

fn change_of_value(subject: &Subject, old: &dyn Any, new: &dyn Any) -> Option<Change> {
    match &subject.facts.is_same {
        _ if size_of_val(old) == 0 => None,
        Some(is_same) => (!is_same(old, new)).then_some(Change::Changed),
        None => Some(Change::MaybeChanged),
    }
}
