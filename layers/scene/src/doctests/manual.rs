//! Runs the snippets of each page under `docs/` as doctests.

#[doc = include_str!("../../docs/phases.md")]
struct Phases;

#[doc = include_str!("../../docs/spatial.md")]
struct Spatial;

#[doc = include_str!("../../docs/harvest.md")]
struct Harvest;

#[doc = include_str!("../../docs/streaming.md")]
struct Streaming;
