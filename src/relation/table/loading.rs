//! How a load fills a relation's table.

use super::{LinkTable, NONE, Relation, Side};
use crate::entity::handle::Entity;

impl<R: Relation> LinkTable<R> {
    /// Adds links between living entities, for which there is room. They close no cycle among
    /// themselves, and come in the order of their targets' lists, each with its rank in that of its source.
    ///
    /// A source that was only unloaded may have been linked since. That is newer, so a link that
    /// would contradict it is not made.
    pub(crate) fn add_links(&mut self, links: impl Iterator<Item = ([Entity; 2], u32, R)>) {
        let (links, mut ranked) = (Vec::from_iter(links), Vec::new());
        let is_target = |end: Entity| self.mask(Side::Target).contains(end.id());
        let cycles = R::ACYCLIC && links.iter().any(|(ends, ..)| is_target(ends[0]));
        for (ends, rank, data) in links {
            let is_taken = !R::MANY_TARGETS && self.mask(Side::Source).contains(ends[0].id());
            if !is_taken && self.link_checking(cycles, ends, data).is_ok() && R::MANY_TARGETS {
                ranked.extend(self.find(ends).map(|link| (rank, link)));
            }
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().for_each(|(_, link)| self.move_before(Side::Source, link, NONE));
    }
}
