//! Which rows a client should see.

use rustc_hash::FxHashMap;
use turnstile_ecs::{JournalReader, hibitset::BitSetLike, prelude::*};

#[cfg(feature = "scene")]
use super::near::{Near, Surroundings};
use super::{family::Family, shadow::Shadow};
use crate::{
    components::{ClientId, Owner, Predicted, Priority, Private, Room, SeenByAll},
    rows::{Mask, RESOURCES, Row, place_of, row_of, row_of_index, rows_in, split},
};

/// Which entities a client sees, beside its [own](Owner) and those that are [`SeenByAll`]. One that is
/// [`Private`] is seen only by its client.
///
/// If `ChildOf` is replicated, an entity brings its ancestors and its descendants. That stops at one that has
/// a [`Room`], which says by itself where it is.
///
/// To the client, one that enters is spawned and one that leaves is deleted.
///
/// Nothing is sent of any other entity:
///
/// | If a hidden entity is named by | The client gets |
/// |---|---|
/// | A handle in a component or a resource | `NOBODY`, which is never alive, and the real handle when the entity comes into view |
/// | A link | No link, until then |
/// | A reliable event, a call or a reply | `NOBODY` |
/// | An unreliable event | Nothing |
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
    /// [`Near`](Self::Near) the client's own [character](crate::Characters), whichever entity that is at the time.
    /// As the server's [`interest`](crate::ServerConfig::interest), it needs no call after a join, a respawn or a load.
    #[cfg(feature = "scene")]
    NearCharacter {
        /// An entity comes into view within this distance.
        enter: f32,
        /// It stays until it is beyond this one.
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
    /// Returns whether anything has changed.
    fn refresh(&mut self, world: &World, changed: &mut Mask) -> bool {
        let storage = world.read_storage::<T>();
        let touched = self.journal.read(&storage);
        let mut has_changed = touched.is_restart();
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
                has_changed = true;
            }
        }
        has_changed
    }

    fn rows(&self, word: usize, is_wanted: impl Fn(&T) -> bool) -> u64 {
        let groups = self.words.get(word).into_iter().flatten();
        groups.filter(|(value, _)| is_wanted(value)).fold(0, |all, (_, bits)| all | bits)
    }
}

/// The links of the hierarchy, if that is replicated.
pub(super) type Hierarchy<'a> = Option<&'a ReadLinks<'a, ChildOf>>;

/// What the world says of who sees what. It is read once for all clients.
#[derive(Default)]
pub(super) struct Audiences {
    pub family: Family,
    owners: Groups<Owner>,
    rooms: Groups<Room>,
    seen_by_all: Groups<SeenByAll>,
    predicted: Groups<Predicted>,
    priorities: Groups<Priority>,
    private_roots: Groups<Private>,
    /// By word, the rows that are private to each client, with their descendants.
    private: FxHashMap<usize, Vec<(ClientId, u64)>>,
    /// The *words* in which any of that has changed in this tick.
    pub changed: Mask,
    /// Whether a walk of the hierarchy might end elsewhere than in the last tick.
    walks_differ: bool,
}

impl Audiences {
    /// The family has been brought up to date.
    pub fn refresh(&mut self, world: &World) {
        self.changed.clear();
        self.changed.add_all(&self.family.changed);
        let has_relinked = !self.changed.is_empty();
        self.owners.refresh(world, &mut self.changed);
        self.walks_differ = self.rooms.refresh(world, &mut self.changed) || has_relinked;
        self.seen_by_all.refresh(world, &mut self.changed);
        self.predicted.refresh(world, &mut self.changed);
        self.priorities.refresh(world, &mut Mask::default());
        if self.private_roots.refresh(world, &mut self.changed) || has_relinked {
            self.find_private(world);
        }
    }

    fn find_private(&mut self, world: &World) {
        let (roots, links) = (world.read_storage::<Private>(), world.links::<ChildOf>());
        let (old, mut open) = (std::mem::take(&mut self.private), Vec::new());
        for (root, &Private(client)) in (&world.entities(), &roots).join() {
            open.push(root);
            while let Some(entity) = open.pop() {
                let (word, bit) = split(row_of(entity));
                let groups = self.private.entry(word).or_default();
                match groups.iter_mut().find(|it| it.0 == client) {
                    Some((_, bits)) => *bits |= bit,
                    None => groups.push((client, bit)),
                }
                open.extend(links.sources(entity).filter(|&child| !roots.contains(child)));
            }
        }
        let differs = |word: &&usize| old.get(word) != self.private.get(word);
        for &word in old.keys().chain(self.private.keys()).filter(differs) {
            self.changed.add(word as Row);
            self.walks_differ = true;
        }
    }

    pub fn owned_by(&self, client: ClientId, word: usize) -> u64 {
        self.owners.rows(word, |owner| owner.0 == client)
    }

    pub fn predicted(&self, word: usize) -> u64 {
        self.predicted.rows(word, |_| true)
    }

