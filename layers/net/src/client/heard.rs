//! Keeps what a game has made of the server's events, across a replay.
//!
//! Each event is read once, since its reader may also print or play it. So a replay of a tick in which one was read
//! cannot come to the same end. Whatever is not replicated, and has changed in such a tick, is put back as the tick
//! first left it. The server's word takes care of the rest.

use std::{collections::BTreeMap, sync::Arc};

use turnstile_ecs::{
    prelude::*,
    snapshot::{Item, Selection, SnapshotError},
};

use super::mirror::Mirror;
use crate::{outbox::Outbox, types::Schema};

/// A number that changes when the game reads an event, or may do so in its next step.
pub(super) fn progress(world: &mut World, schema: &Schema) -> u64 {
    let mut sum = world.fetch::<Outbox>().channel_writes;
    schema.each_log(world, |log| sum = sum.wrapping_add(log.reading_progress()));
    sum
}

/// Puts back the predicted entities' components and links that differ between the two, unless the server sets them.
pub(super) fn restore_changes(
    world: &mut World,
    mirror: &Mirror,
    [before, after]: [&Snapshot; 2],
) -> Result<(), SnapshotError> {
    let mut predicted = mirror.predicted_entities(world);
    predicted.sort_unstable();
    let mut changed = BTreeMap::<Arc<str>, Vec<Entity>>::new();
    for difference in before.diff(after) {
        if let Item::Component { entity, name } | Item::Link { source: entity, name, .. } =
            difference.item
            && predicted.binary_search(&entity).is_ok()
        {
            changed.entry(name).or_default().push(entity);
        }
    }
    for (name, entities) in changed {
        let is_replicated =
            mirror.schema.types.iter().any(|it| it.is_of_entities() && *it.name == *name);
        if !is_replicated && !name.starts_with("turnstile_net::") {
            let selection = Selection::default().entities(entities).component_by_name(&name);
            after.restore_part(world, &selection.skip_lost_links())?;
        }
    }
    Ok(())
}
