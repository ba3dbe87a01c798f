//! For writing a system parameter by hand.
//!
//! A struct of existing parameters needs only `#[derive(Param)]`. Implement [`Param`](super::Param)
//! yourself when the parameter has work to do around its system. It says what it [`Uses`], fetches
//! that from a [`Scope`], and shows the schedule each [`Part`] of its state that has such work.
//!
//! This parameter collects lines without a ticket, so its systems need no order among them.
//!
//! ```
//! use turnstile_ecs::{prelude::*, system::custom::*};
//!
//! struct Chat<'a>(&'a mut Vec<String>);
//!
//! #[derive(Default)]
//! struct Unsent(Vec<String>);
//!
//! impl Param for Chat<'_> {
//!     type State = Unsent;
//!     type Item<'w> = Chat<'w>;
//!
//!     fn declare(_: &mut Uses) {}
//!
//!     fn fetch<'w>(unsent: &'w mut Unsent, _: Scope<'w>) -> Chat<'w> {
//!         Chat(&mut unsent.0)
//!     }
//!
//!     fn parts(unsent: &mut Unsent, visit: &mut impl FnMut(Part<'_>)) {
//!         visit(Part::Deferred(unsent));
//!     }
//! }
//!
//! impl PerWorld for Unsent {
//!     fn swap_world(&mut self, stash: &mut Stash) {
//!         stash.swap(&mut self.0);
//!     }
//! }
//!
//! impl Deferred for Unsent {
//!     fn pending(&self) -> usize {
//!         self.0.len()
//!     }
//!
//!     fn apply(&mut self, editor: &mut Editor<'_>) {
//!         editor.world().entry().or_insert_with(Vec::<String>::new).append(&mut self.0);
//!     }
//!
//!     fn discard(&mut self) {
//!         self.0.clear();
//!     }
//! }
//!
//! let greet = |chat: Chat| chat.0.push("hello".into());
//! let leave = |chat: Chat| chat.0.push("goodbye".into());
//! let mut world = World::new();
//! Schedule::builder().add(Stage::Update, (greet, leave)).build()?.run(&mut world)?;
//! assert_eq!(*world.fetch::<Vec<String>>(), ["hello", "goodbye"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! State that later frames depend on belongs in a resource or a [`Local`](struct@super::Local), which
//! snapshots and saves can hold.

mod part;
mod scope;
mod uses;

pub(crate) use self::part::{
    Detached, EventPort, Observing, Place, Placed, Rewound, Stocked, each_part,
};
pub use self::{
    part::{Deferred, Part, PerWorld, Turn},
    scope::Scope,
    uses::Uses,
};
pub use super::per_world::Stash;
pub use crate::world::editor::Editor;
