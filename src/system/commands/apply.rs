//! The commands that can be queued, and how each applies.

use std::{any::type_name, iter::from_fn, marker::PhantomData};

use shred::World;
use turnstile_dispatcher::MaybeSend;
use turnstile_storages::AccessMut;

use super::queue::{Applying, Command};
use crate::{
    entity::handle::Entity,
    event::{Event, Events},
    relation::prefab::{CloneError, Extent},
    storage::{Component, MaskedStorage},
    world::{edit::Bundle, editor::Editor},
};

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
        while let Some(Self { reserved, bundle }) = front.next() {
            let Some(entity) = reserved else {
                editor.spawn(bundle.into_parts());
                if front.left() >= WORTH_A_BATCH {
                    let unreserved = from_fn(|| front.next_if(|next| next.reserved.is_none()));
                    editor.spawn_each(
                        None,
                        unreserved.map(|spawn| spawn.bundle.into_parts()),
                        |_| (),
                    );
                }
                continue;
            };
            if editor.spawn_reserved(entity, bundle.into_parts()).is_err() {
                editor.report_dead(entity, "spawn", type_name::<B>());
            }
        }
    }
}

/// A bare handle is a deletion, so that a streak of them is a slice of entities.
impl Command for Entity {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (mut front, editor) = applying.front::<Self>();
        let (deletion, refusal) = editor.delete_as_commanded(front.peek_all());
        front.discard(deletion.deleted);
        let has_met_the_dead = deletion.conclude().is_err();
        if (has_met_the_dead || refusal.is_some())
            && let Some(entity) = front.next()
        {
            editor.report(entity, "delete", "", refusal.map(Into::into));
        }
    }
}

pub(super) struct Instantiate<B> {
    pub(super) template: Entity,
    /// Set if the system asked for the handle.
    pub(super) reserved: Option<Entity>,
    pub(super) overrides: B,
}

impl<B: Bundle + MaybeSend + 'static> Command for Instantiate<B> {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (mut front, editor) = applying.front::<Self>();
        let Some(Self { template, reserved, overrides }) = front.next() else { return };
        if let Some(dead) = reserved.filter(|&entity| !editor.entities().is_alive(entity)) {
            return editor.report_dead(dead, "instantiate", type_name::<B>());
        }
        let is_alike =
            |next: &Self| next.template == template && next.reserved.or(reserved).is_none();
        let alike = from_fn(|| front.next_if(is_alike)).map(|next| next.overrides);
        let all = [overrides].into_iter().chain(alike).map(B::into_parts);
        // Copies are made awake, but an earlier command may have put the handle to sleep.
        let sleeper = reserved.filter(|&entity| editor.entities().is_dormant(entity));
        sleeper.iter().for_each(|&entity| _ = editor.set_dormant(entity, false));
        let outcome = editor.instantiate((template, Extent::Tree), reserved, all);
        sleeper.iter().for_each(|&entity| _ = editor.set_dormant(entity, true));
        if let Err(error) = outcome {
            _ = editor.delete(reserved.as_slice()).conclude();
            match error {
                CloneError::Dead(_) => {
                    editor.report_dead(template, "instantiate", type_name::<B>())
                }
                // As with a bundle that repeats a component, it is the program that is wrong.
                _ => panic!("{error}"),
            }
        }
    }
}

/// A change that is too rare to need a type of its own, and that leaves the world in its place.
pub(super) struct Edit<F>(pub(super) F);

impl<F: FnOnce(&mut Editor<'_>) + MaybeSend + 'static> Command for Edit<F> {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (front, editor) = applying.front::<Self>();
        front.for_each(|Self(edit)| edit(editor));
    }
}

pub(super) struct Insert<B>(pub(super) Entity, pub(super) B);

impl<B: Bundle + MaybeSend + 'static> Command for Insert<B> {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (front, editor) = applying.front::<Self>();
        for Self(entity, bundle) in front {
            if editor.insert(entity, bundle.into_parts()).is_err() {
                editor.report_dead(entity, "insert", type_name::<B>());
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
                editor.report_dead(entity, "insert", type_name::<C>());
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
                editor.report_dead(entity, "remove", type_name::<B>());
            }
        }
    }
}

pub(super) struct Modify<T, F>(pub(super) Entity, pub(super) F, pub(super) PhantomData<fn() -> T>);

impl<T: Component, F: FnOnce(&mut T) + MaybeSend + 'static> Command for Modify<T, F> {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (front, editor) = applying.front::<Self>();
        for Self(entity, change, _) in front {
            let is_alive = editor.with_storage(|storage: &mut MaskedStorage<T>, entities| {
                storage.belong_to(entities);
                let is_alive = entities.is_alive(entity);
                if is_alive && let Some(mut row) = storage.rows.get_mut(entity.id()) {
                    change(row.access_mut());
                }
                is_alive
            });
            if !is_alive {
                editor.report_dead(entity, "modify", type_name::<T>());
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
