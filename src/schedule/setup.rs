//! What a schedule does once to each world, and a world's record of the plugins that have done it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shred::World;
use turnstile_dispatcher::MaybeSend;

use super::{label::Key, plugin::AnyPlugin, plugin_list::Entry};

trait Prepare: Fn(&mut World) + MaybeSend {}

impl<F: Fn(&mut World) + MaybeSend> Prepare for F {}

/// One call of `on_setup`.
pub(super) struct Setup {
    prepare: Box<dyn Prepare>,
    owner: Option<Owner>,
}

struct Owner {
    key: Key,
    plugin: Arc<dyn AnyPlugin>,
    /// How many of the plugin's setups come before this one.
    nth: usize,
}

/// For each plugin, the value that came first, and how many of its setups have begun.
#[derive(Default)]
pub(super) struct PluginRecord(FxHashMap<Key, (Arc<dyn AnyPlugin>, usize)>);

impl Setup {
    pub(super) fn new(
        prepare: impl Fn(&mut World) + MaybeSend + 'static,
        plugin: Option<&mut Entry>,
    ) -> Self {
        let owner = plugin.map(|Entry { key, plugin, setups, .. }| {
            *setups += 1;
            Owner { key: key.clone(), plugin: plugin.clone(), nth: *setups - 1 }
        });
        Self { prepare: Box::new(prepare), owner }
    }

    /// Says what is wrong, if the record's world has its plugin with other settings.
    pub(super) fn clash(&self, record: &PluginRecord) -> Option<String> {
        let Owner { key, plugin, .. } = self.owner.as_ref()?;
        let (first, _) = record.0.get(key)?;
        (!Arc::ptr_eq(first, plugin) && !first.is_same_as(&**plugin)).then(|| {
            format!(
                "another schedule has set up the plugin `{}` on this world, with settings that may \
                 differ, and this one's would be lost. If they are equal, say so in `Plugin::is_same`. \
                 To have both, give each its own `Plugin::name`",
                key.name
            )
        })
    }

    /// Notes that it begins. Returns `false` if another schedule has run it on the record's world.
    pub(super) fn claim(&self, record: &mut PluginRecord) -> bool {
        let Some(Owner { key, plugin, nth }) = &self.owner else { return true };
        let (_, begun) = record.0.entry(key.clone()).or_insert_with(|| (plugin.clone(), 0));
        let is_due = *begun <= *nth;
        *begun += usize::from(is_due);
        is_due
    }

    pub(super) fn run(&mut self, world: &mut World) {
        (self.prepare)(world);
    }

    /// What messages call it.
    pub(super) fn name(&self) -> String {
        let of_plugin = |owner: &Owner| format!("a setup of the plugin `{}`", owner.key.name);
        self.owner.as_ref().map_or_else(|| "a setup of the schedule".to_owned(), of_plugin)
    }
}
