//! Finds the line that mends a conflict with a plugin's system, which the user cannot edit.
//!
//! Each order that it proposes joins the declared ones, so all the lines of one error can be pasted
//! together and make no cycle.

use rustc_hash::FxHashMap;

use super::{outline::Node, plugin_tree::PluginTree, systems::Role};

#[derive(Clone, Copy, PartialEq)]
enum Party {
    Plugin(usize),
    /// A node that no plugin added.
    System(usize),
}

pub(super) struct Remedies<'a> {
    nodes: &'a [Node],
    plugins: &'a PluginTree,
    owners: Vec<Option<usize>>,
    /// For each node, and then for each junction of a proposed order.
    followers: Vec<Vec<usize>>,
    /// An error lists few conflicts.
    given: Vec<([Party; 2], String)>,
}

impl<'a> Remedies<'a> {
    pub(super) fn new(nodes: &'a [Node], plugins: &'a PluginTree) -> Self {
        let mut followers = vec![Vec::new(); nodes.len()];
        for (position, node) in nodes.iter().enumerate() {
            node.links.iter().for_each(|&(earlier, _)| followers[earlier].push(position));
        }
        let owners = plugins.owners(nodes.len());
        Self { nodes, plugins, owners, followers, given: Vec::new() }
    }

    /// `None` if whoever wrote one of the two nodes wrote the other.
    pub(super) fn of(&mut self, pair: [usize; 2]) -> Option<String> {
        let parties = match pair.map(|node| self.owners[node]) {
            [one, other] if one == other => return None,
            [Some(one), Some(other)] => self.plugins.meet(one, other).1.map(Party::Plugin),
            _ => pair.map(|node| match self.owners[node] {
                Some(plugin) => Party::Plugin(self.plugins.outermost(plugin)),
                None => Party::System(node),
            }),
        };
        let reversed = [parties[1], parties[0]];
        if let Some((_, remedy)) = self.given.iter().find(|it| it.0 == parties || it.0 == reversed)
        {
            return Some(remedy.clone());
        }
        let order = [parties, reversed].into_iter().find(|&order| self.try_order(order));
        let remedy = self.word(order.unwrap_or(parties), order.is_some());
        self.given.push((parties, remedy.clone()));
        Some(remedy)
    }

    fn word(&self, parties: [Party; 2], can_be_ordered: bool) -> String {
        let (node, plugin, method) = match parties {
            [Party::Plugin(first), Party::Plugin(second)] => {
                let both = [first, second].map(|plugin| self.plugins.spelling(plugin)).join(", ");
                return match can_be_ordered {
                    true => {
                        format!("Order their plugins, by adding `.order({both})` to the builder")
                    }
                    false => format!(
                        "Other orders keep either plugin from going first as a whole, so add \
                         `.allow_conflicts({both})` to the builder"
                    ),
                };
            }
            [Party::System(node), Party::Plugin(plugin)] => (node, plugin, "before"),
            [Party::Plugin(plugin), Party::System(node)] => (node, plugin, "after"),
            [Party::System(_), Party::System(_)] => unreachable!("one of them has an owner"),
        };
        let method = if can_be_ordered { method } else { "ambiguous_with" };
        let (node, plugin) = (&self.nodes[node], self.plugins.spelling(plugin));
        let guarded = if node.role == Role::Condition { "what runs under " } else { "" };
        let name = node.step.name();
        format!("One is a plugin's, so add `.{method}({plugin})` to {guarded}`{name}`")
    }

    /// Adds the order, unless it would make a cycle.
    fn try_order(&mut self, [first, second]: [Party; 2]) -> bool {
        let (firsts, seconds) = (self.members(first, second), self.members(second, first));
        let (mut left, mut is_reached) = (seconds.clone(), vec![false; self.followers.len()]);
        while let Some(node) = left.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                left.extend(&self.followers[node]);
            }
        }
        if firsts.iter().any(|&node| is_reached[node]) {
            return false;
        }
        let mut junctions = FxHashMap::<usize, usize>::default();
        for node in seconds {
            let junction = *junctions.entry(self.nodes[node].stage.rank).or_insert_with(|| {
                self.followers.push(Vec::new());
                self.followers.len() - 1
            });
            self.followers[junction].push(node);
        }
        for node in firsts {
            self.followers[node].extend(junctions.get(&self.nodes[node].stage.rank));
        }
        true
    }

    fn members(&self, party: Party, opponent: Party) -> Vec<usize> {
        let items = match (party, opponent) {
            (Party::System(node), _) => return vec![node],
            (Party::Plugin(plugin), Party::Plugin(other)) => {
                self.plugins.items(&[plugin], &[other])
            }
            (Party::Plugin(plugin), Party::System(_)) => self.plugins.items(&[plugin], &[]),
        };
        let mut members = Vec::new();
        items.iter().for_each(|item| members.extend(item.nodes.clone()));
        members
    }
}
