//! How a component gets from an original to its copies.

use std::marker::PhantomData;

use hibitset::BitSetLike;
use turnstile_storages::internal::WORD_BITS;

use crate::{
    entity::handle::{LinkedMapping, MapEntities, map_erased, probing::Findings},
    storage::{Component, Declaration},
    world::{
        editor::Editor,
        registry::{Cloning, ComponentType, Copies, MapHandles},
    },
};

impl<T: Component> Declaration<T> {
    /// Lets entities that have a `T` be cloned. The derive says so by itself of a `Clone` type, unless
    /// that is generic.
    pub fn cloneable(mut self) -> Self
    where
        T: Clone,
    {
        self.facts.cloning = Cloning::By(copy::<T>);
        self
    }

    /// Lets entities that have a `T` be cloned, and gives the clones none. The derive says so as
    /// `#[turnstile(left_out_of_clones)]`.
    pub fn left_out_of_clones(mut self) -> Self {
        self.facts.cloning = Cloning::LeftOut;
        self
    }
}

fn copy<T: Component + Clone>(
    editor: &mut Editor<'_>,
    copies: &Copies<'_>,
    position: usize,
    map_handles: Option<MapHandles>,
    _: &dyn ComponentType,
) {
    let (original, entities) = (copies.originals[position].id(), copies.of(position));
    let Some((storage, living)) = editor.existing_storage::<T>() else { return };
    storage.belong_to(living);
    let Some(model) = storage.rows.get_filled(original).cloned() else { return };
    let map_handles = map_handles.or_else(LinkedMapping::find::<T>);
    let make = |nth| {
        let mut value = model.clone();
        if let Some(map_handles) = map_handles {
            map_handles(&mut value, &mut |entity| copies.counterpart(entity, nth));
        }
        value
    };
    let is_switched_off = storage.rows.is_switched_off(original);
    if storage.reactions.is_none() && !is_switched_off {
        let end = living.end_after(0);
        storage.rows.reserve(entities.len(), if entities.len() < WORD_BITS { 0 } else { end });
        return storage.fill_vacancies(&living.registry, entities, make);
    }
    // The original's word stands for the types that are cloned: a copy lacks what it lacks.
    let is_left_out =
        |id| living.registry.facts_of(id).is_some_and(|it| matches!(it.cloning, Cloning::LeftOut));
    let required = storage.reactions.iter().flat_map(|reactions| {
        let (all, is_unmet) = (reactions.facts.requirements.iter(), reactions.is_unmet(original));
        all.filter(move |(id, _)| is_unmet || is_left_out(id)).map(|&(_, require)| require)
    });
    let required = Vec::from_iter(required);
    for (nth, &entity) in entities.iter().enumerate() {
        if editor.with_storage::<T, _>(|storage, _| storage.rows.filled().contains(entity.id())) {
            continue;
        }
        editor.insert_without_requirements(entity, make(nth));
        for &require in &required {
            editor.pending.get_or_insert_default().requirements.push((entity, require));
        }
        editor.with_storage::<T, _>(|it, _| it.rows.set_enabled(entity.id(), !is_switched_off));
    }
}

/// Lets the derive declare what a type implements. Where a bound below does not hold, the call falls
/// to the trait's method of that name, which declares nothing.
pub struct Probe<T>(pub PhantomData<T>);

impl<T: Component + Clone> Probe<T> {
    /// Declares that it is `Clone`.
    pub fn if_clone(&self, declaration: Declaration<T>) -> Declaration<T> {
        declaration.cloneable()
    }
}

impl<T: Component> Probe<T> {
    /// Declares how its handles are rewritten, if it has any.
    pub fn maps_by(
        &self,
        mut declaration: Declaration<T>,
        Findings { map, missed }: Findings,
    ) -> Declaration<T> {
        (declaration.facts.map_handles, declaration.facts.unmapped_field) = (map, missed);
        declaration
    }
}

impl<T: MapEntities + 'static> Probe<T> {
    /// Its own impl, which takes the place of what the derive makes of its fields.
    pub fn own_mapping(&self) -> Option<MapHandles> {
        Some(map_erased::<T>)
    }
}

/// See [`Probe`].
pub trait Otherwise<T> {
    /// Declares nothing.
    fn if_clone(&self, declaration: Declaration<T>) -> Declaration<T> {
        declaration
    }

    /// It has none.
    fn own_mapping(&self) -> Option<MapHandles> {
        None
    }
}

impl<T> Otherwise<T> for Probe<T> {}
