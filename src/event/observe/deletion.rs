//! Observers that run inside a deletion, while the entities are still whole.

use std::sync::Arc;

use turnstile_storages::internal::HeldPanic;

use super::{
    reaction::Reaction,
    roster::{Observer, Roster},
};
use crate::{
    entity::handle::Entity,
    system::{
        HasParts, Notice, Topic,
        custom::{Detached, Part, Uses, each_part},
        report_to_trace,
    },
    world::{
        editor::Editor,
        registry::{TypeNumber, Upkeep},
    },
};

/// Why such an observer cannot be added, if it is one.
pub(super) fn refusal(name: &str, uses: &Uses, body: &mut dyn HasParts) -> Option<String> {
    let mut is_stuck = false;
    if let [Topic::Deletion(_)] = uses.topics[..] {
        each_part!(body, Deferred(part) => is_stuck |= part.detach().is_none());
    }
    is_stuck.then(|| {
        format!(
            "`{name}` cannot be added: it runs inside a deletion, where only `Commands` can hold work \
             for later. Take `Commands`, and `run` a closure"
        )
    })
}

#[cfg_attr(not(feature = "parallel"), allow(clippy::arc_with_non_send_sync))]
pub(super) fn enlist(
    editor: &mut Editor<'_>,
    declare: fn(&mut Editor<'_>) -> TypeNumber,
    observer: Arc<Observer>,
) {
    let storage = declare(editor);
    Arc::make_mut(&mut Roster::of(editor).of_deletions).push((storage, observer));
    editor.entities().registry.deletions.announce = Some(announce);
}

fn announce(editor: &mut Editor<'_>, going: &[Entity], panic: &mut HeldPanic) {
    let observers = Roster::of(editor).of_deletions.clone();
    for &entity in going.iter().filter(|it| !it.is_view()) {
        for (storage, observer) in observers.iter() {
            if editor.keep_up(*storage, Upkeep::Has(entity.id())) {
                call(editor, observer, entity, panic);
            }
        }
    }
}

/// Its commands wait for the observers' next round. So they cannot disturb this deletion, and those
/// that delete more need no recursion.
fn call(editor: &mut Editor<'_>, observer: &Arc<Observer>, entity: Entity, panic: &mut HeldPanic) {
    let mut notice = Notice { entity, origin: entity, payload: None, is_stopped: false };
    let (mut body, mut commands) = (observer.lock(), Leftover(Vec::new()));
    let error = observer.call_only(&mut **body, editor.world(), Some(&mut notice), panic);
    report_to_trace!(editor.world(), Observer & observer.name);
    each_part!(body, Deferred(part) => if part.pending() > 0 {
        commands.0.extend(part.detach());
    });
    if error.is_some() || !commands.0.is_empty() {
        let observer = observer.clone();
        Roster::send(editor, move |reaction: &mut Reaction<'_>| {
            error.into_iter().for_each(|source| reaction.fail(&observer, source));
            reaction.apply(&observer, &mut commands);
        });
    }
}

struct Leftover(Vec<Box<dyn Detached>>);

impl HasParts for Leftover {
    fn parts(&mut self, visit: &mut dyn FnMut(Part<'_>)) {
        self.0.iter_mut().for_each(|work| visit(Part::Deferred(&mut **work)));
    }
}
