//! Tests that only rustdoc can run.

mod refused;

#[doc = include_str!("../../README.md")]
struct Readme;
