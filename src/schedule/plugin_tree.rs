//! Which systems a plugin's label stands for.
//!
//! A plugin lies inside the innermost one through which all its adders came. So what two plugins
//! share belongs to neither, whichever was added first, and the two can be ordered.
//!
//! ```text
//! Game adds Physics and Audio       Game
//! Physics adds Shapes and Clock     |- Physics - Shapes
//! Audio adds Clock                  |- Audio
//!                                   '- Clock
//! ```

use rustc_hash::FxHashMap;
use turnstile_dispatcher::internal::short_name;

use super::{
    label::Key,
    outline::Item,
    plugin::plugin_named,
    plugin_list::{Entry, PluginList},
};

#[derive(Clone, Default)]
struct Branch {
    parent: Option<usize>,
    depth: usize,
    children: Vec<usize>,
    /// What it has added itself.
    items: Vec<Item>,
    /// An expression for its label, and no other plugin's.
    spelling: String,
}

pub(super) struct PluginTree {
    /// By the plugins' numbers.
    branches: Vec<Branch>,
    labels: FxHashMap<Key, Vec<usize>>,
}

impl PluginTree {
    pub(super) fn of(list: &PluginList) -> Self {
        let branches = vec![Branch::default(); list.entries.len()];
        let mut tree = Self { branches, labels: FxHashMap::default() };
        for &number in list.finished.iter().rev() {
            let adders = list.entries[number].adders.iter().copied();
            if let Some(parent) = adders.reduce(|a, b| tree.meet(a?, b?).0).flatten() {
                tree.branches[parent].children.push(number);
                tree.branches[number].parent = Some(parent);
                tree.branches[number].depth = tree.branches[parent].depth + 1;
            }
        }
        tree.label_all(&list.entries);
        tree
    }

    fn label_all(&mut self, entries: &[Entry]) {
        let named = |name: &str| Key::of_label(&plugin_named(name.to_owned()));
        let mut uses = FxHashMap::<String, usize>::default();
        for entry in entries {
            let mut names = vec![entry.key.name.to_string(), short_name(entry.type_name)];
            names.push(entry.type_name.into());
            names.sort_unstable();
            names.dedup();
            names.into_iter().for_each(|name| *uses.entry(name).or_default() += 1);
        }
        for (number, entry) in entries.iter().enumerate() {
            let (name, short) = (&*entry.key.name, short_name(entry.type_name));
            let unique = [name, entry.type_name].into_iter().find(|name| uses[*name] == 1);
            let alias = unique.map_or_else(|| format!("{name}#{}", number + 1), str::to_owned);
            let keys = [entry.key.clone(), named(name)].into_iter();
            keys.chain((alias != name).then(|| named(&alias)))
                .for_each(|key| self.labels.entry(key).or_default().push(number));

            // The user has a value of that name at hand only if they have added it themselves.
            let is_a_value = !entry.has_data
                && entry.adders.contains(&None)
                && uses[&short] == 1
                && short.chars().all(|next| next.is_alphanumeric() || next == '_');
            self.branches[number].spelling =
                if is_a_value { short } else { format!("plugin_named({alias:?})") };
        }
    }

    pub(super) fn add_item(&mut self, plugin: usize, item: Item) {
        self.branches[plugin].items.extend((!item.nodes.is_empty()).then_some(item));
    }

    /// The plugins that have this label.
    pub(super) fn find(&self, label: &Key) -> Option<&[usize]> {
        self.labels.get(label).map(Vec::as_slice)
    }

    pub(super) fn labels(&self) -> impl Iterator<Item = &Key> {
        self.labels.keys()
    }

    pub(super) fn spelling(&self, plugin: usize) -> &str {
        &self.branches[plugin].spelling
    }

    /// The items of these plugins and of those inside them, short of `others`: a plugin can be
    /// ordered against a part of itself.
    pub(super) fn items(&self, plugins: &[usize], others: &[usize]) -> Vec<&Item> {
        let (mut left, mut items) = (plugins.to_vec(), Vec::new());
        while let Some(plugin) = left.pop() {
            let Branch { children, items: own, .. } = &self.branches[plugin];
            items.extend(own);
            left.extend(children.iter().filter(|child| !others.contains(child)));
        }
        items
    }

    /// For each of so many nodes, the plugin that added it.
    pub(super) fn owners(&self, nodes: usize) -> Vec<Option<usize>> {
        let mut owners = vec![None; nodes];
        for (plugin, branch) in self.branches.iter().enumerate() {
            branch.items.iter().for_each(|item| owners[item.nodes.clone()].fill(Some(plugin)));
        }
        owners
    }

    pub(super) fn outermost(&self, plugin: usize) -> usize {
        std::iter::successors(Some(plugin), |&inner| self.branches[inner].parent)
            .last()
            .unwrap_or(plugin)
    }

    /// The innermost plugin that holds both, and for each the outermost that holds it and not the
    /// other. One that holds the other stands for itself.
    pub(super) fn meet(&self, one: usize, other: usize) -> (Option<usize>, [usize; 2]) {
        let (mut reached, mut last) = ([Some(one), Some(other)], [one, other]);
        while reached[0] != reached[1] {
            let depths = reached.map(|plugin| plugin.map(|plugin| self.branches[plugin].depth));
            let deeper = usize::from(depths[1] > depths[0]);
            last[deeper] = reached[deeper].expect("only the top has no depth");
            reached[deeper] = self.branches[last[deeper]].parent;
        }
        (reached[0], last)
    }
}
