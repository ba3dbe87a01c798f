//! Which rows a client should see.

use turnstile_ecs::{JournalReader, hibitset::BitSetLike, prelude::*};

#[cfg(feature = "scene")]
use super::{
    near::{Near, Surroundings},
    shadow::Shadow,
};
use crate::{
    components::{ClientId, Owner, Room, SeenByAll},
    rows::{Mask, RESOURCES, Row, place_of, row_of_index, split},
};

/// Which entities a client sees, beside its [own](Owner) and those that are [`SeenByAll`].
///
/// To the client, one that enters is spawned and one that leaves is deleted.
///
/// Nothing is sent of any other entity:
///
/// | If a hidden entity is named by | The client gets |
/// |---|---|
/// | A handle in a component or a resource | `NOBODY`, which is never alive, and the real handle when the entity comes into view |
/// | A link | No link, until then |
/// | An event, a call or a reply | Nothing |
///
/// A client can tell *that* such a value of a visible entity has changed. The indices of those that it sees
/// also hint at how many there are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Interest {
    /// Every replicated entity.
    #[default]
    All,
    /// Those with one of these [`Room`]s.
    Rooms(Vec<u32>),
    /// Those with these indices, whoever has them. Set it again when it changes.
    Mask(BitSet),
    /// Those whose `Bounds` are near an entity's, by the scene layer's index. While that entity has no
    /// `Bounds`, none is near.
    ///
    /// If `ChildOf` is replicated, the client also sees the ancestors of those, and their children that
    /// have no `Bounds`, and so on down.
    #[cfg(feature = "scene")]
    Near {
        /// Distances are from the centre of its `Bounds`. It need not be replicated.
        centre: Entity,
        /// An entity comes into view within this distance.
        enter: f32,
        /// It stays until it is beyond this one, so that it does not flicker at the edge.
        leave: f32,
    },
}

/// The rows that have each value of a component, by word.
struct Groups<T> {
    journal: JournalReader,
    words: Vec<Vec<(T, u64)>>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { journal: JournalReader::default(), words: Vec::new() }
    }
}

impl<T: Component + Copy + PartialEq> Groups<T> {
    fn refresh(&mut self, world: &World, changed: &mut Mask) {
        let storage = world.read_storage::<T>();
        let touched = self.journal.read(&storage);
        if touched.is_restart() {
            (0..self.words.len()).for_each(|word| changed.add(word as Row));
            self.words.clear();
        }
        let mut groups: Vec<(T, u64)> = Vec::new();
        for it in touched.details(&storage) {
            let (word, rows) = place_of(&it);
            self.words.resize(self.words.len().max(word + 1), Vec::new());
            let others = self.words[word].iter().map(|&(value, bits)| (value, bits & !rows(!0)));
            groups.clear();
            groups.extend(others.filter(|&(_, bits)| bits != 0));
            for (index, &value) in (it.enabled(), &storage).join() {
                let (_, bit) = split(row_of_index(index));
                match groups.iter_mut().find(|(known, _)| *known == value) {
                    Some((_, bits)) => *bits |= bit,
                    None => groups.push((value, bit)),
                }
            }
            if self.words[word] != groups {
                self.words[word].clone_from(&groups);
                changed.add(word as Row);
            }
        }
    }

    fn rows(&self, word: usize, is_wanted: impl Fn(&T) -> bool) -> u64 {
        let groups = self.words.get(word).into_iter().flatten();
        groups.filter(|(value, _)| is_wanted(value)).fold(0, |all, (_, bits)| all | bits)
    }
}

/// What the world says of who sees what. It is read once for all clients.
#[derive(Default)]
pub(super) struct Audiences {
    owners: Groups<Owner>,
    rooms: Groups<Room>,
    seen_by_all: Groups<SeenByAll>,
    /// The *words* in which any of that has changed in this tick.
    pub changed: Mask,
}

impl Audiences {
    pub fn refresh(&mut self, world: &World) {
        self.changed.clear();
        self.owners.refresh(world, &mut self.changed);
        self.rooms.refresh(world, &mut self.changed);
        self.seen_by_all.refresh(world, &mut self.changed);
    }

    pub fn owned_by(&self, client: ClientId, word: usize) -> u64 {
        self.owners.rows(word, |owner| owner.0 == client)
    }
}

enum Rule {
    All,
    /// Sorted.
    Rooms(Vec<u32>),
    Rows(Mask),
}

/// One client's interest.
pub(super) struct Filter {
    rule: Rule,
    /// If so, the rule is the rows that were last found near.
    #[cfg(feature = "scene")]
    pub near: Option<Near>,
    /// The *words* for which the answer may have changed, since the interest has.
    pub doubtful: Mask,
    /// Whether that is all of them.
    pub is_new: bool,
}

impl Filter {
    pub fn new(interest: Interest) -> Self {
        let mut filter = Self {
            rule: Rule::All,
            #[cfg(feature = "scene")]
            near: None,
            doubtful: Mask::default(),
            is_new: true,
        };
        filter.set(interest);
        filter
    }

    pub fn set(&mut self, interest: Interest) {
        #[cfg(feature = "scene")]
        let was_near = self.near.take().is_some();
        let rule = match interest {
            #[cfg(feature = "scene")]
            Interest::Near { centre, enter, leave } => {
                self.near = Some(Near { centre, enter, leave });
                if was_near {
                    return;
                }
                Rule::Rows(Mask::default())
            }
            Interest::All => Rule::All,
            Interest::Rooms(mut rooms) => {
                rooms.sort_unstable();
                Rule::Rooms(rooms)
            }
            Interest::Mask(indices) => Rule::Rows(rows_of(&indices)),
        };
        self.set_rule(rule);
    }

    #[cfg(feature = "scene")]
    pub fn look_around(&mut self, surroundings: &Surroundings<'_>, shadow: &Shadow) {
        if let (Some(near), Rule::Rows(before)) = (self.near, &self.rule) {
            self.set_rule(Rule::Rows(surroundings.rows(near, before, shadow)));
        }
    }

    fn set_rule(&mut self, rule: Rule) {
        match (&self.rule, &rule) {
            (Rule::All, Rule::All) => {}
            (Rule::Rooms(old), Rule::Rooms(new)) if old == new => {}
            (Rule::Rows(old), Rule::Rows(new)) => {
                let words = old.words().chain(new.words()).map(|(word, _)| word);
                let differing = words.filter(|&word| old.word(word) != new.word(word));
                differing.for_each(|word| self.doubtful.add(word as Row));
            }
            _ => self.is_new = true,
        }
        self.rule = rule;
    }

    pub fn admits(&self, audiences: &Audiences, word: usize) -> u64 {
        let chosen = match &self.rule {
            _ if word == split(RESOURCES).0 => return !0,
            Rule::All => return !0,
            Rule::Rooms(rooms) => {
                audiences.rooms.rows(word, |it| rooms.binary_search(&it.0).is_ok())
            }
            Rule::Rows(rows) => rows.word(word),
        };
        chosen | audiences.seen_by_all.rows(word, |_| true)
    }
}

fn rows_of(indices: &BitSet) -> Mask {
    let mut rows = Mask::default();
    indices.iter().for_each(|index| rows.add(row_of_index(index)));
    rows
}
