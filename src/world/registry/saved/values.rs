//! The values of one type, with the type erased. Each loop over them is compiled for that type.

use std::any::Any;

use serde::{Deserialize, Serialize, Serializer};
use turnstile_storages::internal::MAX_INDICES;

use super::runs::Runs;
use crate::{
    entity::handle::Entity,
    save::{
        codec::{self, Budget, Guard, LEAST_ITEM_SIZE, Row, Tracer, named, plain},
        portable::{Portable, Value, ValueError},
    },
    world::registry::{Kept, MapHandles},
};

/// A run of values ends once it has this many bytes.
pub(crate) const RUN_BYTES: usize = 256 << 10;

/// How the values of a run are written. It is part of the format.
#[derive(Serialize, Deserialize)]
pub(crate) enum RunForm {
    Plain { digest: u64, layout: Vec<Row> },
    Named,
}

/// What reading a save's values back has shown of the memory that a load takes.
pub(crate) struct Trial {
    pub(crate) budget: Budget,
    /// Above each index that a handle in them has.
    pub(crate) end: usize,
    /// As declared for the type that is being read.
    pub(crate) map_handles: Option<MapHandles>,
}

impl Trial {
    pub(crate) fn new() -> Self {
        Self { budget: Budget::unlimited(), end: 0, map_handles: None }
    }

    pub(crate) fn note(end: &mut usize, handle: Entity) -> Entity {
        if handle.generation().is_alive() && (handle.id() as usize) < MAX_INDICES {
            *end = (*end).max(handle.id() as usize + 1);
        }
        handle
    }
}

pub(crate) struct Item<T>(pub(crate) T);

impl<T: Portable> Serialize for Item<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_portable(serializer)
    }
}

/// Which value is at fault, and why.
pub(crate) type ValueFault = (usize, String);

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
    fn digest(&self, nth: usize) -> Result<u64, ValueError>;
    fn dynamic(&self, nth: usize) -> Result<Value, ValueError>;
    /// Reads a value back from its dynamic form. Gives the digest of what comes back, and whether any
    /// text format would give that back from the plain form too.
    fn check(&self, nth: usize, trial: &mut Trial) -> Result<(u64, bool), ValueError>;
    /// Fills `out` with a run that begins at `first`, and says how many values it has and in what form.
    fn pack(
        &self,
        first: usize,
        out: &mut Vec<u8>,
        trial: &mut Trial,
    ) -> Result<(usize, RunForm), ValueFault>;
    /// Reads `count` more plain values, which are all that `bytes` holds, and gives their digest.
    fn unpack(&mut self, bytes: &[u8], count: usize, budget: &Budget) -> Result<u64, ValueFault>;
    /// Says whether the memory was to be had.
    fn make_room(&mut self, count: usize) -> bool;
    fn truncate(&mut self, count: usize);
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
        guard.read_whole(from).map(|value| self.push(Item(value)))
    }

    fn digest(&self, nth: usize) -> Result<u64, ValueError> {
        codec::digest(&self[nth].0)
    }

    fn dynamic(&self, nth: usize) -> Result<Value, ValueError> {
        Value::of(&self[nth].0)
    }

    fn check(&self, nth: usize, trial: &mut Trial) -> Result<(u64, bool), ValueError> {
        let dynamic = self.dynamic(nth)?;
        let suits_any_text = dynamic.suits_any_text();
        let (back, has_guessed) = named::check(&self[nth].0, || Ok(dynamic), &trial.budget)?;
        let digest = codec::digest(&back)?;
        note_handles(back, trial.map_handles, &mut trial.end);
        Ok((digest, suits_any_text && !has_guessed))
    }

    fn pack(
        &self,
        first: usize,
        out: &mut Vec<u8>,
        trial: &mut Trial,
    ) -> Result<(usize, RunForm), ValueFault> {
        let before = trial.budget.clone();
        if let Some(run) = pack_plain(&self[first..], out, trial) {
            return Ok(run);
        }
        trial.budget = before;
        out.clear();
        let mut nth = first;
        while nth < self.len() && out.len() < RUN_BYTES {
            let back = named::write(&self[nth].0, out, &trial.budget);
            let back = back.map_err(|error| (nth, error.to_string()))?;
            note_handles(back, trial.map_handles, &mut trial.end);
            nth += 1;
        }
        Ok((nth - first, RunForm::Named))
    }

    fn unpack(&mut self, bytes: &[u8], count: usize, budget: &Budget) -> Result<u64, ValueFault> {
        let first = self.len();
        T::read_run(bytes, count, budget, self)?;
        Ok(T::digest_run(&self[first..]).0)
    }

    fn make_room(&mut self, count: usize) -> bool {
        self.try_reserve_exact(count).is_ok()
    }

    fn truncate(&mut self, count: usize) {
        Vec::truncate(self, count);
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

/// `None` if a value would not come back from postcard, or they have no one layout.
fn pack_plain<T: Portable + Kept>(
    items: &[Item<T>],
    out: &mut Vec<u8>,
    trial: &mut Trial,
) -> Option<(usize, RunForm)> {
    let mut tracer = Tracer::new();
    let count = T::write_run(items, &mut tracer, out)?;
    let (written, true) = T::digest_run(&items[..count]) else { return None };
    let mut back = Vec::<Item<T>>::with_capacity(count);
    let digest = back.unpack(out, count, &trial.budget).ok()?;
    let is_right = |(item, back): (&Item<T>, &Item<T>)| {
        codec::digest(&back.0).is_ok_and(|found| plain::is_right(&item.0, found))
    };
    if digest != written && !items.iter().zip(&back).all(is_right) {
        return None;
    }
    back.map_handles(trial.map_handles, &mut |handle| Trial::note(&mut trial.end, handle));
    Some((count, RunForm::Plain { digest, layout: tracer.rows() }))
}

fn note_handles<T: Portable + 'static>(
    mut value: T,
    declared: Option<MapHandles>,
    end: &mut usize,
) {
    let note = &mut |handle| Trial::note(end, handle);
    match declared {
        Some(map_handles) => map_handles(&mut value, note),
        None => value.map_portable(note),
    }
}
