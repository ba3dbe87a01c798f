//! Components, out of their storage and into it, a word at a time.

use std::any::Any;

use hibitset::{BitSetAnd, BitSetLike, BitSetNot};
use shred::{ResourceId, World};
use turnstile_storages::{
    AccessMut, Index, TryDefault, UnprotectedStorage,
    internal::{Footprint, HeldPanic, WORD_BITS, indices, ones},
};

use crate::{
    entity::{fetch_entities, handle::Entity},
    save::codec::edit::{Edit, convert},
    save::portable::{Portable, StableHasher, Value},
    storage::{Component, MaskedStorage, declaration::AsComponent},
    world::{
        edit::Bundle,
        editor::Editor,
        registry::{
            Coverage, Kept,
            saved::{
                Chosen, InRole, Item, Reached, Saved, Shape, Sum, Taken, Values, finish, no_values,
                sum_word, typed,
            },
        },
    },
};

impl<T: Component + Portable + Kept + Clone> Saved for InRole<T, AsComponent> {
    fn no_values(&self) -> Box<dyn Values> {
        no_values::<T>()
    }

    fn coverage(&self) -> Coverage {
        Coverage::Rewound(MaskedStorage::<T>::REWINDING)
    }

    fn take(&self, world: &World, id: &ResourceId, chosen: &Chosen) -> Taken {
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
                values
                    .extend(indices.filter_map(|index| rows.get_filled(index).cloned()).map(Item));
            }
        }
        let disabled = chosen.among(|word| rows.switched_off_in(word));
        Some((Shape::Column { holders, disabled }, Box::new(values)))
    }

    fn obstacle(&self, world: &World, id: &ResourceId) -> Option<String> {
        let can_be_made =
            || *id == ResourceId::new::<MaskedStorage<T>>() && T::Storage::try_default().is_ok();
        (!world.has_value_raw(id.clone()) && !can_be_made())
            .then(|| "the world has no storage for it. Call `register_with_storage` first".into())
    }

    fn put(
        &self,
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
            if is_inert
                && (dormant.is_empty() || !owners.iter().any(|it| dormant.contains(it.id())))
            {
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

    fn clear(&self, world: &mut World, id: &ResourceId) {
        let Some(mut storage) = world.try_fetch_mut_by_id::<MaskedStorage<T>>(id.clone()) else {
            return;
        };
        let (entities, mut panic) = (fetch_entities(world), HeldPanic::default());
        if indices(BitSetAnd(storage.rows.filled(), entities.view_mask())).next().is_none() {
            return storage.clear();
        }
        let simulated = BitSetAnd(storage.rows.filled(), BitSetNot(entities.view_mask()));
        for index in Vec::from_iter(indices(simulated)) {
            panic.catch(|| MaskedStorage::drop(&mut storage, index));
        }
        panic.resume();
    }

    fn footprint(&self) -> Option<(Footprint, usize)> {
        Some((T::Storage::FOOTPRINT, size_of::<T>()))
    }

    fn hash(&self, world: &World, id: &ResourceId, seed: StableHasher, sum: &mut Sum) -> u64 {
        let Some(storage) = world.try_fetch_by_id::<MaskedStorage<T>>(id.clone()) else { return 0 };
        let (rows, entities) = (&storage.rows, fetch_entities(world));
        let hash = |index: Index| {
            let mut hasher = seed;
            hasher.write_u64(u64::from(index) << 1 | u64::from(rows.is_switched_off(index)));
            rows.get_filled(index).map_or(0, |value| finish(hasher, value))
        };
        sum.update(
            |cursor, found| rows.read_journal(cursor, found),
            rows.filled(),
            |word, noted| {
                sum_word(
                    word,
                    rows.filled().layer0(word) & !entities.view_mask().layer0(word),
                    hash,
                    |index| entities.entity(index),
                    noted,
                )
            },
        )
    }

    fn get(&self, world: &World, id: &ResourceId, index: Index) -> Reached<Value> {
        world.try_fetch_by_id::<MaskedStorage<T>>(id.clone())?.rows.get_filled(index).map(Value::of)
    }

    fn set(&self, world: &World, id: &ResourceId, index: Index, edit: Edit<'_>) -> Reached<()> {
        let mut storage = world.try_fetch_mut_by_id::<MaskedStorage<T>>(id.clone())?;
        storage.belong_to(&fetch_entities(world));
        Some(edit.make(storage.rows.get_filled(index)?).map(|component| {
            if let Some(mut row) = storage.rows.get_filled_mut(index) {
                edit.apply(component, row.access_mut());
            }
        }))
    }

    fn make(&self, value: &Value) -> Reached<Box<dyn Kept>> {
        Some(convert::<T>(value).map(|it| Box::new(it) as _))
    }

    fn insert(&self, editor: &mut Editor<'_>, id: ResourceId, entity: Entity, made: Box<dyn Any>) {
        let component: T = *made.downcast().expect("facts are kept by type");
        if T::STANDS_FOR_RUNTIME_TYPES {
            MaskedStorage::lend(editor, id, |it, living| it.insert(living, entity, component));
        } else {
            editor.insert(entity, component.into_parts()).expect("the entity is alive");
        }
    }

    fn remove(&self, editor: &mut Editor<'_>, id: ResourceId, entity: Entity) -> bool {
        if T::STANDS_FOR_RUNTIME_TYPES {
            MaskedStorage::<T>::lend(editor, id, |it, _| it.remove(entity.id())).flatten().is_some()
        } else {
            matches!(editor.remove::<<T as Bundle>::Parts>(entity), Ok(Some(_)))
        }
    }
}
