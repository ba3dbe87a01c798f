//! A relation's journal, which names the words of the sources whose links may have changed.

use std::ops::Deref;

use hibitset::BitSetLike;
use turnstile_storages::{
    Index,
    internal::{BlockNews, WORD_BITS, ones},
};

use super::{
    Links, Relation,
    table::{LinkTable, Side},
};
use crate::storage::changes::{Journaled, Members, Reading};

impl<R: Relation, D: Deref<Target = LinkTable<R>>> Journaled for Links<'_, R, D> {
    fn tell(&self, Reading { cursor, second_cursor, touched, .. }: &mut Reading) {
        let table = &*self.table;
        let goes_on = if R::MANY_TARGETS {
            // The lists tell of links that came and went, and the rows of data that was written.
            let lists = &table.lists[Side::Source as usize];
            let lists_go_on = lists.read_journal(second_cursor, |news| touched.add(news));
            let rows_go_on = table.rows.read_journal(cursor, |news| {
                let firsts =
                    ones(news.touched).map(|bit| (news.block * WORD_BITS + bit) * WORD_BITS);
                let links = firsts.flat_map(|first| first..first + WORD_BITS);
                for row in links.filter_map(|link| table.rows.get(link as Index)) {
                    let word = row.ends[Side::Source as usize].id() as usize / WORD_BITS;
                    let (block, bit) = (word / WORD_BITS, word % WORD_BITS);
                    touched.add(BlockNews { block, touched: 1 << bit, reshaped: 0 });
                }
            });
            lists_go_on && rows_go_on
        } else {
            table.rows.read_journal(cursor, |news| touched.add(news))
        };
        if !goes_on {
            touched.restart(table.mask(Side::Source));
        }
    }

    #[inline]
    fn members(&self, word: usize) -> Members {
        Members { enabled: self.table.mask(Side::Source).layer0(word), ..Members::default() }
    }
}
