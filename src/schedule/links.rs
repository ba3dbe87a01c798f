//! Turns the declared orders into links between nodes.

use std::ops::Range;

use rustc_hash::FxHashMap;
use turnstile_dispatcher::{Cause, internal::Step};

use super::{
    BuildError,
    label::Key,
    outline::{Item, Node, Outline, Relation},
    plugin_tree::PluginTree,
    stage_order::{StageId, StageOrder},
    task::WorkloadEnd,
};

/// An order or an allowance between two labels, from the builder.
pub(super) struct Rule {
    pub(super) labels: [Key; 2],
    pub(super) is_order: bool,
}

/// Two sets of nodes that may conflict with each other without an order.
pub(super) type Allowance = [Vec<Range<usize>>; 2];

fn count(ranges: &[Range<usize>]) -> usize {
    ranges.iter().map(Range::len).sum()
}

fn allowance(sides: [&[&Item]; 2]) -> Allowance {
    sides.map(|side| side.iter().map(|item| item.nodes.clone()).collect())
}

/// Finds what a label stands for.
struct Bearers<'a> {
    labelled: FxHashMap<&'a Key, Vec<&'a Item>>,
    plugins: &'a PluginTree,
}

impl<'a> Bearers<'a> {
    fn plugins(&self, label: &Key) -> Option<&'a [usize]> {
        self.plugins.find(&label.as_borne())
    }

    /// The result is empty for a plugin without systems, and for an absent label that may be so.
    fn of(
        &self,
        label: &Key,
        short_of: &[usize],
        used_by: impl FnOnce() -> String,
    ) -> Result<Vec<&'a Item>, BuildError> {
        let of_plugins = || Some(self.plugins.items(self.plugins(label)?, short_of));
        let found = self.labelled.get(&label.as_borne()).cloned().or_else(of_plugins);
        found.or(label.may_be_absent.then(Vec::new)).ok_or_else(|| {
            let labels = self.labelled.keys().copied().chain(self.plugins.labels());
            let mut known: Vec<_> = labels.map(|key| key.name.to_string()).collect();
            known.sort_unstable();
            known.dedup();
            BuildError::UnknownLabel { label: label.name.to_string(), used_by: used_by(), known }
        })
    }
}

impl Outline {
    /// Links the chains and the references to labels, now that every label is known.
    pub(super) fn link(
        &mut self,
        rules: &[Rule],
        plugins: &PluginTree,
        stages: &StageOrder,
    ) -> Result<Vec<Allowance>, BuildError> {
        for [first, second] in std::mem::take(&mut self.chained) {
            self.link_items(&[&first], &[&second]);
        }
        let (labelled, relations) =
            (std::mem::take(&mut self.labelled), std::mem::take(&mut self.relations));
        let mut bearers = Bearers { labelled: FxHashMap::default(), plugins };
        for (label, item) in &labelled {
            bearers.labelled.entry(label).or_default().push(item);
        }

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
            let all = bearers.of(label, &[], || self.name_of(items[0]))?;
            let others: Vec<_> = all.iter().copied().filter(|it| it.stage == stage).collect();
            match relation {
                Relation::After => {
                    self.check_stages(&all, &items, stages)?;
                    self.link_items(&others, &items);
                }
                Relation::Before => {
                    self.check_stages(&items, &all, stages)?;
                    self.link_items(&items, &others);
                }
                Relation::AmbiguousWith => allowances.push(allowance([&items, &others])),
            }
        }
        for rule in rules {
            allowances.extend(self.link_rule(rule, &bearers, stages)?);
        }
        Ok(allowances)
    }

    fn link_rule(
        &mut self,
        Rule { labels: [one, other], is_order }: &Rule,
        bearers: &Bearers<'_>,
        stages: &StageOrder,
    ) -> Result<Option<Allowance>, BuildError> {
        let method = if *is_order { "order" } else { "allow_conflicts" };
        let used_by = || format!(".{method}({}, {})", one.name, other.name);
        let plugins = [one, other].map(|label| bearers.plugins(label));
        let firsts = bearers.of(one, plugins[1].unwrap_or_default(), used_by)?;
        let seconds = bearers.of(other, plugins[0].unwrap_or_default(), used_by)?;
        if !is_order {
            return Ok(Some(allowance([&firsts, &seconds])));
        }
        // Whoever orders two plugins need not know which stages they use.
        if plugins.contains(&None) {
            self.check_stages(&firsts, &seconds, stages)?;
        }
        let mut sides = [firsts, seconds];
        sides.iter_mut().for_each(|items| items.sort_by_cached_key(|item| item.stage.rank));
        let [firsts, seconds] = &sides;
        for firsts in firsts.chunk_by(|a, b| a.stage == b.stage) {
            let start = seconds.partition_point(|item| item.stage < firsts[0].stage);
            let end = seconds.partition_point(|item| item.stage <= firsts[0].stage);
            self.link_items(firsts, &seconds[start..end]);
        }
        Ok(None)
    }

    /// Refuses an order if the stages put all of `firsts` after all of `seconds`.
    fn check_stages(
        &self,
        firsts: &[&Item],
        seconds: &[&Item],
        stages: &StageOrder,
    ) -> Result<(), BuildError> {
        let earliest = firsts.iter().min_by_key(|item| item.stage);
        let (Some(first), Some(second)) = (earliest, seconds.first()) else { return Ok(()) };
        if seconds.iter().any(|item| item.stage >= first.stage) {
            return Ok(());
        }
        let systems = [first, second].map(|item| self.name_of(item));
        let stages = [first, second].map(|item| format!("{:?}", stages.name(item.stage)));
        Err(BuildError::AcrossStages { systems, stages })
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
        stage: StageId,
        firsts: &[Range<usize>],
        seconds: &[Range<usize>],
        cause: Option<Cause>,
    ) {
        /// A junction costs each frame a little, so a few links are better made directly.
        const FEW: usize = 8;
        if seconds.is_empty() {
            return;
        }
        let mut links = Vec::new();
        for nodes in firsts {
            links.extend(nodes.clone().map(|earlier| (earlier, cause.clone())));
        }
        if links.len().min(count(seconds)) > FEW {
            let junction = Node::plain(stage, Step::junction(), WorkloadEnd::default(), links);
            links = vec![(self.nodes.len(), cause)];
            self.nodes.push(junction);
        }
        for nodes in seconds {
            self.nodes[nodes.clone()].iter_mut().for_each(|it| it.links.extend_from_slice(&links));
        }
    }
}
