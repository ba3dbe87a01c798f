//! Saves: a world or some of its entities in any serde format, and the ways back.
//!
//! The `save` feature gives any serde format, and `save-files` adds paths.
//!
//! ```rust
//! use serde::{Deserialize, Serialize};
//! use turnstile_ecs::{Load, Save, prelude::*};
//!
//! #[derive(Component, Clone, Serialize, Deserialize)]
//! #[turnstile(saved, name = "fuel")]
//! struct Fuel(u32);
//!
//! fn launch(mut commands: Commands) {
//!     commands.spawn(Fuel(100));
//! }
//!
//! fn burn(mut rate: Local<u32>, mut tanks: WriteStorage<Fuel>) {
//!     *rate += 1;
//!     (&mut tanks).join().for_each(|fuel| fuel.0 -= *rate);
//! }
//!
//! let build = || Schedule::builder().add(Stage::Startup, launch).add(Stage::Update, burn).build();
//! let path = std::env::temp_dir().join(format!("rocket-{}.ron", std::process::id()));
//!
//! let (mut world, mut schedule) = (World::new(), build()?);
//! schedule.run(&mut world)?;
//! Save::of(&mut world, [&mut schedule])?.to_file(&path)?;
//! schedule.run(&mut world)?;
//!
//! let (mut later, mut schedule) = (World::new(), build()?);
//! Load::in_place(&mut later, [&mut schedule]).from_file(&path)?;
//! schedule.run(&mut later)?;
//! assert_eq!(later.checksum(), world.checksum());
//! # std::fs::remove_file(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What is saved
//!
//! A type that is `saved` is there under its stable name and version, whether or not it is
//! `outside_simulation`. One that is `unsaved`, or only `outside_simulation`, is left out. One that is
//! only `rewound`, as states and relations are by themselves, makes the save fail with its name. So does
//! an undeclared type that has data, or is a resource that a system writes. `ChildOf` and `Local`s of
//! numbers are saved already, and pending `CommandError`s never are.
//!
//! ```rust
//! # use serde::{Deserialize, Serialize};
//! # use turnstile_ecs::prelude::*;
//! #[derive(Resource, Clone, Serialize, Deserialize)]
//! #[turnstile(saved)]
//! struct Score(u32);
//!
//! let (mut world, mut later) = (World::new(), World::new());
//! world.insert(Score(7));
//! let bytes = Save::of(&mut world, [])?.to_bytes()?;
//! Load::in_place(&mut later, []).from_bytes(&bytes)?;
//! assert_eq!(later.fetch::<Score>().0, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A load looks for each name among the types that the world has met, and then among all that the
//! program's derives declare. If two of those share the name, the load fails and names both. An unknown
//! type is an error, unless the load says [`skip_unknown`](Load::skip_unknown).
//!
//! # Formats
//!
//! A [`Save`] goes to any serde format. A text format gets the layout below, and a binary one gets the
//! same bytes as [`to_bytes`](Save::to_bytes). Each format holds any serde type, also with `untagged`,
//! `tag`, `flatten` or `skip_serializing_if`. Every value is read back as it is written. If one would
//! not load, or would load as another, the save fails and names its entity and its type.
//!
//! A binary save is compressed with lz4 and has a CRC-32, so a damaged one is refused. Its values are
//! postcard, with the names of their fields and variants written once for many of them. A value that
//! postcard cannot hold carries its own names, which is slower. The same encoding serves single values,
//! in [`codec`].
//!
//! Saves of format 1 still load. The binary ones have neither a checksum nor names, so they need the
//! types, or the migrations, of their own versions.
//!
//! Text is laid out by entity. Keys may come in any order, and none twice. Only the first two parts are
//! needed.
//!
//! | Part | Holds |
//! |---|---|
//! | `format` | 2 |
//! | `entities` | `"12v1": {"position": .., "hp@2": .., "@disabled": ["hp"], "@dormant": true}` |
//! | `links` | `"ChildOf": [[{"source": "13v1", "target": "12v1"}, null]]` |
//! | `resources`, `events`, `locals` | The values, by type |
//! | `known` | The saved types that the writer knew and had no value of |
//! | `allowance` | Padding, which must come before the values |
//! | `dead` | The last handle of each vacant index |
//! | `progress` | The count of frames, the order of groups, and where each system stands |
//! | `allocator` | Which handles come next |
//!
//! A version above 1 follows the type's name. Each link is its ends and then its data, and links come in
//! the order of a target's sources. An optional `rank` beside the ends orders a source's targets. A load
//! takes the writer's word that the `known` types were absent. Only a whole world has `progress`. The
//! `allocator` is advice: if it is missing, damaged, or from another release, the load is whole and only
//! later handles differ.
//!
//! Text may have a byte order mark or Windows' line ends, or be UTF-16. In RON, a map whose keys are
//! plain names may be written as a struct, as in `(format: 2, entities: {"0v1": (fuel: (100))})`. A
//! mistake is an error that names the file, the entity and the type.
//!
//! Where the format cannot hold a value, such as a NaN in JSON, the value is written as its [`Value`]
//! under a key such as `"speed@1:exact"`. `to_file` finds those values by trying. With a serializer of
//! your own, every value that JSON or RON might not hold is written so.
//!
//! # Limits
//!
//! Indices are below 2²⁴, or 2²⁰ on a 32-bit target. A value nests at most 256 levels deep, where each
//! struct, list, enum and `Some` is one, and a format may have a lower limit.
//!
//! A load may take 256 MiB, or what [`with_memory_limit`](Load::with_memory_limit) says. Each byte of a
//! binary save adds 32 bytes to that. In text, each entity and value adds 512. The memory is estimated
//! before it is allocated. The estimate counts each value and each item of a list or map at 16 bytes or
//! more, 32 bytes for each index up to the highest, and the rows that each storage would have, gaps
//! included. It cannot see what a `Box` or a `Deserialize` of your own allocates.
//!
//! Whatever was written loads with the default limit. A save that needs more memory than its length
//! accounts for, such as that of a world which once had millions of entities, is padded until it does.
//! The default limit lets a save of format 1 have up to four times as much in the default storage's
//! gaps, which that format's writers did not count. A limit that you set holds for every format.
//!
//! # Costs
//!
//! [`Save::of`] clones each saved value. Saving some entities, or merging them, takes time in proportion
//! to those and their links, and to the number of types.
//!
//! A binary save takes one loop for each type, with no call through a pointer, lookup or allocation for
//! a plain value. Writing includes reading back. Loading a type that has changed takes a few allocations
//! for each field. Text takes a lookup and a few allocations for each value, and about as much again to
//! read it back.
//!
//! A load in place drops the old components, and fills storages a word at a time. Hooks make that a row
//! at a time.

// world --take--> Save --envelope--> binary | by_entity --decoder, validate--> Save --in_place | merge--> world

mod allocator;
mod audit;
mod binary;
mod by_entity;
pub mod codec;
mod contents;
mod decoder;
mod decoding;
mod editing;
mod envelope;
mod error;
#[cfg(feature = "save-files")]
mod files;
mod fit;
mod in_place;
mod load;
mod locals;
mod merge;
mod names;
mod outline;
pub(crate) mod portable;
mod progress;
mod section;
mod take;
mod validate;
mod vetting;

#[cfg(feature = "derive")]
pub use turnstile_derive::Portable;

pub use self::{
    contents::Save,
    decoder::Decoder,
    error::{LoadError, SaveError},
    load::{Load, LoadReport},
    portable::{AsSerde, Portable, Value, ValueError},
};
