//! Tests that only rustdoc can run.

mod manual;
mod refused;
