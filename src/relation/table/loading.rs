//! What saves ask of a relation's table, and how a load fills it.

use super::{LinkTable, NONE, Relation, Row, Side};
use crate::{entity::handle::Entity, world::editor::Editor};

impl<R: Relation> LinkTable<R> {
    pub(in crate::relation) fn has_links_from(editor: &mut Editor<'_>, sources: &[Entity]) -> bool {
        let Some(table) = editor.existing::<Self>() else { return false };
        sources.iter().any(|source| table.mask(Side::Source).contains(source.id()))
    }

    /// Adds links between living entities, from sources that had none. They close no cycle, and come
    /// in the order of their targets' lists, each with its rank in that of its source.
    pub(crate) fn add_links(&mut self, links: impl Iterator<Item = ([Entity; 2], u32, R)>) {
        let mut ranked = Vec::new();
        for (ends, rank, data) in links {
            // A merge may have been told to give two targets one handle.
            if self.find(ends).is_some() {
                continue;
            }
            let number = if R::MANY_TARGETS { self.number(ends) } else { Ok(ends[0].id()) };
            let lament = |error: &_| log::warn!("{:?} lacks one of its links: {error}", ends[0]);
            let Ok(link) = number.inspect_err(lament) else { continue };
            self.rows.insert(link, Row { ends, neighbours: [[NONE; 2]; 2], data });
            self.attach(Side::Source, link, NONE);
            self.attach(Side::Target, link, NONE);
            ranked.extend(R::MANY_TARGETS.then_some((rank, link)));
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().for_each(|(_, link)| self.move_before(Side::Source, link, NONE));
    }
}
