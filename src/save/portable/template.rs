//! Checks a run-time component against the template of its type.

use std::{collections::BTreeSet, mem::discriminant};

use crate::save::portable::{StableHasher, Value, ValueError};

/// Kept among a run-time type's facts.
pub(crate) struct Template {
    pub(crate) value: Value,
    /// Unlike `==`, it ignores the order of keys, which a script may not control, and knows NaN.
    pub(crate) hash: u64,
}

impl Template {
    pub(crate) fn new(value: Value) -> Result<Self, ValueError> {
        let mut hasher = StableHasher::new(0);
        hasher.write(&value)?;
        // This refuses a repeated key.
        Ok(Self { value: fit(&value, value.clone())?, hash: hasher.finish() })
    }

    pub(crate) fn fit(&self, value: Value) -> Result<Value, ValueError> {
        match value {
            Value::Unit => Ok(self.value.clone()),
            _ => fit(&self.value, value),
        }
    }

    /// Fits a loaded value, but leaves it exactly as it is if it lacks nothing. The fields that the
    /// template lacks go to `strays`, and without that are an error.
    pub(crate) fn complete(
        &self,
        value: &mut Value,
        strays: Option<&mut BTreeSet<String>>,
    ) -> Result<(), ValueError> {
        if let Some(strays) = strays {
            drop_strays(&self.value, value, strays);
        }
        let fitted = self.fit(value.clone())?;
        if count_fields(&fitted) > count_fields(value) || *value == Value::Unit {
            *value = fitted;
        }
        Ok(())
    }
}

fn count_fields(value: &Value) -> usize {
    let Value::Map(fields) = value else { return 0 };
    fields.iter().map(|(_, part)| 1 + count_fields(part)).sum()
}

fn drop_strays(template: &Value, value: &mut Value, strays: &mut BTreeSet<String>) {
    let (Value::Map(fields), Value::Map(given)) = (template, value) else { return };
    given.retain_mut(|(key, part)| {
        let field = fields.iter().find(|(known, _)| known == key);
        match field {
            Some((_, template)) => drop_strays(template, part, strays),
            None if fields.is_empty() => return true,
            None => _ = strays.insert(key.as_step().into()),
        }
        field.is_some()
    });
}

fn fit(template: &Value, value: Value) -> Result<Value, ValueError> {
    match (template, value) {
        (Value::Unit | Value::Variant(..) | Value::Some(_), value) => Ok(value),
        (Value::Float(_), Value::Integer(integer)) => Ok(Value::Float(integer as f64)),
        (Value::Map(fields), Value::Map(given)) if !fields.is_empty() => {
            let mut parts = vec![None; fields.len()];
            for (key, part) in given {
                let Some(position) = fields.iter().position(|(known, _)| *known == key) else {
                    let (key, known) = (key.as_step(), template.contents());
                    return Err(ValueError::new(format_args!("there is no `{key}`: {known}")));
                };
                let part = fit(&fields[position].1, part).map_err(|it| it.within(key.as_step()))?;
                if parts[position].replace(part).is_some() {
                    return Err(ValueError::new(format_args!(
                        "`{}` is given twice",
                        key.as_step()
                    )));
                }
            }
            let entry = |((key, default), part): (&(Value, Value), Option<Value>)| {
                (key.clone(), part.unwrap_or_else(|| default.clone()))
            };
            Ok(fields.iter().zip(parts).map(entry).collect())
        }
        (_, value) if discriminant(template) == discriminant(&value) => Ok(value),
        (_, value) => Err(ValueError::new(format_args!(
            "this is {}, where the template has {}",
            kind(&value),
            kind(template)
        ))),
    }
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Unit => "a unit",
        Value::Bool(_) => "a bool",
        Value::Integer(_) => "an integer",
        Value::Float(_) => "a float",
        Value::String(_) => "a string",
        Value::Bytes(_) => "bytes",
        Value::Entity(_) => "a handle",
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
        Value::Variant(..) => "a variant",
        Value::Some(_) => "a `Some`",
    }
}
