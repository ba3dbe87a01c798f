//! Bounds recursion, so that no value overflows the stack.

use super::{Value, ValueError};

/// How far a walk has gone into a value.
#[derive(Clone, Copy, Default)]
pub struct Depth {
    levels: usize,
    /// Options and newtypes, which take stack but leave no level in a [`Value`].
    wrappers: usize,
}

impl Depth {
    const MAX_WRAPPERS: usize = 3 * Value::MAX_DEPTH;

    pub fn deeper(self) -> Result<Self, ValueError> {
        Self { levels: self.levels + 1, ..self }.checked()
    }

    pub fn wrapped(self) -> Result<Self, ValueError> {
        Self { wrappers: self.wrappers + 1, ..self }.checked()
    }

    fn checked(self) -> Result<Self, ValueError> {
        if self.levels > Value::MAX_DEPTH || self.wrappers > Self::MAX_WRAPPERS {
            return Err(ValueError::new(format_args!(
                "the value nests more than {} deep",
                Value::MAX_DEPTH
            )));
        }
        Ok(self)
    }

    /// Checks that `value` fits at this depth.
    pub fn admit(self, value: &Value) -> Result<(), ValueError> {
        match value {
            Value::List(items) => {
                let inner = self.deeper()?;
                items.iter().try_for_each(|item| inner.admit(item))
            }
            Value::Map(entries) => {
                let inner = self.deeper()?;
                entries
                    .iter()
                    .flat_map(|(key, item)| [key, item])
                    .try_for_each(|it| inner.admit(it))
            }
            Value::Variant(_, content) | Value::Some(content) => self.deeper()?.admit(content),
            _ => Ok(()),
        }
    }
}
