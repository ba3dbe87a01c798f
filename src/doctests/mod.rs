//! Tests that only rustdoc can run. They are no part of the library.

mod manual;
mod refused;
