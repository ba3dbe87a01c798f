//! Runs the snippets of the README and of each page under `docs/` as doctests.
//!
//! Those of game-loop.md need macroquad and rapier, so `examples/nightwatch` runs them.

macro_rules! pages {
    ($($(#[$gate:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$gate])*
        #[doc = include_str!(concat!("../../", $path))]
        struct $name;
    )*};
}

pages! {
    #[cfg(feature = "parallel")]
    Readme: "README.md",
    FirstGame: "docs/first-game.md",
    Entities: "docs/entities.md",
    Systems: "docs/systems.md",
    Reactions: "docs/reactions.md",
    #[cfg(feature = "save-files")]
    Saves: "docs/saves.md",
    #[cfg(feature = "save")]
    Attributes: "docs/attributes.md",
    Debugging: "docs/debugging.md",
    Tuning: "docs/tuning.md",
    FromBevy: "docs/from-bevy.md",
    Migrating: "docs/migrating.md",
    Architecture: "docs/architecture.md",
}
