//! A type's version, and the ways to it from the earlier ones.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
};

use turnstile_dispatcher::internal::short_name;

use super::{
    Values,
    values::{Item, no_values, typed},
};
use crate::{save::portable::Portable, world::registry::Kept};

type Convert = dyn Fn(Box<dyn Values>) -> Box<dyn Values> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Migration {
    pub(crate) name: &'static str,
    pub(crate) version: u32,
    pub(crate) no_values: fn() -> Box<dyn Values>,
    /// Gives an empty list of the new type, too.
    pub(crate) convert: Arc<Convert>,
    takes: TypeId,
    /// `None` for the declared type itself.
    gives: Option<(TypeId, &'static str)>,
}

impl Migration {
    pub(crate) fn new<Old: Portable + Kept, New: Portable + Kept, Declared: 'static>(
        (name, version): (&'static str, u32),
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let convert = Arc::new(move |old| {
            let new = typed(old).into_iter().map(|item| Item(convert(item.0)));
            Box::new(Vec::from_iter(new)) as Box<dyn Values>
        });
        let gives = Some((TypeId::of::<New>(), type_name::<New>()));
        let gives = gives.filter(|(new, _)| *new != TypeId::of::<Declared>());
        Self {
            name,
            version,
            no_values: no_values::<Old>,
            convert,
            takes: TypeId::of::<Old>(),
            gives,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Versions {
    pub(crate) current: u32,
    /// In the order in which they were declared.
    pub(crate) migrations: Vec<Migration>,
}

impl Default for Versions {
    fn default() -> Self {
        Self { current: 1, migrations: Vec::new() }
    }
}

impl Versions {
    /// The steps that begin with the `first` migration and end at the declared type.
    pub(crate) fn chain(&self, first: usize) -> Result<Vec<&Migration>, String> {
        let (mut step, mut steps) = (&self.migrations[first], Vec::new());
        let mut later = self.migrations[first + 1..].iter();
        while let Some((given, name)) = step.gives {
            steps.push(step);
            step = later.find(|next| next.takes == given).ok_or_else(|| {
                format!(
                    "its migration gives a `{}`, which no later one takes. Declare them oldest first",
                    short_name(name)
                )
            })?;
        }
        steps.push(step);
        Ok(steps)
    }
}
