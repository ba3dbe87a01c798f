//! The commands that can be queued, and how each applies.

use std::{any::type_name, error::Error, fmt, iter::from_fn, marker::PhantomData};

use shred::World;
use turnstile_dispatcher::{MaybeSend, internal::short_name};

use super::queue::{Applying, Command};
use crate::{
    edit::{Bundle, Parts},
    editor::Editor,
    events::{Event, Events},
    handle::Entity,
    storage::Component,
};

/// A command or lazy update that was skipped, because its entity had been deleted.
///
/// It is logged as a warning, and sent as an event if an `EventReader<CommandError>` has been set up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandError {
    /// The dead entity.
    pub entity: Entity,
    /// `"spawn"`, `"delete"`, `"insert"` or `"remove"`.
    pub action: &'static str,
    /// The type name of the bundle. It is empty for a deletion.
    pub bundle: &'static str,
}

impl fmt::Display for CommandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "skipped `{}({:?}", self.action, self.entity)?;
        if !self.bundle.is_empty() {
            write!(f, ", {}", short_name(self.bundle))?;
        }
        f.write_str(")`: the entity was deleted before it applied. Order the system before the one that deletes")
    }
}

impl Error for CommandError {}

#[cold]
fn report(editor: &mut Editor<'_>, entity: Entity, action: &'static str, bundle: &'static str) {
    let error = CommandError { entity, action, bundle };
    log::warn!("{error}");
    if let Some(events) = editor.existing::<Events<CommandError>>() {
        events.send(error);
    }
}

pub(super) struct Spawn<B> {
    /// Set if the system asked for the handle.
    pub(super) reserved: Option<Entity>,
    pub(super) bundle: B,
}

impl<B: Bundle + MaybeSend + 'static> Command for Spawn<B> {
    fn apply(applying: &mut Applying<'_, '_>) {
        /// Below this, setting a batch up costs more than it saves.
        const WORTH_A_BATCH: usize = 8;
        let (mut front, editor) = applying.front::<Self>();
        // A batch fills its storages on this thread.
        let may_batch = !editor.has_backlog() || B::Parts::PUTTING_OFF < 2;
        while let Some(Self { reserved, bundle }) = front.next() {
            let Some(entity) = reserved else {
                editor.spawn(bundle.into_parts());
                if may_batch && front.left() >= WORTH_A_BATCH {
                    let unreserved = from_fn(|| front.next_if(|next| next.reserved.is_none()));
                    editor.spawn_each(unreserved.map(|spawn| spawn.bundle.into_parts()), |_| ());
                }
                continue;
            };
            if editor.spawn_reserved(entity, bundle.into_parts()).is_err() {
                report(editor, entity, "spawn", type_name::<B>());
            }
        }
    }
}

/// A bare handle is a deletion, so that a streak of them is a slice of entities.
impl Command for Entity {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (mut front, editor) = applying.front::<Self>();
        let deletion = editor.delete(front.peek_some());
        front.discard(deletion.deleted);
        if let Some(dead) = deletion.conclude().err().and_then(|_| front.next()) {
            report(editor, dead, "delete", "");
        }
    }
}

pub(super) struct Insert<B>(pub(super) Entity, pub(super) B);

impl<B: Bundle + MaybeSend + 'static> Command for Insert<B> {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (front, editor) = applying.front::<Self>();
        for Self(entity, bundle) in front {
            if editor.insert(entity, bundle.into_parts()).is_err() {
                report(editor, entity, "insert", type_name::<B>());
            }
        }
    }
}

/// Inserts from an iterator that is not advanced until then.
pub(super) struct InsertAll<I>(pub(super) I);

impl<C: Component, I: IntoIterator<Item = (Entity, C)> + MaybeSend + 'static> Command
    for InsertAll<I>
{
    fn apply(applying: &mut Applying<'_, '_>) {
        let (front, editor) = applying.front::<Self>();
        for (entity, component) in front.flat_map(|all| all.0) {
            if editor.insert(entity, component.into_parts()).is_err() {
                report(editor, entity, "insert", type_name::<C>());
            }
        }
    }
}

pub(super) struct Remove<B>(pub(super) Entity, pub(super) PhantomData<fn() -> B>);

impl<B: Bundle + 'static> Command for Remove<B> {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (front, editor) = applying.front::<Self>();
        for Self(entity, _) in front {
            if editor.discard::<B::Parts>(entity).is_err() {
                report(editor, entity, "remove", type_name::<B>());
            }
        }
    }
}

pub(super) struct SendEvent<E>(pub(super) E);

impl<E: Event> Command for SendEvent<E> {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (front, editor) = applying.front::<Self>();
        if editor.existing::<Events<E>>().is_none() {
            Events::<E>::of(editor.world());
        }
        if let Some(events) = editor.existing::<Events<E>>() {
            front.for_each(|Self(event)| events.send(event));
        }
    }
}

pub(super) struct Closure<F>(pub(super) F);

impl<F: FnOnce(&mut World) + MaybeSend + 'static> Command for Closure<F> {
    fn apply(applying: &mut Applying<'_, '_>) {
        if let Some(Self(closure)) = applying.front::<Self>().0.next() {
            applying.run_closure(closure);
        }
    }
}
