//! Reaches into a value by a path such as `inventory.items.2.count`.

use std::borrow::Cow;

use super::{Value, ValueError, depth::Depth};
use crate::save::portable::HandleText;

/// How many keys an error lists.
const LISTED_KEYS: usize = 20;

impl Value {
    /// The part at `path`, whose steps are separated by dots. The empty path is the whole value.
    ///
    /// A step is a field's name, a map's key or a position. `Some`, newtypes and the current variant
    /// need no step. The variant's name is allowed as one, and so is the `0` of a newtype, unless that
    /// holds a list or a map that `0` could index.
    ///
    /// ```
    /// # use turnstile_ecs::Value;
    /// let bag = Value::from_iter([("coins", vec![5, 20])]);
    /// assert_eq!(bag.get("coins.1")?.as_i64(), Some(20));
    /// assert_eq!(bag.get("gems").unwrap_err().to_string(), "there is no `gems`: there is `coins`");
    /// # Ok::<(), turnstile_ecs::save::ValueError>(())
    /// ```
    pub fn get(&self, path: &str) -> Result<&Value, ValueError> {
        self.follow(path, &mut |_| {})
    }

    /// Replaces the part at `path`, and returns what was there. It never adds a field or an item.
    ///
    /// Whether the new part suits a Rust type shows in [`to`](Self::to).
    pub fn set(&mut self, path: &str, part: impl Into<Value>) -> Result<Value, ValueError> {
        let (part, mut positions) = (part.into(), Vec::new());
        self.follow(path, &mut |position| positions.push(position))?;
        positions.iter().try_fold(Depth::default(), |depth, _| depth.deeper())?.admit(&part)?;
        Ok(std::mem::replace(self.part_mut(&positions), part))
    }

    /// Each of `positions` is that of a part within the one before.
    pub(crate) fn part_mut(&mut self, positions: &[usize]) -> &mut Value {
        positions.iter().fold(self, |value, &position| match value {
            Self::List(items) => &mut items[position],
            Self::Map(entries) => &mut entries[position].1,
            Self::Variant(_, content) | Self::Some(content) => content,
            _ => unreachable!("the path was followed through here"),
        })
    }

    /// Tells `entered` the position of each part that it goes into.
    fn follow(&self, path: &str, entered: &mut dyn FnMut(usize)) -> Result<&Value, ValueError> {
        if path.is_empty() {
            return Ok(self);
        }
        let (mut value, mut start) = (self, 0);
        for step in path.split('.') {
            value = value.step(step, entered).map_err(|error| match start {
                0 => error,
                _ => error.within(&path[..start - 1]),
            })?;
            start += step.len() + 1;
        }
        Ok(value)
    }

    fn step(&self, step: &str, entered: &mut dyn FnMut(usize)) -> Result<&Value, ValueError> {
        let (mut value, mut variant) = (self, None);
        while let Self::Variant(_, content) | Self::Some(content) = value {
            entered(0);
            if let Self::Variant(name, _) = value {
                let is_single = !matches!(**content, Self::List(_) | Self::Map(_));
                if name == step || step == "0" && is_single {
                    return Ok(content);
                }
                variant = Some(name);
            }
            value = content;
        }
        let found = match value {
            Self::List(items) => step.parse().ok().and_then(|at: usize| Some((at, items.get(at)?))),
            Self::Map(entries) => {
                let position = entries.iter().position(|(key, _)| key.as_step() == step);
                position.map(|at| (at, &entries[at].1))
            }
            _ => None,
        };
        if let Some((position, part)) = found {
            entered(position);
            return Ok(part);
        }
        if step == "0" && value.may_be_newtype() {
            return Ok(value);
        }
        let place = variant.map(|name| format!(" in `{name}`")).unwrap_or_default();
        Err(ValueError::new(format_args!("there is no `{step}`{place}: {}", value.contents())))
    }

    /// Whether a step of `0` cannot mean an item that is missing.
    fn may_be_newtype(&self) -> bool {
        match self {
            Self::Unit | Self::List(_) => false,
            Self::Map(entries) => entries.first().is_some_and(|(key, _)| key.as_str().is_some()),
            _ => true,
        }
    }

    /// How a key is spelled in a path.
    pub(crate) fn as_step(&self) -> Cow<'_, str> {
        match self {
            Self::String(text) => text.into(),
            Self::Bool(value) => value.to_string().into(),
            Self::Integer(value) => value.to_string().into(),
            Self::Entity(entity) => HandleText(*entity).to_string().into(),
            _ => "?".into(),
        }
    }

    pub(crate) fn contents(&self) -> String {
        match self {
            Self::List(items) if !items.is_empty() => {
                format!("positions go from 0 to {}", items.len() - 1)
            }
            Self::Map(entries) if !entries.is_empty() => {
                let keys = entries.iter().take(LISTED_KEYS);
                let keys: Vec<_> = keys.map(|(key, _)| format!("`{}`", key.as_step())).collect();
                let verb = if keys.len() == 1 { "is" } else { "are" };
                match entries.len() - keys.len() {
                    0 => format!("there {verb} {}", keys.join(", ")),
                    more => format!("there are {} and {more} more", keys.join(", ")),
                }
            }
            Self::List(_) | Self::Map(_) => "it is empty".into(),
            Self::Unit => "it is `None` or a unit".into(),
            Self::Bytes(_) => "bytes have no parts".into(),
            Self::Float(value) => format!("`{value:?}` has no parts"),
            _ => format!("`{}` has no parts", self.as_step()),
        }
    }
}
