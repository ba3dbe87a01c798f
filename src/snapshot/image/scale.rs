//! Adds up the memory of images.

use std::any::Any;

/// Estimates what one value owns on the heap.
type Owned<'a> = &'a dyn Fn(&dyn Any) -> usize;

pub(crate) struct Scale<'a> {
    pub(crate) bytes: usize,
    pub(crate) owned: Option<Owned<'a>>,
}

impl Scale<'_> {
    /// How many values of a slice stand for all of it.
    const SAMPLES: usize = 4;

    pub(crate) fn add<T: Any>(&mut self, values: &[T]) {
        self.bytes += size_of_val(values);
        if let Some(owned) =
            self.owned.filter(|_| std::mem::needs_drop::<T>() && !values.is_empty())
        {
            let samples = values.iter().step_by(values.len().div_ceil(Self::SAMPLES));
            let count = samples.len();
            self.bytes += samples.map(|value| owned(value)).sum::<usize>() / count * values.len();
        }
    }
}
