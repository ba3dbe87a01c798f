//! Images of a relation's table, and the way back to them.

use std::{any::type_name, marker::PhantomData};

use hibitset::BitSetLike;
use shred::{ResourceId, World};
use turnstile_storages::internal::{HeldPanic, ones};

use super::{Column, LinkTable, List, Relation, Row, Side};
use crate::{
    entity::handle::Entity,
    snapshot::image::{Chunks, Image, Imager, Scale, WordImage},
    world::{
        editor::Editor,
        registry::{
            Coverage, Facts, Images, Kept, Limits, Restore, Rewinding, Role, Subject, Tracking,
            Unshared,
        },
    },
};

/// The fields are those of [`LinkTable`]. `C` and `L` are images or imagers.
#[derive(Default)]
pub(crate) struct Columns<C, L> {
    pub(super) rows: C,
    pub(super) lists: [L; 2],
    unused: Chunks,
    end: u32,
}

pub(crate) type TableImage<R> = Columns<Image<Row<R>>, Image<List>>;
type TableImager<R> = Columns<Imager<Row<R>>, Imager<List>>;

const SIDES: [Side; 2] = [Side::Source, Side::Target];

fn put_word<T: Clone>(column: &mut Column<T>, word: &WordImage<'_, T>) {
    let had = column.mask().layer0(word.word);
    ones(had & !word.filled).for_each(|bit| _ = column.discard(word.index(bit)));
    word.iter().for_each(|(bit, value)| _ = column.insert(word.index(bit), value.clone()));
    if had & word.filled != 0 {
        // A row that stays may be of another link.
        column.mark_reshaped(word.word);
    }
}

struct OfLinks<R>(PhantomData<fn() -> R>);

impl<R: Relation> Rewinding for OfLinks<R> {
    fn capture(
        &self,
        world: &mut World,
        _: &ResourceId,
        tracking: &mut Tracking,
    ) -> Option<Box<dyn Kept>> {
        LinkTable::<R>::capture(world, tracking)
    }

    fn restore(&self, world: &mut World, restore: Restore<'_>) {
        LinkTable::<R>::restore(world, restore);
    }

    fn weigh(&self, images: Images<'_>, scale: &mut Scale<'_>) {
        let empty = TableImage::<R>::default();
        let tables = images.or(&empty);
        Image::weigh(tables.map(|it| &it.rows), scale);
        (0..2).for_each(|side| Image::weigh(tables.map(|it| &it.lists[side]), scale));
    }

    fn compare(&self, images: Images<'_>, found: &mut dyn FnMut(Unshared<'_>)) {
        TableImage::<R>::compare(images.or(&TableImage::default()), found);
    }
}

impl<R: Relation> LinkTable<R> {
    /// A relation is always rewound, or its links would dangle.
    pub(crate) fn subject() -> Subject {
        let coverage = Coverage::Rewound(&OfLinks::<R>(PhantomData));
        let (id, facts) =
            (ResourceId::new::<Self>(), Facts { coverage, ..Facts::default() }.into());
        Subject { id, role: Role::Relation(Self::TYPE), rust_name: type_name::<R>(), facts }
    }

    fn capture(world: &mut World, tracking: &mut Tracking) -> Option<Box<dyn Kept>> {
        let (table, imager) = (world.get_mut::<Self>()?, tracking.get::<TableImager<R>>());
        imager.unused = imager.unused.next(&table.unused);
        Some(Box::new(TableImage {
            rows: imager.rows.capture(&table.simulated_rows()),
            lists: SIDES
                .map(|side| imager.lists[side as usize].capture(&table.simulated_lists(side))),
            unused: imager.unused.clone(),
            end: table.end,
        }))
    }

    fn restore(world: &mut World, restore: Restore<'_>) {
        let (mut editor, empty) = (Editor::new(world), TableImage::default());
        let (table, image) = (editor.table::<R>().0, restore.image().unwrap_or(&empty));
        if let Some(Limits { indices, lost_links }) = restore.only {
            let lost = lost_links.iter().find(|it| it.0 == restore.subject.id);
            return table.relink(image, indices, lost.map_or(&[], |it| &it.1));
        }
        let mut panic = HeldPanic::default();
        if panic.catch(|| table.go_back_to(image, restore.tracking.get())).is_none() {
            // Half of one state and half of another would be no lists at all.
            let (world, listing) = (table.world.clone(), table.listing.take());
            let torn = std::mem::replace(table, Self { world, listing, ..Self::default() });
            panic.catch(|| drop(torn));
        }
        panic.resume();
    }

    fn go_back_to(&mut self, image: &TableImage<R>, imager: &mut TableImager<R>) {
        let restoring = imager.rows.begin_restore(&self.simulated_rows(), &image.rows);
        let lists = SIDES.map(|side| {
            let (imager, image) = (&mut imager.lists[side as usize], &image.lists[side as usize]);
            imager.begin_restore(&self.simulated_lists(side), image)
        });
        let targets = lists[Side::Target as usize].words().map(|it| it.word);
        let cut = self.cut_tails(restoring.words().map(|it| it.word), targets);
        if R::MANY_TARGETS {
            for word in restoring.words() {
                let rows = ones(self.rows.mask().layer0(word.word)).map(|bit| word.index(bit));
                for row in rows.filter_map(|link| self.rows.get(link)) {
                    self.numbers.remove(&row.ends.map(Entity::id));
                }
            }
            for word in restoring.words() {
                let links =
                    word.iter().map(|(bit, row)| (row.ends.map(Entity::id), word.index(bit)));
                self.numbers.extend(links);
            }
        }
        for word in restoring.words() {
            word.iter().for_each(|(_, row)| self.list_ends(row.ends));
            put_word(&mut self.rows, &word);
        }
        for (column, restoring) in self.lists.iter_mut().zip(&lists) {
            restoring.words().for_each(|word| put_word(column, &word));
        }
        self.join_tails(cut);
        imager.rows.end_restore(&self.rows, restoring);
        for ((column, imager), restoring) in self.lists.iter().zip(&mut imager.lists).zip(lists) {
            imager.end_restore(column, restoring);
        }
        if !image.unused.is(&self.unused) {
            self.unused = image.unused.iter().collect();
        }
        (self.end, imager.unused) = (image.end, image.unused.clone());
    }
}
