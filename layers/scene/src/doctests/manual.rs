//! Runs the snippets of each page under `docs/` as doctests.

#[doc = include_str!("../../docs/phases.md")]
struct Phases;
