//! How the values of one type are hashed.
//!
//! A type's hash is the sum of its rows' hashes, each of which is seeded with the type's stable name.
//! So it does not depend on any order or on the size of a word, and a type with no rows adds nothing.

use std::any::type_name;

use hibitset::BitSetLike;
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::{
    Index,
    internal::{BlockNews, JournalCursor, WORD_BITS, Words, ones},
};

use crate::{
    entity::handle::Entity,
    save::portable::{Portable, StableHasher},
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
    pub(crate) fn update(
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
}

#[inline]
pub(crate) fn sum_word(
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
pub(crate) fn finish<T: Portable>(mut hasher: StableHasher, value: &T) -> u64 {
    if let Err(error) = hasher.write(value) {
        panic!(
            "a `{}` has no checksum, since it cannot be serialized: {error}. Give the field \
             `#[serde(skip)]`, or declare the type as only `rewound`",
            short_name(type_name::<T>())
        );
    }
    hasher.finish()
}
