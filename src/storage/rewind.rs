//! Images of a storage, and the way back to them through the write path.

use std::{any::Any, marker::PhantomData};

use hibitset::BitSetLike;
use shred::{ResourceId, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync};
use turnstile_storages::{
    AccessMut, TryDefault, UnprotectedStorage,
    internal::{HeldPanic, WORD_BITS, Words, ones},
};

use super::{Component, MaskedStorage};
use crate::{
    entity::{EntitiesRes, fetch_entities},
    snapshot::image::{Except, Image, Imager, Scale, WordImage},
    world::{
        editor::Editor,
        registry::{
            Held, Images, Kept, Restore, Rewinding, Role, Subject, Tracking, Unshared, Upkeep,
        },
    },
};

struct OfColumn<T>(PhantomData<fn() -> T>);

impl<T: Component + Clone + MaybeSend + MaybeSync> Rewinding for OfColumn<T> {
    fn capture(
        &self,
        world: &mut World,
        id: &ResourceId,
        tracking: &mut Tracking,
    ) -> Option<Box<dyn Kept>> {
        let storage = world.try_fetch_by_id::<MaskedStorage<T>>(id.clone())?;
        let entities = fetch_entities(world);
        let simulated = Except(&storage.rows, entities.view_mask());
        Some(Box::new(tracking.get::<Imager<T>>().capture(&simulated)))
    }

    fn restore(&self, world: &mut World, restore: Restore<'_>) {
        MaskedStorage::<T>::restore(world, restore);
    }

    #[cfg(feature = "save")]
    fn get<'a>(&self, image: &'a dyn Any, index: turnstile_storages::Index) -> Option<&'a dyn Any> {
        Some(image.downcast_ref::<Image<T>>()?.get(index)?)
    }

    fn weigh(&self, images: Images<'_>, scale: &mut Scale<'_>) {
        Image::<T>::weigh(images.or(&Image::default()), scale);
    }

    fn compare(&self, images: Images<'_>, found: &mut dyn FnMut(Unshared<'_>)) {
        for words in Image::<T>::unshared_words(images.or(&Image::default())) {
            let mut rows = words.each_ref().map(|word| word.values.iter());
            for bit in ones(words[0].filled | words[1].filled) {
                let values = [0, 1].map(|side| {
                    let WordImage { filled, switched_off, .. } = words[side];
                    let value = (filled >> bit & 1 == 1).then(|| rows[side].next())??;
                    Some(Held { value, is_switched_off: switched_off >> bit & 1 == 1 })
                });
                found(Unshared::Component { index: words[0].index(bit), values });
            }
        }
    }
}

impl<T: Component + Clone + MaybeSend + MaybeSync> MaskedStorage<T> {
    pub(crate) const REWINDING: &'static dyn Rewinding = &OfColumn::<T>(PhantomData);

    fn restore(world: &mut World, restore: Restore<'_>) {
        let Subject { id, role, facts, .. } = restore.subject;
        if restore.image.is_some() && !world.has_value_raw(id.clone()) {
            let Role::Component(component) = *role else { return };
            world.insert_by_id(id.clone(), Self::of_type(component, T::Storage::unwrap_default()));
            component.upkeep(&mut Editor::new(world), Upkeep::Meet);
        }
        let Some(mut storage) = world.try_fetch_mut_by_id::<Self>(id.clone()) else {
            return;
        };
        let (storage, entities, empty) = (&mut *storage, &*fetch_entities(world), Image::default());
        let (image, mut panic) = (restore.image().unwrap_or(&empty), HeldPanic::default());
        storage.belong_to(entities);
        if let Some(only) = restore.only {
            let is_same = facts.is_same.as_deref().filter(|_| storage.rows.log_if_any().is_some());
            for (word, mut bits) in Words::new(&only.indices) {
                let word = image.word(word);
                if let Some(is_same) = is_same {
                    panic.catch(|| bits &= !storage.put_unchanged(&word, bits, is_same));
                }
                storage.put_some(entities, &word, bits, &mut panic);
            }
            return panic.resume();
        }
        let imager = restore.tracking.get::<Imager<T>>();
        let mut restoring =
            imager.begin_restore(&Except(&storage.rows, entities.view_mask()), image);
        if storage.may_overwrite() && T::Storage::BY_ROW.is_some() {
            restoring.offer_full_words(|first, values| {
                let rows = storage.rows.full_words_mut(first, values.len() / WORD_BITS);
                panic.catch(|| rows.clone_from_slice(&values[..rows.len()]));
                rows.len() / WORD_BITS
            });
        }
        restoring.words().for_each(|word| storage.put_word(entities, &word, &mut panic));
        panic.resume();
        imager.end_restore(&storage.rows, restoring);
    }

    /// Whether nobody can tell a write in place from a replacement.
    #[inline]
    fn may_overwrite(&mut self) -> bool {
        self.reactions.is_none() && !self.rows.keeps_arrivals()
    }

    #[inline]
    fn put_word(&mut self, entities: &EntitiesRes, word: &WordImage<'_, T>, panic: &mut HeldPanic) {
        if self.rows.filled().layer0(word.word) != word.filled || !self.may_overwrite() {
            return self.put_some(entities, word, !0, panic);
        }
        if word.filled != 0 {
            panic.catch(|| match self.rows.word_slice_mut(word.word) {
                Some(slice) => slice.clone_from_slice(word.values),
                None => self.rows.write_word(word.word, word.values.iter(), T::clone_from),
            });
            self.put_switches(word, word.filled);
        }
    }

    /// Writes those of `bits` that are the same already, so that no watcher counts a change. Returns
    /// them. They are written all the same, since a comparison may pass over a field.
    fn put_unchanged(
        &mut self,
        word: &WordImage<'_, T>,
        bits: usize,
        is_same: &dyn Fn(&dyn Any, &dyn Any) -> bool,
    ) -> usize {
        let bits = bits & !(self.rows.switched_off_in(word.word) ^ word.switched_off);
        let mut done = 0;
        for (bit, value) in word.iter().filter(|(bit, _)| bits >> bit & 1 == 1) {
            if self.rows.get_filled(word.index(bit)).is_some_and(|now| is_same(now, value)) {
                self.rows.write_unwatched(word.index(bit), &mut |row| row.clone_from(value));
                done |= 1 << bit;
            }
        }
        done
    }

    /// Whoever has one of `bits` now had it in the image too.
    #[inline(never)]
    fn put_some(
        &mut self,
        entities: &EntitiesRes,
        word: &WordImage<'_, T>,
        bits: usize,
        panic: &mut HeldPanic,
    ) {
        let had = self.rows.filled().layer0(word.word);
        for bit in ones(had & bits & !word.filled) {
            panic.catch(|| self.drop(word.index(bit)));
        }
        for (bit, value) in word.iter().filter(|(bit, _)| bits >> bit & 1 == 1) {
            let index = word.index(bit);
            panic.catch(|| {
                if self.may_overwrite()
                    && let Some(mut row) = self.rows.get_filled_mut(index)
                {
                    return row.access_mut().clone_from(value);
                }
                self.insert(entities, entities.entity(index), value.clone());
            });
        }
        self.put_switches(word, word.filled & bits);
    }

    #[inline]
    fn put_switches(&mut self, word: &WordImage<'_, T>, bits: usize) {
        for bit in ones((self.rows.switched_off_in(word.word) ^ word.switched_off) & bits) {
            self.rows.set_switched_off(word.index(bit), word.switched_off >> bit & 1 == 1);
        }
    }
}
