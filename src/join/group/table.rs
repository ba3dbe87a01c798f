//! A group's order in one world. It depends only on the order before, and on who the members are.

use hibitset::{BitSet, BitSetLike, BitSetOr};
use shred::{ResourceId, World};
use turnstile_storages::{
    Index,
    internal::{BlockNews, JournalCursor, Packing, WORD_BITS, Words, add_word, ones},
};

use super::member::PackedStorage;

/// One group's state in a world. Whoever fetches it writes the group's storages, so it needs no ticket.
#[derive(Default)]
pub(super) struct PackedGroup {
    pub(super) packing: Packing,
    /// One for each storage, in the order of their ids.
    cursors: Vec<JournalCursor>,
    reshaped_words: BitSet,
}

impl PackedGroup {
    #[inline]
    pub(super) fn id(number: usize) -> ResourceId {
        ResourceId::new_with_dynamic_id::<Self>(number as u64)
    }

    /// `ranks` has each storage's place among the cursors. The members in `view` come last.
    #[inline]
    pub(super) fn repack(
        &mut self,
        storages: &mut [&mut dyn PackedStorage],
        ranks: &[usize],
        view: &BitSet,
    ) {
        let Self { packing, cursors, reshaped_words } = self;
        cursors.resize_with(ranks.len(), JournalCursor::default);
        let mut goes_on = true;
        for (storage, &rank) in storages.iter().zip(ranks) {
            let mut note = |news: BlockNews| add_word(reshaped_words, news.block, news.reshaped);
            goes_on &= storage.news(&mut cursors[rank], &mut note);
        }
        if goes_on && reshaped_words.is_empty() {
            return;
        }
        let shared =
            |word| storages.iter().fold(!0, |bits, storage| bits & storage.mask().layer0(word));
        if !goes_on {
            let in_use = Words::new(BitSetOr(packing.members(), storages[0].mask()));
            reshaped_words.extend(in_use.map(|(word, _)| word as Index));
        }
        for (block, bits) in Words::new(&*reshaped_words) {
            let words = ones(bits).map(|bit| block * WORD_BITS + bit);
            words.for_each(|word| packing.set_word(word, shared(word), view.layer0(word) != 0));
        }
        packing.close_gaps();
        *reshaped_words &= &BitSet::new();
        storages.iter_mut().for_each(|storage| storage.pack(packing, !goes_on));
    }
}

/// Shows the order of the group with this number, as it was when the group was last fetched, and
/// without the view's entities.
pub(crate) fn with_order<R>(world: &World, number: usize, look: impl FnOnce(&[Index]) -> R) -> R {
    let table = world.try_fetch_by_id::<PackedGroup>(PackedGroup::id(number));
    look(table.as_ref().map_or(&[], |table| table.packing.order_without_guests()))
}

/// Has the group go on from this order. It packs its storages anew when it is next fetched.
pub(crate) fn set_order(world: &mut World, number: usize, order: impl Iterator<Item = Index>) {
    world.insert_by_id(
        PackedGroup::id(number),
        PackedGroup { packing: Packing::in_order(order), ..PackedGroup::default() },
    );
}
