//! What the view has been told of one component type, and how that differs from what joins see.

use hibitset::BitSetLike;
use turnstile_storages::{
    Index,
    internal::{JournalCursor, WORD_BITS, Words, ones},
};

use crate::{
    entity::handle::Entity,
    storage::Component,
    system::Look,
    world::{edit::Losses, editor::Editor},
};

pub(super) fn look<T: Component>(
    editor: &mut Editor<'_>,
    cursor: &mut JournalCursor,
    words: &mut Vec<(usize, usize)>,
) -> bool {
    let Some((storage, entities)) = editor.existing_storage::<T>() else {
        *cursor = JournalCursor::default();
        return false;
    };
    storage.belong_to(entities);
    let mask = storage.rows.mask();
    let goes_on = storage.rows.read_journal(cursor, |news| {
        let reshaped = ones(news.reshaped).map(|bit| news.block * WORD_BITS + bit);
        words.extend(reshaped.map(|word| (word, mask.layer0(word))));
    });
    if !goes_on {
        words.extend(Words::new(mask));
    }
    goes_on
}

pub(super) struct Sight {
    look: Look,
    cursor: JournalCursor,
    /// For each word, the members that the view knows of, and the generation of each.
    shown: Vec<(usize, [i32; WORD_BITS])>,
}

/// Both lists ascend by index.
#[derive(Default)]
pub(super) struct Difference {
    pub(super) vanished: Vec<Entity>,
    pub(super) appeared: Vec<Entity>,
}

impl Sight {
    pub(super) fn new(look: Look) -> Self {
        Self { look, cursor: JournalCursor::default(), shown: Vec::new() }
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = Entity> {
        self.shown.iter().enumerate().flat_map(|(word, (bits, generations))| {
            ones(*bits)
                .map(move |bit| Entity::new((word * WORD_BITS + bit) as Index, generations[bit]))
        })
    }

    /// Takes in what joins see now. One of the `losses` that is still there vanishes and appears.
    pub(super) fn catch_up(&mut self, editor: &mut Editor<'_>, losses: &Losses) -> Difference {
        let (mut words, mut difference) = (Vec::new(), Difference::default());
        if !(self.look)(editor, &mut self.cursor, &mut words) {
            words
                .extend(self.shown.iter().enumerate().filter(|it| it.1.0 != 0).map(|it| (it.0, 0)));
            words.sort_by_cached_key(|it| it.0);
            words.dedup_by_key(|it| it.0);
        }
        let entities = editor.entities();
        for (word, members) in words {
            if self.shown.len() <= word {
                self.shown.resize(word + 1, (0, [0; WORD_BITS]));
            }
            let (bits, generations) = &mut self.shown[word];
            for bit in ones(*bits | members) {
                let index = (word * WORD_BITS + bit) as Index;
                let old = (*bits >> bit & 1 == 1).then(|| Entity::new(index, generations[bit]));
                let new = (members >> bit & 1 == 1).then(|| entities.entity(index));
                if old != new || old.is_some_and(|old| losses.include(old)) {
                    difference.vanished.extend(old);
                    difference.appeared.extend(new);
                    generations[bit] = new.map_or(0, |new| new.generation().id());
                }
            }
            *bits = members;
        }
        difference
    }
}
