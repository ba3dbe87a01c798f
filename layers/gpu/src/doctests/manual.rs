//! Runs the snippets of each page under `docs/` as doctests.

#[doc = include_str!("../../docs/drawing.md")]
struct Drawing;

#[doc = include_str!("../../docs/mirror.md")]
struct Mirror;