    pub fn with_priority(&self, word: usize) -> u64 {
        self.priorities.rows(word, |it| it.0 > 1)
    }

    /// The rows that are private to the client, and those that are private to another.
    pub fn private(&self, client: ClientId, word: usize) -> (u64, u64) {
        let add = |(own, others), &(whose, bits): &(ClientId, u64)| match whose == client {
            true => (own | bits, others),
            false => (own, others | bits),
        };
        self.private.get(&word).into_iter().flatten().fold((0, 0), add)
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
    /// The rows that it sees by themselves, and that have a parent or a child.
    seeds: Mask,
    /// The rows that those bring along.
    relatives: Mask,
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
            seeds: Mask::default(),
            relatives: Mask::default(),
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
            Interest::Near { enter, leave, .. } | Interest::NearCharacter { enter, leave } => {
                let centre =
                    if let Interest::Near { centre, .. } = interest { Some(centre) } else { None };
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
        #[cfg(feature = "scene")]
        if was_near != self.near.is_some() {
            self.is_new = true;
        }
        self.set_rule(rule);
    }

    #[cfg(feature = "scene")]
    pub fn look_around(
        &mut self,
        client: ClientId,
        surroundings: &Surroundings<'_>,
        shadow: &Shadow,
    ) {
        if let (Some(near), Rule::Rows(before)) = (self.near, &self.rule) {
            self.set_rule(Rule::Rows(surroundings.rows(client, near, before, shadow)));
        }
    }

    fn set_rule(&mut self, rule: Rule) {
        match (&self.rule, &rule) {
            (Rule::All, Rule::All) => {}
            (Rule::Rooms(old), Rule::Rooms(new)) if old == new => {}
            (Rule::Rows(old), Rule::Rows(new)) => self.doubtful.add_differing_words(old, new),
            _ => self.is_new = true,
        }
        self.rule = rule;
    }

    /// The rows that the rule chooses.
    fn chosen(&self, audiences: &Audiences, word: usize) -> u64 {
        match &self.rule {
            _ if word == split(RESOURCES).0 => !0,
            Rule::All => !0,
            Rule::Rooms(rooms) => {
                audiences.rooms.rows(word, |it| rooms.binary_search(&it.0).is_ok())
            }
            Rule::Rows(rows) => rows.word(word),
        }
    }

    pub fn admits(&self, audiences: &Audiences, word: usize) -> u64 {
        self.chosen(audiences, word)
            | audiences.seen_by_all.rows(word, |_| true)
            | self.relatives.word(word)
    }

    /// Brings the relatives up to date, once the doubtful words are known.
    pub fn find_relatives(
        &mut self,
        (shadow, audiences, links): (&Shadow, &Audiences, Hierarchy<'_>),
        client: ClientId,
    ) {
        let Some(links) = links.filter(|_| !matches!(self.rule, Rule::All)) else {
            self.seeds.clear();
            return self.relatives.clear();
        };
        // Interest by distance has found the relatives of what is near.
        #[cfg(feature = "scene")]
        let spreads = if self.near.is_some() { 0 } else { !0 };
        #[cfg(not(feature = "scene"))]
        let spreads = !0;
        let mut is_stale = audiences.walks_differ;
        for word in self.doubtful.iter().map(|word| word as usize) {
            let (private, withheld) = audiences.private(client, word);
            let shown =
                self.chosen(audiences, word) & spreads | audiences.seen_by_all.rows(word, |_| true);
            let seen = shown & !withheld | private | audiences.owned_by(client, word);
            let seeds = seen & shadow.live.word(word) & audiences.family.members.word(word);
            is_stale |= seeds != self.seeds.word(word);
            self.seeds.set_word(word, seeds);
        }
        if !is_stale {
            return;
        }
        let follows = |entity: Entity| {
            let (word, bit) = split(row_of(entity));
            (audiences.rooms.rows(word, |_| true) | audiences.private(client, word).1) & bit == 0
        };
        let (mut below, mut above, mut open) = (Mask::default(), Mask::default(), Vec::new());
        for (word, rows) in self.seeds.words() {
            for seed in rows_in(word, rows).map(|row| shadow.occupants[row as usize].handle) {
                let is_new = |it: &Entity| !self.seeds.contains(row_of(*it)) && follows(*it);
                let mut child = seed;
                while let Some(parent) = links.target(child).filter(is_new)
                    && !above.contains(row_of(parent))
                {
                    above.add(row_of(parent));
                    child = parent;
                }
                open.push(seed);
                while let Some(parent) = open.pop() {
                    for child in links.sources(parent).filter(is_new) {
                        below.add(row_of(child));
                        open.push(child);
                    }
                }
            }
        }
        below.add_all(&above);
        self.doubtful.add_differing_words(&self.relatives, &below);
        self.relatives = below;
    }
}

fn rows_of(indices: &BitSet) -> Mask {
    let mut rows = Mask::default();
    indices.iter().for_each(|index| rows.add(row_of_index(index)));
    rows
}
