//! serde for values that hold handles, and dynamic values.

#![cfg(all(feature = "save", feature = "derive"))]

mod codec;
mod derived;
mod formats;
mod paths;
mod values;
