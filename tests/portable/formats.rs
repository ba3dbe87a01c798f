//! Takes a value through each format.

use std::fmt::Debug;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use turnstile_ecs::{Entity, Portable, Value};

pub fn handle(index: u32, generation: i32) -> Entity {
    Entity::from_bits(u64::from(generation.cast_unsigned()) << 32 | u64::from(index)).unwrap()
}

struct Saved<T>(T);

impl<T: Portable> Serialize for Saved<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_portable(serializer)
    }
}

impl<'de, T: Portable> Deserialize<'de> for Saved<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize_portable(deserializer).map(Self)
    }
}

pub fn to_json(value: &impl Portable) -> String {
    serde_json::to_string(&Saved(value)).unwrap()
}

pub fn from_json<T: Portable>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map(|Saved(value)| value).map_err(|error| error.to_string())
}

pub fn to_ron(value: &impl Portable) -> String {
    ron::to_string(&Saved(value)).unwrap()
}

pub fn through_message_pack<T: Portable>(value: &T) -> T {
    let bytes = rmp_serde::to_vec(&Saved(value)).unwrap();
    rmp_serde::from_slice::<Saved<T>>(&bytes).unwrap().0
}

pub fn through_postcard<T: Portable>(value: &T) -> T {
    let bytes = postcard::to_allocvec(&Saved(value)).unwrap();
    postcard::from_bytes::<Saved<T>>(&bytes).unwrap().0
}

pub fn copies<T: Portable>(value: &T) -> [T; 5] {
    [
        from_json(&to_json(value)).unwrap(),
        ron::from_str::<Saved<T>>(&to_ron(value)).unwrap().0,
        through_message_pack(value),
        through_postcard(value),
        Value::of(value).unwrap().to().unwrap(),
    ]
}

#[track_caller]
pub fn assert_survives<T: Portable + PartialEq + Debug>(value: &T) {
    for copy in copies(value) {
        assert_eq!(&copy, value);
    }
    for copy in copies(&Value::of(value).unwrap()) {
        assert_eq!(&copy.to::<T>().unwrap(), value);
    }
}
