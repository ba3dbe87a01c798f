//! Which fields differ between two values.

use std::collections::HashMap;

use serde::Serialize;
use turnstile_ecs::Value;

use crate::target::Handle;

#[derive(Serialize)]
pub(crate) struct FieldChange {
    pub(crate) path: String,
    pub(crate) before: Value,
    pub(crate) after: Value,
}

/// The first `most` of the smallest parts that both values have, and in which they differ.
pub(crate) fn changes(before: &Value, after: &Value, most: usize) -> Vec<FieldChange> {
    let mut found = Vec::new();
    visit(before, after, &mut Vec::new(), &mut |steps, before, after| {
        let [before, after] = [before, after].map(Value::clone);
        found.push(FieldChange { path: steps.join("."), before, after });
        found.len() < most
    });
    found
}

/// Unlike `==`, it takes NaN for NaN, and ignores the order of a map.
pub(crate) fn same(one: &Value, other: &Value) -> bool {
    visit(one, other, &mut Vec::new(), &mut |_, _, _| false)
}

type Found<'a> = &'a mut dyn FnMut(&[String], &Value, &Value) -> bool;

/// It stops and returns `false` as soon as `found` does.
fn visit(one: &Value, other: &Value, steps: &mut Vec<String>, found: Found<'_>) -> bool {
    let parts: Option<Vec<(String, &Value, &Value)>> = match (one, other) {
        (Value::Float(one), Value::Float(other)) if one.to_bits() == other.to_bits() => {
            return true;
        }
        (Value::Float(one), Value::Float(other)) if one.is_nan() && other.is_nan() => return true,
        (Value::Float(_), Value::Float(_)) => None,
        _ if one == other => return true,
        (Value::Some(one), Value::Some(other)) => return visit(one, other, steps, found),
        (Value::Variant(name, one), Value::Variant(other_name, other)) if name == other_name => {
            Some(vec![(name.clone(), one, other)])
        }
        (Value::List(one), Value::List(other)) if one.len() == other.len() => {
            let pairs = one.iter().zip(other).enumerate();
            Some(pairs.map(|(position, (one, other))| (position.to_string(), one, other)).collect())
        }
        (Value::Map(one), Value::Map(other)) if one.len() == other.len() => {
            let theirs = HashMap::<_, _>::from_iter(other.iter().map(|(key, it)| (step(key), it)));
            let pair = |(key, item)| Some((step(key)?, item, *theirs.get(&step(key))?));
            one.iter().map(|(key, item)| pair((key, item))).collect()
        }
        _ => None,
    };
    let Some(parts) = parts else { return found(steps, one, other) };
    parts.into_iter().all(|(step, one, other)| {
        steps.push(step);
        let goes_on = visit(one, other, steps, found);
        steps.pop();
        goes_on
    })
}

/// How a path spells a key, if it can.
fn step(key: &Value) -> Option<String> {
    match key {
        Value::String(text) if !text.contains('.') => Some(text.clone()),
        Value::Bool(key) => Some(key.to_string()),
        Value::Integer(key) => Some(key.to_string()),
        Value::Entity(entity) => Some(Handle(*entity).to_string()),
        _ => None,
    }
}
