//! The inspector, through its protocol. page/tests drives the page in a browser.

mod blame;
mod drivers;
mod editing;
#[path = "../../examples/inspect/game.rs"]
mod example;
mod history;
mod http;
mod looking;
mod protocol;
mod random;
mod recordings;
mod shop;
mod streaming;
mod support;
