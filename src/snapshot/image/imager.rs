//! Makes images of one column and goes back to them, in time that follows the changes.

use turnstile_storages::internal::{JournalCursor, WORD_BITS, ones};

use super::{Image, Source, WordImage};

pub(crate) struct Imager<T> {
    /// Taken out during the work, so that after a panic the whole column counts as changed.
    cursor: JournalCursor,
    /// What the column held at `cursor`.
    latest: Image<T>,
}

impl<T> Default for Imager<T> {
    fn default() -> Self {
        Self { cursor: JournalCursor::default(), latest: Image::default() }
    }
}

impl<T> Imager<T> {
    /// The cursor, and each block with its words that may differ from the latest image.
    fn changes(&mut self, source: &impl Source<T>) -> (JournalCursor, Vec<(usize, usize)>) {
        let (mut cursor, mut changes) = (std::mem::take(&mut self.cursor), Vec::new());
        if !source.news(&mut cursor, |news| changes.push((news.block, news.touched))) {
            let blocks = source.words().div_ceil(WORD_BITS).max(self.latest.blocks());
            changes.extend((0..blocks).map(|block| (block, !0)));
        }
        changes.retain_mut(|(block, words)| {
            *words &= !source.left_out(*block);
            *words != 0
        });
        (cursor, changes)
    }

    pub(crate) fn capture(&mut self, source: &impl Source<T>) -> Image<T> {
        let (cursor, changes) = self.changes(source);
        changes.into_iter().for_each(|(block, words)| self.latest.renew(block, words, source));
        self.cursor = cursor;
        self.latest.clone()
    }

    /// The first half of a restore: what `target` has in each word that may differ.
    pub(crate) fn begin_restore<'t>(
        &mut self,
        source: &impl Source<T>,
        target: &'t Image<T>,
    ) -> Restoring<'t, T> {
        let (cursor, changes) = self.changes(source);
        let ends = [self.latest.blocks(), target.blocks(), changes.last().map_or(0, |it| it.0 + 1)];
        let mut due = vec![0; ends.into_iter().fold(0, usize::max)];
        changes.into_iter().for_each(|(block, words)| due[block] = words);
        for (block, words) in due.iter_mut().enumerate().filter(|(_, words)| **words != !0) {
            *words |= self.latest.differences(target, block);
        }
        Restoring { cursor, due, target }
    }

    /// Takes it that the column now holds the target.
    pub(crate) fn end_restore(&mut self, source: &impl Source<T>, restoring: Restoring<'_, T>) {
        (self.cursor, self.latest) = (restoring.cursor, restoring.target.clone());
        source.news(&mut self.cursor, |_| ());
    }
}

pub(crate) struct Restoring<'t, T> {
    cursor: JournalCursor,
    /// For each block, a bit for each word.
    due: Vec<usize>,
    target: &'t Image<T>,
}

impl<'t, T> Restoring<'t, T> {
    /// Offers `put` the values of each stretch of full words, with the first word. It returns how many
    /// words it has dealt with, which [`words`](Self::words) then leaves out.
    #[inline]
    pub(crate) fn offer_full_words(&mut self, mut put: impl FnMut(usize, &'t [T]) -> usize) {
        for (block, due) in self.due.iter_mut().enumerate() {
            let mut left = *due;
            while left != 0 {
                let bit = left.trailing_zeros();
                let (word, most) =
                    (block * WORD_BITS + bit as usize, (left >> bit).trailing_ones());
                let values = self.target.full_words(word, most as usize);
                let done = if values.is_empty() { 0 } else { put(word, values) as u32 };
                let from = |bit| usize::MAX.unbounded_shl(bit);
                *due &= from(bit + done) | !from(bit);
                left &= from(bit + done.max(1));
            }
        }
    }

    #[inline]
    pub(crate) fn words(&self) -> impl Iterator<Item = WordImage<'t, T>> {
        let words = |(block, &bits)| ones(bits).map(move |bit| block * WORD_BITS + bit);
        self.due.iter().enumerate().flat_map(words).map(|word| self.target.word(word))
    }
}
