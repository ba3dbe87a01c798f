//! The plugins that a builder has been given, each once, and who added them.

use std::{any::type_name, sync::Arc};

use rustc_hash::FxHashMap;

use super::{Plugin, label::Key, plugin::AnyPlugin};

pub(super) struct Entry {
    pub(super) key: Key,
    pub(super) plugin: Arc<dyn AnyPlugin>,
    pub(super) type_name: &'static str,
    pub(super) has_data: bool,
    /// The plugins that added it. `None` is the builder's own user.
    pub(super) adders: Vec<Option<usize>>,
    /// How many `on_setup` calls it has made.
    pub(super) setups: usize,
    is_building: bool,
}

/// Plugins are numbered in the order in which they were first added.
#[derive(Default)]
pub(super) struct PluginList {
    pub(super) entries: Vec<Entry>,
    numbers: FxHashMap<Key, usize>,
    /// The one whose `build` is running.
    pub(super) current: Option<usize>,
    /// In the order in which their `build` ended, so each comes before all its adders.
    pub(super) finished: Vec<usize>,
    /// The name of the first that came again with other settings.
    pub(super) duplicate: Option<String>,
}

impl PluginList {
    /// Makes the plugin the current one and returns its number, unless it has been added before.
    pub(super) fn begin<P: Plugin>(&mut self, plugin: &Arc<P>) -> Option<usize> {
        let key = Key::of::<P>(P::name(plugin));
        if let Some(&number) = self.numbers.get(&key) {
            let entry = &mut self.entries[number];
            if !entry.plugin.is_same_as(&**plugin) {
                self.duplicate.get_or_insert(key.name.into());
            }
            // Of plugins that add each other, the first stays the outer one.
            entry.adders.extend((!entry.is_building).then_some(self.current));
            return None;
        }
        let number = self.entries.len();
        self.numbers.insert(key.clone(), number);
        self.entries.push(Entry {
            key,
            plugin: plugin.clone(),
            type_name: type_name::<P>(),
            has_data: size_of::<P>() > 0,
            adders: vec![self.current.replace(number)],
            setups: 0,
            is_building: true,
        });
        Some(number)
    }

    /// Returns `false` if this is not the list on which the plugin began.
    pub(super) fn end(&mut self, number: usize) -> bool {
        if self.current != Some(number) {
            return false;
        }
        let entry = &mut self.entries[number];
        (self.current, entry.is_building) = (entry.adders[0], false);
        self.finished.push(number);
        true
    }
}
