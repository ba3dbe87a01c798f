//! The layer's share of the check that a schedule makes when it is set up.

use std::any::type_name;

use turnstile_ecs::{
    World,
    world::{WorldOps, meet_attached},
};

use super::declare::Declared;
use crate::outbox::{Asked, Outbox, Received};

/// A line for each type that a system sends or waits to receive, and that could never arrive.
pub(crate) fn missing_declarations(world: &mut World, undeclared: &[&'static str]) -> Vec<String> {
    let sent = world.get_mut::<Outbox>().map_or(Vec::new(), |it| it.announced.clone());
    let is_used = |it: &Declared| (it.is_awaited)(world) || sent.iter().any(|sent| sent.0 == it.id);
    let clash = meet_attached(world, |_, it| is_used(it)).err();
    let declared = Vec::from_iter(world.attached::<Declared>().map(|(_, it)| it.rust_name));
    let wrappers =
        [(type_name::<Received<()>>(), "reliable"), (type_name::<Asked<()>>(), "callable")];
    let unwrap = |event: &'static str, (wrapper, function): (&str, &'static str)| {
        Some((event.strip_prefix(wrapper.strip_suffix("()>")?)?.strip_suffix('>')?, function))
    };
    let awaited =
        undeclared.iter().filter_map(|event| wrappers.iter().find_map(|&it| unwrap(event, it)));
    let line = |(event, function): (&str, &str)| {
        let name = event.rsplit("::").next().filter(|_| !declared.contains(&event))?;
        Some(format!(
            "event `{event}`: add `#[derive(Event)] #[turnstile(name = {name:?}, with({function}))]`"
        ))
    };
    awaited.chain(sent.iter().map(|it| (it.1, "reliable"))).filter_map(line).chain(clash).collect()
}
