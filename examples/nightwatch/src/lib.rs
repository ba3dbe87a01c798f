//! Nightwatch, a small co-op action game. Start reading at `rules/mod.rs`, and then at `host.rs`.

pub mod bot;
pub mod guest;
pub mod headless;
pub mod host;
pub mod measure;
pub mod options;
pub mod rules;
pub mod session;
pub mod view;
pub mod window;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Runs the snippets of the manual's page that uses the same two libraries.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/game-loop.md")]
struct GameLoop;
