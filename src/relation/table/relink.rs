//! Giving some sources the links that they have in an image, while the others keep theirs.

use hibitset::BitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use turnstile_storages::internal::indices;

use super::{LinkTable, NONE, Relation, Row, Side, rewind::TableImage};
use crate::entity::handle::Entity;

type IsAlive<'a> = &'a dyn Fn(Entity) -> bool;

impl<R: Relation> LinkTable<R> {
    /// `lost` are the [`misfits`](Self::misfits), in order.
    pub(super) fn relink(&mut self, image: &TableImage<R>, sources: &BitSet, lost: &[[Entity; 2]]) {
        for source in indices(sources) {
            let kept: FxHashSet<_> = image
                .links_at(Side::Source, source)
                .filter_map(|row| self.find(row.ends))
                .collect();
            let mut link = self.list(Side::Source, source).first;
            while let Some(row) = self.rows.get(link) {
                let next = row.neighbours[Side::Source as usize][1];
                if !kept.contains(&link) {
                    self.unlink(link);
                }
                link = next;
            }
        }
        let rows = indices(sources).flat_map(|source| image.links_at(Side::Source, source));
        for Row { ends, data, .. } in rows.filter(|row| lost.binary_search(&row.ends).is_err()) {
            self.link_checking(false, *ends, data.clone()).expect("there is room for it");
            self.find(*ends).into_iter().for_each(|it| self.move_before(Side::Source, it, NONE));
        }
    }

    /// The sources' links in the image whose target is dead, for which there is no room, or that would
    /// close a cycle.
    pub(in crate::relation) fn misfits(
        &self,
        image: &TableImage<R>,
        sources: &BitSet,
        is_alive: IsAlive<'_>,
    ) -> FxHashSet<[Entity; 2]> {
        let all = indices(sources)
            .flat_map(|source| image.links_at(Side::Source, source))
            .map(|row| row.ends);
        let (mut lost, mut new) = (FxHashSet::default(), Vec::new());
        for ends in all {
            if !is_alive(ends[1]) {
                lost.insert(ends);
            } else if self.find(ends).is_none() {
                new.push(ends);
            }
        }
        if R::MANY_TARGETS {
            lost.extend(new.drain(self.room().min(new.len())..));
        }
        if R::ACYCLIC {
            let targets = |source: Entity| match sources.contains(source.id()) {
                true => image.links_at(Side::Source, source.id()).map(|row| row.ends[1]).collect(),
                false => {
                    self.related(Side::Source, source.id()).filter(|&it| is_alive(it)).collect()
                }
            };
            break_cycles(&new, &targets, &mut lost);
        }
        lost
    }
}

/// Adds one of the `new` links of each cycle to `lost`. The other links form none. It is a depth-first
/// search from the new ones, and so visits only what lies above them.
fn break_cycles(
    new: &[[Entity; 2]],
    targets: &dyn Fn(Entity) -> Vec<Entity>,
    lost: &mut FxHashSet<[Entity; 2]>,
) {
    let is_new = FxHashSet::from_iter(new.iter().copied());
    // Whether each entity that has been met is done with, or still on the path.
    let mut is_done = FxHashMap::<Entity, bool>::default();
    for &[root, _] in new {
        if is_done.contains_key(&root) {
            continue;
        }
        is_done.insert(root, false);
        let mut path = vec![(root, targets(root))];
        while let Some((source, left)) = path.last_mut() {
            let (source, next) = (*source, left.pop());
            let Some(target) = next else {
                is_done.insert(source, true);
                path.pop();
                continue;
            };
            let mut link = [source, target];
            match is_done.get(&target) {
                _ if lost.contains(&link) => {}
                Some(true) => {}
                None => {
                    is_done.insert(target, false);
                    path.push((target, targets(target)));
                }
                Some(false) => {
                    while !is_new.contains(&link) {
                        is_done.remove(&link[0]);
                        path.pop();
                        link = [path.last().expect("a cycle has a new link").0, link[0]];
                    }
                    lost.insert(link);
                }
            }
        }
    }
}
