//! Reading the binary layout.

use super::blocks::Reader;
use crate::{
    save::{
        LoadError,
        codec::{Budget, Guard, Interpreter, Layout, named},
        contents::describe,
        decoding::{Decoding, Reading},
        portable::Source,
    },
    world::registry::saved::{RunForm, Shape, ValueFault, Values},
};

impl<'d> Decoding<'d> {
    pub(in crate::save) fn unpack(&mut self, bytes: &[u8]) -> Result<(), LoadError> {
        const DAMAGED: &str = "it is damaged, since its checksum is wrong. Use a backup";
        let mut parts = Reader::new(bytes).ok_or_else(|| self.explain(DAMAGED.into()))?;
        self.save.budget.earn(Budget::PER_BYTE.saturating_mul(bytes.len() as u64));
        self.unpack_first_parts(&mut parts).map_err(|cause| self.explain(cause))?;
        while let Some(mut head) = parts.next(&self.save.budget).map_err(|it| self.explain(it))? {
            let (shape, reading) = self.unpack_head(&mut head)?;
            self.unpack_runs(shape, reading, &mut parts)?;
        }
        Ok(())
    }

    fn unpack_first_parts(&mut self, parts: &mut Reader<'_>) -> Result<(), String> {
        self.unpack_entities(next(parts, &self.save.budget)?)?;
        self.unpack_allocator(next(parts, &self.save.budget)?);
        let budget = &self.save.budget;
        self.save.known = Guard::packed(budget).take(&mut next(parts, budget)?)?;
        Ok(())
    }

    pub(in crate::save) fn unpack_allocator(&mut self, mut bytes: &[u8]) {
        self.save.allocator = Guard::packed(&self.save.budget.clone()).take(&mut bytes).ok();
    }

    /// Makes room for the values, unless the type is skipped.
    pub(super) fn unpack_head(
        &mut self,
        bytes: &mut &[u8],
    ) -> Result<(Shape, Option<Reading<'d>>), LoadError> {
        let head = Guard::packed(&self.save.budget).take::<(String, u32, Shape)>(bytes);
        let (name, version, shape) = head.map_err(|cause| self.explain(cause))?;
        let mut reading = self.open(shape.noun(), &name, version)?;
        if let Some(Reading { values, .. }) = &mut reading {
            let (name, count) = (describe(shape.noun(), &name), shape.count());
            if !self.save.budget.spend(count, values.item_size()) || !values.make_room(count) {
                return Err(LoadError::TooLarge(format!("the {name}")));
            }
            self.type_name = Some(name);
        }
        Ok((shape, reading))
    }

    /// Adds the section, or says which of its values is at fault.
    pub(super) fn close(
        &mut self,
        shape: Shape,
        reading: Reading<'d>,
        outcome: Result<(), ValueFault>,
    ) -> Result<(), LoadError> {
        if let Err((nth, cause)) = outcome {
            self.entity = shape.owner(nth, &self.save.entities);
            return Err(self.explain(cause));
        }
        if let Some(name) = self.type_name.take() {
            self.list_skipped_fields(|| name);
        }
        let section = reading.into_section(shape, &self.save.budget)?;
        self.save.sections.push(section);
        Ok(())
    }

    fn unpack_runs(
        &mut self,
        shape: Shape,
        mut reading: Option<Reading<'d>>,
        parts: &mut Reader<'_>,
    ) -> Result<(), LoadError> {
        let (budget, mut left, mut has_changed) = (&self.save.budget, shape.count(), false);
        let (mut outcome, all) = (Ok(()), left);
        let guard = Guard::packed(budget).taking(&self.notes);
        while left > 0 && outcome.is_ok() {
            let run = next_run(parts, left, budget).map_err(|cause| (all - left, cause));
            outcome = run.and_then(|(count, form, bytes)| {
                left -= count;
                let Some(Reading { values, .. }) = &mut reading else { return Ok(()) };
                unpack_run(&mut **values, (count, form, bytes), &mut has_changed, &guard)
            });
        }
        match reading {
            Some(reading) => self.close(shape, reading, outcome),
            None => outcome.map_err(|(_, cause)| self.explain(cause)),
        }
    }
}

fn next<'a>(parts: &'a mut Reader<'_>, budget: &Budget) -> Result<&'a [u8], String> {
    parts.next(budget)?.ok_or_else(|| "it lacks a part".into())
}

/// How many values, their form, and their bytes.
type Run<'a> = (usize, RunForm, &'a [u8]);

fn next_run<'a>(
    parts: &'a mut Reader<'_>,
    most: usize,
    budget: &Budget,
) -> Result<Run<'a>, String> {
    let mut bytes = next(parts, budget)?;
    let (count, form) = Guard::packed(budget).take(&mut bytes)?;
    let is_sound = (1..=most).contains(&count);
    is_sound.then_some((count, form, bytes)).ok_or_else(|| "it has too many values".into())
}

fn unpack_run(
    values: &mut dyn Values,
    (count, form, mut bytes): Run<'_>,
    has_changed: &mut bool,
    guard: &Guard<'_>,
) -> Result<(), ValueFault> {
    let (first, budget) = (values.count(), guard.budget);
    let layout = match form {
        RunForm::Named => None,
        RunForm::Plain { digest, layout } => {
            if !*has_changed && values.unpack(bytes, count, budget) == Ok(digest) {
                return Ok(());
            }
            *has_changed = true;
            values.truncate(first);
            Some(Layout::of_rows(layout).map_err(|cause| (first, cause))?)
        }
    };
    for nth in first..first + count {
        let mut unpaid = 0;
        let make = || {
            let Some(layout) = &layout else { return Guard::packed(budget).take(&mut bytes) };
            let mut interpreter = Interpreter { bytes, budget, unpaid: 0 };
            let value = interpreter.value(layout);
            (bytes, unpaid) = (interpreter.bytes, interpreter.unpaid);
            value
        };
        let source = if layout.is_some() { Source::Binary } else { Source::Type };
        named::lend(make, source, budget, |from| values.read_one(from, guard))
            .map_err(|error| (nth, error.to_string()))?;
        if !budget.spend(unpaid, 1) {
            return Err((nth, "there are too many values".into()));
        }
    }
    bytes.is_empty().then_some(()).ok_or_else(|| (usize::MAX, "bytes are left over".into()))
}
