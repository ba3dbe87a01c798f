//! Turns the declared orders into links between nodes.

use std::ops::Range;

use rustc_hash::FxHashMap;
use turnstile_dispatcher::{Cause, internal::Step};

use super::{
    BuildError, Stage,
    label::Key,
    outline::{Item, Node, Outline, Relation},
    task::WorkloadEnd,
};

/// Two sets of nodes that may conflict with each other without an order.
pub(super) type Allowance = [Vec<Range<usize>>; 2];

fn count(ranges: &[Range<usize>]) -> usize {
    ranges.iter().map(Range::len).sum()
}

impl Outline {
    /// Links the chains and the references to labels, now that every label is known.
    pub(super) fn link(&mut self) -> Result<Vec<Allowance>, BuildError> {
        for [first, second] in std::mem::take(&mut self.chained) {
            self.link_items(&[&first], &[&second]);
        }
        let (labelled, relations) =
            (std::mem::take(&mut self.labelled), std::mem::take(&mut self.relations));
        let mut bearers = FxHashMap::<&Key, Vec<&Item>>::default();
        labelled.iter().for_each(|(label, item)| bearers.entry(label).or_default().push(item));

        // All that say the same of one label in one stage are linked together.
        let (mut groups, mut places) = (Vec::<(_, Vec<&Item>)>::new(), FxHashMap::default());
        for (item, relation, label) in &relations {
            let key = (label, *relation, item.stage);
            let place = *places.entry(key).or_insert(groups.len());
            groups.extend((place == groups.len()).then(|| (key, Vec::new())));
            groups[place].1.push(item);
        }
        let mut allowances = Vec::new();
        for ((label, relation, stage), items) in groups {
            let Some(bearers) = bearers.get(label) else {
                let mut known: Vec<_> = bearers.keys().map(|key| key.name.to_string()).collect();
                known.sort();
                known.dedup();
                let (label, used_by) = (label.name.to_string(), self.name_of(items[0]));
                return Err(BuildError::UnknownLabel { label, used_by, known });
            };
            let others: Vec<_> = bearers.iter().copied().filter(|it| it.stage == stage).collect();
            match relation {
                Relation::After if bearers.iter().all(|other| other.stage > stage) => {
                    return Err(self.across_stages(bearers[0], items[0]));
                }
                Relation::Before if bearers.iter().all(|other| other.stage < stage) => {
                    return Err(self.across_stages(items[0], bearers[0]));
                }
                Relation::After => self.link_items(&others, &items),
                Relation::Before => self.link_items(&items, &others),
                Relation::AmbiguousWith => allowances.push(
                    [items, others].map(|side| side.iter().map(|it| it.nodes.clone()).collect()),
                ),
            }
        }
        Ok(allowances)
    }

    fn across_stages(&self, first: &Item, second: &Item) -> BuildError {
        let place = |item: &Item| (self.name_of(item), item.stage);
        BuildError::AcrossStages { first: place(first), second: place(second) }
    }

    /// An order with a workload on either side only decides who draws first.
    fn link_items(&mut self, firsts: &[&Item], seconds: &[&Item]) {
        let nodes_of = |items: &[&Item], are_workloads: bool| -> Vec<_> {
            let chosen = items.iter().filter(|item| item.workload.is_some() == are_workloads);
            chosen.map(|item| item.nodes.clone()).collect()
        };
        let Some(stage) = firsts.first().map(|item| item.stage) else { return };
        for (first, second) in [(false, false), (false, true), (true, false), (true, true)] {
            let cause = (!first && !second).then_some(Cause::Declared);
            self.link_nodes(stage, &nodes_of(firsts, first), &nodes_of(seconds, second), cause);
        }
    }

    fn link_nodes(
        &mut self,
        stage: Stage,
        firsts: &[Range<usize>],
        seconds: &[Range<usize>],
        cause: Option<Cause>,
    ) {
        /// A junction costs each frame a little, so a few links are better made directly.
        const FEW: usize = 8;
        if seconds.is_empty() {
            return;
        }
        let mut links: Vec<_> =
            firsts.iter().cloned().flatten().map(|earlier| (earlier, cause.clone())).collect();
        if links.len().min(count(seconds)) > FEW {
            let junction = Node::plain(stage, Step::junction(), WorkloadEnd::default(), links);
            links = vec![(self.nodes.len(), cause)];
            self.nodes.push(junction);
        }
        seconds
            .iter()
            .cloned()
            .flatten()
            .for_each(|n| self.nodes[n].links.extend_from_slice(&links));
    }
}
