//! Systems, which are plain functions, and their parameters.
//!
//! A system is a function or a closure of up to 16 [parameters](Param), which declare the data that it
//! uses. It returns `()` or `Result<(), E>`. After an error the rest of the frame still runs, and `run`
//! returns the error with the system's name. A value that implements specs' `System` trait goes wherever
//! a function does.
//!
//! # Exclusive systems
//!
//! A system whose only parameter is `&mut World` runs alone, after the commands of all earlier systems
//! have applied. It conflicts with every other system of its stage, so it needs an order against each.
//!
//! ```rust
//! use turnstile_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Coin;
//!
//! fn mint(mut commands: Commands) {
//!     commands.spawn(Coin);
//! }
//!
//! fn audit(world: &mut World) {
//!     let coins = world.read_storage::<Coin>().count();
//!     world.insert(coins);
//! }
//!
//! let mut world = World::new();
//! Schedule::builder().add(Stage::Update, (mint, audit).in_order()).build().unwrap().run(&mut world).unwrap();
//! assert_eq!(*world.fetch::<usize>(), 1);
//! ```

pub(crate) mod commands;
pub mod custom;
mod function;
mod loan;
mod memo;
pub(crate) mod non_send;
mod notice;
mod param;
mod parts;
mod per_world;
pub(crate) mod read_only;
pub(crate) mod tracer;
mod two_stage;

#[cfg(feature = "parallel")]
pub use self::commands::ParCommands;
pub use self::{
    commands::{Commands, Spawned, ViewCommands},
    function::{Outcome, SystemFn},
    non_send::{NonSend, NonSendMut},
    param::{Local, Param},
    per_world::SystemState,
    read_only::{OutputResource, ReadOnlyFn, ReadOnlyParam},
    tracer::{Actor, trace, trace_within},
    two_stage::{Ask, Desk, Request, TwoStageSystem, two_stage},
};
pub(crate) use self::{
    custom::Scope,
    function::{Function, run_once},
    loan::{BuiltIn, Loan},
    memo::{Keeper, Memo, local_id},
    memo::{Recording, Replay},
    notice::Notice,
    notice::{Look, OldValues, Payload, Topic},
    param::Unordered,
    parts::HasParts,
    read_only::OnlyReads,
    tracer::report_to_trace,
};
pub use shred::{Read, ReadExpect, Write, WriteExpect};
#[cfg(feature = "derive")]
pub use turnstile_derive::{Local, Param};
