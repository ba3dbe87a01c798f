//! The values of one type, with the type erased. Each loop over them is compiled for that type.

use std::any::Any;

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

use crate::{
    entity::handle::Entity,
    save::codec::append_packed,
    save::portable::{Budget, Guard, LEAST_ITEM_SIZE, Portable},
    specs::dry_run::{check_variants, outline_of},
    world::registry::{Kept, MapHandles},
};

pub(crate) struct Item<T>(pub(crate) T);

impl<T: Portable> Serialize for Item<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_portable(serializer)
    }
}

/// Which value is at fault, and why.
type ValueFault = (usize, String);

pub(crate) trait Values: Kept {
    fn count(&self) -> usize;
    /// What a budget is charged for each.
    fn item_size(&self) -> usize;
    fn get(&self, nth: usize) -> &dyn erased_serde::Serialize;
    fn read_one(
        &mut self,
        from: &mut dyn erased_serde::Deserializer<'_>,
        guard: &Guard<'_>,
    ) -> Result<(), erased_serde::Error>;
    /// Appends them all as postcard, if they can be read back.
    fn pack(&self, out: &mut Vec<u8>) -> Result<(), ValueFault>;
    /// Reads `count` values, which are all that `bytes` holds.
    fn unpack(&mut self, bytes: &[u8], count: usize, guard: &Guard<'_>) -> Result<(), ValueFault>;
    /// Keeps these, in this order. None is listed twice.
    fn arrange(&mut self, order: &[usize]);
    fn append(&mut self, more: Box<dyn Values>);
    fn push_boxed(&mut self, value: Box<dyn Kept>);
    fn into_boxes(self: Box<Self>) -> Vec<Box<dyn Kept>>;
    fn map_handles(&mut self, declared: Option<MapHandles>, map: &mut dyn FnMut(Entity) -> Entity);
}

pub(crate) fn no_values<T: Portable + Kept>() -> Box<dyn Values> {
    Box::new(Vec::<Item<T>>::new())
}

pub(crate) fn typed<T: 'static>(values: Box<dyn Values>) -> Vec<Item<T>> {
    *(values as Box<dyn Any>).downcast().expect("values are kept by type")
}

impl<T: Portable + Kept> Values for Vec<Item<T>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn item_size(&self) -> usize {
        size_of::<T>().max(LEAST_ITEM_SIZE)
    }

    fn get(&self, nth: usize) -> &dyn erased_serde::Serialize {
        &self[nth]
    }

    fn read_one(
        &mut self,
        from: &mut dyn erased_serde::Deserializer<'_>,
        guard: &Guard<'_>,
    ) -> Result<(), erased_serde::Error> {
        guard.read(from).map(|value| self.push(Item(value)))
    }

    fn pack(&self, out: &mut Vec<u8>) -> Result<(), ValueFault> {
        let (mut latest, mut tried) = (None, FxHashSet::default());
        out.reserve(self.len() * size_of::<T>().min(LEAST_ITEM_SIZE));
        for (nth, item) in self.iter().enumerate() {
            let outline = outline_of(item).map_err(|error| (nth, error.to_string()))?;
            let start = out.len();
            append_packed(item, out).map_err(|error| (nth, error.to_string()))?;
            if latest.replace(outline) != Some(outline) && tried.insert(outline) {
                let mut back = Self::new();
                read_back(&mut back, &out[start..]).map_err(|cause| (nth, cause))?;
                check_variants(&item.0, &back[0].0).map_err(|cause| (nth, cause))?;
            }
        }
        Ok(())
    }

    fn unpack(&mut self, bytes: &[u8], count: usize, guard: &Guard<'_>) -> Result<(), ValueFault> {
        if !guard.budget.spend(count, self.item_size()) || self.try_reserve_exact(count).is_err() {
            return Err((count, format!("{count} values are too many")));
        }
        let mut from = postcard::Deserializer::from_bytes(bytes);
        for nth in 0..count {
            self.push(Item(guard.read(&mut from).map_err(|error| (nth, guard.explain(error)))?));
        }
        match from.finalize().map_or(0, <[u8]>::len) {
            0 => Ok(()),
            left => Err((count, format!("{left} bytes are left over. Has the type changed?"))),
        }
    }

    fn arrange(&mut self, order: &[usize]) {
        if !order.iter().copied().eq(0..self.len()) {
            let mut all: Vec<_> = self.drain(..).map(Some).collect();
            self.extend(order.iter().filter_map(|&nth| all[nth].take()));
        }
    }

    fn append(&mut self, more: Box<dyn Values>) {
        self.extend(typed(more));
    }

    fn push_boxed(&mut self, value: Box<dyn Kept>) {
        self.push(Item(*(value as Box<dyn Any>).downcast().expect("values are kept by type")));
    }

    fn into_boxes(self: Box<Self>) -> Vec<Box<dyn Kept>> {
        self.into_iter().map(|item| Box::new(item.0) as Box<dyn Kept>).collect()
    }

    fn map_handles(&mut self, declared: Option<MapHandles>, map: &mut dyn FnMut(Entity) -> Entity) {
        if let Some(map_handles) = declared {
            self.iter_mut().for_each(|item| map_handles(&mut item.0, map));
        } else if T::MAY_HOLD_HANDLES {
            self.iter_mut().for_each(|item| item.0.map_portable(map));
        }
    }
}

#[cold]
fn read_back(scratch: &mut dyn Values, bytes: &[u8]) -> Result<(), String> {
    let outcome = scratch.unpack(bytes, 1, &Guard::packed(&Budget::new(u64::MAX)));
    outcome.map_err(|(_, cause)| format!("it could not be read back: {cause}"))
}
