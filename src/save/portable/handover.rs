//! Passes a handle or a whole [`Value`] beside serde, when the other side is our own conversion.
//!
//! serde's data model has no handles, and a marker within it would show in RON. Nor can the other side
//! be told by its type, which erased-serde hides. So our conversions make themselves known when asked
//! whether they are human-readable, and the value then goes through a thread-local. No user code runs
//! between putting and taking it.

use std::{cell::Cell, fmt};

use serde::{
    Deserializer, Serializer,
    de::{Error, Visitor},
};

use super::Value;

/// The name of the unit struct that stands in for the value.
pub const STAND_IN: &str = "turnstile::Value";

thread_local! {
    static IS_OFFERED: Cell<bool> = const { Cell::new(false) };
    static PASSED: Cell<Value> = const { Cell::new(Value::Unit) };
}

/// The `is_human_readable` of our conversions.
pub fn offer() -> bool {
    IS_OFFERED.set(true);
    true
}

pub fn is_offered(is_human_readable: impl FnOnce() -> bool) -> bool {
    IS_OFFERED.set(false);
    is_human_readable() && IS_OFFERED.get()
}

pub fn put(value: Value) {
    PASSED.set(value);
}

pub fn take() -> Value {
    PASSED.take()
}

pub fn send<S: Serializer>(value: Value, serializer: S) -> Result<S::Ok, S::Error> {
    put(value);
    serializer.serialize_unit_struct(STAND_IN)
}

pub fn receive<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    deserializer.deserialize_unit_struct(STAND_IN, Receiver)
}

struct Receiver;

impl Visitor<'_> for Receiver {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(take())
    }
}
