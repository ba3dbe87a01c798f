//! Components, out of their storage and into it, a word at a time.

use hibitset::BitSetLike;
use shred::{ResourceId, World};
use turnstile_storages::{
    Index, TryDefault, UnprotectedStorage,
    internal::{HeldPanic, WORD_BITS, ones},
};

use super::{
    Chosen, Shape, Storing, Values,
    storing::Taken,
    values::{Item, typed},
};
use crate::{
    entity::{fetch_entities, handle::Entity},
    save::portable::Portable,
    storage::{Component, MaskedStorage},
    world::{editor::Editor, registry::Kept},
};

impl Storing {
    pub(crate) fn of_component<T: Component + Portable + Kept + Clone>() -> Self {
        Self {
            take: take::<T>,
            obstacle: obstacle::<T>,
            put: put::<T>,
            clear: |world, id| {
                let storage = world.try_fetch_mut_by_id::<MaskedStorage<T>>(id.clone());
                storage.into_iter().for_each(|mut storage| storage.clear());
            },
            footprint: Some((T::Storage::FOOTPRINT, size_of::<T>())),
            ..Self::of_values::<T>()
        }
    }
}

fn take<T: Component + Portable + Kept + Clone>(
    world: &World,
    id: &ResourceId,
    chosen: &Chosen,
) -> Taken {
    let rows = &world.try_fetch_by_id::<MaskedStorage<T>>(id.clone())?.rows;
    let holders = chosen.among(|word| rows.filled().layer0(word));
    if holders.end() == 0 {
        return None;
    }
    let mut values = Vec::with_capacity(holders.count());
    for &(word, bits) in &chosen.words {
        let filled = rows.filled().layer0(word);
        if filled & !bits == 0 {
            rows.copy_word(word, &mut values, |value| Item(value.clone()));
        } else {
            let indices = ones(filled & bits).map(|bit| (word * WORD_BITS + bit) as Index);
            values.extend(indices.filter_map(|index| rows.get_filled(index).cloned()).map(Item));
        }
    }
    let disabled = chosen.among(|word| rows.switched_off_in(word));
    Some((Shape::Column { holders, disabled }, Box::new(values)))
}

fn obstacle<T: Component>(world: &World, id: &ResourceId) -> Option<String> {
    let can_be_made =
        || *id == ResourceId::new::<MaskedStorage<T>>() && T::Storage::try_default().is_ok();
    (!world.has_value_raw(id.clone()) && !can_be_made())
        .then(|| "the world has no storage for it. Call `register_with_storage` first".into())
}

fn put<T: Component>(
    world: &mut World,
    id: &ResourceId,
    shape: Shape,
    values: Box<dyn Values>,
    handles: &[Entity],
) {
    let Shape::Column { holders, disabled } = shape else { return };
    if !world.has_value_raw(id.clone()) {
        Editor::new(world).register::<T>();
    }
    let Some(mut storage) = world.try_fetch_mut_by_id::<MaskedStorage<T>>(id.clone()) else {
        return;
    };
    let (storage, entities) = (&mut *storage, &*fetch_entities(world));
    storage.belong_to(entities);
    let (mut values, mut panic) = (typed::<T>(values).into_iter(), HeldPanic::default());
    let last_indices = holders.iter().map(|stretch| handles[stretch.end - 1].id() as usize);
    storage.rows.reserve(values.len(), last_indices.max().map_or(0, |last| last + 1));
    let mut next = || values.next().expect("there is a value for each holder").0;
    let (dormant, is_inert) = (entities.dormant(), storage.reactions.is_none());
    // So that one dormant entity does not slow all the others.
    let at_once = if dormant.is_empty() { usize::MAX } else { WORD_BITS };
    for owners in holders.iter().flat_map(|stretch| handles[stretch].chunks(at_once)) {
        if is_inert && (dormant.is_empty() || !owners.iter().any(|it| dormant.contains(it.id()))) {
            storage.fill_vacancies(&entities.registry, owners, |_| next());
        } else {
            for &owner in owners {
                panic.catch(|| storage.insert(entities, owner, next()));
            }
        }
    }
    for position in disabled.numbers().filter(|&position| holders.contains(position)) {
        storage.rows.set_switched_off(handles[position].id(), true);
    }
    panic.resume();
}
