//! The layer's share of the check that a schedule makes when it is set up.

use std::any::type_name;

use turnstile_ecs::{
    World,
    world::{WorldOps, meet_attached},
};

use super::declare::Declared;
use crate::outbox::{Asked, Received};

/// A line for each type that a system waits to receive, and that could never arrive.
pub(crate) fn missing_declarations(world: &mut World, undeclared: &[&'static str]) -> Vec<String> {
    let clash = meet_attached(world, |_, it: &Declared| (it.is_awaited)(world)).err();
    let declared = Vec::from_iter(world.attached::<Declared>().map(|(_, it)| it.rust_name));
    let wrappers =
        [(type_name::<Received<()>>(), "reliable"), (type_name::<Asked<()>>(), "callable")];
    let line = |event: &str, (wrapper, function): (&str, &str)| {
        let inner = event.strip_prefix(wrapper.strip_suffix("()>")?)?.strip_suffix('>')?;
        let name = inner.rsplit("::").next().filter(|_| !declared.contains(&inner))?;
        Some(format!(
            "event `{inner}`: add `#[derive(Event)] #[turnstile(name = {name:?}, with({function}))]`"
        ))
    };
    let lines =
        undeclared.iter().filter_map(|event| wrappers.iter().find_map(|&it| line(event, it)));
    lines.chain(clash).collect()
}
