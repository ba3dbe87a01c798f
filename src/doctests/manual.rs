//! Runs the snippets of the README and of each page under `docs/` as doctests.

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
    Architecture: "docs/architecture.md",
    ChangesAndEvents: "docs/changes-and-events.md",
    #[cfg(feature = "parallel")]
    Concurrency: "docs/concurrency.md",
    FirstGame: "docs/first-game.md",
    FromBevy: "docs/from-bevy.md",
    #[cfg(feature = "parallel")]
    Joins: "docs/joins.md",
    Lookups: "docs/lookups.md",
    Migrating: "docs/migrating.md",
    Plugins: "docs/plugins.md",
    Past: "docs/the-past.md",
    Prefabs: "docs/prefabs.md",
    Reactions: "docs/reactions.md",
    #[cfg(feature = "save")]
    Reflection: "docs/reflection.md",
    Relations: "docs/relations.md",
    #[cfg(feature = "save-files")]
    Saves: "docs/saves.md",
    #[cfg(feature = "serde")]
    SpecsSaveload: "docs/specs-saveload.md",
    #[cfg(feature = "save")]
    Snapshots: "docs/snapshots.md",
    Storages: "docs/storages.md",
    #[cfg(feature = "parallel")]
    Systems: "docs/systems.md",
    #[cfg(feature = "parallel")]
    TimeAndChance: "docs/time-and-chance.md",
}
